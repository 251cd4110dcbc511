"""Packs tf-exec, GPU builds of some models, their expected results and check.py."""

import argparse
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

MAX_BYTES = 50_000_000
# Every machine has its own.
SYSTEM_LIBRARY = re.compile(r"lib(c|m|gcc_s|stdc\+\+)\.so")


def add_runner(build: Path, root: Path) -> None:
    tool = build / "bin/tf-exec"
    for folder in ("bin", "lib"):
        (root / folder).mkdir()
    subprocess.run(["strip", "-o", root / "bin/tf-exec", tool], check=True)
    for name, path in re.findall(
        r"(\S+) => (\S+)", subprocess.check_output(["ldd", tool], text=True)
    ):
        if not SYSTEM_LIBRARY.match(name):
            shutil.copy(path, root / "lib" / name)
    shutil.copy(Path(__file__).with_name("check.py"), root)


def add_model(build: Path, model: Path, root: Path, capability: str) -> None:
    folder = root / "models" / model.name
    machine = ["--device", "gpu", "--sm", capability, "--cpu", "sse4"]
    subprocess.run(
        [build / "bin/tf-compile", model / "saved_model", "-o", folder, *machine], check=True
    )
    for copy in folder.glob("libkiln-runtime.*"):
        copy.unlink()
    for name in ("inputs.npz", "expected.npz"):
        shutil.copy(model / name, folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="tfkiln's build folder")
    parser.add_argument("models", nargs="+", type=Path, help="folders that zoo.py wrote")
    parser.add_argument("-o", "--output", type=Path, required=True, help="a .tar.bz2 file")
    parser.add_argument("--sm", default="70", help="the oldest GPU to run on")
    args = parser.parse_args()
    args.output.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        add_runner(args.build, Path(scratch))
        for model in args.models:
            add_model(args.build, model, Path(scratch), args.sm)
        with tarfile.open(args.output, "w:bz2") as archive:
            archive.add(scratch, "tfkiln-gpu-check")
    size = args.output.stat().st_size
    print(f"{args.output}: {size / 1e6:.1f} MB; unpack it, and run tfkiln-gpu-check/check.py")
    if size > MAX_BYTES:
        sys.exit(f"that is over {MAX_BYTES / 1e6:.0f} MB; name fewer models")


if __name__ == "__main__":
    main()
