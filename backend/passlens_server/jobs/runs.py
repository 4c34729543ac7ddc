"""Running passes on a stored graph."""

import time
from pathlib import Path
from typing import Any

from passlens.api import resolve_settings, start
from passlens.engine.settings import Settings
from passlens.engine.trace import Summary
from passlens_server import limits
from passlens_server.jobs.graphs import open_graph
from passlens_server.models import Progress, RunUpdate
from passlens_server.store.trace_folder import TraceFolder
from passlens_server.store.trace_writer import TraceWriter
from passlens_server.workers.child import report

REPORT_SECONDS = 0.25


def settle(graph_folder: Path, options: dict[str, Any]) -> Settings:
    """Check what a client asked for against the graph, and fill in the defaults."""
    return resolve_settings(open_graph(graph_folder), **options)


def execute(graph_folder: Path, run_folder: Path, settings: Settings) -> Summary:
    run = start(open_graph(graph_folder), settings)
    summary = run.trace.summary
    writer = TraceWriter(TraceFolder(run_folder), run.trace)
    max_steps, report_at = limits.RUN_STEPS.value, 0.0
    for step in run:
        if step.index > max_steps:
            limits.RUN_STEPS.check(step.index)
        writer.add(step)
        if not step.failed and (time.monotonic() > report_at or step.index == max_steps):
            writer.flush()
            done, label = len(summary.passes) - 1, summary.passes[-1].name
            report(RunUpdate(summary, Progress(done, len(settings.passes), label)))
            report_at = time.monotonic() + REPORT_SECONDS
    writer.checkpoint()
    writer.flush()
    return summary
