"""How long `explain` takes, with every remedy measured, against the run that it explains.

Run: python -m benchmarks.explaining [--samples FOLDER]

Each time is the best of three, in CPU seconds, without reading the file.
"""

import time
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

import passlens
from benchmarks.inputs import option_parser, real_files
from benchmarks.limits import HEADER, report
from passlens import Graph

TARGETS = ("ascend310p", "ascend310b", "ascend910b")
LIMIT = 5


class Figures(NamedTuple):
    explaining: float
    running: float
    shown: int
    """The conversions with a flag, a fix or a pretended kernel."""
    measured: int

    @property
    def ratio(self) -> float:
        return self.explaining / self.running


def measure(graph: Graph, target: str) -> Figures:
    runs, explanations = [], []
    for _ in range(3):
        start = time.process_time()
        trace = passlens.run(graph, target=target).finish()
        middle = time.process_time()
        rows = passlens.explain(trace).conversions
        runs.append(middle - start)
        explanations.append(time.process_time() - middle)
    measured = sum(row.saved_conversions is not None for row in rows)
    shown = sum(row.means is not None for row in rows)
    return Figures(min(explanations), min(runs), shown, measured)


def main(samples: Path) -> int:
    print(f"| Model | {' | '.join(TARGETS)} | Remedies measured |\n|---|{'--:|' * 4}")
    cases: dict[str, Figures] = {}
    for path in real_files(samples, "onnx/*.onnx"):
        graph = passlens.load(path)
        found = {f"{path.stem} on {target}": measure(graph, target) for target in TARGETS}
        ratios = " | ".join(f"{each.ratio:.1f}" for each in found.values())
        measured, shown = _remedies(found.values())
        print(f"| {path.stem} | {ratios} | {measured} of {shown} |", flush=True)
        cases |= found
    name, worst = max(cases.items(), key=lambda case: case[1].ratio)
    print(f"\n{HEADER}")
    times = 1000 * worst.explaining, 1000 * worst.running
    is_quick = report(f"`explain` against its run, at worst: {name}", *times, "ms", LIMIT)
    counts = _remedies(cases.values())
    is_whole = report("Remedies with a measured saving", *counts, "conversions", 1, at_least=True)
    return 0 if is_quick and is_whole else 1


def _remedies(cases: Collection[Figures]) -> tuple[int, int]:
    return sum(each.measured for each in cases), sum(each.shown for each in cases)


if __name__ == "__main__":
    raise SystemExit(main(option_parser(__doc__).parse_args().samples))
