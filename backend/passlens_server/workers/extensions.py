"""The operator's plug-ins and kernel tables. Only workers load them, never the server itself."""

from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from passlens.errors import PassLensError
from passlens.options import read_target
from passlens.plugins import load_plugins
from passlens_server import limits
from passlens_server.problems import OutOfTime
from passlens_server.workers.deadline import deadline

Fingerprint = tuple[tuple[int, int] | None, ...]


class Extensions(Struct, frozen=True):
    """Paths from the command line. No request can add one."""

    plugins: tuple[Path, ...] = ()
    targets: tuple[Path, ...] = ()

    def fingerprint(self) -> Fingerprint:
        """Return a value that changes whenever one of the files does."""
        return tuple(map(_stamp, (*self.plugins, *self.targets)))


_missing: list[Extensions] = []


def load_extensions(extensions: Extensions) -> None:
    """Load the extensions, ignoring errors: uploads and stored steps do not need them."""
    _missing.append(extensions)
    with suppress(PassLensError, OutOfTime):
        require_extensions()


def require_extensions() -> None:
    """Load the extensions that are still missing, and raise the error if one fails."""
    for extensions in _missing:
        for path in extensions.targets:
            read_target(path)
        with deadline(limits.PLUGIN_SECONDS):
            load_plugins(extensions.plugins)
    _missing.clear()


def _stamp(path: Path) -> tuple[int, int] | None:
    with suppress(OSError):
        status = path.stat()
        return status.st_mtime_ns, status.st_size
    return None
