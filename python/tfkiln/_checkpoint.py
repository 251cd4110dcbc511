"""Checkpoints of Python objects, whose keys are the paths of attributes that lead to variables."""

from __future__ import annotations

import os
from typing import Any

from tfkiln import _native, _objects, dtypes
from tfkiln._module import Module
from tfkiln._restore import RestoreStatus
from tfkiln._variable import Variable

Path = str | os.PathLike[str]


class Checkpoint(_objects.Root):
    """Saves and restores variables, modules, optimisers, and containers of them."""

    def __init__(self, root: Module | None = None, **kwargs: Any) -> None:
        if not isinstance(root, Module | None):
            raise ValueError(f"the root must be a Module, not a {type(root).__name__}")
        of_root = {} if root is None else dict(_objects.contents(root))
        for name, value in kwargs.items():
            if not _objects.is_walked(value):
                raise ValueError(f"'{name}' cannot be saved, as it is a {type(value).__name__}")
            taken = of_root.get(name)
            if name == "save_counter" or (taken is not value and _objects.walk([taken])[1:]):
                raise ValueError(f"the checkpoint has something named '{name}' already")
        vars(self).update(sorted(kwargs.items()))
        self._root = root
        counter = of_root.get("save_counter")
        if not isinstance(counter, Variable):
            counter = Variable(0, False, name="save_counter", dtype=dtypes.int64)
        self.save_counter = counter

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"the checkpoint has nothing named '{name}'")

    def write(self, file_prefix: Path) -> str:
        """Writes a checkpoint at exactly this prefix."""
        nodes = _objects.collect(self)
        values = {key: variable._value() for key, variable in _objects.values_of(nodes).items()}
        values[_objects.OBJECT_GRAPH_KEY] = _native.encode_object_graph(_objects.links_of(nodes))
        _native.write_checkpoint(os.fspath(file_prefix), values)
        return os.fspath(file_prefix)

    def save(self, file_prefix: Path) -> str:
        """Writes at "prefix-N", where N counts the saves, and makes that the folder's latest."""
        path = self._write_next(os.fspath(file_prefix))
        _native.write_checkpoint_state(os.path.dirname(path), [(path, 0)], 0)
        return path

    def _write_next(self, prefix: str, number: int | None = None) -> str:
        count = int(self.save_counter.assign_add(1))
        return self.write(f"{prefix}-{count if number is None else number}")

    def restore(self, save_path: Path | None) -> RestoreStatus:
        """Gives each variable the value that was saved at a path to it, or on an error gives none.

        One that later joins a restored module, list or dictionary gets its value then. Matching
        nothing raises NotFoundError, and a `save_path` of None restores nothing.
        """
        return RestoreStatus(self, None if save_path is None else os.fspath(save_path))

    read = restore
