"""Builds the programs of c_api/ against TensorFlow's library and ours, and compares them."""

import difflib
import re
import subprocess
from pathlib import Path

import pytest
import tensorflow as tf
from tensorflow.core.framework import op_def_pb2
from tensorflow.python.framework import op_def_registry

ROOT = Path(__file__).resolve().parents[2]
SOURCES = Path(__file__).with_name("c_api")
TENSORFLOW = Path(tf.__file__).parent
# Only tfkiln has what this one calls.
OWN = "beyond"
PROGRAMS = sorted({path.stem for path in SOURCES.glob("*.c")} - {"plugin", OWN})
# These include headers of which TensorFlow's own are only valid as C++.
NEED_CPP = {"eager", "eager_attributes", "plugin"}
STRICT = ["-Wall", "-Wextra", "-Werror", "-g", "-fPIC", "-c"]


def output_of(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, **options)
    if done.returncode:
        pytest.fail(f"{command}\n{done.stdout[-300:]}\n{done.stderr[-6000:]}", pytrace=False)
    return done.stdout


def symbols_of(path, *flags):
    return {line.split()[-1] for line in output_of("nm", *flags, path).splitlines()}


class Toolchain:
    """One set of headers, and one library."""

    def __init__(self, folder, headers, library, sanitizer=()):
        self.folder, self.library, self.sanitizer = folder, library, sanitizer
        self.headers = headers

    def compile(self, name):
        path = self.folder / f"{name}.o"
        if not path.exists():
            as_cpp = name in NEED_CPP and self.headers.is_relative_to(TENSORFLOW)
            flags = ["-xc++", "-std=c++17"] if as_cpp else ["-std=c11"]
            flags += ["-isystem" if self.headers.is_relative_to(TENSORFLOW) else "-I", self.headers]
            source = SOURCES / f"{name}.c"
            output_of("clang-22", *flags, *STRICT, *self.sanitizer, source, "-o", path)
        return path

    def link(self, name, *flags):
        path = self.folder / name
        if not path.exists():
            flags = [*flags, *self.sanitizer, *self.library, "-pthread", "-fuse-ld=lld"]
            output_of("clang++-22", self.compile(name), *flags, "-o", path)
        return path

    def run(self, name):
        return output_of(self.link(name), ROOT, self.link("plugin", "-shared"), cwd=self.folder)


@pytest.fixture(scope="module")
def toolchains(build, tmp_path_factory):
    def library(folder, *names):
        return [f"-L{folder}", f"-Wl,-rpath,{folder}", *names]

    theirs = library(TENSORFLOW, "-l:libtensorflow_cc.so.2", "-l:libtensorflow_framework.so.2")
    ours = library(build / "lib", "-ltensorflow")
    cache = (build / "CMakeCache.txt").read_text()
    sanitizer = [f"-fsanitize={name}" for name in re.findall(r"KILN_SANITIZER:\w+=(\w+)", cache)]
    make = tmp_path_factory.mktemp
    return {
        "TensorFlow": Toolchain(make("theirs"), TENSORFLOW / "include", theirs),
        "tfkiln": Toolchain(make("ours"), ROOT / "include", ours, sanitizer),
        "tfkiln with TensorFlow's headers": Toolchain(
            make("mixed"), TENSORFLOW / "include", ours, sanitizer
        ),
    }


@pytest.mark.parametrize("program", PROGRAMS)
def test_prints_the_same(toolchains, program):
    (_, expected), *others = [(name, each.run(program)) for name, each in toolchains.items()]
    assert expected.endswith("done\n")
    for name, actual in others:
        lines = [text.splitlines() for text in (expected, actual)]
        difference = "\n".join(difflib.unified_diff(*lines, "TensorFlow", name, n=0, lineterm=""))
        if difference:
            pytest.fail(difference, pytrace=False)


def test_what_differs_is_as_documented(toolchains):
    assert toolchains["tfkiln"].run(OWN) == "done\n"


def test_exports_what_the_headers_declare_and_the_programs_call(toolchains, build):
    exported = symbols_of(build / "lib/libtensorflow.so.2", "--dynamic", "--defined-only")
    headers = "".join(path.read_text() for path in (ROOT / "include/tensorflow/c").rglob("*.h"))
    declared = set(re.findall(r"\b(TFE?_\w+)\((?!\*)", re.sub(r"(//|#).*", "", headers)))
    assert exported == declared - {"TF_InitKernel", "TF_OFFSET_OF_END"}

    def called_by(names):
        return set().union(*(symbols_of(toolchains["tfkiln"].compile(n), "-u") for n in names))

    missing = set(re.findall(r"\b(TFE?_\w+)\(", (ROOT / "lib/Api/C/Missing.cpp").read_text()))
    own = missing | {"TF_OpDefinitionBuilderSetGradientOp"}
    assert exported - called_by([*PROGRAMS, "plugin"]) == own
    assert own <= called_by([OWN])


def outline(op, model):
    """Here a dtype or a count may have a default that it lacks in `model`."""
    args = [*model.input_arg, *model.output_arg]
    decided = {name for a in args for name in (a.type_attr, a.number_attr, a.type_list_attr)}
    decided -= {attr.name for attr in model.attr if attr.HasField("default_value")}

    def default(attr):
        return None if attr.name in decided else str(attr.default_value)

    def describe(side):
        return [(a.name, a.type, a.type_attr, a.number_attr, a.type_list_attr) for a in side]

    attrs = {attr.name: (attr.type, default(attr)) for attr in op.attr}
    return describe(op.input_arg), describe(op.output_arg), attrs


def test_lists_ops_as_tensorflow_declares_them(toolchains, tmp_path):
    path = tmp_path / "ops.pb"
    output_of(toolchains["tfkiln"].link(OWN), "--write-ops", path)
    ops = op_def_pb2.OpList.FromString(path.read_bytes()).op
    pairs = [(op, theirs) for op in ops if (theirs := op_def_registry.get(op.name))]
    assert len(pairs) > 700
    faults = [
        f"{ours.name}: {mine} is not {real}"
        for ours, theirs in pairs
        for mine, real in zip(outline(ours, theirs), outline(theirs, theirs), strict=True)
        if mine != real
    ]
    assert not faults, "\n".join(faults)


def test_knows_which_of_tensorflows_ops_it_lacks():
    text = (ROOT / "lib/Api/C/Lacking.cpp").read_text()
    lacking = set(re.search(r'R"\((.*)\)"', text, re.DOTALL)[1].split())
    built_in = set(re.findall(r"^\| `(\w+)`", (ROOT / "docs/ops.md").read_text(), re.MULTILINE))
    out_of_scope = re.compile("PyFunc|Dataset|Iterator|TPU|^Infeed|^Outfeed|^CrossReplicaSum$")
    theirs = {name for name in dir(tf.raw_ops) if name[0].isupper()}
    assert (
        {name for name in theirs - built_in if not out_of_scope.search(name)} <= lacking <= theirs
    )
