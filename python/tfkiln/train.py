"""Checkpoints."""

from __future__ import annotations

import os
import time
from typing import Any

from tfkiln import _arrays, _native
from tfkiln._checkpoint import Checkpoint, Path
from tfkiln.dtypes import DType, as_dtype

__all__ = [
    "Checkpoint",
    "CheckpointManager",
    "latest_checkpoint",
    "list_variables",
    "load_checkpoint",
    "load_variable",
]


def latest_checkpoint(checkpoint_dir: Path) -> str | None:
    """The prefix that the folder's `checkpoint` file gives as the latest."""
    return _native.latest_checkpoint(os.fspath(checkpoint_dir))


def list_variables(ckpt_dir_or_file: Path) -> list[tuple[str, list[int]]]:
    """The key and the shape of each tensor in a checkpoint, or in a folder's latest."""
    reader = _native.CheckpointReader(os.fspath(ckpt_dir_or_file))
    keys = reader.keys()
    return [(key, reader.describe(key).shape or []) for key in keys]


def load_variable(ckpt_dir_or_file: Path, name: str) -> Any:
    """One tensor of a checkpoint, as a NumPy value."""
    reader = _native.CheckpointReader(os.fspath(ckpt_dir_or_file))
    return _arrays.to_numpy(reader.read(name.removesuffix(":0")))


class CheckpointManager:
    """Saves into one folder, and deletes the oldest checkpoints beyond `max_to_keep`.

    It deletes only its own, and those that an earlier manager left listed in the `checkpoint` file.
    """

    def __init__(
        self,
        checkpoint: Checkpoint,
        directory: Path,
        max_to_keep: int | None,
        *,
        checkpoint_name: str = "ckpt",
    ) -> None:
        if max_to_keep is not None and max_to_keep <= 0:
            raise ValueError("max_to_keep must be positive, or None to keep them all")
        self.checkpoint = checkpoint
        self.directory = os.fspath(directory)
        self._prefix = os.path.join(directory, checkpoint_name)
        self._max_to_keep = max_to_keep

        now = time.time()
        state = _native.read_checkpoint_state(self.directory)
        self._latest = state[0] if state else None
        listed, preserved_until = state[1:] if state else ([], now - 1)
        self._preserved_until = min(preserved_until, now)
        # The prefix and time of each checkpoint that it may delete, by real path, oldest first.
        self._kept = {
            os.path.realpath(prefix): (prefix, written)
            for prefix, written in listed
            if min(written, now) > self._preserved_until and self._holds(prefix)
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A pickle of version 0.1.0 has only the settings, so the folder tells the rest."""
        if "_kept" not in state:
            CheckpointManager.__init__(
                self,
                state["checkpoint"],
                state["directory"],
                state.pop("_max_to_keep") or None,
                checkpoint_name=os.path.relpath(state["_prefix"], state["directory"] or "."),
            )
        vars(self).update(state)

    @property
    def latest_checkpoint(self) -> str | None:
        """The last that it has saved, or else the folder's latest when it was created."""
        return self._latest

    @property
    def checkpoints(self) -> list[str]:
        """Those that it may delete, oldest first."""
        return [prefix for prefix, _ in self._kept.values()]

    def save(self, checkpoint_number: Any = None) -> str:
        number = None if checkpoint_number is None else int(checkpoint_number)
        path = self._latest = self.checkpoint._write_next(self._prefix, number)
        self._kept.pop(os.path.realpath(path), None)
        self._kept[os.path.realpath(path)] = path, time.time()
        # What is about to go stays listed until it has, in case of a kill.
        self._record()
        if self._max_to_keep and (oldest := list(self._kept)[: -self._max_to_keep]):
            for prefix in oldest:
                _native.delete_checkpoint(prefix)
                del self._kept[prefix]
            self._record()
        return path

    def restore_or_initialize(self) -> str | None:
        """Restores the latest checkpoint, if there is one, and returns its prefix."""
        self.checkpoint.restore(self._latest)
        return self._latest

    def _holds(self, prefix: str) -> bool:
        """The state file is only data, so it cannot have another folder's files deleted."""
        folder = os.path.realpath(os.path.dirname(prefix))
        return folder in map(os.path.realpath, (self.directory, os.path.dirname(self._prefix)))

    def _record(self) -> None:
        _native.write_checkpoint_state(
            self.directory, [*self._kept.values()], self._preserved_until
        )


class CheckpointReader:
    """The tensors of a checkpoint, by key."""

    def __init__(self, ckpt_dir_or_file: Path) -> None:
        self._reader = _native.CheckpointReader(os.fspath(ckpt_dir_or_file))

    def _specs(self) -> dict[str, _native.Spec]:
        return {key: self._reader.describe(key) for key in self._reader.keys()}  # noqa: SIM118

    def get_variable_to_shape_map(self) -> dict[str, list[int]]:
        return {key: spec.shape or [] for key, spec in self._specs().items()}

    def get_variable_to_dtype_map(self) -> dict[str, DType]:
        return {key: as_dtype(spec.dtype) for key, spec in self._specs().items()}

    def has_tensor(self, tensor_str: str) -> bool:
        return tensor_str in self._reader.keys()  # noqa: SIM118

    def get_tensor(self, tensor_str: str) -> Any:
        return _arrays.to_numpy(self._reader.read(tensor_str))


load_checkpoint = CheckpointReader
