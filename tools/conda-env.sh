#!/usr/bin/env bash
# conda-env.sh FOLDER PACKAGE...
# Takes from conda-forge what a PYNQ 3 image has and Debian lacks, such as Python 3.10.
set -euo pipefail
folder=$(realpath --canonicalize-missing "$1")
shift
[[ -f $folder/packages && $(<"$folder/packages") == "$*" ]] && exit 0

if ! command -v micromamba >/dev/null; then
  echo "Debian has no $*: install micromamba, which takes that from conda-forge" >&2
  exit 2
fi
micromamba create --quiet --yes --prefix "$folder" --channel conda-forge "$@"
echo "$*" >"$folder/packages"
