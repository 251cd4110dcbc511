"""Models that Keras saves give its results when they are read from its own files."""

import subprocess
import zipfile

import keras
import numpy as np
import pytest
import tensorflow as tf
import tf_keras

import tfkiln
from harness.keras_models import BOTH, KERAS_2, KERAS_3, build_model, randomize

CASES = [(keras, name, source) for name, source in (BOTH | KERAS_3).items()] + [
    (tf_keras, name, source) for name, source in (BOTH | KERAS_2).items()
]


def assert_close(found, expected, tolerance=2e-5):
    found, expected = tf.nest.flatten(found), tf.nest.flatten(expected)
    assert len(found) == len(expected)
    for ours, theirs in zip(map(np.asarray, found), map(np.asarray, expected), strict=True):
        assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape)
        limit = 2e-2 if theirs.dtype.itemsize == 2 else tolerance
        scale = max(1, np.abs(theirs.astype(float)).max())
        np.testing.assert_allclose(ours.astype(float), theirs.astype(float), atol=limit * scale)


def run_tool(build, path, inputs, *flags):
    """The outputs of `tf-run`, in the order of their names."""
    np.savez(path.parent / "in.npz", **inputs)
    out = path.parent / "out.npz"
    command = [
        build / "bin/tf-run",
        path,
        "--inputs",
        path.parent / "in.npz",
        "--save",
        out,
        *flags,
    ]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    with np.load(out) as arrays:
        return dict(arrays)


@pytest.mark.parametrize(
    ("library", "source"),
    [pytest.param(case[0], case[2], id=f"{case[0].__name__}-{case[1]}") for case in CASES],
)
def test_layers(library, source, build, tmp_path):
    model, feeds = build_model(library, source)
    expected = model(feeds if len(feeds) > 1 else feeds[0], training=False)
    model.save(tmp_path / "model.h5")
    loaded = tfkiln.keras.models.load_model(tmp_path / "model.h5")
    assert_close(loaded(feeds), expected)

    model.save(tmp_path / "model.keras")
    named = dict(zip(loaded.input_names, feeds, strict=True))
    found = run_tool(build, tmp_path / "model.keras", named)
    assert_close([found[name] for name in loaded.output_names], expected)


@pytest.mark.parametrize("library", [keras, tf_keras], ids=["keras", "tf_keras"])
@pytest.mark.parametrize("case", ["cnn", "masked_recurrent", "transformer", "frozen_base"])
def test_gradients(library, case, tmp_path):
    model, feeds = build_model(library, BOTH[case])
    model.save(tmp_path / "model.h5")
    loaded = tfkiln.keras.models.load_model(tmp_path / "model.h5")

    def gradients(module, model, inputs):
        with module.GradientTape() as tape:
            outputs = module.nest.flatten(model(inputs, training=True))
            loss = sum(module.reduce_sum(module.sin(output)) for output in outputs)
        found = tape.gradient(loss, model.trainable_variables)
        return [loss, *map(module.convert_to_tensor, found)]

    expected = gradients(tf, model, feeds if len(feeds) > 1 else feeds[0])
    assert_close(gradients(tfkiln, loaded, feeds), expected, 2e-4)
    if library is keras:
        assert_close(loaded.get_weights(), model.get_weights())


def test_dropout_acts_only_in_training(tmp_path):
    layers = [keras.layers.Dropout(0.25), keras.layers.SpatialDropout1D(0.5)]
    keras.Sequential([keras.Input([50, 400]), *layers]).save(tmp_path / "model.keras")
    model = tfkiln.keras.models.load_model(tmp_path / "model.keras")
    ones = np.ones([8, 50, 400], np.float32)
    np.testing.assert_array_equal(model(ones), ones)
    first, second = model(ones, training=True).numpy(), model(ones, training=True).numpy()
    np.testing.assert_allclose(np.unique(first), [0, 1 / 0.375], rtol=1e-6)
    assert abs(first.mean() - 1) < 0.1
    assert abs(first.any(axis=1).mean() - 0.5) < 0.05
    assert not np.array_equal(first, second)


def test_a_stateful_layer_remembers(tmp_path):
    model, (feed,) = build_model(keras, KERAS_3["stateful"])
    model.save(tmp_path / "model.keras")
    loaded = tfkiln.keras.models.load_model(tmp_path / "model.keras")
    for _ in range(3):
        assert_close(loaded(feed), model(feed))


@pytest.mark.parametrize("library", [keras, tf_keras], ids=["keras", "tf_keras"])
def test_dictionaries(library, tmp_path):
    inputs = {"z": library.Input([3], name="first"), "a": library.Input([2], name="second")}
    outputs = {key: library.layers.Dense(2)(value) for key, value in inputs.items()}
    model = library.Model(inputs, outputs)
    model.save(tmp_path / "model.h5")
    feed = {"z": np.random.default_rng(0).random([70, 3]), "a": np.ones([70, 2])}
    found = tfkiln.keras.models.load_model(tmp_path / "model.h5").predict(feed)
    assert found.keys() == {"a", "z"}
    assert_close(found, model(feed))


@pytest.mark.parametrize("library", [keras, tf_keras], ids=["keras", "tf_keras"])
def test_other_forms_of_file(library, build, tmp_path):
    model, (feed,) = build_model(library, BOTH["frozen_base"])
    inputs = {model.layers[0].name: feed}
    model.save(tmp_path / "whole.keras")
    with zipfile.ZipFile(tmp_path / "whole.keras") as archive:
        archive.extractall(tmp_path / "folder")
    (tmp_path / "model.json").write_text(model.to_json(), encoding="utf-8-sig")
    model.save_weights(tmp_path / ("model.weights.h5" if library is keras else "model.h5"))
    for name in ["folder", "model.json"]:
        assert_close(run_tool(build, tmp_path / name, inputs), model(feed))

    randomize(model, seed=1)
    model.save_weights(tmp_path / "later.weights.h5")
    flags = ["--checkpoint", tmp_path / "later.weights.h5"]
    assert_close(run_tool(build, tmp_path / "whole.keras", inputs, *flags), model(feed))


def test_tensorflow_loads_what_is_converted(build, tmp_path):
    model, (feed,) = build_model(keras, BOTH["masked_recurrent"])
    model.save(tmp_path / "model.keras")
    for name in ["saved", "frozen.pb"]:
        command = [build / "bin/tf-model", "convert", tmp_path / "model.keras", "-o"]
        subprocess.run([*command, tmp_path / name], check=True)
    name = model.layers[0].name
    signature = tf.saved_model.load(str(tmp_path / "saved")).signatures["serving_default"]
    assert_close(signature(**{name: tf.constant(feed)}), model(feed))
    graph = tf.compat.v1.GraphDef.FromString((tmp_path / "frozen.pb").read_bytes())
    with tf.compat.v1.Session(graph=tf.Graph()) as session:
        tf.graph_util.import_graph_def(graph, name="")
        found = session.run(f"{model.output_names[0]}:0", {f"{name}:0": feed})
    assert_close(found, model(feed))


def test_a_fine_tuned_model_is_saved(tmp_path):
    model, (feed,) = build_model(keras, BOTH["frozen_base"])
    model.save(tmp_path / "model.keras")
    holder = tfkiln.Module()
    holder.base = tfkiln.keras.models.load_model(tmp_path / "model.keras")
    optimizer = tfkiln.keras.optimizers.SGD(0.1)
    with tfkiln.GradientTape() as tape:
        loss = tfkiln.reduce_mean(holder.base(feed, training=True) ** 2)
    variables = holder.trainable_variables
    optimizer.apply_gradients(zip(tape.gradient(loss, variables), variables, strict=True))
    holder.serve = tfkiln.function(lambda x: holder.base(x), input_signature=holder.base.inputs)
    tfkiln.saved_model.save(holder, tmp_path / "saved")
    assert not np.allclose(holder.base(feed), model(feed))
    theirs = tf.saved_model.load(str(tmp_path / "saved"))
    assert_close(holder.base(feed), theirs.serve(feed))
