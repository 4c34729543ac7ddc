"""Saving a graph, in the format that the file's extension names."""

from collections.abc import Callable
from os import PathLike
from pathlib import Path

from passlens.errors import UsageError
from passlens.io.graph_json import to_json
from passlens.io.text_writer import to_text
from passlens.ir import Graph

Writer = Callable[[Graph], bytes]

_WRITERS: dict[str, Writer] = {
    ".json": to_json,
    ".pir": lambda graph: to_text(graph, ids=True).encode(),
}


def writer_for(path: Path) -> Writer:
    if writer := _WRITERS.get(path.suffix.lower()):
        return writer
    raise UsageError(f"{path.name}: the name must end in one of {', '.join(_WRITERS)}")


def save(graph: Graph, path: str | PathLike[str]) -> None:
    """Write a graph in the format that the extension of `path` names."""
    path = Path(path)
    content = writer_for(path)(graph)
    try:
        path.write_bytes(content)
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from None
