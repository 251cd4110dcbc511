"""Runs tf-run on randomly damaged copies of models, under caps on memory and time.

It fails on a signal or a hang, and keeps those copies. A case is a folder in a zip file, whose
case.json names its model, its arguments, and the inputs that in0.npy and so on hold.
"""

import argparse
import collections
import concurrent.futures
import json
import os
import random
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

MEMORY_MB = 1024
SECONDS_TO_RUN = 3
SECONDS_TO_HANG = 60
EDGES = [0, 1, 2, 0x7F, 0x80, 0xFE, 0xFF]


def read_cases(path):
    with zipfile.ZipFile(path) as archive:
        names = archive.namelist()
        for folder in [name.removesuffix("case.json") for name in names if "case.json" in name]:
            files = [name for name in names if name.startswith(folder) and name[-1] != "/"]
            yield folder, {name.removeprefix(folder): archive.read(name) for name in files}


def damage(data, rng):
    """Most damage keeps the length, and so gets past the parser."""
    data = bytearray(data)
    for _ in range(rng.choice([1, 1, 1, 2, 4])):
        at = rng.randrange(len(data))
        # Sizes, types and lengths follow the tags of protobuf's integers.
        if rng.random() < 0.6 and (tag := re.search(rb"[\x08\x10\x18\x28\x30].", data[at:], re.S)):
            at += tag.start() + 1
        kind = rng.random()
        if kind < 0.3:
            data[at] ^= 1 << rng.randrange(8)
        elif kind < 0.55:
            data[at] = rng.choice(EDGES)
        elif kind < 0.85:
            data[at] = rng.randrange(rng.choice([24, 256]))
        elif kind < 0.95:
            start = rng.randrange(len(data))
            piece = data[start : start + rng.randint(1, 16)]
            data[at : at + len(piece)] = piece
        else:
            return data[:at]
    return data


def attempt(args, groups, number):
    rng = random.Random(f"{args.seed} {number}")
    name, files = rng.choice(rng.choices(groups, [len(group) ** 0.5 for group in groups])[0])
    case = json.loads(files["case.json"])
    targets = [n for n in files if files[n] and not re.fullmatch(r"\w+\.npy|case\.json", n)]
    victim = rng.choice(targets or ["case.json"])
    command = [args.tool, case["model"], *case["args"]]
    if "--timeout" not in command:
        command += ["--timeout", str(SECONDS_TO_RUN)]
    for i, key in enumerate(case["inputs"]):
        command += ["--input", f"{key}=in{i}.npy"]
    for key in case["outputs"]:
        command += ["--output", key]
    with tempfile.TemporaryDirectory() as folder:
        for path, data in (files | {victim: damage(files[victim], rng)}).items():
            Path(folder, path).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, path).write_bytes(data)
        caps = ["prlimit", f"--data={4 * MEMORY_MB << 20}", "timeout", str(SECONDS_TO_HANG)]
        status = subprocess.run(
            [*caps, *command],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            env=os.environ | {"TFKILN_MEMORY_MB": str(MEMORY_MB)},
        ).returncode
        if status in (0, 1):
            return "refused" if status else "ran"
        kept = shutil.copytree(folder, args.keep / str(number), dirs_exist_ok=True)
        print(f"status {status}, {name}{victim}: cd {kept} && {shlex.join(command)}", flush=True)
        return "hung" if status == 124 else "crashed"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tool", type=os.path.abspath, help="the path of tf-run")
    parser.add_argument("--cases", nargs="+", required=True, metavar="ZIP")
    parser.add_argument("--copies", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--keep", type=Path, default=Path("build/damaged"))
    args = parser.parse_args()
    groups = [list(read_cases(path)) for path in args.cases]
    with concurrent.futures.ThreadPoolExecutor(args.jobs) as pool:
        tally = collections.Counter(
            pool.map(lambda n: attempt(args, groups, n), range(args.copies))
        )
    print(", ".join(f"{tally[word]} {word}" for word in ("ran", "refused", "crashed", "hung")))
    sys.exit(1 if tally["crashed"] or tally["hung"] else 0)


if __name__ == "__main__":
    main()
