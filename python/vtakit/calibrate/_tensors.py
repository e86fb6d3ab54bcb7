"""Which activations are quantised, which share a scale, and which of their values matter."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from onnx import NodeProto

from ..errors import Error
from ._graph import Array, Graph, attribute, join
from ._joined import joined_tensors

PRODUCTS = {"Conv", "ConvTranspose", "Gemm", "MatMul"}
ELEMENTWISE = {"Add", "Sub", "Mul"}
AVERAGES = {"AveragePool", "GlobalAveragePool", "ReduceMean"}
CURVES = {"Sigmoid", "Tanh", "HardSigmoid", "HardSwish", "LSTM", "GRU", "Erf", "Gelu", "Pow"}
_NORMALISING = {"Softmax", "LayerNormalization"}
_RECTIFIERS = {"Relu", "Clip", "LeakyRelu", "PRelu"}
_ARITHMETIC = PRODUCTS | ELEMENTWISE | AVERAGES | CURVES | _RECTIFIERS | _NORMALISING
# These only move or select values, so their inputs and outputs have one scale.
MOVES = {"MaxPool", "GlobalMaxPool", "Concat", "Split", "Slice", "Gather", "Pad", "Resize"}
MOVES |= {"Flatten", "Reshape", "Squeeze", "Unsqueeze", "Transpose", "Identity", "ReduceMax"}
# Beyond these inputs, a function's result changes by less than 8 bits can show.
_SATURATION = {"Sigmoid": (-7.0, 7.0), "Tanh": (-3.5, 3.5), "HardSwish": (-3.0, np.inf)}
_SATURATION |= {"Erf": (-2.5, 2.5), "Gelu": (-4.0, np.inf)}


def _is_last_softmax(graph: Graph, node: NodeProto) -> bool:
    return node.op_type == "Softmax" and not graph.readers.get(node.output[0])


def is_quantised(graph: Graph, node: NodeProto) -> bool:
    """Whether the node gets 8-bit inputs and outputs."""
    if node.op_type == "Resize" and attribute(node, "mode", b"nearest") != b"nearest":
        return False
    if node.op_type == "Pow" and graph.scalar(node.input[1]) not in (1, 2, 3):
        return False
    if _is_last_softmax(graph, node):
        return False
    known = node.op_type in _ARITHMETIC or node.op_type in MOVES
    return known and not node.domain and bool(graph.activations(node.input))


def is_fused(graph: Graph, node: NodeProto) -> bool:
    """Whether the node is a Relu or Clip that applies before its input is quantised."""
    if not is_quantised(graph, node) or not graph.bounds(node):
        return False
    writer = graph.writer.get(node.input[0])
    return (
        writer is not None
        and writer.op_type in PRODUCTS | ELEMENTWISE | AVERAGES
        and graph.only_reader(node.input[0]) is not None
    )


def left_in_float(graph: Graph) -> list[NodeProto]:
    """The nodes that compute on activations in float, but for a last Softmax."""
    return [
        node
        for node in graph.nodes
        if graph.activations(node.output)
        and not is_quantised(graph, node)
        and not _is_last_softmax(graph, node)
    ]


def _results(graph: Graph, node: NodeProto) -> list[str]:
    """Its float outputs, without spare ones such as an LSTM's last states."""
    results = graph.activations(node.output)
    return [name for name in results if graph.readers[name] or name in graph.outputs] or results


def _sharing_a_scale(graph: Graph, node: NodeProto) -> list[str]:
    """A Concat's range may be far wider than a part's, so a part with other uses keeps its own."""
    parts = graph.activations(node.input)
    if node.op_type == "Concat":
        parts = [name for name in parts if graph.only_reader(name) is not None]
    return parts + _results(graph, node)


class Tensors:
    """The quantised activations, in `groups` that share a scale and a zero point."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        nodes = [node for node in graph.nodes if is_quantised(graph, node)]
        if not nodes:
            raise Error("the model has no operator that can be quantised")
        unrounded = {node.input[0] for node in nodes if is_fused(graph, node)}
        unrounded |= joined_tensors(graph)
        touched = [graph.activations(node.input) + _results(graph, node) for node in nodes]
        names = [name for each in touched for name in each if name not in unrounded]
        moved = [_sharing_a_scale(graph, node) for node in nodes if node.op_type in MOVES]
        self.groups = join(names, moved)
        # A group is judged where its values are used: after a MaxPool, say, and not before.
        self.judged = [name for group in self.groups for name in self._used(group) or group]

    def _used(self, group: list[str]) -> list[str]:
        graph = self._graph
        return [
            name
            for name in group
            if name in graph.outputs
            or any(
                node.op_type not in MOVES or not is_quantised(graph, node)
                for node in graph.readers[name]
            )
        ]

    def observe(self, purpose: str) -> Iterator[tuple[str, Array]]:
        """Yields each judged tensor for each batch, without extremes that its reader ignores."""
        names = [name for group in self.groups for name in group]
        for tensors in self._graph.run(names, purpose):
            for name in self.judged:
                if not np.isfinite(tensors[name]).all():
                    raise Error(f"on these samples, the tensor '{name}' has a NaN or an infinity")
                yield name, self._as_it_matters(name, tensors)

    def _as_it_matters(self, name: str, tensors: dict[str, Array]) -> Array:
        graph, values = self._graph, tensors[name]
        reader = graph.only_reader(name)
        if reader is None:
            return values
        if limits := _SATURATION.get(reader.op_type):
            return values.clip(*limits)
        if reader.op_type == "Add" and (after := graph.only_reader(reader.output[0])):
            other = tensors.get(reader.input[1] if reader.input[0] == name else reader.input[0])
            rectified = (graph.bounds(after) or (-np.inf,))[0] >= 0
            if rectified and other is not None and other.shape == values.shape:
                # In Relu(a + b), every a below -b gives the same result.
                return np.asarray(np.maximum(values, np.minimum(-other, 0)))
        return values
