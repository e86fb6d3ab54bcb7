"""Writes the QDQ model: the float operators, between QuantizeLinear and DequantizeLinear nodes."""

from __future__ import annotations

import numpy as np
import onnx
from onnx import NodeProto, helper

from ._graph import RUNTIME_DOMAIN, Array, Graph
from ._joined import joined_tensors
from ._ranges import Format, Histogram
from ._tensors import ELEMENTWISE, PRODUCTS, is_fused, is_quantised
from ._weights import IntegerLayer, symmetric_scales


class QdqWriter:
    def __init__(
        self, graph: Graph, formats: dict[str, Format], unit: float | None, unsigned: bool
    ) -> None:
        self._graph = graph
        self._formats = formats
        self._unit = unit
        self._unsigned = unsigned
        self._nodes: list[NodeProto] = []

    def write(self, layers: list[IntegerLayer]) -> onnx.ModelProto:
        graph = self._graph
        layer_of = {each.layer.output: each for each in layers}
        # Every tensor keeps its name for the dequantised values, but the input cannot.
        renamed = {}
        if graph.input in self._formats:
            renamed[graph.input] = graph.new_name(f"{graph.input}_dequantized")
            self._round(graph.input, renamed[graph.input], self._formats[graph.input])
        absorbed = {node.input[0]: node.output[0] for node in graph.nodes if self._absorbs(node)}
        joined = joined_tensors(graph)

        for source in graph.nodes:
            if source.input and source.input[0] in absorbed and graph.bounds(source):
                continue
            node = NodeProto()
            node.CopyFrom(source)
            if node.output[0] in layer_of:
                self._quantise_layer(node, layer_of[node.output[0]])
            elif is_quantised(graph, node) and joined.isdisjoint([*node.input, *node.output]):
                self._quantise_constants(node)
            node.input[:] = [absorbed.get(name, renamed.get(name, name)) for name in node.input]
            self._nodes.append(node)
            for index, output in enumerate(source.output):
                name = absorbed.get(output, output)
                if name in self._formats:
                    node.output[index] = graph.new_name(f"{name}_unrounded")
                    self._round(node.output[index], name, self._formats[name])
        return graph.model(self._nodes)

    def _absorbs(self, node: NodeProto) -> bool:
        """Whether the node is a Relu or Clip whose work the saturation to 8 bits does already."""
        if not is_fused(self._graph, node):
            return False
        limits = np.array(self._graph.bounds(node))
        return bool((self._formats[node.output[0]].quantise(limits) == [-128, 127]).all())

    def _add(self, kind: str, inputs: list[str], output: str, axis: int | None = None) -> str:
        name = self._graph.new_name(f"{output}_{kind}")
        # ONNX's own operators take int16 only from opset 21 on.
        is_wide = self._graph.constants[inputs[2]].dtype == np.int16
        domain = RUNTIME_DOMAIN if is_wide and self._graph.opset < 21 else None
        self._nodes.append(helper.make_node(kind, inputs, [output], name, domain=domain, axis=axis))
        return output

    def _stored(self, steps: Array, format: Format) -> Array:
        if format.bits == 16:
            return steps.astype(np.int16)
        return np.asarray(steps + 128, np.uint8) if self._unsigned else steps.astype(np.int8)

    def _parameters(self, name: str, scale: Array, zero_point: Array) -> list[str]:
        return [
            self._graph.add_constant(f"{name}_scale", scale.astype(np.float32)),
            self._graph.add_constant(f"{name}_zero_point", zero_point),
        ]

    def _format(self, name: str, format: Format) -> list[str]:
        zero_point = self._stored(np.array(format.zero_point), format)
        return self._parameters(name, np.array(format.scale), zero_point)

    def _round(self, source: str, result: str, format: Format) -> None:
        parameters = self._format(result, format)
        integers = self._graph.new_name(f"{result}_quantized")
        self._add("QuantizeLinear", [source, *parameters], integers)
        self._add("DequantizeLinear", [integers, *parameters], result)

    def _constant(
        self, name: str, integers: Array, parameters: list[str], axis: int | None = None
    ) -> str:
        stored = self._graph.add_constant(f"{name}_quantized", integers)
        result = self._graph.new_name(f"{name}_dequantized")
        return self._add("DequantizeLinear", [stored, *parameters], result, axis)

    def _symmetric(self, name: str, integers: Array, scales: Array, axis: int | None) -> str:
        parameters = self._parameters(name, scales, np.zeros(scales.shape, integers.dtype))
        return self._constant(name, integers, parameters, axis)

    def _quantise_layer(self, node: NodeProto, integer: IntegerLayer) -> None:
        axis = integer.layer.output_axis
        node.input[1] = self._symmetric(node.input[1], integer.weights, integer.weight_scales, axis)
        if integer.layer.has_bias:
            node.input[2] = self._symmetric(node.input[2], integer.bias, integer.bias_scales, 0)

    def _quantise_constants(self, node: NodeProto) -> None:
        """Those that are data. Limits, slopes and a recurrent layer's weights stay floats."""
        for index, name in enumerate(node.input):
            values = self._graph.constants.get(name)
            if values is None or values.dtype != np.float32:
                continue
            if node.op_type in PRODUCTS | {"Mul"} and index < 2:
                scale = symmetric_scales(np.abs(values).max(), self._unit is not None)
                integers = np.asarray(np.rint(values / scale), np.int8)
                node.input[index] = self._symmetric(name, integers, np.asarray(scale), axis=None)
            elif node.op_type in ELEMENTWISE | {"Concat"}:
                format = self._format_of_constant(node, values)
                integers = self._stored(format.quantise(values), format)
                node.input[index] = self._constant(name, integers, self._format(name, format))

    def _format_of_constant(self, node: NodeProto, values: Array) -> Format:
        if node.op_type == "Concat":
            return self._formats[node.output[0]]
        histogram = Histogram(float(values.min(initial=0)), float(values.max(initial=0)))
        histogram.add(values)
        result = self._formats.get(node.output[0])
        if result is not None and result.bits == 16:
            return histogram.in_16_bits(self._unit)
        return histogram.best(self._unit)[0]
