"""Branches, loops, gradients and optimisers in a TensorFlow 1 graph."""

import numpy as np
import tensorflow as tf
from common import show

v1 = tf.compat.v1
v1.disable_eager_execution()
batch = np.random.default_rng(0).normal(size=(4, 2)).astype("float32")

for make in (
    lambda: v1.train.GradientDescentOptimizer(0.1),
    lambda: v1.train.MomentumOptimizer(0.1, 0.9, use_nesterov=True),
    lambda: v1.train.AdamOptimizer(0.1),
    lambda: v1.train.AdagradOptimizer(0.1),
    lambda: v1.train.RMSPropOptimizer(0.1),
):
    with tf.Graph().as_default(), v1.Session() as session:
        x, turns = v1.placeholder(tf.float32, [None, 2]), v1.placeholder(tf.int32, [])
        with v1.variable_scope("layer"):
            w = v1.get_variable("w", initializer=np.float32([[0.5, -1], [0.25, 0.75]]))
        with v1.variable_scope("layer", reuse=True):
            print(w.name, v1.get_variable("w") is w)

        def network(x, turns, w):
            _, y = tf.while_loop(
                lambda i, _: i < turns, lambda i, y: (i + 1, tf.tanh(y @ w)), (0, x)
            )
            return tf.cond(turns > 1, lambda: y * w[0], lambda: y + tf.stop_gradient(w[1]))

        loss = tf.reduce_mean(network(x, turns, w) ** 2)
        slopes = tf.gradients(loss, [x, w])
        train = make().minimize(loss, v1.train.get_or_create_global_step())
        session.run(v1.global_variables_initializer())
        for count in (0, 1, 3):
            show("slopes", *session.run(slopes, {x: batch, turns: count}))
            session.run(train, {x: batch, turns: count})
        show("trained", *session.run([w, v1.train.get_global_step()]))
        print([variable.name for variable in v1.global_variables()])
