"""Optimisers, with the formulas and defaults of Keras."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, ClassVar

from tfkiln import _context, _native, _watch, errors
from tfkiln._tensor import TensorLike, convert
from tfkiln._variable import Variable

__all__ = ["SGD", "Adam", "Optimizer"]


class Optimizer:
    """Updates variables by their gradients, eagerly or in a `tf.function`."""

    # The attribute in which Keras lists each kind of slot.
    _KERAS_LISTS: ClassVar[dict[str, str]] = {}

    def __init__(self, create: Callable[..., _native.Optimizer], *settings: Any) -> None:
        self._owner = _context.session()
        try:
            self._native = create(self._owner, *settings)
        except errors.InvalidArgumentError as error:
            raise ValueError(error.message) from None
        self._iterations, self._learning_rate = self.variables
        # By id, the variables that it has been given, in their order, and those that have slots.
        self._given: dict[int, Variable] = {}
        self._trained: dict[int, Variable] = {}
        # A slot is the same object each time, so that a restore can tell which it has filled.
        self._held: dict[int, Variable] = {}

    @property
    def iterations(self) -> Variable:
        return self._iterations

    @property
    def learning_rate(self) -> Variable:
        """Setting it affects the traces that exist already."""
        return self._learning_rate

    @learning_rate.setter
    def learning_rate(self, value: TensorLike) -> None:
        self._learning_rate.assign(value)

    @property
    def variables(self) -> list[Variable]:
        """`iterations`, `learning_rate`, and what it keeps for each variable so far."""
        return [Variable._wrap(native, self._owner) for native in self._native.variables()]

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
            None if gradient is None else convert(gradient, variable.dtype, self._owner)._output
            for gradient, variable in pairs
        ]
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
        self, learning_rate: float = 0.01, momentum: float = 0.0, nesterov: bool = False
    ) -> None:
        super().__init__(_native.SGD, float(learning_rate), float(momentum), bool(nesterov))


class Adam(Optimizer):
    """Kingma and Ba's method."""

    _KERAS_LISTS: ClassVar = {"momentum": "_momentums", "velocity": "_velocities"}

    def __init__(
        self,
        learning_rate: float = 0.001,
        beta_1: float = 0.9,
        beta_2: float = 0.999,
        epsilon: float = 1e-7,
    ) -> None:
        super().__init__(_native.Adam, *map(float, (learning_rate, beta_1, beta_2, epsilon)))
