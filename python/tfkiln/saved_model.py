"""SavedModel folders: objects, with their variables, functions and signatures."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Iterable
from typing import Any

from tfkiln import _context, _loading, _saving
from tfkiln._loading import LoadedModel, Signature

__all__ = [
    "DEFAULT_SERVING_SIGNATURE_DEF_KEY",
    "SERVING",
    "LoadedModel",
    "SaveOptions",
    "Signature",
    "load",
    "save",
]

DEFAULT_SERVING_SIGNATURE_DEF_KEY = _saving.DEFAULT_KEY
SERVING = "serve"


@dataclasses.dataclass(kw_only=True)
class SaveOptions:
    """Custom gradients are never saved. A gradient through one fails in the loaded model."""

    experimental_custom_gradients: bool = True


def load(export_dir: str | os.PathLike[str], tags: str | Iterable[str] | None = None) -> Any:
    """Loads a SavedModel of TensorFlow 1 or 2, and restores its variables."""
    folder = os.fspath(export_dir)
    if not os.path.exists(folder):
        raise FileNotFoundError(f"there is no SavedModel at {folder}")
    wanted = [tags] if isinstance(tags, str) else list(tags or ())
    with _context.init_scope():
        return _loading.load(folder, wanted, _context.session())


def save(
    obj: object,
    export_dir: str | os.PathLike[str],
    signatures: Any = None,
    options: SaveOptions | None = None,
) -> None:
    """Writes `obj` and what it holds, with the traces that their functions have so far.

    `signatures` is a concrete function, a function with an input signature, or a dictionary of
    those. By default it is the only function of `obj` that has an input signature, if it has one.
    """
    _saving.save(obj, os.fspath(export_dir), signatures)
