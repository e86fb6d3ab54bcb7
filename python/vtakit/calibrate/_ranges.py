"""Chooses each activation's scale and zero point, by the error that they would cause."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ._equalise import Stream
from ._graph import Array, Graph
from ._layers import Layer
from ._tensors import CURVES, PRODUCTS, Tensors

_BINS = 2048
_ZERO_POINTS = np.arange(-128, 128)
# Clipping costs more than its square says: it always errs to the same side and hits the strongest
# features, where rounding errors cancel in the sums that follow.
_CLIPPING_WEIGHT = 4
# The room that is left above the samples, in standard deviations of their peaks.
_HEADROOM = 1.0


@dataclass(frozen=True)
class Format:
    """An integer q of so many bits means (q - zero_point) x scale."""

    scale: float
    zero_point: int
    bits: int = 8

    def quantise(self, values: Array) -> Array:
        steps = np.rint(values / np.float32(self.scale)) + np.float32(self.zero_point)
        half = 1 << (self.bits - 1)
        return np.asarray(steps.clip(-half, half - 1))

    def round(self, values: Array) -> Array:
        return (self.quantise(values) - np.float32(self.zero_point)) * np.float32(self.scale)


class Histogram:
    """Counts values between two limits that include zero."""

    def __init__(self, low: float, high: float) -> None:
        # Without a floor, a tensor that is always zero would get a scale of zero.
        self._low, self._width = low, (high - low if high - low > 1e-20 else 1.0)
        self._counts = np.zeros(_BINS + 1)
        self._factor = 1.0

    def add(self, values: Array) -> None:
        bins = (values.ravel() - self._low) * (_BINS / self._width) + 0.5
        self._counts += np.bincount(bins.astype(np.intp).clip(0, _BINS), minlength=_BINS + 1)
        # Zero is exact in every format.
        zero = int(0.5 - self._low * _BINS / self._width)
        self._counts[zero] = max(self._counts[zero] - np.count_nonzero(values == 0), 1)

    def scale(self, factor: float) -> None:
        """From now on, `best` takes every value as so many times larger."""
        self._factor *= factor

    def _values(self) -> Array:
        return self._factor * (self._low + np.linspace(0, self._width, _BINS + 1))

    def median_magnitude(self) -> float:
        magnitudes = np.abs(self._values())
        order = magnitudes.argsort()
        counts = self._counts[order].cumsum()
        return float(magnitudes[order][np.searchsorted(counts, counts[-1] / 2)])

    def in_16_bits(self, unit: float | None) -> Format:
        """With room for values twice as large as any so far."""
        scale = 2 * np.abs(self._values()).max() / 2**15
        if unit is not None:
            scale = unit * np.exp2(np.round(np.log2(scale / unit)))
        return Format(float(np.float32(scale)), 0, bits=16)

    def best(self, unit: float | None = None) -> tuple[Format, float]:
        """The best format and its squared error. With a `unit`, of the scales unit x 2^n."""
        whole = self._factor * self._width / 255
        if unit is None:
            scales = whole * np.exp2(np.arange(4, -96, -1) / 24)
        else:
            scales = unit * np.exp2(np.ceil(np.log2(whole / unit)) - np.arange(5))
        lows = scales[:, None] * (-128 - _ZERO_POINTS)
        highs = scales[:, None] * (127 - _ZERO_POINTS)

        values = self._values()
        clipping = _excess(values, self._counts, highs)
        clipping += _excess(-values[::-1], self._counts[::-1], -lows)
        errors = _CLIPPING_WEIGHT * clipping + self._counts.sum() * scales[:, None] ** 2 / 12
        row, column = np.unravel_index(errors.argmin(), errors.shape)
        chosen = Format(float(np.float32(scales[row])), int(_ZERO_POINTS[column]))
        return chosen, float(errors[row, column])


def _excess(values: Array, counts: Array, limits: Array) -> Array:
    """For each limit, the sum of (value - limit)^2 over the sorted values above it."""
    first = np.searchsorted(values, limits, side="right")
    count, total, squares = (
        np.append(np.cumsum((counts * values**power)[::-1])[::-1], 0)[first] for power in range(3)
    )
    return np.asarray(np.maximum(squares - 2 * limits * total + limits**2 * count, 0))


class _Extremes:
    """A tensor's least and greatest values, and how much its peak varies between batches."""

    def __init__(self) -> None:
        self.low = self.high = 0.0
        self._sums = np.zeros(3)  # Of the peaks to the powers 0, 1 and 2.

    def add(self, values: Array) -> None:
        low, high = float(values.min(initial=0)), float(values.max(initial=0))
        self.low, self.high = min(self.low, low), max(self.high, high)
        self._sums += max(high, -low) ** np.arange(3)

    def headroom(self) -> float:
        """A factor for the inputs yet to come. It is 1 for a tensor that always meets a limit."""
        _, mean, square = self._sums / self._sums[0]
        deviation = max(square - mean**2, 0) ** 0.5
        return float(1 + _HEADROOM * deviation / max(self.high, -self.low, 1e-30))


def count_values(tensors: Tensors) -> dict[str, Histogram]:
    """A histogram for each quantised activation. Those of one group are one object."""
    extremes = {name: _Extremes() for name in tensors.judged}
    for name, values in tensors.observe("ranges"):
        extremes[name].add(values)
    histograms: dict[str, Histogram] = {}
    for group in tensors.groups:
        seen = [extremes[name] for name in group if name in extremes]
        histogram = Histogram(min(each.low for each in seen), max(each.high for each in seen))
        histogram.scale(max(each.headroom() for each in seen))
        histograms |= dict.fromkeys(group, histogram)
    for name, values in tensors.observe("histograms"):
        histograms[name].add(values)
    return histograms


def choose_unit(graph: Graph, layers: list[Layer], histograms: dict[str, Histogram]) -> float:
    """A number such that shifts suffice, if each activation's scale is it times a power of two.

    Any number cancels in a layer or a sum, so take the scale that suits the input. Only 1 cancels
    in other products, and in curves such as Sigmoid.
    """
    by_weights = {layer.output for layer in layers}
    multiplying = PRODUCTS | CURVES | {"Mul"}
    if graph.input not in histograms or any(
        node.op_type in multiplying and node.output[0] not in by_weights for node in graph.nodes
    ):
        return 1.0
    return histograms[graph.input].best()[0].scale


def fit_to_unit(streams: list[Stream], histograms: dict[str, Histogram], unit: float) -> None:
    """Scales each stream so that its values fill the ranges that unit x 2^n gives."""
    factors = np.exp2(np.arange(16) / 16)
    for stream in streams:
        members = dict.fromkeys(histograms[name] for name in stream.tensors if name in histograms)
        # Multiplying the values is as good as dividing the unit.
        errors = [[each.best(unit / factor)[1] for each in members] for factor in factors]
        factor = float(factors[(errors / np.min(errors, axis=0)).sum(axis=1).argmin()])
        stream.scale_whole(factor)
        for each in members:
            each.scale(factor)


def choose_formats(histograms: dict[str, Histogram], unit: float | None) -> dict[str, Format]:
    formats = {each: each.best(unit)[0] for each in dict.fromkeys(histograms.values())}
    return {name: formats[each] for name, each in histograms.items()}
