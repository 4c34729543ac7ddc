"""How long `explain` takes, with every remedy measured, against the run that it explains.

Run: python -m benchmarks.explaining [--samples FOLDER]

Each time is the best of three, in CPU seconds, without reading the file.
"""

import time
from pathlib import Path

import passlens
from benchmarks.inputs import option_parser, real_files
from passlens import Graph

TARGETS = ("ascend310p", "ascend310b", "ascend910b")
LIMIT = 5


def measure(graph: Graph, target: str) -> tuple[float, int, int]:
    """The ratio of the times, the conversions with a remedy, and those with a measured one."""
    runs, explanations = [], []
    for _ in range(3):
        start = time.process_time()
        trace = passlens.run(graph, target=target).finish()
        middle = time.process_time()
        rows = passlens.explain(trace).conversions
        runs.append(middle - start)
        explanations.append(time.process_time() - middle)
    measured = sum(row.saved_conversions is not None for row in rows)
    return min(explanations) / min(runs), sum(row.means is not None for row in rows), measured


def main(samples: Path) -> int:
    print(f"| Model | {' | '.join(TARGETS)} | Remedies measured |\n|---|{'--:|' * 4}")
    is_met = True
    for path in real_files(samples, "onnx/*.onnx"):
        graph = passlens.load(path)
        ratios, shown, measured = zip(*(measure(graph, each) for each in TARGETS), strict=True)
        cells = (f"{ratio:.1f}" + (": **missed**" if ratio > LIMIT else "") for ratio in ratios)
        print(f"| {path.stem} | {' | '.join(cells)} | {sum(measured)} of {sum(shown)} |")
        is_met &= max(ratios) <= LIMIT and shown == measured
    return 0 if is_met else 1


if __name__ == "__main__":
    raise SystemExit(main(option_parser(__doc__).parse_args().samples))
