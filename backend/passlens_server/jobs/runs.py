"""Running passes on a stored graph, and storing the trace as it grows."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from passlens.api import resolve_settings, start
from passlens.engine.records import encode
from passlens.engine.run import Run
from passlens.engine.settings import Settings
from passlens.engine.trace import Summary
from passlens.ir import Graph
from passlens.options import JsonOptions, options_of
from passlens.plugins import has_plugins
from passlens.progress import current_activity
from passlens_server import limits
from passlens_server.jobs.graphs import open_graph
from passlens_server.models import Progress, RunUpdate
from passlens_server.store.trace_folder import TraceFolder
from passlens_server.store.trace_writer import TraceWriter
from passlens_server.workers.child import report
from passlens_server.workers.deadline import deadline
from passlens_server.workers.extensions import require_extensions

REPORT_SECONDS = 0.25
_MOST_SECONDS_APART = 1.0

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
    with _Reporter(writer, run.trace.summary, progress) as reporter:
        for step in run:
            if step.index > max_steps:
                limits.RUN_STEPS.check(step.index)
            with reporter.lock:
                writer.add(step)
            if step.index == max_steps:
                reporter.publish()
    writer.finish()
    return run.trace.summary


class _Reporter:
    """Publishes from a thread, so that the steps before a slow or stuck pass can be read."""

    def __init__(
        self, writer: TraceWriter, summary: Summary, progress: Callable[[Summary], Progress]
    ) -> None:
        self.lock = threading.Lock()
        self._writer = writer
        self._summary = summary
        self._progress = progress
        self._reported = b""
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._keep_publishing)

    def __enter__(self) -> "_Reporter":
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        self._thread.join()

    def publish(self) -> bool:
        """Report the run's progress. Returns False if the run is a step ahead of the writer."""
        summary = self._summary
        with self.lock:
            if not summary.passes or summary.steps > len(self._writer):
                return False
            news = encode(RunUpdate(summary, self._progress(summary)))
            # The run has gone on meanwhile, but only forwards: what holds now held for `news`.
            if summary.steps > len(self._writer) or summary.status != "running":
                return False
            if news != self._reported:
                self._writer.flush()
                report(news)
                self._reported = news
        return True

    def _keep_publishing(self) -> None:
        """Each report holds the run up while it is stored, so a long run makes fewer."""
        started, pause = time.monotonic(), REPORT_SECONDS
        while not self._stopping.wait(pause):
            pause = min(max(REPORT_SECONDS, (time.monotonic() - started) / 8), _MOST_SECONDS_APART)
            with suppress(OSError):  # the run will get the same error, and report it
                if not self.publish():
                    pause = REPORT_SECONDS / 100
