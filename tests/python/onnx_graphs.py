"""Builds quantised ONNX models node by node, and evaluates them with ONNX Runtime."""

from dataclasses import dataclass, replace

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper

# The operators on integers that take one activation, or two operands, with their formats.
INTEGER_OPERATORS = {
    "Add": "com.microsoft.QLinearAdd",
    "Mul": "com.microsoft.QLinearMul",
    "MatMul": "QLinearMatMul",
    "Sigmoid": "com.microsoft.QLinearSigmoid",
    "LeakyRelu": "com.microsoft.QLinearLeakyRelu",
    "AveragePool": "com.microsoft.QLinearAveragePool",
    "GlobalAveragePool": "com.microsoft.QLinearGlobalAveragePool",
}


def evaluate(model, feeds):
    """ONNX Runtime's outputs, with no node fused or rewritten."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, feeds)


@dataclass(frozen=True)
class Quantised:
    """A tensor of integers in a graph, and what they mean."""

    name: str
    scale: np.ndarray
    zero_point: np.ndarray
    shape: tuple
    axis: int = 1


class Graph:
    """`form` is "qdq" or "qoperator", and `dtype` that of the activations.

    With `powers_of_two`, every scale is one, and so many results lie halfway between two integers.
    """

    def __init__(self, seed=0, form="qdq", dtype=np.int8, opset=22, powers_of_two=False):
        self.random = np.random.default_rng(seed)
        self.form, self.dtype, self.opset = form, np.dtype(dtype), opset
        self.powers_of_two = powers_of_two
        self.nodes, self.constants, self.feeds = [], [], {}
        self._names = 0

    def pick(self, *choices):
        return choices[self.random.integers(len(choices))]

    def between(self, least, most, count=None):
        return self.random.integers(least, most, count, endpoint=True).tolist()

    # ---- Plain nodes ----

    def name(self):
        self._names += 1
        return f"t{self._names}"

    def constant(self, values):
        """Python's floats become float32."""
        array = np.asarray(values)
        array = array.astype(np.float32) if array.dtype == np.float64 else array
        self.constants.append(numpy_helper.from_array(array, self.name()))
        return self.constants[-1].name

    def feed(self, values):
        name = self.name()
        self.feeds[name] = values
        return name

    def node(self, op, *inputs, outputs=1, **attributes):
        """An input is a name, values for a constant, or a Quantised, which is dequantised."""
        names = [self._name_of(operand) for operand in inputs]
        results = [self.name() for _ in range(outputs)]
        domain, _, op = op.rpartition(".")
        self.nodes.append(helper.make_node(op, names, results, domain=domain, **attributes))
        return results[0] if outputs == 1 else results

    def _name_of(self, operand):
        if isinstance(operand, Quantised):
            return self.node("DequantizeLinear", *self.parts(operand), axis=operand.axis)
        return operand if isinstance(operand, str) else self.constant(operand)

    def model(self, *outputs):
        """Its inputs have a symbolic batch, where that is 1."""
        inputs = [
            helper.make_tensor_value_info(
                name,
                helper.np_dtype_to_tensor_dtype(x.dtype),
                ["batch" if x.shape[0] == 1 else x.shape[0], *x.shape[1:]],
            )
            for name, x in self.feeds.items()
        ]
        results = [onnx.ValueInfoProto(name=name) for name in outputs]
        graph = helper.make_graph(self.nodes, "test", inputs, results, self.constants)
        opsets = [helper.make_opsetid("", self.opset), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=10)

    def values(self, name):
        return self.feeds[name] if name in self.feeds else evaluate(self.model(name), self.feeds)[0]

    # ---- Quantisation ----

    @staticmethod
    def parts(x):
        return x.name, x.scale, x.zero_point

    def scale(self, values):
        return np.float32(2 ** np.ceil(np.log2(values)) if self.powers_of_two else values)

    def format_for(self, name):
        """A format that holds about all of a float tensor's values."""
        values = self.values(name)
        least, most = min(values.min(), 0), max(values.max(), 0.01)
        scale = self.scale((most - least) / 255 * self.random.uniform(0.9, 1.1))
        zero_point = np.iinfo(self.dtype).min + min(round(-least / scale), 255)
        return Quantised("", scale, self.dtype.type(zero_point), values.shape)

    def quantise(self, name):
        result = self.format_for(name)
        return replace(result, name=self.node("QuantizeLinear", name, *self.parts(result)[1:]))

    def input(self, *shape):
        """One that the model takes as floats, or as integers."""
        if self.pick(True, False):
            return self.quantise(self.feed(self.random.normal(0.3, 1.5, shape).astype(np.float32)))
        return self._random_integers(shape, self.feed)

    def operand(self, *shape):
        """A constant in an activation's format."""
        return self._random_integers(shape, self.constant)

    def _random_integers(self, shape, place):
        least = np.iinfo(self.dtype).min
        values = self.random.integers(least, least + 256, shape).astype(self.dtype)
        scale = self.scale(self.random.uniform(0.01, 0.04))
        zero_point = self.dtype.type(least + self.between(60, 200))
        return Quantised(place(values), scale, zero_point, shape)

    def weights(self, *shape, axis=0):
        """With one scale or one for each channel, and stored as integers or as floats."""
        channels = self.pick((), (shape[axis],))
        scale = self.scale(self.random.uniform(0.002, 0.01, channels))
        zero_point = np.zeros(channels, np.int8)
        # ONNX Runtime's integer kernels for AVX2 saturate on pairs of full bytes.
        reach = 127 if self.form == "qdq" else 63
        values = self.random.integers(-reach, reach + 1, shape).astype(np.int8)
        storage = self.pick("int8", "int8", "uint8", "float")
        if storage == "uint8" and self.dtype == np.uint8:
            zero_point = np.full(channels, self.pick(128, 120), np.uint8)
            values = (values.astype(int) + 128).astype(np.uint8)
        if storage == "float":  # As PyTorch exports them.
            floats = self.random.normal(0, 0.02, shape)
            name = self.node("QuantizeLinear", floats, scale, zero_point, axis=axis)
            return Quantised(name, scale, zero_point, shape, axis)
        return Quantised(self.constant(values), scale, zero_point, shape, axis)

    def bias(self, x, weights, channels):
        scale = x.scale * weights.scale
        values = self.random.integers(-3000, 3000, channels).astype(np.int32)
        zero_point = np.zeros(scale.shape, np.int32)
        return Quantised(self.constant(values), scale, zero_point, (channels,), 0)

    def layer(self, op, *inputs, **attributes):
        """An operator with a quantised result: in one node, where the graph's form has that."""
        before = len(self.nodes)
        result = self.quantise(self.node(op, *inputs, **attributes))
        on_integers = self.form == "qoperator" and self._on_integers(op, inputs, result)
        if not on_integers:
            return result
        del self.nodes[before:]
        return replace(result, name=self.node(*on_integers, **attributes))

    def _on_integers(self, op, inputs, result):
        if not all(isinstance(x, Quantised) for x in inputs):
            return None
        operands = [part for x in inputs for part in self.parts(x)]
        output = self.parts(result)[1:]
        if op == "Conv":
            return "QLinearConv", *operands[:6], *output, *operands[6:7]
        if op == "Gemm":
            return "com.microsoft.QGemm", *operands[:7], *output
        if op == "Concat":
            return "com.microsoft.QLinearConcat", *output, *operands
        return (INTEGER_OPERATORS[op], *operands, *output) if op in INTEGER_OPERATORS else None

    def move(self, op, x, *inputs, **attributes):
        """An operator that only moves values, and so may work on the integers themselves."""
        if self.form == "qdq" and self.pick(True, False):
            return self.layer(op, x, *inputs, **attributes)
        name = self.node(op, x.name, *inputs, **attributes)
        return replace(x, name=name, shape=self.values(name).shape)
