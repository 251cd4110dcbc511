"""TensorFlow reads what the training examples write, and repeats their steps."""

import os
import subprocess
import sys
from pathlib import Path

import keras
import numpy as np
import pytest
import tensorflow as tf

import tfkiln

DATA = Path(__file__).parents[2] / "examples/eager/digits.npz"
KEYS = [f"{layer}/{part}" for layer in ["conv1", "conv2", "dense"] for part in ["kernel", "bias"]]
BATCH = 64


@pytest.fixture(scope="module")
def folder(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("digits")
    example = Path(request.config.option.tf_run).resolve().with_name("digits-example")
    environment = os.environ | {"TFKILN_CACHE_DIR": str(folder.parent / "cache")}
    subprocess.run([example, DATA, folder], check=True, timeout=300, env=environment)
    return folder


def logits(weights, images):
    x = tf.cast(images, tf.float32) / 16
    for kernel, bias in weights[:2], weights[2:4]:
        x = tf.nn.relu(tf.nn.conv2d(x, kernel, 1, "SAME") + bias)
    return tf.reshape(tf.nn.max_pool2d(x, 2, 2, "VALID"), [len(x), -1]) @ weights[4] + weights[5]


def test_keras_trains_to_the_same_checkpoint(folder):
    kept = tf.train.get_checkpoint_state(folder).all_model_checkpoint_paths
    before, after = (tf.train.load_checkpoint(prefix).get_tensor for prefix in kept)
    weights = [tf.Variable(before(key)) for key in KEYS]
    optimizer = keras.optimizers.SGD(float(before("optimizer/learning_rate")), momentum=0.9)
    optimizer.build(weights)
    slots = dict(
        zip([f"optimizer/{key}/momentum" for key in KEYS], optimizer.momentums, strict=True)
    )
    for key, slot in slots.items():
        slot.assign(before(key))

    data = np.load(DATA)
    images, labels = data["train_images"], data["train_labels"].astype(np.int64)
    for end in range(BATCH, len(images) + 1, BATCH):
        rows = slice(end - BATCH, end)
        with tf.GradientTape() as tape:
            scores = logits(weights, images[rows])
            loss = tf.reduce_mean(
                tf.nn.sparse_softmax_cross_entropy_with_logits(labels[rows], scores)
            )
        optimizer.apply(tape.gradient(loss, weights), weights)

    assert (
        after("optimizer/iterations") - before("optimizer/iterations")
        == optimizer.iterations.numpy()
    )
    for key, variable in [*zip(KEYS, weights, strict=True), *slots.items()]:
        moved = np.linalg.norm(after(key) - before(key))
        assert np.linalg.norm(after(key) - variable.numpy()) < 0.01 * moved, key


def test_saved_model(folder):
    images = np.load(DATA)["test_images"].astype(np.float32)
    expected = logits([tf.train.load_variable(folder, key) for key in KEYS], images)
    model = tf.saved_model.load(str(folder / "model"))
    result = model.signatures["serving_default"](image=images)
    np.testing.assert_array_equal(result["digit"], tf.argmax(expected, 1))
    np.testing.assert_allclose(result["probabilities"], tf.nn.softmax(expected), atol=1e-5)


def losses_of(command, folder):
    environment = os.environ | {
        "TFKILN_CACHE_DIR": str(folder.parent / "cache"),
        "PYTHONPATH": str(Path(tfkiln.__file__).parents[1]),
    }
    arguments = [*command, DATA.parents[1] / "digits/model", DATA, folder]
    printed = subprocess.check_output(arguments, text=True, timeout=300, env=environment)
    return [float(line.split()[1]) for line in printed.splitlines()]


def test_the_examples_fine_tune_as_tensorflow_does(request, tmp_path):
    script, theirs = DATA.with_name("fine_tune.py"), tmp_path / "theirs.py"
    theirs.write_text(script.read_text().replace("import tfkiln as", "import tensorflow as"))
    expected = losses_of([sys.executable, theirs], tmp_path / "theirs")
    assert expected[-1] < expected[0] * 0.75
    images = np.load(DATA)["test_images"].astype(np.float32)

    def answers(folder):
        return tf.saved_model.load(folder).signatures["serving_default"](image=images)["even_odd"]

    program = Path(request.config.option.tf_run).resolve().with_name("fine-tune-example")
    for name, command in ("python", [sys.executable, script]), ("cpp", [program]):
        np.testing.assert_allclose(losses_of(command, tmp_path / name), expected, atol=1e-3)
        np.testing.assert_allclose(
            answers(tmp_path / name), answers(tmp_path / "theirs"), atol=1e-2
        )
