"""A cursor that moves through a trace, or drives a run, from one breakpoint to the next."""

from passlens.analysis.breakpoints import Breakpoint
from passlens.engine.events import Event, events_of
from passlens.engine.records import StepRecord
from passlens.engine.run import Run
from passlens.engine.step import Step
from passlens.engine.trace import Trace
from passlens.errors import UsageError


class Debugger:
    """It is at step `position`, and `graph` is the graph after that step.

    A run is driven only as far as the next stop. With a `warning` breakpoint it is one step
    ahead, because a pass may still warn about the step that it made last.
    """

    def __init__(self, source: Run | Trace, *breakpoints: str) -> None:
        self._run = source if isinstance(source, Run) else None
        self.trace = source.trace if isinstance(source, Run) else source
        self.graph = self.trace.first.copy()
        self.breakpoints = list(breakpoints)
        """A plain list, which may be changed between moves."""
        self.stopped_by: list[str] = []
        """The breakpoints that ended the last move; empty if it hit none."""
        self._position = 0
        self._warnings: dict[int, set[Event]] = {}
        self._warnings_seen = 0
        self._first_steps: set[int] = set()
        self._passes_seen = 0
        self._parsed()

    @property
    def position(self) -> int:
        return self._position

    def resume(self) -> Step | None:
        """Move to the next step that hits a breakpoint. With none, move to the end; return None."""
        breakpoints, self.stopped_by = self._parsed(), []
        look_ahead = any(each.kind == "warning" for each in breakpoints.values())
        while not self.stopped_by and self._reach(self._position + 1):
            self._reach(self._position + 1 + look_ahead)
            self._move_to(self._position + 1)
            self.stopped_by = self._hits(breakpoints)
        return self.trace.steps[self._position - 1] if self.stopped_by else None

    def reverse(self) -> Step | None:
        """Move back to the last step that hits a breakpoint. With none, to step 0; return None."""
        breakpoints, self.stopped_by = self._parsed(), []
        while not self.stopped_by and self._position > 0:
            self._move_to(self._position - 1)
            self.stopped_by = self._hits(breakpoints)
        return self.trace.steps[self._position - 1] if self._position else None

    def go_to(self, step: int) -> None:
        """Move to a step, passing over any breakpoint."""
        if step < 0 or not self._reach(step):
            last = len(self.trace.steps)
            raise UsageError(f"no step {step}: the trace has 0 to {last}", field="step")
        self.stopped_by = []
        self._move_to(step)

    def _parsed(self) -> dict[str, Breakpoint]:
        return {text: Breakpoint.parse(text) for text in self.breakpoints}

    def _reach(self, step: int) -> bool:
        """Whether there is such a step, once the run has been driven that far."""
        while len(self.trace.steps) < step:
            if self._run is None or next(self._run, None) is None:
                return False
        return True

    def _move_to(self, step: int) -> None:
        for each in self.trace.steps[self._position : step]:
            each.apply(self.graph)
        for each in reversed(self.trace.steps[step : self._position]):
            each.undo(self.graph)
        self._position = step

    def _hits(self, breakpoints: dict[str, Breakpoint]) -> list[str]:
        self._read_new_entries()
        position, steps = self._position, self.trace.steps
        events = self._warnings.get(position, set())
        if position:
            is_first = position == 1 or position in self._first_steps
            step = steps[position - 1]
            begins_pass = is_first or step.pass_name != steps[position - 2].pass_name
            events = events | events_of(StepRecord.of(step), begins_pass)
        return [text for text, each in breakpoints.items() if each.is_among(events)]

    def _read_new_entries(self) -> None:
        """Index the passes and warnings that the summary has gained since the last call."""
        summary = self.trace.summary
        for entry in summary.passes[self._passes_seen :]:
            self._first_steps.add(entry.first_step)
        for warning in summary.warnings[self._warnings_seen :]:
            self._warnings.setdefault(warning.step, set()).add(("warning", warning.code))
        if summary.error:
            self._warnings.setdefault(summary.error.step, set()).add(("warning", "failure"))
        self._passes_seen, self._warnings_seen = len(summary.passes), len(summary.warnings)
