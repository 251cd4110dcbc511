"""Times tf-run beside its peers, on models that zoo.py has built.

Each engine runs in a process of its own, the engines take turns, and the best round counts. A
time is reported only if the result matches TensorFlow's.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from peers import PEERS, SECONDS_PER_ROUND

Figures = dict[str, float]
Table = dict[str, dict[str, Figures]]

OURS = "tf-run"
PEERS_SCRIPT = Path(__file__).with_name("peers.py")
# A peer's time on these is mostly its Python call.
NOT_IN_THE_MEAN = {"small_mlp"}


class Failure(Exception):
    pass


def spawn(*command: object, cache: str = "") -> Figures:
    """The JSON that a command ends with, and its wall time and peak memory."""
    with tempfile.NamedTemporaryFile("r") as peak:
        start = time.perf_counter()
        done = subprocess.run(
            ["/usr/bin/time", "-f", "%M", "-o", peak.name, *map(str, command)],
            capture_output=True,
            text=True,
            env=os.environ | {"TFKILN_CACHE_DIR": cache},
        )
        wall = time.perf_counter() - start
        if done.returncode:
            raise Failure(done.stderr.strip().rpartition("\n")[2][:160])
        last = done.stdout.strip().rpartition("\n")[2]
        printed: Figures = json.loads(last) if last.startswith("{") else {}
        return printed | {"wall_ms": wall * 1e3, "peak_mb": int(peak.read()) / 1024}


def time_ours(
    tool: str, folder: Path, threads: int, result: Path, precision: str = "f32"
) -> Figures:
    command = [tool, folder / "saved_model", "--inputs", folder / "inputs.npz", "--device", "cpu"]
    command += ["--threads", str(threads), "--precision", precision, "--save", result]
    with tempfile.TemporaryDirectory() as cache:
        cold, warm = spawn(*command, cache=cache), spawn(*command, cache=cache)
        probe = spawn(*command, "--benchmark", 3, "--json", cache=cache)
        runs = max(5, int(SECONDS_PER_ROUND * 1e3 / max(probe["median_ms"], 1e-3)))
        timed = spawn(*command, "--benchmark", runs, "--json", cache=cache)
    return {
        "median_ms": timed["median_ms"],
        "first_result_ms": cold["wall_ms"],
        "cached_first_result_ms": warm["wall_ms"],
        "peak_mb": cold["peak_mb"],
    }


def measure(engine: str, folder: Path, tool: str, threads: int) -> Figures:
    with tempfile.TemporaryDirectory() as scratch:
        result = Path(scratch, "result.npz")
        if engine == OURS:
            figures = time_ours(tool, folder, threads, result)
        else:
            if engine == "onnxruntime" and not (folder / "model.onnx").exists():
                spawn(sys.executable, PEERS_SCRIPT, "convert", folder)
            flags = ("--threads", threads, "--save", result)
            figures = spawn(sys.executable, PEERS_SCRIPT, engine, folder, *flags)
        got, want = np.load(result)["y"], np.load(folder / "expected.npz")["y"]
    if got.shape != want.shape or not np.linalg.norm(got - want) < 1e-3 * np.linalg.norm(want):
        raise Failure("its result is wrong")
    return figures


def compare(folder: Path, engines: list[str], args: argparse.Namespace) -> dict[str, Figures]:
    best: dict[str, Figures] = {}
    failures: dict[str, str] = {}
    for _ in range(args.rounds):
        for engine in [engine for engine in engines if engine not in failures]:
            try:
                row = measure(engine, folder, args.tf_run, args.threads)
                best[engine] = min(best.get(engine, row), row, key=lambda each: each["median_ms"])
            except Failure as failure:
                failures[engine] = str(failure)
                best.pop(engine, None)
    print(f"\n{folder.name}")
    for engine, row in best.items():
        cached = row.get("cached_first_result_ms")
        print(
            f"  {engine:12} {row['median_ms']:9.3f} ms   peak {row['peak_mb']:5.0f} MB   "
            f"first result {row['first_result_ms']:6.0f} ms"
            + (f" ({cached:.0f} cached)" if cached else "")
        )
    for engine, reason in failures.items():
        print(f"  {engine:12} failed: {reason}")
    return best


def summarize(table: Table, peers: list[str]) -> None:
    print(f"\nspeed-up of {OURS}, geometric mean")
    for label, group in [*((peer, [peer]) for peer in peers), ("fastest peer", peers)]:
        ratios = [
            min(times) / rows[OURS]["median_ms"]
            for name, rows in table.items()
            if name not in NOT_IN_THE_MEAN
            and (times := [rows[peer]["median_ms"] for peer in group if peer in rows])
        ]
        if ratios:
            mean = statistics.geometric_mean(ratios)
            print(f"  {label:12} {mean:6.2f}x   worst {min(ratios):.2f}x   ({len(ratios)} models)")


def make_parser(description: str | None, threads: int) -> argparse.ArgumentParser:
    """The arguments that `./dev bench` gives each script of this folder."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("folders", nargs="+", type=Path, help="of the models")
    parser.add_argument("--tf-run", required=True)
    parser.add_argument("--threads", type=int, default=threads)
    return parser


def main() -> None:
    parser = make_parser(__doc__, threads=len(os.sched_getaffinity(0)))
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--engines", default=",".join(PEERS), help="the peers to time")
    parser.add_argument("--json", type=Path, help="also write the figures here, for chart.py")
    args = parser.parse_args()
    peers = [peer for peer in args.engines.split(",") if peer]
    if unknown := set(peers) - set(PEERS):
        parser.error(f"{', '.join(unknown)} is not among {', '.join(PEERS)}")
    table = {folder.name: compare(folder, [OURS, *peers], args) for folder in args.folders}
    if args.json:
        args.json.write_text(json.dumps(table, indent=1))
    if failed := [name for name, rows in table.items() if OURS not in rows]:
        sys.exit(f"{OURS} failed on {', '.join(failed)}")
    summarize(table, peers)


if __name__ == "__main__":
    main()
