"""The weights that passes computed, kept in a graph's folder for all its runs."""

from pathlib import Path

from passlens_server.store.files import share, write_whole

_PREFIX = "weight-"


class WeightFolder:
    """The `ByteStore` of a stored graph."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def get(self, digest: str, /) -> bytes | None:
        path = self._folder / (_PREFIX + digest)
        return path.read_bytes() if path.exists() else None

    def __setitem__(self, digest: str, data: bytes, /) -> None:
        if not (path := self._folder / (_PREFIX + digest)).exists():
            write_whole(path, data)

    def share_with(self, folder: Path) -> None:
        for path in self._folder.glob(f"{_PREFIX}*"):
            share(path, folder / path.name)
