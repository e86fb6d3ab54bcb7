"""One call of an operator, whether on arrays or on the tensors of a chain."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Generic, Literal, TypedDict, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _core
from ._arguments import checked
from ._core import Device, Tensor, Tuning
from .devices import default_device
from .errors import Error
from .fixed import Fixed

Array = NDArray[Any]
Operand = Array | Fixed | Tensor
Axes = int | Sequence[int]
Clip = tuple[float | None, float | None]
T = TypeVar("T", Array, Fixed, Tensor)


class Placement(TypedDict, total=False):
    """For a call on arrays. Tensors have these from their chain."""

    device: Device | None
    tuning: Tuning | None


class Output(Placement, total=False):
    """The format of a result, and how the exact value is brought into it.

    Where none of dtype, iwl and overflow is named, the result is true, or the call raises.
    """

    dtype: DTypeLike | None
    iwl: int | None
    rounding: Literal["down", "nearest", "up", "half_even"] | None
    overflow: Literal["saturate", "wrap"] | None


class Epilogue(Output, total=False):
    """y = ((sum + bias) * scale >> shift) + offset, then ReLU or PReLU, clip, and the Output."""

    bias: Operand | ArrayLike | None
    scale: ArrayLike
    shift: Axes | Array
    offset: Operand | ArrayLike | None
    relu: bool
    slope: ArrayLike | None
    slope_shift: int
    clip: Clip | None
    zero_point: int


class Convolution(Epilogue, total=False):
    """Each but `groups` has a value for every spatial axis, or one for all."""

    stride: Axes
    pad: Axes
    pad_end: Axes
    dilation: Axes
    upscale: Axes
    groups: int


class Pooling(Placement, total=False):
    """The stride is the kernel's size unless given. `same` pads for ceil(size / stride) outputs."""

    stride: Axes
    pad: Axes
    pad_end: Axes
    same: bool


class AveragePooling(Pooling, Output, total=False):
    """Pooling, with the format of its result."""


def require_known(known: type, options: Mapping[str, Any]) -> None:
    for name in options:
        if name not in known.__annotations__:
            names = ", ".join(known.__annotations__)
            raise TypeError(f"unexpected keyword argument {name!r}; there are {names}")


class Call(Generic[T]):
    """Joins the chain of any tensor among the arguments, or else makes a chain to run at once."""

    def __init__(self, known: type, options: Mapping[str, Any], *operands: object) -> None:
        """`known` is the class that lists the operator's options. None stands for the default."""
        require_known(known, options)
        self._options = {name: checked(name, x) for name, x in options.items() if x is not None}
        self._borrowed: list[Array] = []
        self._is_fixed = False
        device, tuning = self._options.get("device"), self._options.get("tuning")
        tensor = next((x for x in (*operands, *options.values()) if isinstance(x, Tensor)), None)
        self._runs_now = tensor is None
        if tensor is None:
            self.chain = _core.chain_for_one_call(device or default_device(), tuning)
        elif device or tuning:
            raise Error("a tensor takes its device and tuning from its chain")
        else:
            self.chain = tensor.chain

    def tensor(self, name: str, operand: Operand) -> Tensor:
        if isinstance(operand, Tensor):
            return operand
        self._is_fixed |= isinstance(operand, Fixed)
        # A chain for one call packs straight from the array, which must live until then.
        self._borrowed.append(operand.values if isinstance(operand, Fixed) else operand)
        try:
            return self.chain.constant(operand)
        except (Error, TypeError) as error:
            raise type(error)(f"{name}: {error}") from None

    def pair(self, **operands: Operand) -> tuple[Tensor, Tensor]:
        first, second = (self.tensor(name, operand) for name, operand in operands.items())
        return first, second

    def tensors_or_numbers(
        self, a: Operand | float, b: Operand | float
    ) -> tuple[Tensor | float, Tensor | float]:
        """An array without axes counts as a number, beside an operand that has some."""

        def convert(name: str, x: Any, other: Any) -> Tensor | float:
            is_beside_tensor = isinstance(other, Fixed | Tensor) or getattr(other, "ndim", 0) > 0
            if isinstance(x, np.generic | np.ndarray) and x.ndim == 0:
                x = x.item() if is_beside_tensor or x.dtype.kind == "f" else np.asarray(x)
            return x if isinstance(x, int | float) else self.tensor(name, x)

        return convert("a", a, b), convert("b", b, a)

    def output(self) -> _core.Output:
        return _core.Output(**self._take(Output, Placement))

    def epilogue(self, *, as_gemx: bool = False) -> _core.Epilogue:
        settings = self._take(Epilogue, Output)
        for name in settings.keys() & {"bias", "offset"}:
            settings[name] = self.tensor(name, settings[name])
        return _core.Epilogue(self.output(), as_gemx=as_gemx, **settings)

    def window(self) -> _core.Window:
        return _core.Window(**self._take(Convolution, Epilogue))

    def pool(self, kernel: Axes) -> _core.Pool:
        return _core.Pool(checked("kernel", kernel), **self._take(Pooling, Placement))

    def result(self, tensor: Tensor) -> T:
        return self.results(tensor)[0]

    def results(self, *tensors: Tensor) -> list[T]:
        if not self._runs_now:
            return cast("list[T]", list(tensors))
        self.chain.run()
        arrays = [tensor.read() for tensor in tensors]
        if self._is_fixed:
            arrays = [x if isinstance(x, Fixed) else Fixed(x, None) for x in arrays]
        return arrays

    def _take(self, group: type, base: type) -> dict[str, Any]:
        """The options that `group` adds to `base`."""
        own, inherited = group.__annotations__, base.__annotations__
        return {
            name: x for name, x in self._options.items() if name in own and name not in inherited
        }
