"""Times one peer on one model, and prints the figures as JSON. compare.py runs it."""

import argparse
import importlib
import json
import statistics
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

Run = Callable[[], Any]
SECONDS_PER_ROUND = 1.5


def load_tensorflow(folder: Path, inputs: dict[str, Any], threads: int, xla: bool = False) -> Run:
    tf = importlib.import_module("tensorflow")
    tf.config.threading.set_intra_op_parallelism_threads(threads)
    tf.config.threading.set_inter_op_parallelism_threads(threads)
    model = tf.saved_model.load(str(folder / "saved_model"))
    tensors = {name: tf.constant(value) for name, value in inputs.items()}
    serve = tf.function(lambda x: model.signatures["serving_default"](**x)["y"], jit_compile=xla)
    return lambda: serve(tensors).numpy()


def load_onnxruntime(
    folder: Path, inputs: dict[str, Any], threads: int, file: str = "model.onnx"
) -> Run:
    onnxruntime = importlib.import_module("onnxruntime")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(
        str(folder / file), options, providers=["CPUExecutionProvider"]
    )
    feeds = {f"{name}:0": value for name, value in inputs.items()}
    return lambda: session.run(None, feeds)[0]


def load_openvino(folder: Path, inputs: dict[str, Any], threads: int) -> Run:
    settings = {
        "INFERENCE_NUM_THREADS": threads,
        "PERFORMANCE_HINT": "LATENCY",
        "INFERENCE_PRECISION_HINT": "f32",
    }
    core = importlib.import_module("openvino").Core()
    model = core.compile_model(str(folder / "frozen.pb"), "CPU", settings)
    request = model.create_infer_request()
    feeds = [inputs[port.any_name.split(":")[0]] for port in model.inputs]
    return lambda: request.infer(feeds, share_inputs=True, share_outputs=True)[0]


PEERS: dict[str, Callable[[Path, dict[str, Any], int], Run]] = {
    "tensorflow": load_tensorflow,
    "xla": lambda folder, inputs, threads: load_tensorflow(folder, inputs, threads, xla=True),
    "onnxruntime": load_onnxruntime,
    "openvino": load_openvino,
}
LOADERS = PEERS | {"onnxruntime-int8": partial(load_onnxruntime, file="int8.onnx")}


def convert_to_onnx(folder: Path) -> None:
    tf = importlib.import_module("tensorflow")
    graph = tf.compat.v1.GraphDef.FromString((folder / "frozen.pb").read_bytes())
    # ONNX has no Erfc.
    for node in [node for node in graph.node if node.op == "Erfc"]:
        erf = graph.node.add(name=f"{node.name}/erf", op="Erf", input=node.input, attr=node.attr)
        one = graph.node.add(name=f"{node.name}/one", op="Const")
        one.attr["dtype"].type = tf.float32.as_datatype_enum
        one.attr["value"].tensor.CopyFrom(tf.make_tensor_proto(1.0))
        node.op, node.input[:] = "Sub", [one.name, erf.name]
    names = json.loads((folder / "model.json").read_text())
    importlib.import_module("tf2onnx").convert.from_graph_def(
        graph,
        input_names=names["inputs"],
        output_names=[names["output"]],
        opset=17,
        output_path=str(folder / "model.onnx"),
    )


def quantise(folder: Path) -> None:
    if not (folder / "model.onnx").exists():
        convert_to_onnx(folder)
    quantization = importlib.import_module("onnxruntime.quantization")
    quantization.quantize_dynamic(folder / "model.onnx", folder / "int8.onnx")


CONVERTERS = {"convert": convert_to_onnx, "quantise": quantise}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=[*LOADERS, *CONVERTERS])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--threads", type=int)
    parser.add_argument("--save")
    args = parser.parse_args()
    if args.peer in CONVERTERS:
        CONVERTERS[args.peer](args.folder)
        return
    inputs = dict(np.load(args.folder / "inputs.npz"))
    start = time.perf_counter()
    run = LOADERS[args.peer](args.folder, inputs, args.threads)
    np.savez(args.save, y=run())
    first = time.perf_counter() - start
    run()
    times: list[float] = []
    end = time.perf_counter() + SECONDS_PER_ROUND
    while (start := time.perf_counter()) < end or len(times) < 5:
        run()
        times.append(time.perf_counter() - start)
    print(json.dumps({"median_ms": statistics.median(times) * 1e3, "first_result_ms": first * 1e3}))


if __name__ == "__main__":
    main()
