"""Records for the parameter buffer, which steer a STORE that requantises."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from .errors import Error

Rounding = Literal["down", "nearest", "up", "half_even"]


def pack_channels(
    bias: ArrayLike = 0, multiplier: ArrayLike = 1 << 12, shift: ArrayLike = 0, zero: ArrayLike = 0
) -> NDArray[np.int8]:
    """A record for each channel, as bytes. Each field is one integer, or one for each channel."""
    fields = {"bias": bias, "multiplier": multiplier, "shift": shift, "zero": zero}
    try:
        columns = [column.ravel().tolist() for column in np.broadcast_arrays(*fields.values())]
    except ValueError:
        raise Error("the fields have different numbers of channels") from None
    records = (
        _core.pack_channel(dict(zip(fields, row, strict=True)))
        for row in zip(*columns, strict=True)
    )
    return np.frombuffer(bytearray().join(records), np.int8)


def pack_settings(
    *,
    rounding: Rounding = "half_even",
    lowest: int = -128,
    highest: int = 127,
    own: int = 1 << 18,
    other: int = 1 << 18,
    offset: int = 0,
    sum_rounding: Rounding = "half_even",
    sum_zero: int = 0,
    sum_lowest: int = -128,
    sum_highest: int = 127,
) -> NDArray[np.int8]:
    """The two records that all channels share, as bytes. From `own` on, they set the addition."""
    return np.frombuffer(bytearray(_core.pack_settings(locals())), np.int8)
