"""Fuzz campaigns, spread as sweeps are."""

from __future__ import annotations

from collections.abc import Iterable
from concurrent.futures import Executor
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal

from . import _core
from ._core import Case, Design
from ._journal import Entry, File
from ._spread import MOST_TASKS, spread
from .errors import Error

_SEEDS_PER_TASK = 100
_COUNTS = ("programs", "instructions", "rtl_cycles", "inexact")
_FINDING = {"seed": int, "stage": str, "message": str, "memory_latency": int, "assembly": str}


def _is_first_and_last_seed(task: Any) -> bool:
    return isinstance(task, list) and list(map(type, task)) == [int, int]


ENTRY_SCHEMA = Entry(
    task=_is_first_and_last_seed,
    result={**dict.fromkeys(_COUNTS, int), "finding": (_FINDING, type(None))},
)


@dataclass(frozen=True)
class Finding:
    """A program on which the back ends disagree, shrunk."""

    seed: int
    stage: str
    message: str
    memory_latency: int
    assembly: str = field(repr=False)

    @property
    def case(self) -> Case:
        return _core.assemble(self.assembly)


@dataclass(frozen=True)
class Campaign:
    """What a campaign ran and found."""

    programs: int
    instructions: int
    rtl_cycles: int
    inexact: int
    """Programs on which the model's timing differs at all from the RTL's."""
    findings: list[Finding]
    """At most one for each task, which ends at its first."""


def _judge(design: Design, settings: dict[str, Any], seeds: list[int]) -> dict[str, Any]:
    return _core.fuzz_seeds(seeds[0], seeds[1], design, **settings)


def to_campaign(entries: Iterable[Entry]) -> Campaign:
    """The sum of these tasks."""
    # A campaign that grew from 150 seeds to 200 ran 100..149 and then 100..199. The longer counts.
    in_order = sorted(entries, key=lambda entry: entry.task)
    tallies = {first: tally for (first, _), tally in in_order}.values()
    return Campaign(
        **{name: sum(tally[name] for tally in tallies) for name in _COUNTS},
        findings=[Finding(**tally["finding"]) for tally in tallies if tally["finding"]],
    )


def fuzz(
    seeds: range = range(1000),
    design: Design | None = None,
    *,
    mode: Literal["legal", "bits"] = "legal",
    rtl: bool | None = None,
    any_config: bool = False,
    exact: bool = False,
    executor: Executor | None = None,
    results: File | None = None,
    progress: bool = True,
) -> Campaign:
    """Compares the back ends on one random program for each seed, as `vtakit fuzz` does.

    The RTL takes part if this build has it, unless `any_config` draws a configuration for each
    seed. `executor`, `results` and `progress` are as in sweep, with 100 seeds to a task.
    """
    most = MOST_TASKS * _SEEDS_PER_TASK
    if seeds.step != 1 or not 0 <= seeds.start < seeds.stop <= min(seeds.start + most, 2**64):
        raise Error(f"{seeds} must hold 1 to {most:,} consecutive seeds, from 0 to 2**64 - 1")
    design = design or Design()
    if rtl is None:
        rtl = _core.has_rtl() and not any_config
    settings = {"mode": mode, "rtl": rtl, "any_config": any_config, "exact": exact}
    entries = spread(
        partial(_judge, design, settings),
        [
            [first, min(first + _SEEDS_PER_TASK, seeds.stop) - 1]
            for first in seeds[::_SEEDS_PER_TASK]
        ],
        job={"job": "fuzz", "design": repr(design), **settings},
        schema=ENTRY_SCHEMA,
        executor=executor,
        results=results,
        progress=progress,
        unit="task",
    )
    return to_campaign(entries)
