"""Activations, convolutions, pooling, normalisation and losses."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from tfkiln import _array_ops, _random_ops, _signatures, dtypes, math, raw_ops
from tfkiln._tensor import Tensor, TensorLike, convert
from tfkiln.math import l2_normalize, sigmoid, softplus, tanh, top_k

__all__ = [
    "avg_pool",
    "avg_pool2d",
    "batch_normalization",
    "bias_add",
    "conv1d",
    "conv2d",
    "conv2d_transpose",
    "depthwise_conv2d",
    "dropout",
    "elu",
    "embedding_lookup",
    "gelu",
    "l2_loss",
    "l2_normalize",
    "leaky_relu",
    "log_softmax",
    "max_pool",
    "max_pool2d",
    "moments",
    "relu",
    "relu6",
    "selu",
    "sigmoid",
    "sigmoid_cross_entropy_with_logits",
    "silu",
    "softmax",
    "softmax_cross_entropy_with_logits",
    "softplus",
    "softsign",
    "sparse_softmax_cross_entropy_with_logits",
    "swish",
    "tanh",
    "top_k",
]

Window = int | Sequence[int]
Padding = str | Sequence[Sequence[int]]

# Activations

elu = _signatures.activation(raw_ops.Elu)
relu = _signatures.activation(raw_ops.Relu)
relu6 = _signatures.activation(raw_ops.Relu6)
selu = _signatures.activation(raw_ops.Selu)
softsign = _signatures.activation(raw_ops.Softsign)


def leaky_relu(features: TensorLike, alpha: float = 0.2, name: str | None = None) -> Tensor:
    return raw_ops.LeakyRelu(features=features, alpha=alpha, name=name)


def silu(features: TensorLike, beta: TensorLike = 1.0) -> Tensor:
    x = convert(features)
    return x * sigmoid(x * beta)


swish = silu


def gelu(features: TensorLike, approximate: bool = False, name: str | None = None) -> Tensor:
    x = convert(features)
    if approximate:
        gate = 1 + tanh(0.7978845608028654 * (x + 0.044715 * x * x * x))
    else:
        gate = math.erfc(x * -0.7071067811865476)
    return math.multiply(0.5 * x, gate, name)


def softmax(logits: TensorLike, axis: int | None = None, name: str | None = None) -> Tensor:
    if axis in (None, -1):
        return raw_ops.Softmax(logits=logits, name=name)
    x = convert(logits)
    powers = math.exp(_below_greatest(x, axis))
    return _narrowed(powers / math.reduce_sum(powers, axis, keepdims=True), x, name)


def log_softmax(logits: TensorLike, axis: int | None = None, name: str | None = None) -> Tensor:
    if axis in (None, -1):
        return raw_ops.LogSoftmax(logits=logits, name=name)
    x = convert(logits)
    shifted = _below_greatest(x, axis)
    return _narrowed(shifted - math.log(math.reduce_sum(math.exp(shifted), axis, True)), x, name)


def _below_greatest(logits: Tensor, axis: int | None) -> Tensor:
    x = _widened(logits)
    return x - _array_ops.stop_gradient(math.reduce_max(x, axis, keepdims=True))


def _widened(x: Tensor) -> Tensor:
    is_half = x.dtype in (dtypes.float16, dtypes.bfloat16)
    return _array_ops.cast(x, dtypes.float32) if is_half else x


def _narrowed(result: Tensor, like: Tensor, name: str | None = None) -> Tensor:
    return math._named(_array_ops.cast(result, like.dtype), name)


# Layers


def bias_add(
    value: TensorLike, bias: TensorLike, data_format: str | None = None, name: str | None = None
) -> Tensor:
    layout = "NCHW" if (data_format or "").startswith("NC") else "NHWC"
    return raw_ops.BiasAdd(value=value, bias=bias, data_format=layout, name=name)


def embedding_lookup(params: TensorLike, ids: TensorLike, *, name: str | None = None) -> Tensor:
    if isinstance(params, list | tuple):
        raise NotImplementedError("`params` must be one tensor, not a list of partitions")
    return _array_ops.gather(params, ids, name=name)


def dropout(
    x: TensorLike,
    rate: TensorLike,
    noise_shape: TensorLike = None,
    seed: int | None = None,
    name: str | None = None,
) -> Tensor:
    """Zeroes each element with the probability `rate`, and scales up the rest."""
    tensor = convert(x)
    if isinstance(rate, int | float) and not 0 <= rate < 1:
        raise ValueError(f"the rate must be in [0, 1), unlike {rate}")
    sizes = _array_ops.shape(tensor) if noise_shape is None else noise_shape
    is_kept = _random_ops.uniform(sizes, dtype=tensor.dtype, seed=seed) >= rate
    return _array_ops.where(is_kept, tensor * (1 / (1 - rate)), 0, name)


def moments(
    x: TensorLike, axes: TensorLike, *, keepdims: bool = False, name: str | None = None
) -> tuple[Tensor, Tensor]:
    """The mean and the variance. Those of a half type are computed in float32."""
    given = convert(x)
    tensor = _widened(given)
    mean = math.reduce_mean(tensor, axes, keepdims=True)
    squares = math.squared_difference(tensor, _array_ops.stop_gradient(mean))
    variance = math.reduce_mean(squares, axes, keepdims)
    mean = mean if keepdims else math.reduce_sum(mean, axes)
    return _narrowed(mean, given), _narrowed(variance, given)


def batch_normalization(
    x: TensorLike,
    mean: TensorLike,
    variance: TensorLike,
    offset: TensorLike,
    scale: TensorLike,
    variance_epsilon: float,
    name: str | None = None,
) -> Tensor:
    """`offset` and `scale` may be None."""
    factor = math.rsqrt(convert(variance) + variance_epsilon)
    if scale is not None:
        factor *= scale
    shift = -(factor * mean) if offset is None else offset - factor * mean
    tensor = convert(x)
    dtype = tensor.dtype
    return math.add(tensor * _array_ops.cast(factor, dtype), _array_ops.cast(shift, dtype), name)


# Windows


def _per_axis(sizes: Window | None, data_format: str) -> list[int]:
    """One number for each axis of an image, given one, one for each spatial axis, or all."""
    given = list(_array_ops.as_sizes(1 if sizes is None else sizes))
    if len(given) == 4:
        return given
    if len(given) not in (1, 2):
        raise ValueError(f"expected 1, 2 or 4 numbers, but got {sizes}")
    spatial = [given[0], given[-1]]
    return [1, 1, *spatial] if data_format == "NCHW" else [1, *spatial, 1]


def _window(strides: Window, padding: Padding, data_format: str) -> dict[str, Any]:
    options: dict[str, Any] = {"strides": _per_axis(strides, data_format), "padding": padding}
    if not isinstance(padding, str):
        amounts = [amount for pair in padding for amount in pair]
        options.update(padding="EXPLICIT", explicit_paddings=amounts)
    return options | {"data_format": data_format}


def conv2d(
    input: TensorLike,
    filters: TensorLike,
    strides: Window,
    padding: Padding,
    data_format: str = "NHWC",
    dilations: Window | None = None,
    name: str | None = None,
) -> Tensor:
    """`padding` is "SAME", "VALID", or the amounts before and after each axis."""
    options = _window(strides, padding, data_format)
    rates = _per_axis(dilations, data_format)
    return raw_ops.Conv2D(input=input, filter=filters, dilations=rates, name=name, **options)


def depthwise_conv2d(
    input: TensorLike,
    filter: TensorLike,
    strides: Window,
    padding: Padding,
    data_format: str | None = None,
    dilations: Window | None = None,
    name: str | None = None,
) -> Tensor:
    layout = data_format or "NHWC"
    options = _window(strides, padding, layout)
    options["dilations"] = _per_axis(dilations, layout)
    return raw_ops.DepthwiseConv2dNative(input=input, filter=filter, name=name, **options)


def conv2d_transpose(
    input: TensorLike,
    filters: TensorLike,
    output_shape: TensorLike,
    strides: Window,
    padding: Padding = "SAME",
    data_format: str = "NHWC",
    dilations: Window | None = None,
    name: str | None = None,
) -> Tensor:
    return raw_ops.Conv2DBackpropInput(
        input_sizes=output_shape,
        filter=filters,
        out_backprop=input,
        dilations=_per_axis(dilations, data_format),
        name=name,
        **_window(strides, padding, data_format),
    )


def conv1d(
    input: TensorLike,
    filters: TensorLike,
    stride: int,
    padding: str,
    data_format: str = "NWC",
    dilations: int | None = None,
    name: str | None = None,
) -> Tensor:
    if data_format not in ("NWC", "NCW"):
        raise ValueError(f"the data format is NWC or NCW, not {data_format}")
    axis, layout = (1, "NHWC") if data_format == "NWC" else (2, "NCHW")
    image, kernel = _array_ops.expand_dims(input, axis), _array_ops.expand_dims(filters, 0)
    result = conv2d(image, kernel, [1, stride], padding, layout, [1, dilations or 1])
    return _array_ops.squeeze(result, axis, name)


def max_pool2d(
    input: TensorLike,
    ksize: Window,
    strides: Window,
    padding: Padding,
    data_format: str = "NHWC",
    name: str | None = None,
) -> Tensor:
    options = _window(strides, padding, data_format)
    return raw_ops.MaxPool(input=input, ksize=_per_axis(ksize, data_format), name=name, **options)


def avg_pool2d(
    input: TensorLike,
    ksize: Window,
    strides: Window,
    padding: str,
    data_format: str = "NHWC",
    name: str | None = None,
) -> Tensor:
    options = _window(strides, padding, data_format)
    return raw_ops.AvgPool(value=input, ksize=_per_axis(ksize, data_format), name=name, **options)


max_pool = max_pool2d
avg_pool = avg_pool2d

# Losses


def l2_loss(t: TensorLike, name: str | None = None) -> Tensor:
    return raw_ops.L2Loss(t=t, name=name)


def softmax_cross_entropy_with_logits(
    labels: TensorLike, logits: TensorLike, axis: int = -1, name: str | None = None
) -> Tensor:
    """The gradient of `logits` is their softmax less `labels`, whatever those add up to."""
    given = convert(logits)
    scores = _widened(given)
    weights = _array_ops.cast(convert(labels, hint=scores.dtype), scores.dtype)
    if axis != -1:
        scores, weights = _move_to_end(scores, axis), _move_to_end(weights, axis)
    op = raw_ops.SoftmaxCrossEntropyWithLogits
    losses = op(features=_as_matrix(scores), labels=_as_matrix(weights)).loss
    if scores.shape.rank != 2:
        losses = _array_ops.reshape(losses, _array_ops.shape(scores)[:-1])
    return _narrowed(losses, given, name)


def _move_to_end(x: Tensor, axis: int) -> Tensor:
    axes = convert(_array_ops.axes_of(x), None, x._owner)
    order = _array_ops.concat([axes[:axis], axes[axis + 1 :], axes[axis][None]], 0)
    return _array_ops.transpose(x, order)


def _as_matrix(x: Tensor) -> Tensor:
    if x.shape.rank == 2:
        return x
    sizes = _array_ops.shape(x)
    return _array_ops.reshape(x, [math.reduce_prod(sizes[:-1]), sizes[-1]])


def sparse_softmax_cross_entropy_with_logits(
    labels: TensorLike, logits: TensorLike, name: str | None = None
) -> Tensor:
    """`labels` has a class for each vector along the last axis of `logits`."""
    scores = convert(logits)
    classes = convert(labels, None, scores._owner)
    op = raw_ops.SparseSoftmaxCrossEntropyWithLogits
    scores.shape[:-1].assert_is_compatible_with(classes.shape)
    if scores.shape.rank == 2:
        return op(features=scores, labels=classes, name=name).loss
    sizes = _array_ops.shape(scores)
    if not (scores.shape[:-1].is_fully_defined() and classes.shape.is_fully_defined()):
        given = _array_ops.shape(classes)
        raw_ops.Assert(
            condition=math.reduce_all(sizes[:-1] == given),
            data=["the shapes of the labels and the logits do not match", given, sizes],
        )
    rows = _array_ops.reshape(scores, [_array_ops.size(classes), sizes[-1]])
    losses = op(features=rows, labels=_array_ops.reshape(classes, [-1])).loss
    return _array_ops.reshape(losses, sizes[:-1], name)


def sigmoid_cross_entropy_with_logits(
    labels: TensorLike, logits: TensorLike, name: str | None = None
) -> Tensor:
    x = convert(logits)
    targets = convert(labels, x.dtype, x._owner)
    x.shape.assert_is_compatible_with(targets.shape)
    # Unlike `abs` and `relu`, selections give the right gradient at zero.
    is_positive = x >= 0
    tail = math.log1p(math.exp(_array_ops.where(is_positive, -x, x)))
    return math.add(_array_ops.where(is_positive, x, 0) - x * targets, tail, name)
