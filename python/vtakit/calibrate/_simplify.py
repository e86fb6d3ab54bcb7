"""Folds constants and batch normalisation away, leaving what the model computes as it was."""

from __future__ import annotations

import tempfile
from pathlib import Path

import numpy as np
import onnx
from onnx import NodeProto, helper

from ..errors import Error
from ._graph import Graph, Trial, attribute, open_session
from ._layers import Layer, is_layer

# So far down, adding a number to a logit is as good as putting it in the logit's place.
_HIGHEST_MASK = -1e4


def simplify(model: onnx.ModelProto, trial: Trial) -> tuple[Graph, list[Layer]]:
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder, "simplified.onnx"))
        open_session(model, trial.threads, save_simplified=path)
        graph = Graph(onnx.load(path), trial)

    layers: dict[str, Layer] = {}  # By the name of their output.
    kept = []
    for node in graph.nodes:
        _respell(graph, node)
        if is_layer(graph, node):
            layer = Layer(graph, node)
        elif _is_constant_normalisation(graph, node):
            layer = _fold_normalisation(graph, node, layers)
        else:
            kept.append(node)
            continue
        if not (np.isfinite(layer.weights).all() and np.isfinite(layer.bias).all()):
            raise Error(f"the weights that give '{layer.output}' have a NaN or an infinity")
        layers[layer.output] = layer
        if layer.node is node:
            kept.append(node)
    graph.nodes = kept
    graph.index()
    return graph, list(layers.values())


def _respell(graph: Graph, node: NodeProto) -> None:
    """A Sum of two becomes an Add, and a Div by a constant a Mul, which can be quantised.

    A Where that masks the input of a Softmax becomes an Add too.
    """
    if node.op_type == "Where":
        _respell_mask(graph, node)
    if node.op_type == "Sum" and len(node.input) == 2:
        node.op_type = "Add"
    divisor = graph.constants.get(node.input[1]) if node.op_type == "Div" else None
    if divisor is not None and divisor.dtype == np.float32 and divisor.all():
        node.op_type = "Mul"
        node.input[1] = graph.add_constant(node.input[1], np.asarray(1 / divisor, np.float32))


def _respell_mask(graph: Graph, node: NodeProto) -> None:
    condition = graph.constants.get(node.input[0])
    reader = graph.only_reader(node.output[0]) if node.output[0] in graph.shapes else None
    if condition is None or reader is None or reader.op_type != "Softmax":
        return
    _, if_true, if_false = node.input
    for hidden, fill, x in (condition, if_true, if_false), (~condition, if_false, if_true):
        value = graph.scalar(fill)
        if value is not None and value <= _HIGHEST_MASK and x in graph.shapes:
            mask = graph.add_constant(fill, np.where(hidden, value, 0).astype(np.float32))
            node.op_type = "Add"
            node.input[:] = [x, mask]
            return


def _is_constant_normalisation(graph: Graph, node: NodeProto) -> bool:
    return (
        node.op_type == "BatchNormalization"
        and len(node.output) == 1
        and node.input[0] in graph.shapes
        and all(name in graph.constants for name in node.input[1:])
    )


def _fold_normalisation(graph: Graph, node: NodeProto, layers: dict[str, Layer]) -> Layer:
    """Folds it into the layer before, or turns it into a layer. Returns that layer."""
    x = node.input[0]
    gain, offset, mean, variance = (graph.constants[name] for name in node.input[1:])
    factors = gain / np.sqrt(variance + attribute(node, "epsilon", 1e-5))

    layer = layers.get(x)
    if layer and layer.has_bias and graph.only_reader(x):
        del layers[x], graph.shapes[x]
        layer.node.output[0] = node.output[0]
    else:
        channels, rank = len(factors), len(graph.shapes[x])
        identity = np.eye(channels) if rank == 2 else np.ones([channels] + [1] * (rank - 1))
        inputs = [x, graph.add_constant(node.input[1], identity.astype(np.float32))]
        kind, groups = ("Gemm", None) if rank == 2 else ("Conv", channels)
        node.CopyFrom(helper.make_node(kind, inputs, node.output, node.name, group=groups))
        layer = Layer(graph, node)
    layer.scale_outputs(factors)
    layer.bias = layer.bias + offset - mean * factors
    return layer
