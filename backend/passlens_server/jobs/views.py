"""The graph at a step, in each of its forms."""

from pathlib import Path

from passlens.io.native.graph_json import to_json
from passlens.io.native.text_writer import to_text
from passlens_server.store.excerpts import excerpt
from passlens_server.store.trace_folder import TraceFolder


def snapshot_at(folder: Path, step: int) -> bytes:
    return TraceFolder(folder).snapshot_at(step)


def excerpt_at(folder: Path, after: int, last: int, total: int, near: list[int]) -> bytes:
    return excerpt(TraceFolder(folder), after, last, total, near)


def json_at(folder: Path, step: int) -> bytes:
    return to_json(TraceFolder(folder).graph_at(step))


def text_at(folder: Path, step: int) -> bytes:
    return to_text(TraceFolder(folder).graph_at(step)).encode()
