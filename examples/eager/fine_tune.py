"""Loads a model that reads digits, adds a head that tells odd from even, trains the two together,
and saves them. With `import tensorflow as tf`, it does the same under TensorFlow.

    python fine_tune.py MODEL DIGITS.npz FOLDER
"""

import sys
from typing import Any

import numpy as np

import tfkiln as tf


class Parity(tf.Module):
    def __init__(self, folder: str) -> None:
        super().__init__()
        self.reader = tf.saved_model.load(folder)
        self.head = tf.Variable(tf.zeros([10, 2]))

    def logits(self, image: Any) -> Any:
        return self.reader.signatures["serving_default"](image=image)["probabilities"] @ self.head

    @tf.function(input_signature=[tf.TensorSpec([None, 8, 8, 1])])
    def classify(self, image: Any) -> dict[str, Any]:
        return {"even_odd": tf.nn.softmax(self.logits(image))}


def main(source: str, digits: str, destination: str) -> None:
    model = Parity(source)
    weights = [*model.reader.signatures["serving_default"].trainable_variables, model.head]
    optimizer = tf.keras.optimizers.SGD(0.05, momentum=0.9)

    @tf.function
    def step(images: Any, labels: Any) -> Any:
        with tf.GradientTape() as tape:
            each = tf.nn.sparse_softmax_cross_entropy_with_logits(labels % 2, model.logits(images))
            loss = tf.reduce_mean(each)
        optimizer.apply_gradients(zip(tape.gradient(loss, weights), weights, strict=True))
        return loss

    arrays = np.load(digits)
    images = arrays["train_images"].reshape(-1, 8, 8, 1).astype(np.float32)
    examples = tf.data.Dataset.from_tensor_slices((images, arrays["train_labels"].astype(np.int32)))
    for batch in examples.batch(64, drop_remainder=True):
        print(f"loss {float(step(*batch)):.5f}")
    tf.saved_model.save(model, destination, signatures=model.classify)


if __name__ == "__main__":
    main(*sys.argv[1:])
