"""Rewrites of graphs."""

import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from tfkiln import _native
from tfkiln._graph_def import GraphDef
from tfkiln._session import Session
from tfkiln._tensor import Graph

__all__ = ["convert_variables_to_constants"]


def convert_variables_to_constants(
    sess: Session, input_graph_def: Any, output_node_names: Iterable[str]
) -> GraphDef:
    """What the named nodes need of a graph, with each variable as a constant of its value.

    It refuses nodes that read a variable and also update it, for a constant cannot change.
    """
    graph = Graph()
    graph._import(input_graph_def.SerializeToString(), "", {})
    nodes = [graph.get_operation_by_name(name) for name in output_node_names]
    outputs = [tensor._output for node in nodes for tensor in node.outputs]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "frozen.pb")
        _native.Saver(graph, {}, 0).export_frozen_graph(sess._native, str(path), outputs)
        frozen = GraphDef.FromString(path.read_bytes())
    kept = {node.name for node in frozen.node}
    for node in nodes:
        if node.name not in kept:
            raise ValueError(
                f"node '{node.name}' has no output, so it cannot be frozen; leave it out. "
                "The initialisers of tables are kept as 'init_all_tables'"
            )
    return frozen
