"""lstm_layer and gru_layer, beside their formulas in floats."""

import numpy as np
import pytest
import vtakit
from vtakit import Fixed

STEPS, BATCH, FEATURES, UNITS = 9, 2, 12, 20


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def parameters(gates):
    random = np.random.default_rng(gates)
    shapes = (gates * UNITS, FEATURES), (gates * UNITS, UNITS), gates * UNITS, gates * UNITS
    return [random.uniform(-0.3, 0.3, shape) for shape in shapes]


def test_lstm_of_arrays(draw):
    w, r, wb, rb = parameters(4)
    x = draw(STEPS, BATCH, FEATURES, dtype=np.uint8)
    h, c = np.full((BATCH, UNITS), 0.5), np.full((BATCH, UNITS), -2.0)
    options = {"input_bias": wb, "state_bias": rb, "zero_point": 100, "scale": 0.01}
    first = {"hidden": Fixed.from_float(h), "cell": Fixed.from_float(c)}
    every, last, cell = vtakit.lstm_layer(x, w, r, **options, **first)
    for t, real in enumerate((x - 100.0) * 0.01):
        i, o, f, g = np.split(real @ w.T + wb + h @ r.T + rb, 4, axis=1)
        c = sigmoid(f) * c + sigmoid(i) * np.tanh(g)
        h = sigmoid(o) * np.tanh(c)
        np.testing.assert_allclose(every.to_float()[t], h, atol=0.015)
    np.testing.assert_array_equal(last.values, every.values[-1])
    np.testing.assert_allclose(cell.to_float(), c, atol=0.015)


@pytest.mark.parametrize("linear_before_reset", [True, False])
def test_gru_in_a_chain_backwards(linear_before_reset, draw):
    w, r, _, rb = parameters(3)
    x = draw(STEPS, BATCH, FEATURES)
    chain = vtakit.Chain(vtakit.Device())
    source = chain.input("int8", x.shape)
    options = {"reverse": True, "linear_before_reset": linear_before_reset}
    every, _ = vtakit.gru_layer(source, w, r, state_bias=rb, scale=1 / 128, **options)
    source.write(x)
    chain.run()
    assert len(chain.programs) == 1

    h = np.zeros((BATCH, UNITS))
    for t in reversed(range(STEPS)):
        xz, xr, xn = np.split(x[t] / 128 @ w.T, 3, axis=1)
        hz, hr, hn = np.split(h @ r.T + rb, 3, axis=1)
        update, reset = sigmoid(xz + hz), sigmoid(xr + hr)
        recalled = reset * hn if linear_before_reset else ((reset * h) @ r.T + rb)[:, 2 * UNITS :]
        h = (1 - update) * np.tanh(xn + recalled) + update * h
        np.testing.assert_allclose(every.read().to_float()[t], h, atol=0.015)


def test_misfits_are_refused(draw):
    w, r, wb, _ = parameters(4)
    x = draw(STEPS, BATCH, FEATURES)
    with pytest.raises(vtakit.Error, match=r"input weights must be floats of the shape \[60, 12\]"):
        vtakit.gru_layer(x, w, r)
    with pytest.raises(vtakit.Error, match=r"\[steps, batch, features\]"):
        vtakit.lstm_layer(x[0], w, r)
    with pytest.raises(vtakit.Error, match="the input bias"):
        vtakit.lstm_layer(x, w, r, input_bias=wb[1:])
    with pytest.raises(vtakit.Error, match=r"a first state is \[1, 20\]"):
        vtakit.lstm_layer(x, w, r, hidden=draw(1, UNITS))
    with pytest.raises(vtakit.Error):
        vtakit.lstm_layer(x, w * np.nan, r)
