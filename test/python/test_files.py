"""Models and savers. test/oracle exchanges them with TensorFlow."""

from pathlib import Path

import numpy as np
import pytest

import tfkiln as tf

DIGITS = Path(__file__).parents[2] / "examples/digits"
v1 = tf.compat.v1


def test_a_keras_model_runs():
    loaded = tf.saved_model.load(DIGITS / "model")
    serve = loaded.signatures["serving_default"]
    assert serve(image=np.load(DIGITS / "images.npy"))["digit"].numpy().tolist() == [7, 6, 3, 7, 7]
    assert serve.structured_outputs["probabilities"].shape == [None, 10]
    assert sum(variable.numpy().size for variable in loaded.trainable_variables) == 9930


def test_signatures_need_not_include_the_default(tmp_path):
    spec = tf.TensorSpec([], name="x")
    functions = {f.__name__: tf.function(f, [spec]) for f in (tf.nn.l2_loss, tf.abs)}
    tf.saved_model.save(tf.Module(), tmp_path, functions)
    signatures = tf.saved_model.load(tmp_path).signatures
    assert {key: float(f(x=-4)["output_0"]) for key, f in signatures.items()} == {
        "abs": 4,
        "l2_loss": 8,
    }


def test_what_cannot_be_loaded_or_saved_is_refused(tmp_path):
    with pytest.raises(OSError, match="absent"):
        tf.saved_model.load(tmp_path / "absent")
    with pytest.raises(ValueError, match="input_signature"):
        tf.saved_model.save(tf.Module(), tmp_path, tf.function(tf.abs))
    with pytest.raises(ValueError, match="GraphDef"):
        v1.GraphDef().ParseFromString(b"\xff\xff")
    with pytest.raises(tf.errors.NotFoundError):
        v1.gfile.GFile(tmp_path / "absent")


def test_an_imported_saver_keeps_its_keys(tmp_path):
    with tf.Graph().as_default(), v1.Session() as session:
        a, b = tf.Variable(1, name="a"), tf.Variable(2, name="b")
        session.run(v1.global_variables_initializer())
        path = v1.train.Saver({"b": a, "a": b}).save(session, tmp_path / "swapped")
    with tf.Graph().as_default(), v1.Session() as session:
        saver = v1.train.import_meta_graph(path + ".meta")
        saver.restore(session, path)
        handle = session.graph.get_tensor_by_name("a:0")
        assert session.run(tf.raw_ops.ReadVariableOp(resource=handle, dtype=tf.int32)) == 1
        session.run(tf.Variable(3, name="head").initializer)
        path = v1.train.Saver(v1.global_variables()).save(session, tmp_path / "tuned")
        assert [key for key, _ in tf.train.list_variables(path)] == ["a", "b", "head"]


def test_a_graph_is_written_as_text(tmp_path):
    with tf.Graph().as_default() as graph:
        tf.negative(v1.placeholder(tf.int32, name="x"), name="y")
    text = Path(tf.io.write_graph(graph, tmp_path / "new", "graph.pbtxt")).read_text()
    assert text == str(graph.as_graph_def()) and 'op: "Neg"' in text
    assert graph.as_graph_def().node[1] == ("y", "Neg", ["x"], "")


def test_a_model_keeps_the_variables_that_no_signature_uses(tmp_path):
    def build(value):
        model = tf.Module()
        model.used, model.spare = tf.Variable(value), {"a": [tf.Variable(value + 1)]}
        return model

    model, outside = build(7.0), tf.Variable(2.0)
    tf.saved_model.save(model, tmp_path, tf.function(lambda: model.used * outside, []))
    assert float(tf.saved_model.load(tmp_path).signatures["serving_default"]()["output_0"]) == 14
    fresh = build(0.0)
    tf.train.Checkpoint(fresh).restore(tmp_path).expect_partial()
    assert (float(fresh.used), float(fresh.spare["a"][0])) == (7, 8)


def test_a_saver_refuses_two_variables_of_one_name():
    variables = []
    for _ in range(2):
        with tf.Graph().as_default():
            variables.append(tf.Variable(1, name="w"))
    with pytest.raises(ValueError, match="'w'"):
        v1.train.Saver(variables)


def test_a_text_file_keeps_its_line_endings(tmp_path):
    (tmp_path / "text").write_bytes(b"a\r\nb\rc\n")
    with tf.io.gfile.GFile(tmp_path / "text") as file:
        assert file.read() == "a\r\nb\rc\n"


def test_freezing_refuses_what_it_would_drop():
    with tf.Graph().as_default() as graph, v1.Session() as session:
        count = tf.Variable(0.0, name="count")
        tf.identity(count.assign_add(1.0), name="y")
        session.run(count.initializer)
        freeze = v1.graph_util.convert_variables_to_constants
        with pytest.raises(tf.errors.FailedPreconditionError, match=r"node .* variable 'count'"):
            freeze(session, graph.as_graph_def(), ["y"])
        with pytest.raises(ValueError, match="has no output"):
            freeze(session, graph.as_graph_def(), ["count", count.initializer.name])


def test_a_quantised_input_is_fed_its_integers():
    with tf.Graph().as_default() as graph:
        tf.identity(v1.placeholder(tf.int8, name="x"), name="y")
    # An attribute's type is field 6, in which DT_INT8 is 6 and DT_QINT8 is 11.
    plain = graph.as_graph_def().SerializeToString()
    assert plain.count(b"\x30\x06") == 2
    with tf.Graph().as_default(), v1.Session() as session:
        tf.import_graph_def(
            v1.GraphDef.FromString(plain.replace(b"\x30\x06", b"\x30\x0b")), name=""
        )
        result = session.run("y:0", {"x:0": [1, -2]})
    assert (result.dtype, result.tolist()) == (np.int8, [1, -2])
