import gc
import multiprocessing
import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import vtakit
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose, assert_array_equal


def wide(x):
    return x.astype(np.int64)


def correlate(x, w, stride=1, pad=0):
    padded = np.pad(wide(x), [(0, 0), (0, 0), (pad, pad), (pad, pad)])
    windows = sliding_window_view(padded, w.shape[2:], axis=(2, 3))[:, :, ::stride, ::stride]
    return np.einsum("nchwij,ocij->nohw", windows, wide(w))


def test_matmul_is_the_exact_int32_product(draw):
    a, b = draw(37, 300), draw(300, 21)
    product = vtakit.matmul(a, b)
    assert product.dtype == np.int32
    assert product.flags.writeable and product.flags.c_contiguous
    assert_array_equal(product, wide(a) @ wide(b))
    assert vtakit.default_device().last_run.counters["gemm_counter"] == 37 * 19 * 2


def in_records(x):
    records = np.zeros(x.shape, [("pad", np.int8), ("value", x.dtype)])
    records["value"] = x
    return records["value"]


@pytest.mark.parametrize("dtype", [np.int8, np.int16])
@pytest.mark.parametrize(
    "view",
    [
        np.transpose,
        lambda x: x[::-1, ::-1],
        lambda x: x[::2, 1::2],
        lambda x: np.broadcast_to(x[0], x.shape),
        in_records,
    ],
)
def test_any_strides(draw, view, dtype):
    x = view(draw(40, 40, dtype=dtype))
    assert_array_equal(vtakit.matmul(x, x), wide(x) @ wide(x))


@pytest.mark.parametrize(
    ("b", "error", "words"),
    [
        (np.ones((4, 4), np.uint64), TypeError, "b: the dtype is uint64"),
        (np.ones((4, 4), bool), TypeError, "bool"),
        (np.ones((4, 4), ">i2"), TypeError, ">i2"),
        ([[1] * 4] * 4, TypeError, "not list"),
        (None, TypeError, "NoneType"),
        (np.ones((4, 4), np.float32), vtakit.Error, "float32"),
        (np.full((4, 4), 40_000), vtakit.Error, "second operand is int64"),
        (np.ones((5, 4), np.int8), vtakit.Error, r"\[5, 4\]"),
        (np.ones((4, 0), np.int8), vtakit.Error, r"\[4, 0\]"),
    ],
)
def test_no_value_is_cast(b, error, words):
    with pytest.raises(error, match=words):
        vtakit.matmul(np.ones((4, 4), np.int8), b)


@pytest.mark.parametrize(
    "options",
    [
        {"stride": 2},
        {"rounding": "even"},
        {"shift": 1.5},
        {"scale": "2"},
        {"bias": [[1], [1, 2]]},
        {"clip": 6},
        {"relu": "no"},
        {"iwl": 2.0},
        {"dtype": "int9"},
        {"transpose": True},
        {"device": "sim"},
    ],
)
def test_an_argument_error_names_that_argument_first(draw, options):
    with pytest.raises(TypeError, match=f"^(unexpected keyword argument ')?{next(iter(options))}"):
        vtakit.matmul(draw(4, 4), draw(4, 4), **options)


def test_epilogue(draw):
    a, b, bias = draw(9, 30), draw(20, 30), draw(20).astype(np.int32)
    shifts = np.arange(20) % 3 + 9
    y = vtakit.matmul(
        a,
        b,
        transpose="b",
        bias=bias,
        scale=3,
        shift=shifts,
        offset=-bias,
        clip=(-9, 99),
        dtype=np.int8,
    )
    assert y.dtype == np.int8
    assert_array_equal(y, np.clip(((wide(a) @ wide(b).T + bias) * 3 >> shifts) - bias, -9, 99))


def test_gemx(draw):
    a, b = draw(5, 7, dtype=np.int16), draw(7, 6, dtype=np.int16)
    bias = draw(5, 6, dtype=np.int32)
    c = ((wide(a) @ wide(b) + bias) * 5 >> 13).astype(np.int16)
    assert_array_equal(vtakit.gemx(a, b, bias, scale=5, shift=13), c)
    leaky = vtakit.gemx(a, b, bias, scale=5, shift=13, slope=3, slope_shift=4)
    assert_array_equal(leaky, np.where(c < 0, wide(c) * 3 >> 4, c))


def test_convolutions(draw):
    x, w = draw(2, 5, 9, 9), draw(7, 5, 3, 3)
    y = correlate(x, w, stride=2, pad=1)
    assert_array_equal(vtakit.conv(x, w, stride=2, pad=(1, 1)), y)

    # Each gradient is an adjoint: <conv(x, w), e> = <x, dx> = <w, dw>.
    error = draw(*y.shape)
    dx = vtakit.conv_backward_data(error, w, (9, 9), stride=2, pad=1)
    dw = vtakit.conv_backward_weights(x, error, (3, 3), stride=2, pad=1)
    assert (y * error).sum() == (wide(x) * dx).sum() == (wide(w) * dw).sum()

    assert_array_equal(vtakit.conv_transpose(error, w, stride=2, pad=1), dx)


@pytest.mark.parametrize("name", ["add", "subtract", "multiply", "minimum", "maximum", "equal"])
def test_binary(draw, name):
    ours, theirs = getattr(vtakit, name), getattr(np, name)
    a, b = draw(6, 19), draw(19)
    assert_array_equal(ours(a, b), theirs(wide(a), b))
    assert_array_equal(ours(a, b, dtype="int8"), np.clip(theirs(wide(a), b), -128, 127))
    assert_array_equal(ours(np.int8(3), a), theirs(3, wide(a)))


def test_other_integer_operators(draw):
    x = draw(3, 20)
    assert_array_equal(vtakit.add(x, x, overflow="wrap"), x + x)
    assert_array_equal(vtakit.divide(x, 7), x // 7)
    assert_array_equal(vtakit.relu(x), np.maximum(x, 0))
    assert_array_equal(vtakit.abs(x, dtype="int16"), np.abs(wide(x)))
    assert_array_equal(
        vtakit.cast(x, dtype="uint8"), np.maximum(x, 0).astype(np.uint8), strict=True
    )
    assert vtakit.equal_count(x, np.abs(x)) == (x == np.abs(x)).sum()


@pytest.mark.parametrize("name", ["sum", "min", "max", "argmin", "argmax"])
def test_reductions(draw, name):
    ours, theirs = getattr(vtakit, name), getattr(np, name)
    x = draw(4, 5, 18)
    assert ours(x) == theirs(x)
    assert_array_equal(ours(x, -2, keepdims=True), theirs(x, -2, keepdims=True))


def test_pooling_and_layouts(draw):
    x = draw(1, 5, 6, 6)
    windows = wide(x).reshape(1, 5, 3, 2, 3, 2)
    assert_array_equal(vtakit.max_pool(x), windows.max((3, 5)))
    assert vtakit.max_pool(x, 3, stride=1, same=True).shape == x.shape
    assert_array_equal(vtakit.average_pool(x, rounding="up"), -(-windows.sum((3, 5)) // 4))
    maxima, mask = vtakit.max_pool_with_argmax(x)
    assert_array_equal((mask * windows.transpose(0, 1, 3, 5, 2, 4)).sum((2, 3)), maxima)

    assert_array_equal(vtakit.reshape(x, (-1, 9)), x.reshape(-1, 9))
    assert_array_equal(vtakit.squeeze(x), x[0])
    assert_array_equal(vtakit.transpose(x, (0, 2, 3, 1)), x.transpose(0, 2, 3, 1))
    blocked = vtakit.to_nc1hwc0(x, c0=4)
    assert blocked.shape == (1, 2, 6, 6, 4)
    assert_array_equal(vtakit.from_nc1hwc0(blocked, 5, "nhwc"), x.transpose(0, 2, 3, 1))


def test_fixed_point():
    values = np.linspace(0.5, 1.9, 36).reshape(6, 6)
    x = vtakit.Fixed.from_float(values)
    assert (x.iwl, x.values.dtype) == (1, np.int16)
    for name in ("exp", "log", "sqrt", "tanh"):
        assert_allclose(getattr(vtakit, name)(x).to_float(), getattr(np, name)(values), atol=0.01)
    assert_allclose(vtakit.sigmoid(x).to_float(), 1 / (1 + np.exp(-values)), atol=0.01)
    assert_allclose(vtakit.dot(x, x).to_float(), values @ values, atol=0.01)
    assert_allclose(vtakit.multiply(x, 0.3).to_float(), values * 0.3, atol=0.01)
    assert vtakit.argmax(x).to_float() == 35


def test_a_chain_runs_many_times_in_one_launch(draw):
    w1, w2 = draw(32, 24), draw(24, 5)
    chain = vtakit.Chain(vtakit.Device(), vtakit.Tuning(4, on_device=True))
    x = chain.input(np.int8, (8, 32))
    y = vtakit.matmul(vtakit.matmul(x, w1, shift=9, relu=True, dtype="int8"), w2)
    assert (y.shape, y.dtype, len(chain.programs), len(chain.choices)) == ((8, 5), np.int32, 1, 2)
    for values in (draw(8, 32), draw(8, 32)):
        x.write(values)
        assert chain.run().counters == chain.estimate()
        assert_array_equal(y.read(), np.clip(wide(values) @ w1 >> 9, 0, 127) @ w2)


def test_tensors_keep_their_chain_and_device(draw):
    values = draw(4, 4)
    y = vtakit.relu(vtakit.Chain(vtakit.Device()).constant(values))
    gc.collect()
    y.chain.run()
    assert_array_equal(y.read(), np.maximum(values, 0))

    stranger = vtakit.Chain(vtakit.Device()).constant(values)
    with pytest.raises(vtakit.Error, match="another chain"):
        vtakit.add(y, stranger)
    with pytest.raises(vtakit.Error, match="from its chain"):
        vtakit.relu(y, device=vtakit.Device())


@pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")
def test_a_fork_in_the_middle_of_a_run_does_not_hang():
    device = vtakit.Device()
    small = np.ones((16, 16), np.int8)
    large = np.ones((1024, 1024), np.int8)
    is_over = threading.Event()

    def keep_busy():
        while not is_over.is_set():
            vtakit.matmul(large, large, device=device)

    def child():
        assert vtakit.matmul(small, small, device=vtakit.Device())[0, 0] == 16
        try:
            vtakit.matmul(small, small, device=device)
        except vtakit.Error as error:
            os._exit(7 if "forked" in str(error) else 1)

    # A fork may also fall between two runs, and then the device serves.
    statuses = []
    with ThreadPoolExecutor(1) as pool:
        pool.submit(keep_busy)
        try:
            while 7 not in statuses and len(statuses) < 50:
                process = multiprocessing.get_context("fork").Process(target=child)
                process.start()
                process.join(60)
                statuses.append(process.exitcode)
                process.kill()
                assert statuses[-1] in (0, 7)
        finally:
            is_over.set()
    assert 7 in statuses


def test_threads_share_a_device(draw):
    device = vtakit.Device()
    matrices = [draw(size, size) for size in range(1, 65)]
    with ThreadPoolExecutor(4) as pool:
        squares = pool.map(lambda x: vtakit.matmul(x, x, device=device), matrices)
    for x, square in zip(matrices, squares, strict=True):
        assert_array_equal(square, wide(x) @ x)


def test_ctrl_c_stops_a_long_run(draw):
    device = vtakit.Device(max_cycles=2**62, values="scalar")
    builder = vtakit.Builder()
    for _ in range(20_000):
        builder.reset(vtakit.Kernel([vtakit.MicroOp()], vtakit.Loop(1000), vtakit.Loop(1000)))
    program = device.load(builder.finish())

    def press():  # This thread runs only if the GIL is released.
        time.sleep(0.1)
        os.kill(os.getpid(), signal.SIGINT)

    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        threading.Thread(target=press).start()
        device.run(program)
    signal.signal(signal.SIGINT, handler)
    assert device.last_run is None
    x = draw(3, 3)
    assert_array_equal(vtakit.matmul(x, x, device=device), wide(x) @ x)
