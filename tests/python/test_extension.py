"""The extension through Python's builder, against docs/extension.md worked out in fractions."""

import math
import random
from fractions import Fraction

import numpy as np
import pytest
import vtakit
from numpy.testing import assert_array_equal
from vtakit import Device, Kernel, Loop, MicroOp

ROUNDINGS = {
    "down": math.floor,
    "nearest": lambda x: math.floor(x + Fraction(1, 2)),
    "up": math.ceil,
    "half_even": round,
}
ROWS, ELEMENTS, BLOCK = 4, 3, 16


def clamp(value, lowest, highest):
    return min(max(value, lowest), highest)


def requantised(accumulator, channel, s, addend, table):
    bias, multiplier, shift, zero = channel
    x = clamp(accumulator, -(2**23), 2**23 - 1)
    scaled = Fraction((x + bias) * multiplier, 2 ** (12 + shift))
    y = clamp(ROUNDINGS[s["rounding"]](scaled) + zero, s["lowest"], s["highest"])
    if addend is not None:
        total = Fraction(y * s["own"] + addend * s["other"] + s["offset"], 2**18)
        whole = ROUNDINGS[s["sum_rounding"]](total) + s["sum_zero"]
        y = clamp(whole, s["sum_lowest"], s["sum_highest"])
    return y if table is None else table[y + 128]


def signed(rng, bits):
    """Of any length up to `bits`. The ends are common, as are powers of two, which make halves."""
    limit = 2 ** (bits - 1)
    size = 2 ** rng.randrange(bits - 1)
    ordinary = rng.randint(-size, size)
    return rng.choice([ordinary] * 5 + [size, -size, rng.choice([-limit, limit - 1])])


def random_channel(rng):
    """Its record, and the bits of the accumulators that it does not all saturate."""
    bits = rng.choice([4, 8, 12, 24, 32])
    multiplier = signed(rng, 18)
    shift = clamp(min(bits, 24) + multiplier.bit_length() - 12 - rng.randint(3, 9), 0, 31)
    return (signed(rng, min(bits, 24)), multiplier, shift, signed(rng, 8)), bits


def random_settings(rng):
    factors = [signed(rng, 24), 2**17, 2**18, rng.randint(-(2**18), 2**18)]
    settings = {"own": rng.choice(factors), "other": rng.choice(factors)}
    settings |= {"offset": rng.choice([0, signed(rng, 32)]), "sum_zero": signed(rng, 8)}
    for stage in ("", "sum_"):
        settings[stage + "rounding"] = rng.choice(list(ROUNDINGS))
        settings[stage + "lowest"] = rng.choice([-128, -128, signed(rng, 8)])
        settings[stage + "highest"] = rng.choice([127, 127, signed(rng, 8)])
    return settings


# The scalar model calls vtakit/isa/requantiser.hpp for each value.
@pytest.mark.parametrize("values", ["scalar", "simd"])
def test_a_store_requantises_exactly(values):
    device = Device(values=values)
    config = device.config
    results = set()
    for seed in range(150):
        rng = random.Random(seed)
        channels, bits = zip(*(random_channel(rng) for _ in range(ROWS * BLOCK)), strict=True)
        settings = random_settings(rng)
        step = rng.choice(["never", "row", "element"])
        adds, looks_up = rng.random() < 0.5, rng.random() < 0.3
        table = rng.sample(range(-128, 128), 256)
        used = [
            {"never": 0, "row": y, "element": x}[step] * BLOCK + lane
            for y, x, lane in np.ndindex(ROWS, ELEMENTS, BLOCK)
        ]
        sums = [signed(rng, bits[channel]) for channel in used]
        addends = [signed(rng, 8) for _ in used]
        output = device.allocate(len(used))

        b = vtakit.Builder()
        records = vtakit.pack_channels(*zip(*channels, strict=True))
        b.load("param", 5 * BLOCK, device.upload(records), len(channels))
        b.load("param", config.table_index, device.upload(np.array(table, np.int8)), 32)
        b.load("param", config.settings_index, device.upload(vtakit.pack_settings(**settings)), 2)
        b.load("acc", 0, device.upload(np.array(sums, np.int32)), ROWS * ELEMENTS)
        b.load("acc8", 99, device.upload(np.array(addends, np.int8)), ROWS * ELEMENTS)
        options = {"scales": 5, "scales_step": step, "addend": 99 if adds else None}
        b.requantise(output, 0, ELEMENTS, ROWS, table=looks_up, **options)
        device.run(b.finish())

        expected = [
            requantised(x, channels[c], settings, a if adds else None, table if looks_up else None)
            for x, c, a in zip(sums, used, addends, strict=True)
        ]
        assert output.read().tolist() == expected, seed
        results.update(expected)
    assert len(results) == 256


def test_records_lie_as_the_manual_says():
    channel = vtakit.pack_channels(bias=-2, zero=3, multiplier=-(2**17), shift=31)
    assert int.from_bytes(channel.tobytes(), "little") == 0xFFFFFE | 3 << 24 | 1 << 49 | 31 << 50
    first, second = vtakit.pack_settings(
        **{"lowest": 1, "highest": 2, "rounding": "nearest", "sum_rounding": "up", "sum_zero": 3},
        **{"offset": 4, "own": 5, "sum_lowest": 6, "other": 7, "sum_highest": 8},
    ).view("<u8")
    assert first == 1 | 2 << 8 | 1 << 16 | 2 << 18 | 3 << 24 | 4 << 32
    assert second == 5 | 6 << 24 | 7 << 32 | 8 << 56


def test_a_maximum_over_filled_padding_with_diagonal_weights(draw):
    device = Device()
    x, diagonal = draw(2, BLOCK), np.resize(np.array([1, -1], np.int8), BLOCK)
    output = device.allocate(x.size)
    b = vtakit.Builder()
    b.load("inp", 0, device.upload(x), 2, pad=(0, 0, 0, 1), fill=-7)
    b.load("diag", 0, device.upload(diagonal))
    b.gemm(Kernel([MicroOp()], Loop(2, dst=1, src=1)), "assign")
    b.gemm(Kernel([MicroOp(src=1)], Loop(2, dst=1, src=1)), "max")
    b.store(output, 0, 2)
    device.run(b.finish())
    products = np.vstack([x, np.full(BLOCK, -7)]) * diagonal
    assert_array_equal(output.read(), np.maximum(products[:2], products[1:]).astype(np.int8).flat)


@pytest.mark.parametrize(
    ("misuse", "words"),
    [
        (lambda: vtakit.pack_channels(multiplier=[1, 2**17]), "multiplier is 131072"),
        (lambda: vtakit.pack_channels(bias=0.5), "bias is 0.5"),
        (lambda: vtakit.pack_channels([1, 2], [1, 2, 3]), "different numbers of channels"),
        (lambda: vtakit.pack_settings(rounding="half"), "not one of down, nearest"),
        (lambda: vtakit.pack(np.zeros((1, 8), np.int8), "param"), "pack_channels"),
        (lambda: vtakit.Builder().load("acc", 0, 0, fill=1), "only a load of inp"),
        (lambda: vtakit.Builder(target="unextended").requantise(0, 0), "lacks the extension"),
    ],
)
def test_misuse(misuse, words):
    with pytest.raises(vtakit.Error, match=words):
        misuse()
