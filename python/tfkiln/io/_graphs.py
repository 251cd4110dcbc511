"""Graphs as files."""

import os
from typing import Any

from tfkiln import _native


def write_graph(
    graph_or_graph_def: Any, logdir: str | os.PathLike[str], name: str, as_text: bool = True
) -> str:
    """Writes a GraphDef, which has no values for variables, and returns its path."""
    graph = graph_or_graph_def
    data = graph._serialize() if isinstance(graph, _native.Graph) else graph.SerializeToString()
    os.makedirs(logdir or ".", exist_ok=True)
    path = os.path.join(logdir, name)
    _native.write_graph_def(data, path, as_text)
    return path
