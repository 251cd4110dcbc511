"""`tf.function`: which trace serves which arguments."""

from __future__ import annotations

import functools
import inspect
import threading
import weakref
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, overload

import numpy as np

from tfkiln import _autograph, _context, _native, errors, nest
from tfkiln._composite import Composite, contract, expand
from tfkiln._concrete import ConcreteFunction, matches, record, replace_leaves, weaken
from tfkiln._shape import TensorSpec
from tfkiln._slices import IndexedSlices
from tfkiln._tensor import Operation, Tensor, convert, first_operand
from tfkiln._variable import Variable

_CONVERTED = np.ndarray, np.generic, IndexedSlices


class _Traces:
    def __init__(self) -> None:
        self.by_arguments: dict[Hashable, ConcreteFunction] = {}
        # For calls that pass nothing but tensors, by their dtypes and shapes.
        self.by_tensors: dict[Hashable, ConcreteFunction] = {}
        self.count = 0
        self.lock = threading.RLock()


def _is_hashable(value: object) -> bool:
    try:
        hash(value)
    except TypeError:
        return False
    return True


def _key(leaf: Any) -> object:
    if isinstance(leaf, Variable):
        return leaf.ref()
    if hasattr(leaf, "__tf_tracing_type__"):
        return leaf.__tf_tracing_type__(None)
    # As numbers, 0.0 equals -0.0, and NaN differs from itself.
    key = type(leaf), repr(leaf) if isinstance(leaf, float) else weaken(leaf)
    if not _is_hashable(key):
        raise TypeError(
            f"an argument of a tf.function must be a tensor or be hashable, unlike {leaf!r}"
        )
    return key


class Function:
    """Traces a Python function once for each kind of arguments, and runs the trace in its place."""

    run_eagerly = False

    def __init__(
        self,
        python_function: Callable[..., Any],
        input_signature: Sequence[Any] | None,
        autograph: bool = True,
        reduce_retracing: bool = False,
    ) -> None:
        functools.update_wrapper(self, python_function, updated=())
        self.python_function = python_function
        self.input_signature = None if input_signature is None else tuple(input_signature)
        if not all(isinstance(leaf, TensorSpec) for leaf in nest.flatten(input_signature or [])):
            raise TypeError("input_signature must hold only TensorSpecs")
        self._autograph = autograph
        self._generalizes = reduce_retracing
        self._traces = _Traces()
        self._traces_by_instance: dict[int, _Traces] = {}

    def __get__(self, instance: object, owner: type | None = None) -> Function:
        """As a method, it has separate traces for each instance."""
        if instance is None:
            return self
        traces = self._traces_by_instance.get(id(instance))
        if traces is None:
            weakref.finalize(instance, self._traces_by_instance.pop, id(instance), None)
            traces = self._traces_by_instance.setdefault(id(instance), _Traces())
        method = object.__new__(Function)
        method.__dict__ = self.__dict__.copy()
        method.python_function = self.python_function.__get__(instance, owner)
        method._traces = traces
        return method

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        inputs = [x._output for x in args if type(x) is Tensor]
        shortcut = None
        if not kwargs and len(inputs) == len(args) and _context.thread.trace is None:
            owner = args[0]._owner if args else _context.environment()
            shortcut = owner, *[(x.dtype, *(x.shape or ())) for x in inputs]
            found = self._traces.by_tensors.get(shortcut)
            if found and not Function.run_eagerly:
                return found._call(inputs)

        bound, owner = self._bind(args, kwargs)
        if Function.run_eagerly or _context.is_symbolic(owner):
            call = self._run if _context.is_symbolic(owner) else self.python_function
            result = call(*contract(bound.args), **contract(bound.kwargs))
            # Like a trace, it returns tensors, and so snapshots of variables.
            return nest.map_structure(
                lambda x: (
                    x
                    if x is None or isinstance(x, Operation | Composite)
                    else convert(x, None, owner)
                ),
                result,
            )
        found = self._trace_for(bound, owner)
        leaves = nest.flatten(list(bound.arguments.values()))
        tensors = [leaf._output for leaf in leaves if isinstance(leaf, Tensor)]
        # A default that is not hashable, such as a list, may change from call to call.
        defaults = tuple(parameter.default for parameter in bound.signature.parameters.values())
        if shortcut and len(tensors) == len(inputs) and _is_hashable(defaults):
            # With an input signature, one trace serves any number of shapes.
            if len(self._traces.by_tensors) >= 1024:
                self._traces.by_tensors.clear()
            self._traces.by_tensors[shortcut] = found
        return found._call(tensors)

    def get_concrete_function(self, *args: Any, **kwargs: Any) -> ConcreteFunction:
        """The trace for these arguments, among which a `TensorSpec` may stand for a tensor."""
        if self.input_signature is not None:
            return self._trace_for(self._declared(), _context.session())
        return self._trace_for(*self._bind(args, kwargs))

    def experimental_get_tracing_count(self) -> int:
        return self._traces.count

    def pretty_printed_concrete_signatures(self) -> str:
        return "\n\n".join(trace.pretty_printed_signature() for trace in self._concrete_functions())

    def _concrete_functions(self) -> list[ConcreteFunction]:
        if self.input_signature is not None:
            return [self.get_concrete_function()]
        return list(self._traces.by_arguments.values())

    def _run(self, *args: Any, **kwargs: Any) -> Any:
        if self._autograph:
            return _autograph.run(self.python_function, args, kwargs)
        return self.python_function(*args, **kwargs)

    def _parameters(self) -> inspect.Signature:
        return inspect.signature(self.python_function)

    def _declared(self) -> inspect.BoundArguments:
        declared = self._parameters().bind(*self.input_signature or ())
        declared.apply_defaults()
        return declared

    def _bind(self, args: Any, kwargs: Any) -> tuple[inspect.BoundArguments, _native.Environment]:
        """The arguments by parameter, with arrays as tensors, and where their tensors are."""
        bound = self._parameters().bind(*args, **kwargs)
        bound.apply_defaults()
        bound = replace_leaves(bound, expand)
        leader = first_operand(nest.flatten(list(bound.arguments.values())))
        owner = _context.environment() if leader is None else leader._owner
        if self.input_signature is None:
            return replace_leaves(
                bound,
                lambda x: convert(x, None, owner) if isinstance(x, _CONVERTED) else x,
            ), owner
        declared = self._declared()
        tensors = matches(list(declared.arguments.values()), list(bound.arguments.values()), owner)
        try:
            rest = iter(list(tensors))
        except errors.InvalidArgumentError as error:
            raise TypeError(error.message) from None
        return replace_leaves(declared, lambda x: next(rest) if _is_spec(x) else x), owner

    def _trace_for(self, bound: inspect.BoundArguments, owner: Any) -> ConcreteFunction:
        if self.input_signature is not None:
            bound = self._declared()
        pattern = replace_leaves(
            bound, lambda x: TensorSpec.from_tensor(x) if isinstance(x, Tensor) else x
        )
        traces = self._traces.by_arguments
        with self._traces.lock:
            if self._generalizes and _key_of(pattern, owner) not in traces:
                pattern = _generalize(pattern, traces.values())
            key = _key_of(pattern, owner)
            if key not in traces:
                name = getattr(self.python_function, "__name__", "").strip("<_>") or "function"
                trace = functools.partial(
                    record, name, self._run, pattern, owner, lambda _: traces.pop(key, None)
                )
                traced = trace()
                # The first trace may set up state. Tracing again shows whether every call would.
                if traced._trace.creates_variables and not self._traces.count:
                    traced = trace()
                if traced._trace.creates_variables:
                    raise ValueError(
                        f"{traced.name} creates a variable after its first call; create it "
                        "outside the tf.function, or only if it does not exist yet"
                    )
                traces[key] = traced
                self._traces.count += 1
            return traces[key]


def _key_of(pattern: inspect.BoundArguments, owner: object) -> Hashable:
    values = list(pattern.arguments.values())
    return owner, nest._outline(values), *map(_key, nest.flatten(values))


def _generalize(
    pattern: inspect.BoundArguments, traces: Iterable[ConcreteFunction]
) -> inspect.BoundArguments:
    """Makes unknown the sizes in which `pattern` differs from earlier traces that are like it."""

    def outline(bound: inspect.BoundArguments) -> Hashable:
        return _key_of(
            replace_leaves(bound, lambda x: (x.dtype, x.shape.rank) if _is_spec(x) else x), None
        )

    def widen(own: Any, other: Any) -> Any:
        if not _is_spec(own) or not own.shape:
            return own
        sizes = [a if a == b else None for a, b in zip(own.shape, other.shape, strict=True)]
        return TensorSpec(sizes, own.dtype, own.name)

    for trace in traces:
        if outline(trace._pattern) == outline(pattern):
            arguments = {
                name: nest.map_structure(widen, value, trace._pattern.arguments[name])
                for name, value in pattern.arguments.items()
            }
            pattern = inspect.BoundArguments(pattern.signature, OrderedDict(arguments))
    return pattern


def _is_spec(leaf: object) -> bool:
    return isinstance(leaf, TensorSpec)


@overload
def function(
    func: Callable[..., Any],
    input_signature: Sequence[Any] | None = None,
    *,
    autograph: bool = True,
    jit_compile: bool | None = None,
    reduce_retracing: bool = False,
) -> Function: ...
@overload
def function(
    *,
    input_signature: Sequence[Any] | None = None,
    autograph: bool = True,
    jit_compile: bool | None = None,
    reduce_retracing: bool = False,
) -> Callable[[Callable[..., Any]], Function]: ...
def function(
    func: Callable[..., Any] | None = None,
    input_signature: Sequence[Any] | None = None,
    *,
    autograph: bool = True,
    jit_compile: bool | None = None,
    reduce_retracing: bool = False,
) -> Any:
    """Compiles a Python function of tensors into one program. It can be used as a decorator.

    `jit_compile` has no effect, as every function is compiled.
    """
    if func is None:
        return lambda given: Function(given, input_signature, autograph, reduce_retracing)
    return Function(func, input_signature, autograph, reduce_retracing)
