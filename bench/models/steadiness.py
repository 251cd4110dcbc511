"""Prints how the median time of a model varies over processes, for tf-run and for OpenVINO."""

import statistics

from compare import OURS, make_parser, measure


def main() -> None:
    parser = make_parser(__doc__, threads=2)
    parser.add_argument("--processes", type=int, default=10)
    args = parser.parse_args()
    for folder in args.folders:
        medians: dict[str, list[float]] = {OURS: [], "openvino": []}
        for _ in range(args.processes):
            for engine, times in medians.items():
                times.append(measure(engine, folder, args.tf_run, args.threads)["median_ms"])
        print(f"\n{folder.name}")
        for engine, times in medians.items():
            print(
                f"  {engine:10} {min(times):.1f} to {max(times):.1f} ms"
                f" ({max(times) / min(times):.2f}x), median {statistics.median(times):.1f}"
            )


if __name__ == "__main__":
    main()
