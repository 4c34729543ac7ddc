"""Running passes on a stored graph, and storing the trace as it grows."""

from collections.abc import Callable
from pathlib import Path

from passlens.api import resolve_settings, start
from passlens.engine.run import Run
from passlens.engine.settings import Settings
from passlens.engine.trace import Summary
from passlens.ir import Graph
from passlens.options import JsonOptions, options_of
from passlens.plugins import has_plugins
from passlens.progress import current_activity
from passlens_server import limits
from passlens_server.jobs.graphs import open_graph
from passlens_server.jobs.publishing import Publisher
from passlens_server.models import Progress
from passlens_server.store.trace_folder import TraceFolder
from passlens_server.store.trace_writer import TraceWriter
from passlens_server.workers.child import free_later
from passlens_server.workers.deadline import deadline
from passlens_server.workers.extensions import require_extensions

_opened: dict[Path, Graph] = {}
"""The graph whose options this worker checked last. It usually gets that run next."""


def resolve_options(graph_folder: Path, options: JsonOptions) -> Settings:
    """Check what a client asked for against the graph, and fill in the defaults."""
    require_extensions()
    _opened.clear()
    graph = _opened[graph_folder] = open_graph(graph_folder)
    return resolve_settings(graph, **options)


def run_options(settings: Settings) -> JsonOptions:
    """Find a run's options. Only a worker knows the plug-ins' roles and pipelines."""
    return options_of(settings)


def pass_progress(summary: Summary) -> Progress:
    total = max(len(summary.settings.passes), len(summary.passes))
    return Progress(
        len(summary.passes) - 1, total, summary.passes[-1].name, current_activity().label
    )


def execute(graph_folder: Path, run_folder: Path, settings: Settings) -> Summary:
    require_extensions()
    with deadline(limits.RUN_SECONDS):
        graph = _opened.pop(graph_folder, None) or open_graph(graph_folder)
        return record(start(graph, settings), run_folder, pass_progress)


def record(run: Run, folder: Path, progress: Callable[[Summary], Progress]) -> Summary:
    """Finish a run, storing and reporting its steps on the way."""
    writer = TraceWriter(TraceFolder(folder), run.trace, is_built_in=not has_plugins())
    max_steps = limits.RUN_STEPS.value
    with Publisher(writer, run.trace, progress) as publisher:
        for step in run:
            if step.index > max_steps:
                limits.RUN_STEPS.check(step.index)
            if publisher.failure:
                raise publisher.failure
            publisher.yielded = step.index
            if step.index == max_steps:
                publisher.publish()
    free_later(run)
    return run.trace.summary
