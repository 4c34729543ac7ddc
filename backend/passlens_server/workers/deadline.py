"""Interrupting Python code that takes too long, so that the error can say where it was."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

from passlens.limits import Limit
from passlens_server.problems import OutOfTime


@contextmanager
def deadline(seconds: Limit) -> Iterator[None]:
    """Raises `OutOfTime` in the main thread. What it cannot stop, the server kills soon after."""
    if not hasattr(signal, "SIGALRM"):
        yield
        return

    def expire(*_: object) -> None:
        raise OutOfTime(
            f"it needed more than {seconds.value:,} {seconds.unit}; "
            f"the limit is set by {seconds.variable}"
        )

    signal.signal(signal.SIGALRM, expire)
    signal.alarm(min(seconds.value, 2**31 - 1))
    try:
        yield
    finally:
        signal.alarm(0)
