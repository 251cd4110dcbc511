"""Values that are made of tensors, and so can enter and leave a function, a branch or a loop."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

from tfkiln import nest


class Composite:
    def _take_apart(self) -> tuple[Callable[..., Any], Hashable, list[Any]]:
        """Gives `build`, `rest` and `parts`, such that `build(rest, *parts)` is this value."""
        raise NotImplementedError


@dataclasses.dataclass(frozen=True)
class Static:
    build: Callable[..., Any]
    rest: Hashable


class _Parts(NamedTuple):
    static: Static
    parts: list[Any]


def expand(structure: Any) -> Any:
    """Puts a structure, of tensors and one `Static`, in the place of each composite."""

    def split(leaf: Any) -> Any:
        if not isinstance(leaf, Composite):
            return leaf
        build, rest, parts = leaf._take_apart()
        return _Parts(Static(build, rest), expand(parts))

    return nest.map_structure(split, structure)


def contract(structure: Any) -> Any:
    """Undoes `expand`."""
    if isinstance(structure, _Parts):
        return structure.static.build(structure.static.rest, *contract(structure.parts))
    if not nest.is_nested(structure):
        return structure
    return nest._like(structure, [contract(child) for child in nest._children(structure)])
