"""Objects that hold variables."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterator
from typing import Any

from tfkiln import _watch, nest
from tfkiln._graph import name_scope
from tfkiln._variable import Variable


class Module:
    """A base class that finds the variables in its attributes, and in their lists and modules."""

    def __init__(self, name: str | None = None) -> None:
        if name is not None and not name.isidentifier():
            raise ValueError(f"a module's name must be a Python identifier, unlike {name!r}")
        self._name = name

    @property
    def name(self) -> str:
        words = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=.)(?=[A-Z][a-z])", "_", type(self).__name__)
        return getattr(self, "_name", None) or words.lower()

    @property
    def variables(self) -> tuple[Variable, ...]:
        """Its own, by the names of their attributes, and then those of its submodules."""
        return tuple(leaf for leaf in self._leaves({id(self)}) if isinstance(leaf, Variable))

    @property
    def trainable_variables(self) -> tuple[Variable, ...]:
        return tuple(variable for variable in self.variables if variable.trainable)

    @property
    def non_trainable_variables(self) -> tuple[Variable, ...]:
        return tuple(variable for variable in self.variables if not variable.trainable)

    @property
    def submodules(self) -> tuple[Module, ...]:
        return tuple(leaf for leaf in self._leaves({id(self)}) if isinstance(leaf, Module))

    @property
    def name_scope(self) -> contextlib.AbstractContextManager[str]:
        return name_scope(self.name)

    def _leaves(self, seen: set[int]) -> Iterator[Variable | Module]:
        submodules = []
        for leaf in nest.flatten(vars(self)):
            if isinstance(leaf, Variable | Module) and id(leaf) not in seen:
                seen.add(id(leaf))
                yield leaf
                if isinstance(leaf, Module):
                    submodules.append(leaf)
        for submodule in submodules:
            yield from submodule._leaves(seen)

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        _watch.announce(self, [(name, value)])
