"""Random layers for a Graph. Each takes a quantised image [N, C, H, W], and gives another.

As a program, this writes a small model of each kind into a folder, to seed the fuzzer.
"""

import sys
from math import prod
from pathlib import Path

import numpy as np
import onnx
from onnx_graphs import Graph


def window(g, x, *, dilates):
    kernel = [g.between(1, min(3, size)) for size in x.shape[2:]]
    options = {"kernel_shape": kernel, "strides": g.between(1, 2, 2)}
    if g.between(0, 3) == 0 and min(kernel) > 1:
        return options | {"auto_pad": g.pick("SAME_UPPER", "SAME_LOWER", "VALID")}
    if dilates and min(x.shape[2:]) >= 5:
        options["dilations"] = g.between(1, 2, 2)
    return options | {"pads": [g.between(0, taps - 1) for taps in kernel * 2]}


def groups_of(g, channels):
    return g.pick(1, 1, channels, *(n for n in (2, 4) if channels % n == 0))


def conv(g, x):
    group, options = groups_of(g, x.shape[1]), window(g, x, dilates=True)
    outputs = group * g.between(1, max(24 // group, 2))
    w = g.weights(outputs, x.shape[1] // group, *options["kernel_shape"])
    bias = g.pick([], [g.bias(x, w, outputs)], [g.random.normal(size=outputs)])
    return g.layer("Conv", x, w, *bias, group=group, **options)


def conv_1d(g, x):
    line = g.move("Reshape", x, [0, 0, -1])
    y = g.layer("Conv", line, g.weights(8, x.shape[1], 3), pads=[2, 1], strides=[2])
    return g.move("Unsqueeze", y, [2])


def conv_transpose(g, x):
    group, strides = groups_of(g, x.shape[1]), g.between(1, 2, 2)
    w = g.weights(x.shape[1], g.between(1, max(20 // group, 1)), 3, g.between(3, 4), axis=1)
    options = g.pick(
        {"pads": g.between(0, 1, 4), "output_padding": [g.between(0, s - 1) for s in strides]},
        {"dilations": [2, 1]},
        {"auto_pad": g.pick("SAME_UPPER", "SAME_LOWER")},
    )
    bias = g.random.normal(size=group * w.shape[1])
    return g.layer("ConvTranspose", x, w, bias, group=group, strides=strides, **options)


def fused_conv(g, x):
    """Several nodes before one QuantizeLinear."""
    y = g.node("Conv", x, g.weights(12, x.shape[1], 1, 1))
    statistics = (g.random.uniform(0.5, 2, 12) for _ in range(3))
    y = g.node("BatchNormalization", y, g.random.normal(size=12), *statistics)
    op, *inputs = g.pick(["Relu"], ["Clip", 0.0, 6.0], ["LeakyRelu"], ["Sigmoid"], ["HardSwish"])
    return g.quantise(g.node(op, y, *inputs))


def as_image(g, rows):
    return g.move("Reshape", rows, [0, -1, 1, 1])


def gemm(g, x):
    rows, columns, flips = g.move("Flatten", x), g.between(8, 40), g.between(0, 1)
    shape = (columns, rows.shape[1]) if flips else (rows.shape[1], columns)
    w = g.weights(*shape, axis=1 - flips)
    options = g.pick({}, {"alpha": 0.7, "beta": 0.7} if g.form == "qdq" else {})
    return as_image(g, g.layer("Gemm", rows, w, g.bias(rows, w, columns), transB=flips, **options))


def to_nhwc(g, x):
    return g.move("Transpose", x, perm=[0, 2, 3, 1])


def to_nchw(g, x):
    return g.move("Transpose", x, perm=[0, 3, 1, 2])


def dense_as_in_keras(g, x):
    rows = g.move("Reshape", to_nhwc(g, x), [-1, prod(x.shape[1:])])
    y = g.node("MatMul", rows, g.weights(rows.shape[1], 20, axis=1))
    return as_image(g, g.quantise(g.node("Relu", g.node("Add", y, g.random.normal(size=20)))))


def matmul(g, x):
    return to_nchw(g, g.layer("MatMul", to_nhwc(g, x), g.weights(x.shape[1], 18, axis=1)))


def matmul_of_activations(g, x):
    if g.between(0, 1):
        return g.layer("MatMul", x, g.move("Transpose", x, perm=[0, 1, 3, 2]))
    return g.layer("MatMul", x, g.input(*x.shape[:2], x.shape[3], 5))


def softmax(g, x):
    """Something must compute with its result, or that would be left to the host."""
    return g.layer("Relu", g.layer("Softmax", x, axis=g.between(1, 3)))


def masked_softmax(g, x):
    mask = g.random.normal(size=x.shape[2:])
    mask[:, 1:][g.random.random(mask[:, 1:].shape) < 0.4] = g.pick(-np.inf, -1e9, -1e4)
    return g.layer("Relu", g.layer("Softmax", g.node("Add", *g.pick((x, mask), (mask, x)))))


def layer_normalization(g, x):
    is_turned = g.between(0, 1)
    y, axis = (to_nhwc(g, x), -1) if is_turned else (x, g.between(1, 3))
    gain, bias = g.random.normal(size=(2, *y.shape[axis:]))
    y = g.layer("LayerNormalization", y, gain, *g.pick([], [bias]), axis=axis, epsilon=1e-3)
    return to_nchw(g, y) if is_turned else y


def spelt_gelu(g, x):
    if g.between(0, 1):
        curve = g.node("Erf", g.node("Div", x, 2**0.5))
    else:
        cubic = g.node("Add", x, g.node("Mul", g.node("Pow", x, 3.0), 0.044715))
        curve = g.node("Tanh", g.node("Mul", cubic, (2 / np.pi) ** 0.5))
    return g.layer("Mul", g.node("Mul", x, g.node("Add", curve, 1.0)), 0.5)


def binary(op):
    def layer(g, x):
        channels = (x.shape[0], x.shape[1], 1, 1)
        other = g.pick(
            lambda: g.input(*x.shape),
            lambda: g.input(*channels),
            lambda: g.layer("Conv", x, g.weights(x.shape[1], x.shape[1], 1, 1)),
            lambda: g.operand(*g.pick(channels[1:], x.shape[2:], (1,))),
            lambda: g.random.normal(size=g.pick((), channels[1:])),
        )()
        return g.layer(op, *g.pick((x, other), (other, x)))

    return layer


def function(op, *inputs, **attributes):
    return lambda g, x: g.layer(op, x, *inputs, **attributes)


def prelu(g, x):
    return g.layer("PRelu", x, g.random.uniform(-0.3, 0.6, g.pick((1,), (x.shape[1], 1, 1))))


def max_pool(g, x):
    options = window(g, x, dilates=False)
    return g.move("MaxPool", x, ceil_mode=int("pads" in options and g.between(0, 1)), **options)


def average_pool(g, x):
    options = window(g, x, dilates=False)
    # Where a window overhangs, ONNX Runtime's integer kernel counts taps that ONNX does not.
    ceil_mode = int("pads" in options and g.form == "qdq" and g.between(0, 1))
    return g.layer(
        "AveragePool", x, ceil_mode=ceil_mode, count_include_pad=g.between(0, 1), **options
    )


def reduce_mean(g, x):
    if g.between(0, 1):
        return g.layer("ReduceMean", x, g.pick([2, 3], [-1], [1], [2]))
    return as_image(g, g.layer("ReduceMean", to_nhwc(g, x), [1, 2], keepdims=0))


def concat(g, x):
    axis = g.between(1, 3)
    shape = list(x.shape)
    shape[axis] = g.between(1, 5)
    return g.layer("Concat", x, g.input(*shape), g.layer("Relu", x), axis=axis)


def split(g, x):
    axis = int(np.argmax(x.shape))
    first = g.between(1, x.shape[axis] - 1)
    parts = g.node("Split", x, [first, x.shape[axis] - first], outputs=2, axis=axis)
    return g.layer("Concat", *(g.quantise(part) for part in reversed(parts)), axis=axis)


def strided_slice(g, x):
    starts = [g.between(0, size // 2) for size in x.shape[1:3]]
    return g.move("Slice", x, [*starts, -1], [99, 2**63 - 1, -99], [1, 2, 3], [1, 2, -1])


def pad(g, x):
    mode = g.pick("constant", "edge", "reflect")
    pads = [0, *(g.between(0, min(2, size - 1)) for size in x.shape[1:])]
    pads += [0, 0, *(g.between(0, min(2, size - 1)) for size in x.shape[2:])]
    if mode == "constant":
        return g.layer("Pad", x, pads, g.pick(0.0, 0.4))
    return g.move("Pad", x, pads, mode=mode)


def resize(g, x):
    size = g.pick([[1.0, 1.0, 2.0, 1.5]], ["", [*x.shape[:2], *g.between(2, 9, 2)]])
    coordinates = g.pick("half_pixel", "pytorch_half_pixel", "asymmetric", "align_corners")
    rounding = g.pick("round_prefer_floor", "round_prefer_ceil", "floor", "ceil")
    return g.move(
        "Resize", x, "", *size, coordinate_transformation_mode=coordinates, nearest_mode=rounding
    )


def channels_last(g, x):
    """As tf2onnx leaves them: operators that see the image as NHWC."""
    y = g.layer("Add", to_nhwc(g, x), g.operand(x.shape[1]))
    y = g.layer("Pad", g.layer("Concat", y, to_nhwc(g, x), axis=3), [0, 1, 0, 0, 0, 0, 1, 0])
    return to_nchw(g, y)


def shuffle(g, x):
    """With the shapes computed in the graph, as PyTorch exports them."""
    x = g.layer("Concat", x, g.layer("Tanh", x), axis=1)
    shape = g.node("Shape", x.name)
    half = g.node("Unsqueeze", g.node("Div", g.node("Gather", shape, 1), 2), [0])
    groups = g.node("Concat", [0, 2], half, g.node("Slice", shape, [2], [4]), axis=0)
    y = g.move("Transpose", g.move("Reshape", x, groups), perm=[0, 2, 1, 3, 4])
    return g.move("Reshape", y, shape)


def squeeze(g, x):
    return as_image(g, g.move("Squeeze", g.layer("GlobalAveragePool", x), [2, -1]))


def recurrent(op, g, x, *, units=8, direction="forward", outputs=1, states=(), **attributes):
    """Over x [steps, batch, features], with weights that int8 holds exactly."""
    directions = 2 if direction == "bidirectional" else 1
    rows = (4 if op == "LSTM" else 3) * units
    features = (g.values(x) if isinstance(x, str) else x).shape[2]

    def weights(columns):
        integers = g.random.integers(-127, 128, (directions, rows, columns))
        integers[:, :, 0] = 127
        return integers / (127 * np.sqrt(columns))

    parameters = weights(features), weights(units), g.random.normal(0, 0.3, (directions, 2 * rows))
    options = {"hidden_size": units, "direction": direction, **attributes}
    return g.node(op, x, *parameters, "", *states, outputs=outputs, **options)


LAYERS = {
    "Conv": conv,
    "Conv 1-D": conv_1d,
    "Conv, fused": fused_conv,
    "ConvTranspose": conv_transpose,
    "Gemm": gemm,
    "MatMul": matmul,
    "MatMul, flattened": dense_as_in_keras,
    "MatMul of activations": matmul_of_activations,
    "Add": binary("Add"),
    "Sub": binary("Sub"),
    "Mul": binary("Mul"),
    "Div": function("Div", -1.7),
    "Relu": function("Relu"),
    "Clip": function("Clip", -0.5, 1.25),
    "LeakyRelu": function("LeakyRelu", alpha=0.1),
    "PRelu": prelu,
    "Sigmoid": function("Sigmoid"),
    "Tanh": function("Tanh"),
    "HardSigmoid": function("HardSigmoid", alpha=0.3),
    "HardSwish": function("HardSwish"),
    "MaxPool": max_pool,
    "AveragePool": average_pool,
    "GlobalAveragePool": function("GlobalAveragePool"),
    "GlobalMaxPool": function("GlobalMaxPool"),
    "ReduceMean": reduce_mean,
    "Concat": concat,
    "Split": split,
    "Slice": strided_slice,
    "Pad": pad,
    "Resize": resize,
    "Transpose": channels_last,
    "Reshape": shuffle,
    "Squeeze": squeeze,
    "Softmax": softmax,
    "Softmax, masked": masked_softmax,
    "LayerNormalization": layer_normalization,
    "Erf": function("Erf"),
    "Gelu": lambda g, x: g.layer("Gelu", x, approximate=g.pick("none", "tanh")),
    "Gelu, spelt out": spelt_gelu,
    "Pow": function("Pow", 2.0),
}


def random_graph(kind, seed, most_layers=4, powers_of_two=False):
    """A graph with a layer of this kind, and the quantised results of its layers."""
    form, dtype = ("qdq", "qoperator")[seed % 2], (np.int8, np.uint8)[seed // 2 % 2]
    g = Graph([seed, list(LAYERS).index(kind)], form, dtype, powers_of_two=powers_of_two)
    kinds = [g.pick(*LAYERS) for _ in range(g.between(1, most_layers))]
    kinds[g.between(0, len(kinds) - 1)] = kind
    x = g.input(g.pick(1, 1, 2), g.pick(3, 8, 16, 20), *g.between(4, 9, 2))
    results = []
    for name in kinds:
        # A few values would all be at the ends of their format, or too few to split.
        if prod(x.shape[1:]) < 4:
            x = g.layer("Add", x, g.input(x.shape[0], x.shape[1], 4, 4))
        x = LAYERS[name](g, x)
        results.append(x)
    return g, results


def write_seeds(folder):
    for index, kind in enumerate(LAYERS):
        for seed in range(2):
            g, [y] = random_graph(kind, seed, most_layers=1)
            onnx.save(g.model(g.node("Softmax", y)), folder / f"{index}-{seed}.onnx")
    for op in "LSTM", "GRU":
        g = Graph()
        onnx.save(g.model(recurrent(op, g, g.input(2, 1, 3), units=2)), folder / f"{op}.onnx")
    g = Graph()
    model = g.model(g.layer("MatMul", g.input(1, 8), g.weights(8, 8, axis=1)).name)
    weights = max(model.graph.initializer, key=lambda tensor: len(tensor.raw_data))
    onnx.external_data_helper.set_external_data(weights, "weights.bin", offset=0)
    weights.ClearField("raw_data")
    (folder / "external.onnx").write_bytes(model.SerializeToString())


if __name__ == "__main__":
    write_seeds(Path(sys.argv[1]))
