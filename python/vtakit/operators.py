"""The operators. docs/operators.md gives their formulas.

On NumPy arrays and Fixed values, each runs at once, and returns an array of integers or a Fixed.
Given a Tensor, it joins that tensor's chain and returns a Tensor, and any arrays become constants
of the chain.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Literal, Protocol, TypeVar, overload

from numpy.typing import ArrayLike

from . import _core
from ._arguments import checked, number, per_channel, whole
from ._call import (
    AveragePooling,
    Axes,
    Call,
    Clip,
    Convolution,
    Epilogue,
    Operand,
    Output,
    Placement,
    Pooling,
    T,
    require_known,
)

if TYPE_CHECKING:
    from typing_extensions import Unpack

F = TypeVar("F", bound=Callable[..., Any])
Transpose = Literal["none", "a", "b", "both"]
Layout = Literal["nchw", "nhwc"]


def matmul(
    a: T,
    b: Operand,
    *,
    transpose: Transpose = "none",
    b_zero_point: int = 0,
    **options: Unpack[Epilogue],
) -> T:
    """[..., M, K] x [..., K, N], of at most 16 bits. Integers give the exact int32 or int64.

    The options apply y = ((sum + bias) * scale >> shift) + offset, relu or slope, and clip.
    """
    call: Call[T] = Call(Epilogue, options, a, b)
    tensors = call.pair(a=a, b=b)
    settings = checked("transpose", transpose), whole("b_zero_point", b_zero_point)
    return call.result(_core.matmul(call.chain, *tensors, call.epilogue(), *settings))


def gemx(
    a: T,
    b: Operand,
    bias: Operand | ArrayLike | None = None,
    *,
    scale: int = 1,
    shift: int = 0,
    slope: int | None = None,
    slope_shift: int = 0,
    **options: Unpack[Placement],
) -> T:
    """Xilinx GEMX's int16 GEMM, or with a slope its FCN. Nothing rounds or saturates."""
    require_known(Placement, options)
    formula = {
        "bias": bias,
        "scale": scale,
        "shift": shift,
        "slope": slope,
        "slope_shift": slope_shift,
    }
    call: Call[T] = Call(
        Epilogue, {"dtype": "int16", "overflow": "wrap", **formula, **options}, a, b
    )
    return call.result(
        _core.matmul(call.chain, *call.pair(a=a, b=b), call.epilogue(as_gemx=True), "none", 0)
    )


def dot(
    a: T,
    b: Operand,
    *,
    transpose: Transpose = "none",
    iwl: int | None = None,
    **options: Unpack[Placement],
) -> T:
    """Flexpoint's product of two fixed-point operands, which rounds up and saturates."""
    call: Call[T] = Call(Placement, options, a, b)
    settings = checked("transpose", transpose), None if iwl is None else checked("iwl", iwl)
    return call.result(_core.dot(call.chain, *call.pair(a=a, b=b), *settings))


def conv(x: T, w: Operand, **options: Unpack[Convolution]) -> T:
    """Cross-correlates x [N, C, spatial...] with w [O, C / groups, kernel...].

    The options are stride, pad, pad_end, dilation, upscale, groups, and those of matmul.
    """
    call: Call[T] = Call(Convolution, options, x, w)
    tensors = call.pair(x=x, w=w)
    return call.result(_core.conv(call.chain, *tensors, call.window(), call.epilogue()))


def conv_transpose(x: T, w: Operand, **options: Unpack[Convolution]) -> T:
    """ONNX's and PyTorch's, of x [N, C, spatial...] and w [C, O / groups, kernel...].

    The options are those of conv. For an output padding p, make pad_end p less than pad.
    """
    call: Call[T] = Call(Convolution, options, x, w)
    tensors = call.pair(x=x, w=w)
    return call.result(_core.conv_transpose(call.chain, *tensors, call.window(), call.epilogue()))


def conv_backward_data(error: T, w: Operand, size: Axes, **options: Unpack[Convolution]) -> T:
    """The gradient of conv's x, whose spatial extents are `size`, from that of its result."""
    call: Call[T] = Call(Convolution, options, error, w)
    arguments = (
        *call.pair(error=error, w=w),
        checked("size", size),
        call.window(),
        call.epilogue(),
    )
    return call.result(_core.conv_backward_data(call.chain, *arguments))


def conv_backward_weights(x: T, error: Operand, kernel: Axes, **options: Unpack[Convolution]) -> T:
    """The gradient of conv's w, whose spatial extents are `kernel`."""
    call: Call[T] = Call(Convolution, options, x, error)
    arguments = (
        *call.pair(x=x, error=error),
        checked("kernel", kernel),
        call.window(),
        call.epilogue(),
    )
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
        call: Call[Any] = Call(Output, options, a, b)
        operands = call.tensors_or_numbers(a, b)
        return call.result(_core.binary(call.chain, op, *operands, call.output()))

    return _named(apply, name, f"{formula}. It broadcasts, and one operand may be a number.")


def _unary(op: Any, doc: str) -> Unary:
    def apply(x: Operand, **options: Unpack[Output]) -> Any:
        call: Call[Any] = Call(Output, options, x)
        return call.result(_core.unary(call.chain, op, call.tensor("x", x), call.output()))

    return _named(apply, op, doc)


def _reduction(op: Any, result: str) -> Reduction:
    def apply(
        x: Operand,
        axis: Axes | None = None,
        *,
        keepdims: bool = False,
        **options: Unpack[Placement],
    ) -> Any:
        call: Call[Any] = Call(Placement, options, x)
        tensor = call.tensor("x", x)
        axes = [] if axis is None else checked("axis", axis)
        keeps = checked("keepdims", keepdims)
        if axis is not None and not axes:  # As in NumPy, this reduces over no axis.
            tensor, axes, keeps = _core.reshape(call.chain, tensor, [*tensor.shape, 1]), [-1], False
        return call.result(_core.reduce(call.chain, op, tensor, axes, keeps))

    return _named(apply, op, f"{result}, over some axes or all.")


add = _binary("add", "add", "a + b")
subtract = _binary("sub", "subtract", "a - b")
multiply = _binary("mul", "multiply", "a * b")
divide = _binary("div", "divide", "a / b, which for integers is a // b")
minimum = _binary("min", "minimum", "The smaller of a and b")
maximum = _binary("max", "maximum", "The larger of a and b")
equal = _binary("equal", "equal", "An int8 1 where a equals b, and 0 elsewhere")

cast = _unary("cast", "The same values under another dtype or iwl.")
abs = _unary("abs", "|x|")
relu = _unary("relu", "max(x, 0)")
exp = _unary("exp", "e ** x, in fixed point.")
log = _unary("log", "The natural logarithm, in fixed point.")
sqrt = _unary("sqrt", "The square root, which for integers is rounded down.")
sigmoid = _unary("sigmoid", "1 / (1 + e ** -x), in fixed point.")
tanh = _unary("tanh", "The hyperbolic tangent, in fixed point.")
erf = _unary("erf", "The error function, in fixed point.")
gelu = _unary("gelu", "x * (1 + erf(x / sqrt(2))) / 2, in fixed point.")

sum = _reduction("sum", "The sum, which for integers is an exact int32 or int64")
min = _reduction("min", "The smallest value")
max = _reduction("max", "The largest value")
argmin = _reduction("argmin", "The int32 index of the first smallest value")
argmax = _reduction("argmax", "The int32 index of the first largest value")


def scaled_add(
    terms: Sequence[tuple[T, float]],
    offset: float = 0,
    *,
    clip: Clip | None = None,
    zero_point: int = 0,
    **options: Unpack[Output],
) -> T:
    """The sum of x * scale over the pairs (x, scale), plus offset, clipped and rounded once.

    `zero_point` is added to the rounded mantissa, before the clip.
    """
    call: Call[T] = Call(Output, options, *(x for x, _ in terms))
    scaled = [(call.tensor("a term", x), number("scale", scale)) for x, scale in terms]
    limits = None if clip is None else checked("clip", clip)
    offset, zero_point = number("offset", offset), checked("zero_point", zero_point)
    return call.result(
        _core.scaled_add(call.chain, scaled, offset, call.output(), limits, zero_point)
    )


def equal_count(a: T, b: Operand, **options: Unpack[Placement]) -> T:
    """How many values of two tensors of one shape are equal: an int32 of shape [1]."""
    call: Call[T] = Call(Placement, options, a, b)
    return call.result(_core.equal_count(call.chain, *call.pair(a=a, b=b)))


def max_pool(x: T, kernel: Axes = 2, **options: Unpack[Pooling]) -> T:
    """Over x [N, C, spatial...]. The options are stride, pad, pad_end and same."""
    call: Call[T] = Call(Pooling, options, x)
    return call.result(_core.max_pool(call.chain, call.tensor("x", x), call.pool(kernel)))


def max_pool_with_argmax(x: T, kernel: Axes = 2, **options: Unpack[Pooling]) -> tuple[T, T]:
    """Also an int8 mask [N, C, kernel..., output...], with a 1 at each window's first maximum."""
    call: Call[T] = Call(Pooling, options, x)
    both = _core.max_pool_with_argmax(call.chain, call.tensor("x", x), call.pool(kernel))
    maxima, mask = call.results(*both)
    return maxima, mask


def average_pool(x: T, kernel: Axes = 2, **options: Unpack[AveragePooling]) -> T:
    """As max_pool. Padding takes no part in an average."""
    call: Call[T] = Call(AveragePooling, options, x)
    return call.result(
        _core.average_pool(call.chain, call.tensor("x", x), call.pool(kernel), call.output())
    )


def softmax(x: T, axis: int = -1, *, scale: float = 1, **options: Unpack[Output]) -> T:
    """e ** (scale * x) over its sum along the axis, in fixed point."""
    call: Call[T] = Call(Output, options, x)
    settings = whole("axis", axis), number("scale", scale)
    return call.result(_core.softmax(call.chain, call.tensor("x", x), *settings, call.output()))


def layer_norm(
    x: T,
    gain: ArrayLike = 1,
    bias: ArrayLike = 0,
    *,
    epsilon: float = 1e-5,
    axis: int = -1,
    **options: Unpack[Output],
) -> T:
    """(x - mean) / sqrt(variance + epsilon) * gain + bias along the axis, in fixed point."""
    call: Call[T] = Call(Output, options, x)
    line = per_channel("gain", gain), per_channel("bias", bias)
    settings = number("epsilon", epsilon), whole("axis", axis)
    return call.result(
        _core.layer_norm(call.chain, call.tensor("x", x), *line, *settings, call.output())
    )


def reshape(x: T, shape: Axes, **options: Unpack[Placement]) -> T:
    """One extent may be -1."""
    call: Call[T] = Call(Placement, options, x)
    return call.result(_core.reshape(call.chain, call.tensor("x", x), checked("shape", shape)))


def squeeze(x: T, axis: Axes = (), **options: Unpack[Placement]) -> T:
    """Drops these axes, or if there are none every axis of extent 1."""
    call: Call[T] = Call(Placement, options, x)
    return call.result(_core.squeeze(call.chain, call.tensor("x", x), checked("axis", axis)))


def transpose(x: T, axes: Axes, **options: Unpack[Placement]) -> T:
    """Axis i of the result is axes[i] of x."""
    call: Call[T] = Call(Placement, options, x)
    return call.result(_core.transpose(call.chain, call.tensor("x", x), checked("axes", axes)))


def concat(parts: Sequence[T], axis: int = 0, **options: Unpack[Placement]) -> T:
    """Joins tensors of one dtype and word length."""
    call: Call[T] = Call(Placement, options, *parts)
    tensors = [call.tensor("a part", part) for part in parts]
    return call.result(_core.concat(call.chain, tensors, whole("axis", axis)))


def slice(
    x: T,
    start: int | None = None,
    stop: int | None = None,
    step: int | None = None,
    *,
    axis: int = 0,
    **options: Unpack[Placement],
) -> T:
    """x[start:stop:step] along one axis."""
    call: Call[T] = Call(Placement, options, x)
    step = 1 if step is None else whole("step", step)
    far_end = 2**31 if step > 0 else -(2**31)
    start = -far_end if start is None else whole("start", start)
    stop = far_end if stop is None else whole("stop", stop)
    return call.result(
        _core.slice(call.chain, call.tensor("x", x), whole("axis", axis), start, stop, step)
    )


def take(x: T, indices: Axes, axis: int = 0, **options: Unpack[Placement]) -> T:
    """The slices of x at these indices, which may repeat."""
    call: Call[T] = Call(Placement, options, x)
    picks = checked("indices", indices)
    return call.result(_core.take(call.chain, call.tensor("x", x), picks, whole("axis", axis)))


def pad(x: T, before: Axes, after: Axes, fill: int = 0, **options: Unpack[Placement]) -> T:
    """Adds so many slices of the mantissa `fill` before and after each axis."""
    call: Call[T] = Call(Placement, options, x)
    frame = checked("before", before), checked("after", after), whole("fill", fill)
    return call.result(_core.pad(call.chain, call.tensor("x", x), *frame))


def to_nc1hwc0(x: T, layout: Layout = "nchw", c0: int = 16, **options: Unpack[Placement]) -> T:
    """[N, ceil(C / c0), H, W, c0], with zeros in the spare channels."""
    call: Call[T] = Call(Placement, options, x)
    return call.result(
        _core.to_nc1hwc0(
            call.chain, call.tensor("x", x), checked("layout", layout), checked("c0", c0)
        )
    )


def from_nc1hwc0(x: T, channels: int, layout: Layout = "nchw", **options: Unpack[Placement]) -> T:
    """The reverse of to_nc1hwc0."""
    call: Call[T] = Call(Placement, options, x)
    return call.result(
        _core.from_nc1hwc0(
            call.chain,
            call.tensor("x", x),
            checked("channels", channels),
            checked("layout", layout),
        )
    )
