"""Explaining a graph or a run. Python, the command line and the service all start here."""

from collections.abc import Callable, Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from onnx import ModelProto

from passlens.analysis.explain import (
    Explanation,
    Profile,
    WhatIfRunner,
    build_explanation,
    explain_profile,
    read_profile,
)
from passlens.analysis.profiles import is_profile
from passlens.api import resolve_settings
from passlens.conversions.kinds import is_compiled
from passlens.engine.pass_roles import has_role, unregistered
from passlens.engine.roles import Role
from passlens.engine.run import Run
from passlens.engine.settings import Settings
from passlens.engine.trace import Summary, Trace
from passlens.errors import UsageError
from passlens.io import load
from passlens.io.reading import Loadable
from passlens.ir import Graph
from passlens.progress import doing
from passlens.targets import Target
from passlens.what_ifs import what_if_runner


class Addition(NamedTuple):
    node: int
    inserted_by: str
    origins: tuple[int, ...]
    step: int
    pass_name: str


def steps_that_made(additions: Iterable[Addition], summary: Summary) -> dict[int, int]:
    """By node id, the step that added the node; for an inlined copy, that of its original."""
    steps: dict[int, int] = {}
    is_dump = not summary.settings.passes
    for each in additions:
        if not is_dump or each.inserted_by.startswith(each.pass_name):
            steps[each.node] = each.step
        elif each.origins and each.origins[0] in steps:
            steps[each.node] = steps[each.origins[0]]
    return steps


class Origin(NamedTuple):
    """The run or dump that led to a graph, whether it is in memory or stored."""

    summary: Summary
    added_at: Mapping[int, int]
    """By node id, the step that added the node."""
    first: Callable[[], Graph]
    """Gives the graph that the run started with. Only what-ifs need it."""
    is_last: bool = True
    graph_at: Callable[[int], Graph] | None = None
    """Gives the graph at a step, so that a what-if need not repeat the steps up to it."""

    def before_pass(self, position: int) -> Graph | None:
        entries = self.summary.passes
        if self.graph_at is None or len(entries) != len(self.summary.settings.passes):
            return None
        return self.graph_at(entries[position].first_step - 1)

    @classmethod
    def of(cls, trace: Trace) -> "Origin":
        additions = (
            Addition(edit.node.id, edit.node.inserted_by, edit.related, step.index, step.pass_name)
            for step in trace.steps
            for edit in step.edits
            if edit.before is None
        )
        added_at = steps_that_made(additions, trace.summary)
        return cls(trace.summary, added_at, lambda: trace.first, graph_at=trace.graph_at)


def explain(
    subject: Graph | Run | Trace | Loadable,
    *,
    profile: str | PathLike[str] | None = None,
) -> Explanation:
    """Explain the conversions of a graph as it is, or of a run, which is finished first.

    With `profile`, an `op_summary` or `kernel_details` file, they are ranked by measured time.
    Such a file may also be the subject itself.
    """
    times = None if profile is None else read_profile(Path(profile))
    if isinstance(subject, Run):
        origin = Origin.of(subject.finish())
        return explain_graph(subject.graph, origin, profile=times)
    if isinstance(subject, Trace):
        last = subject.graph_at(len(subject.steps))
        return explain_graph(last, Origin.of(subject), profile=times)
    if isinstance(subject, Graph):
        return explain_graph(subject, profile=times)
    if isinstance(subject, ModelProto) or not is_profile(Path(subject)):
        return explain_graph(load(subject), profile=times)
    if times:
        raise UsageError(f"{Path(subject).name} is a profile; a second one cannot be joined to it")
    return explain_profile(read_profile(Path(subject)))


def explain_graph(
    graph: Graph,
    origin: Origin | None = None,
    *,
    target: Target | None = None,
    profile: Profile | None = None,
    what_ifs: bool = True,
) -> Explanation:
    """Explain a graph. `target` is for a file or a dump that does not say what it was built for."""
    summary, added_at, _, is_last, _ = origin or (None, None, None, True, None)
    if device := graph.attrs.get("device_target"):
        # No Ascend table says anything about a compile for a CPU or a GPU.
        target, what_ifs = Target(str(device), "Its kernels are unknown.", {}), False
    runner = _runner(graph, origin, target) if what_ifs and is_last else None
    with doing("explaining"):
        return build_explanation(
            graph, summary, added_at, is_last=is_last, runner=runner, target=target, profile=profile
        )


def baseline_settings(graph: Graph, target: Target | None = None) -> Settings:
    """The run to compare with for a graph that no run has made. It replans a compiled one."""
    return resolve_settings(graph, reset=is_compiled(graph), target=target.name if target else None)


def _runner(graph: Graph, origin: Origin | None, target: Target | None) -> WhatIfRunner | None:
    """Say how to run the graph's what-ifs; None if no option could reach a choice of kernel."""
    if origin and origin.summary.settings.passes:
        settings, get_first, is_replan = origin.summary.settings, origin.first, False
    elif is_compiled(graph):
        settings, get_first, is_replan = baseline_settings(graph, target), lambda: graph, True
    else:
        return None
    can_repeat = not settings.fork and not unregistered(settings.passes)
    if not can_repeat or not has_role(settings.passes, Role.SELECTS_KERNELS):
        return None
    earlier = origin.before_pass if origin and not is_replan else None
    return what_if_runner(get_first(), graph, settings, earlier, is_replan=is_replan)
