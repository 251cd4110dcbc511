"""The default graph, and the functions that add to a graph."""

from __future__ import annotations

import threading
from collections.abc import Iterable, Mapping
from typing import Any

from tfkiln import _context, errors, nest, raw_ops

# Pickles of version 0.1.0 look for these two classes in this module.
from tfkiln._graph_def import GraphDef as GraphDef, NodeDef as NodeDef
from tfkiln._operand import Operand
from tfkiln._shape import ShapeLike
from tfkiln._tensor import Graph, Operation, Tensor, convert
from tfkiln._variable import Variable
from tfkiln.dtypes import DTypeLike


class Collection(list[Variable]):
    """Some of a graph's variables. For a `Saver`, it also stands for those that came from
    MetaGraphs, which have no `Variable` objects."""

    def __init__(self, graph: Graph, variables: Iterable[Variable]) -> None:
        super().__init__(variables)
        self.imported = list(graph._imported)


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
