"""Sorting GraphEngine's dump files into lineages: one for each graph id, and one for each piece."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from passlens.io.source import Reader
from passlens.timeline.dumps import LineageKind
from passlens.timeline.encodings import ENCODINGS, rank_of
from passlens.timeline.files import DumpFile, Group
from passlens.timeline.gaps import missing_before

_NAME = re.compile(
    r"ge_(?:proto|onnx|readable)_(\d{1,18})_(?:((?:aclop_)?graph_\d+)_)?(.*)\.(?:pb)?txt$"
)
_TORCHAIR_NAME = re.compile(r"dynamo_(original|optimized)_(graph_\d+(?:_rank_\d+)?)")
_GRAPH_ID = re.compile(r'key: "_session_graph_id"\s*value \{\s*s: "-?\d+_(\d+)"')
_GRAPH_NAME = re.compile(r'^(?:  name: |graph\()"([^"\n]*)"', re.MULTILINE)
_BOUNDARY = re.compile(
    r'(?:^ +type: "|^ +op_type: "ge:|Node\[type=)(?:PlaceHolder|End)["\]]', re.MULTILINE
)
_PIECE_NAME = re.compile(r"partition\d+_rank\d+|_sub_graph_\d+$")
_GRAPH_START = re.compile(r"^graph \{", re.MULTILINE)
_ROOT_HEAD = 1 << 14
"""Within so many characters of a graph's start lies its first Data node."""
_OP_START = re.compile(rb"\n *(?:op|node) \{| = Node\[type=|\n  return \(")


class _Dump(NamedTuple):
    file: DumpFile
    number: int
    graph: str | None
    stage: str


def is_ge_dump(file: DumpFile, reader: Reader | None) -> bool:
    """A file that is named like a dump and is unreadable still takes its place among the stages."""
    return reader in ENCODINGS or (reader is None and bool(_NAME.match(file.base.lower())))


def ge_groups(files: list[tuple[DumpFile, Reader | None]]) -> Iterator[Group]:
    dumps = sorted((_described(*each) for each in files), key=lambda dump: dump.number)
    lineages: dict[tuple[str, str, LineageKind], list[DumpFile]] = {}
    latest: dict[str, str] = {}
    unnamed: dict[str, list[DumpFile]] = {}
    for dump in _with_twins(dumps):
        folder, ends = dump.file.folder, dump.file.ends()
        # A file that does not tell its graph, as when it is cut short, goes with its neighbour.
        graph = dump.graph or _stated_graph(ends) or latest.get(folder)
        if graph is None:
            unnamed.setdefault(folder, []).append(dump.file)
            continue
        latest[folder] = graph
        if piece := _piece(dump, ends):
            lineages.setdefault((folder, f"{graph}/{piece}", "piece"), []).append(dump.file)
        else:
            stages = lineages.setdefault((folder, graph, "back-end"), [])
            stages += [*unnamed.pop(folder, ()), dump.file]
    lineages |= {(folder, "graph", "back-end"): stages for folder, stages in unnamed.items()}
    numbers = {dump.file.name: dump.number for dump in dumps if _NAME.match(dump.file.base.lower())}
    present: dict[str, list[int]] = {}
    for dump in dumps:
        if (known := present.setdefault(dump.file.folder, []))[-1:] != [dump.number]:
            known.append(dump.number)
    for (folder, name, kind), found in lineages.items():
        missing = missing_before([numbers.get(file.name) for file in found], present[folder])
        stages = [file._replace(missing_before=n) for file, n in zip(found, missing, strict=True)]
        sizes = (file.count(_OP_START) for file in reversed(stages))
        yield Group(folder, name, kind, stages, next(filter(None, sizes), 0))


def _described(file: DumpFile, reader: Reader | None) -> _Dump:
    file = file._replace(rank=rank_of(reader))
    if name := _NAME.match(file.base.lower()):
        return _Dump(file, int(name[1]), name[2], name[3])
    if name := _TORCHAIR_NAME.match(file.base):
        stem = file.base.rpartition(".")[0]
        return _Dump(file, int(name[1] == "optimized"), f"dynamo_{name[2]}", stem)
    return _Dump(file, 0, None, file.base)


def _with_twins(dumps: list[_Dump]) -> Iterator[_Dump]:
    """Yield the most detailed dump of each stage, with the others as its twins."""
    twins: dict[tuple[str, int, str], list[_Dump]] = {}
    for dump in dumps:
        twins.setdefault((dump.file.folder, dump.number, dump.stage), []).append(dump)
    for alike in twins.values():
        # Two compiles in one folder count from the same number, so graph ids keep files apart.
        graphs = list(dict.fromkeys(dump.graph for dump in alike if dump.graph))
        for graph in graphs or [""]:
            same = (dump for dump in alike if dump.graph in (graph, None))
            best, *others = sorted(same, key=lambda dump: dump.file.rank)
            file = best.file._replace(twins=tuple(each.file for each in others))
            yield best._replace(file=file, graph=graph)


def _stated_graph(text: str) -> str | None:
    ids = _GRAPH_ID.findall(text)
    return f"graph_{ids[-1]}" if ids else None


def _piece(dump: _Dump, text: str) -> str | None:
    """The name of the part of a graph that the file holds; None if it holds the whole."""
    name = match[1] if (match := _GRAPH_NAME.search(text)) else ""
    root = "".join(_GRAPH_START.split(text[:_ROOT_HEAD], maxsplit=2)[:2])
    is_subgraph = 'key: "_parent_node_index"' in root
    is_piece = is_subgraph or _BOUNDARY.search(text) or _PIECE_NAME.search(dump.stage)
    return name or dump.stage if is_piece or re.match(r"partition\d+_rank", name) else None
