"""Files move both ways: tfkiln loads what TensorFlow saves, and TensorFlow what tfkiln does."""

import contextlib
import subprocess
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from google.protobuf import text_format
from tensorflow.core.protobuf import saved_model_pb2

v1 = tf.compat.v1
X = np.linspace(-1, 1, 12, dtype=np.float32).reshape(3, 4)
BOTH_KINDS = pytest.mark.parametrize("resource", [False, True], ids=["ref", "resource"])


class Tools:
    """Runs tf-run and tf-model in the current folder."""

    def __init__(self, folder):
        self.folder = folder

    def call(self, tool, *words, status=0):
        done = subprocess.run(
            [self.folder / tool, *words], capture_output=True, text=True, timeout=120
        )
        assert done.returncode == status, done.stderr
        return done.stdout + done.stderr

    def model(self, *words, status=0):
        return self.call("tf-model", *words, status=status)

    def run(self, *words, **feeds):
        np.savez("in.npz", **feeds)
        self.call("tf-run", *words, "--inputs", "in.npz", "--save", "out.npz")
        with np.load("out.npz") as results:
            return dict(results)


@pytest.fixture
def kiln(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Tools(request.config.invocation_params.dir.joinpath(request.config.option.tf_run).parent)


def assert_close(actual, expected):
    np.testing.assert_allclose(actual, expected, rtol=1e-5, atol=1e-6)


def weights(*shape):
    return np.random.default_rng(shape).normal(size=shape).astype(np.float32)


def build_regression(resource, partitioned=False):
    """Builds `x`, `y`, `loss` and `train` in the default graph."""
    x = v1.placeholder(tf.float32, [None, 4], name="x")
    w = v1.get_variable(
        "w",
        [4, 2],
        initializer=v1.random_normal_initializer(seed=1),
        use_resource=resource,
        partitioner=v1.fixed_size_partitioner(2) if partitioned else None,
    )
    b = v1.get_variable("b", initializer=weights(2), use_resource=resource)
    v1.get_variable("note", initializer=["kept", ""], trainable=False, use_resource=resource)
    y = tf.add(x @ tf.convert_to_tensor(w), b, name="y")
    loss = tf.reduce_mean(tf.square(y - 1), name="loss")
    step = v1.train.AdamOptimizer(0.1).minimize(loss)
    with tf.control_dependencies([step]):
        tf.identity(loss, name="train")


def save_regression(resource, partitioned=False, **saver):
    """Saves run/m-3 after three steps. Returns `y` then, and the next six losses."""
    Path("run").mkdir()
    with tf.Graph().as_default(), v1.Session() as session:
        build_regression(resource, partitioned)
        session.run(v1.global_variables_initializer())
        for _ in range(3):
            session.run("train", {"x:0": X})
        v1.train.Saver(**saver).save(session, "run/m", global_step=3)
        tf.io.write_graph(session.graph, ".", "graph.pbtxt")
        y = session.run("y:0", {"x:0": X})
        return y, [session.run("train:0", {"x:0": X}) for _ in range(6)]


@contextlib.contextmanager
def control_flow(modern):
    if not modern:
        v1.disable_control_flow_v2()
    try:
        yield
    finally:
        v1.enable_control_flow_v2()


def parse(path, message):
    if path.endswith(".pbtxt"):
        return text_format.Parse(Path(path).read_text(), message)
    message.ParseFromString(Path(path).read_bytes())
    return message


def run_graph(path, fetch, feeds, init=None):
    with tf.Graph().as_default(), v1.Session() as session:
        tf.import_graph_def(parse(path, v1.GraphDef()), name="")
        if init:
            session.run(init)
        return session.run(fetch, feeds)


def freeze(kiln, *words):
    """Freezes into frozen.pb, and checks that no variable is left."""
    said = kiln.model("freeze", *words, "-o", "frozen.pb")
    graph = parse("frozen.pb", v1.GraphDef())
    nodes = [*graph.node, *(n for f in graph.library.function for n in f.node_def)]
    assert not [n.op for n in nodes if "Var" in n.op or "Assign" in n.op or "Apply" in n.op]
    return said


@BOTH_KINDS
@pytest.mark.parametrize("partitioned", [False, True], ids=["whole", "partitioned"])
def test_training_moves_to_tfkiln_and_back(kiln, resource, partitioned):
    _, losses = save_regression(resource, partitioned)
    ours = kiln.run("run", "--output=train", "--steps=3", "--save-checkpoint=run/m-6", x=X)
    assert_close(ours["train"], losses[2])
    assert_close(kiln.run("run", "--output=train", x=X)["train"], losses[3])
    assert Path(tf.train.latest_checkpoint("run")) == Path("run/m-6")
    assert tf.train.list_variables("run/m-6") == tf.train.list_variables("run/m-3")
    with tf.Graph().as_default(), v1.Session() as session:
        v1.train.import_meta_graph("run/m-3.meta").restore(session, "run/m-6")
        assert_close([session.run("train:0", {"x:0": X}) for _ in range(3)], losses[3:])
    assert list(tf.train.load_variable("run/m-6", "note")) == [b"kept", b""]


@pytest.mark.parametrize("sharded", [False, True], ids=["single", "sharded"])
@pytest.mark.parametrize("version", [1, 2])
def test_each_form_of_checkpoint_loads(kiln, version, sharded):
    y, _ = save_regression(False, partitioned=True, write_version=version, sharded=sharded)
    Path("run").rename("moved")
    for model in (
        ["moved"],
        ["moved/m-3"],
        ["moved/m-3.meta"],
        ["graph.pbtxt", "--checkpoint=moved"],
    ):
        assert_close(kiln.run(*model, "--output=y", x=X)["y"], y)


def test_a_checkpoint_of_another_graph_is_refused(kiln):
    save_regression(True)
    for values, words in (({"v": X}, "lacks 'b'"), (None, "'b' is float32[3,4]")):
        values = values or {
            key: X if key == "b" else tf.train.load_variable("run", key)
            for key, _ in tf.train.list_variables("run")
        }
        tf.raw_ops.SaveV2(
            prefix="other",
            tensor_names=list(values),
            shape_and_slices=[""] * len(values),
            tensors=list(values.values()),
        )
        said = kiln.call("tf-run", "run", "--checkpoint=other", status=1)
        assert "does not match the graph" in said
        assert words in said


@BOTH_KINDS
@pytest.mark.parametrize("sharded", [False, True], ids=["single", "sharded"])
def test_a_graph_runs_its_own_saver(kiln, resource, sharded):
    """Covers "SaveV2", "RestoreV2", "ShardedFilename" and "MergeV2Checkpoints"."""
    y, _ = save_regression(resource, partitioned=True, sharded=sharded)
    saver = parse("run/m-3.meta", v1.MetaGraphDef()).saver_def
    prefix = saver.filename_tensor_name
    kiln.run("run", "--output", saver.save_tensor_name, **{prefix: np.array("copy/m")})
    assert sorted(p.name for p in Path("copy").iterdir()) == ["m.data-00000-of-00001", "m.index"]
    for key, _ in tf.train.list_variables("run"):
        np.testing.assert_array_equal(
            tf.train.load_variable("copy/m", key), tf.train.load_variable("run", key)
        )
    feeds = {"x": X, prefix: np.array("copy/m")}
    assert_close(
        kiln.run("graph.pbtxt", "--init", saver.restore_op_name, "--output=y", **feeds)["y"], y
    )


def test_file_ops(kiln):
    """Covers "ReadFile", "WriteFile" and "ShardedFilespec"."""
    with tf.Graph().as_default() as graph:
        pattern = tf.raw_ops.ShardedFilespec(basename=tf.io.read_file("name"), num_shards=12)
        tf.io.write_file("out/new/file", pattern, name="write")
    tf.io.write_graph(graph, ".", "graph.pbtxt")
    Path("name").write_bytes(b"a\0\xff")
    run_graph("graph.pbtxt", "write", {})
    expected = Path("out/new/file").read_bytes()
    Path("out").rename("theirs")
    kiln.call("tf-run", "graph.pbtxt", "--target=write", "--output=ReadFile", "--allow-write=out")
    assert Path("out/new/file").read_bytes() == expected


@BOTH_KINDS
def test_conversions_load_in_tensorflow(kiln, resource):
    y, _ = save_regression(resource, partitioned=True)
    for source, steps, kind in (
        ("graph.pbtxt", ["a.pb", "b.pbtxt"], v1.GraphDef),
        ("run/m-3.meta", ["c.pbtxt", "d.meta"], v1.MetaGraphDef),
    ):
        for before, after in zip([source, *steps], steps, strict=False):
            kiln.model("convert", before, "-o", after)
            assert parse(after, kind()) == parse(source, kind())
    kiln.model("convert", "run", "--to=saved-model", "--output=y", "-o", "saved")
    assert_close(
        tf.saved_model.load("saved").signatures["serving_default"](x=tf.constant(X))["y"], y
    )
    assert_close(kiln.run("saved", x=X)["y"], y)


@BOTH_KINDS
def test_freezing_a_training_graph(kiln, resource):
    y, _ = save_regression(resource, partitioned=True)
    assert "variables folded in: 3" in freeze(kiln, "run", "--output=y")
    assert_close(run_graph("frozen.pb", "y:0", {"x:0": X}), y)
    assert_close(kiln.run("frozen.pb", x=X)["y"], y)


@BOTH_KINDS
@pytest.mark.parametrize("modern", [False, True], ids=["frames", "functions"])
def test_freezing_drops_updates_in_control_flow(kiln, resource, modern):
    with control_flow(modern), tf.Graph().as_default(), v1.Session() as session:
        x = v1.placeholder(tf.float32, [None, 4], name="x")
        training = v1.placeholder(tf.bool, [], name="training")
        w = v1.get_variable("w", initializer=weights(3, 4), use_resource=resource)
        mean = v1.get_variable("mean", initializer=weights(4), use_resource=resource or modern)

        def update():
            with tf.control_dependencies([v1.assign_sub(mean, x[0])]):
                return tf.identity(x)

        centred = tf.cond(training, update, lambda: x - mean)
        _, y = tf.while_loop(
            lambda i, _: i < 3, lambda i, y: (i + 1, y * tf.gather(w, i)), (0, centred)
        )
        tf.identity(y, name="y")
        session.run(v1.global_variables_initializer())
        v1.train.Saver().save(session, "run/m")
        expected = {t: session.run("y:0", {x: X, training: t}) for t in (False, True)}
    refusal = kiln.model("freeze", "run", "--output=y", "-o", "no.pb", status=1)
    assert "it updates variable 'mean'" in refusal
    assert "no longer updated: 'mean'" in freeze(kiln, "run", "--output=y", "--drop-updates")
    for flag, y in expected.items():
        assert_close(run_graph("frozen.pb", "y:0", {"x:0": X, "training:0": flag}), y)
        assert_close(kiln.run("frozen.pb", "--output=y", x=X, training=flag)["y"], y)


@BOTH_KINDS
def test_freezing_refuses_an_update_in_a_loop(kiln, resource):
    with control_flow(modern=False), tf.Graph().as_default(), v1.Session() as session:
        total = v1.get_variable("total", initializer=1.0, use_resource=resource)

        def body(y):
            y += total
            with tf.control_dependencies([v1.assign_add(total, y)]):
                return [tf.identity(y)]

        tf.identity(tf.while_loop(lambda y: y < 9, body, [0.0])[0], name="y")
        session.run(total.initializer)
        v1.train.Saver().save(session, "run/m")
    assert "a loop updates" in kiln.model("freeze", "run", "--output=y", "-o", "no.pb", status=1)


class Recurrence(tf.Module):
    def __init__(self):
        self.w = tf.Variable(weights(4, 4))
        self.rows = tf.Variable(weights(5, 4))
        self.calls = tf.Variable(0)

    @tf.function
    def step(self, h, i):
        return tf.tanh(h @ self.w + tf.gather(self.rows, i))

    @tf.function(input_signature=[tf.TensorSpec([None, 4])])
    def __call__(self, x):
        self.calls.assign_add(1)
        for i in tf.range(tf.shape(self.rows)[0]):
            x = self.step(x, i) if i % 2 == 0 else x + self.rows.gather_nd([i])
        return {"y": x}

    @tf.function(input_signature=[])
    def count(self):
        return {"calls": self.calls.assign_add(1)}


def save_recurrence():
    module = Recurrence()
    signatures = {"serving_default": module.__call__, "count": module.count}
    tf.saved_model.save(module, "model", signatures=signatures)
    return module


def test_freezing_follows_variables_into_functions(kiln):
    y = save_recurrence()(X)["y"]
    freeze(kiln, "model")
    assert_close(run_graph("frozen.pb", "y:0", {"serving_default_x:0": X}), y)
    assert_close(kiln.run("frozen.pb", serving_default_x=X)["y"], y)
    assert "sees an update" in kiln.model(
        "freeze", "model", "--signature=count", "-o", "no.pb", status=1
    )


def test_a_saved_checkpoint_loads_into_objects(kiln):
    module = save_recurrence()
    kiln.run("model", "--signature=count", "--steps=4", "--save-checkpoint=run/m")
    tf.train.Checkpoint(module).read("run/m").assert_existing_objects_matched().expect_partial()
    assert module.calls.numpy() == 4


def test_the_object_graph_is_not_lost_silently(kiln):
    y = save_recurrence()(X)["y"]
    assert "field 7 of MetaGraphDef" in kiln.model("convert", "model", "-o", "m.pbtxt", status=1)
    kiln.model("convert", "model", "-o", "m.pbtxt", "--drop-unknown")
    original = parse("model/saved_model.pb", saved_model_pb2.SavedModel())
    original.meta_graphs[0].ClearField("object_graph_def")
    assert parse("m.pbtxt", saved_model_pb2.SavedModel()) == original
    kiln.model("convert", "model", "--to=saved-model", "-o", "copy")
    assert_close(tf.saved_model.load("copy")(X)["y"], y)


def test_signature_defaults(kiln):
    module = tf.Module()
    module.f = tf.function(
        lambda x, scale: {"y": x * scale}, [tf.TensorSpec([3, 4]), tf.TensorSpec([])]
    )
    tf.saved_model.save(module, "model", signatures=module.f)
    saved = parse("model/saved_model.pb", saved_model_pb2.SavedModel())
    defaults = saved.meta_graphs[0].signature_def["serving_default"].defaults
    defaults["scale"].CopyFrom(tf.make_tensor_proto(3.0))
    Path("model/saved_model.pb").write_bytes(saved.SerializeToString())
    assert_close(kiln.run("model", x=X)["y"], X * 3)
    assert_close(kiln.run("model", x=X, scale=2.0)["y"], X * 2)
    assert "defaults: 'serving_default_scale'" in freeze(kiln, "model")
    assert_close(run_graph("frozen.pb", "y:0", {"serving_default_x:0": X}), X * 3)


def save_lookup(table):
    module = tf.Module()
    module.table = table
    module.scores = tf.Variable(weights(3))
    module.f = tf.function(
        lambda word: {"y": tf.gather(module.scores, table.lookup(word))},
        [tf.TensorSpec([None], tf.string)],
    )
    tf.saved_model.save(module, "model", signatures=module.f)
    words = np.array([b"c", b"b", b"?"])
    return words, module.f(words)["y"]


def test_freezing_keeps_tables_usable(kiln):
    Path("words.txt").write_text("a\nb\nc\n")
    lines = tf.lookup.TextFileInitializer("words.txt", tf.string, -2, tf.int64, -1)
    words, y = save_lookup(tf.lookup.StaticHashTable(lines, 0))
    Path("words.txt").unlink()
    assert "--init init_all_tables" in freeze(kiln, "model")
    assert_close(
        run_graph("frozen.pb", "y:0", {"serving_default_word:0": words}, "init_all_tables"), y
    )
    assert_close(
        kiln.run("frozen.pb", "--init=init_all_tables", serving_default_word=words)["y"], y
    )


def test_a_table_in_the_checkpoint_is_restored(kiln):
    table = tf.lookup.experimental.MutableHashTable(tf.string, tf.int64, 0)
    table.insert(["b", "c"], tf.constant([1, 2], tf.int64))
    words, y = save_lookup(table)
    assert_close(kiln.run("model", word=words)["y"], y)


def test_a_graph_with_no_meta_graph_restores_its_table(kiln):
    with tf.Graph().as_default(), v1.Session() as session:
        table = tf.lookup.experimental.MutableHashTable(tf.int64, tf.int64, -1)
        tf.identity(table.lookup(np.int64([1])), name="y")
        session.run(table.insert(np.int64([1]), np.int64([7])))
        v1.train.Saver().save(session, "run/m", write_meta_graph=False)
        tf.io.write_graph(session.graph, ".", "graph.pbtxt")
    model = "graph.pbtxt", "--checkpoint=run", "--output=y"
    assert kiln.run(*model)["y"] == [7]
    assert "more than variables" in kiln.call("tf-run", *model, "--save-checkpoint=m", status=1)
    assert "cannot be frozen" in kiln.model("freeze", *model, "-o", "no.pb", status=1)


@pytest.mark.parametrize("dtype", [tf.qint8, tf.quint8, tf.qint32], ids=lambda dtype: dtype.name)
def test_a_quantised_variable_keeps_its_type(kiln, dtype):
    module = tf.Module()
    module.q = tf.Variable(tf.constant([1, 2], dtype))
    read = tf.function(lambda: {"y": module.q.read_value()}, [])
    tf.saved_model.save(module, "model", signatures=read)
    assert list(kiln.run("model", "--save-checkpoint=run/m")["y"]) == [1, 2]
    tf.train.Checkpoint(module).read("run/m").assert_consumed()
    kiln.model("convert", "model", "--to=saved-model", "-o", "copy")
    assert tf.saved_model.load("copy").q.dtype == dtype
    freeze(kiln, "model")
    assert run_graph("frozen.pb", "y:0", {}).tolist() == [1, 2]
