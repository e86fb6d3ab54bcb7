"""Tunes and times workloads on a grid of designs. docs/sweeps.md is the manual."""

from __future__ import annotations

import itertools
import math
import os
from collections.abc import Iterable, Mapping
from concurrent.futures import Executor
from functools import partial
from typing import Any

import numpy as np

from . import _core
from ._core import Config, Design, Tuning
from ._spread import MOST_TASKS, File, spread
from .errors import Error
from .table import Row, Table
from .workloads import Workload, to_json

CONFIG_AXES = ("block", "batch", "uop_bytes", "inp_bytes", "wgt_bytes", "acc_bytes")
DESIGN_AXES = ("core", "bus_bits", "memory_latency")
AXES = CONFIG_AXES + DESIGN_AXES

Grid = Mapping[str, Any]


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
        if axis == "core" and value not in ("base", "fast"):
            raise Error(f"the core must be 'base' or 'fast', not {value!r}")
        if axis != "core" and not (type(value) is int and 0 <= value < 2**32):
            raise Error(f"{axis} must be an integer from 0 to 2**32 - 1, not {value!r}")
    return values


def _points(grids: Iterable[Grid]) -> list[Row]:
    preset = Design()
    defaults = {
        axis: getattr(preset.config if axis in CONFIG_AXES else preset, axis) for axis in AXES
    }
    points: dict[tuple[Any, ...], None] = {}
    for grid in grids:
        if unknown := [axis for axis in grid if axis not in AXES]:
            raise Error(f"the grid has no axis {unknown[0]!r}; there are {', '.join(AXES)}")
        choices = [_choices(axis, grid.get(axis, defaults[axis])) for axis in AXES]
        if len(points) + math.prod(map(len, choices)) > MOST_TASKS:
            raise Error(f"the grid has more than {MOST_TASKS:,} points")
        points.update(dict.fromkeys(itertools.product(*choices)))
    return [dict(zip(AXES, values, strict=True)) for values in points]


def _measure(workloads: list[str], trials: int, point: Row) -> Row:
    place = ""
    try:
        design = design_of(point)
        resources = design.resources()
        timings = []
        for index, workload in enumerate(workloads):
            place = f"workload {index}: "
            timings.append(_core.tune(workload, design, Tuning(trials), "vtakit"))
    except Error as error:
        return {"reason": f"{place}{error}"}

    cycles = sum(timing.cycles for timing in timings)
    counters = [counter for timing in timings for counter in timing.counters.items()]
    # A schedule may skip a convolution's padding, and may fill a block with zeros. Neither is work.
    macs_per_uop = design.config.batch * design.config.block**2
    macs = sum(min(t.macs, t.counters["gemm_counter"] * macs_per_uop) for t in timings)
    return {
        "cycles": cycles,
        "utilisation": macs / (cycles * design.peak_macs),
        "dram_bytes": sum(count for name, count in counters if name.endswith("_nbytes")),
        "bram36": resources.bram36,
        "dsp": resources.dsp,
        "workload_cycles": [timing.cycles for timing in timings],
    }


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

    A grid gives one value or several for any of block, batch, uop_bytes, inp_bytes, wgt_bytes,
    acc_bytes, core, bus_bits and memory_latency. The rest are as in the default design.
    `trials` is as in Tuning. The points run on `executor`, or else on this machine's cores.
    Each is added to the file `results` as it ends, and those already there are not run again.
    """
    each = [workloads] if isinstance(workloads, Mapping | str | os.PathLike) else list(workloads)
    texts = [to_json(workload) for workload in each]
    if not texts:
        raise Error("there are no workloads")
    points = _points([grid] if isinstance(grid, Mapping) else grid)
    trials = (Tuning() if trials is None else Tuning(trials)).trials
    outcomes = spread(
        partial(_measure, texts, trials),
        points,
        job={"job": "sweep", "workloads": texts, "trials": trials},
        executor=executor,
        results=results,
        progress=progress,
        unit="design",
    )
    rows = [point | outcome for point, outcome in zip(points, outcomes, strict=True)]
    varied = [axis for axis in AXES if len({point[axis] for point in points}) > 1]
    valid = [row for row in rows if "reason" not in row]
    files = [file for file in (*each, results) if isinstance(file, str | os.PathLike)]
    sources = tuple(os.path.abspath(file) for file in files)
    return Table(varied, valid, [row for row in rows if "reason" in row], sources)
