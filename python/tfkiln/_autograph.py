"""Loads the converter when it is first needed, as importing it takes as long as the rest."""

from __future__ import annotations

import importlib
from typing import Any


def converter() -> Any:
    return importlib.import_module("tfkiln._converter")


def run(function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """Calls `function`, and those that it calls, with their control flow on tensors traced."""
    return converter().call(function, args, kwargs)
