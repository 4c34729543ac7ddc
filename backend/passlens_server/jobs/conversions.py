"""Explaining the conversions of a stored graph or run, and resolving a what-if's settings."""

from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from passlens.analysis.explain import (
    Explanation,
    Profile,
    compare,
    explain_profile,
    read_profile,
    to_csv,
)
from passlens.api import apply_what_if
from passlens.engine.records import encode
from passlens.engine.settings import Settings
from passlens.engine.trace import Summary
from passlens.explaining import Addition, Origin, baseline_settings, explain_graph, steps_that_made
from passlens.io.reading import collector_paused
from passlens.options import JsonOptions
from passlens.targets import load_target
from passlens_server.jobs.graphs import open_graph
from passlens_server.store.trace_folder import TraceFolder
from passlens_server.workers.extensions import require_extensions

Form = Literal["json", "csv"]


class Subject(Struct):
    """A graph's folder, or a run's with its summary and its graph's folder."""

    folder: Path
    step: int = 0
    summary: Summary | None = None
    graph_folder: Path | None = None


class ProfileFile(Struct):
    path: Path
    name: str


class WhatIf(Struct):
    baseline: Settings
    changed: Settings


class _Identified(Struct, gc=False):
    id: int
    inserted_by: str = ""


class _Edit(Struct, gc=False):
    kind: str
    node: _Identified | None = None
    origins: tuple[int, ...] = ()


class _Step(Struct, gc=False):
    index: int
    edits: list[_Edit]
    pass_name: str = msgspec.field(name="pass")


def explain(subject: Subject, target: str | None, file: ProfileFile | None, form: Form) -> bytes:
    profile = read_profile(file.path, file.name) if file else None
    explanation = _explanation(subject, target, profile, what_ifs=True)
    return to_csv(explanation) if form == "csv" else encode(explanation)


def explain_alone(file: ProfileFile, form: Form) -> bytes:
    explanation = explain_profile(read_profile(file.path, file.name))
    return to_csv(explanation) if form == "csv" else encode(explanation)


def compare_runs(before: Subject, after: Subject) -> bytes:
    return encode(compare(_explanation(before), _explanation(after)))


def resolve_what_if(
    subject: Subject, options: JsonOptions, fork_step: int | None, baseline: Settings | None
) -> WhatIf:
    """Make the settings of a what-if, and of its baseline if none is given."""
    require_extensions()
    graph = TraceFolder(subject.folder).graph_at(subject.step)
    baseline = baseline or baseline_settings(graph)
    return WhatIf(baseline, apply_what_if(graph, baseline, fork_step, **options))


def _explanation(
    subject: Subject,
    target_name: str | None = None,
    profile: Profile | None = None,
    what_ifs: bool = False,
) -> Explanation:
    trace, target = TraceFolder(subject.folder), load_target(target_name) if target_name else None
    with collector_paused():
        graph, origin = trace.graph_at(subject.step), origin_of(subject, trace)
        return explain_graph(graph, origin, target=target, profile=profile, what_ifs=what_ifs)


def origin_of(subject: Subject, trace: TraceFolder) -> Origin | None:
    if subject.summary is None:
        return None
    return Origin(
        subject.summary,
        _added_at(trace, subject.step, subject.summary),
        lambda: open_graph(subject.graph_folder or subject.folder),
        is_last=subject.step == subject.summary.steps,
        graph_at=trace.graph_at,
    )


def _added_at(trace: TraceFolder, last: int, summary: Summary) -> dict[int, int]:
    decode = msgspec.json.Decoder(_Step).decode
    steps = (decode(line) for line in trace.steps.lines(0, last) if b'"add"' in line)
    additions = (
        Addition(edit.node.id, edit.node.inserted_by, edit.origins, step.index, step.pass_name)
        for step in steps
        for edit in step.edits
        if edit.kind == "add" and edit.node
    )
    return steps_that_made(additions, summary)
