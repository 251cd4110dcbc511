"""Serialised graphs."""

from __future__ import annotations

from typing import NamedTuple, Self

from tfkiln import _native, errors


class NodeDef(NamedTuple):
    name: str
    op: str
    input: list[str]
    device: str


class GraphDef:
    """A serialised graph. It can be read, but not edited."""

    def __init__(self) -> None:
        self._bytes = b""
        self._nodes: tuple[NodeDef, ...] = ()

    @classmethod
    def FromString(cls, serialized: bytes) -> Self:
        graph_def = cls()
        graph_def.ParseFromString(serialized)
        return graph_def

    def ParseFromString(self, serialized: bytes) -> int:
        data = bytes(memoryview(serialized))
        try:
            self._nodes = tuple(NodeDef(*node) for node in _native.list_nodes(data))
        except errors.InvalidArgumentError as error:
            raise ValueError(error.message) from None
        self._bytes = data
        return len(data)

    def SerializeToString(self) -> bytes:
        return self._bytes

    @property
    def node(self) -> tuple[NodeDef, ...]:
        return self._nodes

    def __str__(self) -> str:
        return _native.graph_def_to_text(self._bytes)
