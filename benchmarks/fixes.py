"""What `passlens fix` predicts for each ONNX sample on three chips, also where it gains nothing.

Run: python -m benchmarks.fixes [--samples FOLDER]
"""

import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

import passlens
from benchmarks.inputs import option_parser, real_files
from passlens.fixing.report import FixReport
from passlens.ir import Graph
from passlens.ops.boundary import graph_inputs

CHIPS = ("Ascend310B4", "Ascend310P3", "Ascend910B3")
PATTERNS = ("onnx/*.onnx", "pairs/*/model.onnx")
HEADER = ("Model", *(chip.removeprefix("Ascend") for chip in CHIPS), "Kept", "Declined everywhere")
_BATCH, _LENGTH = 1, 16


def shapes_for(graph: Graph) -> dict[str, tuple[int, ...]]:
    """Give an open first dim the size 1, and any other the size 16."""
    shapes = {node.name: node.outputs[0].shape or () for node in graph_inputs(graph)}
    return {
        name: tuple(dim if dim >= 0 else _LENGTH if at else _BATCH for at, dim in enumerate(shape))
        for name, shape in shapes.items()
        if -1 in shape
    }


def fixed(path: Path, chip: str, folder: Path) -> FixReport:
    graph = passlens.load(path)
    return passlens.fix(graph, folder, target=chip, shapes=shapes_for(graph))


def row(path: Path, reports: Sequence[FixReport]) -> str:
    """One model, with a report for each chip."""
    kept = {fix.code for report in reports for fix in report.fixes}
    declined = {fix.code for report in reports for fix in report.declined} - kept
    name = path.parent.name if path.stem == "model" else path.stem
    return f"| {' | '.join([name, *map(_gain, reports), _codes(kept), _codes(declined)])} |"


def _gain(report: FixReport) -> str:
    if report.gain is None:
        return "not known"
    return f"{report.gain:.1%} of {report.runtime_bytes_before / 1e6:.2f}"


def _codes(codes: Iterable[str]) -> str:
    return ", ".join(f"`{code}`" for code in sorted(codes)) or "none"


def main(samples: Path) -> None:
    if paths := [path for pattern in PATTERNS for path in real_files(samples, pattern)]:
        print(f"| {' | '.join(HEADER)} |\n|{'---|' * len(HEADER)}")
    for path in paths:
        with tempfile.TemporaryDirectory() as folder:
            print(row(path, [fixed(path, chip, Path(folder)) for chip in CHIPS]), flush=True)


if __name__ == "__main__":
    main(option_parser(__doc__).parse_args().samples)
