"""Draws each engine's speed, from the figures that compare.py --json wrote."""

import argparse
import json
from pathlib import Path

import matplotlib.pyplot as plt
from compare import NOT_IN_THE_MEAN, OURS

ENGINES = {
    OURS: ("tfkiln", "#c2410c"),
    "onnxruntime": ("ONNX Runtime", "#1d4ed8"),
    "openvino": ("OpenVINO", "#60a5fa"),
    "xla": ("XLA", "#6b7280"),
    "tensorflow": ("TensorFlow", "#c4c8cf"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("figures", nargs="+", type=Path)
    parser.add_argument("-o", "--output", required=True, help="an .svg or .png file")
    args = parser.parse_args()
    table = {
        name: {engine: row["median_ms"] for engine, row in rows.items()}
        for path in args.figures
        for name, rows in json.loads(path.read_text()).items()
        if name not in NOT_IN_THE_MEAN
    }
    plt.rcParams |= {"svg.fonttype": "none", "svg.hashsalt": "tfkiln", "font.size": 9}
    figure, axes = plt.subplots(figsize=(9, 4), layout="constrained")
    width = 1 / (len(ENGINES) + 1)
    for number, (engine, (label, colour)) in enumerate(ENGINES.items()):
        speeds = [
            min(ms for peer, ms in times.items() if peer != OURS) / times.get(engine, float("inf"))
            for times in table.values()
        ]
        places = [i + (number - len(ENGINES) // 2) * width for i in range(len(table))]
        bars = axes.bar(places, speeds, width, label=label, color=colour)
        if engine == OURS:
            axes.bar_label(bars, fmt="%.2f")
    axes.axhline(1, color="black", linewidth=0.6)
    axes.set_xticks(range(len(table)), list(table), rotation=30, ha="right")
    axes.set_ylabel("Speed, where the fastest peer's is 1")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    figure.savefig(args.output, metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
