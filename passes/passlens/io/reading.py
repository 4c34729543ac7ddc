"""Opening a graph file. The reader is chosen by the file's content, never by its extension."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Protocol

from onnx import ModelProto

from passlens import limits
from passlens.errors import ReadError, reading_file
from passlens.io.archives import is_archive
from passlens.io.ge import (
    air,
    atc_json,
    om,
    om2,
    onnx_text,
    proto_text,
    readable,
    torchair_text,
    visual_json,
)
from passlens.io.mindspore import ir_text, mindir
from passlens.io.native import graph_json, text_reader
from passlens.io.native.packed_graph import read_packed
from passlens.io.onnx import reader as onnx_reader
from passlens.io.other_formats import refusal_of
from passlens.io.source import Source
from passlens.io.text import GUESSED_NAME
from passlens.ir import Graph
from passlens.ir.blocks import with_structural_scopes
from passlens.ir.verify import verify


class Reader(Protocol):
    """What a reader's module provides."""

    FORMAT: str

    def recognizes(self, source: Source) -> bool: ...

    def read(self, source: Source) -> Graph: ...


# Ordered by how specific each signature is. The last ones have no magic number.
_READERS: list[Reader] = [
    om,
    visual_json,
    atc_json,
    graph_json,
    readable,
    onnx_text,
    torchair_text,
    proto_text,
    ir_text,
    text_reader,
    mindir,
    air,
    onnx_reader,
]

# Our own formats are read as they are, and the stages of a dump are matched by their scopes.
_WHOLE_MODELS = (om, atc_json, air, onnx_reader)

_UNMARKED: tuple[Reader | None, ...] = (None, graph_json, torchair_text, mindir, air, onnx_reader)
"""Another program's file may pass for one of these."""


Loadable = str | PathLike[str] | ModelProto


def load(path: Loadable) -> Graph:
    """Read any graph file, or an ONNX model in memory.

    Raises `ReadError`; smaller problems go in the graph's `warnings`.
    """
    if isinstance(path, ModelProto):
        with collector_paused():
            return with_structural_scopes(checked(onnx_reader.read_model(path)))
    path = Path(path)
    return read_source(Source(path, path.name, path.parent))


def load_in_place(path: Path) -> Graph:
    """Like `load`, for a file that outlives its graph: a large model's weights stay in it."""
    return read_source(Source(path, path.name, path.parent, is_kept=True))


def read_source(source: Source) -> Graph:
    """Read a graph file, or an archive that holds exactly one."""
    with _errors_naming(source):
        if is_archive(source.path):
            if text := refusal_of(source):
                raise ReadError(text)
            if om2.recognizes(source):
                return checked(om2.read(source))
            return read_packed(source, recognizes, _read_file)
    return _read_file(source)


def recognizes(source: Source) -> bool:
    """Whether a file in a folder is a graph. JSON must mention `nodes` to count as one."""
    reader = reader_for(source)
    return reader is not None and (reader is not graph_json or '"nodes"' in source.head_text)


def reader_for(source: Source) -> Reader | None:
    return next((reader for reader in _READERS if reader.recognizes(source)), None)


def refusal(source: Source, reader: Reader | None) -> str | None:
    """Why a file is not read, if it is of another program's format. `reader` is `reader_for`'s."""
    return refusal_of(source) if reader in _UNMARKED else None


def checked(graph: Graph) -> Graph:
    """Return the graph if it is well formed and within the limits; else raise `ReadError`."""
    limits.NODES.check(graph.node_count)
    max_rank, max_outputs = limits.RANK.value, limits.PORTS.value
    for node in graph:
        if len(node.outputs) > max_outputs:
            limits.PORTS.check(len(node.outputs), node=node.name)
        for port in node.ports:
            for shape in (port.shape, port.device and port.device.shape):
                if shape and len(shape) > max_rank:
                    limits.RANK.check(len(shape), node=node.name)
    for fault in verify(graph):
        raise ReadError(fault.message, node=fault.node.name)
    return graph


@contextmanager
def collector_paused() -> Iterator[None]:
    """Pause the garbage collector, which would rescan many new long-lived objects for nothing."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _read_file(source: Source) -> Graph:
    with _errors_naming(source), collector_paused():
        if not source.head.strip():
            raise ReadError("the file is empty")
        reader = reader_for(source)
        if text := refusal(source, reader):
            raise ReadError(text)
        if reader:
            graph = checked(reader.read(source))
            graph.warnings += source.warnings
            if source.is_name_guessed:
                graph.warnings.append(GUESSED_NAME)
            return with_structural_scopes(graph) if reader in _WHOLE_MODELS else graph
        known = ", ".join(reader.FORMAT for reader in _READERS)
        raise ReadError(f"this is not a graph file that PassLens knows. It reads: {known}")


@contextmanager
def _errors_naming(source: Source) -> Iterator[None]:
    with reading_file(source.name):
        try:
            yield
        except IsADirectoryError:
            hint = "name one graph file in it, or read it as a timeline"
            raise ReadError(f"this is a folder; {hint}") from None
