"""Runs one model of each family of `keras.applications` from Keras's own files.

It checks both formats against Keras, and times the .keras file beside the SavedModel that Keras
exports. Then it times the first result of a new process, beside Keras's. Weights are random.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import keras
import numpy as np

TF_RUN = Path(__file__).resolve().parents[2] / "build/bin/tf-run"
FAMILIES = [
    "ConvNeXtTiny",
    "DenseNet121",
    "EfficientNetB0",
    "EfficientNetV2B0",
    "InceptionResNetV2",
    "InceptionV3",
    "MobileNet",
    "MobileNetV2",
    "MobileNetV3Small",
    "NASNetMobile",
    "ResNet50",
    "ResNet50V2",
    "VGG16",
    "Xception",
]
TOLERANCE = 1e-3
FIRST_RESULT = """
import sys, keras, numpy
keras.models.load_model(sys.argv[1])(numpy.load(sys.argv[2])).numpy()
"""


def run(model: Path, name: str, *flags: str | Path) -> str:
    command = [TF_RUN, model, "--input", f"{name}={model.parent / 'image.npy'}", *flags]
    return subprocess.check_output(command, text=True)


def error_of(model: Path, name: str, expected: Any) -> float:
    """The largest difference, as a share of the largest value."""
    run(model, name, "--save", model.parent / "out.npz")
    with np.load(model.parent / "out.npz") as arrays:
        (found,) = arrays.values()
    return float(np.abs(found - expected).max() / np.abs(expected).max())


def milliseconds(model: Path, name: str) -> float:
    return float(
        json.loads(run(model, name, "--benchmark", "15", "--json").splitlines()[-1])["median_ms"]
    )


def time_first_results(model: Path, name: str) -> None:
    start = time.perf_counter()
    run(model, name)
    cold = time.perf_counter()
    run(model, name)
    warm = time.perf_counter()
    command = [sys.executable, "-c", FIRST_RESULT, str(model), str(model.parent / "image.npy")]
    subprocess.run(command, check=True, capture_output=True)
    theirs = time.perf_counter() - warm
    print(f"  first result: {cold - start:.2f} s, {warm - cold:.2f} s cached, Keras {theirs:.2f} s")


def measure(family: str, folder: Path) -> bool:
    model = getattr(keras.applications, family)(weights=None, classifier_activation=None)
    shape = [1, *(size or 224 for size in model.input_shape[1:])]
    image = np.random.default_rng(0).uniform(0, 1, shape).astype(np.float32)
    np.save(folder / "image.npy", image)
    name, expected = model.layers[0].name, model(image, training=False).numpy()
    files = [folder / "model.keras", folder / "model.h5"]
    for file in files:
        model.save(file)
    model.export(
        folder / "saved",
        verbose=False,
        input_signature=[keras.InputSpec("float32", model.input_shape, name=name)],
    )

    os.environ["TFKILN_CACHE_DIR"] = str(folder / "cache")
    print(family)
    if family == "ResNet50":
        time_first_results(files[0], name)
    errors = [error_of(file, name, expected) for file in files]
    rounds = [[milliseconds(path, name) for path in (files[0], folder / "saved")] for _ in range(2)]
    ours, saved = np.min(rounds, axis=0)
    print(
        f"  errors {errors[0]:.0e} and {errors[1]:.0e}; {ours:.1f} ms, SavedModel {saved:.1f} ms",
        flush=True,
    )
    return all(error < TOLERANCE for error in errors)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("families", nargs="*", default=FAMILIES, metavar="MODEL")
    wrong = []
    for family in parser.parse_args().families:
        keras.utils.clear_session()
        with tempfile.TemporaryDirectory() as folder:
            if not measure(family, Path(folder)):
                wrong.append(family)
    if wrong:
        sys.exit(f"these differ from Keras: {', '.join(wrong)}")


if __name__ == "__main__":
    main()
