"""Reads the model and the samples, and refuses what cannot be calibrated."""

from __future__ import annotations

import os

import numpy as np
import onnx
from onnx import TensorProto

from ..errors import Error
from ._graph import Array

File = str | os.PathLike[str]

_FIRST_OPSET = 13  # The first with a scale for each channel.
_MARKS_OF_QUANTISATION = ("Quantize", "Dequantize", "QLinear", "Integer")


def read_model(source: onnx.ModelProto | File) -> onnx.ModelProto:
    if isinstance(source, onnx.ModelProto):
        model, place = source, "the model"
    else:
        place = os.fspath(source)
        try:
            model = onnx.load(place, format="protobuf")
        except Exception as error:  # Those of the system, of protobuf and of ONNX's checker.
            raise Error(f"cannot read {place} as an ONNX model: {error}") from None
    if problem := _problem(model):
        raise Error(f"{place} {problem}")

    versions = (each.version for each in model.opset_import if each.domain in ("", "ai.onnx"))
    opset = max(versions, default=0)
    if opset >= _FIRST_OPSET:
        return model
    try:
        return onnx.version_converter.convert_version(model, _FIRST_OPSET)
    except Exception as error:
        raise Error(
            f"{place} has opset {opset}; export it with {_FIRST_OPSET} or later ({error})"
        ) from None


def _inputs(model: onnx.ModelProto) -> list[onnx.ValueInfoProto]:
    constants = {each.name for each in model.graph.initializer}
    return [each for each in model.graph.input if each.name not in constants]


def _problem(model: onnx.ModelProto) -> str | None:
    for node in model.graph.node:
        if any(mark in node.op_type for mark in _MARKS_OF_QUANTISATION):
            return f"is already quantised: it has a {node.op_type} node"
        if any(each.HasField("g") for each in node.attribute):
            return f"has control flow, which cannot be calibrated: {node.op_type} '{node.name}'"
    inputs = _inputs(model)
    if len(inputs) != 1:
        names = [each.name for each in inputs]
        return f"has {len(inputs)} inputs {names}, and calibration needs exactly one"
    name = inputs[0].name
    if inputs[0].type.tensor_type.elem_type != TensorProto.FLOAT:
        return f"has the input '{name}', which is not a float32 tensor"
    if name in (each.name for each in model.graph.output):
        return f"has an output that is its input, '{name}'"
    if not model.graph.output:
        return "has no output"
    return None


def read_batches(source: Array | File, model: onnx.ModelProto) -> Array:
    """The samples as [batches, the model's batch, ...]. A file is mapped, not loaded."""
    if isinstance(source, np.ndarray):
        samples, place = source, "the samples"
    else:
        place = os.fspath(source)
        try:
            samples = np.lib.format.open_memmap(place, mode="r")
        except Exception as error:  # A damaged header can also fail in Python's own parser.
            raise Error(f"cannot read {place} as a .npy file: {error}") from None
    if samples.dtype != np.float32:
        raise Error(f"{place}: the type is {samples.dtype}, and the model takes float32")
    if samples.ndim == 0 or samples.size == 0:
        raise Error(f"{place}: an array of shape {list(samples.shape)} holds no samples")

    axes = _inputs(model)[0].type.tensor_type.shape.dim
    extents = [max(axis.dim_value, 0) for axis in axes] or [0] * samples.ndim  # 0 is any extent.
    if len(extents) != samples.ndim or any(
        wanted not in (0, given)
        for wanted, given in zip(extents[1:], samples.shape[1:], strict=True)
    ):
        shape = ", ".join(["samples", *(str(extent or "any") for extent in extents[1:])])
        raise Error(f"{place}: the shape is {list(samples.shape)}, and the model takes [{shape}]")
    for number, sample in enumerate(samples):
        if not np.isfinite(sample).all():
            raise Error(f"{place}: sample {number} has a NaN or an infinity")

    batch = extents[0] or 1
    if len(samples) % batch:
        raise Error(f"{place}: {len(samples)} samples do not fill the model's batches of {batch}")
    return samples.reshape(-1, batch, *samples.shape[1:])
