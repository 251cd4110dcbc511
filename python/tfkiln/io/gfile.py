"""Local files, under TensorFlow's names."""

import os
from typing import IO, Any

from tfkiln import errors

__all__ = ["GFile", "exists", "makedirs"]

exists = os.path.exists


def makedirs(path: str | os.PathLike[str]) -> None:
    os.makedirs(path, exist_ok=True)


def GFile(name: str | os.PathLike[str], mode: str = "r") -> IO[Any]:
    """Opens a file, as `open` does. Text is UTF-8, and keeps its line endings."""
    try:
        if "b" in mode:
            return open(name, mode)
        return open(name, mode, encoding="utf-8", newline="\n")
    except FileNotFoundError as error:
        raise errors.NotFoundError(None, None, str(error)) from None
    except PermissionError as error:
        raise errors.PermissionDeniedError(None, None, str(error)) from None
