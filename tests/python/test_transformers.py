"""Float transformer blocks, calibrated and then run on the device."""

import json
import subprocess

import numpy as np
import onnx
import pytest
import vtakit
from float_models import Net, evaluate
from onnx import TensorProto
from vtakit.calibrate import calibrate

SMALL_BLOCKS = vtakit.Design(vtakit.Config(batch=2, block=8, wgt_bytes=65536))


def gelu_with_erf(n, x):
    return n.Mul(n.Mul(x, n.Add(n.Erf(n.Div(x, 2**0.5)), 1.0)), 0.5)


def gelu_with_tanh(n, x):
    cubic = n.Add(x, n.Mul(n.Pow(x, 3.0), 0.044715))
    return n.Mul(n.Mul(x, 0.5), n.Add(n.Tanh(n.Mul(cubic, (2 / np.pi) ** 0.5)), 1.0))


def added_mask(n, scores, is_hidden):
    return n.Add(scores, np.where(is_hidden, -np.inf, 0.0))


def filled_mask(n, scores, is_hidden):
    condition = n.Cast(is_hidden, to=TensorProto.BOOL)
    return n.Where(condition, float(np.finfo(np.float32).min), scores)


def block(tokens, width, heads, *, gelu=gelu_with_erf, mask=None, norm_first=False):
    """A Net and its model of one encoder block, with PyTorch's first weights."""
    n = Net(tokens, width, batch=1, opset=20)

    def dense(x, inputs, outputs):
        weights, bias = n.weights(outputs, inputs).T / 3**0.5, n.weights(outputs) / 10
        return n.Add(n.MatMul(x, weights), bias)

    def attend(x):
        parts = n.Reshape(dense(x, width, 3 * width), [1, tokens, 3, heads, -1])
        parts = n.Transpose(parts, perm=[2, 0, 3, 1, 4])
        q, k, v = (n.Gather(parts, i, axis=0) for i in range(3))
        scores = n.Mul(n.MatMul(q, n.Transpose(k, perm=[0, 1, 3, 2])), 3 * (heads / width) ** 0.5)
        if mask:
            scores = mask(n, scores, np.triu(np.ones((tokens, tokens), bool), 1))
        mixed = n.Transpose(n.MatMul(n.Softmax(scores), v), perm=[0, 2, 1, 3])
        return dense(n.Reshape(mixed, [1, tokens, width]), width, width)

    def feed_forward(x):
        return dense(gelu(n, dense(x, width, 4 * width)), 4 * width, width)

    def norm(x):
        return n.LayerNormalization(x, 1 + n.weights(width) / 10, n.weights(width) / 10)

    x = "x"
    for layer in attend, feed_forward:
        x = n.Add(x, layer(norm(x))) if norm_first else norm(n.Add(x, layer(x)))
    return n, n.model(x)


@pytest.fixture
def run(source, tmp_path):
    """Calibrates a block, checks it against float on the device, and gives the report of a run."""

    def check(net, model, **device):
        target = device.get("target", "vtakit")
        quantised = calibrate(
            model, net.samples(max(8, 256 // net.shape[0])), target=target, threads=1
        )
        onnx.save(quantised, tmp_path / "model.onnx")
        network = vtakit.load(tmp_path / "model.onnx", vtakit.Device("sim", **device))
        x = net.samples(2)
        assert np.sqrt(np.mean((network(x).ravel() - evaluate(model, x)) ** 2)) < 0.05
        network.save(tmp_path / "model.vtanet")
        np.save(tmp_path / "x.npy", x[:1])
        words = [source / "build/bin/vtakit", "infer", "model.vtanet", "x.npy", "--json"]
        return json.loads(subprocess.check_output(words, cwd=tmp_path, timeout=60))

    return check


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("core", "most_cycles"), [("base", 800_000), ("fast", 600_000)])
def test_a_block_of_bert_tiny(core, most_cycles, run):
    result = run(*block(128, 128, 2), design=vtakit.Design(core=core))
    assert result["launches"] == 1
    assert result["cycles"] <= most_cycles


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "device",
    [{}, {"target": "upstream-hls"}, {"target": "upstream-chisel"}, {"design": SMALL_BLOCKS}],
)
@pytest.mark.parametrize(
    ("shape", "options"),
    [
        ((21, 60, 3), {"gelu": gelu_with_tanh, "mask": added_mask, "norm_first": True}),
        ((10, 32, 4), {"gelu": lambda n, x: n.Gelu(x), "mask": filled_mask}),
        ((1, 16, 1), {"gelu": lambda n, x: n.Gelu(x, approximate="tanh")}),
    ],
)
def test_other_blocks(shape, options, device, run):
    result = run(*block(*shape, **options), **device)
    assert result["launches"] == 1 or "design" in device


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("target", ["vtakit", "upstream-hls"])
def test_a_huge_value_does_not_ruin_the_residual_stream(target, run):
    n = Net(12, 32, batch=1)
    positions = n.weights(12, 32)
    positions[0, 0] = 500
    x = n.Add("x", positions)
    x = n.Add(x, n.MatMul(n.LayerNormalization(x, np.ones(32)), n.weights(32, 32)))
    assert run(n, n.model(n.LayerNormalization(x, np.ones(32))), target=target)["launches"] == 1
