"""Checkpoints of a graph's variables."""

from __future__ import annotations

import os
from collections.abc import Hashable, Iterable, Mapping
from typing import Any

from tfkiln import _context, _native
from tfkiln._checkpoint import Path
from tfkiln._graph import Collection, get_default_graph
from tfkiln._operand import Operand
from tfkiln._session import Session
from tfkiln._tensor import Graph, Operation, Tensor
from tfkiln._variable import Variable
from tfkiln.compat.v1._optimizers import (
    AdagradOptimizer,
    AdamOptimizer,
    GradientDescentOptimizer,
    MomentumOptimizer,
    Optimizer,
    RMSPropOptimizer,
    get_global_step,
    get_or_create_global_step,
)
from tfkiln.io import write_graph
from tfkiln.train import (
    Checkpoint,
    latest_checkpoint,
    list_variables,
    load_checkpoint,
    load_variable,
)

__all__ = [
    "AdagradOptimizer",
    "AdamOptimizer",
    "Checkpoint",
    "GradientDescentOptimizer",
    "MomentumOptimizer",
    "Optimizer",
    "RMSPropOptimizer",
    "Saver",
    "get_global_step",
    "get_or_create_global_step",
    "import_meta_graph",
    "latest_checkpoint",
    "list_variables",
    "load_checkpoint",
    "load_variable",
    "write_graph",
]

_VARIABLE_OPS = frozenset({"VarHandleOp", "Variable", "VariableV2"})
_MUTABLE_TABLE_OPS = frozenset(
    {
        "MutableHashTable",
        "MutableHashTableOfTensors",
        "MutableHashTableOfTensorsV2",
        "MutableHashTableV2",
    }
)


def _is_variable(op: Operation) -> bool:
    return op.type in _VARIABLE_OPS


def _holds_state(op: Operation) -> bool:
    return _is_variable(op) or op.type in _MUTABLE_TABLE_OPS


def _store_collections(graph: Graph) -> None:
    """A MetaGraph can hold the variables, the operations and the tensors."""
    for key, items in graph._items.items():
        variables = [x._native for x in items if isinstance(x, Variable)]
        graph._set_collection(
            key, variables, [x.name for x in items if isinstance(x, Tensor | Operation)]
        )


def _fetch_collections(graph: Graph) -> None:
    with _context.scoped("", ()):
        for key, (variables, names) in graph._collections().items():
            items = graph.get_collection_ref(key)
            found = [Variable._wrap(x, graph) for x in variables]
            known = set(items if all(isinstance(x, Hashable) for x in items) else ())
            items += [x for x in [*found, *map(graph.as_graph_element, names)] if x not in known]


class Saver:
    """Moves a graph's variables between its sessions and checkpoints."""

    def __init__(
        self,
        var_list: Mapping[str, Variable] | Iterable[Variable] | None = None,
        *,
        max_to_keep: int | None = 5,
    ) -> None:
        """By default, saves the variables and mutable tables that the default graph has so far."""
        graph = get_default_graph()
        handles: dict[str, Any] = {}
        if isinstance(var_list, Mapping):
            handles = {key: variable.handle for key, variable in var_list.items()}
        elif var_list is not None:
            if isinstance(var_list, Collection):
                handles = {op.name: op.outputs[0] for op in var_list.imported}
            for variable in var_list:
                name = variable.op.name
                if handles.setdefault(name, variable.handle).graph is not variable.handle.graph:
                    raise ValueError(f"two variables, of two graphs, are both named '{name}'")
        if handles:
            graph = next(iter(handles.values())).graph
        elif var_list is not None or not any(map(_holds_state, graph.get_operations())):
            raise ValueError("there are no variables to save")
        self._graph = graph
        self._native = _native.Saver(
            graph,
            {key: handle._output for key, handle in handles.items()},
            max_to_keep or 0,
        )

    def save(self, sess: Session, save_path: Path, global_step: Any = None) -> str:
        """Writes a checkpoint and its MetaGraph at "save_path" or "save_path-step"."""
        step = sess.run(global_step) if isinstance(global_step, Operand) else global_step
        prefix = os.fspath(save_path)
        _store_collections(self._graph)
        return self._native.save(sess._native, prefix, None if step is None else int(step))

    def restore(self, sess: Session, save_path: Path | None) -> None:
        if save_path is None:
            raise ValueError("there is no checkpoint to restore: save_path is None")
        self._native.restore(sess._native, os.fspath(save_path))

    def export_meta_graph(self, filename: Path, *, as_text: bool = False) -> None:
        _store_collections(self._graph)
        self._native.export_meta_graph(os.fspath(filename), as_text)


def import_meta_graph(
    meta_graph_or_file: Path,
    clear_devices: bool = False,
    import_scope: str | None = None,
    *,
    input_map: Mapping[str, Tensor] | None = None,
) -> Saver | None:
    """Adds a `.meta` file's nodes to the default graph, and returns a saver for its variables.

    `clear_devices` has no effect, since a session runs every node on the CPU.
    """
    path = os.fspath(meta_graph_or_file)
    if not os.path.exists(path):
        raise FileNotFoundError(f"there is no file {path}")
    inputs = {key: tensor._output for key, tensor in (input_map or {}).items()}
    graph = get_default_graph()
    start = len(graph._operations())
    _store_collections(graph)
    native = graph._import_meta_graph(path, import_scope or "", inputs)
    _fetch_collections(graph)
    graph._imported += filter(_is_variable, graph.get_operations()[start:])
    if native is None:
        return None
    saver = object.__new__(Saver)
    saver._graph, saver._native = graph, native
    return saver
