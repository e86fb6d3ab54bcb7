# To be sourced. private_apt is apt-get with its state in the temporary folder $apt_folder. It needs
# no root, changes nothing on this machine, and takes no package for installed.
apt_folder=$(mktemp -d)
trap 'rm -rf "$apt_folder"' EXIT
mkdir -p "$apt_folder/lists/partial" "$apt_folder/archives/partial"
touch "$apt_folder/status"

private_apt() {
  apt-get -qq -o "Dir::State::Lists=$apt_folder/lists" -o "Dir::State::Status=$apt_folder/status" \
    -o "Dir::Cache=$apt_folder" -o "APT::Sandbox::User=$(id -un)" -o Debug::NoLocking=true "$@"
}
