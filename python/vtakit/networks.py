"""Whole networks, from ONNX or from `vtakit compile`. docs/networks.md is the manual."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._arguments import whole
from ._core import Device, Run, Tuning
from .devices import default_device


class Terminal(NamedTuple):
    """An input or output of a network, for one sample."""

    name: str
    dtype: np.dtype[Any]
    shape: tuple[int, ...]


def _terminals(described: Iterable[tuple[str, str, Sequence[int]]]) -> tuple[Terminal, ...]:
    return tuple(Terminal(name, np.dtype(dtype), tuple(shape)) for name, dtype, shape in described)


class Network:
    """A network in the memory of a device. Call it on NumPy arrays. `load` makes one."""

    def __init__(self, runner: _core.Runner, device: Device) -> None:
        self._runner = runner
        self.device = device
        self.inputs = _terminals(runner.inputs)
        self.outputs = _terminals(runner.outputs)
        self.last_run: Run | None = None
        """Of the first sample of the latest call. It prints as a table of the layers."""

    def __call__(self, /, *arrays: ArrayLike, **named: ArrayLike) -> Any:
        """Takes the inputs in order or by name. Returns the output, or a tuple of several.

        The first axis of each array counts samples.
        """
        names = [one.name for one in self.inputs]
        if len(arrays) > len(names) or named.keys() != set(names[len(arrays) :]):
            raise TypeError(f"the network takes one array for each of {names}")
        given = [*arrays, *(named[name] for name in names[len(arrays) :])]
        self.last_run = None
        outputs, self.last_run = self._runner.run([np.asarray(array) for array in given])
        return outputs[0] if len(outputs) == 1 else tuple(outputs)

    def save(self, file: str | PathLike[str]) -> None:
        """Writes what `vtakit compile` would."""
        self._runner.save(Path(file))

    def __repr__(self) -> str:
        inputs, outputs = (
            ", ".join(f"{name!r}: {dtype}{list(shape)}" for name, dtype, shape in terminals)
            for terminals in (self.inputs, self.outputs)
        )
        return f"Network({inputs} -> {outputs})"


def load(
    path: str | PathLike[str],
    device: Device | None = None,
    *,
    tuning: Tuning | None = None,
    shapes: Mapping[str, Sequence[int]] | None = None,
) -> Network:
    """Compiles a quantised ONNX model for a device, or reads a network compiled for it.

    `tuning` says how hard the compiler looks for schedules. By default it measures none.
    `shapes` has the shape of one sample, by name, for inputs with symbolic axes besides the first.
    """
    device = device or default_device()
    extents = {name: [whole("an extent", n) for n in each] for name, each in (shapes or {}).items()}
    return Network(_core.load_network(Path(path), device, tuning or Tuning(0), extents), device)
