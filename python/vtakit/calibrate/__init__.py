"""Turns a float ONNX model and a few samples into an 8-bit model in QDQ form."""

from __future__ import annotations

from importlib.util import find_spec
from typing import TYPE_CHECKING, NamedTuple

from ..errors import Error

if TYPE_CHECKING:
    import onnx

    from ._graph import Array
    from ._inputs import File

__all__ = ["ACTIVATIONS", "TARGETS", "Difference", "calibrate", "compare"]

TARGETS = ("vtakit", "upstream-hls", "upstream-chisel", "unextended")
ACTIVATIONS = ("int8", "uint8")


def calibrate(
    model: onnx.ModelProto | File,
    samples: Array | File,
    *,
    target: str = "vtakit",
    activations: str = "int8",
    threads: int = 0,
    progress: bool = False,
) -> onnx.ModelProto:
    """Returns the quantised model, and leaves its arguments as they were.

    `samples` are float32 inputs, counted by the first axis. For upstream's targets, every change
    of scale is a power of two. `threads` limits ONNX Runtime, which with 0 uses every core.
    Warns of operators that stay in float, and raises vtakit.Error on bad input.
    """
    if target not in TARGETS:
        raise Error(f"the target '{target}' is not one of {', '.join(TARGETS)}")
    if activations not in ACTIVATIONS:
        raise Error(f"activations are {' or '.join(ACTIVATIONS)}, not '{activations}'")
    if missing := [name for name in ("onnx", "onnxruntime") if not find_spec(name)]:
        raise Error(f"calibration needs more packages: pip install {' '.join(missing)}")
    from ._pipeline import quantise_model

    return quantise_model(
        model,
        samples,
        shifts_only=target.startswith("upstream"),
        unsigned=activations == "uint8",
        threads=threads,
        progress=progress,
    )


class Difference(NamedTuple):
    """Root mean squares of one output: of its `error` against float, and of its float values."""

    output: str
    error: float
    size: float

    def __str__(self) -> str:
        share = f", which is {self.error / self.size:.1%} of its own" if self.size else ""
        return (
            f"'{self.output}' differs from float by a root mean square of {self.error:.3g}{share}"
        )


def compare(
    model: onnx.ModelProto | File,
    quantised: onnx.ModelProto,
    samples: Array | File,
    *,
    threads: int = 0,
) -> list[Difference]:
    """Runs a float model and its quantised form on samples, and compares each float32 output."""
    from ._compare import compare_models

    return compare_models(model, quantised, samples, threads)
