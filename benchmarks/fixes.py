"""What `passlens fix` predicts for each ONNX sample on three chips, also where it gains nothing.

Run: python -m benchmarks.fixes [--samples FOLDER]
"""

import tempfile
from collections import Counter
from pathlib import Path

import passlens
from benchmarks.inputs import option_parser, real_files
from passlens.fixing.report import FixReport
from passlens.ir import Graph
from passlens.ops.boundary import graph_inputs

CHIPS = ("Ascend310B4", "Ascend310P3", "Ascend910B3")
PATTERNS = ("onnx/*.onnx", "pairs/*/model.onnx")
HEADER = ("Model", "Chip", "Bytes before", "Saved", "Other work", "Kept", "Declined")
_BATCH, _LENGTH = 1, 16


def shapes_for(graph: Graph) -> dict[str, tuple[int, ...]]:
    """Give an open first dim the size 1, and any other the size 16."""
    shapes = {node.name: node.outputs[0].shape or () for node in graph_inputs(graph)}
    return {
        name: tuple(dim if dim >= 0 else _LENGTH if at else _BATCH for at, dim in enumerate(shape))
        for name, shape in shapes.items()
        if -1 in shape
    }


def row(name: str, chip: str, report: FixReport) -> str:
    kept = Counter(fix.code for fix in report.fixes for _ in fix.nodes)
    cells = (
        name,
        chip.removeprefix("Ascend"),
        f"{report.runtime_bytes_before:,}",
        "not known" if report.gain is None else f"{report.gain:.1%}",
        f"{sum(fix.extra_work or 0 for fix in report.fixes):+,}" if kept else "",
        ", ".join(f"`{code}` ({count})" for code, count in kept.items()) or "none",
        str(sum(len(fix.nodes) for fix in report.declined)),
    )
    return f"| {' | '.join(cells)} |"


def name_of(path: Path) -> str:
    return path.parent.name if path.stem == "model" else path.stem


def main(samples: Path) -> None:
    if not (paths := [path for pattern in PATTERNS for path in real_files(samples, pattern)]):
        return
    print(f"| {' | '.join(HEADER)} |\n|{'---|' * len(HEADER)}")
    for path in paths:
        graph = passlens.load(path)
        for chip in CHIPS:
            with tempfile.TemporaryDirectory() as folder:
                report = passlens.fix(graph, folder, target=chip, shapes=shapes_for(graph))
            print(row(name_of(path), chip, report), flush=True)


if __name__ == "__main__":
    main(option_parser(__doc__).parse_args().samples)
