#!/usr/bin/env bash
# Installs the Debian packages of the named groups, if any are missing. `venv` also makes build/venv,
# and `route` makes build/route-venv for nextpnr.
set -euo pipefail
cd "$(dirname "$0")/.."

declare -A groups=(
  [model]="g++ cmake ninja-build libfmt-dev libhwy-dev libcli11-dev nlohmann-json3-dev
           libcsv-dev libxtensor-dev libeigen3-dev libstb-dev"
  [onnx]="libonnx-dev libprotobuf-dev"
  [test]="catch2 verilator zlib1g-dev libsystemc-dev pkg-config python3 tcl"
  [lint]="clang-format clang-tidy git"
  [synth]="yosys"
  [route]="python3-venv"
  [venv]="python3-venv python3-dev"
  [browser]="chromium fonts-dejavu-core"
  [cross]="qemu-user g++-arm-linux-gnueabihf g++-aarch64-linux-gnu"
  [baremetal]="qemu-system-arm gcc-arm-none-eabi libnewlib-arm-none-eabi libstdc++-arm-none-eabi-newlib"
  [cache]="ccache"
  [roots]="debootstrap git"
  [gcc11]="g++-11"
)
# The build does without these, and has no use for older ones, such as Ubuntu 22.04's.
declare -A oldest_usable=([libhwy-dev]=1.0.3 [verilator]=5.006)

is_installed() { [[ $(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null) == installed* ]]; }

is_too_old() {
  [[ -v oldest_usable[$1] ]] || return 1
  local offered
  offered=$(apt-cache show --no-all-versions "$1" 2>/dev/null | sed -n 's/^Version: //p')
  [[ -n $offered ]] && dpkg --compare-versions "$offered" lt "${oldest_usable[$1]}"
}

find_missing() {
  missing=()
  for package in "${packages[@]}"; do
    is_installed "$package" || is_too_old "$package" || missing+=("$package")
  done
}

packages=()
for group in "$@"; do
  # shellcheck disable=SC2206  # A group is a list of words.
  packages+=(${groups[$group]:?is not a group; there are ${!groups[*]}})
done

if command -v apt-get >/dev/null; then
  as_root=(env DEBIAN_FRONTEND=noninteractive)
  ((EUID == 0)) || as_root=(sudo "${as_root[@]}")
  find_missing
  if ((${#missing[@]})); then
    "${as_root[@]}" apt-get update -qq
    find_missing  # Again, now that apt knows the versions.
  fi
  if ((${#missing[@]})); then
    echo "Installing ${missing[*]}"
    "${as_root[@]}" apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
  fi
else
  echo "This is not Debian or Ubuntu, so nothing is installed. Needed: ${packages[*]}" >&2
fi

# make_venv FOLDER REQUIREMENTS...
make_venv() {
  local folder=$1
  shift
  cat "$@" | cmp -s - "$folder/requirements.txt" && return
  /usr/bin/python3 -m venv "$folder"
  cat "$@" | "$folder/bin/pip" install --quiet -r /dev/stdin
  cat "$@" >"$folder/requirements.txt"
}

if [[ " $* " == *" venv "* ]]; then make_venv build/venv .ci/requirements/*.txt; fi
if [[ " $* " == *" route "* ]]; then make_venv build/route-venv hw/synth/requirements.txt; fi
