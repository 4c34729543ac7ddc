"""Opening a dump folder: which files are graphs, and which of those follow one another."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from passlens.errors import ReadError
from passlens.io.ge.fusion_result import FusionCount, is_fusion_result, read_fusion_result
from passlens.io.mindspore import ir_text
from passlens.io.native import graph_json, text_reader
from passlens.io.reading import read_source, reader_for, refusal
from passlens.io.source import Reader
from passlens.ir import Notice
from passlens.ir.names import UniqueNames
from passlens.timeline.dumps import Dumps, Lineage, Progress, Skipped, Stage, no_progress
from passlens.timeline.files import DumpFile, Group, gather
from passlens.timeline.fusions import fusions_of
from passlens.timeline.ge_lineages import ge_groups, is_ge_dump
from passlens.timeline.mindspore_lineages import mindspore_groups

_NOT_A_GRAPH = "not a graph file that PassLens reads"


def open_dumps(
    inputs: Path | Iterable[tuple[str, Path]], scratch: Path, progress: Progress | None = None
) -> Dumps:
    """Find the lineages in a folder, an archive, or files given with their relative names.

    Archives are unpacked into `scratch`, which must last as long as the result is used.
    """
    skipped: list[Skipped] = []
    warnings: list[Notice] = []
    files = gather(inputs, scratch, skipped, warnings, progress or no_progress)
    fusions: dict[str, list[FusionCount]] = {}
    groups = list(_groups(files, skipped, fusions, progress or no_progress))
    if not any(group.nodes for group in groups):
        telling = sorted(skipped, key=lambda each: each.reason == _NOT_A_GRAPH)
        why = f" ({telling[0].file}: {telling[0].reason})" if skipped else ""
        file = inputs.name if isinstance(inputs, Path) else None
        raise ReadError(f"found no graph among {len(files):,} files{why}", file=file)
    lineages = tuple(_lineages(groups, warnings, fusions))
    default = max(lineages, key=lambda each: (each.kind == "back-end" and each.nodes, each.nodes))
    return Dumps(lineages, default.name, tuple(skipped))


def _groups(
    files: list[DumpFile],
    skipped: list[Skipped],
    fusions: dict[str, list[FusionCount]],
    progress: Progress,
) -> Iterator[Group]:
    ge: list[tuple[DumpFile, Reader | None]] = []
    mindspore: list[DumpFile] = []
    others: list[tuple[DumpFile, Reader]] = []
    no_graphs: list[DumpFile] = []
    for done, file in enumerate(files, 1):
        reader = reader_for(source := file.source())
        if is_fusion_result(source):
            try:
                fusions.setdefault(file.folder, []).extend(read_fusion_result(source))
            except ReadError as error:
                skipped.append(Skipped(file.name, error.message))
        elif reason := refusal(source, reader):
            no_graphs.append(file)
            skipped.append(Skipped(file.name, reason))
        elif is_ge_dump(file, reader):
            ge.append((file, reader))
        elif reader is ir_text:
            mindspore.append(file)
        # MindSpore's logs and debugger files pass for JSON or ONNX at first sight.
        elif reader and not re.search(r"actor_set|^somas|^ms_output_.*\.pb$", file.base):
            others.append((file, reader))
        else:
            no_graphs.append(file)
            skipped.append(Skipped(file.name, _NOT_A_GRAPH))
        progress("Sorting files", done, len(files))
    yield from mindspore_groups(mindspore, no_graphs)
    yield from ge_groups(ge)
    yield from _other_groups(others, skipped)


def _other_groups(files: list[tuple[DumpFile, Reader]], skipped: list[Skipped]) -> Iterable[Group]:
    """A model stands alone. Numbered files in our own formats follow one another."""
    groups: dict[tuple[str, str], Group] = {}
    for file, reader in files:
        try:
            nodes = read_source(file.source()).node_count
        except ReadError as error:
            skipped.append(Skipped(file.name, f"not readable as a graph ({error.message})"))
            continue
        is_numbered = reader in (graph_json, text_reader) and re.search(r"\d", file.base)
        name = "numbered" if is_numbered else file.base
        earlier = groups[file.folder, name].files if (file.folder, name) in groups else []
        groups[file.folder, name] = Group(file.folder, name, "other", [*earlier, file], nodes)
    return groups.values()


def _lineages(
    groups: list[Group], warnings: list[Notice], fusions: dict[str, list[FusionCount]]
) -> Iterator[Lineage]:
    """Names start with a folder only where the graphs lie in more than one."""
    shared, names = posixpath.commonpath([group.folder for group in groups]), UniqueNames()
    for group in groups:
        name = names.claim(f"{group.folder.removeprefix(shared)}/{group.name}".lstrip("/"))
        stages = tuple(map(_stage, group.files))
        counts = () if group.kind == "piece" else fusions_of(group.name, group.folder, fusions)
        notices = (*warnings, *_of_bundle(group, groups))
        yield Lineage(name, group.kind, stages, group.nodes, notices, counts, group.device)


def _of_bundle(group: Group, groups: list[Group]) -> Iterator[Notice]:
    if group.files[0].is_bundled and len(groups) > 1:
        text = f"{group.name} is one of several models in its file. Each is a lineage."
        yield Notice("bundled-models", text)


def _stage(file: DumpFile) -> Stage:
    twins = tuple(map(_stage, file.twins))
    path = str(file.path)
    return Stage(file.base, path, file.is_name_guessed, file.rank, twins, file.missing_before)
