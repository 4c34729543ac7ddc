"""Reading a graph only to see whether it can be read."""

from pathlib import Path

from msgspec import Struct

from passlens.errors import ReadError
from passlens.io.reading import read_source
from passlens.io.source import Source


class Verdict(Struct):
    """The number of nodes, or else the first error, with its line if it has one."""

    nodes: int | None = None
    error: str | None = None
    line: int | None = None


def check_graph(path: Path) -> Verdict:
    try:
        return Verdict(nodes=read_source(Source(path, "graph.pir")).node_count)
    except ReadError as error:
        error.file = None
        return Verdict(error=str(error), line=error.line)
