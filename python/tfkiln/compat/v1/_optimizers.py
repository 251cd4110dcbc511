"""TensorFlow 1's optimisers, which add a step to a graph."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, ClassVar

from tfkiln import _array_ops, _context, _native, dtypes, raw_ops
from tfkiln._graph import control_dependencies, get_default_graph, gradients, group, name_scope
from tfkiln._tensor import Graph, Operation, Tensor, TensorLike, convert
from tfkiln._variable import Variable
from tfkiln.compat.v1._scopes import GraphKeys


def get_global_step(graph: Graph | None = None) -> Variable | None:
    graph = graph or get_default_graph()
    named = [
        v for v in graph.get_collection(GraphKeys.GLOBAL_VARIABLES) if v.name == "global_step:0"
    ]
    return next(iter(graph.get_collection(GraphKeys.GLOBAL_STEP) + named), None)


def get_or_create_global_step(graph: Graph | None = None) -> Variable:
    graph = graph or get_default_graph()
    if (step := get_global_step(graph)) is not None:
        return step
    keys = GraphKeys.GLOBAL_VARIABLES, GraphKeys.GLOBAL_STEP
    with graph.as_default(), _context.scoped("", ()):
        return Variable(0, False, name="global_step", dtype=dtypes.int64, collections=keys)


def _state(name: str, value: TensorLike, dtype: dtypes.DType, shape: Any = ()) -> Variable:
    with _context.scoped("", ()):
        return Variable(
            lambda: _array_ops.fill(list(shape), convert(value, dtype)), False, name=name
        )


def _slot_like(variable: Variable, name: str, value: float) -> Variable:
    """The slot of a reference variable, from a file of TensorFlow 1, must be a reference too."""
    if variable.handle.dtype is dtypes.resource:
        return _state(name, value, variable.dtype, variable.shape)
    with _context.init_scope(), _context.scoped("", ()):
        node = raw_ops.VariableV2(shape=variable.shape, dtype=variable.dtype, name=name)
        first = _array_ops.fill(variable.shape.as_list(), convert(value, variable.dtype))
        assign = raw_ops.Assign(ref=node, value=first, name=f"{node.op.name}/Assign")
        slot = Variable._wrap(
            _native.Variable.of_handle(node._output, assign.op._operation), node.graph
        )
    node.graph.add_to_collection(GraphKeys.GLOBAL_VARIABLES, slot)
    return slot


class Optimizer:
    # Each slot's name and first value.
    _SLOTS: ClassVar[dict[str, float]] = {}

    def __init__(self, learning_rate: TensorLike, name: str) -> None:
        self._rate, self._name = learning_rate, name
        self._slots: dict[tuple[object, str], Variable] = {}
        self._first = dict(self._SLOTS)

    def get_name(self) -> str:
        return self._name

    def get_slot_names(self) -> list[str]:
        return sorted(self._first)

    def get_slot(self, var: Variable, name: str) -> Variable | None:
        return self._slots.get((var.ref(), name))

    def variables(self) -> list[Variable]:
        return sorted(self._slots.values(), key=lambda variable: variable.name)

    def compute_gradients(
        self, loss: Tensor, var_list: Iterable[Variable] | None = None
    ) -> list[tuple[Tensor | None, Variable]]:
        trainable = loss.graph.get_collection(GraphKeys.TRAINABLE_VARIABLES)
        variables = list(trainable if var_list is None else var_list)
        if not variables:
            raise ValueError("there are no variables to optimise")
        return list(zip(gradients(loss, variables), variables, strict=True))

    def apply_gradients(
        self,
        grads_and_vars: Iterable[tuple[TensorLike, Variable]],
        global_step: Variable | None = None,
        name: str | None = None,
    ) -> Operation | None:
        pairs = [(convert(g), variable) for g, variable in grads_and_vars if g is not None]
        if not pairs:
            raise ValueError("no variable has a gradient; check that the loss depends on them")
        self._start()
        for _, variable in pairs:
            for slot, value in self._first.items():
                if self.get_slot(variable, slot) is None:
                    label = f"{variable.name.removesuffix(':0')}/{self._name}"
                    self._slots[variable.ref(), slot] = _slot_like(variable, label, value)
        with name_scope(name or self._name) as scope:
            # No update may come before a gradient has read the variable.
            with control_dependencies([gradient for gradient, _ in pairs]):
                updates = [self._update(variable, gradient) for gradient, variable in pairs]
            with control_dependencies(updates):
                updates += self._finish()
                if global_step is not None:
                    updates.append(global_step.assign_add(1))
            step = group(updates, name=scope)
        get_default_graph().add_to_collection(GraphKeys.TRAIN_OP, step)
        return step

    def minimize(
        self,
        loss: Tensor,
        global_step: Variable | None = None,
        var_list: Iterable[Variable] | None = None,
        *,
        name: str | None = None,
    ) -> Operation | None:
        return self.apply_gradients(self.compute_gradients(loss, var_list), global_step, name)

    def _start(self) -> None:
        """Creates the state that belongs to no variable."""

    def _update(self, variable: Variable, gradient: Tensor) -> Any:
        raise NotImplementedError

    def _finish(self) -> list[Any]:
        return []

    def _apply(
        self,
        op: str,
        variable: Variable,
        slots: dict[str, str],
        numbers: dict[str, TensorLike],
        **rest: Any,
    ) -> Any:
        """`slots` has the slot for each of the op's inputs that takes one."""
        is_resource = variable.handle.dtype is dtypes.resource
        inputs = {key: self._slots[variable.ref(), slot].handle for key, slot in slots.items()}
        inputs |= {
            key: _array_ops.cast(
                convert(x, None if hasattr(x, "dtype") else variable.dtype), variable.dtype
            )
            for key, x in numbers.items()
        }
        return getattr(raw_ops, "Resource" * is_resource + op)(
            var=variable.handle, **inputs, **rest
        )


class GradientDescentOptimizer(Optimizer):
    def __init__(
        self, learning_rate: TensorLike, use_locking: bool = False, name: str = "GradientDescent"
    ) -> None:
        super().__init__(learning_rate, name)

    def _update(self, variable: Variable, gradient: Tensor) -> Any:
        return self._apply(
            "ApplyGradientDescent", variable, {}, {"alpha": self._rate}, delta=gradient
        )


class MomentumOptimizer(Optimizer):
    _SLOTS: ClassVar = {"momentum": 0}

    def __init__(
        self,
        learning_rate: TensorLike,
        momentum: TensorLike,
        use_locking: bool = False,
        name: str = "Momentum",
        use_nesterov: bool = False,
    ) -> None:
        super().__init__(learning_rate, name)
        self._momentum, self._nesterov = momentum, use_nesterov

    def _update(self, variable: Variable, gradient: Tensor) -> Any:
        numbers = {"lr": self._rate, "momentum": self._momentum}
        return self._apply(
            "ApplyMomentum",
            variable,
            {"accum": "momentum"},
            numbers,
            grad=gradient,
            use_nesterov=self._nesterov,
        )


class AdagradOptimizer(Optimizer):
    def __init__(
        self,
        learning_rate: TensorLike,
        initial_accumulator_value: float = 0.1,
        use_locking: bool = False,
        name: str = "Adagrad",
    ) -> None:
        super().__init__(learning_rate, name)
        self._first = {"accumulator": initial_accumulator_value}

    def _update(self, variable: Variable, gradient: Tensor) -> Any:
        return self._apply(
            "ApplyAdagrad", variable, {"accum": "accumulator"}, {"lr": self._rate}, grad=gradient
        )


class RMSPropOptimizer(Optimizer):
    _SLOTS: ClassVar = {"rms": 1, "momentum": 0}

    def __init__(
        self,
        learning_rate: TensorLike,
        decay: float = 0.9,
        momentum: float = 0.0,
        epsilon: float = 1e-10,
        *,
        name: str = "RMSProp",
    ) -> None:
        super().__init__(learning_rate, name)
        self._numbers = {
            "lr": learning_rate,
            "rho": decay,
            "momentum": momentum,
            "epsilon": epsilon,
        }

    def _update(self, variable: Variable, gradient: Tensor) -> Any:
        return self._apply(
            "ApplyRMSProp", variable, {"ms": "rms", "mom": "momentum"}, self._numbers, grad=gradient
        )


class AdamOptimizer(Optimizer):
    _SLOTS: ClassVar = {"m": 0, "v": 0}

    def __init__(
        self,
        learning_rate: TensorLike = 0.001,
        beta1: float = 0.9,
        beta2: float = 0.999,
        epsilon: float = 1e-8,
        use_locking: bool = False,
        name: str = "Adam",
    ) -> None:
        super().__init__(learning_rate, name)
        self._betas = {"beta1": beta1, "beta2": beta2}
        self._epsilon = epsilon

    def _start(self) -> None:
        for name, beta in self._betas.items():
            if (key := (get_default_graph(), name)) not in self._slots:
                self._slots[key] = _state(f"{name}_power", beta, dtypes.float32)

    def _power(self, name: str) -> Variable:
        return self._slots[get_default_graph(), name]

    def _update(self, variable: Variable, gradient: Tensor) -> Any:
        numbers: dict[str, TensorLike] = {"lr": self._rate, "epsilon": self._epsilon, **self._betas}
        numbers |= {f"{name}_power": self._power(name) for name in self._betas}
        return self._apply("ApplyAdam", variable, {"m": "m", "v": "v"}, numbers, grad=gradient)

    def _finish(self) -> list[Any]:
        return [self._power(name).assign(self._power(name) * x) for name, x in self._betas.items()]
