#!/usr/bin/env bash
# check_environment.sh FOLDER BACKEND...
# Runs the LSTM from a virtual environment into which pip has installed vtakit.
set -euo pipefail
here=$(realpath "$(dirname "$0")")
environment=$(realpath "$1")
shift
unset PYTHONPATH
cd "$environment"

# Of the libraries that the build needed, only those of every Linux system may come from outside.
for binary in bin/vtakit bin/vtakit-lstm lib/*/site-packages/vtakit/_core.*.so; do
  libraries=$(ldd "$binary")
  if grep '=>' <<<"$libraries" | grep -Fv "$environment" |
    grep -Ev 'lib(c|m|z|dl|pthread|stdc\+\+|gcc_s|atomic)\.so'; then
    echo "$binary needs the libraries above" >&2
    exit 1
  fi
done

bin/vtakit board test --backend sim
bin/vtakit-lstm --steps 4
bin/python "$here/check_package.py" "$@"
