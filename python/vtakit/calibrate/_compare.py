"""How far a quantised model's outputs are from the float model's."""

from __future__ import annotations

import numpy as np
import onnx

from . import Difference
from ._graph import Array, open_session, running_the_model
from ._inputs import File, read_batches, read_model


def compare_models(
    model: onnx.ModelProto | File, quantised: onnx.ModelProto, samples: Array | File, threads: int
) -> list[Difference]:
    model = read_model(model)
    # ONNX Runtime's own 8-bit kernels saturate on some processors, so nothing may be fused.
    sessions = [open_session(each, threads, simplify=False) for each in (model, quantised)]
    input_name = sessions[0].get_inputs()[0].name
    names = [each.name for each in sessions[0].get_outputs() if each.type == "tensor(float)"]
    sums = np.zeros((len(names), 3))  # Of squared errors, of squared values, and of ones.
    for batch in read_batches(samples, model):
        with running_the_model():
            results = [each.run(names, {input_name: np.array(batch)}) for each in sessions]
        for row, exact, rounded in zip(sums, *results, strict=False):
            exact = exact.astype(np.float64)
            row += ((rounded - exact) ** 2).sum(), (exact**2).sum(), exact.size
    return [
        Difference(name, *np.sqrt(row[:2] / max(row[2], 1)).tolist())
        for name, row in zip(names, sums, strict=True)
    ]
