"""A lineage as a run, in which each stage is a pass that edits the graph into that stage's file."""

from collections.abc import Iterator
from typing import ClassVar

import msgspec

from passlens.engine import Pass, Rewriter, Step
from passlens.engine.run import Run
from passlens.engine.settings import Settings
from passlens.io.ge import shared_parsing
from passlens.io.reading import collector_paused
from passlens.targets import load_target
from passlens.timeline.alignment import Change
from passlens.timeline.dumps import Lineage, Progress, no_progress
from passlens.timeline.stage_reading import StageReader
from passlens.timeline.steps import steps_of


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
    reader = StageReader(lineage, bookkeeping)
    with shared_parsing(), collector_paused():
        for done, stage in enumerate(lineage.stages, 1):
            reader.take(stage)
            (progress or no_progress)(stage.name, done, len(lineage.stages))
        graph, settings = reader.first_graph(), Settings()
    graph.warnings += lineage.warnings
    if lineage.device:
        graph.attrs = graph.attrs.updated({"device_target": lineage.device})
    passes = [DumpedStage(change) for change in reader.changes]
    run = Run(graph, passes, load_target(settings.target), settings)
    if lineage.fusions:
        run.trace.summary.results["fusions"] = msgspec.to_builtins(list(lineage.fusions))
    return run
