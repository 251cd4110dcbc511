"""Packs tf-run, some models, a sample of the conformance cases, and check.py."""

import argparse
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

HERE = Path(__file__).parent
MAX_BYTES = 60_000_000
# Every machine has its own.
SYSTEM_LIBRARY = re.compile(r"lib(c|m|gcc_s|stdc\+\+)\.so")
CASES_PER_SAMPLE = 10


def add_programs(build: Path, root: Path) -> None:
    tool = build / "bin/tf-run"
    for folder in ("bin", "lib"):
        (root / folder).mkdir()
    shutil.copy(tool, root / "bin")
    for name, path in re.findall(
        r"(\S+) => (\S+)", subprocess.check_output(["ldd", tool], text=True)
    ):
        if not SYSTEM_LIBRARY.match(name):
            shutil.copy(path, root / "lib" / name)
    shutil.copy(HERE / "tf-run.sh", root / "tf-run")
    for script in HERE.glob("*.py"):
        if script.name != "pack.py":
            shutil.copy(script, root)


def add_cases(conformance: Path, folder: Path) -> None:
    folder.mkdir()
    shutil.copyfile(conformance / "run", folder / "run")
    for path in conformance.glob("*.zip"):
        with zipfile.ZipFile(path) as source, zipfile.ZipFile(folder / path.name, "w") as sample:
            members = source.namelist()
            cases = [name.removesuffix("case.json") for name in members if "/case.json" in name]
            chosen = tuple(cases[::CASES_PER_SAMPLE])
            for name in members:
                if name.startswith(chosen):
                    sample.writestr(name, source.read(name))


def add_models(models: list[Path], folder: Path) -> None:
    for model in dict.fromkeys(models):
        shutil.copytree(model / "saved_model", folder / model.name / "saved_model")
        for name in ("inputs.npz", "expected.npz", "model.json"):
            shutil.copy(model / name, folder / model.name)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="tfkiln's build folder")
    parser.add_argument("models", nargs="+", type=Path, help="folders that zoo.py wrote")
    parser.add_argument("--conformance", type=Path, required=True, help="the cases' folder")
    parser.add_argument("-o", "--output", type=Path, required=True, help="a .tar.xz file")
    args = parser.parse_args()
    if not (args.conformance / "run").is_file():
        parser.error(f"{args.conformance} does not hold the conformance cases and their runner")
    args.output.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch, "tfkiln-gpu-check")
        root.mkdir()
        add_programs(args.build, root)
        add_cases(args.conformance, root / "conformance")
        add_models(args.models, root / "models")
        subprocess.run(
            ["tar", "-I", "xz -T0", "-cf", args.output, "-C", scratch, root.name], check=True
        )
    size = args.output.stat().st_size
    print(f"{args.output}: {size / 1e6:.1f} MB; unpack it, and run tfkiln-gpu-check/check.py")
    if size >= MAX_BYTES:
        sys.exit(f"that is not under {MAX_BYTES / 1e6:.0f} MB; name fewer models")


if __name__ == "__main__":
    main()
