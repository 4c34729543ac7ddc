"""What a plan costs, and what a change to it gains. docs/fix.md gives the method."""

import math
from collections import Counter
from functools import cached_property
from typing import NamedTuple

from passlens.analysis.explain.basis import Basis, weakest
from passlens.analysis.explain.demands import Kernels
from passlens.analysis.explain.flow import Flow
from passlens.analysis.explain.unsupported import can_compile, find_unsupported, new_gaps
from passlens.conversions.cost import run_time_cost
from passlens.conversions.kinds import is_conversion
from passlens.conversions.times import moved_bytes, tasks
from passlens.engine.settings import Settings
from passlens.ir import Graph, Node
from passlens.ir.shapes import element_count
from passlens.ops import definition_of
from passlens.targets import load_target
from passlens.targets.compiler_ops import compiler_op
from passlens.targets.table import Evidence

# Both are from the profiles of YOLO11n-pose on a 310B4, where a TransData moves 20 KB in 1 us.
MACS_PER_BYTE = 64
"""The multiply-adds that the matrix unit does in the time in which one byte is moved."""
TASK_BYTES = 72_000
"""The bytes that are moved in the time that it takes to start a task."""

_LEAST_SHARE = 0.001


class Plan:
    """The graph that a run predicts, with its costs."""

    def __init__(self, graph: Graph, settings: Settings, flow: Flow | None = None) -> None:
        self.graph, self.settings = graph, settings
        self.target = load_target(settings.target)
        self.cost = run_time_cost(graph)
        self.tasks = tasks(graph)
        others = [_work(node) for node in self.tasks if not is_conversion(node)]
        self.other_work = sum(filter(None, others))
        self.unsized = Counter(_signature(node) for node in self.tasks if moved_bytes(node) is None)
        self._flow, self._kernels = flow or Flow(graph), Kernels(graph, self.target, settings)
        self.unsupported = find_unsupported(self._flow, self._kernels, is_prediction=True)
        self.compiles = can_compile(self.unsupported)

    @cached_property
    def basis(self) -> Basis:
        return Basis(self._flow, self._kernels, is_prediction=True)

    @cached_property
    def conversions(self) -> list[Node]:
        return [node for node in self.tasks if is_conversion(node)]


class Change(NamedTuple):
    """The fields of a `FixDecision` that compare two plans."""

    saving: int
    extra_work: int
    extra_tasks: int
    saved_us: float | None
    basis: Evidence
    assumed_ops: list[str]


def why_incomparable(old: Plan, new: Plan) -> str:
    """Say why the costs of two plans show nothing. Empty if they can be compared."""
    if not old.compiles:
        return "The model cannot compile for this chip, so no gain can be shown."
    if gaps := new_gaps(old.unsupported, new.unsupported):
        return f"It would bring an op with no known AI Core kernel. {gaps[0].text}"
    if old.unsized != new.unsized:
        return "It changes ops whose shapes are dynamic, so no gain can be shown."
    return ""


def change_between(old: Plan, new: Plan) -> Change:
    rows = _rows_only_in(old, new) | _rows_only_in(new, old)
    basis = weakest(evidence for _, evidence in rows) if rows else "declared"
    assumed = sorted({op for op, evidence in rows if evidence == "assumed"})
    return _amounts(old, new)._replace(basis=basis, assumed_ops=assumed)


def _amounts(old: Plan, new: Plan) -> Change:
    """The change without its evidence, which takes long to find."""
    saving, extra_work = old.cost.bytes - new.cost.bytes, new.other_work - old.other_work
    extra_tasks, saved_us = len(new.tasks) - len(old.tasks), None
    if speed := new.target.speeds.get("TransData"):
        moving_us = (saving - extra_work) / speed.bytes_per_us
        saved_us = round(moving_us - extra_tasks * speed.fixed_us, 1)
    return Change(saving, extra_work, extra_tasks, saved_us, "assumed", [])


def why_not_worth(old: Plan, new: Plan) -> str:
    """Say why the new plan is not to be preferred. Empty if it is."""
    return why_incomparable(old, new) or why_no_gain(_amounts(old, new), old)


def why_no_gain(change: Change, old: Plan) -> str:
    """Say why a change does not pay. Empty if it does."""
    gain = change.saving - change.extra_work
    if change.saving < 0:
        return "It needs more conversions than it removes."
    if change.saving == 0 and gain <= 0:
        return "It saves nothing on this chip."
    if gain <= 0:
        return "The extra work is more than the conversions that it removes."
    if gain <= change.extra_tasks * TASK_BYTES:
        return "Starting its extra tasks takes longer than the work that it saves."
    if gain < min(TASK_BYTES, _LEAST_SHARE * (old.cost.bytes + old.other_work)):
        return "Its gain is too small to matter."
    return ""


def _rows_only_in(plan: Plan, other: Plan) -> set[tuple[str, Evidence]]:
    """The op type and the evidence of each kernel that the other plan lacks, or has changed.

    A conversion is there because of the ops at its ends, so those count in its place.
    """
    same = {(node.name, _signature(node)) for node in other.tasks if not is_conversion(node)}
    converted = Counter(_signature(node) for node in other.tasks if is_conversion(node))
    nodes, running = [], {node.id for node in plan.tasks}
    for node in plan.tasks:
        if not is_conversion(node):
            nodes += [] if (node.name, _signature(node)) in same else [node]
        elif converted[_signature(node)]:
            converted[_signature(node)] -= 1
        else:
            nodes += [each for each in plan.basis.causes(node) if each.id in running]
    return {(compiler_op(plan.graph, node), plan.basis.row_evidence(node)) for node in nodes}


def _signature(node: Node) -> tuple[object, ...]:
    return node.op, *(port.physical for port in node.ports)


def _work(node: Node) -> int | None:
    """The bytes that an op moves, or as many as its multiply-adds take, whichever is more."""
    size = moved_bytes(node)
    return size and max(size, _multiply_adds(node) // MACS_PER_BYTE)


def _multiply_adds(node: Node) -> int:
    """Count them as the matrix unit does, padding included."""
    family = definition_of(node).family
    if family not in ("convolution", "matrix") or len(node.inputs) < 2 or not node.outputs:
        return 0
    data, weight, result = node.inputs[0].port, node.inputs[1].port, node.outputs[0]
    if not data.shape or not result.shape:
        return 0
    if family == "convolution":
        places = min(math.prod(each[:1] + each[2:]) for each in (data.shape, result.shape))
        return places * (element_count(weight.physical.shape) or 0)
    depth = math.prod(data.shape) // max(math.prod(result.shape[:-1]), 1)
    return depth * (element_count(result.physical.shape) or 0)
