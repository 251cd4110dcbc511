"""Checkpoints and models. test/oracle exchanges them with TensorFlow."""

from pathlib import Path

import numpy as np
import pytest

import tfkiln as tf

DIGITS = Path(__file__).parents[2] / "examples/digits"
v1 = tf.compat.v1


class Training:
    def __init__(self):
        self.w = tf.Variable([1.0, -1.0])
        self.optimizer = tf.optimizers.Adam(0.1)
        self.checkpoint = tf.train.Checkpoint(w=self.w, optimizer=self.optimizer)

    def step(self):
        self.optimizer.apply_gradients([(self.w * self.w - 3, self.w)])
        return self.w.numpy().tolist()


def test_training_resumes_exactly(tmp_path):
    first, second = Training(), Training()
    first.step()
    first.optimizer.learning_rate = 0.5
    second.checkpoint.restore(first.checkpoint.save(tmp_path / "run")).assert_consumed()
    assert [second.step(), second.step()] == [first.step(), first.step()]


def test_a_manager_keeps_the_newest(tmp_path):
    training = Training()
    manager = tf.train.CheckpointManager(training.checkpoint, tmp_path, max_to_keep=2)
    assert manager.restore_or_initialize() is None
    for _ in range(3):
        manager.save()
    assert sorted(path.name for path in tmp_path.glob("*.index")) == [
        "ckpt-2.index",
        "ckpt-3.index",
    ]
    assert manager.restore_or_initialize() == str(tmp_path / "ckpt-3")


def test_a_missing_value_fails_the_whole_restore(tmp_path):
    path = tf.train.Checkpoint(a=tf.Variable(1)).write(tmp_path / "a")
    target = tf.train.Checkpoint(a=tf.Variable(0), b=tf.Variable(0))
    with pytest.raises(tf.errors.NotFoundError, match="b/"):
        target.restore(path)
    assert int(target.a) == 0


def test_an_unused_value_warns(tmp_path):
    path = tf.train.Checkpoint(a=tf.Variable(1), b=tf.Variable(2)).write(tmp_path / "a")
    with pytest.warns(UserWarning, match="b/.ATTRIBUTES"):
        tf.train.Checkpoint(a=tf.Variable(0)).restore(path)


def test_a_variable_created_in_a_trace_is_restored(tmp_path):
    class Lazy(tf.Module):
        @tf.function
        def __call__(self):
            if not hasattr(self, "v"):
                self.v = tf.Variable(0)
            return self.v.assign_add(1)

    first, second = Lazy(), Lazy()
    first(), first()
    status = tf.train.Checkpoint(second).restore(tf.train.Checkpoint(first).save(tmp_path / "a"))
    assert int(second()) == 3
    status.assert_consumed()


def test_a_keras_model_runs():
    loaded = tf.saved_model.load(DIGITS / "model")
    serve = loaded.signatures["serving_default"]
    assert serve(image=np.load(DIGITS / "images.npy"))["digit"].numpy().tolist() == [7, 6, 3, 7, 7]
    assert serve.structured_outputs["probabilities"].shape == [None, 10]
    with pytest.raises(AttributeError, match="signatures"):
        loaded.variables  # noqa: B018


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
    with pytest.raises(ValueError, match="signatures="):
        tf.saved_model.save(tf.Module(), tmp_path)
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


def test_a_graph_is_written_as_text(tmp_path):
    with tf.Graph().as_default() as graph:
        tf.negative(v1.placeholder(tf.int32, name="x"), name="y")
    text = Path(tf.io.write_graph(graph, tmp_path / "new", "graph.pbtxt")).read_text()
    assert text == str(graph.as_graph_def()) and 'op: "Neg"' in text
    assert graph.as_graph_def().node[1] == ("y", "Neg", ["x"], "")


class Lazy(tf.Module):
    def __init__(self):
        self.layers = []

    def step(self, optimizer):
        if not self.layers:
            self.w = tf.Variable([1.0, 2.0])
            self.layers.append(tf.Variable([3.0, 4.0]))
        optimizer.apply_gradients([(v * v, v) for v in self.variables])
        return [v.numpy().tolist() for v in self.variables]


def test_late_variables_get_their_values_and_slots(tmp_path):
    first, second = ((Lazy(), tf.optimizers.SGD(0.01, 0.9)) for _ in range(2))
    Lazy.step(*first)
    path = tf.train.Checkpoint(all=first).save(tmp_path / "run")
    status = tf.train.Checkpoint(all=second).restore(path)
    assert Lazy.step(*second) == Lazy.step(*first)
    status.assert_consumed()
    second[0].extra = tf.Variable(0.0)
    with pytest.raises(AssertionError, match="all/0/extra"):
        status.assert_consumed()


def test_a_late_variable_in_use_is_not_overwritten(tmp_path):
    path = tf.train.Checkpoint(items=[tf.Variable(5.0)]).save(tmp_path / "run")
    items = []
    status = tf.train.Checkpoint(items=items).restore(path).expect_partial()
    items.append(tf.Variable(0.0).assign_add(1))
    with pytest.raises(AssertionError, match="items/0"):
        status.assert_consumed()
    assert items[0].numpy() == 1


def test_a_checkpoint_and_its_root_take_late_attributes(tmp_path):
    path = tf.train.Checkpoint(a=tf.Variable(1), b=tf.Variable(2)).write(tmp_path / "run")
    root = tf.Module()
    checkpoint = tf.train.Checkpoint(root)
    checkpoint.restore(path)
    checkpoint.a = first = tf.Variable(0)
    del checkpoint
    root.b = tf.Variable(0)
    assert (int(first), int(root.b)) == (1, 2)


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
