"""Random numbers whose state is a variable. They are TensorFlow's, with its Philox algorithm."""

from __future__ import annotations

import functools
import os
from typing import Any

import numpy as np

from tfkiln import _context, dtypes, raw_ops
from tfkiln._array_ops import bitcast, cast
from tfkiln._module import Module
from tfkiln._random_ops import _PHILOX, _scale, _uniform
from tfkiln._tensor import Tensor, TensorLike, convert
from tfkiln._variable import Variable
from tfkiln.dtypes import DTypeLike

# Two words of counter, and then the key.
_WORDS = 3


def _state_from(seed: TensorLike) -> Any:
    if isinstance(seed, int):
        words = [seed >> 64 * i for i in range(_WORDS)]
    else:
        words = ([0] * _WORDS + np.ravel(seed).tolist()[:_WORDS])[-_WORDS:]
    return np.array([word % 2**64 for word in words], np.uint64).view(np.int64)


class Generator(Module):
    """A stream of random numbers, which checkpoints and SavedModels keep."""

    algorithm = _PHILOX

    def __init__(
        self, copy_from: Generator | None = None, state: TensorLike = None, alg: Any = None
    ) -> None:
        if alg not in (None, "philox", "auto_select", _PHILOX):
            raise NotImplementedError(f"the only algorithm is 'philox', not {alg!r}")
        if copy_from is not None:
            state = copy_from.state.read_value()
        self._state_var = (
            state
            if isinstance(state, Variable)
            else Variable(state, False, name="StateVar", dtype=dtypes.int64)
        )

    @classmethod
    def from_state(cls, state: TensorLike, alg: Any) -> Generator:
        return cls(state=state, alg=alg)

    @classmethod
    def from_seed(cls, seed: TensorLike, alg: Any = None) -> Generator:
        return cls(state=_state_from(seed), alg=alg)

    @classmethod
    def from_non_deterministic_state(cls, alg: Any = None) -> Generator:
        return cls(state=np.frombuffer(os.urandom(8 * _WORDS), np.int64), alg=alg)

    @property
    def state(self) -> Variable:
        return self._state_var

    @property
    def key(self) -> Tensor:
        return self.state.read_value()[-1]

    def reset(self, state: TensorLike) -> None:
        self.state.assign(state)

    def reset_from_seed(self, seed: TensorLike) -> None:
        self.reset(_state_from(seed))

    def skip(self, delta: TensorLike) -> Tensor:
        """Moves on as a draw of `delta` numbers would, and gives the state before that."""
        return raw_ops.RngReadAndSkip(
            resource=self.state.handle, alg=_PHILOX, delta=cast(delta, dtypes.uint64)
        )

    def _draw(self, op: Any, shape: TensorLike, **arguments: Any) -> Tensor:
        sizes = convert(shape, None, None, dtypes.int32)
        state = bitcast(self.skip(raw_ops.Prod(input=sizes, axis=0)), dtypes.uint64)
        drawn: Tensor = op(shape=sizes, key=state[2:3], counter=state[:2], alg=_PHILOX, **arguments)
        return drawn

    def normal(
        self,
        shape: TensorLike,
        mean: TensorLike = 0.0,
        stddev: TensorLike = 1.0,
        dtype: DTypeLike = dtypes.float32,
        name: str | None = None,
    ) -> Tensor:
        return _scale(
            self._draw(raw_ops.StatelessRandomNormalV2, shape, dtype=dtype), mean, stddev, name
        )

    def truncated_normal(
        self,
        shape: TensorLike,
        mean: TensorLike = 0.0,
        stddev: TensorLike = 1.0,
        dtype: DTypeLike = dtypes.float32,
        name: str | None = None,
    ) -> Tensor:
        return _scale(
            self._draw(raw_ops.StatelessTruncatedNormalV2, shape, dtype=dtype), mean, stddev, name
        )

    def uniform(
        self,
        shape: TensorLike,
        minval: TensorLike = 0,
        maxval: TensorLike = None,
        dtype: DTypeLike = dtypes.float32,
        name: str | None = None,
    ) -> Tensor:
        if minval is None and maxval is None:
            return self.uniform_full_int(shape, dtype, name)
        floats = functools.partial(self._draw, raw_ops.StatelessRandomUniformV2, shape)
        integers = functools.partial(self._draw, raw_ops.StatelessRandomUniformIntV2, shape)
        return _uniform(floats, integers, minval, maxval, dtype, name)

    def uniform_full_int(
        self, shape: TensorLike, dtype: DTypeLike = dtypes.uint64, name: str | None = None
    ) -> Tensor:
        return self._draw(raw_ops.StatelessRandomUniformFullIntV2, shape, dtype=dtype, name=name)

    def make_seeds(self, count: int = 1) -> Tensor:
        """Seeds for the stateless functions, as the columns of a matrix."""
        keys = self.uniform_full_int([count], dtypes.int64)
        return raw_ops.Pack(values=[keys, raw_ops.ZerosLike(x=keys)])

    def split(self, count: int = 1) -> list[Generator]:
        """New generators, whose streams are independent of this one's and of each other's."""
        with _context.init_scope():
            keys = self.uniform_full_int([count], dtypes.int64).numpy()
        return [Generator(state=np.array([0, 0, key], np.int64)) for key in keys]


_global: list[Generator] = []


def get_global_generator() -> Generator:
    if not _global:
        with _context.init_scope():
            _global.append(Generator.from_non_deterministic_state())
    return _global[0]


def set_global_generator(generator: Generator) -> None:
    _global[:] = [generator]
