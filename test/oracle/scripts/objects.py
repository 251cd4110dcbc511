"""Writes files into the folder `mine`, and reads those of the other package, if they exist."""

import glob
import os
import shutil

import tensorflow as tf
from common import attempt


class Affine(tf.Module):
    def __init__(self, start):
        super().__init__()
        self.w = tf.Variable([[start], [start + 1]])
        self.parts = {"a.b/c": [tf.Variable(start)], "text": tf.Variable(str(start))}
        self.late = None

    def build(self):
        self.late = tf.Variable(0.0)

    @tf.function(input_signature=[tf.TensorSpec([None, 2], tf.float32, name="x")])
    def __call__(self, x):
        return {"y": x @ self.w, "total": tf.reduce_sum(x)}

    @tf.function(input_signature=[tf.TensorSpec([], tf.float32)])
    def shift(self, amount):
        return self.w.assign_add([[amount], [amount]])


model = Affine(1.0)
model.build()
model.late.assign(9)
checkpoint = tf.train.Checkpoint(model=model, step=tf.Variable(3))
print(checkpoint.save("mine/ckpt"), checkpoint.save("mine/ckpt"))
tf.saved_model.save(model, "mine/model", {"serving_default": model.__call__, "shift": model.shift})

folder = "theirs" if os.path.exists("theirs") else "mine"
print(tf.train.list_variables(folder))
fresh = tf.train.Checkpoint(model=Affine(5.0), step=tf.Variable(0))
status = fresh.restore(tf.train.latest_checkpoint(folder))
attempt(status.assert_consumed)
fresh.model.build()
status.assert_consumed()
print([v.numpy() for v in fresh.model.variables], fresh.step.numpy(), fresh.save_counter.numpy())
part = tf.Variable([[0.0], [0.0]])
tf.train.Checkpoint(model=tf.train.Checkpoint(w=part)).restore(f"{folder}/ckpt-1").expect_partial()
print(part.numpy())
attempt(lambda: tf.train.Checkpoint(step=tf.Variable([0, 0])).restore(f"{folder}/ckpt-1"))

loaded = tf.saved_model.load(f"{folder}/model")
serve = loaded.signatures["serving_default"]
print(sorted(loaded.signatures), serve.structured_input_signature)
print(sorted(serve(x=tf.ones([1, 2])).items()))
print(loaded.signatures["shift"](amount=tf.constant(10.0)), serve(tf.ones([1, 2]))["y"])
attempt(lambda: serve(z=tf.ones([1, 2])))
attempt(lambda: serve(x=tf.ones([1, 3])))

fresh = Affine(5.0)
tf.train.Checkpoint(fresh).restore(f"{folder}/model").expect_partial()
print(fresh.w.numpy(), fresh.parts["text"].numpy())


def training(optimizer):
    net = tf.Module()
    net.layers = [tf.Module()]
    net.layers[0].w, net.b = tf.Variable([1.0, -2.0]), tf.Variable(3.0)
    return tf.train.Checkpoint(net=net, optimizer=optimizer)


def step(state):
    weights = state.net.trainable_variables
    state.optimizer.apply_gradients([(v * v - 2, v) for v in weights])
    return [x for v in weights for x in v.numpy().ravel().tolist()]


for name, create in {
    "adam": lambda rate: tf.keras.optimizers.Adam(rate),
    "momentum": lambda rate: tf.keras.optimizers.SGD(rate, momentum=0.9),
    "plain": lambda rate: tf.keras.optimizers.SGD(rate),
}.items():
    state = training(create(0.1))
    manager = tf.train.CheckpointManager(state, f"mine/{name}", 2, checkpoint_name="ann's é")
    for _ in range(3):
        step(state)
        manager.save()
    for is_built in False, True:
        state = training(create(0.5))
        if is_built:
            state.optimizer.build(state.net.trainable_variables)
        status = state.restore(tf.train.latest_checkpoint(f"{folder}/{name}"))
        print(name, is_built, "~", *step(state), *step(state))
        status.assert_consumed()
    shutil.rmtree("copy", ignore_errors=True)
    shutil.copytree(f"{folder}/{name}", "copy")
    tf.train.CheckpointManager(state, "copy", 2).save()
    print(sorted(glob.glob("copy/*.index")))
