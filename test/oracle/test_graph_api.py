"""TensorFlow loads what the C++ graph API writes, and agrees with its methods' parameters."""

import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from google.protobuf import text_format
from tensorflow.python.framework import op_def_registry

from harness.addons import TEXT_OPS

v1 = tf.compat.v1
DATA = {"x:0": [1.0, 2.0, 3.0], "label:0": [3.0, 6.0, 9.0]}


def weight_after(steps):
    """Each step of examples/graph/fit_line.cpp shrinks the error by the same factor."""
    return 3 * (1 - (1 - 0.1 * 14 / 3) ** steps)


def assert_slope(session, steps, y="y:0", x="x:0"):
    np.testing.assert_allclose(session.run(y, {x: [1.0]}), [weight_after(steps)], rtol=1e-6)


@pytest.fixture(scope="module")
def folder(build, tmp_path_factory):
    folder = tmp_path_factory.mktemp("line")
    subprocess.run([build / "bin/graph-example", folder], check=True, timeout=120)
    return folder


@pytest.fixture
def session():
    with tf.Graph().as_default(), v1.Session() as session:
        yield session


def test_text_graph_trains(folder, session):
    graph = text_format.Parse((folder / "graph.pbtxt").read_text(), v1.GraphDef())
    v1.import_graph_def(graph, name="")
    session.run("init")
    session.run("train", DATA)
    assert_slope(session, 1)


def test_frozen_graph(folder, session):
    v1.import_graph_def(v1.GraphDef.FromString((folder / "frozen.pb").read_bytes()), name="")
    assert session.graph.get_operation_by_name("w").type == "Const"
    assert_slope(session, 30)


def test_checkpoint_state(folder):
    kept = tf.train.get_checkpoint_state(folder).all_model_checkpoint_paths
    assert [Path(path).name for path in kept] == ["model.ckpt-20", "model.ckpt-30"]
    for prefix, steps in zip(kept, [20, 30], strict=True):
        assert tf.train.load_variable(prefix, "w") == pytest.approx(weight_after(steps), rel=1e-6)


def test_meta_graph_restores_trains_and_saves(folder, session, tmp_path):
    saver = v1.train.import_meta_graph(str(folder / "model.ckpt-20.meta"))
    saver.restore(session, str(folder / "model.ckpt-20"))
    assert_slope(session, 20)
    [variable] = v1.global_variables()
    assert variable.name == "w:0"

    variable.load(0, session)
    session.run("train", DATA)
    prefix = saver.save(session, str(tmp_path / "again"))
    assert tf.train.load_variable(prefix, "w") == pytest.approx(weight_after(1), rel=1e-6)


def test_saved_model_in_a_session(folder, session):
    meta = v1.saved_model.load(session, ["serve"], str(folder / "saved_model"))
    signature = meta.signature_def["serving_default"]
    assert_slope(session, 30, signature.outputs["y"].name, signature.inputs["x"].name)


def test_saved_model_as_an_object(folder):
    model = tf.saved_model.load(str(folder / "saved_model"))
    result = model.signatures["serving_default"](x=tf.constant([1.0]))
    np.testing.assert_allclose(result["y"], [weight_after(30)], rtol=1e-6)


def test_methods_give_what_tensorflow_requires(build):
    source = (build / "kiln/ops/Definitions.inc").read_text()
    calls = re.findall(r'buildOp\(\*this, "([\w>]+)", \{(.*?)\}, \{(.*)\}\);', source)
    assert len(calls) == source.count("buildOp(") > 0
    faults = []
    for name, inputs, attributes in calls:
        op = op_def_registry.get(name)
        if op is None and name in TEXT_OPS:
            continue
        given = dict(re.findall(r'\{"(\w+)", ([\w.]+)\}', attributes))
        present = {key for key, value in given.items() if not value.startswith("options.")}
        for arg in op.input_arg:
            present |= {arg.type_attr, arg.number_attr, arg.type_list_attr}
        if name == "Const":
            present.add("dtype")
        required = {attr.name for attr in op.attr if not attr.HasField("default_value")}
        if len(re.findall(r"\w+", inputs)) != len(op.input_arg):
            faults.append(f"{name} has the wrong number of inputs")
        faults += [f"{name} does not require {key}" for key in required - present]
        faults += [f"{name} has no {key}" for key in given.keys() - {a.name for a in op.attr}]
    assert not faults, "\n".join(faults)
