"""TensorFlow 1's loops, branches, arrays and stacks, and TensorFlow 2's gradients of the same.

The graphs here hold "Switch", "Merge", "Enter", "Exit", "NextIteration", "LoopCond",
"ControlTrigger", "StackV2", "StackPushV2", "StackPopV2", "TensorArrayV3", "TensorArrayGradV3",
"TensorArrayReadV3", "TensorArrayWriteV3", "TensorArrayGatherV3", "TensorArrayScatterV3",
"TensorArraySplitV3", "TensorArrayConcatV3", "TensorArraySizeV3" and "TensorArrayCloseV3".
"""

import numpy as np
import pytest
import tensorflow as tf

from harness.compare import COMPOUNDED

raw = tf.raw_ops


def random_program(draw, depth, loops=2):
    """A function of two tensors of one shape, made of nested branches and loops."""
    kind = draw.choice(["leaf", "cond", "loop", "chain"][: 4 if depth else 1])
    if kind == "leaf" or (kind == "loop" and not loops):
        return draw.choice(
            [lambda x, y: tf.tanh(x) * y, lambda x, y: x + 0.5 * y, lambda x, _: x, lambda _, y: -y]
        )
    inner_loops = loops - (kind == "loop")
    first, second = (random_program(draw, depth - 1, inner_loops) for _ in range(2))
    limit, count = draw.choice([-1.0, 0.1, 1.0]), draw.choice([0, 1, 3])

    def branch(x, y):
        return tf.cond(tf.reduce_sum(x) > limit, lambda: first(x, y), lambda: second(y, x))

    def loop(x, y):
        def body(i, value):
            return i + 1, first(value, y)

        return tf.while_loop(lambda i, _: i < count, body, [0, x])[1]

    return {"cond": branch, "loop": loop, "chain": lambda x, y: second(first(x, y), x)}[kind]


def operands(draw):
    shape = draw.choice([(3,), (2, 5)])
    return [draw.tensor(shape=shape, within=(-1, 1)) for _ in range(2)]


def gradients(y, *xs):
    return tf.gradients(y, xs, unconnected_gradients="zero")


@pytest.mark.draws(4)
def test_nested_program(draw, check):
    check.v1_graph(random_program(draw, 4), *operands(draw), tolerance=COMPOUNDED)


@pytest.mark.draws(4)
def test_gradient_of_nested_program(draw, check):
    program = random_program(draw, 3)
    check.v1_graph(
        lambda x, y: gradients(program(x, y), x, y), *operands(draw), tolerance=COMPOUNDED
    )


@pytest.mark.draws(2)
def test_gradient_of_functional_branches(draw, check):
    """These hold "OptionalNone", "OptionalFromValue" and "OptionalGetValue"."""
    program = random_program(draw, 3, loops=0)

    def differentiate(x, y):
        with tf.GradientTape() as tape:
            tape.watch([x, y])
            z = program(x, y) + 0
        return tape.gradient(z, [x, y], unconnected_gradients="zero")

    check.graph(differentiate, *operands(draw), tolerance=COMPOUNDED)


def test_optionals(draw, check):
    def unwrap(present, x):
        optional = tf.cond(present, lambda: raw.OptionalFromValue(components=[x]), raw.OptionalNone)
        has_value = getattr(raw, "OptionalHasValue")(optional=optional)  # noqa: B009
        types = {"output_types": [x.dtype], "output_shapes": [None]}
        return tf.cond(
            has_value, lambda: raw.OptionalGetValue(optional=optional, **types)[0], lambda: -x
        )

    check.graph(unwrap, np.array(draw.chance()), draw.tensor())


def test_merge_of_many(draw, check):
    def choose(p, q, x):
        no, yes = raw.Switch(data=x, pred=p)
        neither, second = raw.Switch(data=no, pred=q)
        return raw.Merge(inputs=[yes + 1, tf.stack([second, second])[0] * 2, -neither])

    check.v1_graph(choose, np.array(draw.chance()), np.array(draw.chance()), draw.tensor())


def test_dead_fetch(draw, check):
    def dead(p, x):
        return raw.Switch(data=x, pred=p)[1]

    check.v1_graph(dead, np.array(False), draw.tensor(), invalid=True)


@pytest.mark.parametrize("op", ["Ref" + op for op in ["Switch", "Merge", "Enter", "Exit"]])
def test_reference_forms(draw, check, op):
    """Also "RefSwitch", "RefMerge", "RefEnter", "RefExit" and "RefNextIteration"."""
    check.v1_graph(
        lambda x: tf.while_loop(lambda i, _: i < 3, lambda i, y: (i + 1, y * x), [0, x]),
        draw.tensor(),
        tolerance=COMPOUNDED,
        rename={op.removeprefix("Ref"): op, "NextIteration": "RefNextIteration"},
    )


def test_scan_and_its_gradient(draw, check):
    def scan(rows, weight):
        states = tf.scan(lambda state, row: tf.tanh(state * weight + row), rows)
        return states, gradients(states, rows, weight)

    rows = draw.tensor(shape=(draw.choice([1, 2, 9]), 4))
    check.v1_graph(scan, rows, draw.tensor(shape=(4,)), tolerance=COMPOUNDED)


@pytest.mark.parametrize("version", ["v1_graph", "graph"])
def test_array_of_growing_items(draw, check, version):
    def prefixes(x):
        def body(i, array):
            return i + 1, array.write(i, x[: i + 1])

        empty = tf.TensorArray(x.dtype, 0, dynamic_size=True, infer_shape=False)
        array = tf.while_loop(lambda i, _: i < tf.shape(x)[0], body, [0, empty])[1]
        return array.concat(), array.size()

    getattr(check, version)(prefixes, draw.tensor(shape=(draw.choice([1, 2, 6]), 3)))


@pytest.mark.parametrize("version", ["v1_graph", "graph"])
def test_split_scatter_and_gather(draw, check, version):
    """The functional form holds "TensorListSplit", "TensorListConcatV2", "TensorListGather" and
    "TensorListScatterIntoExistingList"."""

    def shuffle(x, lengths, order):
        options = {"size": 3, "clear_after_read": False}
        runs = tf.TensorArray(x.dtype, infer_shape=False, **options).split(x, lengths)
        rows = tf.TensorArray(x.dtype, **options).scatter(order, x[:3])
        return runs.read(1), runs.concat(), rows.gather([2, 0, 2]), rows.stack()

    lengths = np.array([draw.choice([1, 2, 4]) for _ in range(3)], np.int64)
    order = np.array(draw.choice([[2, 0, 1], [0, 1, 2], [1, 2, 0]]), np.int32)
    getattr(check, version)(shuffle, draw.tensor(shape=(lengths.sum(), 2)), lengths, order)


def test_closing(draw, check):
    """Holds "StackCloseV2"."""

    def push_and_pop(x):
        stack = raw.StackV2(max_size=-1, elem_type=x.dtype)
        with tf.control_dependencies([raw.StackPushV2(handle=stack, elem=x)]):
            popped = raw.StackPopV2(handle=stack, elem_type=x.dtype)
        array = tf.TensorArray(x.dtype, 1).write(0, popped)
        y = array.read(0)
        with tf.control_dependencies([y]):
            closes = [raw.StackCloseV2(handle=stack), array.close()]
        with tf.control_dependencies(closes):
            return tf.identity(y)

    check.v1_graph(push_and_pop, draw.tensor())


def test_scatter_into_a_new_list(draw, check):
    """Holds "TensorListScatterV2" and "TensorListResize"."""

    def scatter(x, order, size):
        made = raw.TensorListScatterV2(tensor=x, indices=order, element_shape=-1, num_elements=-1)
        resized = raw.TensorListResize(input_handle=made, size=size)
        return raw.TensorListStack(
            input_handle=resized, element_shape=tf.shape(x)[1:], element_dtype=x.dtype
        )

    size = np.array(draw.choice([0, 3, 9]), np.int32)
    check.graph(scatter, draw.tensor(shape=(3, 2)), np.array([4, 0, 2], np.int32), size)


@pytest.mark.parametrize("op", ["CheckNumerics", "CheckNumericsV2"])
def test_check_numerics(draw, check, op):
    x = draw.tensor(draw.dtype(op), (2, 9))
    if invalid := draw.chance():
        x[1, 3] = draw.choice([np.nan, np.inf, -np.inf])
    check.op(op, tensor=x, message="here", invalid=invalid)


@pytest.mark.parametrize("op", ["ToBool", "GuaranteeConst"])
def test_passes_on(draw, check, op):
    check.op(op, input=draw.tensor(np.int32, draw.choice([(), (), (0,), (2,)]), within=(0, 1)))


def test_fake_param(draw, check):
    """It stands for a result that only the other branch has, so its value is never used."""

    def choose(p, x):
        y, saved = tf.cond(
            p,
            lambda: (-x, x * 2),
            lambda: (x + 1, tf.raw_ops.FakeParam(dtype=x.dtype, shape=x.shape)),
        )
        return tf.cond(p, lambda: y + saved, lambda: y)

    check.graph(choose, np.array(draw.chance()), operands(draw)[0])


@pytest.mark.parametrize("looped", [False, True])
@pytest.mark.parametrize(
    ("uses", "options", "invalid"),
    [
        ("write 0, read 0", {}, False),
        ("write 0, write 0", {}, True),
        ("write 0, read 1", {}, True),
        ("write 0, read 1", {"element_shape": [2]}, False),
        ("write 0, read 1", {"identical_element_shapes": True}, False),
        ("write 0, read 1, write 1", {"element_shape": [2]}, True),
        ("write 0, read 0, read 0", {}, True),
        ("write 0, read 0, read 0", {"clear_after_read": False}, False),
        ("scatter 0 1, gather 1 0", {}, False),
        ("scatter 1 1", {}, True),
        ("scatter 0 1, gather 1 1", {}, True),
        ("scatter 0 1, gather 1 2", {}, True),
        ("scatter 0 5", {}, True),
        ("scatter 0 5, read 5", {"dynamic_size": True}, False),
        ("scatter 0 1, concat", {}, True),
        ("scatter 0 1, write 2, concat", {}, False),
    ],
)
def test_rules_of_arrays(uses, options, invalid, looped, check):
    def program(x, zero):
        handle, flow = raw.TensorArrayV3(size=3, dtype=tf.float32, **options)

        def use_all(flow):
            total = tf.constant(0.0)
            for kind, *numbers in map(str.split, uses.split(", ")):
                at = zero + np.int32(numbers)
                given = {"handle": handle, "flow_in": flow}
                if kind == "write":
                    flow = raw.TensorArrayWriteV3(index=at[0], value=x, **given)
                elif kind == "scatter":
                    flow = raw.TensorArrayScatterV3(indices=at, value=[x, 2 * x], **given)
                elif kind == "read":
                    item = raw.TensorArrayReadV3(index=at[0], dtype=x.dtype, **given)
                elif kind == "gather":
                    item = raw.TensorArrayGatherV3(indices=at, dtype=x.dtype, **given)
                else:
                    item = raw.TensorArrayConcatV3(dtype=x.dtype, **given).value
                if kind not in ("write", "scatter"):
                    total += tf.reduce_sum(item)
                    with tf.control_dependencies([item]):
                        flow = tf.identity(flow)
            with tf.control_dependencies([flow]):
                return tf.identity(total)

        if not looped:
            return use_all(flow)
        return tf.while_loop(lambda i, _: i < 1, lambda i, f: (i + 1, use_all(f)), [zero, flow])[1]

    check.v1_graph(program, np.float32([1, 2]), np.array(0, np.int32), invalid=invalid)
