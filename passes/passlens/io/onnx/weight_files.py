"""Finding the files that an ONNX model's external data refers to."""

import secrets
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from passlens.errors import ReadError
from passlens.ir import Notice

_BLOCK = 1 << 22


class Extent(NamedTuple):
    """The bytes of one tensor."""

    path: Path
    offset: int
    length: int

    def read(self) -> bytes:
        return b"".join(self.blocks(self.length))

    def blocks(self, size: int = _BLOCK) -> Iterator[bytes]:
        with self.path.open("rb") as file:
            file.seek(self.offset)
            for done in range(0, self.length, size or 1):
                yield file.read(min(size, self.length - done))


class _File(NamedTuple):
    path: Path
    size: int
    changed: int

    @classmethod
    def at(cls, path: Path) -> "_File":
        status = path.stat()
        return cls(path, status.st_size, status.st_mtime_ns)


class WeightFiles:
    """A location leads to one of the files `beside` the model, or into its `folder`, or nowhere."""

    def __init__(self, folder: Path | None = None, beside: Mapping[str, Path] = {}) -> None:
        self.warnings: list[Notice] = []
        self._folder, self._beside = folder, beside
        self._files: dict[str, _File | None] = {}

    @property
    def found(self) -> set[Path]:
        """The files that the model has referred to."""
        return {file.path for file in self._files.values() if file}

    def location_for(self, path: Path) -> str:
        """Make up a location that leads to `path`, and that no model can know."""
        location = secrets.token_hex(16)
        self._files[location] = _File.at(path)
        return location

    def extent(self, location: str, offset: int, length: int | None) -> Extent | None:
        """None, with a warning, if the bytes are not all there. Without `length`, up to the end."""
        if location not in self._files:
            self._files[location] = self._find(location)
        if (file := self._files[location]) is None or not file.path.exists():
            return None
        if _File.at(file.path) != file:
            # The offsets of the model that was read would now give other weights.
            raise ReadError(
                "it changed after the model was read; read the model again", file=location
            )
        length = file.size - offset if length is None else length
        if min(offset, length) >= 0 and offset + length <= file.size:
            return Extent(file.path, offset, length)
        self._warn(location, "is shorter than the model says")
        return None

    def _find(self, location: str) -> _File | None:
        relative = PurePosixPath(location.replace("\\", "/"))
        if self._folder is None:
            if path := self._beside.get(str(relative)):
                return _File.at(path)
            self._warn(location, "did not come with the model")
            return None
        folder = self._folder.resolve()
        path = folder / relative
        try:
            if relative.is_absolute() or ".." in relative.parts or path.resolve() != path:
                self._warn(location, "is a link or lies outside the model's folder")
            elif not path.is_relative_to(folder) or not path.is_file():
                self._warn(location, "is missing")
            else:
                return _File.at(path)
        except (OSError, ValueError, RuntimeError):
            self._warn(location, "cannot be opened")
        return None

    def _warn(self, location: str, trouble: str) -> None:
        message = f"The weight file '{location}' {trouble}; the graph was read without its values."
        if (notice := Notice("missing-weights", message)) not in self.warnings[-1:]:
            self.warnings.append(notice)
