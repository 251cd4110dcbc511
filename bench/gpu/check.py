#!/usr/bin/env python3
"""Checks and times the models beside this file. It needs only Python and NVIDIA's driver."""

import array
import json
import math
import os
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent
RUNS = 200
MAX_ERROR = 1e-3


def read_output(path: Path) -> "array.array[float]":
    with zipfile.ZipFile(path) as archive:
        npy = archive.read("y.npy")
    return array.array("f", npy[10 + int.from_bytes(npy[8:10], "little") :])


def check(model: Path) -> bool:
    libraries = [str(ROOT / "lib"), *filter(None, [os.environ.get("LD_LIBRARY_PATH")])]
    with tempfile.TemporaryDirectory() as scratch:
        result = Path(scratch, "result.npz")
        files = ["--inputs", str(model / "inputs.npz"), "--save", str(result)]
        done = subprocess.run(
            [ROOT / "bin/tf-exec", model, *files, "--benchmark", str(RUNS), "--json"],
            capture_output=True,
            text=True,
            env={**os.environ, "LD_LIBRARY_PATH": ":".join(libraries)},
        )
        if done.returncode:
            print(f"{model.name:18} failed with status {done.returncode}: {done.stderr.strip()}")
            return False
        got, want = read_output(result), read_output(model / "expected.npz")
    error = math.dist(got, want) / math.hypot(*want) if len(got) == len(want) else math.inf
    times = json.loads(done.stdout.splitlines()[-1])
    print(
        f"{model.name:18} {'right' if error < MAX_ERROR else 'WRONG'}, error {error:.1e}; "
        f"{times['median_ms']:8.3f} ms a run, {times['load_ms']:5.0f} ms to load"
    )
    return error < MAX_ERROR


if __name__ == "__main__":
    verdicts = [check(model) for model in sorted((ROOT / "models").iterdir())]
    sys.exit(0 if all(verdicts) else 1)
