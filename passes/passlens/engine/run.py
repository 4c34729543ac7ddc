"""Running passes over a graph, one step per iteration."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain

from msgspec.structs import replace

from passlens.engine.failure_reasons import endless_rewrite, unyielded_step
from passlens.engine.failures import as_pass_error, blamed_frame
from passlens.engine.passes import Pass
from passlens.engine.pins import ineffective_overrides
from passlens.engine.reasons import CLAIM
from passlens.engine.rewriter import PassError, Rewriter
from passlens.engine.rule_sources import source_of
from passlens.engine.schedule import Phase, Schedule
from passlens.engine.settings import Settings
from passlens.engine.step import Step
from passlens.engine.trace import Failure, PassEntry, Summary, Trace
from passlens.ir import Graph, Notice
from passlens.progress import Activity, doing
from passlens.targets import Target
from passlens.targets.loader import chip_warnings

Observer = Callable[[Step, Rewriter], None]
"""Sees each step once it is applied. By raising `PassError` it makes that step the failed one.

If it has a method `finish`, that is called with the rewriter once the last pass is done.
"""


class Run:
    """An iterator of steps. `graph` is the graph so far, and `trace` the record so far.

    The graph passed in is not changed.
    """

    def __init__(
        self,
        graph: Graph,
        passes: Iterable[Pass],
        target: Target,
        settings: Settings,
        observers: Iterable[Observer] = (),
        turns: Sequence[Phase] = (),
    ) -> None:
        self.graph = graph.copy()
        self._rewriter = rewriter = Rewriter(self.graph, target, settings)
        rewriter.warnings += [*graph.warnings, *chip_warnings(graph, target.name)]
        settings = turns[-1].settings if turns else settings
        summary = Summary(settings=settings, warnings=rewriter.warnings, results=rewriter.results)
        self.trace = Trace(graph, summary)
        self.trace.declines = rewriter.declines
        self.quotes_rules = True
        """Whether the trace gets the source of each rule, which takes time to read."""
        self._observers = list(observers)
        self._schedule = Schedule(rewriter, passes, turns)
        self._steps = self._run()

    def __iter__(self) -> Iterator[Step]:
        # Not the generator itself, which a `yield from` that is left early would close.
        return chain(self._steps)

    def __next__(self) -> Step:
        return next(self._steps)

    def finish(self) -> Trace:
        """Run the remaining steps."""
        with doing(self._activity):
            deque(self._steps, maxlen=0)
        return self.trace

    def _activity(self) -> Activity:
        summary = self.trace.summary
        if not (begun := len(summary.passes)) or not summary.settings.passes:
            return Activity("")
        label = f"{summary.passes[-1].name}, step {summary.steps:,}"
        return Activity(label, begun - 1, max(begun, len(summary.settings.passes)))

    def _run(self) -> Iterator[Step]:
        summary, graph, new_rules = self.trace.summary, self.graph, self._rewriter._new_rules
        record = self.trace.steps.append
        summary.status = "running"
        for each in self._schedule:
            entry = PassEntry(each.title, summary.steps + 1, 0, *_counts(graph))
            summary.passes.append(entry)
            for step in self._steps_of(each):
                record(step)
                summary.steps += 1
                entry.steps += 1
                entry.transdata, entry.casts = step.transdata, step.casts
                if new_rules:
                    self._note_rules()
                if step.failed:
                    summary.status = "failed"
                    summary.error = Failure(step.index, step.pass_name, step.node, step.reason.text)
                    entry.nodes = graph.node_count
                yield step
            entry.nodes = graph.node_count
            self._note_rules()
            if summary.error:
                return
        for observer in self._observers:
            if finish := getattr(observer, "finish", None):
                finish(self._rewriter)
        for name, message in ineffective_overrides(summary.settings, graph):
            summary.warnings.append(Notice("no-effect", message, name, summary.steps))
        summary.status = "done"

    def _steps_of(self, each: Pass) -> Iterator[Step]:
        rewriter = self._rewriter
        rewriter.pass_name, rewriter.visiting = each.title, None
        rewriter.checks_types = not type(each).__module__.startswith("passlens.")
        unrecorded, schedule, limit = rewriter.unrecorded, self._schedule, _step_limit(self.graph)
        try:
            for count, step in enumerate(each.run(rewriter), 1):
                if not unrecorded or unrecorded[0] is not step or len(unrecorded) > 1:
                    raise _unyielded(rewriter)
                if self._observers:
                    step = self._observed(step)
                unrecorded.clear()
                yield step
                if step.failed or (schedule.phases and not schedule.continues_after(step.index)):
                    return
                if count > limit:
                    reason = endless_rewrite(limit=limit, pass_name=each.title)
                    raise PassError(rewriter.visiting, reason)
            if rewriter.has_edits or rewriter.unrecorded:
                raise _unyielded(rewriter)
            rewriter.rollback()
        except (Exception, SystemExit) as error:
            yield self._failed_step(error)

    def _observed(self, step: Step) -> Step:
        try:
            for observer in self._observers:
                observer(step, self._rewriter)
        except PassError as error:
            reason = replace(error.reason, facts={**error.reason.facts, CLAIM: step.reason.text})
            node = error.node.name if error.node else step.node
            return replace(step, reason=reason, node=node, failed=True)
        return step

    def _failed_step(self, error: BaseException) -> Step:
        """A step with no edits, on the graph as the last good step left it."""
        rewriter, summary = self._rewriter, self.trace.summary
        rewriter.rollback()
        for step in reversed(rewriter.unrecorded):
            step.undo(self.graph)
        failure = as_pass_error(error, rewriter.visiting)
        frame, line = blamed_frame(error)
        return Step(
            summary.steps + 1,
            rewriter.pass_name,
            rewriter.rule_of(frame),
            line,
            failure.reason,
            failure.node.name if failure.node else None,
            (),
            self.graph.transdata_count,
            self.graph.cast_count,
            failed=True,
        )

    def _note_rules(self) -> None:
        new_rules = self._rewriter._new_rules
        if self.quotes_rules:
            self.trace.rules.update((rule, source_of(code)) for rule, code in new_rules)
        new_rules.clear()


def _step_limit(graph: Graph) -> int:
    """The most steps that one pass may make before it counts as endless."""
    return 10_000 + 20 * (len(graph) + graph._input_count)


def _counts(graph: Graph) -> tuple[int, int, int]:
    return graph.node_count, graph.transdata_count, graph.cast_count


def _unyielded(rewriter: Rewriter) -> PassError:
    return PassError(rewriter.visiting, unyielded_step())
