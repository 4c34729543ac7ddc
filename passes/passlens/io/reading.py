"""Opening a graph file. The reader is chosen by the file's content, never by its extension.

The readers of other formats than ONNX are imported only when a file needs them.
"""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path

from onnx import ModelProto

from passlens import limits
from passlens.errors import ReadError, reading_file
from passlens.io.archives import is_archive
from passlens.io.onnx import reader as onnx_reader
from passlens.io.other_formats import refusal_of
from passlens.io.source import Reader, Source
from passlens.io.text import GUESSED_NAME
from passlens.ir import Graph
from passlens.ir.blocks import with_structural_scopes
from passlens.ir.verify import verify

Loadable = str | PathLike[str] | ModelProto


def load(path: Loadable) -> Graph:
    """Read any graph file, or an ONNX model in memory.

    Raises `ReadError`; smaller problems go in the graph's `warnings`.
    """
    if isinstance(path, ModelProto):
        with collector_paused():
            return with_structural_scopes(onnx_reader.read_model(path))
    path = Path(path)
    return read_source(Source(path, path.name, path.parent))


def load_in_place(path: Path) -> Graph:
    """Like `load`, for a file that outlives its graph: a large model's weights stay in it."""
    return read_source(Source(path, path.name, path.parent, is_kept=True))


def read_source(source: Source) -> Graph:
    """Read a graph file, or an archive that holds exactly one."""
    with _errors_naming(source):
        if is_archive(source.path):
            return _read_archive(source)
    return _read_file(source)


def recognizes(source: Source) -> bool:
    """Whether a file in a folder is a graph. JSON must mention `nodes` to count as one."""
    from passlens.io.native import graph_json

    reader = reader_for(source)
    return reader is not None and (reader is not graph_json or '"nodes"' in source.head_text)


def reader_for(source: Source) -> Reader | None:
    if onnx_reader.is_unmistakable(source):
        return onnx_reader
    from passlens.io.readers import READERS

    return next((reader for reader in READERS if reader.recognizes(source)), None)


def refusal(source: Source, reader: Reader | None) -> str | None:
    """Why a file is not read, if it is of another program's format. `reader` is `reader_for`'s."""
    if reader is not onnx_reader:
        from passlens.io.readers import UNMARKED

        if reader not in UNMARKED:
            return None
    return refusal_of(source)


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


def _read_archive(source: Source) -> Graph:
    from passlens.io.ge import om2
    from passlens.io.native.packed_graph import read_packed

    if text := refusal_of(source):
        raise ReadError(text)
    if om2.recognizes(source):
        return checked(om2.read(source))
    return read_packed(source, recognizes, _read_file)


def _read_file(source: Source) -> Graph:
    with _errors_naming(source), collector_paused():
        if not source.head.strip():
            raise ReadError("the file is empty")
        reader = reader_for(source)
        if text := refusal(source, reader):
            raise ReadError(text)
        if reader is onnx_reader:
            graph = with_structural_scopes(reader.read(source))
        else:
            graph = _read_other(source, reader)
        graph.warnings += source.warnings
        if source.is_name_guessed:
            graph.warnings.append(GUESSED_NAME)
        return graph


def _read_other(source: Source, reader: Reader | None) -> Graph:
    from passlens.io.readers import READERS, WHOLE_MODELS

    if reader is None:
        known = ", ".join(each.FORMAT for each in READERS)
        raise ReadError(f"this is not a graph file that PassLens knows. It reads: {known}")
    graph = checked(reader.read(source))
    return with_structural_scopes(graph) if reader in WHOLE_MODELS else graph


@contextmanager
def _errors_naming(source: Source) -> Iterator[None]:
    with reading_file(source.name):
        try:
            yield
        except IsADirectoryError:
            hint = "name one graph file in it, or read it as a timeline"
            raise ReadError(f"this is a folder; {hint}") from None
