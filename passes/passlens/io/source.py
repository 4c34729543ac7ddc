"""A file about to be read, and its text however it was saved."""

import codecs
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TextIO

from passlens.errors import ReadError

_HEAD_BYTES = 1 << 16
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


@dataclass(frozen=True)
class Source:
    path: Path
    name: str
    """What the user calls the file."""
    folder: Path | None = None
    """Where the files that it refers to may be read from. None, as for an upload, forbids it."""

    @cached_property
    def head(self) -> bytes:
        with self.path.open("rb") as file:
            return file.read(_HEAD_BYTES)

    @cached_property
    def head_text(self) -> str:
        """The start of the file as text; empty if it is binary."""
        text = self.head.decode(encoding_of(self.head), errors="replace")
        return "" if "\0" in text else text.replace("\r\n", "\n").replace("\r", "\n")

    def text(self) -> str:
        return decode_text(self.path.read_bytes())

    def open_text(self) -> TextIO:
        """For streaming. Bytes that are not text come out as U+FFFD."""
        return self.path.open(encoding=encoding_of(self.head), errors="replace")


def encoding_of(head: bytes) -> str:
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding
    # Without a mark, UTF-16 shows in the zero half of each ASCII character.
    even, odd = head[0:8:2], head[1:8:2]
    if len(odd) == 4 and all(even) and not any(odd):
        return "utf-16-le"
    if len(odd) == 4 and all(odd) and not any(even):
        return "utf-16-be"
    return "utf-8-sig"


def decode_text(data: bytes) -> str:
    """Text with `\\n` line ends, from UTF-8, UTF-16 or UTF-32."""
    encoding = encoding_of(data)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data[: error.start].decode(encoding, errors="replace").count("\n") + 1
        raise ReadError("the text is not UTF-8; save the file as UTF-8", line=line) from None
    return text.replace("\r\n", "\n").replace("\r", "\n")
