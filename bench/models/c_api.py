"""Times one C program on tfkiln's libtensorflow and on TensorFlow's, beside tf-run."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
import tensorflow as tf
from compare import OURS, Failure, make_parser, measure, spawn
from peers import SECONDS_PER_ROUND
from tensorflow.core.protobuf import saved_model_pb2

SOURCE = Path(__file__).with_name("session_run.c")


def build(program: Path, folder: Path, *libraries: str) -> Path:
    flags = [f"-I{SOURCE.parents[2]}/include", f"-L{folder}", f"-Wl,-rpath,{folder}", *libraries]
    subprocess.run(["clang-22", "-O2", SOURCE, *flags, "-o", program], check=True)
    return program


def time_program(program: Path, folder: Path, threads: int) -> float:
    model = folder / "saved_model"
    saved = saved_model_pb2.SavedModel.FromString((model / "saved_model.pb").read_bytes())
    signature = saved.meta_graphs[0].signature_def["serving_default"]
    result = program.with_name("result")
    words = [model, threads, SECONDS_PER_ROUND, signature.outputs["y"].name[:-2], result]
    for key, value in np.load(folder / "inputs.npz").items():
        value.tofile(path := program.with_name(f"input-{key}"))
        declared = signature.inputs[key]
        words += [declared.name[:-2], declared.dtype, " ".join(map(str, value.shape)), path]
    median = spawn(program, *words, cache=str(program.with_name("cache")))["median_ms"]
    want = np.load(folder / "expected.npz")["y"].ravel()
    if not np.linalg.norm(np.fromfile(result, want.dtype) - want) < 1e-3 * np.linalg.norm(want):
        raise Failure(f"{program.name}'s result for {folder.name} is wrong")
    return median


def main() -> None:
    parser = make_parser(__doc__, threads=2)
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        libraries = ("-l:libtensorflow_cc.so.2", "-l:libtensorflow_framework.so.2")
        programs = [
            build(Path(scratch, "tfkiln"), Path(args.tf_run).parents[1] / "lib", "-ltensorflow"),
            build(Path(scratch, "TensorFlow"), Path(tf.__file__).parent, *libraries),
        ]
        print(f"{'median ms':16}{OURS:>12}{programs[0].name:>12}{programs[1].name:>12}")
        for folder in args.folders:
            rounds = [
                [measure(OURS, folder, args.tf_run, args.threads)["median_ms"]]
                + [time_program(program, folder, args.threads) for program in programs]
                for _ in range(args.rounds)
            ]
            print(f"{folder.name:16}" + "".join(f"{best:12.4f}" for best in np.min(rounds, axis=0)))


if __name__ == "__main__":
    main()
