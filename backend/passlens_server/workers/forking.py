"""Forking, which PassLens does on Linux only."""

import ctypes
import os
import signal
import sys
from collections.abc import Callable

CAN_FORK = sys.platform == "linux"

_PR_SET_PDEATHSIG = 1


def die_with_parent() -> None:
    """Have Linux kill this process when its parent ends, even inside native code."""
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


def on_another_core(work: Callable[[], None]) -> None:
    """Wait while a fork does the work, so that this process's other threads run at full speed.

    The work must change only files. If the fork fails, it is done again here, and raises its error.
    """
    if not (CAN_FORK and _succeeds_in_fork(work)):
        work()


def _succeeds_in_fork(work: Callable[[], None]) -> bool:
    try:
        if child := os.fork():
            return os.waitpid(child, 0)[1] == 0
    except OSError:
        return False
    try:
        die_with_parent()
        work()
        os._exit(0)
    finally:
        os._exit(1)
