"""Sorting MindSpore's dump files into lineages: the front-end graph, and each kernel graph."""

import re
from collections.abc import Iterator
from itertools import groupby

from passlens.io.mindspore.text_lines import ENTRY
from passlens.timeline.dumps import LineageKind
from passlens.timeline.files import DumpFile, Group

_COUNTER = re.compile(r"_(\d{4,18})(?:\.ir)?$", re.IGNORECASE)
_FRONT_END = re.compile(r"\d+_|opt_|analyze_fail")
_KERNEL_GRAPH = re.compile(r"kernel_graph_?\d+")
_NODE_START = re.compile(rb"\n +(?:%\d+[( ]|[Rr]eturn\()")
# The oldest releases write no counter; their milestones come in this order, around the passes.
_MILESTONES = (
    r"\d+_(?!optimize|py_opt|validate|task_emit|execute)",
    r"opt_",
    r"\d+_",
    r"hwopt_.*(?<!fusion)_before",
    r"hwopt_.*fusion_before",
    r"hwopt_(?!.*(_after|_end|_final))",
    r"hwopt_.*_after",
    r"hwopt_",
)


def mindspore_groups(files: list[DumpFile]) -> Iterator[Group]:
    in_order = sorted(files, key=lambda file: (_run_folder(file), _position(file)))
    for folder, members in groupby(in_order, key=_run_folder):
        for (name, kind), stages in _lineages(list(members)).items():
            yield Group(folder, name, kind, stages, stages[-1].count(_NODE_START))


def _lineages(files: list[DumpFile]) -> dict[tuple[str, LineageKind], list[DumpFile]]:
    """Group files into lineages. The front end renames its graph, so file names decide there."""
    lineages: dict[tuple[str, LineageKind], list[DumpFile]] = {}
    compiles, front_entry = 0, None
    key: tuple[str, LineageKind]
    for file in files:
        entry = match[1].strip() if (match := ENTRY.search(file.source().head_text)) else ""
        if _KERNEL_GRAPH.fullmatch(entry):
            key = entry, "back-end"
        elif _FRONT_END.match(file.base) or entry == front_entry:
            # Each network that a script compiles starts again at phase 00.
            compiles += not compiles or file.base.startswith("00_")
            key = "front-end" if compiles == 1 else f"front-end-{compiles}", "front-end"
            front_entry = entry
        else:
            key = entry or file.base, "piece" if file.base.startswith("hwopt_") else "other"
        lineages.setdefault(key, []).append(file)
    return lineages


def _run_folder(file: DumpFile) -> str:
    return file.folder.removesuffix("verbose_ir_files").removesuffix("/")


def _position(file: DumpFile) -> tuple[bool, int]:
    if counter := _COUNTER.search(file.base):
        return False, int(counter[1])
    ranks = (rank for rank, start in enumerate(_MILESTONES) if re.match(start, file.base))
    return True, next(ranks, len(_MILESTONES))
