"""Rewrites Python functions with `malt`, which is TensorFlow's AutoGraph without TensorFlow."""

from __future__ import annotations

import builtins
import dataclasses
import functools
import importlib.util  # noqa: F401 - malt uses it, but does not import it.
import inspect
import sys
import types
import weakref
from collections.abc import Callable
from typing import Any

from malt.core import converter
from malt.impl import api
from malt.operators import py_builtins

from tfkiln import _array_ops, _statements, dtypes, raw_ops
from tfkiln._tensor import Tensor, convert
from tfkiln._tensor_array import length_of

_OPTIONS = converter.ConversionOptions(recursive=True, optional_features=None)
_UNCONVERTED = sys.stdlib_module_names | {"malt", "numpy", "tfkiln"}
_RESUMABLE = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR
_failed = weakref.WeakSet[types.CodeType]()


class _Transpiler(api.PyToPy):  # type: ignore[misc]
    def get_extra_locals(self) -> Any:
        given = super().get_extra_locals()
        names = "and_ for_stmt if_exp if_stmt not_ or_ while_stmt".split()
        vars(given["ag__"]).update({name: getattr(_statements, name) for name in names})
        vars(given["ag__"]).update(converted_call=call)
        return given


_transpiler = _Transpiler()


def rewrite(function: Any) -> tuple[Callable[..., Any], dict[Any, Any]]:
    """The new function, and where each of its lines came from."""
    converted, _, origins = _transpiler.transform(function, converter.ProgramContext(_OPTIONS))
    return converted, origins


def _is_left_alone(function: Any) -> bool:
    if not isinstance(function, types.FunctionType):
        return True
    code = function.__code__
    # A decorator may have given it the module of the function that it wraps.
    module = function.__globals__.get("__name__", "")
    return (
        module.partition(".")[0] in _UNCONVERTED
        or "ag__" in code.co_freevars
        or bool(code.co_flags & _RESUMABLE)
        or code in _failed
    )


def call(
    function: Any, args: tuple[Any, ...], kwargs: dict[str, Any] | None, scope: Any = None
) -> Any:
    """What the rewritten code does for each call."""
    kwargs = kwargs or {}
    if isinstance(function, functools.partial):
        return call(function.func, (*function.args, *args), function.keywords | kwargs, scope)
    if function is super or function is eval:
        return getattr(py_builtins, f"{function.__name__}_in_original_context")(
            function, args, scope
        )
    if function is locals or function is globals:
        return getattr(py_builtins, f"{function.__name__}_in_original_context")(scope)
    if (
        (overload := _BUILTINS.get(id(function)))
        and any(map(_statements.is_indexed, args))
        and (result := overload(*args, **kwargs)) is not NotImplemented
    ):
        return result

    target, leading = function, ()
    if isinstance(function, types.MethodType):
        target, leading = function.__func__, (function.__self__,)  # type: ignore[assignment]
    elif not isinstance(function, types.FunctionType | type):
        target, leading = inspect.getattr_static(type(function), "__call__", None), (function,)  # type: ignore[assignment]
    if _is_left_alone(target):
        return function(*args, **kwargs)
    try:
        converted, origins = rewrite(target)
    except Exception:
        # It has no source, or has what AutoGraph cannot rewrite, and may well not need it.
        _failed.add(target.__code__)
        converted = None
    if converted is None:
        return function(*args, **kwargs)
    try:
        return converted(*leading, *args, **kwargs)
    except Exception as error:
        _note_origin(error, origins)
        raise


def _note_origin(error: Exception, origins: dict[Any, Any]) -> None:
    """A traceback shows the rewritten code, so this adds the user's own line."""
    by_line = {(place.filename, place.lineno): origin for place, origin in origins.items()}
    found, entry = None, error.__traceback__
    while entry:
        found = by_line.get((entry.tb_frame.f_code.co_filename, entry.tb_lineno), found)
        entry = entry.tb_next
    if found:
        place = f'File "{found.loc.filename}", line {found.loc.lineno}, in {found.function_name}'
        error.add_note(f"  {place}: {found.source_code_line.strip()}")


@dataclasses.dataclass
class _Indexed:
    """What a traced loop can go through. Elsewhere it is `plain()`."""

    _index: Callable[[], tuple[Any, Callable[[Tensor], Any]]]
    plain: Callable[[], Any]

    def __iter__(self) -> Any:
        return iter(self.plain())


def _zip(*sequences: Any, strict: bool = False) -> Any:
    def index() -> tuple[Any, Callable[[Tensor], Any]]:
        counts, getters = zip(*map(_statements.index, sequences), strict=True)
        count = functools.reduce(lambda a, b: raw_ops.Minimum(x=a, y=b), counts)
        return count, lambda i: tuple(get(i) for get in getters)

    if not all(map(_is_open_ended, sequences)):
        return NotImplemented
    return _Indexed(index, lambda: zip(*sequences, strict=strict))


def _enumerate(iterable: Any, start: Any = 0) -> Any:
    def index() -> tuple[Any, Callable[[Tensor], Any]]:
        count, get = _statements.index(iterable)
        return count, lambda i: (i + start, get(i))

    return (
        _Indexed(index, lambda: enumerate(iterable, start))
        if _is_open_ended(iterable)
        else NotImplemented
    )


def _is_open_ended(items: Any) -> bool:
    """As in TensorFlow, `zip` and `enumerate` unroll a tensor whose length is known."""
    if _statements.is_traced(items):
        return items.shape[0] is None
    return _statements.is_indexed(items)


def _is_symbolic(*values: Any) -> bool:
    return any(
        _statements.is_traced(x) and not (isinstance(x, Tensor) and x._output.has_value)
        for x in values
    )


def _if_symbolic(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *args, **kwargs: (
        function(*args) if _is_symbolic(*args) and not kwargs else NotImplemented
    )


def _extreme(op: Callable[..., Tensor]) -> Callable[..., Any]:
    return lambda *args: (
        functools.reduce(lambda x, y: op(x=x, y=y), args) if len(args) > 1 else NotImplemented
    )


_BUILTINS: dict[int, Callable[..., Any]] = {
    id(builtins.enumerate): _enumerate,
    id(builtins.float): _if_symbolic(lambda x: _array_ops.cast(x, dtypes.float32)),
    id(builtins.int): _if_symbolic(lambda x: _array_ops.cast(x, dtypes.int32)),
    id(builtins.len): _if_symbolic(lambda x: length_of(convert(x))),
    id(builtins.max): _if_symbolic(_extreme(raw_ops.Maximum)),
    id(builtins.min): _if_symbolic(_extreme(raw_ops.Minimum)),
    id(builtins.range): _if_symbolic(_array_ops.range),
    id(builtins.zip): _zip,
}
