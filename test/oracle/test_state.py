"""Updates of reference and resource variables, optimisers, and accumulators."""

import numpy as np
import pytest
import tensorflow as tf

from harness import dtypes
from harness.compare import COMPOUNDED, EXACT, ROUNDED

raw = tf.raw_ops
WIDE_FLOATS = (dtypes.FLOAT32, dtypes.FLOAT64)


def check_in_session(check, function, *feeds, **options):
    """Holds tf-run to a TensorFlow 1 session, since eager execution has no references."""

    def reference(*tensors):
        arrays = [tensor.numpy() for tensor in tensors]
        with tf.Graph().as_default(), tf.compat.v1.Session() as session:
            fed = [tf.compat.v1.placeholder(array.dtype, array.shape) for array in arrays]
            results = session.run(function(*fed), dict(zip(fed, arrays, strict=True)))
        return [tf.constant(result) for result in tf.nest.flatten(results)]

    check.graph(function, *feeds, reference=reference, **options)


def after(effects, compute):
    with tf.control_dependencies(tf.nest.flatten(effects)):
        return compute()


def make_variable(op, name, value, shape):
    """Returns the kind of variable that `op` takes, its initialiser, and a way to read it."""
    if op.startswith("Resource"):
        handle = raw.VarHandleOp(dtype=value.dtype, shape=shape, shared_name=name)
        init = raw.AssignVariableOp(resource=handle, value=value)
        return handle, init, lambda: raw.ReadVariableOp(resource=handle, dtype=value.dtype)
    ref = raw.VariableV2(dtype=value.dtype, shape=shape, shared_name=name)
    return ref, raw.Assign(ref=ref, value=value), lambda: raw.DeepCopy(x=ref)


def check_update(check, op, variables, inputs, tolerance=EXACT, invalid=False, **attributes):
    """Applies `op` twice to variables, and compares them after each time."""
    names = [argument.name for argument in dtypes.op_def(op).input_arg]

    def update(*tensors):
        handles, effects, reads = zip(
            *(
                make_variable(op, f"v{i}", tensors[i], array.shape)
                for i, array in enumerate(variables)
            ),
            strict=True,
        )
        arguments = dict(zip(names, [*handles, *tensors[len(variables) :]], strict=True))
        results = []
        for _ in range(2):
            done = after(effects, lambda: getattr(raw, op)(**arguments, **attributes))
            effects = [after(done, read) for read in reads]
            results += effects
        return results

    update.__name__ = f"{op}{attributes}"
    check_in_session(check, update, *variables, *inputs, tolerance=tolerance, invalid=invalid)


def draw_dtype(draw, op, among=dtypes.ALL):
    attributes = {attribute.name for attribute in dtypes.op_def(op).attr}
    return draw.dtype(op, "T" if "T" in attributes else "dtype", among)


def draw_operands(draw, op, *shapes):
    """Small and positive, so that repeated products and quotients stay in range."""
    dtype = draw_dtype(draw, op, (*WIDE_FLOATS, dtypes.INT32, dtypes.INT64))
    within = (1, 3) if dtype in dtypes.INTEGERS else (0.8, 1.25)
    return [draw.tensor(dtype, shape, within=within) for shape in shapes]


@pytest.mark.parametrize("op", ["Assign", "AssignAdd", "AssignSub"])
def test_reference_assign(op, draw, check):
    dtype, shape = draw_dtype(draw, op), draw.shape()
    check_update(check, op, [draw.tensor(dtype, shape)], [draw.tensor(dtype, shape)])


# fmt: off
ROW_SCATTERS = [
    "ScatterUpdate", "ScatterAdd", "ScatterSub", "ScatterMul", "ScatterDiv", "ScatterMin",
    "ScatterMax", "ResourceScatterUpdate", "ResourceScatterAdd", "ResourceScatterSub",
    "ResourceScatterMul", "ResourceScatterDiv", "ResourceScatterMin", "ResourceScatterMax",
]
SLICE_SCATTERS = [
    "ScatterNdUpdate", "ScatterNdAdd", "ScatterNdSub", "ScatterNdMin", "ScatterNdMax",
    "ResourceScatterNdUpdate", "ResourceScatterNdAdd", "ResourceScatterNdSub",
    "ResourceScatterNdMin", "ResourceScatterNdMax",
]
OPTIMIZERS = [
    "ApplyGradientDescent", "ResourceApplyGradientDescent",
    "ApplyMomentum", "ResourceApplyMomentum", "ResourceApplyKerasMomentum",
    "ApplyAdagrad", "ResourceApplyAdagrad", "ApplyAdagradV2", "ResourceApplyAdagradV2",
    "ApplyAdadelta", "ResourceApplyAdadelta",
    "ApplyRMSProp", "ResourceApplyRMSProp", "ApplyCenteredRMSProp", "ResourceApplyCenteredRMSProp",
    "ApplyAdam", "ResourceApplyAdam", "ResourceApplyAdamWithAmsgrad",
    "ApplyAdaMax", "ResourceApplyAdaMax",
    "ApplyFtrl", "ResourceApplyFtrl", "ApplyFtrlV2", "ResourceApplyFtrlV2",
    "SparseApplyMomentum", "ResourceSparseApplyMomentum", "ResourceSparseApplyKerasMomentum",
    "SparseApplyAdagrad", "ResourceSparseApplyAdagrad",
    "SparseApplyAdagradV2", "ResourceSparseApplyAdagradV2",
    "SparseApplyAdadelta", "ResourceSparseApplyAdadelta",
    "SparseApplyRMSProp", "ResourceSparseApplyRMSProp",
    "SparseApplyCenteredRMSProp", "ResourceSparseApplyCenteredRMSProp",
    "SparseApplyFtrl", "ResourceSparseApplyFtrl", "SparseApplyFtrlV2", "ResourceSparseApplyFtrlV2",
    "ApplyAddSign", "ResourceApplyAddSign", "ApplyPowerSign", "ResourceApplyPowerSign",
    "ApplyAdagradDA", "ResourceApplyAdagradDA",
    "SparseApplyAdagradDA", "ResourceSparseApplyAdagradDA",
    "ApplyProximalAdagrad", "ResourceApplyProximalAdagrad",
    "SparseApplyProximalAdagrad", "ResourceSparseApplyProximalAdagrad",
    "ApplyProximalGradientDescent", "ResourceApplyProximalGradientDescent",
    "SparseApplyProximalGradientDescent", "ResourceSparseApplyProximalGradientDescent",
]
# fmt: on


@pytest.mark.parametrize("op", ROW_SCATTERS)
def test_scatter_rows(op, draw, check):
    shape, picks = draw.shape(1, 3, empty=0, limit=2000), draw.shape(0, 2, limit=8)
    indices = draw.tensor(draw.index_dtype(), picks, within=(0, shape[0] - 1))
    table, updates = draw_operands(draw, op, shape, [] if draw.chance(0.2) else picks + shape[1:])
    check_update(check, op, [table], [indices, updates], ROUNDED)


def draw_coordinates(draw, shape):
    depth, picks = draw.integer(1, len(shape)), draw.shape(1, 2, limit=8)
    dtype = draw.index_dtype()
    return np.stack([draw.tensor(dtype, picks, within=(0, n - 1)) for n in shape[:depth]], -1)


@pytest.mark.parametrize("op", SLICE_SCATTERS)
def test_scatter_slices(op, draw, check):
    shape = draw.shape(1, 3, empty=0, limit=2000)
    indices = draw_coordinates(draw, shape)
    *picks, depth = indices.shape
    table, updates = draw_operands(draw, op, shape, picks + shape[depth:])
    check_update(check, op, [table], [indices, updates], ROUNDED)


@pytest.mark.draws(1 / 3)
@pytest.mark.parametrize("op", ["ScatterAdd", "ResourceScatterUpdate", "ResourceScatterNdAdd"])
def test_scatter_out_of_range(op, draw, check):
    indices = np.int32([[0], [5]] if "Nd" in op else [0, 5])
    table, updates = draw_operands(draw, op, [5, 3], [2, 3])
    check_update(check, op, [table], [indices, updates], invalid=True)


@pytest.mark.parametrize("op", ["StridedSliceAssign", "ResourceStridedSliceAssign"])
def test_slice_assign(op, draw, check):
    shape = draw.shape(1, 3, empty=0, limit=2000)
    begin, end = ([draw.integer(-n, n) for n in shape] for _ in range(2))
    strides = [
        draw.choice([1, 2, 3] if b <= e else [-1, -2]) for b, e in zip(begin, end, strict=True)
    ]
    sliced = np.empty(shape)[tuple(map(slice, begin, end, strides))].shape
    table, value = draw_operands(draw, op, shape, sliced)
    check_update(check, op, [table], [*np.int32([begin, end, strides]), value])


@pytest.mark.parametrize("op", OPTIMIZERS)
def test_optimizer(op, draw, check):
    definition, dtype = dtypes.op_def(op), draw_dtype(draw, op, WIDE_FLOATS)
    sparse = "Sparse" in op
    shape = draw.shape(1, 3, empty=0, limit=200) if sparse else draw.shape(limit=5000)
    indices = draw.tensor(draw.index_dtype(), [draw.integer(0, 6)], within=(0, 2))
    indices = indices % shape[0] if sparse else None

    def draw_input(name):
        if name == "indices":
            return indices
        if name in ("grad", "delta"):
            return draw.tensor(dtype, [indices.size, *shape[1:]] if sparse else shape)
        if name == "global_step":
            return np.array(draw.integer(1, 3), np.int64)
        if name == "lr_power":
            return np.array(draw.choice([-0.5, -0.7]), dtype)
        return draw.tensor(dtype, [], within=(0.1, 0.9))

    variables, inputs = [], []
    for argument in definition.input_arg:
        if argument.is_ref or argument.type == tf.resource.as_datatype_enum:
            signed = argument.name in ("var", "m", "mg", "mom", "linear")
            variables.append(draw.tensor(dtype, shape, within=(-1, 1) if signed else (1, 2)))
        else:
            inputs.append(draw_input(argument.name))
    flags = {each.name: draw.chance() for each in definition.attr if each.type == "bool"}
    check_update(check, op, variables, inputs, COMPOUNDED, **flags)


def test_resource_queries(draw, check):
    table = draw.tensor(draw.dtype("ResourceGatherNd", "dtype"), draw.shape(1, 3, empty=0))

    def query(table, indices):
        handle = raw.VarHandleOp(dtype=table.dtype, shape=None, shared_name="v")

        def call(op, **arguments):
            return lambda: getattr(raw, op)(resource=handle, **arguments)

        unset = call("VarIsInitializedOp")()
        init = after(unset, call("AssignVariableOp", value=table))
        init = after(init, call("DisableCopyOnRead"))
        results = [
            after(init, call("VarIsInitializedOp")),
            after(init, call("ResourceGatherNd", indices=indices, dtype=table.dtype)),
            after(init, lambda: raw.VariableShape(input=handle)),
        ]
        destroyed = after(results, call("DestroyResourceOp"))
        return [unset, *results, after(destroyed, call("VarIsInitializedOp"))]

    check_in_session(check, query, table, draw_coordinates(draw, list(table.shape)))


@pytest.mark.parametrize("op", ["CountUpTo", "ResourceCountUpTo"])
def test_count_up_to(op, draw, check):
    start = draw.tensor(draw.index_dtype(), [])
    typed = {"T": tf.as_dtype(start.dtype)} if op.startswith("Resource") else {}
    check_update(check, op, [start], [], limit=22, **typed)


@pytest.mark.parametrize("op", ["Variable", "VariableV2"])
def test_reference_is_read_by_its_consumer(op, draw, check):
    x = draw.tensor()

    def observe(value):
        ref = getattr(raw, op)(dtype=value.dtype, shape=x.shape)
        unset = raw.IsVariableInitialized(ref=ref)
        alias = raw.RefIdentity(input=after(unset, lambda: raw.Assign(ref=ref, value=value)))
        doubled = raw.AssignAdd(ref=alias, value=value)
        return unset, after(doubled, lambda: raw.Neg(x=alias))

    check_in_session(check, observe, x)


def test_temporary_variable(draw, check):
    x = draw.tensor()

    def total(a, b):
        ref = raw.TemporaryVariable(shape=x.shape, dtype=a.dtype, var_name="sum")
        ref = raw.AssignAdd(ref=raw.Assign(ref=ref, value=a), value=b)
        return raw.DestroyTemporaryVariable(ref=ref, var_name="sum")

    check_in_session(check, total, x, draw.tensor(shape=list(x.shape)))


ACCUMULATORS = {
    "ConditionalAccumulator": [
        "AccumulatorApplyGradient",
        "AccumulatorTakeGradient",
        "AccumulatorNumAccumulated",
        "AccumulatorSetGlobalStep",
    ],
    "ResourceConditionalAccumulator": [
        "ResourceAccumulatorApplyGradient",
        "ResourceAccumulatorTakeGradient",
        "ResourceAccumulatorNumAccumulated",
        "ResourceAccumulatorSetGlobalStep",
    ],
}


@pytest.mark.parametrize("op", ACCUMULATORS)
def test_accumulator(op, draw, check):
    apply, take, count, set_step = (getattr(raw, name) for name in ACCUMULATORS[op])
    dtype, shape = draw.dtype(op, "dtype"), draw.shape(limit=2000)
    declared = draw.choice([shape, [None] * len(shape), None])
    reduction = draw.choice(["MEAN", "SUM"])
    steps = [3, *draw.integers(draw.integer(0, 4), 1, 5)]

    def gather(*gradients):
        handle = getattr(raw, op)(dtype=dtype, shape=declared, reduction_type=reduction)
        done = set_step(handle=handle, new_global_step=3)
        for step, gradient in zip(steps, gradients, strict=True):
            with tf.control_dependencies([done]):
                done = apply(handle=handle, local_step=step, gradient=gradient)
        held = after(done, lambda: count(handle=handle))
        taken = after(held, lambda: take(handle=handle, num_required=1, dtype=dtype))
        stale = after(taken, lambda: apply(handle=handle, local_step=3, gradient=taken))
        return held, taken, after(stale, lambda: count(handle=handle))

    gradients = [draw.tensor(dtype, shape) for _ in steps]
    check_in_session(check, gather, *gradients, tolerance=ROUNDED)


@pytest.mark.draws(1 / 3)
@pytest.mark.parametrize("dtype", dtypes.HALVES, ids=str)
def test_halves(dtype, draw, check):
    """Small integers keep every step exact, wherever it is rounded."""
    table, rows = (draw.tensor(dtypes.INT32, [n, 17], within=(-4, 4)).astype(dtype) for n in (4, 3))
    rate, indices = np.array(1, dtype), np.int32([2, 0, 2])
    check_update(check, "ResourceScatterAdd", [table], [indices, rows])
    check_update(check, "ResourceApplyMomentum", [table, table], [rate, table, rate])
    check_update(check, "SparseApplyMomentum", [table, table], [rate, rows, indices, rate])
