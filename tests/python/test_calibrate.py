import math
import tracemalloc

import numpy as np
import onnx
import pytest
from float_models import NETWORKS, Net, evaluate, residual
from onnx import numpy_helper
from onnxruntime.quantization import CalibrationDataReader, quantize_static
from vtakit.calibrate import calibrate
from vtakit.calibrate._graph import Trial
from vtakit.calibrate._simplify import simplify

PRODUCTS = {"Conv", "ConvTranspose", "Gemm", "MatMul"}


def error(quantised, model, samples):
    """Root mean square, as a part of the float results' deviation."""
    expected = evaluate(model, samples)
    return np.sqrt(np.mean((evaluate(quantised, samples) - expected) ** 2)) / expected.std()


def kinds(model):
    return [node.op_type for node in model.graph.node if "Linear" not in node.op_type]


class Qdq:
    """Finds the scales and integers around the nodes of a quantised model."""

    def __init__(self, model):
        self.nodes = model.graph.node
        self.constants = {c.name: numpy_helper.to_array(c) for c in model.graph.initializer}

    def before(self, name):
        (node,) = (node for node in self.nodes if name in node.output)
        assert node.op_type == "DequantizeLinear"
        return [self.constants.get(each) for each in node.input]

    def scale_before(self, name):
        return self.before(name)[1].astype(np.float64)

    def scale_after(self, name):
        (node,) = (node for node in self.nodes if name in node.input)
        if node.op_type in ("Relu", "Clip") or self.adds_bias(node):
            return self.scale_after(node.output[0])
        assert node.op_type == "QuantizeLinear"
        return float(self.constants[node.input[1]])

    def adds_bias(self, node):
        products = {each.output[0] for each in self.nodes if each.op_type == "MatMul"}
        return node.op_type == "Add" and node.input[0] in products

    def multipliers(self, node):
        if node.op_type not in PRODUCTS | {"Add", "Sub", "Mul"} or self.adds_bias(node):
            return []
        a, b = (self.scale_before(name) for name in node.input[:2])
        scales = [a, b] if node.op_type in ("Add", "Sub") else a * b
        return np.ravel(scales) / self.scale_after(node.output[0])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("target", ["vtakit", "upstream-hls"])
@pytest.mark.parametrize("name", NETWORKS)
def test_follows_the_float_model(name, target):
    net = Net(4, 8, 8)
    model = net.model(NETWORKS[name](net))
    before = model.SerializeToString()
    quantised = calibrate(model, net.samples(32), target=target, threads=1)

    assert model.SerializeToString() == before
    onnx.checker.check_model(quantised, full_check=True)
    assert [each.name for each in quantised.graph.output] == [o.name for o in model.graph.output]
    assert "BatchNormalization" not in kinds(quantised)
    assert 0 < error(quantised, model, net.samples(16)) < 0.05

    qdq = Qdq(quantised)
    read = {name for node in qdq.nodes for name in node.input}
    for node in qdq.nodes:
        assert node.output[0] in read | {each.name for each in model.graph.output}
        multipliers = qdq.multipliers(node)
        if target != "vtakit":
            assert all(math.frexp(each)[0] == 0.5 for each in multipliers)
        if node.op_type in PRODUCTS - {"MatMul"}:
            weights, scales, zero_points = qdq.before(node.input[1])
            assert weights.dtype == np.int8 and scales.ndim == 1 and not zero_points.any()
            bias, bias_scales, _ = qdq.before(node.input[2])
            assert bias.dtype == np.int32
            product = qdq.before(node.input[0])[1] * np.resize(scales, len(bias))
            assert (bias_scales == product).all()


@pytest.mark.parametrize(
    "make",
    [
        lambda n: n.conv(group=2, dilations=[2, 1], strides=[1, 3], pads=[0, 1, 2, 0]),
        lambda n: n.conv(strides=[2, 2], auto_pad="SAME_UPPER"),
        lambda n: n.conv(strides=[2, 2], auto_pad="SAME_LOWER"),
        lambda n: n.ConvTranspose("x", n.weights(4, 3, 3, 2), strides=[2, 3], pads=[1, 0, 0, 1]),
        lambda n: n.ConvTranspose(
            "x", n.weights(4, 3, 3, 3), group=2, strides=[2, 2], auto_pad="SAME_UPPER"
        ),
    ],
)
def test_a_convolution_is_its_weights_times_its_patches(make):
    net = Net(4, 8, 8)
    model, x = net.model(make(net)), net.samples(1)
    layer = simplify(model, Trial(x[None]))[1][0]
    weights = layer.weights.reshape(*layer.weights.shape[:2], -1)
    sums = (weights @ layer.patches(x, 1000, net.random)).reshape(layer.channels, -1)
    np.testing.assert_allclose((sums + layer.bias[:, None]).ravel(), evaluate(model, x), atol=1e-5)


def by_onnx_runtime(model, samples, folder):
    class Reader(CalibrationDataReader):
        feeds = iter([{"x": samples}])

        def get_next(self):
            return next(self.feeds, None)

    onnx.save(model, folder / "float.onnx")
    quantize_static(folder / "float.onnx", folder / "int8.onnx", Reader(), per_channel=True)
    return onnx.load(folder / "int8.onnx")


def test_equalising_saves_narrow_channels(tmp_path):
    net = Net(4, 8, 8)
    widths = np.geomspace(1, 100, 8)[:, None, None, None]
    x = net.Relu(net.Conv("x", net.weights(8, 4, 3, 3) * widths))
    model = net.model(net.Conv(x, net.weights(8, 1, 3, 3) / widths, group=8))
    samples, unseen = net.samples(32), net.samples(32)
    theirs = error(by_onnx_runtime(model, samples, tmp_path), model, unseen)
    assert error(calibrate(model, samples), model, unseen) < theirs / 4


@pytest.mark.parametrize("mean", [0, 30])
def test_weight_errors_cancel_where_inputs_go_together(mean, tmp_path):
    """Inputs that vary as one call for careful rounding, and a large mean for a corrected bias."""
    net = Net(64)
    weights = net.weights(16, 64) / 50
    weights[:, :2] = 1, -1  # These cancel, and make the steps coarse for the others.
    weights[:, 2:] -= weights[:, 2:].mean(axis=1, keepdims=True) - 0.001
    model = net.model(net.Gemm("x", weights, -mean * weights.sum(axis=1), transB=1))
    samples = (mean + net.random.uniform(-5, 5, (128, 1)) * np.ones(64)).astype(np.float32)
    theirs = error(by_onnx_runtime(model, samples[:64], tmp_path), model, samples[64:])
    assert error(calibrate(model, samples[:64]), model, samples[64:]) < theirs / 4


def test_a_rare_outlier_is_clipped():
    net = Net(4, 256, 256)
    samples = net.samples(8)
    samples[0, 0, 0, 0] = 40
    qdq = Qdq(calibrate(net.model(net.MaxPool(net.conv(), kernel_shape=[2, 2])), samples))
    conv = next(node for node in qdq.nodes if node.op_type == "Conv")
    assert 3 < 255 * qdq.scale_before(conv.input[0]) < 35


def test_relu_and_clip_fold_into_the_ranges():
    net = Net(4, 8, 8)
    model = net.model(net.Relu(net.conv(net.Clip(net.conv(), 0.0, 6.0))))
    assert kinds(calibrate(model, net.samples(8))) == ["Conv", "Conv"]


def test_uint8_gives_the_same_results_and_a_second_run_the_same_bytes():
    net = Net(4, 8, 8)
    model, samples = net.model(residual(net)), net.samples(8)
    signed, unsigned = calibrate(model, samples), calibrate(model, samples, activations="uint8")
    assert Qdq(unsigned).before(model.graph.output[0].name)[2].dtype == np.uint8
    assert (evaluate(signed, samples) == evaluate(unsigned, samples)).all()
    assert calibrate(model, samples) == signed


@pytest.mark.parametrize("options", [{"batch": 4}, {"opset": 11}])
def test_takes_a_fixed_batch_and_an_old_opset(options):
    net = Net(4, 8, 8, **options)
    model = net.model(residual(net))
    assert error(calibrate(model, net.samples(32)), model, net.samples(16)) < 0.05


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("target", ["vtakit", "upstream-chisel"])
def test_dead_channels_and_blank_samples_keep_their_biases(target):
    net = Net(4, 8, 8)
    weights = net.weights(4, 4, 1, 1) * np.array([1, 0, 1e-12, 1])[:, None, None, None]
    model = net.model(net.conv(net.Relu(net.Conv("x", weights, [0.1, 2.0, 1.0, -50.0]))))
    for samples in net.samples(8), 0 * net.samples(1):
        assert error(calibrate(model, samples, target=target), model, samples) < 0.05


def test_warns_of_operators_that_stay_in_float():
    net = Net(4, 8, 8)
    model = net.model(net.conv(net.Relu(net.Sin(net.conv()))))
    with pytest.warns(UserWarning, match="1 Sin"):
        quantised = calibrate(model, net.samples(32))
    assert error(quantised, model, net.samples(8)) < 0.05


def test_memory_does_not_grow_with_the_samples():
    net = Net(4, 32, 32)
    model = net.model(residual(net))

    def peak(count):
        samples = net.samples(count)
        tracemalloc.start()
        calibrate(model, samples, threads=1)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    assert peak(8) * 1.1 > peak(200)


def test_a_wide_concat_does_not_coarsen_a_part_that_is_read_again():
    net = Net(4, 8, 8)
    part = net.Relu(net.conv())
    joined = net.Concat(net.Mul(part, 300.0), part, axis=1)
    model = net.model(net.Add(net.conv(part), net.Mul(net.conv(joined, inputs=8), 1e-4)))
    quantised = calibrate(model, net.samples(32), threads=1)
    assert error(quantised, model, net.samples(16)) < 0.05
