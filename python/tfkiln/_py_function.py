"""Python code among ops."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable
from typing import Any

from tfkiln import _context, nest
from tfkiln._tensor import convert
from tfkiln.dtypes import as_dtype


def py_function(
    func: Callable[..., Any] | None = None,
    inp: Iterable[Any] | None = None,
    Tout: Any = None,
    name: str | None = None,
) -> Any:
    """Calls `func` on tensors, eagerly. Without `inp`, it is a decorator."""
    if func is None:
        return functools.partial(py_function, Tout=Tout)
    if inp is None:
        return functools.wraps(func)(lambda *args: py_function(func, args, Tout))
    if not _context.executing_eagerly():
        raise NotImplementedError(
            "compiled code cannot call Python; call py_function outside the tf.function"
        )
    results = func(*map(convert, inp))
    if not nest.is_nested(Tout):
        return None if Tout is None else convert(results, as_dtype(Tout))
    given = results if isinstance(results, list | tuple) else [] if results is None else [results]
    return [convert(x, as_dtype(dtype)) for x, dtype in zip(given, Tout, strict=True)]
