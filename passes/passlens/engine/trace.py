"""A trace: a first graph, then numbered steps, grouped into passes."""

from typing import Any, Literal

from msgspec import Struct, field

from passlens.engine.settings import Settings
from passlens.engine.step import Decline, RuleSource, Step
from passlens.errors import UsageError
from passlens.ir import Graph, Notice

Status = Literal["queued", "running", "done", "failed", "cancelled", "interrupted"]


class PassEntry(Struct):
    """One pass of a run. The counts hold after it, subgraphs included."""

    name: str
    first_step: int
    steps: int = 0
    nodes: int = 0
    transdata: int = 0
    casts: int = 0


class Failure(Struct, frozen=True):
    step: int
    pass_name: str = field(name="pass")
    node: str | None
    message: str


class Summary(Struct):
    """What `passlens run --json` prints."""

    status: Status = "queued"
    steps: int = 0
    passes: list[PassEntry] = []
    warnings: list[Notice] = []
    error: Failure | None = None
    settings: Settings = Settings()
    results: dict[str, Any] = {}


class Trace:
    """Step 0 is the input; step n is the graph after n rewrites."""

    def __init__(self, first: Graph, summary: Summary) -> None:
        self.first = first
        self.summary = summary
        self.steps: list[Step] = []
        self.declines: list[Decline] = []
        self.rules: dict[str, RuleSource] = {}

    def graph_at(self, step: int) -> Graph:
        """A fresh copy of the graph after `step` rewrites."""
        if not 0 <= step <= len(self.steps):
            raise UsageError(f"no step {step}: the trace has 0 to {len(self.steps)}", field="step")
        graph = self.first.copy()
        for each in self.steps[:step]:
            each.apply(graph)
        return graph
