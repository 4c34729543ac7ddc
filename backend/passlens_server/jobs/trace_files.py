"""Between a stored trace and the single files in which it is shared."""

from pathlib import Path
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from passlens.engine.records import encode
from passlens.engine.trace import Summary
from passlens.io.traces.pieces import Piece
from passlens.io.traces.recording import Recording, TraceHeader, for_each_piece
from passlens.io.traces.trace_file import reading_trace, write_trace
from passlens.io.traces.trace_reader import TraceReader
from passlens.io.traces.version_2 import ArchiveReader
from passlens.offline import write_offline_page
from passlens_server import limits
from passlens_server.models import ACTIVE
from passlens_server.store.files import read_record, write_whole
from passlens_server.store.link_index import read_link_segment
from passlens_server.store.series import Series
from passlens_server.store.step_index import read_events
from passlens_server.store.trace_folder import TraceFolder
from passlens_server.store.trace_writer import TraceWriter
from passlens_server.workers.deadline import deadline

ExportFormat = Literal["passlens", "html"]


class RunFacts(Struct):
    name: str
    summary: Summary
    lineage: str | None


def unpack_trace(path: Path, file_name: str, folder: Path) -> RunFacts:
    """Check and store a trace file. A file inside `folder` is then deleted."""
    with deadline(limits.RUN_SECONDS), reading_trace(path, file_name) as reader:
        header = reader.header
        limits.RUN_STEPS.check(header.summary.steps)
        if isinstance(reader, ArchiveReader):
            _copy_pieces(reader, TraceFolder(folder))
        else:
            _store_steps(reader, TraceFolder(folder))
    if path.is_relative_to(folder):
        path.unlink()
    summary = header.summary
    summary = replace(summary, status="interrupted") if summary.status in ACTIVE else summary
    return RunFacts(header.name, summary, header.lineage)


def _copy_pieces(reader: ArchiveReader, folder: TraceFolder) -> None:
    def copy(piece: Piece) -> None:
        write_whole(folder.path / piece.file_name, reader.checked(piece)[0])

    for _ in for_each_piece("opening the trace file", copy, reader.header.pieces):
        pass
    write_whole(folder.rules_path, encode(reader.header.rules))


def _store_steps(reader: TraceReader, folder: TraceFolder) -> None:
    writer = TraceWriter(folder, trace := reader.begin())
    for step in reader.steps(trace):
        writer.add(step)
    writer.finish()


def pack_trace(folder: Path, run: RunFacts, format: ExportFormat, path: Path) -> None:
    write = write_offline_page if format == "html" else write_trace
    with path.open("wb") as file:
        write(_recording(TraceFolder(folder), run), file)


def _recording(folder: TraceFolder, run: RunFacts) -> Recording:
    def read(piece: Piece) -> bytes:
        match piece.kind:
            case "graph":
                return folder.snapshot_at(piece.stop)
            case "index":
                return read_events(folder, run.summary, piece)
            case "links":
                return read_link_segment(folder, piece)
        return Series(folder.path, piece.kind).chunk(piece)

    header = TraceHeader(
        name=run.name,
        summary=run.summary,
        rules=folder.rules(),
        declines=len(folder.declined()),
        lineage=run.lineage,
    )
    listed = folder.quoting_path
    return Recording(header, read, read_record(listed, list[int]) if listed.exists() else None)
