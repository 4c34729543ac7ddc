"""Storing and reporting a run's steps while it goes on."""

import threading
import time
from collections.abc import Callable

from passlens.engine.records import encode
from passlens.engine.step import Step
from passlens.engine.trace import Summary
from passlens.io.traces.recorder import Backlog
from passlens_server.models import Progress, RunUpdate
from passlens_server.store.trace_writer import TraceWriter
from passlens_server.workers.child import report
from passlens_server.workers.forking import on_another_core

REPORT_SECONDS = 0.25
_MOST_SECONDS_APART = 1.0
_STEPS_WORTH_A_FORK = 1000


class Publisher:
    """Publishes from a thread, so that the steps before a slow or stuck pass can be read.

    Encoding a step takes over half as long as making it, so another core does that.
    """

    def __init__(
        self, writer: TraceWriter, summary: Summary, progress: Callable[[Summary], Progress]
    ) -> None:
        self._writer = writer
        self._summary = summary
        self._progress = progress
        self._reported = b""
        self._failure: Exception | None = None
        self._last: Backlog | None = None
        self._adding, self._publishing = threading.Lock(), threading.Lock()
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._keep_publishing)

    def __enter__(self) -> "Publisher":
        self._thread.start()
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        """Unless the run raised an error, finish the trace: its ending here, the rest beside."""
        try:
            if kind is None:
                with self._adding:
                    self._last = self._writer.take_backlog(is_last=True)
                self._stopping.set()
                self._writer.write_ending()
        finally:
            self._stopping.set()
            self._thread.join()
        if self._failure and kind is None:
            raise self._failure

    def add(self, step: Step) -> None:
        if self._failure:
            raise self._failure
        with self._adding:
            self._writer.add(step)

    def publish(self) -> bool:
        """Store and report the run so far. Returns False if it is a step ahead of the writer."""
        with self._publishing:
            with self._adding:
                news = self._news()
                if news is None or news == self._reported:
                    return news is not None
                backlog = self._writer.take_backlog()
            self._store(backlog)
            report(news)
            self._reported = news
        return True

    def _store(self, backlog: Backlog) -> None:
        if len(backlog.steps) >= _STEPS_WORTH_A_FORK:
            on_another_core(lambda: self._writer.write(backlog))
        else:
            self._writer.write(backlog)

    def _news(self) -> bytes | None:
        summary = self._summary
        if not summary.passes or summary.steps > len(self._writer):
            return None
        news = encode(RunUpdate(summary, self._progress(summary)))
        # The run has gone on meanwhile, but only forwards: what holds now held for `news`.
        is_written = summary.steps <= len(self._writer) and summary.status == "running"
        return news if is_written else None

    def _keep_publishing(self) -> None:
        """Each fork holds the run up a little, so a long run makes fewer."""
        started, pause = time.monotonic(), REPORT_SECONDS
        try:
            while not self._stopping.wait(pause):
                pause = max(REPORT_SECONDS, (time.monotonic() - started) / 8)
                pause = min(pause, _MOST_SECONDS_APART) if self.publish() else REPORT_SECONDS / 100
            if self._last:
                self._store(self._last)
        except Exception as error:
            self._failure = error
