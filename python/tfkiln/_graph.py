"""TensorFlow 1's graphs."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from tfkiln import _context, _native, errors, nest, raw_ops
from tfkiln._operand import Operand
from tfkiln._shape import ShapeLike
from tfkiln._tensor import Operation, Tensor, convert
from tfkiln._variable import Variable
from tfkiln.dtypes import DTypeLike

if TYPE_CHECKING:
    from tfkiln._session import Session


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


class Collection(list[Variable]):
    """Some of a graph's variables. For a `Saver`, it also stands for those that came from
    MetaGraphs, which have no `Variable` objects."""

    def __init__(self, graph: Graph, variables: Iterable[Variable]) -> None:
        super().__init__(variables)
        self.imported = list(graph._imported)


class Graph(_native.Graph):
    """A place where ops become nodes, for a `compat.v1.Session` to run later."""

    def __init__(self) -> None:
        super().__init__()
        self.seed: int | None = None
        self._variables: list[Variable] = []
        self._imported: list[Operation] = []

    def as_default(self) -> contextlib.AbstractContextManager[Self]:
        """In a `with` block, this thread's ops join the graph."""
        return _context.entered(self)

    def as_graph_def(self) -> GraphDef:
        return GraphDef.FromString(self._serialize())

    def get_operations(self) -> list[Operation]:
        return [Operation(operation, self) for operation in self._operations()]

    def get_operation_by_name(self, name: str) -> Operation:
        if ":" in name:
            raise ValueError(f"'{name}' names a tensor; an operation's name has no colon")
        try:
            return Operation(self._operation(name), self)
        except errors.NotFoundError as error:
            raise KeyError(error.message) from None

    def get_tensor_by_name(self, name: str) -> Tensor:
        node, _, index = name.partition(":")
        if not index.isdecimal():
            raise ValueError(f"'{name}' does not name a tensor, as '{node}:0' would")
        outputs = self.get_operation_by_name(node).outputs
        if int(index) >= len(outputs):
            raise KeyError(f"the operation '{node}' has no output {index}")
        return outputs[int(index)]

    def as_graph_element(self, obj: object) -> Tensor | Operation:
        """The tensor or the operation that `obj` is, or names."""
        if isinstance(obj, str):
            return self.get_tensor_by_name(obj) if ":" in obj else self.get_operation_by_name(obj)
        if not isinstance(obj, Tensor | Operation | Variable):
            raise TypeError(f"expected a tensor, an operation or a name, but got {obj!r}")
        if obj._owner is not self:
            raise ValueError(f"{obj!r} is not part of this graph")
        return obj._fetched if isinstance(obj, Variable) else obj

    def _session(self, given: Session | None) -> Session:
        session = given or defaults.session
        if session is None:
            raise ValueError("there is no default session; use a `with` block, or pass session=")
        return session


class _Defaults(threading.local):
    session: Session | None = None


defaults = _Defaults()
_process_graph: Graph | None = None
_lock = threading.Lock()


def get_default_graph() -> Graph:
    """The graph of this thread's innermost `with` block, or else that of the process."""
    global _process_graph
    if isinstance(_context.thread.environment, Graph):
        return _context.thread.environment
    with _lock:
        _process_graph = _process_graph or Graph()
        return _process_graph


def reset_default_graph() -> None:
    global _process_graph
    if isinstance(_context.thread.environment, Graph):
        raise AssertionError("the default graph cannot be reset inside a graph's `with` block")
    _process_graph = Graph()
    if _context.process.graph:
        _context.process.graph = _process_graph


def disable_eager_execution() -> None:
    """From now on, ops join the default graph."""
    with _context.entered(None):
        _context.process.graph = get_default_graph()


def placeholder(dtype: DTypeLike, shape: ShapeLike = None, name: str | None = None) -> Tensor:
    """A tensor that each run must feed."""
    if not isinstance(_context.environment(), Graph):
        raise RuntimeError(
            "a placeholder needs a graph: use `with tf.Graph().as_default():`, or call "
            "tf.compat.v1.disable_eager_execution()"
        )
    return raw_ops.Placeholder(dtype=dtype, shape=shape, name=name)


def group(*inputs: Any, name: str | None = None) -> Operation | None:
    """In a graph, an operation that runs all of `inputs`. Elsewhere, they run anyway."""
    leaves = [leaf for leaf in nest.flatten(inputs) if isinstance(leaf, Operand | Operation)]
    graph = leaves[0]._owner if leaves else _context.environment()
    if not isinstance(graph, Graph):
        return None
    ops = [x if isinstance(x, Operation) else convert(x).op for x in leaves]
    predecessors = [op._operation for op in ops]
    return Operation(graph._build("NoOp", name or "group_deps", [], [], predecessors), graph)


def import_graph_def(
    graph_def: Any,
    input_map: Mapping[str, Tensor] | None = None,
    return_elements: Iterable[str] | None = None,
    name: str | None = None,
) -> list[Any] | None:
    """Adds nodes to the default graph, under "import/" or another `name`, which may be empty.

    Returns the tensors and operations that `return_elements` names in `graph_def`.
    """
    if not hasattr(graph_def, "SerializeToString"):
        raise TypeError(f"expected a GraphDef, but got a {type(graph_def).__name__}")
    graph = get_default_graph()
    inputs = {key: convert(x, None, graph)._output for key, x in (input_map or {}).items()}
    try:
        added = graph._import(
            graph_def.SerializeToString(), "import" if name is None else name, inputs
        )
    except errors.InvalidArgumentError as error:
        raise ValueError(error.message) from None

    def find(element: str) -> Tensor | Operation:
        node, colon, index = element.partition(":")
        try:
            return graph.as_graph_element(added[node].name + colon + index)
        except KeyError:
            raise ValueError(f"the GraphDef has nothing named '{element}'") from None

    return None if return_elements is None else [find(element) for element in return_elements]
