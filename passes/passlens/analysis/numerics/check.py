"""The numeric check: an observer that stops a run at the first step that changes the numbers."""

import numpy as np

from passlens.analysis.numerics import regions
from passlens.analysis.numerics.comparison import PortDifference, StepComparison
from passlens.analysis.numerics.dataflow import parents_of
from passlens.analysis.numerics.evaluator import (
    Evaluator,
    PartEvaluator,
    RunningEvaluator,
    StreamingEvaluator,
)
from passlens.analysis.numerics.faults import LIMITS, internal_error, raise_if_limit
from passlens.analysis.numerics.operations import Result
from passlens.analysis.numerics.outputs import output_errors
from passlens.analysis.numerics.reasons import check_stopped, error_text, numbers_changed
from passlens.analysis.numerics.report import Report
from passlens.analysis.numerics.report_text import not_finite_warning
from passlens.analysis.numerics.sources import Sources, with_distinct_weights
from passlens.analysis.numerics.tensors import Tensor, Value, write
from passlens.engine import PassError, Rewriter, Role, Step
from passlens.engine.numeric_options import NumericOptions
from passlens.engine.pass_roles import has_role
from passlens.engine.settings import Settings
from passlens.ir import Graph, Ref
from passlens.ir.dtypes import bit_width, is_float
from passlens.ir.shapes import shape_text
from passlens.progress import doing

_NEARBY = 200
"""How many nodes are searched for a path between two touched ones, before all of them are."""
_RELATED_HOPS = 4
_SMALL_BELOW = 100.0


class NumericCheck:
    """Checks each step of a run. The run must start from `first`."""

    def __init__(self, graph: Graph, settings: Settings) -> None:
        self.first = with_distinct_weights(graph)
        self._options = settings.numerics or NumericOptions()
        sets_boundary = has_role(settings.passes, Role.SETS_BOUNDARY)
        self._out_nodes = settings.atc.out_nodes if sets_boundary else ()
        with np.errstate(all="ignore"), doing("reading the weights"):
            self._sources = Sources(self.first, settings, self._options)
        self._before = RunningEvaluator(self.first.copy(), self._sources)
        self._report = Report(self.first, self._sources, self._options)

    def __call__(self, step: Step, rewriter: Rewriter) -> None:
        rewriter.results["numerics"] = self._report.data
        if not (part := regions.touched(step, rewriter.graph)):
            self._report.count(step, "identical")
            step.apply(self._before.graph)
            return
        try:
            with np.errstate(all="ignore"), doing("checking"), doing(self._before.activity):
                comparison = self._checked(step, rewriter, part)
        except LIMITS as error:
            raise PassError(
                None, check_stopped(limit=str(error), is_memory=isinstance(error, MemoryError))
            ) from None
        self._advance(step, part, comparison)

    def _checked(self, step: Step, rewriter: Rewriter, part: set[int]) -> StepComparison | None:
        """Judge a step. If the check itself fails, the step is unchecked and the result None."""
        try:
            check = _StepCheck(step, self._before, rewriter.graph, self._bound(step))
            first = check.compare(part)
            second = check.compare_with_small_numbers(first)
        except Exception as error:
            raise_if_limit(error)
            self._report.skip(step, step.node, f"the evaluator fails: {internal_error(error)}")
            return None
        self._judge(step, rewriter, first, second)
        return first

    def finish(self, rewriter: Rewriter) -> None:
        """Compare what the last graph returns with what the first did."""
        rewriter.results["numerics"] = self._report.data
        self._before.results.clear()
        chosen = [self.first[each.name].out(each.index) for each in self._out_nodes]
        with doing("outputs of the first graph"):
            firsts = StreamingEvaluator(self.first, self._sources).returned(chosen)
        with doing("outputs of the last graph"):
            lasts = StreamingEvaluator(self._before.graph, self._sources).returned()
        self._report.note_outputs(output_errors(firsts, lasts))
        has_overflow = any(notice.code == "overflow" for notice in rewriter.warnings)
        if not has_overflow and (message := not_finite_warning(self._report.data)):
            rewriter.warn(None, "not-finite", message)
        if message := self._report.unchecked_warning():
            rewriter.warn(None, "unchecked", message)

    def _bound(self, step: Step) -> float:
        if step.exactness != "reassociating":
            return 0.0 if step.exactness == "exact" else self._options.warn_above
        nodes = (node for edit in step.edits for node in (edit.before, edit.after) if node)
        dtypes = {port.physical.dtype for node in nodes for port in node.ports}
        is_half = any(is_float(dtype) and (bit_width(dtype) or 0) <= 16 for dtype in dtypes)
        return self._options.fp16_bound if is_half else self._options.fp32_bound

    def _judge(
        self, step: Step, rewriter: Rewriter, first: StepComparison, second: StepComparison
    ) -> None:
        report, bound = self._report, self._bound(step)
        decisive = second if second.exceeds(bound) and not first.exceeds(bound) else first
        worst = decisive.worst
        if gap := first.gap:
            assert gap.difference.gap is not None
            report.skip(step, gap.node.name, gap.difference.gap.reason)
        elif worst and step.exactness != "precision-changing" and decisive.exceeds(bound):
            report.measure(step, "failed", worst.node.name, worst.difference)
            raise _failure(step, worst, bound, with_small_numbers=decisive is not first)
        elif worst and worst.difference.misfit:
            report.skip(step, worst.node.name, f"after a step, {worst.difference.misfit}")
        elif second.is_blind and not first.exceeds(bound):
            report.skip(step, step.node, "the values are all inf or NaN")
        elif step.exactness == "precision-changing":
            self._note_precision(step, rewriter, first, second)
        elif worst and not worst.difference.is_zero:
            report.measure(step, "within_bound", step.node or worst.node.name, worst.difference)
        else:
            report.count(step, "identical")

    def _note_precision(
        self, step: Step, rewriter: Rewriter, first: StepComparison, second: StepComparison
    ) -> None:
        measured = (second if first.is_blind else first).findings
        worst = max(measured, key=lambda each: each.difference.error, default=None)
        if worst is None:
            self._report.count(step, "identical")
            return
        graph, difference = rewriter.graph, worst.difference._replace(overflows=0)
        node = graph[step.node] if step.node is not None and step.node in graph else worst.node
        seen = (*first.input_findings, *first.findings)
        if overflow := next((each for each in seen if each.difference.overflows), None):
            difference = difference._replace(overflows=overflow.difference.overflows)
            text = f"{difference.overflows:,} elements of {overflow.place} overflow"
            element = shape_text(overflow.difference.element)
            rewriter.warn(node, "overflow", f"{text}, such as element {element}.")
        if difference.error > self._options.warn_above:
            text = f"The step changes {worst.place} by {error_text(difference.error)}."
            rewriter.warn(node, "precision-loss", text)
        self._report.measure(step, "precision_changing", node.name, difference)

    def _advance(self, step: Step, part: set[int], comparison: StepComparison | None) -> None:
        """Apply the step to the earlier graph, and forget the results that it invalidates."""
        before, part = self._before, comparison.part if comparison else part
        step.apply(before.graph)
        if comparison and all(each.difference.is_zero for each in comparison.findings):
            before.forget(part - comparison.unaffected, with_readers=False)
        else:
            before.forget(part, with_readers=False)
            before.forget(part, with_readers=True)
        # A step in a subgraph was checked on stand-ins, which say nothing of its parent's result.
        edited = (edit.node for edit in step.edits)
        parents = {key for node in edited for key in parents_of(before.graph, node)}
        before.forget(parents, with_readers=True)
        if comparison and not parents:
            before.adopt(comparison.after)
        before.trim()


class _StepCheck:
    """The comparisons of one step."""

    def __init__(self, step: Step, before: Evaluator, after: Graph, bound: float) -> None:
        self._step, self._before, self._after, self._bound = step, before, after, bound
        self._can_fail = step.exactness != "precision-changing"
        self._unconverted: set[Ref] = set()

    def compare(self, part: set[int]) -> StepComparison:
        """Compare on `part`. If it differs, widen it: a touched node further down may undo that."""
        if self._can_fail:
            self._unconverted = regions.dropped_conversions(part, self._before.graph, self._after)
        comparison = self._compared(part, self._before)
        for reach in (_NEARBY, None) if self._can_fail else (_NEARBY,):
            if comparison.gap or not comparison.exceeds(self._bound):
                break
            wider = regions.with_nodes_between(comparison.part, self._after, reach)
            if wider != comparison.part:
                comparison = self._compared(wider, self._before)
        return comparison

    def compare_with_small_numbers(self, first: StepComparison) -> StepComparison:
        """Compare again without inf and NaN, which agree whatever a step does.

        A step may rely on how its inputs are related, as two twins do. So a difference counts
        only if it stays when the values are made small further up.
        """
        is_needed = not first.is_finite if self._can_fail else first.is_blind
        if first.gap or not is_needed or (self._can_fail and first.exceeds(self._bound)):
            return first
        second = self._with_small_numbers(first.part, first.part)
        if not self._can_fail or not second.exceeds(self._bound):
            return second
        graphs = self._before.graph, self._after
        return self._with_small_numbers(
            first.part, regions.with_ancestors(first.part, graphs, _RELATED_HOPS)
        )

    def _compared(self, part: set[int], before: Evaluator) -> StepComparison:
        return StepComparison(self._step, part, before, self._after, self._unconverted, self._bound)

    def _with_small_numbers(self, part: set[int], computed: set[int]) -> StepComparison:
        graph, sources = self._before.graph, self._before.sources

        def entering(node_id: int) -> Result:
            result = self._before.result(node_id)
            if graph[node_id].constant:
                return result
            outputs = enumerate(result.outputs)
            return result._replace(
                outputs=tuple([_made_small(v, (node_id, at)) for at, v in outputs])
            )

        derived = {key for key in computed if key in part or graph[key].inputs}
        return self._compared(part, PartEvaluator(graph, sources, derived, entering))


def _made_small(value: Value, seed: tuple[int, int]) -> Value:
    """Replace each large, infinite or NaN element by a small one of the same sign."""
    if not isinstance(value, Tensor) or not is_float(value.port.physical.dtype):
        return value
    array = value.widened().astype(np.float32)
    small = np.random.default_rng(seed).uniform(0.1, 1, array.shape)
    result = np.where(np.abs(array) < _SMALL_BELOW, array, np.where(array < 0, -small, small))
    return write(result, value.port)


def _failure(
    step: Step, finding: PortDifference, bound: float, with_small_numbers: bool
) -> PassError:
    difference = finding.difference
    why = numbers_changed(
        compared=finding.node.name,
        side=finding.side,
        port=finding.port,
        exactness=step.exactness,
        bound=bound,
        error=difference.error,
        misfit=difference.misfit,
        involves_inf_or_nan=bool(difference.overflows or difference.recoveries),
        element=difference.element,
        values=difference.values,
        with_small_numbers=with_small_numbers,
    )
    # With no node of its own, the failure names the one that the step is about.
    return PassError(None if step.node else finding.node, why)
