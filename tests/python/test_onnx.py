"""The ONNX importer's results, beside those of ONNX Runtime."""

import json
import subprocess

import numpy as np
import onnx
import pytest
import vtakit
from onnx_graphs import Graph, evaluate
from onnx_layers import LAYERS, random_graph, recurrent

DEVICES = [
    {},
    {"design": vtakit.Design(core="fast")},
    {"target": "upstream-hls"},
    {"design": vtakit.Design(vtakit.Config(batch=2, block=8, wgt_bytes=65536))},
]


@pytest.fixture
def load(tmp_path):
    def network(model, device=None, **options):
        onnx.save(model, tmp_path / "model.onnx")
        return vtakit.load(tmp_path / "model.onnx", device, **options)

    return network


@pytest.fixture
def report(source, tmp_path):
    """What `vtakit infer --json` says of a graph."""

    def infer(g, model):
        onnx.save(model, tmp_path / "model.onnx")
        for name, values in g.feeds.items():
            np.save(tmp_path / name, values)
        inputs = [f"{name}.npy" for name in g.feeds]
        words = [source / "build/bin/vtakit", "infer", "model.onnx", *inputs, "--json"]
        return json.loads(subprocess.check_output(words, cwd=tmp_path, timeout=60))

    return infer


def steps_apart(ours, theirs):
    assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape)
    return np.abs(ours.astype(np.int64) - theirs).ravel()


@pytest.mark.parametrize("powers_of_two", [False, True])
@pytest.mark.parametrize("kind", LAYERS)
def test_random_graphs_agree_with_onnx_runtime(kind, powers_of_two, load):
    """The seeds go through both forms and both types, and each meets another device."""
    apart = []
    for seed in range(8):
        g, results = random_graph(kind, seed, powers_of_two=powers_of_two)
        model = g.model(results[-1].name)
        network = load(model, vtakit.Device("sim", **DEVICES[(seed + seed // 4) % 4]))
        apart.append(steps_apart(network(**g.feeds), evaluate(model, g.feeds)[0]))
        assert apart[-1].max() <= 2, f"seed {seed}"
    assert np.mean(np.concatenate(apart) == 0) >= 0.97


@pytest.mark.parametrize("kind", LAYERS)
def test_a_layer_between_convolutions_takes_one_launch(kind, report):
    g = Graph(seed=1)
    x = g.layer("Conv", g.input(1, 3, 6, 6), g.weights(32, 3, 1, 1))
    if kind in ("Conv", "ConvTranspose"):  # Narrow groups may lie otherwise than their neighbours.
        y = g.layer(kind, x, g.weights(32, 32, 3, 3, axis=int(kind != "Conv")))
    else:
        y = LAYERS[kind](g, x)
    model = g.model(g.layer("Conv", y, g.weights(8, y.shape[1], 1, 1)).name)
    assert report(g, model)["launches"] == 1


@pytest.mark.parametrize(
    ("op", "inputs", "attributes"),
    [
        ("MaxPool", [], {"kernel_shape": [3, 2], "dilations": [2, 3], "pads": [2, 1, 1, 0]}),
        (
            "MaxPool",
            [],
            {"kernel_shape": [2, 3], "dilations": [1, 2], "strides": [2, 3], "ceil_mode": 1},
        ),
        ("Pad", [[0, -1, 2, -3, 0, 0, -2, 1]], {}),
        ("Pad", [[0, 0, 2, -3, 0, 0, -2, 2]], {"mode": "reflect"}),
    ],
)
def test_dilated_maxima_and_negative_pads(op, inputs, attributes, load):
    g = Graph()
    model = g.model(g.layer(op, g.input(2, 20, 8, 9), *inputs, **attributes).name)
    assert steps_apart(load(model)(**g.feeds), evaluate(model, g.feeds)[0]).max() == 0


def test_several_outputs_of_each_kind(load):
    g = Graph()
    x = g.layer("Conv", g.input(1, 3, 5, 4), g.weights(10, 3, 1, 1))
    turned = g.node("Transpose", x, perm=[0, 2, 3, 1])
    sums = g.node("Conv", x, g.weights(4, 10, 3, 3))
    scores = g.node("Reshape", g.node("Softmax", x, axis=1), [1, 10, 20])
    model = g.model(x.name, g.node("Flatten", turned), turned, sums, scores)
    network = load(model)
    assert [output.name for output in network.outputs] == [y.name for y in model.graph.output]
    for ours, theirs in zip(network(**g.feeds), evaluate(model, g.feeds), strict=True):
        assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape)
        np.testing.assert_allclose(ours, theirs, atol=1e-4)


def test_a_mean_may_feed_a_product_unquantised(load):
    g = Graph()
    x = g.node("DequantizeLinear", g.input(1, 8, 4, 4).name, 0.25)
    rows = g.node("Flatten", g.node("GlobalAveragePool", x))
    model = g.model(g.node("MatMul", rows, g.weights(8, 5, axis=1)))
    np.testing.assert_allclose(load(model)(**g.feeds), evaluate(model, g.feeds)[0], atol=0.002)


def test_a_product_with_two_readers_is_computed_once(report):
    def cycles(*functions):
        g = Graph()
        y = g.node("Conv", g.input(1, 512, 8, 8), g.weights(16, 512, 7, 7), pads=[3] * 4)
        model = g.model(*(g.quantise(g.node(op, y)).name for op in functions))
        return report(g, model)["cycles"]

    assert cycles("Relu", "Identity") < 1.5 * cycles("Relu")


@pytest.mark.parametrize("shuffles", [False, True])
def test_a_model_without_arithmetic(shuffles, load, report):
    g = Graph()
    y = g.feed(np.arange(24, dtype=np.int8).reshape(1, 6, 4))
    if shuffles:
        y = g.node("Transpose", g.node("Reshape", y, [1, 2, 3, 4]), perm=[0, 2, 1, 3])
    model = g.model(g.node("Flatten", y))
    assert steps_apart(load(model)(**g.feeds), evaluate(model, g.feeds)[0]).max() == 0
    assert report(g, model)["ok"]


def test_a_quantised_softmax(load):
    g = Graph()
    y = g.quantise(g.node("Softmax", g.layer("MatMul", g.input(3, 20), g.weights(20, 9, axis=1))))
    model = g.model(y.name)
    assert steps_apart(load(model)(**g.feeds), evaluate(model, g.feeds)[0]).max() == 0


@pytest.mark.parametrize("op", ["ConvInteger", "MatMulInteger"])
def test_integer_products_are_exact(op, load):
    g = Graph(dtype=np.uint8)
    x, w = g.input(1, 4, 5, 6), g.operand(*((3, 4, 2, 2) if op == "ConvInteger" else (6, 7)))
    model = g.model(g.node(op, x.name, w.name, x.zero_point, w.zero_point))
    assert steps_apart(load(model)(**g.feeds), evaluate(model, g.feeds)[0]).max() == 0


def test_a_channel_without_weights_keeps_its_bias(load):
    g = Graph()
    scales = np.float32([0.01, 1e-12, 0.02])
    w = g.node("DequantizeLinear", np.int8([[5, -3], [1, 1], [7, 2]]), scales, axis=0)
    model = g.model(g.layer("Gemm", g.input(9, 2), w, [0.1, 0.3, -0.2], transB=1).name)
    assert steps_apart(load(model)(**g.feeds), evaluate(model, g.feeds)[0]).max() == 0


@pytest.mark.parametrize("direction", ["forward", "reverse", "bidirectional"])
@pytest.mark.parametrize(
    ("op", "options"), [("LSTM", {}), ("GRU", {}), ("GRU", {"linear_before_reset": 1})]
)
def test_recurrent_layers_stay_close_to_float(op, options, direction, load):
    g = Graph(seed=2)
    states, directions = (2 if op == "LSTM" else 1), (2 if direction == "bidirectional" else 1)
    first = [g.random.uniform(-1, 1, (directions, 2, 10)).astype(np.float32) for _ in range(states)]
    if direction == "bidirectional":
        first = [g.feed(state) for state in first]
    given = {"states": [] if direction == "forward" else first, "outputs": 1 + states}
    x = g.input(7, 2, 5)
    model = g.model(*recurrent(op, g, x, units=10, direction=direction, **given, **options))
    for ours, theirs in zip(load(model)(**g.feeds), evaluate(model, g.feeds), strict=True):
        assert ours.shape == theirs.shape
        np.testing.assert_allclose(ours, theirs, atol=0.01)


def test_a_float_lstm_runs_as_pytorch_exports_it(load, report):
    g = Graph()
    x = g.feed(g.random.normal(size=(1, 12, 16)).astype(np.float32))
    steps = g.node("Transpose", x, perm=[1, 0, 2])
    y = recurrent("LSTM", g, steps, units=16)
    model = g.model(g.node("Transpose", g.node("Squeeze", y, [1]), perm=[1, 0, 2]))
    np.testing.assert_allclose(load(model)(**g.feeds), evaluate(model, g.feeds)[0], atol=0.01)
    assert report(g, model)["launches"] == 1
    with pytest.raises(vtakit.Error, match="the limit for unquantised ones is 32"):
        load(model)(np.full((1, 12, 16), 33, np.float32))


def test_a_symbolic_axis_is_not_taken_for_the_steps(load):
    g = Graph()
    model = g.model(recurrent("LSTM", g, g.feed(np.ones((1, 1, 8), np.float32))))
    with pytest.raises(vtakit.Error, match="its steps may be the input's symbolic axis"):
        load(model)
    feeds = {"t1": g.random.normal(size=(5, 1, 8)).astype(np.float32)}
    ours = load(model, shapes={"t1": (5, 1, 8)})(**feeds)
    np.testing.assert_allclose(ours, evaluate(model, feeds)[0], atol=0.01)


@pytest.mark.parametrize("first", [1.5, -1.5])
def test_a_first_hidden_state_is_not_saturated(first, load):
    g = Graph()
    x = g.feed(np.ones((3, 1, 8), np.float32))
    model = g.model(recurrent("GRU", g, x, states=[np.full((1, 1, 8), first)]))
    with pytest.raises(vtakit.Error, match=f"the first hidden state is {first}"):
        load(model)(**g.feeds)


def test_a_dead_channel_does_not_coarsen_the_others(load):
    g = Graph()
    values = g.random.normal(0, 10, (1, 16, 8, 8)).astype(np.float32)
    variances = np.full(16, 100.0)
    values[:, 0] = variances[0] = 0
    gains, zeros = g.random.uniform(0.2, 1, 16), np.zeros(16)
    y = g.layer("BatchNormalization", g.quantise(g.feed(values)), gains, zeros, zeros, variances)
    model = g.model(y.name)
    apart = steps_apart(load(model)(**g.feeds), evaluate(model, g.feeds)[0])
    assert apart.max() <= 1
    assert (apart == 0).mean() > 0.97


def test_a_lone_batch_normalisation_costs_about_as_much_as_a_product(load, report):
    def graph(op):
        g = Graph()
        x, gains = g.input(1, 32, 16, 16), g.random.normal(size=32) * (np.arange(32) != 5)
        others = g.random.uniform(0.5, 2, (3, 32))
        operands = [g.weights(32, 32, 1, 1)] if op == "Conv" else [gains, *others]
        return g, g.model(g.layer(op, x, *operands).name)

    g, model = graph("BatchNormalization")
    assert steps_apart(load(model)(**g.feeds), evaluate(model, g.feeds)[0]).mean() < 0.001
    assert report(g, model)["cycles"] < 1.5 * report(*graph("Conv"))["cycles"]


def test_layers_have_the_names_and_operators_of_their_nodes(report):
    g = Graph()
    x = g.quantise(g.feed(np.ones((1, 3, 4, 4), np.float32)))
    y = g.quantise(g.node("Relu", g.node("Conv", x, g.weights(8, 3, 1, 1))))
    model = g.model(g.node("Softmax", g.layer("MaxPool", y, kernel_shape=[2, 2])))
    for node in model.graph.node:
        node.name = node.op_type.lower() if "Linear" not in node.op_type else ""
    layers = [
        (layer["name"], layer["operators"], layer["on"]) for layer in report(g, model)["layers"]
    ]
    assert layers[1:] == [
        ("conv", ["Conv", "Relu"], "vta"),
        ("maxpool", ["MaxPool"], "vta"),
        ("softmax", ["Softmax"], "host"),
    ]
