"""Small float ONNX models with seeded weights, for the tests of calibration."""

import numpy as np
import onnx
import onnxruntime
from onnx import TensorProto, helper, numpy_helper


class Net:
    """Builds a model of one input, "x". `net.Relu("x")` adds a node and returns its output."""

    def __init__(self, *shape, batch="batch", opset=17):
        self.random = np.random.default_rng(1)
        self.shape, self.batch, self.opset = shape, batch, opset
        self.nodes, self.constants = [], []

    def __getattr__(self, kind):
        def add(*inputs, outputs=1, **attributes):
            names = [f"{kind}{len(self.nodes)}_{n}" for n in range(outputs)]
            inputs = [each if isinstance(each, str) else self.constant(each) for each in inputs]
            self.nodes.append(helper.make_node(kind, inputs, names, **attributes))
            return names[0] if outputs == 1 else names

        return add

    def constant(self, values):
        values = np.asarray(values)
        values = values.astype(np.float32 if values.dtype.kind == "f" else np.int64)
        self.constants.append(numpy_helper.from_array(values, f"c{len(self.constants)}"))
        return self.constants[-1].name

    def weights(self, *shape):
        return self.random.normal(0, np.prod(shape[1:]) ** -0.5, shape)

    def conv(self, x="x", inputs=4, outputs=4, group=1, **attributes):
        weights = self.weights(outputs, inputs // group, 3, 3)
        if "auto_pad" not in attributes:
            attributes.setdefault("pads", [1] * 4)
        return self.Conv(x, weights, self.weights(outputs) / 4, group=group, **attributes)

    def normalise(self, x, channels=4):
        gain, offset, mean = (self.weights(channels) for _ in range(3))
        return self.BatchNormalization(x, gain, offset, mean, self.random.uniform(1, 2, channels))

    def samples(self, count):
        return self.random.uniform(-1, 2, (count, *self.shape)).astype(np.float32)

    def model(self, outputs):
        outputs = [outputs] if isinstance(outputs, str) else outputs
        graph = helper.make_graph(
            self.nodes,
            "test",
            [helper.make_tensor_value_info("x", TensorProto.FLOAT, [self.batch, *self.shape])],
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs],
            self.constants,
        )
        opsets = [helper.make_opsetid("", self.opset)]
        model = helper.make_model_gen_version(graph, opset_imports=opsets)
        return onnx.shape_inference.infer_shapes(model)


def evaluate(model, samples):
    """Every output for every sample, as one vector, from the nodes just as they stand."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    batch = model.graph.input[0].type.tensor_type.shape.dim[0].dim_value or len(samples)
    runs = (session.run(None, {"x": each}) for each in np.split(samples, len(samples) // batch))
    return np.concatenate([output.ravel() for run in runs for output in run])


def residual(n):
    x = n.MaxPool(n.Relu(n.normalise(n.conv())), kernel_shape=[2, 2], strides=[2, 2])
    x = n.Relu(n.Add(n.conv(n.Relu(n.conv(x))), x))
    return n.Gemm(n.Flatten(n.GlobalMaxPool(x)), n.weights(10, 4), n.weights(10), transB=1)


def inverted_bottleneck(n):
    x = n.Clip(n.Conv("x", 4 * n.weights(12, 4, 1, 1)), 0.0, 6.0)
    x = n.Clip(n.conv(x, 12, 12, group=12, strides=[2, 2]), 0.0, 6.0)
    return n.Conv(x, n.weights(4, 12, 1, 1))


def shared_weights(n):
    weights = n.constant(n.weights(4, 4, 1, 1))
    return n.Conv(n.Relu(n.Conv("x", weights)), weights)


def reshape_by_shape(n):
    x = n.Relu(n.conv())
    shape = n.Concat(n.Slice(n.Shape(x), [0], [1]), [-1], axis=0)
    return n.MatMul(n.Reshape(x, shape), n.weights(6, 256).T)


def gate(n):
    x = n.conv()
    return n.Mul(x, n.HardSigmoid(n.Conv(n.GlobalAveragePool(x), n.weights(4, 4, 1, 1))))


def output_read_again(n):
    x = n.conv()
    return [x, n.conv(n.Relu(x))]


def recurrent(n, kind, gates):
    steps = n.Transpose(n.Reshape("x", [-1, 32, 8]), perm=[1, 0, 2])
    w, r = (n.weights(2 * gates * 8, 8).reshape(2, -1, 8) for _ in range(2))
    bias = n.weights(2, 2 * gates * 8)
    layer = getattr(n, kind)
    return layer(steps, w, r, bias, hidden_size=8, direction="bidirectional", outputs=2)[0]


# Each takes a Net with an input of [4, 8, 8], and returns its outputs.
NETWORKS = {
    "residual": residual,
    "inverted_bottleneck": inverted_bottleneck,
    "shared_weights": shared_weights,
    "reshape_by_shape": reshape_by_shape,
    "gate": gate,
    "division_and_sum": lambda n: n.ReduceMax(
        n.Sum(n.conv(n.Div("x", 255.0)), n.conv()), axes=[2, 3]
    ),
    "output_read_again": output_read_again,
    "lstm": lambda n: recurrent(n, "LSTM", 4),
    "gru": lambda n: recurrent(n, "GRU", 3),
    "grouped": lambda n: n.conv(n.Relu(n.conv(outputs=6, group=2)), 6, 9, group=3),
    "dilated": lambda n: n.conv(dilations=[2, 1], strides=[1, 2], pads=[0, 1, 2, 0]),
    "conv_1d": lambda n: n.Conv(n.Reshape("x", [-1, 4, 64]), n.weights(5, 4, 3)),
    "conv_transpose": lambda n: n.conv(
        n.Relu(
            n.normalise(n.ConvTranspose("x", n.weights(4, 3, 3, 3), group=2, strides=[2, 2]), 6)
        ),
        inputs=6,
    ),
    "gemm": lambda n: n.Gemm(
        n.Flatten("x"), n.weights(6, 256).T, n.weights(1, 6), alpha=0.5, beta=2.0
    ),
    "matmul_and_bias": lambda n: n.Relu(n.Add(n.MatMul("x", n.weights(8, 5)), n.weights(5))),
    "matmul_of_activations": lambda n: n.MatMul(n.conv(), n.Transpose("x", perm=[0, 1, 3, 2])),
    "lone_normalisation": lambda n: n.conv(n.Relu(n.normalise("x"))),
    "lone_normalisation_2d": lambda n: n.normalise(n.Flatten("x"), 256),
    "constants": lambda n: n.Sub(n.Mul(n.Add("x", n.weights(4, 1, 1)), 0.3), n.weights(8)),
    "clip": lambda n: n.Clip(n.conv(), 0.25, 1.0),
    "leaky": lambda n: n.conv(n.PRelu(n.conv(n.LeakyRelu(n.conv())), n.weights(4, 1, 1))),
    "sigmoid_tanh": lambda n: n.Sub(n.Sigmoid(n.conv()), n.Tanh(n.conv())),
    "hard_swish": lambda n: n.HardSwish(n.conv()),
    "averages": lambda n: n.ReduceMean(n.AveragePool(n.conv(), kernel_shape=[2, 2]), axes=[2]),
    "concat_split": lambda n: n.Split(n.Concat(n.conv(), "x", axis=1), [3, 5], axis=1, outputs=2),
    "slice_pad": lambda n: n.Pad(n.Slice(n.conv(), [1], [7], [2]), [0, 0, 1, 1] * 2, 5.0),
    "resize": lambda n: n.conv(n.Resize(n.conv(), "", [1.0, 1.0, 2.0, 2.0])),
    "squeeze": lambda n: n.Squeeze(n.GlobalAveragePool(n.Relu(n.conv())), [2, 3]),
    "softmax": lambda n: n.Softmax(n.conv(), axis=1),
}
