"""Elementwise functions, reductions and searches."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from tfkiln import _array_ops, _signatures, dtypes, raw_ops
from tfkiln._tensor import Tensor, TensorLike, convert, first_operand
from tfkiln.dtypes import DTypeLike

__all__ = [
    "abs",
    "acos",
    "acosh",
    "add",
    "add_n",
    "argmax",
    "argmin",
    "argsort",
    "asin",
    "asinh",
    "atan",
    "atan2",
    "atanh",
    "ceil",
    "clip_by_value",
    "complex",
    "conj",
    "cos",
    "cosh",
    "count_nonzero",
    "cumprod",
    "cumsum",
    "digamma",
    "divide",
    "divide_no_nan",
    "equal",
    "erf",
    "erfc",
    "erfinv",
    "exp",
    "expm1",
    "floor",
    "floordiv",
    "floormod",
    "greater",
    "greater_equal",
    "imag",
    "is_finite",
    "is_inf",
    "is_nan",
    "l2_normalize",
    "less",
    "less_equal",
    "lgamma",
    "log",
    "log1p",
    "log_sigmoid",
    "logical_and",
    "logical_not",
    "logical_or",
    "logical_xor",
    "maximum",
    "minimum",
    "mod",
    "multiply",
    "multiply_no_nan",
    "negative",
    "not_equal",
    "pow",
    "real",
    "reciprocal",
    "reduce_all",
    "reduce_any",
    "reduce_euclidean_norm",
    "reduce_logsumexp",
    "reduce_max",
    "reduce_mean",
    "reduce_min",
    "reduce_prod",
    "reduce_std",
    "reduce_sum",
    "reduce_variance",
    "rint",
    "round",
    "rsqrt",
    "segment_sum",
    "sigmoid",
    "sign",
    "sin",
    "sinh",
    "softplus",
    "sort",
    "sqrt",
    "square",
    "squared_difference",
    "subtract",
    "tan",
    "tanh",
    "top_k",
    "truediv",
    "unsorted_segment_sum",
    "xdivy",
    "xlog1py",
    "xlogy",
]

acos = _signatures.unary(raw_ops.Acos)
acosh = _signatures.unary(raw_ops.Acosh)
asin = _signatures.unary(raw_ops.Asin)
asinh = _signatures.unary(raw_ops.Asinh)
atan = _signatures.unary(raw_ops.Atan)
atanh = _signatures.unary(raw_ops.Atanh)
ceil = _signatures.unary(raw_ops.Ceil)
cos = _signatures.unary(raw_ops.Cos)
cosh = _signatures.unary(raw_ops.Cosh)
digamma = _signatures.unary(raw_ops.Digamma)
erf = _signatures.unary(raw_ops.Erf)
erfc = _signatures.unary(raw_ops.Erfc)
erfinv = _signatures.unary(raw_ops.Erfinv)
exp = _signatures.unary(raw_ops.Exp)
expm1 = _signatures.unary(raw_ops.Expm1)
floor = _signatures.unary(raw_ops.Floor)
is_finite = _signatures.unary(raw_ops.IsFinite)
is_inf = _signatures.unary(raw_ops.IsInf)
is_nan = _signatures.unary(raw_ops.IsNan)
lgamma = _signatures.unary(raw_ops.Lgamma)
log = _signatures.unary(raw_ops.Log)
log1p = _signatures.unary(raw_ops.Log1p)
logical_not = _signatures.unary(raw_ops.LogicalNot)
negative = _signatures.unary(raw_ops.Neg)
reciprocal = _signatures.unary(raw_ops.Reciprocal)
rint = _signatures.unary(raw_ops.Rint)
round = _signatures.unary(raw_ops.Round)
rsqrt = _signatures.unary(raw_ops.Rsqrt)
sigmoid = _signatures.unary(raw_ops.Sigmoid)
sign = _signatures.unary(raw_ops.Sign)
sin = _signatures.unary(raw_ops.Sin)
sinh = _signatures.unary(raw_ops.Sinh)
sqrt = _signatures.unary(raw_ops.Sqrt)
square = _signatures.unary(raw_ops.Square)
tan = _signatures.unary(raw_ops.Tan)
tanh = _signatures.unary(raw_ops.Tanh)

divide_no_nan = _signatures.binary(raw_ops.DivNoNan)
equal = _signatures.binary(raw_ops.Equal)
floordiv = _signatures.binary(raw_ops.FloorDiv)
floormod = _signatures.binary(raw_ops.FloorMod)
greater = _signatures.binary(raw_ops.Greater)
greater_equal = _signatures.binary(raw_ops.GreaterEqual)
less = _signatures.binary(raw_ops.Less)
less_equal = _signatures.binary(raw_ops.LessEqual)
logical_and = _signatures.binary(raw_ops.LogicalAnd)
logical_or = _signatures.binary(raw_ops.LogicalOr)
logical_xor = _signatures.binary(raw_ops.NotEqual)
maximum = _signatures.binary(raw_ops.Maximum)
minimum = _signatures.binary(raw_ops.Minimum)
mod = _signatures.binary(raw_ops.FloorMod)
multiply = _signatures.binary(raw_ops.Mul)
multiply_no_nan = _signatures.binary(raw_ops.MulNoNan)
not_equal = _signatures.binary(raw_ops.NotEqual)
pow = _signatures.binary(raw_ops.Pow)
squared_difference = _signatures.binary(raw_ops.SquaredDifference)
subtract = _signatures.binary(raw_ops.Sub)
xdivy = _signatures.binary(raw_ops.Xdivy)
xlog1py = _signatures.binary(raw_ops.Xlog1py)
xlogy = _signatures.binary(raw_ops.Xlogy)

reduce_all = _signatures.reduction(raw_ops.All)
reduce_any = _signatures.reduction(raw_ops.Any)
reduce_euclidean_norm = _signatures.reduction(raw_ops.EuclideanNorm)
reduce_max = _signatures.reduction(raw_ops.Max)
reduce_mean = _signatures.reduction(raw_ops.Mean)
reduce_min = _signatures.reduction(raw_ops.Min)
reduce_prod = _signatures.reduction(raw_ops.Prod)
reduce_sum = _signatures.reduction(raw_ops.Sum)

cumprod = _signatures.scan(raw_ops.Cumprod)
cumsum = _signatures.scan(raw_ops.Cumsum)
softplus = _signatures.activation(raw_ops.Softplus)


def _pair(x: TensorLike, y: TensorLike) -> tuple[Tensor, Tensor]:
    """Both as tensors. A Python value takes the dtype of the other."""
    leader = first_operand([x, y])
    if leader is None:
        x = leader = convert(x)
    return convert(x, leader.dtype, leader._owner), convert(y, leader.dtype, leader._owner)


def _named(result: Tensor, name: str | None) -> Tensor:
    return result if name is None or result._output.has_value else _array_ops.identity(result, name)


# Elementwise


def add(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """x + y, for numbers or strings."""
    if type(x) is not Tensor or type(y) is not Tensor:
        x, y = _pair(x, y)
    if name is None:
        return x + y  # type: ignore[no-any-return]
    return (raw_ops.Add if x.dtype is dtypes.string else raw_ops.AddV2)(x=x, y=y, name=name)


def add_n(inputs: Sequence[TensorLike], name: str | None = None) -> Tensor:
    return raw_ops.AddN(inputs=inputs, name=name)


def divide(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """x / y. Integers give floats."""
    dividend, divisor = _pair(x, y)
    return _named(dividend / divisor, name)


truediv = divide


def abs(x: TensorLike, name: str | None = None) -> Tensor:
    return convert(x)._absolute(name)


def atan2(y: TensorLike, x: TensorLike, name: str | None = None) -> Tensor:
    return raw_ops.Atan2(y=y, x=x, name=name)


def log_sigmoid(x: TensorLike, name: str | None = None) -> Tensor:
    return negative(softplus(negative(x)), name)


def clip_by_value(
    t: TensorLike, clip_value_min: TensorLike, clip_value_max: TensorLike, name: str | None = None
) -> Tensor:
    return maximum(minimum(convert(t), clip_value_max), clip_value_min, name)


# Complex numbers


def complex(real: TensorLike, imag: TensorLike, name: str | None = None) -> Tensor:
    real, imag = _pair(real, imag)
    dtype = dtypes.complex128 if real.dtype is dtypes.float64 else dtypes.complex64
    return raw_ops.Complex(real=real, imag=imag, Tout=dtype, name=name)


def real(input: TensorLike, name: str | None = None) -> Tensor:
    x = convert(input)
    return raw_ops.Real(input=x, Tout=x.dtype.real_dtype, name=name) if x.dtype.is_complex else x


def imag(input: TensorLike, name: str | None = None) -> Tensor:
    x = convert(input)
    if x.dtype.is_complex:
        return raw_ops.Imag(input=x, Tout=x.dtype.real_dtype, name=name)
    return raw_ops.ZerosLike(x=x, name=name)


def conj(x: TensorLike, name: str | None = None) -> Tensor:
    tensor = convert(x)
    return raw_ops.Conj(input=tensor, name=name) if tensor.dtype.is_complex else tensor


# Reductions


def reduce_variance(
    input_tensor: TensorLike,
    axis: TensorLike = None,
    keepdims: bool = False,
    name: str | None = None,
) -> Tensor:
    x = convert(input_tensor)
    if not (x.dtype.is_floating or x.dtype.is_complex):
        raise TypeError(f"the variance needs real or complex numbers, not {x.dtype.name}")
    deviations = x - reduce_mean(x, axis, keepdims=True)
    return reduce_mean(real(deviations * conj(deviations)), axis, keepdims, name)


def reduce_std(
    input_tensor: TensorLike,
    axis: TensorLike = None,
    keepdims: bool = False,
    name: str | None = None,
) -> Tensor:
    return sqrt(reduce_variance(input_tensor, axis, keepdims), name)


def reduce_logsumexp(
    input_tensor: TensorLike,
    axis: TensorLike = None,
    keepdims: bool = False,
    name: str | None = None,
) -> Tensor:
    x = convert(input_tensor)
    greatest = reduce_max(x, axis, keepdims=True)
    shift = _array_ops.stop_gradient(_array_ops.where(is_finite(greatest), greatest, 0))
    logarithm = log(reduce_sum(exp(x - shift), axis, keepdims))
    return add(logarithm, shift if keepdims else reduce_sum(shift, axis), name)


def count_nonzero(
    input: TensorLike,
    axis: TensorLike = None,
    keepdims: bool = False,
    dtype: DTypeLike = dtypes.int64,
    name: str | None = None,
) -> Tensor:
    x = convert(input)
    flags = _array_ops.cast(not_equal(x, _array_ops.zeros_like(x)), dtypes.int64)
    return _array_ops.cast(reduce_sum(flags, axis, keepdims, name), dtype)


def l2_normalize(
    x: TensorLike, axis: TensorLike = None, epsilon: float = 1e-12, name: str | None = None
) -> Tensor:
    tensor = convert(x)
    squares = reduce_sum(real(tensor * conj(tensor)), axis, keepdims=True)
    return multiply(tensor, _array_ops.cast(rsqrt(maximum(squares, epsilon)), tensor.dtype), name)


def segment_sum(data: TensorLike, segment_ids: TensorLike, name: str | None = None) -> Tensor:
    return raw_ops.SegmentSum(data=data, segment_ids=segment_ids, name=name)


def unsorted_segment_sum(
    data: TensorLike, segment_ids: TensorLike, num_segments: TensorLike, name: str | None = None
) -> Tensor:
    return raw_ops.UnsortedSegmentSum(
        data=data, segment_ids=segment_ids, num_segments=num_segments, name=name
    )


# Searches


def argmax(
    input: TensorLike,
    axis: TensorLike = None,
    output_type: DTypeLike = dtypes.int64,
    name: str | None = None,
) -> Tensor:
    """The first index of the greatest element along `axis`, which is 0 by default."""
    dimension = 0 if axis is None else axis
    return raw_ops.ArgMax(input=input, dimension=dimension, output_type=output_type, name=name)


def argmin(
    input: TensorLike,
    axis: TensorLike = None,
    output_type: DTypeLike = dtypes.int64,
    name: str | None = None,
) -> Tensor:
    dimension = 0 if axis is None else axis
    return raw_ops.ArgMin(input=input, dimension=dimension, output_type=output_type, name=name)


def top_k(
    input: TensorLike, k: TensorLike = 1, sorted: bool = True, *, name: str | None = None
) -> Any:
    """The `values` and `indices` of the greatest elements along the last axis."""
    return raw_ops.TopKV2(input=input, k=k, sorted=sorted, name=name)


def _sorted(values: TensorLike, axis: int, direction: str, part: int) -> Tensor:
    """The sorted values, or their indices, by way of `top_k`."""
    if direction not in ("ASCENDING", "DESCENDING"):
        raise ValueError(f"the direction is ASCENDING or DESCENDING, not {direction}")
    x = convert(values)
    order = None
    if axis != -1:
        order = list(range(len(x.shape)))
        order[axis], order[-1] = order[-1], order[axis]
        x = _array_ops.transpose(x, order)

    count = _array_ops.shape(x)[-1]
    if direction == "DESCENDING":
        result: Tensor = top_k(x, count)[part]
    else:
        # Reversing twice keeps equal values in order, and puts NaN last.
        result = raw_ops.ReverseV2(tensor=x, axis=[-1])
        result = raw_ops.ReverseV2(tensor=top_k(result, count)[part], axis=[-1])
        result = count - 1 - result if part else result
    return result if order is None else _array_ops.transpose(result, order)


def sort(
    values: TensorLike, axis: int = -1, direction: str = "ASCENDING", name: str | None = None
) -> Tensor:
    return _named(_sorted(values, axis, direction, 0), name)


def argsort(
    values: TensorLike,
    axis: int = -1,
    direction: str = "ASCENDING",
    stable: bool = False,
    name: str | None = None,
) -> Tensor:
    """The indices that would sort `values`. Equal ones always keep their order."""
    return _named(_sorted(values, axis, direction, 1), name)
