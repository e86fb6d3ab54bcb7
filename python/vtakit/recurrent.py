"""Recurrent layers. docs/operators.md gives their formulas."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._arguments import checked
from ._call import Call, Operand, Placement, T

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Recurrence(Placement, total=False):
    """The biases are floats. A value of x, less `zero_point`, stands for that times `scale`.

    `hidden` is the state [batch, H] before the first step, and `reverse` starts at the last step.
    """

    input_bias: ArrayLike | None
    state_bias: ArrayLike | None
    zero_point: int
    scale: float
    hidden: Operand | None
    reverse: bool


def lstm_layer(
    x: T,
    input_weights: ArrayLike,
    state_weights: ArrayLike,
    *,
    cell: Operand | None = None,
    **options: Unpack[Recurrence],
) -> tuple[T, T, T]:
    """Over x [steps, batch, F]. Gives the hidden state of each step, the last, and the last cell.

    The float weights [4 H, F] and [4 H, H] have ONNX's order of gates: input, output, forget, cell.
    """
    every, last, last_cell = _run(x, input_weights, state_weights, options, cell, is_lstm=True)
    return every, last, last_cell


def gru_layer(
    x: T,
    input_weights: ArrayLike,
    state_weights: ArrayLike,
    *,
    linear_before_reset: bool = True,
    **options: Unpack[Recurrence],
) -> tuple[T, T]:
    """As lstm_layer, without a cell. The gates are update, reset and hidden."""
    order = checked("linear_before_reset", linear_before_reset)
    every, last = _run(x, input_weights, state_weights, options, None, linear_before_reset=order)
    return every, last


def _run(
    x: T,
    input_weights: ArrayLike,
    state_weights: ArrayLike,
    options: Mapping[str, Any],
    cell: Operand | None,
    *,
    is_lstm: bool = False,
    linear_before_reset: bool = True,
) -> list[T]:
    call: Call[T] = Call(Recurrence, options, x, cell)
    given = {name: value for name, value in options.items() if value is not None}
    states = {
        name: None if state is None else call.tensor(name, checked("hidden", state))
        for name, state in (("hidden", given.get("hidden")), ("cell", cell))
    }
    biases = given.get("input_bias"), given.get("state_bias")
    results = _core.recurrent_layer(
        call.chain,
        call.tensor("x", x),
        is_lstm,
        [np.asarray(weights, np.float64) for weights in (input_weights, state_weights)],
        [None if bias is None else np.asarray(bias, np.float64) for bias in biases],
        list(states.values()),
        given.get("zero_point", 0),
        float(given.get("scale", 1)),
        given.get("reverse", False),
        linear_before_reset,
    )
    return call.results(*results)
