""".om2 files, which `atc --mode=7` writes: a zip with the graph of each model as JSON."""

import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

from passlens.errors import ReadError
from passlens.io.archives import Member, unpack, zip_names
from passlens.io.ge.assembly import to_graph
from passlens.io.ge.model import side_by_side
from passlens.io.ge.visual_json import read_model
from passlens.io.source import Source
from passlens.ir import Graph

_MODEL_FILE = re.compile(r"(?:[^/]+/)?data/model_[0-9]{1,9}/.*")
_GRAPH_FILE = re.compile(r"(?:[^/]+/)?data/model_([0-9]{1,9})/debug/ge_visual[^/]*\.json")


def recognizes(source: Source) -> bool:
    names = zip_names(source.path)
    has_manifest = any(name.rpartition("/")[2] == "manifest.json" for name in names)
    return has_manifest and any(map(_MODEL_FILE.fullmatch, names))


def read(source: Source) -> Graph:
    with tempfile.TemporaryDirectory(prefix="passlens-") as folder:
        files = members(source, Path(folder))
        models = {each.name: read_model(Source(each.path, each.name)) for each in files}
    return to_graph(side_by_side(models), source)


def members(source: Source, into: Path) -> Iterator[Member]:
    """Unpack each model's graph to a file of its own."""
    found = {
        int(match[1]): member
        for member in unpack(source.path, into, source.name)
        if (match := _GRAPH_FILE.fullmatch(member.name))
    }
    if not found:
        hint = "compile it again with DUMP_GE_GRAPH=2, and open the dumps"
        raise ReadError(f"this .om2 holds no graph (debug/ge_visual_*.json); {hint}")
    return (found[number]._replace(name=f"model_{number}") for number in sorted(found))
