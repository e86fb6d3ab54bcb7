"""Chains of several quantised layers, against NumPy."""

import numpy as np
import pytest
import vtakit
from numpy.lib.stride_tricks import sliding_window_view


def conv(x, w, stride=1, pad=0, groups=1):
    x = np.pad(x.astype(np.int64), [(0, 0), (0, 0), (pad, pad), (pad, pad)])
    windows = sliding_window_view(x, w.shape[2:], axis=(2, 3))[:, :, ::stride, ::stride]
    parts = zip(np.split(windows, groups, 1), np.split(w.astype(np.int64), groups), strict=True)
    return np.concatenate([np.einsum("ncyxij,ocij->noyx", a, b) for a, b in parts], 1)


def to_bytes(values, shift, least=-128):
    return np.clip(values >> shift, least, 127)


@pytest.mark.parametrize("target", ["vtakit", "upstream-hls"])
def test_halves_go_to_even_before_the_zero_point_is_added(target):
    options = {
        "dtype": "int8",
        "rounding": "half_even",
        "device": vtakit.Device("sim", target=target),
    }
    x = np.arange(-128, 128, dtype=np.int8)[:, None]
    result = vtakit.scaled_add([(x, 0.25)], 0.5, zero_point=-3, **options)
    np.testing.assert_array_equal(result, np.rint(x * 0.25 + 0.5) - 3)

    w, bias = np.int8([[1, 3, 5, 64, 1]]), np.int32([0, 1, -2, 0, 1 << 17])
    sums = x.astype(int) @ w + bias
    for scale in [1, 0.5, 0.125, 2**-7, 2**-18], [0.75] * 5:
        result = vtakit.matmul(x, w, bias=bias, scale=scale, offset=np.int32([7] * 5), **options)
        np.testing.assert_array_equal(result, np.clip(np.rint(sums * scale) + 7, -128, 127))


@pytest.mark.parametrize("target", ["vtakit", "upstream-hls"])
@pytest.mark.parametrize("core", ["base", "fast"])
def test_a_residual_network_equals_numpy(core, target):
    random = np.random.default_rng(1)

    def weights(*shape):
        return random.integers(-128, 128, shape, dtype=np.int8)

    stem, depthwise, pointwise = weights(32, 3, 5, 5), weights(32, 1, 3, 3), weights(32, 32, 1, 1)
    side, classifier = weights(20, 32, 3, 3), weights(52, 10)
    bias = random.integers(-9000, 9000, 32, dtype=np.int32)

    def on_device(image):
        x = vtakit.conv(
            image,
            stem,
            stride=2,
            pad=2,
            zero_point=120,
            bias=bias,
            shift=10,
            relu=True,
            dtype="int8",
        )
        x = vtakit.max_pool(x)
        y = vtakit.conv(x, depthwise, pad=1, groups=32, zero_point=9, shift=7, dtype="int8")
        y = vtakit.conv(y, pointwise, shift=9, dtype="int8")
        x = vtakit.relu(vtakit.add(x, y, dtype="int8"))
        x = vtakit.concat([x, vtakit.conv(x, side, pad=1, shift=11, dtype="int8")], axis=1)
        return vtakit.matmul(vtakit.squeeze(vtakit.average_pool(x, 6), (2, 3)), classifier)

    def in_numpy(image):
        x = to_bytes(conv(image.astype(int) - 120, stem, 2, 2) + bias[:, None, None], 10, 0)
        x = x.reshape(2, 32, 6, 2, 6, 2).max((3, 5))
        y = to_bytes(conv(to_bytes(conv(x - 9, depthwise, 1, 1, 32), 7), pointwise), 9)
        x = to_bytes(x + y, 0, 0)
        x = np.concatenate([x, to_bytes(conv(x, side, 1, 1), 11)], 1)
        return (x.sum((2, 3)) // 36) @ classifier.astype(int)

    chain = vtakit.Chain(vtakit.Device("sim", vtakit.Design(core=core), target=target))
    image = chain.input("uint8", (2, 3, 24, 24))
    scores = on_device(image)
    for _ in range(2):
        pixels = random.integers(0, 256, image.shape, dtype=np.uint8)
        image.write(pixels)
        assert not chain.run().warnings
        assert len(np.unique(scores.read())) > 15
        np.testing.assert_array_equal(scores.read(), in_numpy(pixels))
    assert len(chain.programs) == 1


def test_slices_and_frames_follow_numpy():
    x = np.arange(2 * 37, dtype=np.int16).reshape(2, 37)
    for cut in [slice(3, None), slice(None, -5, 4), slice(None, None, -2), slice(-99, 99)]:
        result = vtakit.slice(x, cut.start, cut.stop, cut.step, axis=1)
        np.testing.assert_array_equal(result, x[:, cut])
    np.testing.assert_array_equal(vtakit.take(x, [0, -1, 5, 5], axis=1), x[:, [0, -1, 5, 5]])
    framed = np.pad(x, [(1, 0), (2, 3)], constant_values=-300)
    np.testing.assert_array_equal(vtakit.pad(x, (1, 2), (0, 3), fill=-300), framed)
    with pytest.raises(vtakit.Error, match="is empty"):
        vtakit.slice(x, 5, 5, axis=1)
    with pytest.raises(vtakit.Error, match="cannot join"):
        vtakit.concat([x, x.T], axis=0)


def test_scaled_add_rounds_once():
    a = np.arange(-128, 128, dtype=np.int8)[:, None]
    b = np.arange(256, dtype=np.uint8)
    real = np.clip(a * 0.7311 + b * -0.2093 + 17.26, -100, None)
    result = vtakit.scaled_add([(a, 0.7311), (b, -0.2093)], 17.26, clip=(-100, None), dtype="int8")
    assert np.abs(result - np.minimum(real, 127)).max() < 0.505

    fixed = vtakit.scaled_add([(a, 0.7311), (b, -0.2093)], 17.26, clip=(-100, None))
    assert np.abs(fixed.to_float() - real).max() <= 2.0 ** (fixed.iwl - 15)


@pytest.mark.parametrize("target", ["vtakit", "upstream-hls"])
@pytest.mark.parametrize("dtype", ["int8", "uint8"])
@pytest.mark.parametrize("seed", range(6))
def test_requantising_is_as_close_as_float32(seed, dtype, target):
    random = np.random.default_rng(seed)
    depth = (4, 64, 3000)[seed % 3]
    x = random.integers(-128, 128, (40, depth), dtype=np.int8)
    w = random.integers(-128, 128, (depth, 21), dtype=np.int8)
    scale = random.uniform(0.2, 3, 21) / (100 * np.sqrt(depth))
    bias = random.integers(-30_000, 30_000, 21)
    if seed % 2:
        scale = 2 ** np.round(np.log2(scale))
    else:  # Trained networks have channels that are dead, or stuck at a limit.
        scale[0], bias[1], bias[2] = 1.3e-12, 2**30, -(2**30)
    offset, clip = random.integers(-20, 100), ((None, None), (5, 90))[seed // 3]

    device = vtakit.Device(target=target)
    options = {"bias": bias, "scale": scale, "offset": offset, "clip": clip, "rounding": "nearest"}
    result = vtakit.matmul(x, w, dtype=dtype, device=device, **options)
    limits = np.iinfo(dtype)
    real = np.clip((x.astype(int) @ w + bias) * scale + offset, limits.min, limits.max)
    real = real if clip[0] is None else np.clip(real, *clip)
    assert not device.last_run.warnings
    assert np.abs(result - real).max() <= (0.5 if seed % 2 else 0.5003)
