"""The operators. docs/operators.md gives their formulas.

On NumPy arrays, each runs at once and returns an array; on Fixed values, likewise. Given a Tensor,
it joins that tensor's chain and returns a Tensor, and any arrays become constants of the chain.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Literal, Protocol, TypeVar, overload

from . import _core
from ._call import (
    AveragePooling,
    Axes,
    Call,
    Convolution,
    Epilogue,
    Operand,
    Output,
    Placement,
    Pooling,
    T,
)

if TYPE_CHECKING:
    from typing_extensions import Unpack

F = TypeVar("F", bound=Callable[..., Any])
Transpose = Literal["none", "a", "b", "both"]
Layout = Literal["nchw", "nhwc"]


def matmul(a: T, b: Operand, *, transpose: Transpose = "none", **options: Unpack[Epilogue]) -> T:
    """[..., M, K] x [..., K, N], both int8 or both int16. By default the result is int32.

    The options apply y = output(((sum + bias) * scale >> shift) + offset), relu or slope, and clip.
    """
    call: Call[T] = Call(a, b, **options)
    tensors = call.tensor(a), call.tensor(b)
    return call.result(_core.matmul(call.chain, *tensors, call.epilogue(), transpose))


def gemx(
    a: T,
    b: Operand,
    bias: Operand | None = None,
    *,
    scale: int = 1,
    shift: int = 0,
    slope: int | None = None,
    slope_shift: int = 0,
    **options: Unpack[Placement],
) -> T:
    """Xilinx GEMX's int16 GEMM, or with a slope its FCN. Nothing rounds or saturates."""
    call: Call[T] = Call(a, b, bias, **options)
    tensors = call.tensor(a), call.tensor(b), None if bias is None else call.tensor(bias)
    return call.result(_core.gemx(call.chain, *tensors, scale, shift, slope, slope_shift))


def dot(
    a: T,
    b: Operand,
    *,
    transpose: Transpose = "none",
    iwl: int | None = None,
    **options: Unpack[Placement],
) -> T:
    """Flexpoint's product of two fixed-point operands, which rounds up and saturates."""
    call: Call[T] = Call(a, b, **options)
    return call.result(_core.dot(call.chain, call.tensor(a), call.tensor(b), transpose, iwl))


def conv(x: T, w: Operand, **options: Unpack[Convolution]) -> T:
    """Cross-correlates x [N, C, spatial...] with w [O, C / groups, kernel...].

    The options are stride, pad, pad_end, dilation, upscale, groups, and those of matmul.
    """
    call: Call[T] = Call(x, w, **options)
    tensors = call.tensor(x), call.tensor(w)
    return call.result(_core.conv(call.chain, *tensors, call.window(), call.epilogue()))


def conv_transpose(x: T, w: Operand, **options: Unpack[Convolution]) -> T:
    """As conv, after inserting stride - 1 zeros in x and padding it by kernel - 1 - pad."""
    call: Call[T] = Call(x, w, **options)
    tensors = call.tensor(x), call.tensor(w)
    return call.result(_core.conv_transpose(call.chain, *tensors, call.window(), call.epilogue()))


def conv_backward_data(error: T, w: Operand, size: Axes, **options: Unpack[Convolution]) -> T:
    """The gradient of conv's x, whose spatial extents are `size`, from that of its result."""
    call: Call[T] = Call(error, w, **options)
    arguments = call.tensor(error), call.tensor(w), size, call.window(), call.epilogue()
    return call.result(_core.conv_backward_data(call.chain, *arguments))


def conv_backward_weights(x: T, error: Operand, kernel: Axes, **options: Unpack[Convolution]) -> T:
    """The gradient of conv's w, whose spatial extents are `kernel`."""
    call: Call[T] = Call(x, error, **options)
    arguments = call.tensor(x), call.tensor(error), kernel, call.window(), call.epilogue()
    return call.result(_core.conv_backward_weights(call.chain, *arguments))


class Binary(Protocol):
    @overload
    def __call__(self, a: T, b: Operand | float, **options: Unpack[Output]) -> T: ...
    @overload
    def __call__(self, a: float, b: T, **options: Unpack[Output]) -> T: ...


class Unary(Protocol):
    def __call__(self, x: T, **options: Unpack[Output]) -> T: ...


class Reduction(Protocol):
    def __call__(
        self,
        x: T,
        axis: Axes | None = None,
        *,
        keepdims: bool = False,
        **options: Unpack[Placement],
    ) -> T: ...


def _named(function: F, name: str, doc: str) -> F:
    function.__name__ = function.__qualname__ = name
    function.__doc__ = doc
    return function


def _binary(op: Any, name: str, formula: str) -> Binary:
    def apply(a: Operand | float, b: Operand | float, **options: Unpack[Output]) -> Any:
        call: Call[Any] = Call(a, b, **options)
        operands = call.tensor_or_number(a), call.tensor_or_number(b)
        return call.result(_core.binary(call.chain, op, *operands, call.output()))

    return _named(apply, name, f"{formula}. It broadcasts, and one operand may be a number.")


def _unary(op: Any, doc: str) -> Unary:
    def apply(x: Operand, **options: Unpack[Output]) -> Any:
        call: Call[Any] = Call(x, **options)
        return call.result(_core.unary(call.chain, op, call.tensor(x), call.output()))

    return _named(apply, op, doc)


def _reduction(op: Any, result: str) -> Reduction:
    def apply(
        x: Operand,
        axis: Axes | None = None,
        *,
        keepdims: bool = False,
        **options: Unpack[Placement],
    ) -> Any:
        call: Call[Any] = Call(x, **options)
        axes = () if axis is None else axis
        return call.result(_core.reduce(call.chain, op, call.tensor(x), axes, keepdims))

    return _named(apply, op, f"{result}, over some axes or all.")


add = _binary("add", "add", "a + b")
subtract = _binary("sub", "subtract", "a - b")
multiply = _binary("mul", "multiply", "a * b")
divide = _binary("div", "divide", "a / b, or 0 where b is 0")
minimum = _binary("min", "minimum", "The smaller of a and b")
maximum = _binary("max", "maximum", "The larger of a and b")
equal = _binary("equal", "equal", "An int8 1 where a equals b, and 0 elsewhere")

cast = _unary("cast", "The same values under another dtype or iwl.")
abs = _unary("abs", "|x|")
relu = _unary("relu", "max(x, 0)")
exp = _unary("exp", "e ** x, in fixed point.")
log = _unary("log", "The natural logarithm, in fixed point.")
sqrt = _unary("sqrt", "The square root, in fixed point.")
sigmoid = _unary("sigmoid", "1 / (1 + e ** -x), in fixed point.")
tanh = _unary("tanh", "The hyperbolic tangent, in fixed point.")

sum = _reduction("sum", "The int32 sum")
min = _reduction("min", "The smallest value")
max = _reduction("max", "The largest value")
argmin = _reduction("argmin", "The int32 index of the first smallest value")
argmax = _reduction("argmax", "The int32 index of the first largest value")


def equal_count(a: T, b: Operand, **options: Unpack[Placement]) -> T:
    """How many values of two tensors of one shape are equal: an int32 of shape [1]."""
    call: Call[T] = Call(a, b, **options)
    return call.result(_core.equal_count(call.chain, call.tensor(a), call.tensor(b)))


def max_pool(x: T, kernel: Axes = 2, **options: Unpack[Pooling]) -> T:
    """Over x [N, C, spatial...]. The options are stride, pad, pad_end and same."""
    call: Call[T] = Call(x, **options)
    return call.result(_core.max_pool(call.chain, call.tensor(x), call.pool(kernel)))


def max_pool_with_argmax(x: T, kernel: Axes = 2, **options: Unpack[Pooling]) -> tuple[T, T]:
    """Also an int8 mask [N, C, kernel..., output...], with a 1 at each window's first maximum."""
    call: Call[T] = Call(x, **options)
    both = _core.max_pool_with_argmax(call.chain, call.tensor(x), call.pool(kernel))
    maxima, mask = call.results(*both)
    return maxima, mask


def average_pool(x: T, kernel: Axes = 2, **options: Unpack[AveragePooling]) -> T:
    """As max_pool. Padding takes no part in an average."""
    call: Call[T] = Call(x, **options)
    return call.result(
        _core.average_pool(call.chain, call.tensor(x), call.pool(kernel), call.output())
    )


def reshape(x: T, shape: Axes, **options: Unpack[Placement]) -> T:
    """One extent may be -1."""
    call: Call[T] = Call(x, **options)
    return call.result(_core.reshape(call.chain, call.tensor(x), shape))


def squeeze(x: T, axis: Axes = (), **options: Unpack[Placement]) -> T:
    """Drops these axes, or if there are none every axis of extent 1."""
    call: Call[T] = Call(x, **options)
    return call.result(_core.squeeze(call.chain, call.tensor(x), axis))


def transpose(x: T, axes: Axes, **options: Unpack[Placement]) -> T:
    """Axis i of the result is axes[i] of x."""
    call: Call[T] = Call(x, **options)
    return call.result(_core.transpose(call.chain, call.tensor(x), axes))


def to_nc1hwc0(x: T, layout: Layout = "nchw", c0: int = 16, **options: Unpack[Placement]) -> T:
    """[N, ceil(C / c0), H, W, c0], with zeros in the spare channels."""
    call: Call[T] = Call(x, **options)
    return call.result(_core.to_nc1hwc0(call.chain, call.tensor(x), layout, c0))


def from_nc1hwc0(x: T, channels: int, layout: Layout = "nchw", **options: Unpack[Placement]) -> T:
    """The reverse of to_nc1hwc0."""
    call: Call[T] = Call(x, **options)
    return call.result(_core.from_nc1hwc0(call.chain, call.tensor(x), channels, layout))
