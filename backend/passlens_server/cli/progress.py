"""Showing on standard error what a command is busy with."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

from passlens.progress import Activity, current_activity, doing, repeating
from passlens_server.cli.output import printable

ShowProgress = Callable[[str, int, int], None]

LOG_SECONDS = 5.0
_BAR_WIDTH = 12
_one_display = threading.Lock()


@contextmanager
def progress_bar() -> Iterator[ShowProgress]:
    """Show the library's activities, and the caller's own: yields show(label, done, total).

    A terminal gets one line that is redrawn. A pipe or a file gets a line every few seconds.
    """
    own = Activity("")

    def show(label: str, done: int, total: int) -> None:
        nonlocal own
        own = Activity(label, done, total)

    is_outermost = not _one_display.locked()
    with doing(lambda: own), _display() if is_outermost else nullcontext():
        yield show


@contextmanager
def _display() -> Iterator[None]:
    started = time.monotonic()

    def status() -> Activity:
        label, done, total = current_activity()
        count = f" {done:,}/{total:,}" if total else ""
        text = f"{time.monotonic() - started:.0f} s{count} {printable(label or 'working')}"
        return Activity(text, done, total)

    with _one_display, (_redrawn if sys.stderr.isatty() else _logged)(status):
        yield


def _logged(status: Callable[[], Activity]) -> AbstractContextManager[object]:
    stream = sys.stderr

    def log() -> None:
        stream.write(f"progress: {status().label}\n")

    return repeating(log, LOG_SECONDS)


def _redrawn(status: Callable[[], Activity]) -> AbstractContextManager[object]:
    from rich.console import Console
    from rich.live import Live
    from rich.progress_bar import ProgressBar
    from rich.table import Column, Table
    from rich.text import Text

    def line() -> Table:
        text, done, total = status()
        columns = Column(width=_BAR_WIDTH), Column(ratio=1, no_wrap=True)
        row = Table.grid(*columns, padding=(0, 1), expand=True)
        row.add_row(ProgressBar(total or None, done), Text(text))
        return row

    console = Console(stderr=True)
    if console.is_dumb_terminal:
        return _logged(status)
    return Live(console=console, get_renderable=line, transient=True, redirect_stdout=False)
