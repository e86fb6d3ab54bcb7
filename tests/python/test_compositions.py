"""The same rule as a property, over seeded compositions of operators.

The reference is NumPy: on Python's exact fractions, or in float64 for the functions. Each step is
judged on the values that the step before it really gave. VTAKIT_OPS_TRIALS multiplies the seeds.
"""

import os
from collections import Counter
from fractions import Fraction

import numpy as np
import vtakit
from numpy.lib.stride_tricks import sliding_window_view
from vtakit import Fixed

SEEDS = 150 * int(os.environ.get("VTAKIT_OPS_TRIALS", "1"))
STEPS = 5


def last_place(x):
    if not isinstance(x, Fixed) or x.iwl is None:
        return Fraction(1)
    return Fraction(2) ** (x.iwl - 8 * x.values.itemsize + (x.values.dtype != np.uint8))


def exact(x):
    """The real values, as fractions."""
    if isinstance(x, Fixed):
        return np.asarray(exact(x.values) * last_place(x))
    return np.asarray(np.frompyfunc(Fraction, 1, 1)(np.asarray(x).astype(object)))


def is_fixed(x):
    return isinstance(x, Fixed) and x.iwl is not None


def in_float(function):
    return lambda x: exact(function(x.astype(float)))


def root(x):
    guess = exact(np.sqrt(x.astype(float)))
    return (guess + x / np.where(guess == 0, 1, guess)) / 2  # Newton's step, for 100 bits.


UNARY = {
    "abs": np.abs,
    "cast": lambda x: x,
    "relu": lambda x: np.maximum(x, 0),
    "sqrt": root,
    "exp": in_float(np.exp),
    "log": in_float(np.log),
    "sigmoid": in_float(lambda x: np.exp(-np.logaddexp(0, -x))),
    "tanh": in_float(np.tanh),
}
BINARY = ["add", "subtract", "multiply", "divide", "minimum", "maximum", "equal"]
REDUCTIONS = ["sum", "sum", "min", "max", "argmin", "argmax"]
SELECTIONS = ["min", "max", "max_pool"]  # These pick among values, and keep their format.


class Composer:
    """Draws steps. Each is a name, a call on the last result, and the same on exact values."""

    def __init__(self, seed):
        self.random = np.random.default_rng(seed)
        self.mostly_fixed = seed % 3 != 0

    def pick(self, *choices):
        return choices[self.random.integers(len(choices))]

    def number(self):
        return self.pick(3, -7, 1000, 2**40, 0.5, 0.1, -1 / 3, 1e-6, 12345.678)

    def operand(self, shape, types=("int8", "uint8", "int16", "int16", "int32", "int64")):
        dtype = self.pick(*types)
        if self.random.random() < (0.85 if self.mostly_fixed else 0.05):
            values = self.random.normal(self.pick(0, 0, 5), 1, shape) * self.pick(
                1, 1, 0.2, 1e-3, 300
            )
            return Fixed.from_float(np.abs(values) if dtype == "uint8" else values, dtype)
        limits = np.iinfo(dtype)
        values = self.random.integers(limits.min, limits.max, shape, dtype, endpoint=True)
        values.flat[0] = self.pick(limits.min, limits.max, 1)
        return np.asarray(values >> self.pick(0, 0, limits.bits // 2, limits.bits - 4))

    def step(self, x):
        rank = len(x.shape)
        steps = [self.unary, self.unary, self.binary, self.binary, self.binary]
        steps += [self.reduction] * (rank > 0) + [self.matmul] * 3 * (rank > 1)
        return self.pick(*steps, *[self.conv, self.pool] * (rank == 3 and x.shape[2] > 1))(x)

    def unary(self, _):
        name = self.pick(*UNARY)
        return name, getattr(vtakit, name), UNARY[name]

    def binary(self, x):
        name = self.pick(*BINARY)
        other = self.pick(self.number(), self.operand(x.shape), self.operand(x.shape[-1:]))
        order = self.pick(1, -1)
        return (
            name,
            lambda x: getattr(vtakit, name)(*(x, other)[::order]),
            lambda x: np.asarray(getattr(np, name)(*(x, exact(other))[::order]) * 1),
        )

    def reduction(self, x):
        name, axis = self.pick(*REDUCTIONS), int(self.random.integers(len(x.shape)))
        keeps = self.pick(False, True, True)
        return (
            name,
            lambda x: getattr(vtakit, name)(x, axis, keepdims=keeps),
            lambda x: np.asarray(getattr(np, name)(x, axis, keepdims=keeps)),
        )

    def pool(self, _):
        name, fold = self.pick(("max_pool", np.max), ("average_pool", np.mean))
        return (
            name,
            lambda x: getattr(vtakit, name)(x, 2, stride=1),
            lambda x: fold(sliding_window_view(x, 2, axis=2), axis=3),
        )

    def matmul(self, x):
        w = self.operand((x.shape[-1], self.pick(1, 5, 18)), ("int8", "int16"))
        options, finish = self.epilogue(w.shape[1], lambda values: values)
        return "matmul", lambda x: vtakit.matmul(x, w, **options), lambda x: finish(x @ exact(w))

    def conv(self, x):
        w = self.operand((3, x.shape[1], 2), ("int8", "int16"))
        options, finish = self.epilogue(3, lambda values: values.reshape(-1, 1))

        def reference(x):
            windows = sliding_window_view(x, 2, axis=2)
            return finish(np.tensordot(windows, exact(w), ([1, 3], [1, 2])).transpose(0, 2, 1))

        return "conv", lambda x: vtakit.conv(x, w, **options), reference

    def epilogue(self, channels, along_channels):
        choices = {
            "bias": self.pick(self.operand((channels,)), self.random.normal(size=channels)),
            "offset": self.pick(self.operand((channels,)), self.number()),
            "scale": self.pick(self.number(), self.random.integers(-9, 70_000, channels)),
            "clip": self.pick((0, 6), (-0.3, 1e5)),
            "shift": self.pick(3, self.random.integers(0, 20, channels)),
            self.pick("slope", "relu"): self.pick(0.01, -2, self.random.normal(size=channels)),
        }
        options = {name: value for name, value in choices.items() if self.random.random() < 0.3}
        if "relu" in options:
            options["relu"] = True
        elif "slope" in options:
            options.pop("shift", None)  # On integers, the slope would multiply a rounded value.

        def finish(y):
            def term(name, otherwise):
                return along_channels(exact(options.get(name, otherwise)))

            y = (y + term("bias", 0)) * term("scale", 1) / 2 ** term("shift", 0) + term("offset", 0)
            y = np.where(y < 0, y * term("slope", 0 if "relu" in options else 1), y)
            return np.clip(y, *exact(options["clip"])) if "clip" in options else y

        return options, finish


def device_for(seed):
    target = "upstream-hls" if seed % 25 == 0 else "vtakit"
    return vtakit.Device(
        "sim", vtakit.Design(core=("base", "fast")[seed % 2]), target=target, timeline=False
    )


def assert_true(result, right, context):
    right = np.asarray(right)
    assert result.shape == right.shape, context
    error = np.max(np.abs(exact(result) - right)) / last_place(result)
    assert error < 1 or (error == 1 and is_fixed(result)), f"{context}: {float(error)} places off"


def test_on_arrays_each_step_is_true_and_fills_its_format():
    outcomes = Counter()
    for seed in range(SEEDS):
        vtakit.set_default_device(device_for(seed))
        composer = Composer(seed)
        x = composer.operand(composer.pick((7,), (3, 20), (2, 3, 5), (2, 17, 4)))
        for _ in range(STEPS):
            name, call, reference = composer.step(x)
            try:
                y = call(x)
            except vtakit.Error:
                outcomes["raised"] += 1
                continue
            outcomes[name] += 1
            assert_true(y, reference(exact(x)), f"seed {seed}, {name}")
            is_narrowed = is_fixed(y) and y.values.itemsize < 8 and name not in SELECTIONS
            if is_narrowed and y.values.any() and y.iwl > -128:
                peak = np.max(np.abs(exact(y)))
                assert peak > Fraction(2) ** y.iwl / 2.1, f"seed {seed}, {name}: unused bits"
            x = y
    vtakit.set_default_device(vtakit.Device())
    assert len(outcomes) == 25
    assert outcomes["raised"] < 0.25 * SEEDS * STEPS


def test_in_a_chain_each_step_is_true():
    judged = 0
    for seed in range(SEEDS):
        composer = Composer(seed)
        values = composer.operand(composer.pick((7,), (3, 20), (2, 3, 5)), ("int8", "int16"))
        chain = vtakit.Chain(device_for(seed))
        x = chain.input_like(values)
        x.write(values)
        for _ in range(STEPS):
            name, call, reference = composer.step(x)
            try:
                y = call(x)
            except vtakit.Error:
                continue
            try:
                chain.run()
            except vtakit.Error as error:
                assert name in ("divide", "sqrt", "log"), f"seed {seed}: {error}"
                break
            assert_true(y.read(), reference(exact(x.read())), f"seed {seed}, {name}")
            judged += 1
            x = y
    assert judged > 0.55 * SEEDS * STEPS
