"""Python's control flow on tensors."""

import functools
import inspect
import textwrap
from collections.abc import Callable
from typing import Any

from tfkiln import _autograph
from tfkiln.autograph import experimental

__all__ = ["experimental", "to_code", "to_graph"]


def to_graph(entity: Callable[..., Any]) -> Callable[..., Any]:
    """The function as `tf.function` runs it."""
    return functools.wraps(entity)(lambda *args, **kwargs: _autograph.run(entity, args, kwargs))


def to_code(entity: Callable[..., Any]) -> str:
    """Its source."""
    return textwrap.dedent(inspect.getsource(_autograph.converter().rewrite(entity)[0]))
