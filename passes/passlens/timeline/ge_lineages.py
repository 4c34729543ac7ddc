"""Sorting GraphEngine's dump files into lineages: one for each graph id, and one for each piece."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from passlens.io.ge import onnx_text, proto_text, torchair_text
from passlens.io.reading import Reader
from passlens.timeline.dumps import LineageKind, Skipped
from passlens.timeline.files import DumpFile, Group

_READERS: tuple[Reader, ...] = (proto_text, onnx_text, torchair_text)
"""Those whose files say more come first."""

_NAME = re.compile(r"ge_(?:proto|onnx)_(\d{1,18})_(?:((?:aclop_)?graph_\d+)_)?(.*)\.(?:pb)?txt$")
_TORCHAIR_NAME = re.compile(r"dynamo_(original|optimized)_(graph_\d+(?:_rank_\d+)?)")
_GRAPH_ID = re.compile(r'key: "_session_graph_id"\s*value \{\s*s: "-?\d+_(\d+)"')
_GRAPH_NAME = re.compile(r'^  name: "([^"\n]*)"', re.MULTILINE)
_BOUNDARY = re.compile(r'^ +(?:type: "|op_type: "ge:)(?:PlaceHolder|End)"', re.MULTILINE)
_PIECE_NAME = re.compile(r"partition\d+_rank\d+|_sub_graph_\d+$")
_GRAPH_START = re.compile(r"^graph \{", re.MULTILINE)
_ROOT_HEAD = 1 << 14
"""Within so many characters of a graph's start lies its first Data node."""
_OP_START = re.compile(rb"\n *(?:op|node) \{")


class _Dump(NamedTuple):
    file: DumpFile
    rank: int
    """Of two twins, the one of lower rank is read."""
    number: int
    graph: str | None
    stage: str


def is_ge_dump(file: DumpFile, reader: Reader | None) -> bool:
    """A file that is named like a dump and is unreadable still takes its place among the stages."""
    return reader in _READERS or (reader is None and bool(_NAME.match(file.base.lower())))


def ge_groups(
    files: list[tuple[DumpFile, Reader | None]], skipped: list[Skipped]
) -> Iterator[Group]:
    dumps = sorted((_described(*each) for each in files), key=lambda dump: dump.number)
    lineages: dict[tuple[str, str, LineageKind], list[DumpFile]] = {}
    latest: dict[str, str] = {}
    unnamed: dict[str, list[DumpFile]] = {}
    for dump in _without_twins(dumps, skipped):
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
    for (folder, name, kind), stages in lineages.items():
        sizes = (file.count(_OP_START) for file in reversed(stages))
        yield Group(folder, name, kind, stages, next(filter(None, sizes), 0))


def _described(file: DumpFile, reader: Reader | None) -> _Dump:
    rank = len(_READERS) if reader is None else _READERS.index(reader)
    if name := _NAME.match(file.base.lower()):
        return _Dump(file, rank, int(name[1]), name[2], name[3])
    if name := _TORCHAIR_NAME.match(file.base):
        stem = file.base.rpartition(".")[0]
        return _Dump(file, rank, int(name[1] == "optimized"), f"dynamo_{name[2]}", stem)
    return _Dump(file, rank, 0, None, file.base)


def _without_twins(dumps: list[_Dump], skipped: list[Skipped]) -> Iterator[_Dump]:
    twins: dict[tuple[str, int, str], list[_Dump]] = {}
    for dump in dumps:
        twins.setdefault((dump.file.folder, dump.number, dump.stage), []).append(dump)
    for alike in twins.values():
        # Two compiles in one folder count from the same number, so graph ids keep files apart.
        graphs = list(dict.fromkeys(dump.graph for dump in alike if dump.graph))
        for graph in graphs or [""]:
            same = (dump for dump in alike if dump.graph in (graph, None))
            best, *others = sorted(same, key=lambda dump: dump.rank)
            skipped += [Skipped(each.file.name, f"the twin of {best.file.base}") for each in others]
            yield best._replace(graph=graph)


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
