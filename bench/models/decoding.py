"""Times the steps of a DistilGPT-2 decoder around its 500th token, against reading memory.

The prompt is made so long that the model's 32 steps lie around that token. A step is the time
between two launches of the kernel that reads most, which gives the logits.
"""

import ctypes
import itertools
import json
import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from compare import make_parser, spawn

TOKEN, STEPS = 500, 32
# Six layers of keys and values, of 768 floats for each token.
CACHE_BYTES = 6 * 2 * 768 * 4 * TOKEN


def time_step(tool: str, folder: Path, threads: int) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        inputs, trace = Path(scratch, "inputs.npz"), Path(scratch, "trace.json")
        length = TOKEN - STEPS // 2
        short = np.load(folder / "inputs.npz")
        np.savez(inputs, **{name: np.resize(short[name], (1, length)) for name in short})
        flags = ("--device", "cpu", "--threads", threads, "--benchmark", 1, "--profile", trace)
        spawn(tool, folder / "saved_model", "--inputs", inputs, *flags, cache=scratch)
        launches = json.loads(trace.read_text())["traceEvents"]
    most = max(launch["args"]["bytes"] for launch in launches)
    starts = [launch["ts"] for launch in launches if launch["args"]["bytes"] == most]
    return float(statistics.median(b - a for a, b in itertools.pairwise(starts))) / 1e3


def time_reading(size: int, threads: int) -> float:
    """How long the C library takes to search so many bytes."""
    parts = np.array_split(np.ones(size, np.uint8), threads)
    memchr = ctypes.CDLL(None).memchr
    memchr.argtypes = ctypes.c_void_p, ctypes.c_int, ctypes.c_size_t
    times = []
    with ThreadPoolExecutor(threads) as pool:
        for _ in range(STEPS):
            start = time.perf_counter()
            list(pool.map(lambda part: memchr(part.ctypes.data, 0, part.size), parts))
            times.append(time.perf_counter() - start)
    return statistics.median(times) * 1e3


def main() -> None:
    parser = make_parser(__doc__, threads=2)
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    for folder in args.folders:
        files = (folder / "saved_model/variables").iterdir()
        size = CACHE_BYTES + sum(file.stat().st_size for file in files)
        rounds = [
            (time_step(args.tf_run, folder, args.threads), time_reading(size, args.threads))
            for _ in range(args.rounds)
        ]
        step, floor = map(min, zip(*rounds, strict=True))
        print(
            f"{folder.name}: a step takes {step:.1f} ms, and reading {size / 1e6:.0f} MB"
            f" {floor:.1f} ms ({step / floor:.2f}x)"
        )


if __name__ == "__main__":
    main()
