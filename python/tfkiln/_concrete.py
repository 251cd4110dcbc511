"""One trace of a Python function."""

from __future__ import annotations

import contextlib
import functools
import inspect
import weakref
from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from tfkiln import _context, _native, errors, nest
from tfkiln._composite import Static, contract, expand
from tfkiln._graph_def import GraphDef
from tfkiln._shape import TensorSpec
from tfkiln._tensor import Operation, Tensor, convert
from tfkiln._variable import Variable

# In a layout, stands for the next of a list of tensors.
TENSOR = object()


class _Weak(weakref.ref[Any]):
    """An argument that a trace does not keep alive."""


def weaken(leaf: Any, on_death: Callable[[Any], object] | None = None) -> Any:
    """A weak reference to an object that equals only itself, or else `leaf`."""
    kind: Any = type(leaf)
    if kind.__eq__ is object.__eq__ and kind.__weakrefoffset__:
        return _Weak(leaf, on_death)
    return leaf


def take_apart(structure: Any, owner: _native.Environment) -> tuple[Any, list[_native.Output]]:
    """The layout and the tensors of what a traced callable returns."""
    outputs = []

    def note(leaf: Any) -> object:
        if leaf is None or isinstance(leaf, Operation):
            return None
        if isinstance(leaf, Static):
            return leaf
        outputs.append(convert(leaf, None, owner)._output)
        return TENSOR

    return nest.map_structure(note, expand(structure)), outputs


def fill(layout: Any, items: Iterable[Any]) -> Any:
    rest = iter(items)
    return nest.map_structure(lambda leaf: next(rest) if leaf is TENSOR else leaf, layout)


def assemble(layout: Any, outputs: list[_native.Output], owner: _native.Environment) -> Any:
    """Undoes `take_apart`."""
    if layout is TENSOR:
        return Tensor(outputs[0], owner)
    return contract(fill(layout, [Tensor(output, owner) for output in outputs]))


def replace_leaves(
    bound: inspect.BoundArguments, replace: Callable[[Any], Any]
) -> inspect.BoundArguments:
    arguments: Any = {
        name: nest.map_structure(replace, value) for name, value in bound.arguments.items()
    }
    return inspect.BoundArguments(bound.signature, arguments)


def matches(pattern: Any, value: Any, owner: _native.Environment) -> Iterator[Tensor]:
    """The tensors of `value` that stand where `pattern` has specs. The rest must be equal."""
    if isinstance(pattern, TensorSpec):
        if isinstance(value, Tensor) and value.dtype != pattern.dtype:
            message = f"expected {pattern}, but got {TensorSpec.from_tensor(value)}"
            raise errors._ArgumentError(None, None, message)
        tensor = convert(value, pattern.dtype, owner)
        if not pattern.is_compatible_with(tensor):
            raise TypeError(f"expected {pattern}, but got {TensorSpec.from_tensor(tensor)}")
        yield tensor
    elif nest.is_nested(pattern):
        keys = sorted(pattern) if isinstance(pattern, dict) else range(len(pattern))
        if not nest.is_nested(value) or keys != (
            sorted(value) if isinstance(value, dict) else range(len(value))
        ):
            raise TypeError(f"expected the structure of {pattern!r}, but got {value!r}")
        for key in keys:
            yield from matches(pattern[key], value[key], owner)
    elif pattern is not value and (
        isinstance(pattern, Variable) or type(pattern) is not type(value) or pattern != value
    ):
        raise TypeError(f"the function was traced for {pattern!r}, but got {value!r}")


class FunctionGraph:
    """The ops of a trace, to be read."""

    def __init__(self, program: _native.ConcreteFunction) -> None:
        self._program = program

    def as_graph_def(self) -> GraphDef:
        return GraphDef.FromString(self._program.to_graph_def())


class ConcreteFunction:
    """A trace of a function, which runs as one compiled program."""

    def __init__(
        self,
        name: str,
        pattern: inspect.BoundArguments,
        layout: Any,
        session: Any,
        load: Callable[[], _native.ConcreteFunction],
    ) -> None:
        """The specs in `pattern` stand for its inputs. `load` is called when it is first needed."""
        self.name = name
        self._weak_pattern = pattern
        self._layout = layout
        self._session = session
        self._load = load
        self._trace = _context.Trace()

    @functools.cached_property
    def _program(self) -> _native.ConcreteFunction:
        return self._load()

    @property
    def _pattern(self) -> inspect.BoundArguments:
        return replace_leaves(self._weak_pattern, lambda x: x() if isinstance(x, _Weak) else x)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """Arguments that were not tensors when it was traced may be left out."""
        given = self._weak_pattern.signature.bind_partial(*args, **kwargs).arguments
        patterns = self._pattern.arguments
        needed = [
            name
            for name, pattern in patterns.items()
            if any(isinstance(leaf, TensorSpec) for leaf in nest.flatten(pattern))
        ]
        if not kwargs and len(args) == len(needed) and set(needed) - given.keys():
            given = OrderedDict(zip(needed, args, strict=True))
        tensors: list[Tensor] = []
        for name, pattern in patterns.items():
            if name in given:
                tensors += matches(pattern, expand(given[name]), self._session)
            elif name in needed:
                raise TypeError(f"{self.name} needs the argument '{name}'")
        return self._call([tensor._output for tensor in tensors])

    def inference_fn(self, *inputs: Tensor) -> Any:
        """Takes its tensors alone, in order."""
        return self._call([convert(x, None, self._session)._output for x in inputs])

    def _call(self, inputs: list[_native.Output]) -> Any:
        if not self._trace.feeders:
            return assemble(self._layout, self._program.call(inputs), self._session)
        with contextlib.ExitStack() as stack:
            for feeder in self._trace.feeders:
                if outer := _context.thread.trace:
                    outer.feeders.append(feeder)
                else:
                    stack.enter_context(feeder())
            return assemble(self._layout, self._program.call(inputs), self._session)

    @property
    def structured_input_signature(self) -> tuple[tuple[Any, ...], dict[str, Any]]:
        return self._pattern.args, self._pattern.kwargs

    @property
    def structured_outputs(self) -> Any:
        return fill(self._layout, map(TensorSpec._from_native, self._program.outputs()))

    @property
    def variables(self) -> tuple[Variable, ...]:
        return Variable._of_handles(self._program.variables())

    @property
    def trainable_variables(self) -> tuple[Variable, ...]:
        return tuple(variable for variable in self.variables if variable.trainable)

    @property
    def function_type(self) -> inspect.Signature:
        """Each parameter is annotated with its spec, or with the value that it was traced for."""
        pattern = self._pattern
        parameters = [
            parameter.replace(annotation=pattern.arguments[name], default=parameter.empty)
            for name, parameter in pattern.signature.parameters.items()
        ]
        return inspect.Signature(parameters, return_annotation=self.structured_outputs)

    @property
    def graph(self) -> FunctionGraph:
        return FunctionGraph(self._program)

    def pretty_printed_signature(self) -> str:
        lines = [f"  {name}: {value!r}" for name, value in self._pattern.arguments.items()]
        return "\n".join(
            ["Input Parameters:", *lines, "Output Type:", f"  {self.structured_outputs!r}"]
        )

    def __str__(self) -> str:
        return "ConcreteFunction " + self.pretty_printed_signature()

    def to_mlir(self) -> str:
        """A module of the tf dialect, for `tf-opt`."""
        return self._program.to_mlir()


def _name_inputs(pattern: inspect.BoundArguments) -> list[_native.Spec]:
    inputs: dict[str, _native.Spec] = {}
    for parameter, value in pattern.arguments.items():
        for spec in nest.flatten(value):
            if isinstance(spec, TensorSpec):
                name = stem = spec.name or parameter.lstrip("_") or "input"
                copies = 0
                while name in inputs:
                    copies += 1
                    name = f"{stem}_{copies}"
                number, sizes = spec.dtype.as_datatype_enum, spec.shape._to_native()
                inputs[name] = _native.Spec(name, number, sizes)
    return list(inputs.values())


def record(
    name: str,
    function: Callable[..., Any],
    pattern: inspect.BoundArguments,
    session: Any,
    forget: Callable[[Any], object] | None = None,
) -> ConcreteFunction:
    """Traces `function`. `forget` is called when an object in `pattern` has gone."""
    trace, layouts = _context.Trace(), []

    def body(inputs: list[_native.Output]) -> list[_native.Output]:
        rest = (Tensor(output, session) for output in inputs)
        bound = replace_leaves(pattern, lambda x: next(rest) if isinstance(x, TensorSpec) else x)
        with _context.entered(session, trace):
            result = function(*contract(bound.args), **contract(bound.kwargs))
            layout, outputs = take_apart(result, session)
        layouts.append(layout)
        return outputs

    try:
        program = _native.trace(session, body, name, _name_inputs(pattern))
    except errors.InvalidArgumentError as error:
        raise ValueError(error.message) from error
    weak = replace_leaves(pattern, lambda leaf: weaken(leaf, forget))
    concrete = ConcreteFunction(name, weak, layouts[0], session, lambda: program)
    concrete._trace = trace
    return concrete
