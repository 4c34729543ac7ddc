"""Reporting on a search, which comes before its run has any step."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from passlens.engine.records import encode
from passlens.engine.settings import Settings
from passlens.engine.trace import Summary
from passlens.progress import current_activity, repeating
from passlens_server.jobs.publishing import REPORT_SECONDS
from passlens_server.models import Progress, RunUpdate
from passlens_server.workers.child import report


@contextmanager
def reporting_search(settings: Settings) -> Iterator[Callable[[str], None]]:
    """Yield a function that names the search's next stage. What it does there is reported too."""
    summary, stages, lock = Summary("running", settings=settings), ["reading"], threading.Lock()

    def publish() -> None:
        with lock:
            progress = Progress(len(stages) - 1, 0, stages[-1], current_activity().label)
            report(encode(RunUpdate(summary, progress)))

    def tell(stage: str) -> None:
        stages.append(stage)
        publish()

    with repeating(publish, REPORT_SECONDS):
        yield tell
