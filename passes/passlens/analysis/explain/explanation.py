"""Putting the costs and causes of a graph's conversions together, most expensive first."""

import re
from collections.abc import Mapping

import msgspec

from passlens.analysis.explain.basis import Basis
from passlens.analysis.explain.causes import diagnose_all
from passlens.analysis.explain.context import AnalysisContext, Diagnosis
from passlens.analysis.explain.demands import Kernels
from passlens.analysis.explain.flow import MAX_READERS, Flow
from passlens.analysis.explain.groups import culprit_totals, group_repeats
from passlens.analysis.explain.kernel_changes import KernelChanges
from passlens.analysis.explain.profile import join
from passlens.analysis.explain.remedies import Remedies
from passlens.analysis.explain.report import Conversion, Culprit, Explanation, Optimum, Unknown
from passlens.analysis.explain.unsupported import can_compile, find_unsupported
from passlens.analysis.explain.what_if_runs import WhatIfRunner
from passlens.analysis.profiles import Profile
from passlens.analysis.profiles.calibration import fit_speeds
from passlens.conversions.agreement import Mode, mismatch
from passlens.conversions.cost import traffic
from passlens.conversions.kinds import FREE_OPS, is_compiled, is_kernel
from passlens.conversions.times import estimated_us, model_bytes
from passlens.engine.pass_roles import has_role, unregistered
from passlens.engine.roles import Role
from passlens.engine.settings import Settings
from passlens.engine.trace import Summary
from passlens.ir import Graph, Node, Ref
from passlens.ir.shapes import shape_text
from passlens.ops import definition_of
from passlens.progress import doing
from passlens.targets import Target, load_target
from passlens.targets.loader import nearest_target, target_names


def build_explanation(
    graph: Graph,
    summary: Summary | None = None,
    added_at: Mapping[int, int] | None = None,
    *,
    is_last: bool = True,
    runner: WhatIfRunner | None = None,
    target: Target | None = None,
    profile: Profile | None = None,
) -> Explanation:
    """Explain a graph. `summary` is that of its trace, and `added_at` gives steps by node id.

    A what-if changes a run's result, so only its last graph gets what-ifs and the optimum.
    """
    settings = summary.settings if summary else Settings()
    # A trace from elsewhere may name a target that is not known here.
    knows_target = bool(settings.passes) and settings.target in target_names()
    is_recorded = knows_target and _knows_selection(settings)
    if target is None:
        chip = str(graph.attrs.get("soc_version", ""))
        target = load_target(settings.target) if knows_target else nearest_target(chip)
    flow, kernels = Flow(graph), Kernels(graph, target, settings)
    is_whole = is_last and (summary is None or summary.status == "done")
    is_prediction = is_whole and has_role(settings.passes, Role.SELECTS_KERNELS)
    unsupported = find_unsupported(flow, kernels, is_prediction)
    runner = runner if is_whole and can_compile(unsupported) else None
    changes = KernelChanges(flow, kernels, runner.settings.passes if runner else ())
    context = AnalysisContext(flow, kernels, changes)
    with doing("finding the culprits"):
        diagnoses = diagnose_all(context)
    rows = [
        _row(flow, node, diagnoses[node.id], (added_at or {}).get(node.id), is_recorded)
        for node in flow.conversions
    ]
    basis = Basis(flow, kernels, is_prediction=bool(settings.passes))
    for row in rows:
        row.basis = basis.of(graph[row.node], graph[row.culprit])
    joined = join(profile, graph, {row.node for row in rows}) if profile else None
    if joined:
        for row in rows:
            row.time_us = joined.times.get(row.node)
    rows.sort(key=lambda row: (-(row.time_us or 0), not row.runtime, -(row.bytes or 0)))
    groups = group_repeats(graph, rows)
    Remedies(context, diagnoses, runner).fill_in(rows, groups)
    speeds = {**target.speeds, **(fit_speeds(profile.tasks, profile.name) if profile else {})}
    at_run_time, whole = [row for row in rows if row.runtime], model_bytes(graph)
    for row in at_run_time:
        row.share = round(row.bytes / whole, 6) if whole and row.bytes is not None else None
        row.estimated_us = estimated_us([graph[row.node]], speeds)
    size = sum(row.bytes or 0 for row in at_run_time)
    optimum = summary.results.get("optimum") if summary and is_whole else None
    dynamic = sum(row.bytes is None for row in at_run_time)
    timed = [graph[row.node] for row in at_run_time]
    unknown: Unknown | None = "dynamic" if dynamic else None
    if not _is_planned(flow, settings, is_whole):
        unknown = "not-planned"
    elif not can_compile(unsupported):
        unknown = "cannot-compile"
    return Explanation(
        unsupported=unsupported,
        compiles=can_compile(unsupported),
        runtime_bytes=size,
        total_bytes=None if unknown else size,
        unknown=unknown,
        model_bytes=whole,
        share=round(size / whole, 4) if whole and (size or not unknown) else None,
        estimated_us=estimated_us(timed, speeds) if timed or not unknown else None,
        calibration="; ".join(dict.fromkeys(speed.source for speed in speeds.values())) or None,
        dynamic=dynamic,
        cost="measured" if any(row.time_us is not None for row in rows) else "estimated",
        target=target.name,
        conversions=rows,
        culprits=culprit_totals(rows, lambda name: _culprit(graph[name], basis)),
        groups=groups,
        profile=joined,
        optimum=optimum and msgspec.convert(optimum, Optimum),
    )


def _is_planned(flow: Flow, settings: Settings, is_whole: bool) -> bool:
    """Whether a compiler has put its conversions into the graph, even if it needed none."""
    if is_whole and has_role(settings.passes, Role.INSERTS_CONVERSIONS):
        return is_compiled(flow.graph) or has_role(settings.passes, Role.SELECTS_KERNELS)
    if flow.sources:
        return True
    # An input that is handed over in a packed format is no sign of a compile.
    kernels = [node for node in flow.ops if is_kernel(node)]
    if not any(port.device for node in kernels for port in node.ports):
        return False
    edges = (edge for node in flow.ops for edge in flow.edges["up"][node.id])
    return not any(mismatch(edge.have, edge.want, Mode.LAYOUT) for edge in edges)


def _knows_selection(settings: Settings) -> bool:
    """False if the kernels may have been chosen by a plug-in's pass that is not loaded here."""
    return has_role(settings.passes, Role.SELECTS_KERNELS) or not unregistered(settings.passes)


def _row(
    flow: Flow, node: Node, diagnosis: Diagnosis, step: int | None, is_recorded: bool
) -> Conversion:
    culprit, wording, _ = diagnosis
    before, after = _sides(node)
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
        culprit=culprit.name,
        code=wording.code.value,
        cause=re.sub("^the ", "The ", wording.cause),
        evidence="recorded" if is_recorded and (step or not node.inserted_by) else "inferred",
        remedy=wording.remedy,
        needed=wording.needed,
        trial=None,
        saving=None,
        bytes_read=0 if size == 0 else have.physical.byte_size,
        bytes_written=0 if size == 0 else want.physical.byte_size,
        change=f"{before} > {after}",
        before=before,
        after=after,
        tensor=shape_text(want.shape),
        source=_slot(flow.graph, source) if source else "",
        readers=[_slot(flow.graph, edge.reader) for edge in edges],
    )


def _sides(node: Node) -> tuple[str, str]:
    """What the conversion changes, before and after: the dtype, the shape or the format."""
    have, want = node.inputs[0].port.physical, node.outputs[0].physical
    if (op := definition_of(node).name) == "Cast":
        return have.dtype or "?", want.dtype or "?"
    if op in FREE_OPS and op != "ReFormat":
        return shape_text(have.shape), shape_text(want.shape)
    if have.dtype is None and have.shape is None and have.format == want.format:
        return "?", "?"
    return have.format, want.format


def _slot(graph: Graph, slot: Ref) -> str:
    return f"{graph[slot.node].name}:{slot.index}"


def _culprit(node: Node, basis: Basis) -> Culprit:
    return Culprit(node.name, node.op, basis.row_evidence(node) if is_kernel(node) else None)
