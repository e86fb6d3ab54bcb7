"""A call that names no format gives the true result, or raises: on chosen examples."""

import contextlib
import math
from fractions import Fraction

import numpy as np
import pytest
import vtakit
from numpy.testing import assert_allclose, assert_array_equal
from vtakit import Fixed

f = Fixed.from_float
A, B = f([[1, 2]]), f([[3], [4]])


def i8(values):
    return np.array(values, np.int8)


def i16(values):
    return np.array(values, np.int16)


@pytest.mark.parametrize(
    ("call", "right"),
    [
        (lambda: vtakit.matmul(A, B, bias=f([10])), 21),
        (lambda: vtakit.matmul(A, B, bias=10), 21),
        (lambda: vtakit.matmul(A, B, bias=np.array([0.1])), 11.1),
        (lambda: vtakit.matmul(A, B, offset=f([100])), 111),
        (lambda: vtakit.matmul(A, B, scale=10), 110),
        (lambda: vtakit.matmul(A, B, scale=-0.1, slope=0.3), -0.33),
        (lambda: vtakit.matmul(A, B, scale=f([0.5]), shift=2), 1.375),
        (lambda: vtakit.matmul(A, B, clip=(0, 6)), 6),
        (lambda: vtakit.matmul(A, B, clip=(None, 0.001)), 0.001),
        (lambda: vtakit.matmul(i8([[3]]), i8([[5]]), scale=0.5), 7.5),
        (lambda: vtakit.log(i16([10])), np.log(10)),
        (lambda: vtakit.log(f([0.999, 1.001], "int32")), np.log([0.999, 1.001])),
        (lambda: vtakit.sigmoid(i16([0])), 0.5),
        (lambda: vtakit.sigmoid(f([-20, -21])), 1 / (1 + np.exp([20, 21]))),
        (lambda: vtakit.tanh(f([2**-20])), 2**-20),
        (lambda: vtakit.sum(f(np.full((300, 300), 0.9))), 81000),
        (lambda: vtakit.divide(f([0.5]), f([0.9])), 0.5 / 0.9),
        (lambda: vtakit.exp(f([-8, -2, -1, 0])), np.exp([-8, -2, -1, 0])),
        (lambda: vtakit.multiply(f([1, 2, 3]), i16([1, 2, 3])), [1, 4, 9]),
        (lambda: vtakit.multiply(i16([10, 100, 1000]), 0.1), [1, 10, 100]),
        (lambda: vtakit.sqrt(f([2, 81000], "int32")), np.sqrt([2, 81000])),
    ],
)
def test_fixed_point_results(call, right):
    result = call()
    assert isinstance(result, Fixed)
    assert_allclose(result.to_float(), right, rtol=0, atol=np.abs(right).max() * 2**-14)


@pytest.mark.parametrize(
    ("call", "right"),
    [
        (lambda: vtakit.add(i8([127]), i8([127])), i16([254])),
        (lambda: vtakit.abs(i8([-128])), i16([128])),
        (lambda: vtakit.divide(i8([-128]), i8([-1])), i16([128])),
        (lambda: vtakit.maximum(i8([1]), 1000), i16([1000])),
        (lambda: vtakit.add(np.int32([5]), 1), np.int32([6])),
        (lambda: vtakit.add(np.int32([5]), 2**40), np.int64([2**40 + 5])),
        (lambda: vtakit.sum(np.int32([2**31 - 1] * 3)), np.int64(3 * (2**31 - 1))),
        (lambda: vtakit.sum(i8([1, 2]), axis=()), np.int32([1, 2])),
        (
            lambda: vtakit.matmul(i16([[30000] * 3]), i16([[30000]] * 3)),
            np.int64([[2_700_000_000]]),
        ),
        (lambda: vtakit.matmul(np.uint8([[255]]), i8([[-128]])), np.int32([[-32640]])),
        (lambda: vtakit.matmul(i8([[1]]), i8([[1]]), bias=[2**31 - 1]), np.int64([[2**31]])),
        (
            lambda: vtakit.matmul(i8([[-100]]), i8([[10]]), slope=13, slope_shift=7, dtype="int8"),
            i8([[-102]]),
        ),
        (
            lambda: vtakit.matmul(i8([[1]]), i8([[1]]), offset=[2**31 - 1], dtype="int8"),
            i8([[127]]),
        ),
        (lambda: vtakit.multiply(i16([10, 100, -10]), 0.3, dtype="int8"), i8([3, 30, -3])),
        (lambda: vtakit.multiply(np.int32([2**30]), 4, dtype="int32"), np.int32([2**31 - 1])),
        (
            lambda: vtakit.conv_transpose(i8([[[[1]]]]), i8([[[[1, 2], [3, 4]]]])),
            np.int32([[[[1, 2], [3, 4]]]]),
        ),
    ],
)
def test_integer_results(call, right):
    assert_array_equal(call(), right, strict=True)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: vtakit.divide(i8([1, 2]), i8([1, 0])), "value 1 of the divisor is 0"),
        (lambda: vtakit.divide(i8([1]), 0), "the divisor is 0"),
        (lambda: vtakit.log(f([1, 0])), "value 1 of log's operand is 0"),
        (lambda: vtakit.sqrt(f([-0.5])), "value 0 of sqrt's operand is -0.5"),
        (lambda: vtakit.exp(i16([1000])), "name its iwl"),
        (lambda: vtakit.add(np.int64([2**62]), 2**62), "past int64"),
        (lambda: vtakit.add(i8([1]), 2**70), "the scalar"),
        (lambda: vtakit.sum(np.int64([2**62] * 2)), "more than 64 bits"),
    ],
)
def test_what_has_no_true_result_raises(call, words):
    with pytest.raises(vtakit.Error, match=words):
        call()


def test_a_named_format_answers_outside_the_domain():
    assert vtakit.divide(i8([1]), i8([0]), dtype="int8") == 0
    assert vtakit.sqrt(i8([-4]), overflow="saturate") == 0
    assert vtakit.log(f([0]), iwl=3).to_float() == -8


def test_errors_do_not_compound():
    x, *weights = np.random.default_rng(0).normal(size=(4, 256, 256))
    y = f(x)
    for w in weights:
        x, y = x @ w, vtakit.matmul(y, f(w))
    assert y.values.dtype == np.int16
    assert np.abs(y.to_float() - x).max() < 3e-4 * np.abs(x).max()


def test_softmax():
    x = np.random.default_rng(0).normal(size=(5, 40))
    powers = vtakit.exp(f(x))
    total = vtakit.sum(powers, 1, keepdims=True)
    right = np.exp(x).sum(1, keepdims=True)
    assert_allclose(vtakit.divide(powers, total).to_float(), np.exp(x) / right, atol=5e-5)
    assert_allclose(vtakit.log(total).to_float(), np.log(right), atol=3e-4)


@pytest.mark.parametrize("shape", [(), (1,), (4,), (6, 1, 1), (5, 1), (2, 1, 1, 4), (2, 6, 5, 4)])
def test_whatever_broadcasts_is_a_bias(draw, shape):
    x, w, bias = draw(2, 4, 5, 4), draw(6, 2, 1, 1), draw(*shape, dtype=np.int16)
    plain = vtakit.conv(x, w, groups=2)
    assert_array_equal(vtakit.conv(x, w, groups=2, bias=bias), plain + bias)
    a, b = draw(2, 6, 5, 3), draw(3, 4)
    assert_array_equal(vtakit.matmul(a, b, offset=bias), a.astype(int) @ b + bias)


def test_a_chain_takes_and_gives_fixed():
    chain = vtakit.Chain(vtakit.Device())
    x = chain.input_like(f([3.0, -3.0]))
    y = vtakit.tanh(x)
    x.write(f([0.25, -0.5]))
    chain.run()
    assert_allclose(y.read().to_float(), np.tanh([0.25, -0.5]), atol=2**-15)
    with pytest.raises(vtakit.Error, match="iwl of 2"):
        x.write(f([5.0, 0.0]))


def test_a_failed_run_leaves_no_result():
    chain = vtakit.Chain(vtakit.Device())
    x = chain.input("int8", (2,))
    y = vtakit.divide(100, x)
    x.write(i8([5, 0]))
    with pytest.raises(vtakit.Error, match="value 1 of the divisor"):
        chain.run()
    with pytest.raises(vtakit.Error, match="the last run failed"):
        y.read()
    x.write(i8([5, -50]))
    chain.run()
    assert_array_equal(y.read(), [20, -2])


def test_a_failed_run_leaves_no_result_once_the_chain_has_grown():
    chain = vtakit.Chain(vtakit.Device())
    x = chain.input("int8", (2,))
    y = vtakit.divide(100, x)
    x.write(i8([5, -50]))
    chain.run()
    later = chain.input("int8", (2,))
    with pytest.raises(vtakit.Error, match="never written"):
        chain.run()
    assert_array_equal(y.read(), [20, -2])  # That run never began.

    later.write(i8([1, 1]))
    x.write(i8([5, 0]))
    with pytest.raises(vtakit.Error, match="the divisor"):
        chain.run()
    vtakit.add(x, later)
    assert chain.programs
    with pytest.raises(vtakit.Error, match="no values"):
        y.read()


@pytest.mark.parametrize("mistake", [{"padding": 1}, {"bias": i8([1] * 3)}, {"shift": 300}])
def test_a_call_that_raises_leaves_its_chain_as_it_was(draw, mistake):
    def cycles(fails_first):
        chain = vtakit.Chain(vtakit.Device())
        x, w = chain.constant(draw(1, 4, 6, 6)), draw(5, 4, 3, 3)
        if fails_first:
            with pytest.raises((TypeError, vtakit.Error), match=next(iter(mistake))):
                vtakit.conv(x, w, **mistake)
        vtakit.conv(x, w, pad=1)
        return chain.run().counters, len(chain.choices)

    assert cycles(fails_first=True) == cycles(fails_first=False)


@pytest.mark.parametrize(("rounding", "right"), [("down", math.floor), ("up", math.ceil)])
def test_rounding_down_or_up_uses_every_bit_of_a_number(rounding, right):
    x = np.arange(-128, 128, dtype=np.int8)[:, None]
    exact = np.array([[float(right(int(m) * Fraction(0.1)))] for m in x.flat])
    output = {"dtype": "int8", "rounding": rounding}
    assert_array_equal(vtakit.multiply(x, 0.1, **output), exact)
    assert_array_equal(vtakit.scaled_add([(x, 0.1)], **output), exact)
    assert_array_equal(vtakit.matmul(x, i8([[1]]), scale=0.1, **output), exact)


def test_a_scale_that_is_not_whole_rounds_to_the_nearest():
    y = vtakit.matmul(i8([[9], [19]]), i8([[1]]), scale=0.09375, dtype="int8")
    assert_array_equal(y, [[1], [2]])


def test_a_scale_that_a_double_cannot_hold_is_refused():
    with pytest.raises(vtakit.Error, match="scale must be below"):
        vtakit.scaled_add([(i8([1]), 2**53 + 1)])


def test_refused_calls_and_runs_leave_no_trace():
    chain = vtakit.Chain(vtakit.Device())
    x = chain.input("int8", (2, 4))
    y = vtakit.relu(x)
    x.write(np.ones((2, 4), np.int8))
    chain.run()
    listing = chain.listing
    with contextlib.suppress(vtakit.Error):
        vtakit.matmul(x, np.ones((500, 300), np.int8))
    assert chain.listing == listing

    chain.input("int8", (1,))
    with pytest.raises(vtakit.Error, match="never written"):
        chain.run()
    assert (y.read() == 1).all()
