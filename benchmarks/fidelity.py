"""How well the `ge` pipeline predicts real compiles, by the matching of `passlens verify`.

First from ONNX models, then from compiled models that are reset and planned again, and last the
error of the estimated times.

Run: python -m benchmarks.fidelity [--samples FOLDER]
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from statistics import median

import passlens
from benchmarks.inputs import COMPILED_MODELS, option_parser, real_files
from passlens.analysis.profiles import Task, read_profile
from passlens.analysis.profiles.calibration import fit_speeds
from passlens.analysis.verify.report import Score, Verification
from passlens.options import RunOptions

REPLANS = COMPILED_MODELS | {
    "similarity": "om/similarity.om",
    "LaneNet": "pairs/lanenet/compiled.om",
}
_WITH_AIPP: RunOptions = {
    "atc": "--soc_version=Ascend310B4 --insert_op_conf=aipp.cfg",
    "atc_files": {"aipp.cfg": "aipp_op { aipp_mode: static input_format: RGB888_U8 }"},
}
"""A profile records neither its chip nor its flags."""
PAIRS: dict[str, tuple[str, RunOptions]] = {
    "LaneNet": ("pairs/lanenet/compiled.om", {}),
    "YOLO11n-pose, with AIPP": ("pairs/yolo11n-pose/op_summary_baseline.csv", _WITH_AIPP),
}
PROFILES = "pairs/yolo11n-pose/op_summary_*.csv"

Results = Mapping[str, Verification]


def from_onnx(samples: Path) -> Results:
    return {
        name: passlens.verify(path.with_name("model.onnx"), path, **options)
        for name, (file, options) in PAIRS.items()
        for path in real_files(samples, file)
    }


def replans(samples: Path) -> Results:
    return {
        name: passlens.verify(path, path)
        for name, file in REPLANS.items()
        for path in real_files(samples, file)
    }


def pooled_f1(scores: Sequence[Score]) -> float:
    return 2 * sum(it.matched for it in scores) / sum(it.real + it.predicted for it in scores)


def profiled_tasks(samples: Path) -> list[list[Task]]:
    """The tasks of each profile that calibrates the 310B. The baseline's come first."""
    return [read_profile(path).tasks for path in real_files(samples, PROFILES)]


def time_errors(profiles: Sequence[list[Task]]) -> list[float]:
    """The relative error of each conversion of the first profile, when the fit leaves it out.

    All conversions of its size go with it, in every profile. With no estimate, it is infinite.
    """
    errors = []
    for task in profiles[0]:
        if task.op in ("TransData", "Cast") and task.bytes:
            others = [other for tasks in profiles for other in tasks if other.bytes != task.bytes]
            speed = fit_speeds(others, "").get(task.op)
            errors.append(abs(speed.time_us(task.bytes) / task.time_us - 1) if speed else math.inf)
    return errors


def table(title: str, results: Results) -> Iterator[str]:
    yield "| Model | Real TransData | Predicted | Matched | F1 | Real Casts | Predicted | Matched |"
    yield "|---|--:|--:|--:|--:|--:|--:|--:|"
    for name, it in results.items():
        casts = f"{it.casts.real} | {it.casts.predicted} | {it.casts.matched}"
        yield f"| {name} | {it.real} | {it.predicted} | {it.matched} | {it.f1:.2f} | {casts} |"
    yield ""
    yield f"Pooled F1 of the TransData, {title}: {pooled_f1(list(results.values())):.3f}"


def differences(results: Results) -> Iterator[str]:
    for name, it in results.items():
        for kind, rows in (("missed", it.missed), ("extra", it.extra)):
            yield from (f"- {name}, {kind} {row.change}: {row.cause}" for row in rows)


def time_summary(errors: Sequence[float]) -> str:
    known = [error for error in errors if math.isfinite(error)]
    return (
        f"Median error over {len(errors)} conversions: {median(errors):.0%}."
        f" Largest: {max(known):.0%}. With no estimate: {len(errors) - len(known)}."
    )


def main(samples: Path) -> None:
    for title, measure in (("from ONNX", from_onnx), ("in replans", replans)):
        if results := measure(samples):
            print(*table(title, results), "", *differences(results), "", sep="\n")
    if profiles := profiled_tasks(samples):
        print(time_summary(time_errors(profiles)))


if __name__ == "__main__":
    main(option_parser(__doc__).parse_args().samples)
