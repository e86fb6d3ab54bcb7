"""Rounds each layer's weights so that its outputs change least, and corrects its bias."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ._graph import Array, Graph
from ._layers import Layer
from ._ranges import Format

# Errors are traded among this many weights of a channel at most. Time and memory grow with it.
_BLOCK = 576
_PATCHES_PER_BATCH = 256
# Added to the variances, as a part of their mean, so that few samples are not trusted too far.
_DAMPING = 0.05
# upstream-hls shifts each lane by 15 at most. Finer weights would hardly show in an 8-bit result.
_SMALLEST_MULTIPLIER = 2.0**-15


@dataclass(frozen=True)
class IntegerLayer:
    """The constants of a layer, in ONNX's layout."""

    layer: Layer
    weights: Array
    weight_scales: Array
    bias: Array
    bias_scales: Array


def symmetric_scales(peaks: Array, powers_of_two: bool) -> Array:
    scales = np.where(peaks > 1e-30, peaks / 127, 1)
    return (np.exp2(np.ceil(np.log2(scales))) if powers_of_two else scales).astype(np.float32)


def _in_blocks(columns: Array) -> Array:
    """[groups, inputs, n] as [groups, blocks, inputs of a block, n], filled up with zeros."""
    groups, inputs, n = columns.shape
    blocks = -(-inputs // _BLOCK)
    if spare := -inputs % blocks:
        columns = np.pad(columns, [(0, 0), (0, spare), (0, 0)])
    return columns.reshape(groups, blocks, -1, n)


class _Moments:
    """Sums over the patches that a layer's weights multiply."""

    def __init__(self) -> None:
        self.count = 0
        self.exact: Array = np.zeros(())
        self.rounded: Array = np.zeros(())
        self.products: Array = np.zeros((), np.float32)

    def add(self, patches: Array, format: Format) -> None:
        rounded = format.round(patches)
        self.count += patches.shape[-1]
        self.exact = self.exact + patches.sum(axis=-1, keepdims=True)
        self.rounded = self.rounded + rounded.sum(axis=-1, keepdims=True)
        steps = _in_blocks(rounded / np.float32(format.scale))
        self.products = self.products + steps @ steps.swapaxes(-1, -2)

    def covariance(self, format: Format, centred: bool) -> Array:
        """Of the rounded inputs within each block, in steps, and damped."""
        result = self.products.astype(np.float64) / self.count
        if centred:
            mean = _in_blocks(self.rounded / (self.count * format.scale))
            result -= mean * mean.swapaxes(-1, -2)
        variances = np.einsum("...ii->...i", result)  # A view of the diagonals.
        variances += _DAMPING * variances.mean(axis=-1, keepdims=True) + 1
        return result


def _round_with_feedback(steps: Array, covariance: Array) -> Array:
    """Rounds [groups, inputs, outputs], each input making up for the errors of those before it.

    Where two inputs rise and fall together, rounding one's weight up and the other's down cancels.
    The Cholesky factor of the covariance says how much of each error a later weight can take over.
    """
    exact = _in_blocks(steps).astype(np.float32)
    factor = np.linalg.cholesky(covariance)
    shares = factor / np.einsum("...ii->...i", factor)[..., None, :]
    shares = np.ascontiguousarray(shares.swapaxes(-1, -2), np.float32)
    rounded, errors = np.zeros_like(exact), np.zeros_like(exact)
    for i in reversed(range(exact.shape[2])):
        row, done = slice(i, i + 1), slice(i + 1, None)
        wanted = exact[:, :, row] + shares[:, :, row, done] @ errors[:, :, done]
        rounded[:, :, row] = np.rint(wanted).clip(-127, 127)
        errors[:, :, row] = exact[:, :, row] - rounded[:, :, row]
    return rounded.reshape(len(steps), -1, steps.shape[2])[:, : steps.shape[1]]


def _quantise(
    layer: Layer, moments: _Moments, x: Format, y: Format, powers_of_two: bool
) -> IntegerLayer:
    groups, outputs = layer.weights.shape[:2]
    weights = layer.weights.reshape(groups, outputs, -1).swapaxes(1, 2)
    bias = layer.bias.reshape(groups, 1, outputs)

    # The floors also keep the bias far inside 32 bits.
    floor = np.maximum(_SMALLEST_MULTIPLIER * y.scale, np.abs(bias) * 2.0**-28) / x.scale
    peaks = np.maximum(np.abs(weights).max(axis=1, keepdims=True), 127 * floor.astype(np.float64))
    if layer.node.op_type == "ConvTranspose":
        peaks = peaks.max(axis=0, keepdims=True)  # Its groups share the axis of the scales.
    scales = symmetric_scales(peaks, powers_of_two)

    rounded = _round_with_feedback(weights / scales, moments.covariance(x, layer.has_bias))
    drift = (weights * moments.exact - rounded * scales * moments.rounded).sum(1, keepdims=True)
    bias_scales = np.broadcast_to(scales * np.float32(x.scale), bias.shape)
    return IntegerLayer(
        layer,
        layer.as_stored(rounded.swapaxes(1, 2).reshape(layer.weights.shape)).astype(np.int8),
        scales.ravel(),
        np.rint((bias + drift / moments.count) / bias_scales).astype(np.int32).ravel(),
        bias_scales.ravel(),
    )


def quantise_layers(
    graph: Graph, layers: list[Layer], formats: dict[str, Format], powers_of_two: bool
) -> list[IntegerLayer]:
    random = np.random.default_rng(0)
    moments = {layer: _Moments() for layer in layers}
    for tensors in graph.run([layer.input for layer in layers], "weights"):
        for layer in layers:
            patches = layer.patches(tensors[layer.input], _PATCHES_PER_BATCH, random)
            moments[layer].add(patches, formats[layer.input])

    def result_format(layer: Layer) -> Format:
        name = layer.output
        while name not in formats:  # A bias or a Relu comes before the rounding.
            name = graph.readers[name][0].output[0]
        return formats[name]

    return [
        _quantise(
            layer, moments.pop(layer), formats[layer.input], result_format(layer), powers_of_two
        )
        for layer in layers
    ]
