"""The steps of calibration, in order."""

from __future__ import annotations

import warnings
from collections import Counter

import onnx

from ._equalise import equalise, find_streams
from ._graph import Array, Trial
from ._inputs import File, read_batches, read_model
from ._outliers import widen_residual_stream
from ._qdq import QdqWriter
from ._ranges import choose_formats, choose_unit, count_values, fit_to_unit
from ._simplify import simplify
from ._tensors import Tensors, left_in_float
from ._weights import quantise_layers


def quantise_model(
    model: onnx.ModelProto | File,
    samples: Array | File,
    *,
    shifts_only: bool,
    unsigned: bool,
    threads: int,
    progress: bool,
) -> onnx.ModelProto:
    model = read_model(model)
    graph, layers = simplify(model, Trial(read_batches(samples, model), threads, progress))
    tensors = Tensors(graph)
    if kinds := Counter(node.op_type for node in left_in_float(graph)):
        listed = ", ".join(f"{count} {kind}" for kind, count in kinds.items())
        warnings.warn(f"these stay in float, off the accelerator: {listed}", stacklevel=3)

    streams = find_streams(graph, layers)
    equalise(streams, tensors)
    histograms = count_values(tensors)
    unit = None
    if shifts_only:
        unit = choose_unit(graph, layers, histograms)
        fit_to_unit(streams, histograms, unit)
    formats = choose_formats(histograms, unit)
    widen_residual_stream(graph, histograms, formats, unit)
    integer_layers = quantise_layers(graph, layers, formats, powers_of_two=shifts_only)
    quantised = QdqWriter(graph, formats, unit, unsigned).write(integer_layers)
    if shifts_only:  # These powers of two are for speed, which rounding to even would halve.
        onnx.helper.set_model_props(quantised, {"vtakit.halves": "may go up"})
    return quantised
