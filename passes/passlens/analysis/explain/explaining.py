"""Putting costs and verdicts together, dearest first."""

import re
from collections.abc import Mapping

import msgspec

from passlens.analysis.explain.causes import verdicts
from passlens.analysis.explain.demands import Kernels
from passlens.analysis.explain.flow import MAX_READERS, Flow
from passlens.analysis.explain.profile import Profile, join
from passlens.analysis.explain.rehearsals import Reruns
from passlens.analysis.explain.report import Conversion, Culprit, Explanation, Optimum
from passlens.analysis.explain.trials import Trials
from passlens.analysis.explain.verdicts import Inquiry, Verdict
from passlens.conversions.cost import traffic
from passlens.engine.settings import Settings
from passlens.engine.trace import Summary
from passlens.ir import Graph, Node, Ref
from passlens.ir.shapes import shape_text
from passlens.ops import definition_of
from passlens.targets import Target, load_target
from passlens.targets.loader import nearest_target, target_names


def explain_graph(
    graph: Graph,
    summary: Summary | None = None,
    added_at: Mapping[int, int] | None = None,
    *,
    is_last: bool = True,
    reruns: Reruns | None = None,
    target: Target | None = None,
    profile: Profile | None = None,
) -> Explanation:
    """`summary` is that of the trace that holds the graph, and `added_at` its steps by node id.

    A what-if changes a run's result, so only its last graph gets trials and the optimum.
    """
    settings = summary.settings if summary else Settings()
    # A trace from elsewhere may name a target that is not known here.
    is_recorded = bool(settings.passes) and settings.target in target_names()
    if target is None:
        chip = str(graph.attrs.get("soc_version", ""))
        target = load_target(settings.target) if is_recorded else nearest_target(chip)
    flow, kernels = Flow(graph), Kernels(graph, target, settings)
    is_whole = is_last and (summary is None or summary.status == "done")
    judged = verdicts(Inquiry(flow, kernels, Trials(flow, kernels, reruns if is_whole else None)))
    rows = [
        _row(flow, node, judged[node.id], (added_at or {}).get(node.id), is_recorded)
        for node in flow.conversions
    ]
    joined = join(profile, graph, {row.node for row in rows}) if profile else None
    if joined:
        for row in rows:
            row.time_us = joined.times.get(row.node)
    rows.sort(key=lambda row: (-(row.time_us or 0), not row.runtime, -(row.bytes or 0)))
    optimum = summary.results.get("optimum") if summary and is_whole else None
    return Explanation(
        runtime_bytes=sum(row.bytes or 0 for row in rows if row.runtime),
        dynamic=sum(row.runtime and row.bytes is None for row in rows),
        cost="measured" if any(row.time_us is not None for row in rows) else "estimated",
        target=target.name,
        conversions=rows,
        culprits=_culprits(kernels, rows),
        profile=joined,
        optimum=optimum and msgspec.convert(optimum, Optimum),
    )


def _row(flow: Flow, node: Node, verdict: Verdict, step: int | None, is_run: bool) -> Conversion:
    have, want, op = node.inputs[0].port, node.outputs[0], definition_of(node).name
    size = traffic(op, have, want)
    source = flow.sources.get(node.id) or flow.feed(node)
    edges = flow.through[node.id] or flow.edges["down"][node.id][:MAX_READERS]
    return Conversion(
        node=node.name,
        op=node.op,
        bytes=size,
        runtime=node.id in flow.at_run_time,
        pass_name=node.inserted_by or None,
        step=step,
        culprit=verdict.culprit.name,
        code=verdict.code,
        cause=re.sub("^the ", "The ", verdict.cause),
        evidence="recorded" if is_run and (step or not node.inserted_by) else "inferred",
        remedy=verdict.remedy,
        needed=verdict.needed,
        trial=verdict.offer and verdict.offer.trial,
        saving=verdict.offer and verdict.offer.saving,
        bytes_read=0 if size == 0 else have.physical.byte_size,
        bytes_written=0 if size == 0 else want.physical.byte_size,
        change=_change(node),
        tensor=shape_text(want.shape),
        source=_slot(flow.graph, source) if source else "",
        readers=[_slot(flow.graph, edge.reader) for edge in edges],
    )


def _change(node: Node) -> str:
    have, want = node.inputs[0].port.physical, node.outputs[0].physical
    if (op := definition_of(node).name) == "Cast":
        return f"{have.dtype or '?'} > {want.dtype or '?'}"
    if op == "Reshape":
        return f"{shape_text(have.shape)} > {shape_text(want.shape)}"
    return f"{have.format} > {want.format}"


def _slot(graph: Graph, slot: Ref) -> str:
    return f"{graph[slot.node].name}:{slot.index}"


def _culprits(kernels: Kernels, rows: list[Conversion]) -> list[Culprit]:
    culprits: dict[str, Culprit] = {}
    for row in rows:
        if row.culprit not in culprits:
            node = kernels.graph[row.culprit]
            culprits[row.culprit] = Culprit(node.name, node.op, kernels.evidence(node))
        total = culprits[row.culprit]
        total.conversions += 1
        total.bytes += (row.bytes or 0) if row.runtime else 0
        if row.time_us is not None:
            total.time_us = round((total.time_us or 0) + row.time_us, 3)
    return sorted(culprits.values(), key=lambda each: (-(each.time_us or 0), -each.bytes))
