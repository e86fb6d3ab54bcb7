"""Fixed-point values on the host."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _core


@dataclass(frozen=True, eq=False)
class Fixed:
    """An array with an integer word length, under which an int16 m means m * 2 ** (iwl - 15).

    Operators take it in place of an array, and then return one too.
    """

    values: NDArray[Any]
    iwl: int | None
    """None for plain integers, such as the result of argmax."""

    @staticmethod
    def from_float(values: NDArray[Any], dtype: DTypeLike = "int16") -> Fixed:
        """With the fewest integer bits that hold the values."""
        iwl = _core.integer_word_length(values)
        return Fixed(_core.quantize(values, dtype, _core.fixed_point_scale(dtype, iwl)), iwl)

    def to_float(self) -> NDArray[np.float32]:
        scale = 1 if self.iwl is None else _core.fixed_point_scale(self.values.dtype, self.iwl)
        return _core.dequantize(self.values, scale)
