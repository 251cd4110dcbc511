"""The command-line options, and the `draw` and `check` fixtures."""

import os
import shlex
from pathlib import Path

import pytest

from harness import coverage
from harness.check import Checker
from harness.draw import Draw

ROOT = Path(__file__).resolve().parents[3]


def pytest_addoption(parser):
    group = parser.getgroup("oracle")
    group.addoption(
        "--seed",
        type=int,
        default=os.environ.get("KILN_ORACLE_SEED", "0"),
        help="seed of every draw (default: $KILN_ORACLE_SEED, or 0)",
    )
    group.addoption(
        "--draws",
        type=int,
        default=os.environ.get("KILN_ORACLE_DRAWS", "3"),
        help="draws for each generator (default: $KILN_ORACLE_DRAWS, or 3)",
    )
    group.addoption(
        "--shapes",
        action="append",
        choices=["static", "dynamic", "auto"],
        help="tf-run's --shapes; repeatable (default: static and dynamic)",
    )
    group.addoption("--tf-run", default=ROOT / "build/bin/tf-run", help="the tool to test")
    group.addoption("--coverage", action="store_true", help="name the ops that no case reached")


def pytest_terminal_summary(terminalreporter, config):
    if config.option.coverage:
        terminalreporter.write_line(coverage.report())


def pytest_generate_tests(metafunc):
    if "draw" in metafunc.fixturenames:
        marker = metafunc.definition.get_closest_marker("draws")
        count = metafunc.config.option.draws * (marker.args[0] if marker else 1)
        metafunc.parametrize("draw", range(max(1, round(count))), indirect=True)


@pytest.fixture(scope="session")
def build(request):
    return Path(request.config.option.tf_run).resolve().parents[1]


@pytest.fixture
def draw(request):
    """Depends on the seed and the test's name alone, so that any test can be rerun by itself."""
    return Draw(request.config.option.seed, request.node.name)


@pytest.fixture
def check(request, draw, tmp_path):
    option = request.config.option
    tool = Path(option.tf_run).resolve()
    if not os.access(tool, os.X_OK):
        pytest.exit(f"{tool} is not built; run ./dev oracle", returncode=2)
    test = f"{os.path.relpath(request.path, ROOT)}::{request.node.name}"
    rerun = shlex.join(
        ["./dev", "oracle", test, f"--seed={option.seed}", f"--draws={option.draws}"]
    )
    return Checker(tool, option.shapes or ["static", "dynamic"], tmp_path, draw, rerun)
