"""softmax, layer_norm, erf and gelu, beside NumPy's floats."""

import math

import numpy as np
import pytest
import vtakit
from numpy.testing import assert_allclose, assert_array_equal
from vtakit import Fixed

DEVICES = [
    {},
    {"design": vtakit.Design(core="fast")},
    {"target": "upstream-hls"},
    {"target": "upstream-chisel"},
    {"design": vtakit.Design(vtakit.Config(batch=2, block=8, wgt_bytes=65536))},
]
erf = np.vectorize(math.erf)


def draw_case(seed, types):
    """A device, an array whose values spread in any way, and one of its axes."""
    random = np.random.default_rng(seed)
    shape = random.choice([1, 2, 5, 16, 17, 33], random.integers(1, 4))
    axis = int(random.integers(-len(shape), len(shape)))
    if len(shape) < 3 and random.random() < 0.3:
        shape[axis] = random.integers(100, 1000)
    limits = np.iinfo(types[seed // len(DEVICES) % len(types)])
    spread = 2 ** random.uniform(-1, limits.bits)
    values = random.normal(random.uniform(limits.min, limits.max), spread, shape)
    x = values.round().clip(limits.min, limits.max).astype(limits.dtype)
    return random, vtakit.Device("sim", **DEVICES[seed % len(DEVICES)]), x, axis


@pytest.mark.parametrize("seed", range(80))
def test_softmax(seed):
    random, device, x, axis = draw_case(seed, ["int8", "uint8", "int16", "int32"])
    scale = 2 ** random.uniform(-4, 4) / max(x.std(), 1)
    logits = x * np.float64(scale)
    powers = np.exp(logits - logits.max(axis, keepdims=True))
    y = vtakit.softmax(x, axis, scale=scale, device=device)
    assert (y.values.dtype, y.iwl) == (np.int16, 0)
    share = 2**-11 + x.shape[axis] * 2**-17
    assert_allclose(y.to_float(), powers / powers.sum(axis, keepdims=True), share, 2**-14)


@pytest.mark.parametrize("seed", range(60))
def test_layer_norm(seed):
    random, device, x, axis = draw_case(seed, ["int8", "uint8", "int16"])
    length = x.shape[axis]
    gain, bias = random.normal(size=(2, length if seed % 4 else 1)) * 2 ** random.uniform(-5, 5)
    epsilon = 2 ** random.uniform(-3, 8)
    rows = np.moveaxis(x, axis, -1).astype(float)
    normal = (rows - rows.mean(-1, keepdims=True)) / np.sqrt(rows.var(-1, keepdims=True) + epsilon)
    y = vtakit.layer_norm(x, gain, bias, epsilon=epsilon, axis=axis, device=device)
    most = math.sqrt(length) * np.abs(gain).max() + np.abs(bias).max()
    assert_allclose(y.to_float(), np.moveaxis(normal * gain + bias, -1, axis), 0, most * 2**-12)


def test_a_row_of_equal_values_needs_no_epsilon():
    y = vtakit.layer_norm(np.full((3, 20), -77, np.int8), 2, 0.5, epsilon=0)
    assert_allclose(y.to_float(), 0.5, atol=0.001)


def test_fixed_point_values_mean_their_reals():
    x = Fixed.from_float(np.array([0.5, -0.25, 0.125]), "int16")
    reals = x.to_float()
    assert_allclose(vtakit.softmax(x).to_float(), np.exp(reals) / np.exp(reals).sum(), atol=1e-3)
    normal = (reals - reals.mean()) / np.sqrt(reals.var() + 0.1)
    assert_allclose(vtakit.layer_norm(x, epsilon=0.1).to_float(), normal, atol=1e-3)


def test_every_target_gives_the_same_bits(draw):
    x = draw(20, 24)
    for operator in vtakit.layer_norm, lambda x, **where: vtakit.softmax(x, scale=0.03, **where):
        first, *others = (operator(x, device=vtakit.Device("sim", **each)) for each in DEVICES)
        for other in others:
            assert_array_equal(other.values, first.values)


@pytest.mark.parametrize("iwl", [-6, 0, 2, 3, 9])
def test_erf_and_gelu_on_every_int16(iwl):
    x = Fixed(np.arange(-(2**15), 2**15).astype(np.int16), iwl)
    reals = x.to_float().astype(float)
    gelu = reals * (1 + erf(reals / math.sqrt(2))) / 2
    for y, expected in (vtakit.erf(x), erf(reals)), (vtakit.gelu(x), gelu):
        assert_allclose(y.to_float(), expected, 0, 2.0 ** max(y.iwl - 15, -15))


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda x: vtakit.softmax(x, 2), "has no axis 2"),
        (lambda x: vtakit.softmax(x, scale=0), "it must be above 0"),
        (lambda x: vtakit.softmax(x.astype(np.int64)), "at most 32 bits"),
        (lambda x: vtakit.softmax(np.zeros(2**15, np.int8)), "the length of the axis"),
        (lambda x: vtakit.layer_norm(x.astype(np.int32)), "at most 16 bits"),
        (lambda x: vtakit.layer_norm(x, [1, 2]), "the gain has 2 values for an axis of 3"),
        (lambda x: vtakit.layer_norm(x, 1, np.nan), "the bias has the value nan"),
        (lambda x: vtakit.layer_norm(x, epsilon=-1), "it must be 0 or more"),
        (lambda x: vtakit.matmul(x, x.T, b_zero_point=128), "the b_zero_point"),
    ],
)
def test_refusals(call, words, draw):
    with pytest.raises(vtakit.Error, match=words):
        call(draw(2, 3))
