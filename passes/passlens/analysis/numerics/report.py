"""What the numeric check found, as JSON data whose size does not grow with the run."""

from collections.abc import Sequence
from contextlib import suppress

from passlens.analysis.numerics.differences import ValueDifference
from passlens.analysis.numerics.operations import missing_kernel
from passlens.analysis.numerics.outputs import OutputError
from passlens.analysis.numerics.report_fields import (
    OUTCOMES,
    NotFinite,
    NumericInput,
    NumericMeasure,
    NumericOutput,
    NumericPoint,
    NumericReport,
    Outcome,
    UncheckedSteps,
)
from passlens.analysis.numerics.sources import Sources, graph_inputs
from passlens.analysis.numerics.tensors import Unsupported
from passlens.engine import Step
from passlens.engine.numeric_options import NumericOptions
from passlens.ir import Graph, Node
from passlens.wording import counted

MAX_POINTS = 400
MAX_NODES = 1000
MAX_LISTED = 50


class Report:
    """Collects the outcomes in `data`, which can be read while the run goes on."""

    def __init__(self, first: Graph, sources: Sources, options: NumericOptions) -> None:
        inputs = sorted(graph_inputs(first), key=lambda node: node.name not in sources.given)
        self.data: NumericReport = {
            "steps": dict.fromkeys(OUTCOMES, 0),
            "seed": options.seed,
            "bounds": {
                "fp32": options.fp32_bound,
                "fp16": options.fp16_bound,
                "warn_above": options.warn_above,
            },
            "inputs": [_described(node, sources) for node in inputs[:MAX_LISTED]],
            "weights": {"model": sources.model_weights, "stand_ins": sources.stand_in_weights},
            "unchecked": [],
            "stride": 1,
            "errors": [],
            "nodes": {},
            "outputs": [],
        }
        self._max_error = options.max_error
        self._reasons: dict[str, UncheckedSteps] = {}
        for node in first:
            if gap := missing_kernel(first, node):
                self._entry(gap.reason, node.name)

    def count(self, step: Step, outcome: Outcome) -> None:
        self.data["steps"][outcome] += 1

    def skip(self, step: Step, node: str | None, reason: str) -> None:
        self.count(step, "unchecked")
        entry = self._entry(reason, node)
        if not entry["steps"]:
            entry["step"], entry["node"] = step.index, node
        entry["steps"] += 1

    def measure(self, step: Step, outcome: Outcome, node: str, difference: ValueDifference) -> None:
        self.count(step, outcome)
        point: NumericPoint = {
            "step": step.index,
            "pass": step.pass_name,
            "node": node,
            "outcome": outcome,
            "error": _rounded(difference.error),
            "overflow": bool(difference.overflows),
        }
        if any(_weight(point)):
            self._plot(point)
            self._colour(point)

    def note_outputs(self, errors: Sequence[OutputError]) -> None:
        """Record the outputs' errors. Of too many, the worst are kept."""
        ranked = sorted(range(len(errors)), key=lambda at: _rank(errors[at]), reverse=True)
        self.data["outputs"] = [output_fields(errors[at]) for at in sorted(ranked[:MAX_LISTED])]
        for each in errors:
            if each.unmeasured:
                self._entry(each.unmeasured, each.name)
        if (bound := self._max_error) is not None:
            is_met = bool(errors) and all(each.is_within(bound) for each in errors)
            self.data["max_error"] = {"bound": bound, "is_met": is_met}

    def unchecked_warning(self) -> str | None:
        if not (entries := self.data["unchecked"]):
            return None
        more = f", and {len(entries) - 1} more" if len(entries) > 1 else ""
        count = self.data["steps"]["unchecked"]
        steps = counted(count, "step") if count else "a part of the graph"
        return f"The numeric check left {steps} unchecked: {entries[0]['reason']}{more}."

    def _entry(self, reason: str, node: str | None) -> UncheckedSteps:
        if reason not in self._reasons and len(self._reasons) >= MAX_LISTED:
            reason = "other reasons"
        if reason not in self._reasons:
            self._reasons[reason] = {"reason": reason, "node": node, "step": None, "steps": 0}
            self.data["unchecked"].append(self._reasons[reason])
        return self._reasons[reason]

    def _plot(self, point: NumericPoint) -> None:
        """Keep the worst point of every `stride` steps, and double that when there are too many."""
        points = self.data["errors"]
        self._add_point(points, point)
        while len(points) > MAX_POINTS:
            self.data["stride"] *= 2
            earlier, points[:] = list(points), []
            for each in earlier:
                self._add_point(points, each)

    def _add_point(self, points: list[NumericPoint], point: NumericPoint) -> None:
        stride = self.data["stride"]
        if points and points[-1]["step"] // stride == point["step"] // stride:
            points[-1] = max(points[-1], point, key=_weight)
        else:
            points.append(point)

    def _colour(self, point: NumericPoint) -> None:
        nodes, name = self.data["nodes"], point["node"]
        entry = NumericMeasure(
            step=point["step"],
            outcome=point["outcome"],
            error=point["error"],
            overflow=point["overflow"],
        )
        nodes[name] = max(nodes.get(name, entry), entry, key=_weight)
        if len(nodes) > MAX_NODES:
            ranked = sorted(nodes.items(), key=lambda item: _weight(item[1]), reverse=True)
            self.data["nodes"] = dict(ranked[: MAX_NODES * 3 // 4])


def output_fields(output: OutputError) -> NumericOutput:
    error = None if output.error is None else _rounded(output.error)
    fields = NumericOutput(name=output.name, error=error, overflow=output.overflow)
    if error is None and not output.unmeasured:
        fields["not_finite"] = NotFinite(
            elements=output.elements, nan=output.nan, inf=output.inf, first=output.not_finite_before
        )
    return fields


def _rank(output: OutputError) -> tuple[bool, bool, float]:
    return bool(output.nan or output.inf), output.error is None, output.error or 0.0


def _described(node: Node, sources: Sources) -> NumericInput:
    shape = None
    with suppress(Unsupported):
        shape = list(sources.shape_of(node))
    return {
        "name": node.name,
        "source": "given" if node.name in sources.given else "random",
        "dtype": node.outputs[0].dtype,
        "shape": shape,
    }


def _weight(point: NumericMeasure) -> tuple[bool, bool, float]:
    return point["outcome"] == "failed", point["overflow"], point["error"]


def _rounded(error: float) -> float:
    return float(f"{error:.3g}")
