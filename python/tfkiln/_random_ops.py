"""Random numbers. With seeds, eager code draws what TensorFlow draws."""

from __future__ import annotations

import random as _random
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from tfkiln import _context, dtypes, math, raw_ops
from tfkiln._tensor import Graph, Tensor, TensorLike, convert
from tfkiln.dtypes import DTypeLike, as_dtype

_LARGEST_SEED = 2**31 - 1
_PHILOX = 1


class _Seeding:
    seed: int | None = None
    # Gives seeds to the eager ops that have none.
    source = _random.Random()


def set_seed(seed: int | None) -> None:
    """Makes what follows repeatable. Inside a graph's block, it applies to that graph."""
    owner = _context.environment()
    if isinstance(owner, Graph):
        owner.seed = seed
        return
    _Seeding.seed = None if seed is None else int(seed)
    _Seeding.source = _random.Random(_Seeding.seed)
    _context.session().reset_random_streams()


def _seeds(seed: int | None) -> dict[str, Any]:
    """The attributes of an op that was given `seed`."""
    owner, trace = _context.environment(), _context.thread.trace
    overall = owner.seed if isinstance(owner, Graph) else _Seeding.seed
    if overall is None:
        if seed is None:
            return {}
        overall = 87654321
    elif seed is None:
        if isinstance(owner, Graph):
            seed = len(owner._operations())
        elif trace:
            seed, trace.random_ops = trace.random_ops, trace.random_ops + 1
        else:
            seed = _Seeding.source.randint(0, _LARGEST_SEED)
    first, second = overall % _LARGEST_SEED, seed % _LARGEST_SEED
    # Two zeros would stand for no seed.
    return {"seed": first, "seed2": second if first or second else _LARGEST_SEED}


def _draw(
    op: Callable[..., Tensor], keyed: Callable[..., Tensor], seed: int | None, **arguments: Any
) -> Tensor:
    seeds = _seeds(seed)
    if seed is not None or not seeds or not _context.executing_eagerly():
        return op(**arguments, **seeds)
    # These seeds serve once. As inputs, they give the same stream without a new compilation.
    key, counter = np.array([seeds["seed"]], np.uint64), np.array([0, seeds["seed2"]], np.uint64)
    return keyed(**arguments, key=key, counter=counter, alg=_PHILOX)


def _scale(samples: Tensor, offset: TensorLike, scale: TensorLike, name: str | None) -> Tensor:
    return math.add(samples * scale, offset, name)


def _uniform(
    floats: Callable[..., Tensor],
    integers: Callable[..., Tensor],
    minval: TensorLike,
    maxval: TensorLike,
    dtype: DTypeLike,
    name: str | None,
) -> Tensor:
    wanted = as_dtype(dtype)
    if maxval is None and wanted.is_integer:
        raise ValueError("uniform integers need a maxval")
    low, high = convert(minval, wanted), convert(1 if maxval is None else maxval, wanted)
    if wanted.is_integer:
        return integers(minval=low, maxval=high, name=name)
    return _scale(floats(dtype=wanted), low, high - low, name)


def uniform(
    shape: TensorLike,
    minval: TensorLike = 0,
    maxval: TensorLike = None,
    dtype: DTypeLike = dtypes.float32,
    seed: int | None = None,
    name: str | None = None,
) -> Tensor:
    """Floats or integers in [minval, maxval). For floats, `maxval` is 1 by default."""
    floats = partial(
        _draw, raw_ops.RandomUniform, raw_ops.StatelessRandomUniformV2, seed, shape=shape
    )
    integers = partial(
        _draw, raw_ops.RandomUniformInt, raw_ops.StatelessRandomUniformIntV2, seed, shape=shape
    )
    return _uniform(floats, integers, minval, maxval, dtype, name)


def normal(
    shape: TensorLike,
    mean: TensorLike = 0.0,
    stddev: TensorLike = 1.0,
    dtype: DTypeLike = dtypes.float32,
    seed: int | None = None,
    name: str | None = None,
) -> Tensor:
    ops = raw_ops.RandomStandardNormal, raw_ops.StatelessRandomNormalV2
    return _scale(_draw(*ops, seed, shape=shape, dtype=dtype), mean, stddev, name)


def truncated_normal(
    shape: TensorLike,
    mean: TensorLike = 0.0,
    stddev: TensorLike = 1.0,
    dtype: DTypeLike = dtypes.float32,
    seed: int | None = None,
    name: str | None = None,
) -> Tensor:
    """Normal, within two standard deviations of the mean."""
    ops = raw_ops.TruncatedNormal, raw_ops.StatelessTruncatedNormalV2
    return _scale(_draw(*ops, seed, shape=shape, dtype=dtype), mean, stddev, name)


def shuffle(value: TensorLike, seed: int | None = None, name: str | None = None) -> Tensor:
    return _draw(raw_ops.RandomShuffle, raw_ops.StatelessShuffle, seed, value=value, name=name)


def categorical(
    logits: TensorLike,
    num_samples: TensorLike,
    dtype: DTypeLike | None = None,
    seed: int | None = None,
    name: str | None = None,
) -> Tensor:
    """Classes, drawn by the softmax of each row of `logits`."""

    def keyed(key: Any, counter: Any, alg: int, **arguments: Any) -> Tensor:
        return raw_ops.StatelessMultinomial(seed=[int(key[0]), int(counter[1])], **arguments)

    arguments = {"logits": logits, "num_samples": num_samples, "output_dtype": dtype, "name": name}
    return _draw(raw_ops.Multinomial, keyed, seed, **arguments)


def stateless_uniform(
    shape: TensorLike,
    seed: TensorLike,
    minval: TensorLike = 0,
    maxval: TensorLike = None,
    dtype: DTypeLike = dtypes.float32,
    name: str | None = None,
) -> Tensor:
    """`uniform`, as a function of two integers."""
    floats = partial(raw_ops.StatelessRandomUniform, shape=shape, seed=seed)
    integers = partial(raw_ops.StatelessRandomUniformInt, shape=shape, seed=seed)
    return _uniform(floats, integers, minval, maxval, dtype, name)


def stateless_normal(
    shape: TensorLike,
    seed: TensorLike,
    mean: TensorLike = 0.0,
    stddev: TensorLike = 1.0,
    dtype: DTypeLike = dtypes.float32,
    name: str | None = None,
) -> Tensor:
    """`normal`, as a function of two integers."""
    samples = raw_ops.StatelessRandomNormal(shape=shape, seed=seed, dtype=dtype)
    return _scale(samples, mean, stddev, name)
