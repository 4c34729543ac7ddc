"""Between a stored trace and the single files in which it is shared."""

from pathlib import Path
from typing import Literal

from msgspec import Raw, Struct
from msgspec.structs import replace

from passlens.engine.records import decode, encode
from passlens.engine.trace import Summary
from passlens.io.traces.trace_file import Recording, TraceHeader, reading_trace, write_trace
from passlens.offline import write_offline_page
from passlens_server import limits
from passlens_server.models import ACTIVE
from passlens_server.store.trace_folder import TraceFolder
from passlens_server.store.trace_writer import TraceWriter
from passlens_server.workers.deadline import deadline

ExportFormat = Literal["passlens", "html"]


class RunFacts(Struct):
    name: str
    summary: Summary
    lineage: str | None


def unpack_trace(path: Path, file_name: str, folder: Path) -> RunFacts:
    """Check and store each step of a trace file. A file inside `folder` is then deleted."""
    with deadline(limits.RUN_SECONDS), reading_trace(path, file_name) as reader:
        header = reader.header
        limits.RUN_STEPS.check(header.summary.steps)
        writer = TraceWriter(TraceFolder(folder), reader.trace)
        for step in reader.steps():
            writer.add(step)
        writer.finish()
    if path.is_relative_to(folder):
        path.unlink()
    summary = header.summary
    summary = replace(summary, status="interrupted") if summary.status in ACTIVE else summary
    return RunFacts(header.name, summary, header.lineage)


def pack_trace(folder: Path, run: RunFacts, format: ExportFormat, path: Path) -> None:
    write = write_offline_page if format == "html" else write_trace
    with path.open("wb") as file:
        write(_recording(TraceFolder(folder), run), file)


def _recording(folder: TraceFolder, run: RunFacts) -> Recording:
    first = decode(folder.snapshot_at(0), dict[str, Raw])
    nodes, declines = decode(bytes(first["nodes"]), list[Raw]), folder.declined()
    outline = Raw(encode(first | {"nodes": []}))
    counts = len(nodes), len(declines)
    header = TraceHeader(run.name, run.summary, folder.rules(), outline, *counts, run.lineage)
    steps = folder.steps.lines(0, run.summary.steps)
    return Recording(header, map(bytes, nodes), steps, map(bytes, declines))
