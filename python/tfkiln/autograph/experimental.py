"""Hints for AutoGraph."""

import functools
import importlib
from collections.abc import Callable
from typing import Any


def do_not_convert(func: Callable[..., Any]) -> Callable[..., Any]:
    """Neither `func` nor what it calls is converted."""
    return functools.wraps(func)(lambda *args, **kwargs: func(*args, **kwargs))


def __getattr__(name: str) -> Any:
    # The converter knows this function by its identity.
    if name == "set_loop_options":
        return importlib.import_module("malt.lang.directives").set_loop_options
    raise AttributeError(f"tf.autograph.experimental has no '{name}'")
