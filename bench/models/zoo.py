"""Builds benchmark models with TensorFlow.

Each gets a folder with saved_model/, frozen.pb, inputs.npz, expected.npz and model.json. One that
trains has no frozen.pb, and its model.json says which step gives the expected result.
"""

import argparse
import json
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from architectures import HEAVY, MAIN, OTHERS, Draw, TrainingStep
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

MODELS = MAIN | OTHERS | HEAVY
TRAINING_STEPS = 4


def export(folder: Path, name: str, draw: Draw) -> None:
    keras.utils.set_random_seed(0)
    model, inputs = MODELS[name](draw)
    specs = [
        tf.TensorSpec(declared.shape if draw.dynamic else value.shape, value.dtype, name=key)
        for declared, (key, value) in zip(model.inputs, inputs.items(), strict=True)
    ]

    def call(*values: Any) -> dict[str, Any]:
        return {"y": model(list(values) if len(values) > 1 else values[0], training=False)}

    folder.mkdir(parents=True, exist_ok=True)
    archive = keras.export.ExportArchive()
    archive.track(model)
    archive.add_endpoint("serving_default", call, input_signature=specs)
    archive.write_out(str(folder / "saved_model"), verbose=False)

    function = tf.function(call).get_concrete_function(*specs)
    facts: dict[str, Any]
    if isinstance(model.layers[-1], TrainingStep):
        facts = {"steps": TRAINING_STEPS}
    else:
        frozen = convert_variables_to_constants_v2(function, lower_control_flow=False)
        (folder / "frozen.pb").write_bytes(frozen.graph.as_graph_def().SerializeToString())
        facts = {"inputs": [each.name for each in frozen.inputs], "output": frozen.outputs[0].name}
    np.savez(folder / "inputs.npz", **inputs)
    for _ in range(facts.get("steps", 1)):
        expected = function(*map(tf.constant, inputs.values()))["y"].numpy()
    np.savez(folder / "expected.npz", y=expected)
    # Written last, so it marks a whole model.
    (folder / "model.json").write_text(json.dumps(facts))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    groups = {"main": list(MAIN), "others": list(OTHERS), "heavy": list(HEAVY)}
    parser.add_argument("names", nargs="*", help=f"{', '.join(groups | MODELS)}; by default, main")
    parser.add_argument("--dynamic", action="store_true", help="leave batch sizes unknown")
    parser.add_argument("--coarse", action="store_true", help="weights that compress 25 times")
    args = parser.parse_intermixed_args()
    for name in [each for word in args.names or ["main"] for each in groups.get(word, [word])]:
        if name not in MODELS:
            parser.error(f"there is no model '{name}'")
        if not (args.folder / name / "model.json").exists():
            export(args.folder / name, name, Draw(args.dynamic, args.coarse))
        print(args.folder / name, flush=True)


if __name__ == "__main__":
    main()
