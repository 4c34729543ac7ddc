"""What this process is busy with, for a terminal or a page to show.

Long work declares an activity, and a display asks for the current ones when it wants to draw.
So work that nobody watches pays nothing, and no callback has to be handed down to it.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple


class Activity(NamedTuple):
    label: str
    done: int = 0
    total: int = 0
    """0 if it is not known."""


_under_way: dict[object, Callable[[], Activity]] = {}


@contextmanager
def doing(what: str | Callable[[], Activity]) -> Iterator[None]:
    """Declare an activity for the length of a block. A function is called from another thread."""
    key = object()
    _under_way[key] = (lambda: Activity(what)) if isinstance(what, str) else what
    try:
        yield
    finally:
        del _under_way[key]


def current_activity() -> Activity:
    """All the activities as one: their labels from the outermost in, and the first known count."""
    found = [describe() for describe in _under_way.copy().values()]
    counted = next((each for each in found if each.total), Activity(""))
    return counted._replace(label=" · ".join(each.label for each in found if each.label))


@contextmanager
def repeating(action: Callable[[], None], seconds: float) -> Iterator[None]:
    """Call `action` from a thread, after each such interval, for the length of a block."""
    stopping = threading.Event()

    def repeat() -> None:
        while not stopping.wait(seconds):
            action()

    thread = threading.Thread(target=repeat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        thread.join()
