"""Widens a tensor's narrow channels, so that one scale serves them all.

A layer's output channel can be multiplied by any positive factor, if the layers that read it
divide their weights by the same. Relu, pools and residual sums in between do not mind.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from onnx import NodeProto

from ._graph import Array, Graph, attribute, join, operand
from ._layers import Layer
from ._tensors import Tensors

_PROPORTIONAL = {"Relu", "LeakyRelu", "PRelu", "Identity"}
_PROPORTIONAL |= {"MaxPool", "GlobalMaxPool", "AveragePool", "GlobalAveragePool"}
# The most that a channel is taken toward the widest one, as an exponent. At 1, the whole
# imbalance would pass on to the readers' weights.
_STRENGTH = 0.5
_DEPTHWISE_STRENGTH = 0.75
_LARGEST_FACTOR = 16


@dataclass
class Stream:
    """Tensors whose channels can only be scaled together, and the layers around them."""

    graph: Graph
    tensors: list[str]
    writers: list[Layer]
    readers: list[Layer]

    def scale(self, factors: Array) -> None:
        for layer in self.writers:
            layer.scale_outputs(factors)
        for layer in self.readers:
            layer.scale_inputs(1 / factors)

    def scale_whole(self, factor: float) -> None:
        """Scales every channel alike, and the limits of each Clip with them."""
        graph = self.graph
        self.scale(np.full(self.writers[0].channels, factor))
        for node in (graph.writer[name] for name in self.tensors):
            if node.op_type == "Clip" and (top := operand(node, 2)):
                scaled = np.asarray(graph.constants[top] * factor, np.float32)
                node.input[2] = graph.add_constant(top, scaled)


def _keeps_factors(graph: Graph, node: NodeProto) -> bool:
    """Whether a factor on a channel of the node's inputs comes out on that channel."""
    inputs, outputs = graph.activations(node.input), graph.activations(node.output)
    if len(outputs) != 1 or not inputs or inputs[0] != node.input[0]:
        return False
    shapes = [graph.shapes[name] for name in inputs + outputs]
    if any(len(shape) < 2 or shape[:2] != shapes[0][:2] for shape in shapes):
        return False
    if node.op_type in ("Add", "Sub"):
        return len(inputs) == 2 and len(shapes[0]) == len(shapes[1])
    if len(inputs) != 1:
        return False
    if node.op_type == "Clip":
        # A channel that reaches the upper limit is the widest, so it gets no factor. Another
        # meets the limit sooner than before, but only beyond the range of its samples.
        return (graph.bounds(node) or (None,))[0] == 0
    if node.op_type == "ReduceMean":
        axes = graph.constants.get(operand(node, 1), attribute(node, "axes", [1]))
        return len(axes) > 0 and all(axis % len(shapes[0]) > 1 for axis in axes)
    return node.op_type in _PROPORTIONAL | {"Flatten", "Reshape", "Squeeze", "Unsqueeze"}


def find_streams(graph: Graph, layers: list[Layer]) -> list[Stream]:
    layer_of = {layer.output: layer for layer in layers if layer.channels_are_axis_1}
    passing = {node.output[0]: node for node in graph.nodes if _keeps_factors(graph, node)}
    links = [graph.activations([*node.input, *node.output]) for node in passing.values()]
    streams = []
    for names in join(graph.shapes, links):
        read_into = [node.output[0] for name in names for node in graph.readers[name]]
        closed = all(name in layer_of or name in passing for name in names + read_into)
        if closed and not set(names) & set(graph.outputs):
            writers = [layer_of[name] for name in names if name in layer_of]
            readers = [layer_of[name] for name in read_into if name in layer_of]
            streams.append(Stream(graph, names, writers, readers))
    return streams


def _factors(peaks: Array, strength: float) -> Array:
    """From the peaks of a stream, as [tensors, channels]."""
    # Each channel's share of the range, in the tensor where that is largest.
    shares = (peaks / peaks.max(axis=1, keepdims=True)).max(axis=0)
    shares[shares == 0] = 1  # The samples say nothing about these.
    return np.asarray(np.minimum(shares**-strength, _LARGEST_FACTOR))


def _noise(peaks: Array, factors: Array) -> float:
    """The rounding noise once the factors are taken out again, relative to that without them."""
    growth = (peaks * factors).max(axis=1) / peaks.max(axis=1)
    return float(np.mean(growth**2) * np.mean(factors**-2))


def equalise(streams: list[Stream], tensors: Tensors) -> None:
    """A channel that is quiet in the samples may be loud in the next input, and would then clip.

    So factors are tried out: those from one half of the samples on the other half.
    """
    members = {name for stream in streams for name in stream.tensors}
    halves: dict[str, tuple[Array, Array]] = {}
    for name, values in tensors.observe("channels"):
        if name in members:
            peak = np.abs(values).max(axis=(0, *range(2, values.ndim)))
            this, other = halves.get(name, (0 * peak, 0 * peak))
            halves[name] = other, np.maximum(this, peak)

    for stream in streams:
        seen = [halves[name] for name in stream.tensors if name in halves]
        seen = [(one, other) for one, other in seen if one.any() and other.any()]
        if not seen:
            continue
        one, other = np.swapaxes(seen, 0, 1)
        # A depthwise reader has a weight scale for each input channel, and so loses nothing.
        depthwise = all(layer.weights.shape[2] == 1 for layer in stream.readers)
        strengths = np.linspace(0, _DEPTHWISE_STRENGTH if depthwise else _STRENGTH, 5)
        noise = [
            max(_noise(one, _factors(other, strength)), _noise(other, _factors(one, strength)))
            for strength in strengths
        ]
        strength = strengths[np.argmin(noise)]
        stream.scale(_factors(np.maximum(one, other), strength))
