"""Variables that are shared by name."""

from __future__ import annotations

import contextlib
import dataclasses
import functools
import inspect
import itertools
import threading
from collections.abc import Iterable, Iterator
from typing import Any

from tfkiln import _context, dtypes
from tfkiln._graph import get_default_graph, name_scope
from tfkiln._shape import ShapeLike, TensorShape
from tfkiln._variable import Variable
from tfkiln.compat.v1 import initializers
from tfkiln.dtypes import DTypeLike, as_dtype

AUTO_REUSE = object()


class GraphKeys:
    """The keys of the usual collections."""

    GLOBAL_STEP = "global_step"
    GLOBAL_VARIABLES = "variables"
    LOCAL_VARIABLES = "local_variables"
    LOSSES = "losses"
    MODEL_VARIABLES = "model_variables"
    REGULARIZATION_LOSSES = "regularization_losses"
    TABLE_INITIALIZERS = "table_initializer"
    TRAINABLE_VARIABLES = "trainable_variables"
    TRAIN_OP = "train_op"
    UPDATE_OPS = "update_ops"


@dataclasses.dataclass
class VariableScope:
    name: str = ""
    reuse: object = False
    initializer: Any = None

    def reuse_variables(self) -> None:
        self.reuse = True

    def _inside(self, name: str) -> str:
        return f"{self.name}/{name}" if self.name else name


class _Thread(threading.local):
    def __init__(self) -> None:
        self.scope = VariableScope()


_thread = _Thread()


def get_variable_scope() -> VariableScope:
    return _thread.scope


@contextlib.contextmanager
def variable_scope(
    name_or_scope: str | VariableScope | None,
    default_name: str | None = None,
    *,
    initializer: Any = None,
    reuse: object = None,
) -> Iterator[VariableScope]:
    """A name scope, which also prefixes the names of `get_variable`."""
    outer = _thread.scope
    if isinstance(name_or_scope, VariableScope):
        scope = dataclasses.replace(name_or_scope)
    elif name_or_scope is not None:
        scope = dataclasses.replace(outer, name=outer._inside(name_or_scope))
    elif default_name:
        taken, stem = get_default_graph()._scopes, outer._inside(default_name)
        names = itertools.chain([stem], (f"{stem}_{i}" for i in itertools.count(1)))
        scope = dataclasses.replace(outer, name=next(x for x in names if f"{x}/" not in taken))
    else:
        raise TypeError("a variable scope needs a name or a default name")
    scope.reuse, scope.initializer = reuse or scope.reuse, initializer or scope.initializer
    _thread.scope = scope
    try:
        with name_scope(scope.name.rpartition("/")[2]):
            yield scope
    finally:
        _thread.scope = outer


def get_variable(
    name: str,
    shape: ShapeLike = None,
    dtype: DTypeLike | None = None,
    initializer: Any = None,
    *,
    trainable: bool | None = None,
    collections: Iterable[str] | None = None,
    use_resource: bool | None = None,
) -> Variable:
    """A new variable or, in a scope that reuses, the one that has this name."""
    scope, shared = _thread.scope, get_default_graph()._shared
    full = scope._inside(name)
    if full in shared and not _context.executing_eagerly():
        known: Variable = shared[full]
        if not scope.reuse:
            raise ValueError(f"the variable '{full}' exists; to share it, give its scope `reuse`")
        if (
            not known.shape.is_compatible_with(shape)
            or as_dtype(dtype or known.dtype) is not known.dtype
        ):
            raise ValueError(f"the variable '{full}' is {known.dtype.name} of shape {known.shape}")
        return known
    if scope.reuse is True and not _context.executing_eagerly():
        raise ValueError(f"there is no variable '{full}' to reuse")
    start = scope.initializer if initializer is None else initializer
    if start is None or callable(start):
        dtype = as_dtype(dtype or dtypes.float32)
        if not TensorShape(shape).is_fully_defined():
            raise ValueError(f"the new variable '{full}' needs a shape that is fully defined")
        make: Any = start or (
            initializers.glorot_uniform_initializer
            if dtype.is_floating
            else initializers.zeros_initializer
        )
        # As in TensorFlow, an initialiser's class will do.
        make = (
            make()
            if inspect.getmodule(make) is initializers and make.__name__.endswith("_initializer")
            else make
        )
        start = functools.partial(make, TensorShape(shape).as_list(), dtype)
    with _context.scoped("", ()):
        shared[full] = made = Variable(
            start, trainable, name=full, dtype=dtype, collections=collections
        )
    return made
