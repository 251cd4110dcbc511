"""Learning rates that change with the step, by the formulas of Keras."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from math import pi

from tfkiln import dtypes, math
from tfkiln._array_ops import cast, where
from tfkiln._tensor import Tensor, TensorLike, convert

__all__ = [
    "CosineDecay",
    "ExponentialDecay",
    "InverseTimeDecay",
    "LearningRateSchedule",
    "PiecewiseConstantDecay",
    "PolynomialDecay",
]


class LearningRateSchedule:
    """A base class. A schedule is called with the number of steps so far."""

    def __call__(self, step: TensorLike) -> Tensor:
        raise NotImplementedError


def _real(step: TensorLike) -> Tensor:
    return cast(step, dtypes.float32)


@dataclasses.dataclass
class _Stepped(LearningRateSchedule):
    initial_learning_rate: float
    decay_steps: float
    decay_rate: float
    staircase: bool = False
    name: str | None = None

    def _periods(self, step: TensorLike) -> Tensor:
        periods = _real(step) / self.decay_steps
        return math.floor(periods) if self.staircase else periods


class ExponentialDecay(_Stepped):
    def __call__(self, step: TensorLike) -> Tensor:
        return self.initial_learning_rate * self.decay_rate ** self._periods(step)


class InverseTimeDecay(_Stepped):
    def __call__(self, step: TensorLike) -> Tensor:
        return self.initial_learning_rate / (1 + self.decay_rate * self._periods(step))


@dataclasses.dataclass
class PiecewiseConstantDecay(LearningRateSchedule):
    """Each value holds up to and including its boundary, and the last after them all."""

    boundaries: Sequence[float]
    values: Sequence[float]
    name: str | None = None

    def __post_init__(self) -> None:
        if len(self.values) != len(self.boundaries) + 1:
            raise ValueError("there must be one more value than there are boundaries")

    def __call__(self, step: TensorLike) -> Tensor:
        rate = convert(self.values[-1], dtypes.float32)
        for boundary, value in reversed(list(zip(self.boundaries, self.values, strict=False))):
            rate = where(cast(step, dtypes.float64) <= boundary, float(value), rate)
        return rate


@dataclasses.dataclass
class PolynomialDecay(LearningRateSchedule):
    initial_learning_rate: float
    decay_steps: float
    end_learning_rate: float = 0.0001
    power: float = 1.0
    cycle: bool = False
    name: str | None = None

    def __call__(self, step: TensorLike) -> Tensor:
        done = _real(step) / self.decay_steps
        done = done / math.maximum(math.ceil(done), 1) if self.cycle else math.minimum(done, 1)
        span = self.initial_learning_rate - self.end_learning_rate
        return span * (1 - done) ** self.power + self.end_learning_rate


@dataclasses.dataclass
class CosineDecay(LearningRateSchedule):
    initial_learning_rate: float
    decay_steps: float
    alpha: float = 0.0
    name: str | None = None
    warmup_target: float | None = None
    warmup_steps: int = 0

    def __call__(self, step: TensorLike) -> Tensor:
        def decayed(peak: float, steps: Tensor) -> Tensor:
            cosine = 0.5 * (1 + math.cos(pi * math.minimum(steps / self.decay_steps, 1)))
            return peak * ((1 - self.alpha) * cosine + self.alpha)

        steps, start = _real(step), self.initial_learning_rate
        if self.warmup_target is None:
            return decayed(start, steps)
        rising = start + (self.warmup_target - start) * steps / self.warmup_steps
        return where(
            steps < self.warmup_steps,
            rising,
            decayed(self.warmup_target, steps - self.warmup_steps),
        )
