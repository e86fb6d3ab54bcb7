"""Runs the LSTM and a GEMM from an installed package, on the back ends that are named."""

import platform
import sys
from importlib.metadata import files, version
from pathlib import Path

import numpy as np
import vtakit

EXPECTED = Path(__file__).resolve().parents[2] / "examples/lstm/data/expected.txt"

backends = sys.argv[1:]
assert backends, "name a back end"
a = np.random.default_rng(0).integers(-128, 128, (20, 40), dtype=np.int8)
for backend in backends:
    device = vtakit.Device(backend)
    assert vtakit.lstm(4, device).tolist() == np.loadtxt(EXPECTED).reshape(4, 3, 16).tolist()
    assert vtakit.matmul(a, a.T, device=device).tolist() == (a.astype(np.int64) @ a.T).tolist()

assert vtakit.__version__ == version("vtakit")
assert {"_core.pyi", "py.typed"} <= {file.name for file in files("vtakit")}
assert not {".a", ".h", ".hpp", ".cmake"} & {file.suffix for file in files("vtakit")}
print(
    f"Python {platform.python_version()} and NumPy {np.__version__} on {platform.machine()}:",
    f"the package runs the LSTM and a GEMM on {' and '.join(backends)}",
)
