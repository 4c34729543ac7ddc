"""How long `passlens run` takes next to onnx-ir, and how it grows with the model.

Run: python -m benchmarks.pipeline [--nodes N]

Exits with 1 if a ratio is over its limit.

PassLens is timed as a whole process, start-up included, and keeps every step. onnx-ir is timed
inside its process, from `load` to the end of its CSE pass, without its imports. The two take turns,
and each figure is the best wall time of three; the largest model runs once. Memory is the
process's peak; the stored size is that of the folder in which the service keeps the run.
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
from benchmarks.inputs import option_parser
from benchmarks.limits import HEADER, report
from benchmarks.models import model_file
from passlens.io.reading import collector_paused
from passlens_server.store.trace_folder import TraceFolder
from passlens_server.store.trace_writer import TraceWriter

TURNS = 3
PEER_LIMITS = {"ge": 8, "mindspore": 5}
GROWTH_LIMIT = 13
OPTIMIZER_LIMIT = 2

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
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Cost(time.perf_counter() - start, peak)


def peer_seconds(model: Path) -> float:
    return float(subprocess.check_output([sys.executable, "-c", PEER, str(model)]))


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


def measure(pipeline: str, models: dict[int, Path]) -> list[bool]:
    least, middle, most = models
    flags = "--pipeline", pipeline
    turns = [
        (
            run_once(models[middle], *flags).seconds,
            peer_seconds(models[middle]),
            run_once(models[middle], *flags, "--optimize").seconds,
        )
        for _ in range(TURNS)
    ]
    ours, peer, optimized = map(min, zip(*turns, strict=True))
    rows = [
        (f"{middle:,} nodes, against onnx-ir", ours, peer, "s", PEER_LIMITS[pipeline]),
        (f"{middle:,} nodes, with and without `--optimize`", optimized, ours, "s", OPTIMIZER_LIMIT),
    ]
    small = min(run_once(models[least], *flags) for _ in range(TURNS))
    large = run_once(models[most], *flags)
    stored = [stored_bytes(models[size], pipeline) / 1e6 for size in (most, least)]
    for what, one, other, unit in (
        ("time", large.seconds, small.seconds, "s"),
        ("memory", large.peak_bytes / 1e6, small.peak_bytes / 1e6, "MB"),
        ("stored size", *stored, "MB"),
    ):
        rows.append((f"{most:,} against {least:,} nodes, {what}", one, other, unit, GROWTH_LIMIT))
    return [report(f"`{pipeline}`, {row[0]}", *row[1:]) for row in rows]


def main(nodes: int) -> bool:
    # As pip does on installing, and as it did for the peer.
    for package in (passlens, passlens_server):
        compileall.compile_dir(package.__path__[0], quiet=1)
    with tempfile.TemporaryDirectory() as folder:
        models = {size: model_file(Path(folder), size) for size in (nodes // 10, nodes // 5, nodes)}
        print(HEADER)
        return all(measure("ge", models) + measure("mindspore", models))


if __name__ == "__main__":
    sys.exit(not main(option_parser(__doc__).parse_args().nodes))
