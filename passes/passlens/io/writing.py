"""Saving a graph, in the format that the file's extension names."""

from collections.abc import Callable
from os import PathLike
from pathlib import Path

from passlens.errors import UsageError
from passlens.io.export.dot import to_dot
from passlens.io.export.pictures import require_script, to_png, to_svg
from passlens.io.files import write_file
from passlens.io.native.graph_json import to_json
from passlens.io.native.text_writer import to_text
from passlens.ir import Graph

Writer = Callable[[Graph], bytes]

_WRITERS: dict[str, Writer] = {
    ".json": to_json,
    ".pir": lambda graph: to_text(graph, ids=True).encode(),
    ".svg": to_svg,
    ".png": to_png,
    ".dot": to_dot,
}


def writer_for(path: Path) -> Writer:
    """Find the writer for a file's extension, or raise `UsageError`. Ask before long work."""
    writer = _WRITERS.get(path.suffix.lower())
    if writer is None:
        raise UsageError(f"{path.name}: the name must end in one of {', '.join(_WRITERS)}")
    if writer in (to_svg, to_png):
        require_script()
    return writer


def save(graph: Graph, path: str | PathLike[str]) -> None:
    """Write a graph in the format that the extension of `path` names."""
    path = Path(path)
    write_file(path, writer_for(path)(graph))
