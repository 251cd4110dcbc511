import tensorflow as tf
from common import show

v, u = tf.Variable(2.0), tf.Variable(3.0)

with tf.GradientTape(persistent=True) as tape:
    cube = v**3
    slope = tape.gradient(cube, v)
    total = cube + slope
show("its own gradient", tape.gradient(slope, v), tape.gradient(total, v))

with tf.GradientTape() as tape:
    square = v * v
zero = tf.UnconnectedGradients.ZERO
show("a variable as a target", *tape.gradient([square, v], [v, u], unconnected_gradients=zero))

with tf.GradientTape() as tape:
    points = tf.linspace(v, u, 4) ** 2
show("linspace", points, *tape.gradient(points, [v, u]))

choose = tf.function(lambda p: tf.cond(p, lambda: v * 2, lambda: u * 3))
with tf.GradientTape() as tape:
    chosen = choose(tf.constant(True))
show("the other branch", *tape.gradient(chosen, [v, u]))


@tf.function
def dropout_error(training):
    with tf.GradientTape() as tape:
        x = tf.ones(100) * v
        y = tf.cond(training, lambda: tf.nn.dropout(x, 0.5), lambda: x)
    return tf.reduce_max(abs(tape.gradient(y, x) * x - y))


show("dropout in a branch", dropout_error(tf.constant(True)), dropout_error(tf.constant(False)))

for axis in -1, 0, 1:
    logits = tf.Variable(tf.reshape(tf.range(12.0) / 7, [2, 3, 2]))
    labels = tf.cast(logits > 0.3, tf.float32)
    with tf.GradientTape() as tape:
        loss = tf.nn.softmax_cross_entropy_with_logits(labels, logits, axis)
    show("several labels", loss, tape.gradient(loss, logits))

factors = tf.Variable([2.0, 0.0, 3.0, 0.0])
with tf.GradientTape() as tape:
    products = tf.math.cumprod(factors)
show("a running product of a zero", tape.gradient(products, factors))
