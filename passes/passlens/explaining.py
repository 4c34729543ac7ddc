"""Explaining a graph or a run, with the reruns that try each remedy before it is offered."""

from os import PathLike
from pathlib import Path

import msgspec
from msgspec.structs import replace

from passlens.analysis.explain import (
    Explanation,
    Profile,
    Reruns,
    Trial,
    explain_graph,
    read_profile,
)
from passlens.api import apply_what_if, resolve_settings, start
from passlens.engine.run import Run
from passlens.engine.settings import Settings
from passlens.engine.trace import Trace
from passlens.errors import UsageError
from passlens.io import load
from passlens.ir import Graph
from passlens.ir.graph import TRANSDATA_OPS
from passlens.targets import Target
from passlens.transforms import pass_lists


def explain(
    subject: Graph | Run | Trace | str | PathLike[str],
    *,
    profile: str | PathLike[str] | None = None,
) -> Explanation:
    """The conversions of a graph as it is, or of the result of a run, which is finished first.

    With `profile`, an `op_summary` or `kernel_details` file, they are ranked by measured time.
    """
    times = None if profile is None else read_profile(Path(profile))
    if isinstance(subject, Run):
        return explain_trace(subject.finish(), subject.graph, profile=times)
    if isinstance(subject, Trace):
        return explain_trace(subject, subject.graph_at(len(subject.steps)), profile=times)
    graph = subject if isinstance(subject, Graph) else load(subject)
    return explain_graph(graph, reruns=replans(graph), profile=times)


def explain_trace(
    trace: Trace, last: Graph, *, target: Target | None = None, profile: Profile | None = None
) -> Explanation:
    """`target` is for a dump, which does not say what it was compiled for."""
    added_at = {
        edit.after.id: step.index
        for step in trace.steps
        for edit in step.edits
        if edit.before is None and edit.after
    }
    settings = trace.summary.settings
    reruns = reruns_of(trace.first, settings) if settings.passes else replans(last, target)
    return explain_graph(
        last, trace.summary, added_at, reruns=reruns, target=target, profile=profile
    )


def reruns_of(first: Graph, settings: Settings, is_replan: bool = False) -> Reruns | None:
    """None where no option would reach a choice of kernel."""
    if settings.fork or not pass_lists.has(settings.passes, "select-kernels"):
        return None
    unchecked = replace(settings, verify_each=False, numerics=None)

    def rerun(trial: Trial) -> Graph | None:
        try:
            run = start(first, apply_what_if(first, unchecked, **msgspec.to_builtins(trial)))
        except UsageError:
            return None
        return None if run.finish().summary.error else run.graph

    return Reruns(rerun, len(first), is_replan)


def replans(graph: Graph, target: Target | None = None) -> Reruns | None:
    """A what-if of a graph that no run of ours has made starts by planning it anew."""
    if not is_compiled(graph):
        return None
    settings = resolve_settings(graph, reset=True, target=target.name if target else None)
    return reruns_of(graph, settings, is_replan=True)


def is_compiled(graph: Graph) -> bool:
    """Whether a compiler has chosen its kernels."""
    return any(
        node.op in TRANSDATA_OPS
        or (node.op == "Cast" and node.inserted_by and graph.dialect == "ge")
        or any(port.device for port in node.outputs)
        for node in graph
    )
