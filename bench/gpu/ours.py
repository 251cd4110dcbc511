"""Checks and times a model under tf-run."""

import collections
import dataclasses
import json
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from processes import Child, Failure

TF_RUN = Path(__file__).resolve().with_name("tf-run")
# Rounding the operands of its convolutions to TF32 moves ResNet-50's result by 1.6e-2.
MAX_ERROR = {"f32": 1e-3, "tf32": 5e-2}
# A model that hangs must leave time for the others.
SECONDS_PER_MODEL = 60
# Enough for the trials of the kernels to end, so that the result is a steady run's.
WARM_UP_STEPS = 4
TIMING_MS = 500
CONTENDERS = "tuned", "plain", "cuBLAS", "refuted"


@dataclasses.dataclass
class Measurement:
    median_ms: float
    compile_ms: float
    error: float
    # The number of kernels whose trial each contender won.
    winners: collections.Counter[str]


def cublas_folders() -> list[Path]:
    """Where the peers' packages have put cuBLAS, which the driver does not bring."""
    found = (Path(each).glob("nvidia/*/lib/libcublas.so.*") for each in sys.path)
    return sorted({library.parent for libraries in found for library in libraries})


def tf_run(*arguments: object, deadline: float) -> dict[str, float]:
    """The timings that tf-run ends with."""
    with Child(TF_RUN, *arguments, "--json", deadline=deadline) as child:
        lines = list(iter(lambda: child.read_line(deadline), ""))
    timings: dict[str, float] = json.loads(lines[-1])
    return timings


def error_of(result: Path, model: Path, precision: str) -> float:
    got, want = np.load(result)["y"], np.load(model / "expected.npz")["y"]
    if got.shape != want.shape:
        raise Failure(f"WRONG: the shape is {got.shape}, and not {want.shape}")
    error = float(np.linalg.norm(got - want) / np.linalg.norm(want))
    if not error < MAX_ERROR[precision]:
        raise Failure(f"WRONG: the error is {error:.1e}")
    return error


def count_winners(profile: Path) -> collections.Counter[str]:
    kernels = {event["name"] for event in json.loads(profile.read_text())["traceEvents"]}
    return collections.Counter(
        each for each in CONTENDERS for name in kernels if name.endswith(f" ({each})")
    )


def measure(model: Path, device: str, precision: str, runs: int, deadline: float) -> Measurement:
    deadline = min(deadline, time.monotonic() + SECONDS_PER_MODEL)
    # Only a model that trains has a step at which its result is the expected one.
    steps = json.loads((model / "model.json").read_text()).get("steps", WARM_UP_STEPS)
    with tempfile.TemporaryDirectory() as scratch:
        result, profile = Path(scratch, "result.npz"), Path(scratch, "profile.json")
        flags: list[object] = [model / "saved_model", "--inputs", model / "inputs.npz"]
        flags += ["--device", device, "--precision", precision, "--steps", steps - 1]
        first = tf_run(*flags, "--benchmark", 1, "--save", result, deadline=deadline)
        error = error_of(result, model, precision)
        runs = min(runs, max(3, int(TIMING_MS / first["median_ms"])))
        # The last run is the profiled one, which is slower.
        timed = tf_run(*flags, "--benchmark", runs + 1, "--profile", profile, deadline=deadline)
        return Measurement(timed["median_ms"], first["compile_ms"], error, count_winners(profile))
