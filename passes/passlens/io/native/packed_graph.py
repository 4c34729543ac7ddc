"""One graph file inside an archive, as large dumps are usually passed around."""

import shutil
import tempfile
import weakref
from collections.abc import Callable
from pathlib import Path

from passlens.errors import ReadError
from passlens.io.archives import unpack
from passlens.io.source import Source, files_beside
from passlens.ir import Graph


def read_packed(
    archive: Source, is_graph: Callable[[Source], bool], read: Callable[[Source], Graph]
) -> Graph:
    folder, is_needed = Path(tempfile.mkdtemp(prefix="passlens-")), False
    try:
        graph = read(_only_graph(archive, folder, is_graph))
        if graph.weights is not None:
            # The files stay for as long as someone may ask for a weight.
            weakref.finalize(graph.weights, shutil.rmtree, folder, ignore_errors=True)
            is_needed = True
        return graph
    finally:
        if not is_needed:
            shutil.rmtree(folder, ignore_errors=True)


def _only_graph(archive: Source, folder: Path, is_graph: Callable[[Source], bool]) -> Source:
    found: Source | None = None
    files = []
    for member in unpack(archive.path, folder, archive.name):
        files.append((member.name, member.path))
        if is_graph(source := Source(member.path, member.name, None, member.is_name_guessed)):
            if found:
                several = f"it holds several graphs, such as {found.name} and {source.name}"
                raise ReadError(f"{several}; open it with `passlens timeline`, or unpack one")
            found = source
    if not found:
        raise ReadError("the archive holds no graph file that PassLens knows")
    found.beside, found.is_kept = files_beside(found.name, files), True
    return found
