"""Times tf-run at each precision, beside ONNX Runtime's dynamic quantisation.

An error is the distance from TensorFlow's result, relative to the length of that. For generated
tokens it is instead the share of them that differ.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from compare import PEERS_SCRIPT, Failure, Figures, make_parser, spawn, time_ours

QUANTISED = "onnxruntime-int8"


def measure(engine: str, folder: Path, tool: str, threads: int) -> Figures:
    with tempfile.TemporaryDirectory() as scratch:
        result = Path(scratch, "result.npz")
        if engine == QUANTISED:
            if not (folder / "int8.onnx").exists():
                spawn(sys.executable, PEERS_SCRIPT, "quantise", folder)
            flags = ("--threads", threads, "--save", result)
            figures = spawn(sys.executable, PEERS_SCRIPT, engine, folder, *flags)
        else:
            figures = time_ours(tool, folder, threads, result, engine)
        got, want = np.load(result)["y"], np.load(folder / "expected.npz")["y"]
    if want.dtype.kind == "f":
        return figures | {"error": float(np.linalg.norm(got - want) / np.linalg.norm(want))}
    return figures | {"error": float(np.mean(got != want)) if got.shape == want.shape else 1}


def main() -> None:
    parser = make_parser(__doc__, threads=2)
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    for folder in args.folders:
        print(f"\n{folder.name}")
        rows: dict[str, list[Figures]] = {"f32": [], "bf16": [], "int8": []}
        if np.load(folder / "expected.npz")["y"].dtype.kind == "f":
            rows[QUANTISED] = []
        try:
            for _ in range(args.rounds):
                for engine, rounds in rows.items():
                    rounds.append(measure(engine, folder, args.tf_run, args.threads))
        except Failure as failure:
            sys.exit(f"{engine} failed: {failure}")
        for engine, rounds in rows.items():
            best = min(rounds, key=lambda row: row["median_ms"])
            print(
                f"  {engine:16} {best['median_ms']:9.3f} ms   error {best['error']:.2g}"
                f"   peak {best['peak_mb']:.0f} MB"
            )


if __name__ == "__main__":
    main()
