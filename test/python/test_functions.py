"""Where functions differ from TensorFlow's, or must not confuse their arguments."""

import gc
import math
import weakref

import pytest

import tfkiln as tf


def branch(x):
    return x if x > 0 else -x


def loop(x):
    while x > 0:
        x -= 1


def count(x):
    return sum(range(x))


@pytest.mark.parametrize("body", [branch, loop, count])
def test_without_autograph_control_flow_points_to_cond_and_while_loop(body):
    with pytest.raises(tf.errors.OperatorNotAllowedInGraphError, match=r"tf\.cond.*tf\.while_loop"):
        tf.function(body, autograph=False)(tf.constant(1))
    assert tf.executing_eagerly() and int(tf.constant(1) + 1) == 2


def test_equal_python_values_of_different_kinds_have_their_own_traces():
    function = tf.function(tf.constant)
    assert [function(x).dtype for x in (1, 1.0, True)] == [tf.int32, tf.float32, tf.bool]
    assert [math.copysign(1, function(x)) for x in (0.0, -0.0)] == [1, -1]


def test_keywords_in_any_order_reach_their_parameters():
    function = tf.function(lambda a, **rest: a - rest["b"] * rest["c"] ** 2)
    two, three = tf.constant(2), tf.constant(3)
    assert int(function(two, b=two, c=three)) == -16
    assert int(function(c=two, b=three, a=two)) == -10


def test_a_default_that_is_a_tensor_is_an_input():
    one = tf.constant(1)
    function = tf.function(lambda x, y=one: x + y)
    assert [int(function(one)), int(function(one)), int(function(one, one * 5))] == [2, 2, 6]


def test_an_unhashable_argument_is_refused():
    with pytest.raises(TypeError, match="hashable"):
        tf.function(lambda x: 1)({1, 2})


def test_branches_must_agree_in_structure():
    with pytest.raises(TypeError, match="branches"):
        tf.function(lambda p: tf.cond(p > 0, lambda: (p, None), lambda: (None, p)))(tf.constant(1))


def test_a_traced_tensor_is_refused_outside_its_trace():
    leaked = []
    tf.function(lambda x: leaked.append(x + 1))(tf.constant(1))
    with pytest.raises(tf.errors.InvalidArgumentError, match="trace"):
        leaked[0] + 1


def test_functions_can_run_eagerly():
    function = tf.function(branch)
    tf.config.run_functions_eagerly(True)
    try:
        assert int(function(tf.constant(-2))) == 2
    finally:
        tf.config.run_functions_eagerly(False)


def test_print_runs_on_every_call(capfd):
    function = tf.function(lambda x: tf.print("x is", x, "100%s"))
    function(tf.constant([1, 2]))
    function(tf.constant([3, 4]))
    assert capfd.readouterr().err == "x is [1 2] 100%s\nx is [3 4] 100%s\n"


def test_a_trace_prints_as_mlir():
    assert "tf.Tanh" in tf.function(tf.tanh).get_concrete_function(tf.TensorSpec([None])).to_mlir()


def test_seeded_draws_do_not_recompile():
    with tf.EagerSession() as session:
        tf.random.set_seed(1)
        draws = [float(tf.random.normal([]))]
        compilations = session.statistics().compilations
        draws += [float(tf.random.normal([])) for _ in range(5)]
        tf.random.set_seed(None)
        assert session.statistics().compilations == compilations and len(set(draws)) == 6


def test_a_default_that_changes_has_a_new_trace():
    factors = [1.0]
    scale = tf.function(lambda x, factors=factors: x * factors[0])
    assert scale(tf.ones([])).numpy() == 1
    factors[0] = 2.0
    assert scale(tf.ones([])).numpy() == 2


def test_a_trace_does_not_keep_an_argument_alive():
    read = tf.function(lambda module: module.w + 0)
    module = tf.Module()
    module.w = tf.Variable(3.0)
    assert read(module).numpy() == read.get_concrete_function(module)(module).numpy() == 3
    assert read.experimental_get_tracing_count() == 1
    reference = weakref.ref(module)
    del module
    gc.collect()
    assert reference() is None


def test_the_device_of_a_call_is_no_part_of_its_trace():
    double = tf.function(lambda x: x * 2)
    with tf.device("CPU:0"):
        assert "CPU:0" not in double.get_concrete_function(tf.ones(2)).to_mlir()


def test_a_traced_loop_has_a_second_derivative():
    w = tf.Variable(2.0)

    def curvature():
        with tf.GradientTape(persistent=True) as tape:
            _, y = tf.while_loop(lambda i, y: i < 3, lambda i, y: (i + 1, y * w), (0, w + 0))
            slope = tape.gradient(y, w)
        return tape.gradient(slope, w)

    assert float(tf.function(curvature)()) == 12 * 2**2


def test_a_concrete_function_takes_its_tensors_alone_and_shows_its_graph():
    traced = tf.function(lambda scale, x: x * scale).get_concrete_function(3, tf.constant(1))
    two = tf.constant(2)
    assert [int(traced(two)), int(traced(3, two)), int(traced.inference_fn(two))] == [6, 6, 6]
    assert "Mul" in [node.op for node in traced.graph.as_graph_def().node]
    assert traced.function_type.parameters["x"].annotation.dtype == tf.int32
    for kind in (TypeError, tf.errors.InvalidArgumentError):
        with pytest.raises(kind, match="int32"):
            traced(tf.constant(1.0))


def test_labels_of_unknown_sizes_are_checked_when_it_runs():
    specs = [tf.TensorSpec([None, None], tf.int32), tf.TensorSpec([None, None, 1])]
    loss = tf.function(lambda y, x: tf.nn.sparse_softmax_cross_entropy_with_logits(y, x), specs)
    assert loss(tf.zeros([1, 2], tf.int32), tf.ones([1, 2, 1])).numpy().tolist() == [[0, 0]]
    with pytest.raises(tf.errors.InvalidArgumentError, match="do not match"):
        loss(tf.zeros([2, 1], tf.int32), tf.ones([1, 2, 1]))
