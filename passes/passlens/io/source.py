"""A file about to be read, and its text however it was saved."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from io import BytesIO
from pathlib import Path
from typing import Protocol, TextIO

from passlens.io.text import BLOCK, decode, encoding_of, is_undecoded, readable_name
from passlens.ir import Graph, Notice


def files_beside(name: str, files: Iterable[tuple[str, Path]]) -> dict[str, Path]:
    """Return the other files in or under the folder of `name`, by their names relative to it."""
    folder = name[: name.rfind("/") + 1]
    inside = ((other, path) for other, path in files if other.startswith(folder) and other != name)
    return {other.removeprefix(folder): path for other, path in inside}


@dataclass
class Source:
    path: Path
    name: str
    """What the user calls the file."""
    folder: Path | None = None
    """Where the files that it refers to may be read from. None allows only those `beside`."""
    is_name_guessed: bool = False
    """Whether the name was not UTF-8."""
    beside: Mapping[str, Path] = field(default_factory=dict)
    """The files that came in the same upload or archive, by their names relative to this one."""
    is_kept: bool = False
    """Whether the file stays as it is while its graph is in use, so that weights can stay in it."""
    warnings: list[Notice] = field(default_factory=list, init=False)
    """About the encoding, once the text has been read."""

    def __post_init__(self) -> None:
        self.is_name_guessed |= is_undecoded(self.name)
        self.name = readable_name(self.name)

    @cached_property
    def head(self) -> bytes:
        with self.path.open("rb") as file:
            return file.read(BLOCK)

    @cached_property
    def head_text(self) -> str:
        """The start of the file as text, up to any zeros that a crash left; empty if binary."""
        encoding = encoding_of(BytesIO(self.head))
        if encoding.name is None:
            return ""
        text = encoding.reader(BytesIO(self.head)).read().rstrip("\0")
        return "" if "\0" in text else text

    def text(self) -> str:
        text, self.warnings = decode(self.path.read_bytes())
        return text

    @contextmanager
    def open_text(self) -> Iterator[TextIO]:
        """Open the file for streaming. Bytes that are not text come out as U+FFFD."""
        with self.path.open("rb") as file:
            encoding = encoding_of(file)
            self.warnings = encoding.warnings
            file.seek(0)
            with encoding.reader(file) as text:
                yield text


class Reader(Protocol):
    """What a reader's module provides."""

    FORMAT: str

    def recognizes(self, source: Source) -> bool: ...

    def read(self, source: Source) -> Graph: ...
