"""A pickle names the modules of its classes and functions, so those names must last."""

import pickle
from pathlib import Path

import tfkiln as tf


def test_what_the_release_pickled_still_loads() -> None:
    """Version 0.1.0 wrote the file."""
    found = pickle.loads((Path(__file__).parent / "Inputs/objects-0.1.pickle").read_bytes())
    assert found["tensor"].numpy().tolist() == [1, 2]
    assert found["spec"] == tf.TensorSpec([None, 2], tf.int64)
    assert isinstance(found["slices"], tf.IndexedSlices)
    assert (found["slices"].values, found["slices"].indices) == ([1.0], [0])
    assert found["config"] == tf.compat.v1.ConfigProto(allow_soft_placement=True)
    assert found["functions"] == [tf.abs, tf.boolean_mask, tf.group, tf.compat.v1.placeholder]
    assert found["classes"] == [tf.Graph, tf.Operation, tf.Tensor, tf.compat.v1.Session]

    weight = found["checkpoint"].model.weight
    assert (weight.name, weight.trainable, float(weight)) == ("weight:0", False, 3)
    assert found["reference"].deref() is weight

    assert isinstance(found["graph_def"], tf.compat.v1.GraphDef)
    assert [(node.name, node.op) for node in found["graph_def"].node] == [("x", "Placeholder")]
