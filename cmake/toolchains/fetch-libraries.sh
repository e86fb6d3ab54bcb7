#!/usr/bin/env bash
# Unpacks the distribution's fmt, Highway and libcsv for another architecture into build-PRESET/sysroot.
# Unlike `dpkg --add-architecture`, it needs no root and changes nothing on this machine.
set -euo pipefail

case "${1:-}" in
  armhf) architecture=armhf ;;
  aarch64) architecture=arm64 ;;
  *) echo "usage: $0 armhf|aarch64" >&2 && exit 2 ;;
esac
sysroot="$(cd "$(dirname "$0")/../.." && pwd)/build-$1/sysroot"
[[ -d $sysroot ]] && exit 0

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
mkdir -p lists/partial
touch status
options=(-o "APT::Architecture=$architecture" -o "APT::Architectures=$architecture"
         -o "Dir::State::Lists=$work/lists" -o "Dir::State::Status=$work/status"
         -o "Dir::Cache=$work" -o "APT::Sandbox::User=$(id -un)")
apt-get "${options[@]}" -qq update
mapfile -t libraries < <(apt-cache "${options[@]}" depends --important libfmt-dev libhwy-dev libcsv-dev |
                         grep -oE 'lib(fmt|hwy|csv)[0-9a-z-]+')
apt-get "${options[@]}" -qq download "${libraries[@]}"
for package in ./*.deb; do dpkg-deb --extract "$package" root; done
mkdir -p "$(dirname "$sysroot")"
mv root "$sysroot"
