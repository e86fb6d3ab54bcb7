"""The default device, and what runs on a whole device: cases and the LSTM example."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._core import Case, Design, Device, Diagnostic, Run
from .errors import Mismatch

Target = Literal["vtakit", "upstream-hls", "upstream-chisel", "unextended"]


class _Default(threading.local):
    device: Device | None = None


_default = _Default()


def default_device() -> Device:
    """Where this thread's operators run unless told otherwise. At first it is the model."""
    if _default.device is None:
        _default.device = Device()
    return _default.device


def set_default_device(device: Device | None) -> None:
    """Sets this thread's default. None lets go of it."""
    _default.device = device


def replay(case: Case, device: Device | None = None) -> Run:
    """Runs a case on a fresh device of its configuration, which is the model unless given.

    Raises Fault if the program is wrong, and Mismatch if its results are.
    """
    run, difference = _core.replay(device or Device(design=Design(case.config)), case)
    if difference:
        raise Mismatch(difference)
    return run


def check(
    case: Case,
    *,
    target: Target = "vtakit",
    allow: Sequence[Literal["race", "uninitialised"]] = (),
) -> list[Diagnostic]:
    """Looks for faults without computing values. Raises Fault, or returns the warnings."""
    device = Device(
        design=Design(case.config),
        target=target,
        allow=allow,
        values="none",
        max_cycles=2**64 - 1,
        timeline=False,
    )
    return replay(case, device).warnings


def lstm(steps: int = 1, device: Device | None = None) -> NDArray[np.int8]:
    """Runs the three-cell LSTM example, and returns h as [steps, cells, units]."""
    return _core.lstm(device or default_device(), steps)
