"""Conv, ConvTranspose, Gemm and MatMul with constant weights, all seen as one matrix product."""

from __future__ import annotations

import numpy as np
from onnx import NodeProto

from ._graph import Array, Graph, attribute, operand


def is_layer(graph: Graph, node: NodeProto) -> bool:
    if node.op_type not in ("Conv", "ConvTranspose", "Gemm", "MatMul"):
        return False
    weights, bias = graph.constants.get(node.input[1]), operand(node, 2)
    if node.input[0] not in graph.shapes or weights is None:
        return False
    if bias and (bias not in graph.constants or np.prod(graph.constants[bias].shape[:-1]) != 1):
        return False
    return weights.ndim == 2 if node.op_type == "MatMul" else True


class Layer:
    """Edits a node's weights as [groups, outputs of a group, inputs of a group, kernel taps].

    It gives the node constants of its own, since others may have shared them, and a bias unless
    it is a MatMul. A Gemm's alpha and beta go into those constants.
    """

    def __init__(self, graph: Graph, node: NodeProto) -> None:
        self._graph = graph
        self.node = node
        self.groups: int = attribute(node, "group", 1)
        self.is_convolution = node.op_type.startswith("Conv")
        self.has_bias = node.op_type != "MatMul"
        # Where the output channels are in the weights as ONNX stores them.
        self.output_axis = 0 if node.op_type == "Conv" or attribute(node, "transB") else 1

        weights = graph.constants[node.input[1]] * np.float32(attribute(node, "alpha", 1))
        self._stored_shape = weights.shape
        node.input[1] = graph.add_constant(node.input[1], weights)
        if self.has_bias:
            given = graph.constants.get(operand(node, 2), np.zeros(1, np.float32))
            bias = np.resize(given * np.float32(attribute(node, "beta", 1)), self.channels)
            node.input[2:] = [graph.add_constant(f"{node.input[1]}bias", bias)]
        for each in [each for each in node.attribute if each.name in ("alpha", "beta")]:
            node.attribute.remove(each)

    @property
    def input(self) -> str:
        return str(self.node.input[0])

    @property
    def output(self) -> str:
        return str(self.node.output[0])

    @property
    def channels(self) -> int:
        return int(np.prod(self.weights.shape[:2]))

    @property
    def channels_are_axis_1(self) -> bool:
        """Whether that is so in both the input and the output."""
        is_matrix = len(self._graph.shapes[self.input]) == 2
        return self.is_convolution or (is_matrix and not attribute(self.node, "transA"))

    @property
    def weights(self) -> Array:
        first, second = self._stored_shape[:2]
        stored = self._graph.constants[self.node.input[1]]
        grouped = stored.reshape(self.groups, first // self.groups, second, -1)
        return grouped.swapaxes(1, 2) if self.output_axis == 1 else grouped

    @weights.setter
    def weights(self, values: Array) -> None:
        self._graph.constants[self.node.input[1]] = self.as_stored(values).astype(np.float32)

    def as_stored(self, weights: Array) -> Array:
        grouped = weights.swapaxes(1, 2) if self.output_axis == 1 else weights
        return grouped.reshape(self._stored_shape)

    @property
    def bias(self) -> Array:
        if not self.has_bias:
            return np.zeros(self.channels, np.float32)
        return self._graph.constants[self.node.input[2]]

    @bias.setter
    def bias(self, values: Array) -> None:
        if self.has_bias:
            self._graph.constants[self.node.input[2]] = values.astype(np.float32)

    def scale_outputs(self, factors: Array) -> None:
        self.weights = self.weights * factors.reshape(self.groups, -1, 1, 1)
        self.bias = self.bias * factors

    def scale_inputs(self, factors: Array) -> None:
        self.weights = self.weights * factors.reshape(self.groups, 1, -1, 1)

    def patches(self, x: Array, most: int, random: np.random.Generator) -> Array:
        """What the weights multiply at `most` random outputs: [groups, inputs x taps, outputs]."""
        if not self.is_convolution:
            rows = x.T if attribute(self.node, "transA") else x.reshape(-1, x.shape[-1])
            return rows[random.permutation(len(rows))[:most]].T[None]

        outputs = (len(x), *self._graph.shapes[self.output][2:])
        chosen = np.sort(random.permutation(int(np.prod(outputs)))[:most])
        sample, *positions = np.unravel_index(chosen, outputs)
        kernel = self._stored_shape[2:]
        taps = np.indices(kernel).reshape(len(kernel), -1, 1)
        index, inside = sample, np.ones((taps.shape[1], len(chosen)), bool)
        for axis, extent in enumerate(x.shape[2:]):
            source = self._source(axis, positions[axis], taps[axis])
            inside &= (source >= 0) & (source < extent)
            index = index * extent + source.clip(0, extent - 1)
        by_channel = x.swapaxes(0, 1).reshape(x.shape[1], -1)
        patches: Array = by_channel.take(index, axis=1) * inside
        return patches.reshape(self.groups, -1, len(chosen))

    def _source(self, axis: int, output: Array, tap: Array) -> Array:
        """The input position that a tap reads for an output position, or -1 if there is none."""
        node, ones = self.node, [1] * (axis + 1)
        stride = attribute(node, "strides", ones)[axis]
        dilation = attribute(node, "dilations", ones)[axis]
        pad = attribute(node, "pads", [0] * (axis + 1))[axis]
        transposed = node.op_type == "ConvTranspose"

        automatic = attribute(node, "auto_pad", b"")
        if automatic.startswith(b"SAME") or attribute(node, "output_shape"):
            extents = [self._graph.shapes[name][2 + axis] for name in (self.input, self.output)]
            fine, coarse = reversed(extents) if transposed else extents
            span = (self._stored_shape[2 + axis] - 1) * dilation + 1
            span += attribute(node, "output_padding", [0] * (axis + 1))[axis]
            total = max((coarse - 1) * stride + span - fine, 0)
            pad = total // 2 if automatic == b"SAME_UPPER" else total - total // 2

        if not transposed:
            return np.asarray(output * stride + tap * dilation - pad)
        source, remainder = np.divmod(output + pad - tap * dilation, stride)
        return np.where(remainder == 0, source, -1)
