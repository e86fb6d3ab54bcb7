"""Tunes and times workloads on a grid of designs. docs/sweeps.md is the manual."""

from __future__ import annotations

import hashlib
import itertools
import math
import os
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Executor
from functools import partial
from pathlib import Path
from typing import Any, Literal

import numpy as np

from . import _core
from ._core import Config, Design, Tuning
from ._journal import Entry, File
from ._spread import MOST_TASKS, spread
from .errors import Error
from .table import Row, Table
from .workloads import Workload, to_json

CONFIG_AXES = ("block", "batch", "uop_bytes", "inp_bytes", "wgt_bytes", "acc_bytes")
DESIGN_AXES = ("core", "bus_bits", "memory_latency")
AXES = CONFIG_AXES + DESIGN_AXES

Grid = Mapping[str, Any]

_CORES = ("base", "fast")
_MEASURED = {
    "cycles": int,
    "utilisation": (float, int),
    "dram_bytes": int,
    "bram36": (float, int),
    "dsp": int,
    "workload_cycles": [int],
}
ENTRY_SCHEMA = Entry(
    task={**dict.fromkeys(AXES, int), "core": lambda core: core in _CORES},
    result=(_MEASURED, {"reason": str}),
)


def design_of(point: Mapping[str, Any]) -> Design:
    """The design of a sweep's row. Raises Error if it is invalid."""
    config = Config(**{axis: point[axis] for axis in CONFIG_AXES})
    return Design(config, **{axis: point[axis] for axis in DESIGN_AXES})


def _choices(axis: str, given: Any) -> list[Any]:
    is_one = isinstance(given, str) or not isinstance(given, Iterable)
    values = [given] if is_one else list(itertools.islice(given, MOST_TASKS + 1))
    values = [value.item() if isinstance(value, np.generic) else value for value in values]
    if not values:
        raise Error(f"the grid has no values for {axis}")
    for value in values:
        if axis == "core" and value not in _CORES:
            raise Error(f"the core must be 'base' or 'fast', not {value!r}")
        if axis != "core" and not (type(value) is int and 0 <= value < 2**32):
            raise Error(f"{axis} must be an integer from 0 to 2**32 - 1, not {value!r}")
    return values


def _completed(point: Row) -> Row:
    """Sizes the buffers that a grid leaves out.

    Smaller elements get a smaller buffer, since the instructions could not address a deeper one.
    """
    preset = Config()
    batch, block = point["batch"], point["block"]
    element_bytes: dict[Literal["inp", "wgt", "acc"], int] = {
        "inp": batch * block,
        "wgt": block * block,
        "acc": 4 * batch * block,
    }
    sizes = {
        f"{memory}_bytes": min(getattr(preset, f"{memory}_bytes"), size * preset.depth(memory))
        for memory, size in element_bytes.items()
    }
    return sizes | point


def _points(grids: Iterable[Grid]) -> list[Row]:
    preset = Design()
    defaults = {
        axis: getattr(preset.config if axis in CONFIG_AXES else preset, axis)
        for axis in ("block", "batch", "uop_bytes", *DESIGN_AXES)
    }
    points: dict[tuple[Any, ...], None] = {}
    for grid in grids:
        if unknown := [axis for axis in grid if axis not in AXES]:
            raise Error(f"the grid has no axis {unknown[0]!r}; there are {', '.join(AXES)}")
        given = defaults | dict(grid)
        choices = {axis: _choices(axis, given[axis]) for axis in AXES if axis in given}
        if len(points) + math.prod(map(len, choices.values())) > MOST_TASKS:
            raise Error(f"the grid has more than {MOST_TASKS:,} points")
        for values in itertools.product(*choices.values()):
            point = _completed(dict(zip(choices, values, strict=True)))
            points[tuple(point[axis] for axis in AXES)] = None
    return [dict(zip(AXES, values, strict=True)) for values in points]


def _prepared(workload: Workload) -> str | Path:
    """The JSON of a layer, or the path of a network. Raises Error if it is neither."""
    if isinstance(workload, Mapping) or Path(workload).suffix.lower() != ".onnx":
        return to_json(workload)
    _core.time_network(Path(workload), Design(), Tuning(0))
    return Path(workload).absolute()


def _identity(workload: str | Path) -> str:
    """What a results file knows a workload by."""
    if isinstance(workload, str):
        return workload
    return "onnx sha256:" + hashlib.sha256(workload.read_bytes()).hexdigest()


def _time(workload: str | Path, design: Design, trials: int) -> tuple[dict[str, int], int]:
    """Its counters, and the multiply-accumulates that it needs."""
    if isinstance(workload, Path):
        return _core.time_network(workload, design, Tuning(trials))
    timing = _core.tune(workload, design, Tuning(trials), "vtakit")
    return timing.counters, timing.macs


def _measure(workloads: list[str | Path], trials: int, point: Row) -> Row:
    place = ""
    try:
        design = design_of(point)
        resources = design.resources()
        timings = []
        for index, workload in enumerate(workloads):
            place = f"workload {index}: "
            timings.append(_time(workload, design, trials))
    except Error as error:
        return {"reason": f"{place}{error}"}

    workload_cycles = [own["cycles"] for own, _ in timings]
    cycles = sum(workload_cycles)
    counters = [counter for own, _ in timings for counter in own.items()]
    # A schedule may skip a convolution's padding, and may fill a block with zeros. Neither is work.
    macs_per_uop = design.config.batch * design.config.block**2
    macs = sum(min(needed, own["gemm_counter"] * macs_per_uop) for own, needed in timings)
    return {
        "cycles": cycles,
        "utilisation": macs / (max(cycles, 1) * design.peak_macs),
        "dram_bytes": sum(count for name, count in counters if name.endswith("_nbytes")),
        "bram36": resources.bram36,
        "dsp": resources.dsp,
        "workload_cycles": workload_cycles,
    }


def to_table(entries: Sequence[Entry], files: Iterable[File]) -> Table:
    """The table of these points and their results, which came from `files`."""
    # A results file sorts its keys, so the columns are put back in order.
    columns = (*AXES, *_MEASURED, "reason")
    merged = [point | result for point, result in entries]
    rows = [{name: row[name] for name in columns if name in row} for row in merged]
    return Table(
        axes=[axis for axis in AXES if len({row[axis] for row in rows}) > 1],
        rows=[row for row in rows if "reason" not in row],
        invalid=[row for row in rows if "reason" in row],
        sources=tuple(os.path.abspath(file) for file in files),
    )


def sweep(
    workloads: Workload | Iterable[Workload],
    grid: Grid | Iterable[Grid],
    *,
    trials: int | None = None,
    executor: Executor | None = None,
    results: File | None = None,
    progress: bool = True,
) -> Table:
    """Tunes and times the workloads on every design of a grid, or of several grids.

    A workload is a layer, as `tune` takes it, or a quantised network in a .onnx file.
    A grid gives one value or several for any of block, batch, uop_bytes, inp_bytes, wgt_bytes,
    acc_bytes, core, bus_bits and memory_latency. The rest are as in the default design,
    with smaller buffers for a smaller block.
    `trials` is as in Tuning. The points run on `executor`, or else on this machine's cores.
    Each is added to the file `results` as it ends, and those already there are not run again.
    """
    each = [workloads] if isinstance(workloads, Mapping | str | os.PathLike) else list(workloads)
    prepared = [_prepared(workload) for workload in each]
    if not prepared:
        raise Error("there are no workloads")
    points = _points([grid] if isinstance(grid, Mapping) else grid)
    trials = (Tuning() if trials is None else Tuning(trials)).trials
    entries = spread(
        partial(_measure, prepared, trials),
        points,
        job={"job": "sweep", "workloads": list(map(_identity, prepared)), "trials": trials},
        schema=ENTRY_SCHEMA,
        executor=executor,
        results=results,
        progress=progress,
        unit="design",
    )
    files = [file for file in (*each, results) if isinstance(file, str | os.PathLike)]
    return to_table(entries, files)
