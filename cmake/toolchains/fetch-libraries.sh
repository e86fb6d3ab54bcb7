#!/usr/bin/env bash
# Puts the libraries that a cross build links into build-PRESET/sysroot.
set -euo pipefail
cd "$(dirname "$0")/../.."

case "${1:-}" in
  armhf) packages=(libfmt-dev libcsv-dev) ;;  # Highway has nothing for a Cortex-A9.
  aarch64) packages=(libfmt-dev libcsv-dev libhwy-dev) ;;
  *) echo "usage: $0 armhf|aarch64" >&2 && exit 2 ;;
esac
# Not the C and C++ libraries, which would take the place of the board's own.
cmake/toolchains/unpack-packages.sh "$1" "build-$1/sysroot" '^lib(fmt|csv|hwy)' "${packages[@]}"
