"""Layers to tune and time, in the form that `vtakit op` reads."""

from __future__ import annotations

import json
import operator
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from . import _core
from ._core import Design, Timing, Tuning
from .devices import Target

Workload = Mapping[str, Any] | str | PathLike[str]
"""The keys of a workload, or a JSON file of them."""

RESNET18: tuple[Mapping[str, Any], ...] = tuple(
    {
        "op": "conv2d",
        "height": size,
        "width": size,
        "in_channels": inputs,
        "out_channels": outputs,
        "kernel": kernel,
        "stride": stride,
        "pad": kernel // 2,
        "shift": shift,
        "bias": True,
        "clip": (0, 127),
    }
    for size, inputs, outputs, kernel, stride, shift in [
        (56, 64, 64, 3, 1, 12),
        (56, 64, 128, 3, 2, 12),
        (56, 64, 128, 1, 2, 10),
        (28, 128, 128, 3, 1, 12),
        (28, 128, 256, 3, 2, 12),
        (28, 128, 256, 1, 2, 11),
        (14, 256, 256, 3, 1, 13),
        (14, 256, 512, 3, 2, 13),
        (14, 256, 512, 1, 2, 11),
        (7, 512, 512, 3, 1, 13),
    ]
)
"""The ten distinct convolutions of ResNet-18 after its first, for one image."""


def to_json(workload: Workload) -> str:
    """Raises Error unless it is a valid workload."""
    if isinstance(workload, Mapping):
        return _core.check_workload(
            json.dumps(dict(workload), sort_keys=True, default=operator.index)
        )
    return _core.read_workload(Path(workload))


def tune(
    workload: Workload,
    design: Design | None = None,
    tuning: Tuning | None = None,
    *,
    target: Target = "vtakit",
) -> Timing:
    """Finds a layer's best schedule and times it on the cycle model, with no device or data."""
    return _core.tune(to_json(workload), design or Design(), tuning or Tuning(), target)
