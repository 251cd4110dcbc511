#!/usr/bin/env python3
"""Checks tfkiln on this machine's GPU, and times it beside jax.jit and torch.compile.

Run it with a Python that has NumPy and the peers. The status is 1 if tfkiln fails, is wrong, or
is not checked in time. A peer that is absent, fails or is too slow is reported and skipped.
"""

import argparse
import importlib.metadata
import os
import sys
import tempfile
import time
from pathlib import Path

import ours
from processes import Child, Failure
from rivals import PEERS, time_peer

ROOT = Path(__file__).resolve().parent
CORES = len(os.sched_getaffinity(0))
# The fractions of the time by which these parts end. The peers have the rest.
CONFORMANCE_ENDS, OURS_ENDS = 0.15, 0.6

# Milliseconds, by column and then by model.
Table = dict[str, dict[str, float]]


def check_conformance(device: str, jobs: int, deadline: float) -> bool:
    print("Conformance")
    command = sys.executable, ROOT / "conformance/run", ours.TF_RUN, "-v", "-j", jobs
    try:
        with Child(*command, "--", "--device", device, deadline=deadline) as child:
            while line := child.read_line(deadline):
                print(f"  {line}", end="")
    except Failure as failure:
        print(f"  {failure}")
        return False
    return True


def time_ours(models: list[Path], args: argparse.Namespace, table: Table, deadline: float) -> bool:
    right = True
    settings = [(args.device, precision) for precision in args.precisions]
    for device, precision in dict.fromkeys([*settings, ("cpu", "f32")]):
        print(f"tfkiln, {device}, {precision}")
        column = table.setdefault(f"tfkiln {precision if device == args.device else 'cpu'}", {})
        for model in models:
            try:
                found = ours.measure(model, device, precision, args.runs, deadline)
            except Failure as failure:
                print(f"  {model.name:18} {failure}")
                right = False
                continue
            column[model.name] = found.median_ms
            won = ", ".join(f"{found.winners[each]} {each}" for each in ours.CONTENDERS)
            print(
                f"  {model.name:18} {found.median_ms:9.3f} ms, error {found.error:.0e}, "
                f"compiled in {found.compile_ms / 1e3:.1f} s"
                + (f"; trials won: {won}" if device == "gpu" else "")
            )
    return right


def time_peers(models: list[Path], args: argparse.Namespace, table: Table, deadline: float) -> None:
    rounds = []
    for peer in args.peers:
        try:
            version = importlib.metadata.version(peer)
            rounds += [(peer, version, precision) for precision in args.precisions]
        except importlib.metadata.PackageNotFoundError:
            print(f"{PEERS[peer]}: skipped, since {peer} is not installed")
    for done, (peer, version, precision) in enumerate(rounds):
        print(f"{PEERS[peer]} {version}, {args.device}, {precision}")
        column = table.setdefault(f"{peer} {precision}", {})
        # Each round may take an equal share of what is left.
        ends = time.monotonic() + (deadline - time.monotonic()) / (len(rounds) - done)
        arguments = [args.device, precision, args.runs]
        for model, outcome in time_peer(peer, models, arguments, args.jobs, ends):
            if isinstance(outcome, Failure):
                print(f"  {model.name:18} {outcome}")
            else:
                column[model.name] = outcome
                print(f"  {model.name:18} {outcome:9.3f} ms")


def print_table(models: list[Path], table: Table) -> None:
    columns = sorted(table, key=lambda title: title.split()[1])
    print(f"\n{'Median ms':18}", *(f"{title:>11}" for title in columns))
    for model in models:
        times = (table[title].get(model.name) for title in columns)
        print(f"{model.name:18}", *(f"{'-':>11}" if ms is None else f"{ms:11.3f}" for ms in times))


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def parse_arguments() -> argparse.Namespace:
    names = sorted(model.name for model in (ROOT / "models").iterdir())
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--device", choices=["gpu", "cpu"], default="gpu", help="cpu tries the check without a GPU")
    add("--models", nargs="+", choices=names, default=names, metavar="MODEL", help=", ".join(names))
    add("--peers", nargs="*", choices=list(PEERS), default=list(PEERS))
    add("--runs", type=positive, default=200, help="the most timed runs of a model")
    add("--seconds", type=positive, default=460, help="the time for the whole check")
    add("--jobs", type=positive, default=min(CORES, 12), help="processes at once, except in timing")
    args = parser.parse_args()
    args.precisions = ["f32", "tf32"] if args.device == "gpu" else ["f32"]
    return args


def main() -> int:
    start, args = time.monotonic(), parse_arguments()
    models = [ROOT / "models" / name for name in dict.fromkeys(args.models)]
    table: Table = {}
    with tempfile.TemporaryDirectory() as cache:
        os.environ["TFKILN_CACHE_DIR"] = cache
        os.environ["CUBLAS_FOLDERS"] = ":".join(map(str, ours.cublas_folders()))
        right = check_conformance(args.device, args.jobs, start + CONFORMANCE_ENDS * args.seconds)
        right &= time_ours(models, args, table, start + OURS_ENDS * args.seconds)
    time_peers(models, args, table, start + args.seconds)
    print_table(models, table)
    verdict = "passed" if right else "did NOT pass"
    print(f"\ntfkiln {verdict}. The check took {time.monotonic() - start:.0f} s.")
    return 0 if right else 1


if __name__ == "__main__":
    # Shows progress through a pipe too.
    sys.stdout = open(1, "w", buffering=1, closefd=False)  # noqa: SIM115
    sys.exit(main())
