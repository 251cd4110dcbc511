"""The package's modules import each other in one direction only."""

import ast
import graphlib
from collections.abc import Iterator, Mapping
from importlib.util import resolve_name
from pathlib import Path

import pytest

PYTHON = Path(__file__).parents[2] / "python"


def package_sources() -> dict[str, str]:
    """The text of each module, by its path. The generated part of `raw_ops` imports nothing."""
    paths = [*PYTHON.glob("tfkiln/**/*.py"), *PYTHON.glob("tfkiln/**/*.pyi")]
    sources = {path.relative_to(PYTHON).as_posix(): path.read_text() for path in paths}
    return sources | {"tfkiln/raw_ops.py": (PYTHON / "raw_ops.py.in").read_text()}


def module_name(path: str) -> str:
    return ".".join(Path(path).with_suffix("").parts).removesuffix(".__init__")


def imported_names(path: str, source: str) -> Iterator[str]:
    """The full name of all that is imported, even in a function or under `TYPE_CHECKING`."""
    package = ".".join(Path(path).parent.parts)
    for node in ast.walk(ast.parse(source, path)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            origin = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{origin}.{alias.name}" for alias in node.names)


def with_parents(name: str) -> list[str]:
    """For "a.b.c", these are "a", "a.b" and "a.b.c"."""
    parts = name.split(".")
    return [".".join(parts[: i + 1]) for i in range(len(parts))]


def import_graph(sources: Mapping[str, str]) -> dict[str, set[str]]:
    """The modules that each module needs."""
    graph: dict[str, set[str]] = {module_name(path): set() for path in sources}
    for path, source in sources.items():
        importer = module_name(path)
        for name in imported_names(path, source):
            if modules := [module for module in with_parents(name) if module in graph]:
                *packages, target = modules
                # The packages around the target run too, unless the importer is inside them.
                graph[importer] |= {target} | (set(packages) - set(with_parents(importer)))
    return graph


def find_cycle(sources: Mapping[str, str]) -> list[str]:
    """Modules that each import the next, and end where they start; or none."""
    try:
        graphlib.TopologicalSorter(import_graph(sources)).prepare()
    except graphlib.CycleError as error:
        return list(reversed(error.args[1]))
    return []


def test_the_package_has_no_import_cycle() -> None:
    sources = package_sources()
    assert "tfkiln._tensor" in import_graph(sources)["tfkiln.raw_ops"]
    cycle = find_cycle(sources)
    assert not cycle, "import cycle: " + " -> ".join(cycle)


@pytest.mark.parametrize(
    ("source", "members"),
    [
        ("import os\nfrom p import leaf", set()),
        ("import p.high", {"p.low", "p.high"}),
        ("from p import high", {"p.low", "p.high"}),
        ("from . import high", {"p.low", "p.high"}),
        ("from .high import *", {"p.low", "p.high"}),
        ("def f():\n    from p.high import name", {"p.low", "p.high"}),
        ("if TYPE_CHECKING:\n    from p.high import Name", {"p.low", "p.high"}),
        ("import p", {"p.low", "p", "p.high"}),
        ("from p import name", {"p.low", "p", "p.high"}),
        ("from p.inner.leaf import name", {"p.low", "p.inner"}),
    ],
)
def test_each_form_of_import_counts(source: str, members: set[str]) -> None:
    sources = {
        "p/__init__.py": "from p.high import name",
        "p/high.py": "from p import low",
        "p/low.py": source,
        "p/leaf.py": "",
        "p/inner/__init__.py": "from .. import low",
        "p/inner/leaf.py": "",
    }
    assert set(find_cycle(sources)) == members
