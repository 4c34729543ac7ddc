"""What breakpoints, histories and sharing cost on a long run, next to making that run.

Run: python -m benchmarks.debugging [--nodes N]

Each figure is the CPU time of the function that the service calls in a worker, on a run that is
stored as the service stores it.
"""

import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import passlens
from benchmarks.inputs import option_parser
from benchmarks.models import model_file
from passlens.analysis.debugger import Debugger
from passlens.analysis.history import history
from passlens.io.reading import collector_paused
from passlens_server.jobs.debugging import find_history, find_stops
from passlens_server.jobs.trace_files import RunFacts, pack_trace, unpack_trace
from passlens_server.store.trace_folder import TraceFolder
from passlens_server.store.trace_writer import TraceWriter


def seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.process_time()
    work(*arguments)
    return time.process_time() - start


def run_and_store(run: passlens.Run, folder: Path) -> None:
    writer = TraceWriter(TraceFolder(folder), run.trace)
    for step in run:
        writer.add(step)
    writer.finish()


def measures(model: Path, scratch: Path) -> Iterator[tuple[str, float]]:
    folder, copy = scratch / "run", scratch / "copy"
    folder.mkdir()
    copy.mkdir()
    run = passlens.run(model, pipeline="mindspore")
    making = seconds(run_and_store, run, folder)
    trace, summary = run.trace, run.trace.summary
    node = trace.steps[summary.steps // 2].node or ""
    yield f"Run and store {trace.first.node_count:,} nodes, {summary.steps:,} steps", making
    yield "The first question, which indexes the run", seconds(find_history, folder, summary, node)
    for text in ("added:TransData", "format:NC1HWC0", f"node:{node}", "node:*attn*"):
        yield f"All the hits of `{text}`", seconds(find_stops, folder, summary, [text], 0)
    yield "A node's history", seconds(find_history, folder, summary, node)
    yield "Python: a node's history", seconds(history, trace, node)
    yield "Python: continue through every step", seconds(Debugger(trace, "dtype:bool").resume)
    for format in ("passlens", "html"):
        path = scratch / f"run.{format}"
        cost = seconds(pack_trace, folder, RunFacts("run", summary, None), format, path)
        yield f"Export as .{format}, {path.stat().st_size / 1e6:.0f} MB", cost
    yield "Open the trace file", seconds(unpack_trace, scratch / "run.passlens", "run", copy)


def main(nodes: int) -> None:
    with tempfile.TemporaryDirectory() as scratch, collector_paused():
        model = model_file(Path(scratch), nodes)
        rows = list(measures(model, Path(scratch)))
    print("| Measure | CPU seconds | Share of the run |\n|---|--:|--:|")
    for label, cost in rows:
        print(f"| {label} | {cost:.2f} | {cost / rows[0][1]:.1%} |")


if __name__ == "__main__":
    main(option_parser(__doc__).parse_args().nodes)
