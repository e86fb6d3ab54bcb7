"""lstm_layer and gru_layer, beside their formulas in floats."""

import numpy as np
import pytest
import vtakit
from vtakit import Fixed

STEPS, BATCH, FEATURES, UNITS = 9, 2, 12, 20
KINDS = ["lstm", "gru", "gru, reset first"]


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def parameters(gates, features=FEATURES, units=UNITS, peak=0.3):
    random = np.random.default_rng(gates)
    shapes = (gates * units, features), (gates * units, units), gates * units, gates * units
    return [random.uniform(-peak, peak, shape) for shape in shapes]


def parameters_of(kind, *sizes):
    return parameters(4 if kind == "lstm" else 3, *sizes)


def in_floats(kind, x, w, r, wb, rb, h=0.0, c=0.0):
    """The hidden state after each step, and the last cell."""
    units = r.shape[1]
    h, every = np.broadcast_to(h, (x.shape[1], units)), []
    for share in x @ w.T + wb:
        sums = h @ r.T + rb
        if kind == "lstm":
            i, o, f, g = np.split(share + sums, 4, axis=1)
            c = sigmoid(f) * c + sigmoid(i) * np.tanh(g)
            h = sigmoid(o) * np.tanh(c)
        else:
            update, reset, _ = np.split(sigmoid(share + sums), 3, axis=1)
            if kind == "gru":
                recalled = reset * sums[:, -units:]
            else:
                recalled = (reset * h) @ r[-units:].T + rb[-units:]
            h = (1 - update) * np.tanh(share[:, -units:] + recalled) + update * h
        every.append(h)
    return np.array(every), c


def layer(kind, x, w, r, wb, rb, **options):
    if kind == "lstm":
        return vtakit.lstm_layer(x, w, r, input_bias=wb, state_bias=rb, **options)
    options["linear_before_reset"] = kind == "gru"
    return vtakit.gru_layer(x, w, r, input_bias=wb, state_bias=rb, **options)


def device_with(**config):
    return vtakit.Device(design=vtakit.Design(vtakit.Config(**config)))


DEVICES = {
    "base": vtakit.Device,
    "fast": lambda: vtakit.Device(core="fast"),
    "no extension": lambda: vtakit.Device(target="unextended"),
    "two rows": lambda: device_with(batch=2, block=8, wgt_bytes=65536),
    "few weights": lambda: device_with(block=4, wgt_bytes=16 * 32, acc_bytes=4096, inp_bytes=1024),
    "few accumulators": lambda: device_with(block=4, wgt_bytes=4096, acc_bytes=512, inp_bytes=256),
}


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("kind", KINDS)
def test_arrays_with_first_states(kind, device, draw):
    batch = 3
    weights = parameters_of(kind)
    x = draw(STEPS, batch, FEATURES, dtype=np.uint8)
    first = {"hidden": draw(batch, UNITS) / 128}
    if kind == "lstm":
        first["cell"] = draw(batch, UNITS) / 64
    given = {name: Fixed.from_float(state) for name, state in first.items()}
    options = {"zero_point": 100, "scale": 0.01, "device": DEVICES[device]()}
    every, last, *cell = layer(kind, x, *weights, **options, **given)

    hidden, last_cell = in_floats(kind, (x - 100.0) * 0.01, *weights, *first.values())
    np.testing.assert_allclose(every.to_float(), hidden, atol=0.015)
    np.testing.assert_array_equal(last.values, every.values[-1])
    if kind == "lstm":
        np.testing.assert_allclose(cell[0].to_float(), last_cell, atol=0.02)


@pytest.mark.parametrize("dtype", [np.int8, np.int16])
@pytest.mark.parametrize("kind", KINDS)
def test_a_chain_backwards(kind, dtype, draw):
    weights = parameters_of(kind)
    x, scale = draw(STEPS, BATCH, FEATURES, dtype=dtype), 1 / np.iinfo(dtype).max
    chain = vtakit.Chain(vtakit.Device())
    source = chain.input(dtype, x.shape)
    every, *_ = layer(kind, source, *weights, scale=scale, reverse=True)
    source.write(x)
    chain.run()
    assert len(chain.programs) == 1
    hidden, _ = in_floats(kind, x[::-1] * scale, *weights)
    np.testing.assert_allclose(every.read().to_float(), hidden[::-1], atol=0.015)


@pytest.mark.parametrize("kind", KINDS)
def test_rows_of_very_different_sizes(kind, draw):
    w, r, wb, rb = parameters_of(kind)
    random = np.random.default_rng(0)
    for weights in w, r:
        weights *= random.choice([0, 1e-9, 0.01, 0.3, 1], (len(weights), 1))
    wb[::7], wb[3::7] = 30, -30
    x = draw(STEPS, BATCH, FEATURES)
    every, *_ = layer(kind, x, w, r, wb, rb, scale=1 / 64)
    np.testing.assert_allclose(
        every.to_float(), in_floats(kind, x / 64, w, r, wb, rb)[0], atol=0.015
    )


def test_every_argument_of_a_gate():
    """With no weights, an open input gate and g = 1, one step shows the other gates."""
    units = 512
    arguments, wide_open = np.linspace(-10, 10, units), np.full(units, 20.0)
    bias = np.concatenate([wide_open, wide_open, arguments, wide_open])
    w, r = np.zeros((4 * units, 1)), np.zeros((4 * units, units))
    first = Fixed.from_float(np.full((1, units), -4.0))
    hidden, _, cell = vtakit.lstm_layer(np.int8([[[0]]]), w, r, input_bias=bias, cell=first)
    forget = (1 - cell.to_float()[0]) / 4
    np.testing.assert_allclose(forget, sigmoid(arguments), atol=0.003)
    np.testing.assert_allclose(hidden.to_float()[0], np.tanh(cell.to_float()), atol=0.006)
    assert (forget[0], forget[-1]) == (0, 1)


@pytest.mark.parametrize("steps", [62, 63, 300])
def test_a_cell_that_counts_its_steps(steps):
    bias = np.float64([20, 20, 20, 20, 20, 20, 20, -20])
    x = np.zeros((steps, 1, 1), np.int8)
    _, last, cell = vtakit.lstm_layer(x, np.zeros((8, 1)), np.zeros((8, 2)), input_bias=bias)
    np.testing.assert_array_equal(cell.to_float(), [[steps, -steps]])
    np.testing.assert_allclose(last.to_float(), [[1, -1]], atol=2**-15)


@pytest.mark.parametrize("kind", KINDS)
def test_long_memories(kind, draw):
    w, r, wb, rb = parameters_of(kind)
    lifetimes = np.log(np.linspace(2, 200, UNITS))
    if kind == "lstm":
        wb[:UNITS], wb[2 * UNITS : 3 * UNITS] = -lifetimes, lifetimes
    else:
        wb[:UNITS] = lifetimes
    x = draw(300, 1, FEATURES)
    every, *_ = layer(kind, x, w, r, wb, rb, scale=1 / 64)
    np.testing.assert_allclose(
        every.to_float(), in_floats(kind, x / 64, w, r, wb, rb)[0], atol=0.015
    )


@pytest.mark.parametrize(("core", "most"), [("base", 300_000), ("fast", 220_000)])
def test_the_cycles_of_256_units(core, most):
    chain = vtakit.Chain(vtakit.Device(core=core))
    weights = parameters(4, 256, 256, 1 / 16)
    every, *_ = layer("lstm", chain.input("int8", (50, 1, 256)), *weights, scale=1 / 128)
    assert every.shape == (50, 1, 256)
    assert chain.estimate()["cycles"] <= most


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
