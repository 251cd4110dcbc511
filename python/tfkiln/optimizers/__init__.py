"""Optimisers, with the formulas and defaults of Keras."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, ClassVar

from tfkiln import _context, _native, _slices, _watch, dtypes, errors, raw_ops
from tfkiln._tensor import TensorLike
from tfkiln._variable import Variable
from tfkiln.optimizers import schedules

Rate = float | Callable[..., TensorLike]

__all__ = ["SGD", "Adagrad", "Adam", "AdamW", "Optimizer", "RMSprop", "schedules"]


class Optimizer:
    """Updates variables by their gradients, eagerly or in a `tf.function`."""

    # The attribute in which Keras lists each kind of slot.
    _KERAS_LISTS: ClassVar[dict[str, str]] = {}

    # Whether Keras creates one kind of slot for all the variables, and then the next.
    _KERAS_GROUPS_SLOTS = False

    def __init__(
        self,
        create: Callable[..., _native.Optimizer],
        learning_rate: Rate,
        *settings: Any,
        weight_decay: float | None = None,
        clipnorm: float | None = None,
        clipvalue: float | None = None,
        global_clipnorm: float | None = None,
        name: str | None = None,
    ) -> None:
        """`learning_rate` may be a schedule, or a function of no arguments."""
        self._owner = _context.session()
        self._schedule = learning_rate if callable(learning_rate) else None
        rate = 0.0 if callable(learning_rate) else float(learning_rate)
        step = tuple(float(x or 0) for x in (weight_decay, clipnorm, clipvalue, global_clipnorm))
        try:
            self._native = create(self._owner, step, rate, *settings)
        except errors.InvalidArgumentError as error:
            raise ValueError(error.message) from None
        self._iterations, self._learning_rate = (
            Variable._wrap(x, self._owner) for x in self._native.variables()
        )
        # By id, the variables that it has been given, in their order, and those that have slots.
        self._given: dict[int, Variable] = {}
        self._trained: dict[int, Variable] = {}
        # A slot is the same object each time, so that a restore can tell which it has filled.
        self._held: dict[int, Variable] = {}

    @property
    def iterations(self) -> Variable:
        return self._iterations

    @property
    def learning_rate(self) -> Any:
        """A variable, setting which affects the traces that exist already, or a schedule's rate."""
        if self._schedule is None:
            return self._learning_rate
        takes_step = isinstance(self._schedule, schedules.LearningRateSchedule)
        rate = self._schedule(self._iterations) if takes_step else self._schedule()
        return raw_ops.Cast(x=rate, DstT=dtypes.float32)

    @learning_rate.setter
    def learning_rate(self, value: TensorLike) -> None:
        if self._schedule:
            raise TypeError("the learning rate follows a schedule, so it cannot be set")
        self._learning_rate.assign(value)

    def _counters(self) -> dict[str, Variable]:
        """What it keeps besides slots."""
        rate = {} if self._schedule else {"learning_rate": self._learning_rate}
        return {"iterations": self._iterations, **rate}

    @property
    def variables(self) -> list[Variable]:
        """`iterations`, `learning_rate`, and what it keeps for each variable so far."""
        slots = [Variable._wrap(native, self._owner) for native in self._native.variables()[2:]]
        return [*self._counters().values(), *slots]

    def build(self, var_list: Iterable[Variable]) -> None:
        """Creates the slots of these variables now, rather than in their first step."""
        variables = list(var_list)
        self._note(variables)
        try:
            for variable in variables:
                self._slots(variable)
        except errors.InvalidArgumentError as error:
            raise ValueError(error.message) from None

    def apply_gradients(self, grads_and_vars: Iterable[tuple[TensorLike, Variable]]) -> Variable:
        """Takes one step, and returns `iterations`. A gradient may be None."""
        pairs = list(grads_and_vars)
        if not all(isinstance(variable, Variable) for _, variable in pairs):
            raise TypeError("expected pairs of a gradient and a variable")
        self._note(variable for _, variable in pairs)
        gradients = [
            None if gradient is None else _slices.to_native(gradient, variable)
            for gradient, variable in pairs
        ]
        if self._schedule:
            self._learning_rate.assign(self.learning_rate)
        try:
            self._native.apply_gradients(gradients, [variable._native for _, variable in pairs])
        except errors.InvalidArgumentError as error:
            raise ValueError(error.message) from None
        self._trained.update((id(v), v) for gradient, v in pairs if gradient is not None)
        return self._iterations

    def apply(self, grads: Iterable[TensorLike], trainable_variables: Iterable[Variable]) -> None:
        self.apply_gradients(zip(grads, trainable_variables, strict=True))

    def _note(self, variables: Iterable[Variable]) -> None:
        new = []
        for v in variables:
            if id(v) not in self._given and v.dtype.is_floating and v._owner is self._owner:
                new.append((len(self._given), v))
                self._given[id(v)] = v
        if new:
            _watch.announce(self, new)

    def _slots(self, variable: Variable) -> dict[str, Variable]:
        natives = self._native.slots(variable._native)
        slots = {name: Variable._wrap(native, self._owner) for name, native in natives.items()}
        self._trained[id(variable)] = variable
        self._held.update((id(slot), slot) for slot in slots.values())
        return slots


class SGD(Optimizer):
    """Gradient descent, with optional momentum."""

    _KERAS_LISTS: ClassVar = {"momentum": "momentums"}

    def __init__(
        self,
        learning_rate: Rate = 0.01,
        momentum: float = 0.0,
        nesterov: bool = False,
        **options: Any,
    ) -> None:
        super().__init__(_native.SGD, learning_rate, float(momentum), bool(nesterov), **options)


class Adam(Optimizer):
    """Kingma and Ba's method."""

    _KERAS_LISTS: ClassVar = {"momentum": "_momentums", "velocity": "_velocities"}

    def __init__(
        self,
        learning_rate: Rate = 0.001,
        beta_1: float = 0.9,
        beta_2: float = 0.999,
        epsilon: float = 1e-7,
        **options: Any,
    ) -> None:
        super().__init__(
            _native.Adam, learning_rate, *map(float, (beta_1, beta_2, epsilon)), **options
        )


class AdamW(Adam):
    """Adam, with weight decay."""

    def __init__(
        self, learning_rate: Rate = 0.001, weight_decay: float = 0.004, *args: float, **options: Any
    ) -> None:
        super().__init__(learning_rate, *args, weight_decay=weight_decay, **options)


class RMSprop(Optimizer):
    """Divides each gradient by the root of its recent mean square."""

    _KERAS_LISTS: ClassVar = {
        "velocity": "_velocities",
        "momentum": "_momentums",
        "average_gradient": "_average_gradients",
    }
    _KERAS_GROUPS_SLOTS = True

    def __init__(
        self,
        learning_rate: Rate = 0.001,
        rho: float = 0.9,
        momentum: float = 0.0,
        epsilon: float = 1e-7,
        centered: bool = False,
        **options: Any,
    ) -> None:
        super().__init__(
            _native.RMSprop,
            learning_rate,
            *map(float, (rho, momentum, epsilon)),
            bool(centered),
            **options,
        )


class Adagrad(Optimizer):
    """Divides each gradient by the root of the sum of its squares so far."""

    _KERAS_LISTS: ClassVar = {"accumulator": "_accumulators"}

    def __init__(
        self,
        learning_rate: Rate = 0.001,
        initial_accumulator_value: float = 0.1,
        epsilon: float = 1e-7,
        **options: Any,
    ) -> None:
        super().__init__(
            _native.Adagrad,
            learning_rate,
            float(initial_accumulator_value),
            float(epsilon),
            **options,
        )
