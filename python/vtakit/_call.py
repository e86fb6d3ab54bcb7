"""One call of an operator, whether on arrays or on the tensors of a chain."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Generic, Literal, TypedDict, TypeVar, cast

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _core
from ._core import Chain, Device, Tensor, Tuning
from .devices import default_device
from .errors import Error
from .fixed import Fixed

Array = NDArray[Any]
Operand = Array | Fixed | Tensor
Axes = int | Sequence[int]
T = TypeVar("T", Array, Fixed, Tensor)


class Placement(TypedDict, total=False):
    """For a call on arrays. Tensors have these from their chain."""

    device: Device | None
    tuning: Tuning | None


class Output(Placement, total=False):
    """The format of a result, and how the exact value is brought into it."""

    dtype: DTypeLike | None
    iwl: int | None
    rounding: Literal["down", "nearest", "up"]
    overflow: Literal["saturate", "wrap"]


class Epilogue(Output, total=False):
    """y = output(((sum + bias) * scale >> shift) + offset), then ReLU or PReLU, then clip."""

    bias: Operand | None
    scale: Axes | Array
    shift: Axes | Array
    offset: Operand | None
    relu: bool
    slope: Axes | Array | None
    slope_shift: int
    clip: tuple[int, int] | None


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


class Call(Generic[T]):
    """Joins the chain of any tensor among the arguments, or else makes a chain to run at once."""

    def __init__(self, *operands: object, **options: Any) -> None:
        self._options = options
        self._unwritten: list[tuple[Tensor, Array]] = []
        device, tuning = options.pop("device", None), options.pop("tuning", None)
        tensor = next((x for x in (*operands, *options.values()) if isinstance(x, Tensor)), None)
        self._runs_now = tensor is None
        self._is_fixed = False
        if tensor is None:
            self.chain = Chain(device or default_device(), tuning)
        elif device or tuning:
            raise Error("a tensor takes its device and tuning from its chain")
        else:
            self.chain = tensor.chain

    def tensor(self, operand: Operand) -> Tensor:
        if isinstance(operand, Tensor):
            return operand
        if isinstance(operand, Fixed):
            self._is_fixed = True
            return self.tensor(operand.values).with_iwl(operand.iwl)
        if not self._runs_now:
            return self.chain.constant(operand)
        # Written once the operator has chosen a layout, it is packed straight from the array.
        tensor = self.chain.input_like(operand)
        self._unwritten.append((tensor, operand))
        return tensor

    def tensor_or_number(self, operand: Operand | float) -> Tensor | float:
        if isinstance(operand, np.generic | np.ndarray) and operand.ndim == 0:
            operand = operand.item()
        return operand if isinstance(operand, int | float) else self.tensor(operand)

    def output(self) -> _core.Output:
        return _core.Output(**self._take(Output, Placement))

    def epilogue(self) -> _core.Epilogue:
        settings = self._take(Epilogue, Output)
        for name in ("bias", "offset"):
            if settings.get(name) is not None:
                settings[name] = self.tensor(settings[name])
        return _core.Epilogue(self.output(), **settings)

    def window(self) -> _core.Window:
        return _core.Window(**self._take(Convolution, Epilogue))

    def pool(self, kernel: Axes) -> _core.Pool:
        return _core.Pool(kernel, **self._take(Pooling, Placement))

    def result(self, tensor: Tensor) -> T:
        return self.results(tensor)[0]

    def results(self, *tensors: Tensor) -> list[T]:
        if self._options:
            raise TypeError(f"unexpected keyword argument {next(iter(self._options))!r}")
        if not self._runs_now:
            return cast("list[T]", list(tensors))
        for tensor, values in self._unwritten:
            tensor.write(values)
        self.chain.run()
        arrays = [Fixed(x.read(), x.iwl) if self._is_fixed else x.read() for x in tensors]
        return cast("list[T]", arrays)

    def _take(self, group: type, base: type) -> dict[str, Any]:
        """Removes the options that `group` adds to `base`, and returns them."""
        names = self._options.keys() & group.__annotations__.keys() - base.__annotations__.keys()
        return {name: self._options.pop(name) for name in names}
