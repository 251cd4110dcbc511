"""Functions from a shape and a dtype to a variable's first value."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

from tfkiln import _array_ops, random
from tfkiln._tensor import Tensor, TensorLike, constant
from tfkiln.dtypes import DType

Initializer = Callable[[Sequence[int], DType], Tensor]


def zeros_initializer() -> Initializer:
    return _array_ops.zeros


def ones_initializer() -> Initializer:
    return _array_ops.ones


def constant_initializer(value: TensorLike = 0) -> Initializer:
    return lambda shape, dtype: constant(value, dtype, shape)


def random_normal_initializer(
    mean: float = 0.0, stddev: float = 1.0, seed: int | None = None
) -> Initializer:
    return lambda shape, dtype: random.normal(shape, mean, stddev, dtype, seed)


def truncated_normal_initializer(
    mean: float = 0.0, stddev: float = 1.0, seed: int | None = None
) -> Initializer:
    return lambda shape, dtype: random.truncated_normal(shape, mean, stddev, dtype, seed)


def random_uniform_initializer(
    minval: float = 0, maxval: float | None = None, seed: int | None = None
) -> Initializer:
    return lambda shape, dtype: random.uniform(shape, minval, maxval, dtype, seed)


def glorot_uniform_initializer(seed: int | None = None) -> Initializer:
    def initialize(shape: Sequence[int], dtype: DType) -> Tensor:
        sides = [1, 1] if not shape else [shape[0]] * 2 if len(shape) == 1 else shape
        limit = math.sqrt(6 / max(math.prod(sides[:-2]) * sum(sides[-2:]), 2))
        return random.uniform(shape, -limit, limit, dtype, seed)

    return initialize
