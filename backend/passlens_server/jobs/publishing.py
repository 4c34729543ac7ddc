"""Storing and reporting a run's steps while it goes on."""

import threading
import time
from collections.abc import Callable

from passlens.engine.records import encode
from passlens.engine.trace import Summary, Trace
from passlens.io.traces.recorder import Backlog
from passlens_server.models import Progress, RunUpdate
from passlens_server.store.trace_writer import TraceWriter
from passlens_server.workers.child import report
from passlens_server.workers.forking import on_another_core

REPORT_SECONDS = 0.25
_MOST_SECONDS_APART = 1.25
_STEPS_WORTH_A_FORK = 1000


class Publisher:
    """Publishes from a thread, so that the steps before a slow or stuck pass can be read.

    Encoding a step takes over half as long as making it, so another core does that.
    """

    def __init__(
        self, writer: TraceWriter, trace: Trace, progress: Callable[[Summary], Progress]
    ) -> None:
        self.yielded = 0
        """The run's last step, to be set by whoever drives it. The summary is whole only then."""
        self.failure: Exception | None = None
        """What stopped the thread. The run should stop too."""
        self._writer = writer
        self._trace = trace
        self._progress = progress
        self._reported = b""
        self._last: Backlog | None = None
        self._taking, self._publishing = threading.Lock(), threading.Lock()
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._keep_publishing)

    def __enter__(self) -> "Publisher":
        self._thread.start()
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        """Unless the run raised an error, finish the trace: its ending here, the rest beside."""
        try:
            if kind is None:
                with self._taking:
                    self._last = self._backlog(self.yielded, is_last=True)
                self._stopping.set()
                self._writer.write_ending()
        finally:
            self._stopping.set()
            self._thread.join()
        if self.failure and kind is None:
            raise self.failure

    def publish(self) -> bool:
        """Store and report the run so far. Returns False if it is just recording a step."""
        summary = self._trace.summary
        if not summary.passes:
            return False
        with self._publishing:
            with self._taking:
                steps = self.yielded
                news = encode(RunUpdate(summary, self._progress(summary)))
                # The run may have gone on, but only forwards: what holds now held for `news`.
                if summary.steps > steps or summary.status != "running":
                    return False
                if news == self._reported:
                    return True
                backlog = self._backlog(steps)
            self._store(backlog)
            report(news)
            self._reported = news
        return True

    def _backlog(self, steps: int, *, is_last: bool = False) -> Backlog:
        for step in self._trace.steps[len(self._writer) : steps]:
            self._writer.add(step)
        return self._writer.take_backlog(is_last=is_last)

    def _store(self, backlog: Backlog) -> None:
        if len(backlog.steps) >= _STEPS_WORTH_A_FORK:
            on_another_core(lambda: self._writer.write(backlog))
        else:
            self._writer.write(backlog)

    def _keep_publishing(self) -> None:
        """Each fork holds the run up a little, so a long run makes fewer."""
        started, pause = time.monotonic(), REPORT_SECONDS
        try:
            while not self._stopping.wait(pause):
                now = time.monotonic()
                due = now + min(max(REPORT_SECONDS, (now - started) / 4), _MOST_SECONDS_APART)
                pause = due - time.monotonic() if self.publish() else REPORT_SECONDS / 100
            if self._last:
                self._store(self._last)
        except Exception as error:
            self.failure = error
