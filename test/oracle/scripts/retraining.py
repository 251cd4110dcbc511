"""Saves a model, and retrains the one in `theirs` if there is one, or else its own."""

import os

import numpy as np
import tensorflow as tf
from common import show

rng = np.random.default_rng(0)
batch = rng.normal(size=(5, 3)).astype("float32")


class Block(tf.Module):
    def __init__(self):
        self.kernel = tf.Variable(rng.normal(size=(3, 3)).astype("float32") / 2)
        self.mean = tf.Variable(tf.zeros(3), trainable=False)

    @tf.function
    def __call__(self, x, training=False):
        for _ in tf.range(2):
            x = tf.tanh(x @ self.kernel)
        if training:
            self.mean.assign(0.5 * self.mean + 0.5 * tf.reduce_mean(x, 0))
        return x - self.mean


class Model(tf.Module):
    def __init__(self):
        self.blocks = [Block(), Block()]
        self.named = {"table": tf.Variable(rng.normal(size=(6, 3)).astype("float32"))}

    @tf.function
    def __call__(self, inputs, training):
        x = inputs["x"] + tf.gather(self.named["table"], inputs["ids"])
        for block in self.blocks:
            x = block(x, training)
        return x, {"total": tf.reduce_sum(x)}

    @tf.function(input_signature=[tf.TensorSpec([])])
    def scale(self, factor):
        self.named["table"].assign(self.named["table"] * factor)


def source(name):
    return f"{'theirs' if os.path.exists('theirs') else 'mine'}/{name}"


model = Model()
specs = {"x": tf.TensorSpec([None, 3]), "ids": tf.TensorSpec([None], tf.int32)}
for training in (False, True, tf.TensorSpec([], tf.bool)):
    model.__call__.get_concrete_function(specs, training)
tf.saved_model.save(model, "mine/model")

inputs = {"x": batch, "ids": np.array([0, 5, 2, 1, 3], "int32")}
optimizers = {
    "adagrad": lambda: tf.keras.optimizers.Adagrad(0.1),
    "adamw": lambda: tf.keras.optimizers.AdamW(0.05, weight_decay=0.1, global_clipnorm=1.0),
    "rmsprop": lambda: tf.keras.optimizers.RMSprop(0.01, momentum=0.5, centered=True),
    "sgd": lambda: tf.keras.optimizers.SGD(
        tf.keras.optimizers.schedules.ExponentialDecay(0.1, 2, 0.5), clipvalue=0.3
    ),
}


def start(name):
    loaded, optimizer = tf.saved_model.load(source("model")), optimizers[name]()
    weights = [loaded.named["table"], *(block.kernel for block in loaded.blocks)]
    optimizer.build(weights)

    @tf.function
    def step():
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean(loaded(inputs, tf.constant(True))[0] ** 2)
        gradients = map(tf.convert_to_tensor, tape.gradient(loss, weights))
        optimizer.apply_gradients(zip(gradients, weights, strict=True))
        return loss

    return loaded, step, tf.train.Checkpoint(model=loaded, optimizer=optimizer)


for name in optimizers:
    loaded, step, checkpoint = start(name)
    show(name, [step() for _ in range(3)])
    checkpoint.write(f"mine/{name}")
    loaded, step, checkpoint = start(name)
    checkpoint.read(source(name)).expect_partial()
    show(f"{name} resumed", [step() for _ in range(3)], loaded.blocks[1].mean)

loaded.scale(2.0)
tf.saved_model.save(loaded, "mine/tuned")
tuned = tf.saved_model.load(source("tuned"))
print(list(tuned.signatures), [block.mean.trainable for block in tuned.blocks])
with tf.GradientTape() as tape:
    result, extras = tuned(inputs, training=False)
show("tuned", result, tape.gradient(extras["total"], tuned.blocks[0].kernel))
