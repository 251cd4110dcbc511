"""Nested lists, tuples and dictionaries, whose other items are their leaves."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

__all__ = ["assert_same_structure", "flatten", "is_nested", "map_structure", "pack_sequence_as"]


def is_nested(seq: object) -> bool:
    return isinstance(seq, list | tuple | dict)


def _children(structure: Any) -> Iterable[Any]:
    if isinstance(structure, Mapping):
        return [structure[key] for key in sorted(structure)]
    return structure  # type: ignore[no-any-return]


def flatten(structure: object) -> list[Any]:
    """The leaves. Those of a dictionary are in the order of its sorted keys."""
    if not is_nested(structure):
        return [structure]
    return [leaf for child in _children(structure) for leaf in flatten(child)]


def _rebuild(structure: Any, leaves: Iterator[Any]) -> Any:
    if not is_nested(structure):
        return next(leaves)
    return _like(structure, [_rebuild(child, leaves) for child in _children(structure)])


def _like(structure: Any, items: list[Any]) -> Any:
    if isinstance(structure, dict):
        rebuilt = structure.copy()
        rebuilt.update(zip(sorted(structure), items, strict=True))
        return rebuilt
    return type(structure)(*items) if hasattr(structure, "_fields") else type(structure)(items)


def pack_sequence_as(structure: Any, flat_sequence: Iterable[Any]) -> Any:
    """`structure`, with other leaves."""
    leaves = list(flat_sequence)
    if len(leaves) != (count := len(flatten(structure))):
        raise ValueError(f"the structure has {count} leaves, but {len(leaves)} were given")
    return _rebuild(structure, iter(leaves))


def _outline(structure: Any, check_types: bool = True) -> object:
    """What is equal for structures that differ only in their leaves."""
    if not is_nested(structure):
        return None
    keys = tuple(sorted(structure)) if isinstance(structure, dict) else None
    children = tuple([_outline(child, check_types) for child in _children(structure)])
    return structure.__class__ if check_types else None, keys, children


def assert_same_structure(nest1: object, nest2: object, check_types: bool = True) -> None:
    if _outline(nest1, check_types) != _outline(nest2, check_types):
        same_form = _outline(nest1, False) == _outline(nest2, False)
        raise (TypeError if same_form else ValueError)(
            f"these differ in structure: {nest1!r} and {nest2!r}"
        )


def map_structure(func: Callable[..., Any], *structure: Any) -> Any:
    """Applies `func` to the leaves at each position of the structures."""
    for other in structure[1:]:
        assert_same_structure(structure[0], other)
    return _rebuild(structure[0], map(func, *map(flatten, structure)))
