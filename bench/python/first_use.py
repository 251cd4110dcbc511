"""Times the first use of fifty ops, from an empty cache and then in a new process from a warm one.

usage: first_use.py [ROUNDS]
"""

import inspect
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import tfkiln as tf

UNARY = """Abs Neg Exp Log Sqrt Rsqrt Square Tanh Sigmoid Relu Relu6 Elu Softplus Sin Cos Floor Ceil
    Sign Erf Reciprocal""".split()
BINARY = "AddV2 Sub Mul RealDiv Maximum Minimum Pow SquaredDifference Less Equal".split()
REDUCTIONS = "Sum Mean Max Min Prod".split()


def fifty_ops() -> dict[str, Callable[[], Any]]:
    random = np.random.default_rng(0)
    x, images, weights = (
        tf.constant(random.random(shape, np.float32))
        for shape in [(64, 64), (2, 16, 16, 8), (3, 3, 8, 16)]
    )
    axis, pair, row, chosen = tf.constant(1), tf.constant([1, 0]), x.numpy()[0], x.numpy() > 0.5
    ops: dict[str, Callable[[], Any]] = {}
    for names, operands in [(UNARY, [x]), (BINARY, [x, x]), (REDUCTIONS, [x, axis])]:
        for name in names:
            op = getattr(tf.raw_ops, name)
            keywords = zip(inspect.signature(op).parameters, operands, strict=False)
            ops[name] = partial(op, **dict(keywords))
    return ops | {
        "ArgMax": lambda: tf.argmax(x, axis),
        "Cast": lambda: tf.cast(x, tf.int32),
        "Transpose": lambda: tf.transpose(x, pair),
        "Reshape": lambda: tf.reshape(x, [32, 128]),
        "ConcatV2": lambda: tf.concat([x, x], 1),
        "GatherV2": lambda: tf.gather(x, pair),
        "Pad": lambda: tf.pad(x, [[1, 1], [2, 2]]),
        "Tile": lambda: tf.tile(x, [2, 1]),
        "SelectV2": lambda: tf.where(chosen, x, x),
        "BiasAdd": lambda: tf.nn.bias_add(x, row),
        "Softmax": lambda: tf.nn.softmax(x),
        "MatMul": lambda: tf.matmul(x, x),
        "Conv2D": lambda: tf.nn.conv2d(images, weights, 1, "SAME"),
        "MaxPool": lambda: tf.nn.max_pool(images, 2, 2, "VALID"),
        "Cumsum": lambda: tf.cumsum(x, axis),
    }


def measure() -> dict[str, float]:
    milliseconds = {}
    for name, op in fifty_ops().items():
        started = time.perf_counter()
        op()
        milliseconds[name] = (time.perf_counter() - started) * 1e3
    return milliseconds


def spawn(cache: str) -> dict[str, float]:
    environment = os.environ | {"TFKILN_CACHE_DIR": cache}
    output = subprocess.check_output([sys.executable, __file__, "--worker"], env=environment)
    return dict(json.loads(output))


def report(label: str, rounds: list[dict[str, float]]) -> None:
    each = {name: statistics.median(run[name] for run in rounds) for name in rounds[0]}
    total = statistics.median(sum(run.values()) for run in rounds)
    slowest = sorted(each, key=each.__getitem__, reverse=True)[:3]
    print(
        f"{label}: {len(each)} ops in {total:.1f} ms,"
        f" median {statistics.median(each.values()):.2f},"
        f" slowest {', '.join(f'{name} {each[name]:.2f}' for name in slowest)}"
    )


def main() -> None:
    if sys.argv[1:] == ["--worker"]:
        print(json.dumps(measure()))
        return
    cold, warm = [], []
    for _ in range(int(sys.argv[1]) if sys.argv[1:] else 5):
        with tempfile.TemporaryDirectory() as cache:
            cold.append(spawn(cache))
            warm.append(spawn(cache))
    report("empty cache", cold)
    report("warm cache", warm)


if __name__ == "__main__":
    main()
