#!/usr/bin/env bash
# check_install.sh WHEEL|git+file://URL [pip options]
# Installs into a clean environment outside the checkout, and runs the LSTM from there.
set -euo pipefail
expected=$(realpath "$(dirname "$0")/../../examples/lstm/data/expected.txt")
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
unset PYTHONPATH

python3 -m venv "$folder/env"
"$folder/env/bin/pip" install --quiet --no-compile --disable-pip-version-check "$@"
cd "$folder"

# Of the libraries that the build needed, only those of every Linux system may come from outside.
for binary in env/bin/vtakit env/bin/vtakit-lstm env/lib/*/site-packages/vtakit/_core.*.so; do
  libraries=$(ldd "$binary")
  if grep '=>' <<<"$libraries" | grep -Fv "$folder" | grep -Ev 'lib(c|m|z|stdc\+\+|gcc_s|atomic)\.so'; then
    echo "$binary needs the libraries above" >&2
    exit 1
  fi
done

env/bin/vtakit board test --backend sim
env/bin/vtakit-lstm --steps 4 --json >lstm.json
env/bin/python - "$expected" <<'PYTHON'
import json, shutil, sys
from importlib.metadata import files, version

import numpy as np
import vtakit

expected = np.loadtxt(sys.argv[1]).reshape(4, 3, 16).tolist()
assert json.load(open("lstm.json"))["h"] == expected
backends = ["sim", "rtl"] if shutil.which("verilator") else ["sim"]
for backend in backends:
    assert vtakit.lstm(4, vtakit.Device(backend)).tolist() == expected

assert vtakit.__version__ == version("vtakit")
assert {"_core.pyi", "py.typed"} <= {file.name for file in files("vtakit")}
assert not {".a", ".h", ".hpp", ".cmake"} & {file.suffix for file in files("vtakit")}
print("the installed package runs the LSTM on", *backends)
PYTHON
