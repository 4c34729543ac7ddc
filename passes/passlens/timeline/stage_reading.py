"""Reading a lineage's stages in turn, and saying where one is left out or says too little."""

import filecmp
from contextlib import suppress
from pathlib import Path

from passlens.errors import ReadError
from passlens.io.ge import readable
from passlens.io.reading import read_source
from passlens.io.source import Source
from passlens.ir import Graph, Notice
from passlens.timeline.alignment import Alignment, Change
from passlens.timeline.dumps import Lineage, Stage
from passlens.timeline.encodings import completed, rank_of
from passlens.wording import counted

_COUNTED_LATER = "What it changed is counted with the next stage that is read."


class _CutShort(ReadError):
    """Following such a stage would show the nodes after the cut as removed, or later as added."""


class StageReader:
    def __init__(self, lineage: Lineage, bookkeeping: bool) -> None:
        self.changes: list[Change] = []
        self._stages = lineage.stages
        self._bookkeeping = bookkeeping
        self._best_rank = min(stage.rank for stage in lineage.stages)
        self._alignment: Alignment | None = None
        self._errors: list[tuple[Stage, ReadError]] = []
        self._last: tuple[Stage, Graph] | None = None
        self._ahead: tuple[int, Graph | None] = (-1, None)
        """The next stage in the fullest encoding: its position, and its graph if there is one."""
        self._is_after_gap = self._lacks_formats = False
        self._reported: set[Notice] = set()

    def take(self, stage: Stage) -> None:
        self.changes.append(change := Change(stage.name))
        if stage.missing_before:
            self._is_after_gap = True
            text = (
                f"By the files' numbers, the folder lacks {counted(stage.missing_before, 'dump')} "
                f"before {stage.name}. What changed there is counted with this stage."
            )
            change.warn("missing-stages", text)
        if read := self._read_any(stage, change):
            self._follow(*read, change)
        else:
            self._is_after_gap = True

    def first_graph(self) -> Graph:
        """Call it after the last stage. With no whole stage, a cut one is better than none."""
        if self._alignment:
            return self._alignment.finish(self.changes)
        cut = [stage for stage, error in self._errors if isinstance(error, _CutShort)]
        if not cut:
            raise self._errors[0][1]
        for change in self.changes:
            if change.stage == cut[0].name:
                change.warnings.clear()
        return Alignment(_read(cut[0]), bookkeeping=self._bookkeeping).finish(self.changes)

    def _read_any(self, stage: Stage, change: Change) -> tuple[Stage, Graph] | None:
        """The stage's own file, or else the first of its twins that is whole."""
        errors: list[ReadError] = []
        for file in (stage, *stage.twins):
            try:
                graph = self._read_whole(file)
            except ReadError as error:
                self._errors.append((file, error))
                errors.append(error)
                continue
            if errors:
                change.warn("twin-read", f"{errors[0]}. Its twin {file.name} was read instead.")
            return file, graph
        code = "cut-short" if isinstance(errors[0], _CutShort) else "unreadable-stage"
        later = f" {_COUNTED_LATER}" if self._last else ""
        change.warn(code, f"{errors[0]}. The stage is left out.{later}")
        return None

    def _read_whole(self, file: Stage) -> Graph:
        """The last graph again if the file repeats the last one byte for byte, as most do."""
        path, last = Path(file.path), self._last
        if last and path.is_file() and filecmp.cmp(last[0].path, path, shallow=False):
            return last[1]
        graph = _read(file)
        for notice in graph.warnings:
            if notice.code == "cut-short":
                raise _CutShort(notice.message.rstrip("."), file=file.name)
        # A line-by-line dump that is cut between two lines shows it only by its lack of an end.
        if (
            last
            and file.rank == rank_of(readable)
            and _has_output(last[1])
            and not _has_output(graph)
        ):
            raise _CutShort("The file is cut short before its return", file=file.name)
        return graph

    def _follow(self, file: Stage, graph: Graph, change: Change) -> None:
        before = self._last[1] if self._last else None
        if self._last and file.rank < self._last[0].rank:
            text = (
                f"{self._last[0].name} records less than {file.name}. A change that only the "
                "fuller encoding shows may be older than this stage."
            )
            change.warn("other-encoding", text)
            # Without formats, the stage before hides most of what a compiler does.
            self._is_after_gap |= self._lacks_formats
        if graph is not before:
            self._lacks_formats = any(each.code == "no-formats" for each in graph.warnings)
            if file.rank > self._best_rank:
                graph = completed(graph, before, self._next_full_graph())
            graph.warnings = [each for each in graph.warnings if each not in self._reported]
            self._reported.update(graph.warnings)
            if self._alignment and self._last:
                change.since = self._last[0].name if self._is_after_gap else None
                self._alignment.follow(graph, change)
            else:
                self._alignment = Alignment(graph, bookkeeping=self._bookkeeping)
        self._last, self._is_after_gap = (file, graph), False

    def _next_full_graph(self) -> Graph | None:
        if self._ahead[0] < len(self.changes):
            self._ahead = len(self._stages), None
            for position in range(len(self.changes), len(self._stages)):
                with suppress(ReadError):
                    if self._stages[position].rank == self._best_rank:
                        self._ahead = position, self._read_whole(self._stages[position])
                        break
        return self._ahead[1]


def _read(file: Stage) -> Graph:
    return read_source(Source(Path(file.path), file.name, None, file.is_name_guessed))


def _has_output(graph: Graph) -> bool:
    return any(node.op == "NetOutput" and node.owner is None for node in graph)
