"""Times steps of training beside `tf.function` and XLA. Each engine has a process of its own."""

import argparse
import importlib
import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

rng = np.random.default_rng(0)


def normal(*shape: int) -> Any:
    return rng.standard_normal(shape, dtype=np.float32)


def minilm(keras: Any) -> Any:
    layers, ids = keras.layers, keras.Input((64,), dtype="int32")
    x = layers.Dropout(0.1)(layers.LayerNormalization()(layers.Embedding(30522, 384)(ids)))
    for _ in range(6):
        attended = layers.MultiHeadAttention(12, 32, dropout=0.1)(x, x)
        x = layers.LayerNormalization()(x + layers.Dropout(0.1)(attended))
        hidden = layers.Dense(384)(layers.Dense(1536, activation="gelu")(x))
        x = layers.LayerNormalization()(x + layers.Dropout(0.1)(hidden))
    return keras.Model(ids, layers.GlobalAveragePooling1D()(x))


def mobilenet(keras: Any) -> Any:
    body = keras.applications.MobileNetV2((128, 128, 3), include_top=False, weights=None)
    pooled = keras.layers.GlobalAveragePooling2D()(body.output)
    return keras.Model(body.input, keras.layers.Dropout(0.2)(pooled))


MODELS = {"minilm": minilm, "mobilenet": mobilenet}


def export(name: str, folder: Path) -> None:
    """Saves a model with seeded weights, whose function runs in training mode, and a batch."""
    tf, keras = map(importlib.import_module, ("tensorflow", "keras"))
    keras.utils.set_random_seed(0)
    model, module = MODELS[name](keras), tf.Module()
    module.state = [variable.value for variable in model.variables]
    module.weights = [variable.value for variable in model.trainable_variables]
    spec = tf.TensorSpec(model.input.shape, model.input.dtype)
    module.train = tf.function(lambda x: model(x, training=True), [spec])
    tf.saved_model.save(module, folder, signatures={})
    shape = (16, *spec.shape[1:])
    is_text = spec.dtype.is_integer
    np.save(
        folder / "x.npy", rng.integers(0, 30522, shape, np.int32) if is_text else normal(*shape)
    )
    np.save(folder / "head.npy", normal(model.output.shape[1], 2) / 50)


def fine_tuning(tf: Any, folder: Path) -> Any:
    model, head = tf.saved_model.load(folder), tf.Variable(np.load(folder / "head.npy"))
    x, labels = tf.constant(np.load(folder / "x.npy")), tf.range(16) % 2

    def loss(x: Any) -> Any:
        logits = model.train(x) @ head
        return tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(labels, logits))

    return loss, x, [*model.weights, head], tf.keras.optimizers.Adam(1e-5)


def recurrence(tf: Any) -> Any:
    kernel, recurrent = tf.Variable(normal(64, 512) / 8), tf.Variable(normal(128, 512) / 12)

    def loss(x: Any) -> Any:
        h = c = tf.zeros([32, 128])
        for t in tf.range(100):
            i, f, g, o = tf.split(x[t] @ kernel + h @ recurrent, 4, axis=1)
            c = tf.sigmoid(f) * c + tf.sigmoid(i) * tf.tanh(g)
            h = tf.sigmoid(o) * tf.tanh(c)
        return tf.reduce_mean(h * h)

    return loss, tf.constant(normal(100, 32, 64)), [kernel, recurrent], tf.keras.optimizers.SGD()


def embedding(tf: Any, optimizer: str, rows: int) -> Any:
    table = tf.Variable(normal(rows, 64))
    ids = tf.constant(rng.choice(rows, 256, replace=False))

    def loss(ids: Any) -> Any:
        return tf.reduce_mean(tf.gather(table, ids) ** 2)

    return loss, ids, [table], getattr(tf.keras.optimizers, optimizer)()


CASES: dict[str, Callable[[Any, Path], Any]] = {
    "minilm": fine_tuning,
    "mobilenet": fine_tuning,
    "lstm": lambda tf, _: recurrence(tf),
    "sgd_1k": lambda tf, _: embedding(tf, "SGD", 1000),
    "sgd_1m": lambda tf, _: embedding(tf, "SGD", 1_000_000),
    "adagrad_1k": lambda tf, _: embedding(tf, "Adagrad", 1000),
    "adagrad_1m": lambda tf, _: embedding(tf, "Adagrad", 1_000_000),
}
ENGINES = ["tensorflow", "xla", "tfkiln"]


def measure(case: str, engine: str, folder: Path) -> None:
    # TensorFlow imports JAX if it can, which would count towards its memory.
    sys.modules["jax"] = None  # type: ignore[assignment]
    tf = importlib.import_module("tensorflow" if engine == "xla" else engine)
    loss, batch, weights, optimizer = CASES[case](tf, folder)

    def body(batch: Any) -> Any:
        with tf.GradientTape() as tape:
            value = loss(batch)
        optimizer.apply_gradients(zip(tape.gradient(value, weights), weights, strict=True))
        return value

    step, started = tf.function(body, jit_compile=engine == "xla"), time.perf_counter()
    losses = [float(step(batch)) for _ in range(2)]
    first, times = time.perf_counter() - started, list[float]()
    while len(times) < 3 or sum(times) < 2:
        started = time.perf_counter()
        float(step(batch))
        times.append(time.perf_counter() - started)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(json.dumps([statistics.median(times) * 1e3, peak, first, losses]))


def compare(case: str, engines: list[str], folder: Path) -> None:
    def run(*flags: str) -> str:
        command = [sys.executable, __file__, case, "--folder", str(folder), *flags]
        settings = os.environ | {"TF_CPP_MIN_LOG_LEVEL": "3"}
        return subprocess.check_output(command, text=True, env=settings)

    if case in MODELS and not folder.exists():
        run("--worker", "export")
    for engine in engines:
        ms, peak, first, losses = json.loads(run("--worker", engine).splitlines()[-1])
        print(
            f"{case:<12}{engine:<12}{ms:10.3f} ms {peak:6.0f} MB   first two steps {first:5.1f} s, "
            f"losses {losses[0]:.5f} {losses[1]:.5f}",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help=f"by default all: {', '.join(CASES)}")
    parser.add_argument("--engines", default=",".join(ENGINES))
    parser.add_argument("--folder", type=Path, help="where to keep the exported models")
    parser.add_argument("--worker", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.worker == "export":
        export(args.cases[0], args.folder)
    elif args.worker:
        measure(args.cases[0], args.worker, args.folder)
    else:
        with tempfile.TemporaryDirectory() as scratch:
            for case in args.cases or CASES:
                compare(case, args.engines.split(","), Path(args.folder or scratch, case))


if __name__ == "__main__":
    main()
