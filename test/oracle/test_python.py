"""Runs each of scripts/ under TensorFlow and, with only its import changed, under tfkiln."""

import inspect
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.compiler.tf2xla.ops import gen_xla_ops

import tfkiln
from harness.addons import TEXT_OPS

SCRIPTS = Path(__file__).parent / "scripts"
# These read what the other package has saved.
EXCHANGES = ["objects", "retraining"]


def python(source, folder):
    folder.mkdir(exist_ok=True)
    path = os.pathsep.join([str(SCRIPTS), str(Path(tfkiln.__file__).parents[1])])
    # AutoGraph reads a function's source.
    (folder / "script.py").write_text(source)
    done = subprocess.run(
        [sys.executable, "script.py"],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": path},
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert done.returncode == 0, done.stderr[-4000:]
    return done.stdout.splitlines()


def run(script, package, folder):
    source = (SCRIPTS / f"{script}.py").read_text()
    assert source.count("import tensorflow as tf") == 1
    return python(source.replace("import tensorflow as tf", f"import {package} as tf"), folder)


def compare(found, expected):
    assert [line.split(" ~")[0] for line in found] == [line.split(" ~")[0] for line in expected]
    for ours, theirs in zip(found, expected, strict=True):
        if " ~ " in theirs:
            numbers = [np.array(line.split(" ~ ")[1].split(), float) for line in (ours, theirs)]
            np.testing.assert_allclose(*numbers, rtol=1e-4, atol=1e-5, err_msg=theirs)


@pytest.mark.parametrize(
    "script", sorted({path.stem for path in SCRIPTS.glob("*.py")} - {"common", *EXCHANGES})
)
def test_script_prints_the_same(script, tmp_path):
    compare(run(script, "tfkiln", tmp_path / "a"), run(script, "tensorflow", tmp_path / "b"))


@pytest.mark.parametrize("script", EXCHANGES)
def test_each_reads_the_objects_that_the_other_saves(script, tmp_path):
    ours, theirs = tmp_path / "a", tmp_path / "b"
    alone = run(script, "tfkiln", ours)
    theirs.mkdir()
    (theirs / "theirs").symlink_to(ours / "mine")
    expected = run(script, "tensorflow", theirs)
    compare(alone, expected)
    (ours / "theirs").symlink_to(theirs / "mine")
    compare(run(script, "tfkiln", ours), expected)


@pytest.mark.parametrize("dtype", [tf.qint8, tf.quint8], ids=lambda dtype: dtype.name)
def test_a_loaded_model_has_quantised_variables(dtype, tmp_path):
    module = tf.Module()
    module.q = tf.Variable(tf.constant([1, 100], dtype))

    @tf.function(input_signature=[tf.TensorSpec([2])])
    def serve(x):
        own = tf.quantization.quantize(x, -4.0, 4.0, dtype).output
        return {"y": tf.stack([tf.quantization.dequantize(q, -4.0, 4.0) for q in (module.q, own)])}

    tf.saved_model.save(module, tmp_path, signatures=serve)
    loaded = tfkiln.saved_model.load(tmp_path)
    assert loaded.q.numpy().tolist() == [1, 100]
    signature, x = loaded.signatures["serving_default"], np.float32([-3, 2.5])
    for call in (signature, tfkiln.function(lambda x: signature(x))):
        np.testing.assert_allclose(call(x)["y"], serve(x)["y"], rtol=1e-6)


def test_raw_ops_have_tensorflows_keywords():
    functions = inspect.getmembers(tfkiln.raw_ops, inspect.isfunction)
    public = {name: function for name, function in functions if not name.startswith("_")}
    for name in TEXT_OPS:
        del public[name.replace(">", "")]
    assert len(public) > 600
    for name, function in public.items():
        ours = inspect.signature(function).parameters
        # TensorFlow keeps the builders of XLA's ops in a module of their own.
        module = gen_xla_ops if name.startswith("Xla") else tf.raw_ops
        theirs = inspect.signature(getattr(module, name)).parameters
        assert ours.keys() <= theirs.keys(), name


def test_one_process_holds_both_packages(tmp_path):
    """This process has loaded TensorFlow first, and the script loads it last."""
    source = """
import tfkiln, tensorflow as tf
ours = tfkiln.range(4.0) * 2
theirs = tf.experimental.dlpack.from_dlpack(tfkiln.experimental.dlpack.to_dlpack(ours))
doubled = tf.function(lambda x: x * 2, jit_compile=True)(theirs)
back = tfkiln.experimental.dlpack.from_dlpack(tf.experimental.dlpack.to_dlpack(doubled))
print(tfkiln.function(lambda x, y: x + y)(back, tfkiln.constant(theirs)).numpy().tolist())
"""
    assert python(source, tmp_path) == ["[0.0, 6.0, 12.0, 18.0]"]
    graph_def = tf.function(lambda: tf.identity(tf.range(3), "y")).get_concrete_function().graph
    with tfkiln.Graph().as_default(), tfkiln.compat.v1.Session() as session:
        tfkiln.import_graph_def(graph_def.as_graph_def(), name="")
        assert session.run("y:0").tolist() == [0, 1, 2]
