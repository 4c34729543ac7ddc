"""A lineage as a run, in which each stage is a pass that edits the graph into that stage's file."""

import filecmp
from collections.abc import Iterator
from pathlib import Path
from typing import ClassVar

from passlens.engine import Pass, Rewriter, Step
from passlens.engine.run import Run
from passlens.engine.settings import Settings
from passlens.errors import ReadError
from passlens.io.ge import shared_parsing
from passlens.io.reading import collector_paused, read_source
from passlens.io.source import Source
from passlens.ir import Graph, Notice
from passlens.targets import load_target
from passlens.timeline.alignment import Alignment, Change
from passlens.timeline.dumps import Lineage, Progress, Stage, no_progress
from passlens.timeline.steps import steps_of

_GUESSED_NAMES = Notice(
    "guessed-encoding",
    "The files' names are not UTF-8. Their encoding is a guess, most likely GBK.",
)


class DumpedStage(Pass):
    """What a compiler did between two of its dumps."""

    name: ClassVar[str] = "dumped-stage"
    change: Change

    @property
    def title(self) -> str:
        return self.change.stage

    def run(self, rewriter: Rewriter) -> Iterator[Step]:
        yield from steps_of(rewriter, self.change)
        for key, notice in self.change.warnings:
            node = None if key is None else rewriter.graph[key]
            rewriter.warn(node, notice.code, notice.message)


def replay(lineage: Lineage, *, bookkeeping: bool = False, progress: Progress | None = None) -> Run:
    """Read every stage, and prepare the run that steps through them.

    With `bookkeeping`, nodes keep attributes such as ids, offsets and streams, and changes to
    those are steps. Raises `ReadError` only if no stage can be read.
    """
    reader = _StageReader(bookkeeping)
    with shared_parsing(), collector_paused():
        for done, stage in enumerate(lineage.stages, 1):
            reader.take(stage)
            (progress or no_progress)(stage.name, done, len(lineage.stages))
    if reader.alignment is None:
        raise reader.errors[0]
    graph, settings = reader.alignment.finish(reader.changes), Settings()
    passes = [DumpedStage(change) for change in reader.changes]
    return Run(graph, passes, load_target(settings.target), settings)


class _StageReader:
    def __init__(self, bookkeeping: bool) -> None:
        self.alignment: Alignment | None = None
        self.changes: list[Change] = []
        self.errors: list[ReadError] = []
        self._bookkeeping = bookkeeping
        self._last_read: Stage | None = None
        self._reported: set[Notice] = set()

    def take(self, stage: Stage) -> None:
        self.changes.append(change := Change(stage.name))
        try:
            graph = self._read(stage)
        except ReadError as error:
            self.errors.append(error)
            notice = Notice("unreadable-stage", f"{error}. The stage is left out.")
            change.warnings.append((None, notice))
            return
        if graph is None:
            return
        cuts = [each for each in graph.warnings if each.code == "cut-short"]
        if self.alignment and cuts:
            # Following it would show the nodes after the cut as removed by the compiler.
            message = f"{stage.name} is left out; open it alone to see it. {cuts[0].message}"
            change.warnings.append((None, Notice("cut-short", message)))
            return
        if stage.is_name_guessed:
            graph.warnings.append(_GUESSED_NAMES)
        graph.warnings = [each for each in graph.warnings if each not in self._reported]
        self._reported.update(graph.warnings)
        self._last_read = stage
        if self.alignment:
            self.alignment.follow(graph, change)
        else:
            self.alignment = Alignment(graph, bookkeeping=self._bookkeeping)

    def _read(self, stage: Stage) -> Graph | None:
        """None if the file repeats the last one byte for byte, as most do."""
        path, last = Path(stage.path), self._last_read
        if last and path.is_file() and filecmp.cmp(last.path, path, shallow=False):
            return None
        return read_source(Source(path, stage.name))
