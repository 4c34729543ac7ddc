"""What the service keeps about graphs and runs, as the API gives it."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

from passlens.engine.trace import Status, Summary
from passlens.ir import Dialect, Notice, Shape

RunKind = Literal["run", "import", "trace"]
"""Passes on a stored graph, one lineage of a dump, or an uploaded trace file."""
ACTIVE: tuple[Status, ...] = ("queued", "running")


class GraphInput(Struct):
    name: str
    dtype: str | None
    shape: Shape | None


class GraphFacts(Struct, kw_only=True):
    """What reading a file shows."""

    name: str
    dialect: Dialect
    nodes: int
    transdata: int
    casts: int
    default_pipeline: str
    default_target: str
    inputs: list[GraphInput]
    warnings: list[Notice]


class GraphInfo(GraphFacts, kw_only=True):
    id: str
    created: datetime


class Progress(Struct):
    """`done` of `total` passes or stages; `label` names the current one."""

    done: int
    total: int
    label: str
    detail: str = ""
    """What is being done within it, such as an evaluation for the numeric check."""


class LineageInfo(Struct):
    """The successive states of one graph in a dump, and the run that holds them."""

    name: str
    id: str
    status: Status


class SkippedFile(Struct):
    file: str
    reason: str


class RunInfo(Summary, kw_only=True):
    """`passlens run --json`, and where the run came from. A what-if names its `parent` run."""

    id: str
    name: str
    kind: RunKind
    created: datetime
    graph_id: str | None
    parent: str | None
    progress: Progress | None
    lineage: str | None
    lineages: list[LineageInfo]
    skipped: list[SkippedFile]
    lineage_count: int = 0
    """A list of runs gives only the first few `lineages` and `skipped` of each; these count all."""
    skipped_count: int = 0


class RunUpdate(Struct):
    """From a worker: every step that `summary` counts is on disk."""

    summary: Summary
    progress: Progress | None = None
