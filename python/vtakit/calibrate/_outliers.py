"""Gives 16 bits to the parts of a transformer's residual stream that 8 would ruin.

A trained transformer may carry a few values there that are a thousand times the rest. No product
reads the stream, only sums and normalisations, and those take 16 bits at a moderate cost.
"""

from __future__ import annotations

from ._graph import Graph
from ._ranges import Format, Histogram
from ._tensors import MOVES

# An 8-bit step is too coarse if it is more than this part of the median magnitude.
_COARSEST_STEP = 0.25


def widen_residual_stream(
    graph: Graph, histograms: dict[str, Histogram], formats: dict[str, Format], unit: float | None
) -> None:
    groups: dict[Histogram, list[str]] = {}
    for name, histogram in histograms.items():
        groups.setdefault(histogram, []).append(name)

    stream: set[str] = set()  # What reaches a LayerNormalization through sums and moves alone.
    for node in reversed(graph.nodes):
        passes_on = node.op_type in MOVES | {"Add"} and not stream.isdisjoint(node.output)
        if passes_on or node.op_type == "LayerNormalization":
            stream.update(graph.activations(node.input))

    for histogram, names in groups.items():
        readers = {node.op_type for name in names for node in graph.readers[name]}
        if stream.isdisjoint(names) or not readers <= MOVES | {"Add", "LayerNormalization"}:
            continue
        if formats[names[0]].scale > _COARSEST_STEP * histogram.median_magnitude():
            formats.update(dict.fromkeys(names, histogram.in_16_bits(unit)))
