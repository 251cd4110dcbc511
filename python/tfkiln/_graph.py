"""The default graph, and the functions that add to a graph."""

from __future__ import annotations

import contextlib
import itertools
import threading
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from tfkiln import _context, errors, nest, raw_ops

# Pickles of version 0.1.0 look for these two classes in this module.
from tfkiln._graph_def import GraphDef as GraphDef, NodeDef as NodeDef
from tfkiln._operand import Operand
from tfkiln._shape import ShapeLike
from tfkiln._tape import handle_of
from tfkiln._tensor import Graph, Operation, Tensor, convert
from tfkiln._variable import Variable
from tfkiln.dtypes import DTypeLike


class Collection(list[Variable]):
    """Some of a graph's variables. For a `Saver`, it also stands for those that came from
    MetaGraphs that do not list them."""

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


@contextlib.contextmanager
def name_scope(name: str) -> Iterator[str]:
    """Puts "name/" before the names of a block's variables and, in a graph, of its ops."""
    owner = _context.environment()
    prefix = name if not name or name.endswith("/") else f"{_context.thread.prefix}{name}/"
    if isinstance(owner, Graph) and name and not name.endswith("/"):
        candidates = itertools.chain([prefix], (f"{prefix[:-1]}_{i}/" for i in itertools.count(1)))
        prefix = next(each for each in candidates if each not in owner._scopes)
        owner._scopes.add(prefix)
    with _context.scoped(prefix, _context.thread.predecessors):
        yield prefix


@contextlib.contextmanager
def control_dependencies(control_inputs: Iterable[Any] | None) -> Iterator[None]:
    """In a graph, a block's ops run after these. Elsewhere, effects keep their order anyway."""
    ops = [] if control_inputs is None else list(_context.thread.predecessors)
    if isinstance(_context.environment(), Graph):
        ops += [
            (x if isinstance(x, Operation) else convert(x).op)._operation
            for x in control_inputs or ()
        ]
    with _context.scoped(_context.thread.prefix, ops):
        yield


def gradients(
    ys: Any,
    xs: Any,
    grad_ys: Any = None,
    name: str = "gradients",
    *,
    stop_gradients: Any = None,
    unconnected_gradients: str = "none",
) -> list[Tensor | None]:
    """In a graph, adds the gradient of the sum of `ys` for each of `xs`."""
    targets, sources = [convert(y) for y in nest.flatten(ys)], nest.flatten(xs)
    graph = targets[0]._owner
    if not isinstance(graph, Graph):
        raise RuntimeError("tf.gradients works in a Graph; use tf.GradientTape here")
    given = [None] * len(targets) if grad_ys is None else nest.flatten(grad_ys)
    weights = [
        None if w is None else convert(w, y.dtype, graph)._output
        for w, y in zip(given, targets, strict=True)
    ]
    stops = [handle_of(x) for x in nest.flatten([] if stop_gradients is None else stop_gradients)]
    with graph.as_default(), name_scope(name):
        found = graph._gradients(
            [y._output for y in targets], [handle_of(x) for x in sources], weights, stops
        )
    return [
        Tensor(gradient, graph)
        if gradient
        else raw_ops.ZerosLike(x=x)
        if unconnected_gradients == "zero"
        else None
        for gradient, x in zip(found, sources, strict=True)
    ]


def no_op(name: str | None = None) -> Operation | None:
    return group(name=name or "NoOp")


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
