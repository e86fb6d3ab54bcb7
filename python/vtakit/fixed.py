"""Fixed-point values on the host."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _core
from .errors import Error


@dataclass(frozen=True, eq=False)
class Fixed:
    """An array with an integer word length, under which an int16 m means m * 2 ** (iwl - 15).

    Operators take it in place of an array, and return one for every fixed-point result. NumPy sees
    its real values.
    """

    values: NDArray[Any]
    """The mantissas."""
    iwl: int | None
    """None for plain integers, such as the result of argmax."""

    @staticmethod
    def from_float(values: ArrayLike, dtype: DTypeLike = "int16") -> Fixed:
        """With the fewest integer bits that hold the values."""
        reals = np.asarray(values)
        iwl = _core.integer_word_length(reals)
        return Fixed(_core.quantize(reals, dtype, _core.fixed_point_scale(dtype, iwl)), iwl)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.values.shape

    def to_float(self) -> NDArray[np.floating[Any]]:
        """The real values: as float32 where that holds them exactly, or else as float64."""
        is_short = self.values.itemsize <= 2 and abs(self.iwl or 0) <= 100
        reals: NDArray[Any] = self.values.astype(np.float32 if is_short else np.float64)
        reals /= _scale(self.values.dtype, self.iwl)
        return reals

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.asarray(self.to_float(), dtype)

    def mantissas(self, dtype: DTypeLike, iwl: int | None) -> NDArray[Any]:
        """The nearest mantissas in another format. Raises Error if that cannot hold the values."""
        if (self.values.dtype, self.iwl) == (np.dtype(dtype), iwl):
            return self.values
        scale = _scale(dtype, iwl)
        limits = np.iinfo(np.dtype(dtype))  # type: ignore[type-var]
        reals = self.to_float()
        least, most = float(reals.min()), float(reals.max())
        if least * scale < limits.min or most * scale >= limits.max + 1:
            raise Error(f"the values run from {least} to {most}, past {dtype} with an iwl of {iwl}")
        return _core.quantize(reals, dtype, scale)


def _scale(dtype: DTypeLike, iwl: int | None) -> float:
    return 1 if iwl is None else _core.fixed_point_scale(dtype, iwl)
