"""Times one model under one peer: worker.py PEER MODEL_FOLDER DEVICE PRECISION RUNS.

It compiles and prints "ready". When a line then arrives, it prints the median milliseconds.
"""

import importlib
import math
import os
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from networks import NETWORKS, Array

# torch.compile compiles in the first run, and records its CUDA graph in the second.
WARM_UP_RUNS = 4
TIMING_SECONDS = 0.5
RANDOM = np.random.default_rng(0)


def draw(*shape: int) -> Array:
    """A weight with which activations neither overflow nor vanish."""
    values = RANDOM.random(shape, dtype=np.float32) - 0.5
    return values + 0.5 if len(shape) == 1 else values * (12 / math.prod(shape[1:])) ** 0.5


def median_ms(run: Callable[[], Array], runs: int) -> float:
    times: list[float] = []
    while len(times) < runs and (len(times) < 3 or sum(times) < TIMING_SECONDS):
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return statistics.median(times) * 1e3


def main(peer_name: str, folder: str, device: str, precision: str, runs: str) -> None:
    # What a peer prints must not be taken for a reply.
    replies = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)
    peer = importlib.import_module(f"{peer_name}_peer")
    peer.configure(device, precision)
    kind, network = NETWORKS[Path(folder).name]
    run = getattr(peer, kind)(network, draw, list(np.load(Path(folder, "inputs.npz")).values()))
    for _ in range(WARM_UP_RUNS):
        result = run()
    if result.shape != np.load(Path(folder, "expected.npz"))["y"].shape:
        sys.exit(f"its result has the wrong shape, {result.shape}")
    if not np.isfinite(result).all():
        sys.exit("its result is not finite")
    print("ready", file=replies)
    if sys.stdin.readline():
        print(median_ms(run, int(runs)), file=replies)


if __name__ == "__main__":
    main(*sys.argv[1:])
