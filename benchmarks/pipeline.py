"""How long `passlens run` takes next to onnx-ir, and how it grows with the model.

Run: python -m benchmarks.pipeline [TOOLS_FOLDER]

TOOLS_FOLDER holds make_graph.py, which makes the models. Exits with 1 if a target is missed.

PassLens is timed as a whole process, start-up included, and keeps every step. onnx-ir is timed
inside its process, from `load` to the end of its CSE pass, without its imports. Each figure is the
best wall time of three turns. Memory is the process's peak; the stored size is that of the folder
in which the service keeps the run.
"""

import compileall
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import passlens
import passlens_server
from passlens.io.reading import collector_paused
from passlens_server.store.trace_folder import TraceFolder
from passlens_server.store.trace_writer import TraceWriter

TURNS = 3
PEER_TARGET = 15
GROWTH_TARGET = 13
OPTIMIZER_TARGET = 2

PEER = """
import sys, time, onnx_ir
from onnx_ir.passes.common import CommonSubexpressionEliminationPass
start = time.perf_counter()
CommonSubexpressionEliminationPass()(onnx_ir.load(sys.argv[1]))
print(time.perf_counter() - start)
"""
# A process of its own, because a child's peak memory starts from its parent's.
STORING = "import sys; from benchmarks.pipeline import store; store(*sys.argv[1:])"


class Cost(NamedTuple):
    seconds: float
    peak_bytes: int


def run_once(*arguments: str | Path) -> Cost:
    start = time.perf_counter()
    command = [sys.executable, "-m", "passlens_server", "run", *map(str, arguments), "--json"]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Cost(time.perf_counter() - start, peak)


def best_run(*arguments: str | Path) -> Cost:
    return min(run_once(*arguments) for _ in range(TURNS))


def peer_seconds(model: Path) -> float:
    command = [sys.executable, "-c", PEER, str(model)]
    return min(float(subprocess.check_output(command)) for _ in range(TURNS))


def store(model: str, pipeline: str, folder: str) -> None:
    with collector_paused():
        run = passlens.run(model, pipeline=pipeline)
        writer = TraceWriter(TraceFolder(Path(folder)), run.trace)
        for step in run:
            writer.add(step)
        writer.finish()


def stored_bytes(model: Path, pipeline: str) -> int:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([sys.executable, "-c", STORING, str(model), pipeline, folder], check=True)
        return sum(path.stat().st_size for path in Path(folder).rglob("*") if path.is_file())


def report(measure: str, figures: str, ratio: float, target: float) -> bool:
    verdict = "" if ratio <= target else ", missed"
    print(f"| {measure} | {figures} | {ratio:.1f} | at most {target}{verdict} |", flush=True)
    return ratio <= target


def measure(pipeline: str, models: dict[int, Path]) -> list[bool]:
    costs = {size: best_run(path, "--pipeline", pipeline) for size, path in models.items()}
    ours, peer = costs[10_000].seconds, peer_seconds(models[10_000])
    optimized = best_run(models[10_000], "--pipeline", pipeline, "--optimize").seconds
    rows = [
        ("10,000 nodes, against onnx-ir", ours, peer, "s", PEER_TARGET),
        ("10,000 nodes, with and without `--optimize`", optimized, ours, "s", OPTIMIZER_TARGET),
    ]
    large, small = costs[50_000], costs[5_000]
    stored = [stored_bytes(models[size], pipeline) / 1e6 for size in (50_000, 5_000)]
    for what, one, other, unit in (
        ("time", large.seconds, small.seconds, "s"),
        ("memory", large.peak_bytes / 1e6, small.peak_bytes / 1e6, "MB"),
        ("stored size", *stored, "MB"),
    ):
        rows.append((f"50,000 against 5,000 nodes, {what}", one, other, unit, GROWTH_TARGET))
    return [
        report(f"`{pipeline}`, {what}", f"{one:.3g} / {other:.3g} {unit}", one / other, target)
        for what, one, other, unit, target in rows
    ]


def main(tools: Path) -> bool:
    # As pip does on installing, and as it did for the peer.
    for package in (passlens, passlens_server):
        compileall.compile_dir(package.__path__[0], quiet=1)
    with tempfile.TemporaryDirectory() as folder:
        models = {size: Path(folder, f"{size}.onnx") for size in (5_000, 10_000, 50_000)}
        for size, path in models.items():
            command = [sys.executable, str(tools / "make_graph.py"), str(size), str(path)]
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        print("| Measure | Figures | Ratio | Target |\n|---|--:|--:|---|")
        return all(measure("ge", models) + measure("mindspore", models))


if __name__ == "__main__":
    sys.exit(not main(Path(sys.argv[1] if sys.argv[1:] else "../shared/tools")))
