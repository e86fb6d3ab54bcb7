"""Checks the operators' arguments, so that an error names the one at fault."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from ._core import Device, Tensor, Tuning
from .errors import Error
from .fixed import Fixed

Check = Callable[[str, Any], Any]
_INTEGER_TYPES = ("int8", "uint8", "int16", "int32", "int64")


def _refuse(name: str, value: object, wanted: str) -> NoReturn:
    shown = repr(value)
    raise TypeError(
        f"{name} must be {wanted}, not {shown if len(shown) < 60 else type(value).__name__}"
    )


def whole(name: str, value: Any) -> int:
    try:
        integer = operator.index(value)
    except TypeError:
        _refuse(name, value, "a whole number")
    if abs(integer) >= 2**31:
        raise Error(f"{name} is {integer}, which is out of range")
    return integer


def _wholes(name: str, value: Any) -> list[int]:
    is_list = isinstance(value, list | tuple | range) or getattr(value, "ndim", 0) == 1
    return [whole(name, item) for item in (value if is_list else [value])]


def _numbers(name: str, value: Any) -> NDArray[Any]:
    try:
        array = np.asarray(value)
    except ValueError:
        _refuse(name, value, "an array of numbers")
    if array.dtype.kind not in "biuf":
        _refuse(name, value, "made of numbers of at most 64 bits")
    return array


def per_channel(name: str, value: Any) -> list[float]:
    array = _numbers(name, value)
    if array.ndim > 1 and array.size > 1:
        raise Error(f"{name} has the shape {array.shape}; give one number, or one for each channel")
    if array.dtype.kind != "f" and array.size and np.abs(array.astype(float)).max() >= 2**53:
        raise Error(f"{name} must be below 2^53")
    return [float(item) for item in array.ravel().tolist()]


def number(name: str, value: Any) -> float:
    if np.ndim(value) != 0:
        _refuse(name, value, "one number")
    return per_channel(name, value)[0]


def _shifts(name: str, value: Any) -> list[float]:
    return per_channel(name, _wholes(name, value))


def _addend(name: str, value: Any) -> NDArray[Any] | Fixed | Tensor:
    """A bias or an offset, from whatever NumPy would add."""
    if isinstance(value, Fixed | Tensor):
        return value
    array = _numbers(name, value)
    if array.dtype.isnative and array.dtype.name in _INTEGER_TYPES:
        return array
    reals = array.astype(np.float64)
    if not (np.abs(reals) < 2**63).all():
        raise Error(f"{name} must be finite, and below 2^63")
    is_whole = (reals == np.floor(reals)).all()
    return array.astype(np.int64) if is_whole else Fixed.from_float(reals, "int64")


def _clip(name: str, value: Any) -> tuple[float, float]:
    if not isinstance(value, list | tuple | np.ndarray | Fixed) or np.shape(value)[:1] != (2,):
        _refuse(name, value, "a pair (lowest, highest)")
    lowest, highest = value.to_float() if isinstance(value, Fixed) else value
    return (
        -np.inf if lowest is None else per_channel(name, lowest)[0],
        np.inf if highest is None else per_channel(name, highest)[0],
    )


def _flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        _refuse(name, value, "True or False")
    return bool(value)


def _dtype(name: str, value: Any) -> np.dtype[Any]:
    try:
        dtype: np.dtype[Any] = np.dtype(value)
    except TypeError:
        _refuse(name, value, f"one of {', '.join(_INTEGER_TYPES)}")
    return dtype


def _one_of(*words: str) -> Check:
    def check(name: str, value: Any) -> str:
        if not isinstance(value, str) or value not in words:
            _refuse(name, value, f"one of {', '.join(map(repr, words))}")
        return value

    return check


def _instance_of(kind: type) -> Check:
    def check(name: str, value: Any) -> Any:
        if not isinstance(value, kind):
            _refuse(name, value, f"a vtakit.{kind.__name__}")
        return value

    return check


_CHECKS: dict[str, Check] = {
    "device": _instance_of(Device),
    "tuning": _instance_of(Tuning),
    "dtype": _dtype,
    "rounding": _one_of("down", "nearest", "up", "half_even"),
    "overflow": _one_of("saturate", "wrap"),
    "transpose": _one_of("none", "a", "b", "both"),
    "layout": _one_of("nchw", "nhwc"),
    "shift": _shifts,
    "clip": _clip,
    **dict.fromkeys(("bias", "offset"), _addend),
    **dict.fromkeys(("input_bias", "state_bias"), _numbers),
    "hidden": _addend,
    **dict.fromkeys(("scale", "slope"), per_channel),
    **dict.fromkeys(("relu", "same", "keepdims", "reverse", "linear_before_reset"), _flag),
    **dict.fromkeys(("iwl", "slope_shift", "groups", "c0", "channels", "zero_point"), whole),
    **dict.fromkeys(("stride", "pad", "pad_end", "dilation", "upscale"), _wholes),
    **dict.fromkeys(("size", "kernel", "shape", "axis", "axes"), _wholes),
    **dict.fromkeys(("indices", "before", "after"), _wholes),
}


def checked(name: str, value: Any) -> Any:
    """The argument as the C++ library takes it. Raises TypeError or Error, with its name."""
    return _CHECKS[name](name, value)
