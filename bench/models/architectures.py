"""The benchmark models, each with the inputs that it is timed on."""

import dataclasses
import importlib
from collections.abc import Callable
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import applications, layers

Model = tuple[Any, dict[str, Any]]


@dataclasses.dataclass
class Draw:
    """The source of a model's seeded values."""

    # Whether batch sizes and token counts are left unknown.
    dynamic: bool = False
    # Whether large arrays have only two values, so that they compress well.
    coarse: bool = False
    rng: np.random.Generator = dataclasses.field(default_factory=lambda: np.random.default_rng(0))

    def normal(self, *shape: int) -> Any:
        values = self.rng.standard_normal(shape, dtype=np.float32)
        return np.sign(values) if self.coarse else values

    def ids(self, limit: int, *shape: int) -> Any:
        return self.rng.integers(0, limit, shape, dtype=np.int32)

    def settle(self, model: Any) -> Any:
        if self.coarse:
            for weight in model.weights:
                if len(weight.shape) > 1:
                    weight.assign(np.sign(weight.numpy()) * weight.numpy().std())
        return model


def image_model(
    draw: Draw, build: Any, side: int = 224, batch: int = 1, scale: float = 1.0, **options: Any
) -> Model:
    shape = (side, side, 3)
    model = draw.settle(
        build(weights=None, input_shape=shape, classifier_activation=None, **options)
    )
    # With the statistics of real activations, the output depends on the input.
    for layer in model._flatten_layers():
        if isinstance(layer, layers.BatchNormalization):
            layer.momentum = 0.0
    model(draw.normal(4, *shape) * scale, training=True)
    return model, {"image": draw.normal(batch, *shape) * scale}


def encoder(
    draw: Draw,
    depth: int,
    width: int,
    heads: int,
    length: int,
    batch: int = 1,
    causal: bool = False,
) -> Model:
    vocabulary = 30522
    ids = keras.Input((None if draw.dynamic else length,), dtype="int32")
    positions = tf.constant(draw.normal(1, length, width) * 0.02)
    add_positions = layers.Lambda(
        lambda x: x + (positions[:, : tf.shape(x)[1]] if draw.dynamic else positions),
        lambda shape: shape,
    )
    x = layers.LayerNormalization()(add_positions(layers.Embedding(vocabulary, width)(ids)))
    for _ in range(depth):
        attended = layers.MultiHeadAttention(heads, width // heads)(x, x, use_causal_mask=causal)
        x = layers.LayerNormalization()(x + attended)
        hidden = layers.Dense(4 * width, activation="gelu")(x)
        x = layers.LayerNormalization()(x + layers.Dense(width)(hidden))
    return draw.settle(keras.Model(ids, x)), {"ids": draw.ids(vocabulary, batch, length)}


def pretrained_minilm(draw: Draw, length: int = 128) -> Model:
    """sentence-transformers/all-MiniLM-L6-v2 (Apache-2.0), with its published weights."""
    width, heads = 384, 12
    path = importlib.import_module("huggingface_hub").hf_hub_download(
        "sentence-transformers/all-MiniLM-L6-v2", "model.safetensors"
    )
    weights = importlib.import_module("safetensors.numpy").load_file(path)

    def apply(layer: Any, x: Any, *values: Any) -> Any:
        result = layer(x)
        layer.set_weights(values)
        return result

    def dense(name: str, x: Any) -> Any:
        matrix = weights[f"{name}.weight"].T
        return apply(layers.Dense(matrix.shape[1]), x, matrix, weights[f"{name}.bias"])

    def normalize(name: str, x: Any) -> Any:
        values = weights[f"{name}.LayerNorm.weight"], weights[f"{name}.LayerNorm.bias"]
        return apply(layers.LayerNormalization(epsilon=1e-12), x, *values)

    def split(x: Any) -> Any:
        return keras.ops.transpose(layers.Reshape((length, heads, -1))(x), (0, 2, 1, 3))

    words, places, kinds = (
        weights[f"embeddings.{kind}_embeddings.weight"]
        for kind in ("word", "position", "token_type")
    )
    ids, mask = keras.Input((length,), dtype="int32"), keras.Input((length,))
    x = apply(layers.Embedding(*words.shape), ids, words) + (places[:length] + kinds[0])[None]
    x = normalize("embeddings", x)
    penalty = (1 - mask[:, None, None, :]) * -1e4
    for number in range(6):
        at = f"encoder.layer.{number}"
        q, k, v = (split(dense(f"{at}.attention.self.{n}", x)) for n in ("query", "key", "value"))
        scores = keras.ops.matmul(q, keras.ops.transpose(k, (0, 1, 3, 2))) / (width // heads) ** 0.5
        mixed = keras.ops.matmul(keras.ops.softmax(scores + penalty), v)
        mixed = layers.Reshape((length, width))(keras.ops.transpose(mixed, (0, 2, 1, 3)))
        x = normalize(f"{at}.attention.output", x + dense(f"{at}.attention.output.dense", mixed))
        hidden = keras.ops.gelu(dense(f"{at}.intermediate.dense", x), approximate=False)
        x = normalize(f"{at}.output", x + dense(f"{at}.output.dense", hidden))
    used = (np.arange(length) < length * 3 // 4).astype(np.float32)[None]
    return keras.Model([ids, mask], x), {"ids": draw.ids(len(words), 1, length), "mask": used}


def recurrent(draw: Draw, cell: Any, units: int = 256, steps: int = 100, batch: int = 1) -> Model:
    features = 64
    stack = [cell(units, return_sequences=True), cell(units), layers.Dense(10)]
    model = keras.Sequential([keras.Input((steps, features)), *stack])
    return draw.settle(model), {"sequence": draw.normal(batch, steps, features)}


def small_mlp(draw: Draw) -> Model:
    hidden = [layers.Dense(64, activation="relu") for _ in range(3)]
    model = keras.Sequential([keras.Input((32,)), *hidden, layers.Dense(4, activation="softmax")])
    return model, {"features": draw.normal(1, 32)}


def recommender(draw: Draw, batch: int = 256, fields: int = 26) -> Model:
    dense, ids = keras.Input((13,)), keras.Input((fields,), dtype="int32")
    bottom = layers.Dense(32, activation="relu")(layers.Dense(256, activation="relu")(dense))
    rows = [layers.Embedding(20000, 32)(ids[:, i]) for i in range(fields)]
    stacked = keras.ops.stack([bottom, *rows], axis=1)
    pairs = layers.Flatten()(keras.ops.matmul(stacked, keras.ops.transpose(stacked, (0, 2, 1))))
    top = layers.Dense(256, activation="relu")(layers.Concatenate()([bottom, pairs]))
    model = keras.Model([dense, ids], layers.Dense(1)(layers.Dense(128, activation="relu")(top)))
    inputs = {"dense": draw.normal(batch, 13), "ids": draw.ids(20000, batch, fields)}
    return draw.settle(model), inputs


def fusion_chain(draw: Draw) -> Model:
    x, residual = keras.Input((1024,)), keras.Input((1024,))
    y = layers.Softmax()(
        layers.LayerNormalization()(keras.ops.gelu(x, approximate=True) + residual)
    )
    inputs = {"x": draw.normal(2048, 1024), "residual": draw.normal(2048, 1024)}
    return keras.Model([x, residual], y), inputs


class Decoder(layers.Layer):  # type: ignore[misc]
    """The layers of a small GPT. Subclasses say what a call does with them."""

    vocabulary = 4096

    def __init__(self, depth: int, width: int, length: int) -> None:
        super().__init__()
        self.width, self.heads, self.length = width, width // 64, length

        def built(layer: Any, inputs: int = width) -> Any:
            layer.build((None, None, inputs))
            return layer

        self.words = built(layers.Embedding(self.vocabulary, width))
        self.places = built(layers.Embedding(length, width))
        self.blocks = [
            [
                built(layers.Dense(3 * width)),
                built(layers.Dense(width)),
                built(layers.LayerNormalization()),
                built(layers.Dense(4 * width, activation="gelu")),
                built(layers.Dense(width), 4 * width),
                built(layers.LayerNormalization()),
            ]
            for _ in range(depth)
        ]
        self.head = built(layers.Dense(self.vocabulary))
        self.built = True

    def logits(self, ids: Any, positions: Any, caches: list[Any] | None = None) -> Any:
        """With `caches`, each block's keys and values, there is one position, which is stored."""
        x = self.words(ids) + self.places(positions)
        visible = tf.range(self.length) <= positions[:, None]
        for number, (project, merge, first_norm, widen, narrow, norm) in enumerate(self.blocks):
            parts = tf.reshape(project(x), (-1, ids.shape[1], 3, self.heads, 64))
            q, k, v = tf.unstack(parts, axis=2)
            if caches is not None:
                k, v = caches[2 * number : 2 * number + 2] = [
                    tf.tensor_scatter_nd_update(cache, [[0, positions[0]]], new[0])
                    for cache, new in zip(caches[2 * number :], (k, v), strict=False)
                ]
            scores = tf.where(visible, tf.einsum("bqhd,bkhd->bhqk", q, k) / 8, -1e9)
            mixed = tf.einsum("bhqk,bkhd->bqhd", tf.nn.softmax(scores), v)
            x = first_norm(x + merge(tf.reshape(mixed, (-1, ids.shape[1], self.width))))
            x = norm(x + narrow(widen(x)))
        return self.head(x)


class TrainingStep(Decoder):
    """Takes a step of SGD on predicting the next tokens, and gives the loss of each."""

    def compute_output_spec(self, ids: Any) -> Any:
        return keras.KerasTensor((None, self.length))

    def call(self, ids: Any) -> Any:
        variables = [weight.value for weight in self.weights]
        with tf.GradientTape() as tape:
            logits = self.logits(ids[:, :-1], tf.range(self.length))
            losses = tf.nn.sparse_softmax_cross_entropy_with_logits(ids[:, 1:], logits)
            loss = tf.reduce_mean(losses)
        for variable, gradient in zip(variables, tape.gradient(loss, variables), strict=True):
            variable.assign_sub(0.1 * tf.convert_to_tensor(gradient))
        return losses


class Generation(Decoder):
    """Generates greedily from one token, and gives the logit of each token that it chooses."""

    def compute_output_spec(self, token: Any) -> Any:
        return keras.KerasTensor((self.length,))

    def call(self, token: Any) -> Any:
        def step(position: Any, token: Any, chosen: Any, caches: list[Any]) -> Any:
            logits = self.logits(token, position[None], caches)
            chosen = tf.tensor_scatter_nd_update(chosen, [[position]], [tf.reduce_max(logits)])
            return position + 1, tf.argmax(logits, -1, tf.int32), chosen, caches

        caches = [tf.zeros((1, self.length, self.heads, 64))] * (2 * len(self.blocks))
        start = tf.constant(0), tf.reshape(token, (1, 1)), tf.zeros(self.length), caches
        return tf.while_loop(lambda position, *_: position < self.length, step, start)[2]


def decoder(draw: Draw, layer: Decoder, batch: int, tokens: int) -> Model:
    ids = keras.Input((tokens,), dtype="int32")
    model = draw.settle(keras.Model(ids, layer(ids)))
    return model, {"ids": draw.ids(layer.vocabulary, batch, tokens)}


# The models whose mean is the headline figure.
MAIN: dict[str, Callable[[Draw], Model]] = {
    "resnet50": lambda draw: image_model(draw, applications.ResNet50),
    "mobilenet_v2": lambda draw: image_model(draw, applications.MobileNetV2),
    "efficientnet_b0": lambda draw: image_model(draw, applications.EfficientNetB0, scale=64.0),
    "minilm": lambda draw: encoder(draw, depth=6, width=384, heads=12, length=128),
    "lstm": lambda draw: recurrent(draw, layers.LSTM),
    "recommender": recommender,
    "fusion_chain": fusion_chain,
    "small_mlp": small_mlp,
}

# Other architectures, odd widths and larger batches.
OTHERS: dict[str, Callable[[Draw], Model]] = {
    "densenet121": lambda draw: image_model(draw, applications.DenseNet121),
    "inception_v3": lambda draw: image_model(draw, applications.InceptionV3, side=299),
    "mobilenet_v3_odd": lambda draw: image_model(
        draw, applications.MobileNetV3Large, side=190, scale=64.0, alpha=0.75
    ),
    "resnet50_v2_batch4": lambda draw: image_model(draw, applications.ResNet50V2, 160, batch=4),
    "decoder_batch4": lambda draw: encoder(draw, 4, 312, 12, length=77, batch=4, causal=True),
    "gru_batch8": lambda draw: recurrent(draw, layers.GRU, units=200, steps=50, batch=8),
    "minilm_pretrained": pretrained_minilm,
}

# Work of the size and kinds that GPUs are used for.
HEAVY: dict[str, Callable[[Draw], Model]] = {
    "resnet50_batch32": lambda draw: image_model(draw, applications.ResNet50, batch=32),
    "training_step": lambda draw: decoder(draw, TrainingStep(4, 256, 128), batch=16, tokens=129),
    "generation": lambda draw: decoder(draw, Generation(4, 384, 64), batch=1, tokens=1),
}
