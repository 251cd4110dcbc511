"""Gradients through branches, loops, lists, custom rules and linear algebra."""

import numpy as np
import tensorflow as tf
from common import show

rng = np.random.default_rng(0)
w = tf.Variable(rng.normal(size=(3, 3)).astype("float32") / 2)
count = tf.Variable(0.0, trainable=False)
batch = tf.constant(rng.normal(size=(4, 3)).astype("float32"))


def nested_loops(x):
    for i in tf.range(3):
        for _ in tf.range(i):
            x = tf.tanh(x @ w)
        x += 1
    return x


def updates_in_a_branch(x):
    if tf.reduce_sum(x) < 100:
        count.assign_add(1)
        x = x @ w * count
    return x


def stops_early(x):
    for i in tf.range(10):
        if i == 1:
            continue
        if i > 3:
            break
        x = tf.sin(x @ w)
    return x


def grows(x):
    for _ in tf.range(2):
        tf.autograph.experimental.set_loop_options(
            shape_invariants=[(x, tf.TensorShape([None, 3]))]
        )
        x = tf.concat([x, tf.tanh(x @ w)], 0)
    return x


def never_runs(x):
    while tf.reduce_sum(x) > 1000:
        x = x @ w
    return x + w[0]


def collects(x):
    rows, state = tf.TensorArray(tf.float32, 0, dynamic_size=True), x[:1]
    for i in tf.range(tf.shape(x)[0]):
        state = tf.tanh(state @ w + x[i])
        state.set_shape([1, 3])
        rows = rows.write(i, state)
    return rows.stack()


def collects_from_one_row(x):
    return collects(tf.reshape(x, [4, 3]))


def scans(x):
    return tf.scan(lambda state, row: tf.tanh(tf.linalg.matvec(w, state) + row), x)


def maps(x):
    return tf.map_fn(lambda row: row * tf.gather(w, 1) ** 2, x)


@tf.custom_gradient
def damped(x):
    return x * x, lambda upstream: upstream * 0.25


def custom_in_a_loop(x):
    for _ in tf.range(2):
        x = damped(x @ w)
    return x


def slopes(body, x):
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = tf.reduce_sum(body(x) ** 2)
    return [y, *map(tf.convert_to_tensor, tape.gradient(y, [x, w]))]


bodies = [nested_loops, updates_in_a_branch, stops_early, grows, never_runs, collects_from_one_row]
for body in [*bodies, scans, maps, custom_in_a_loop]:
    show(f"{body.__name__} outside", *slopes(tf.function(body), batch))
    inside = tf.function(lambda x, body=body: slopes(body, x), [tf.TensorSpec([None, 3])])
    show(f"{body.__name__} inside", *inside(batch))
show("updates", count)


@tf.function
def curvature(x):
    with tf.GradientTape() as tape:
        slope = tf.reduce_sum(slopes(nested_loops, x)[2] ** 2)
    return tape.gradient(slope, w)


show("second derivative", curvature(batch))


@tf.function
def dropped(x):
    """The result is linear in x, so it is x times its gradient only if both saw one mask."""
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = x
        for _ in tf.range(3):
            y = tf.nn.dropout(y, 0.25)
    return y, x * tape.gradient(y, x)


print("dropout", np.allclose(*dropped(tf.range(1.0, 200.0))))

with tf.GradientTape(persistent=True) as tape:
    tape.watch(batch)
    result = tf.tanh(batch @ w)
    rows = tf.gather(w, [2, 0, 2]) ** 2
    unknown = tf.raw_ops.PreventGradient(input=result)
show("jacobians", tape.jacobian(result, w), tape.batch_jacobian(result, batch))
sliced = tape.gradient(rows, w)
show(type(sliced).__name__, sliced.values, sliced.indices, sliced.dense_shape)
try:
    tape.gradient(unknown, w)
except LookupError:
    print("no gradient")

square = tf.constant(rng.normal(size=(2, 3, 3)))
tall = tf.constant(rng.normal(size=(4, 3)))
for formula in """
tf.linalg.det(a), tf.linalg.inv(a), tf.linalg.solve(a, a * a), tf.linalg.slogdet(a)[1]
tf.linalg.cholesky(a @ tf.linalg.matrix_transpose(a) + tf.eye(3, dtype=a.dtype)),
tf.linalg.triangular_solve(a, a * a), tf.linalg.triangular_solve(a, a, lower=False, adjoint=True)
tf.linalg.eigh(a + tf.linalg.matrix_transpose(a))[0],
tf.abs(tf.linalg.eigh(a + tf.linalg.matrix_transpose(a))[1]),
tf.abs(tf.linalg.qr(b)[0]), tf.abs(tf.linalg.qr(b)[1])
tf.linalg.svd(b)[0], tf.abs(tf.linalg.svd(b)[1])
""".strip().splitlines():
    with tf.GradientTape(persistent=True) as tape:
        tape.watch([square, tall])
        parts = [tf.sin(part) for part in eval(formula, {"tf": tf, "a": square, "b": tall})]
    for part in parts:
        show(formula, *tape.gradient(part, [square, tall], unconnected_gradients="zero"))


@tf.function
def collatz(n):
    steps = 0
    while n != 1 and not steps > 50:
        n = n // 2 if n % 2 == 0 else 3 * n + 1
        steps += 1
    if steps > 50 or n < 0:
        return -1
    return steps


show("collatz", collatz(tf.constant(6)), collatz(tf.constant(27)))
