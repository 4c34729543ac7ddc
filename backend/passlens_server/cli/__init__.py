"""The `passlens` command. Nothing large is imported here, so that an early Ctrl-C is caught too."""

import gc
import signal
import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from typer import Typer

CANCELLED = 128 + signal.SIGINT
_OBJECTS_PER_COLLECTION = 200_000
"""Nearly all that a command makes lives until it ends. Python's 700 would scan it many times."""

_kept: list[object] = []


def keep_until_exit(large: object) -> None:
    """Leave an object for the system to reclaim: to scan or free a long trace takes time."""
    _kept.append(large)
    gc.freeze()


def build_app() -> "Typer":
    from passlens_server.cli.app import with_commands

    return with_commands()


def main() -> None:
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    try:
        from passlens_server.cli.app import run_command

        run_command()
    except BaseException as error:
        if not _follows_ctrl_c(error):
            raise
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        print("cancelled", file=sys.stderr)
        sys.exit(CANCELLED)
    finally:
        # At exit Python neither scans what is frozen, nor frees a frozen list that holds itself.
        _kept.append(_kept)
        gc.freeze()


def _follows_ctrl_c(error: BaseException | None) -> bool:
    """Typer turns `KeyboardInterrupt` into an exit, and an import may wrap it in another error."""
    while error and not isinstance(error, KeyboardInterrupt):
        error = error.__context__
    return error is not None
