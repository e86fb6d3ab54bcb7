#!/usr/bin/env bash
# unpack-packages.sh armhf|aarch64 FOLDER PATTERN PACKAGE...
# Fetches the distribution's packages for another architecture, with those that they depend on, and
# unpacks the ones whose names match PATTERN.
set -euo pipefail

architecture=${1/aarch64/arm64}
folder=$(realpath --canonicalize-missing "$2")
pattern=$3
shift 3
[[ -f $folder/packages && $(<"$folder/packages") == "$*" ]] && exit 0

source "$(dirname "$0")/private-apt.sh"
foreign=(-o "APT::Architecture=$architecture" -o "APT::Architectures=$architecture")
private_apt "${foreign[@]}" update
private_apt "${foreign[@]}" install --download-only --no-install-recommends "$@" >/dev/null
mkdir -p "$folder"
for package in "$apt_folder"/archives/*.deb; do
  [[ ! ${package##*/} =~ $pattern ]] || dpkg-deb --extract "$package" "$folder"
done
echo "$*" >"$folder/packages"
