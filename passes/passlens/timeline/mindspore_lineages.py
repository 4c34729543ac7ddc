"""Sorting MindSpore's dump files into lineages: the front-end graph, and each kernel graph."""

import re
from collections.abc import Iterator
from itertools import groupby

from passlens.io.mindspore.text_lines import ENTRY
from passlens.timeline.dumps import LineageKind
from passlens.timeline.files import DumpFile, Group
from passlens.timeline.gaps import missing_before

_COUNTER = re.compile(r"_(\d{4,18})(?:\.ir)?$", re.IGNORECASE)
_ANY_COUNTER = re.compile(r"_(\d{4,18})(?:\.\w+)?$")
_STAGE_FILE = re.compile(r"(?:hwopt_|opt_|\d\d_)(?!actor_set).*\.ir")
_DEVICE_PASS = re.compile(r"hwopt_(?:.*_)?(cpu|gpu)_")
_DEVICE_CONTEXT = re.compile(r"device[_ ]context: ?([A-Za-z]+)_\d")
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


def mindspore_groups(files: list[DumpFile], others: list[DumpFile]) -> Iterator[Group]:
    """`others` are the files that hold no graph. They share the counter, and name the device."""
    in_order = sorted(files, key=lambda file: (_run_folder(file), _position(file)))
    for folder, members in groupby(in_order, key=_run_folder):
        graphs = list(members)
        beside = [
            file for file in others if f"{file.folder}/".startswith(f"{folder}/") or not folder
        ]
        # A graph's dump that is empty or garbled is as good as missing.
        counted = graphs + [file for file in beside if not _STAGE_FILE.fullmatch(file.base)]
        present = sorted({n for file in counted if (n := _number(file)) is not None})
        run_device = _run_device(graphs, beside)
        for (name, kind), found in _lineages(graphs).items():
            missing = missing_before([_number(file) for file in found], present)
            stages = [f._replace(missing_before=n) for f, n in zip(found, missing, strict=True)]
            device = _named_device(stages) or run_device
            yield Group(folder, name, kind, stages, stages[-1].count(_NODE_START), device)


def _number(file: DumpFile) -> int | None:
    counter = _ANY_COUNTER.search(file.base)
    return int(counter[1]) if counter else None


def _named_device(files: list[DumpFile]) -> str:
    """Return CPU or GPU if the name of a pass says so; else an empty string."""
    names = (_DEVICE_PASS.match(file.base) for file in files)
    return next((name[1].upper() for name in names if name), "")


def _run_device(graphs: list[DumpFile], others: list[DumpFile]) -> str:
    """The one device of a run, unless that is an Ascend chip. Its actor sets list them all."""
    actor_sets = (file.ends() for file in others if "actor_set" in file.base)
    devices = {device for text in actor_sets for device in _DEVICE_CONTEXT.findall(text)}
    if not devices and not any("ascend" in file.base.lower() for file in graphs):
        return _named_device(graphs)
    return devices.pop() if devices in ({"CPU"}, {"GPU"}) else ""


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
