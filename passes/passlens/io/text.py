"""Turning bytes into text. `chardet` names the encoding, for every reader."""

import os
from collections.abc import Sequence
from io import BytesIO, TextIOWrapper
from typing import BinaryIO, NamedTuple, TextIO

from passlens.errors import ReadError
from passlens.ir import Notice

ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "gb18030")
"""GB18030 includes GBK. With more candidates, a few Chinese names look like any of them."""

BLOCK = 1 << 16
_CERTAIN = 0.8
"""chardet's confidence is at least this for a byte-order mark and for valid UTF-8."""
_PRINTABLE = bytes(range(32, 127)) + b"\t\n\r"
_NO_DECLARATIONS = bytes.maketrans(b"<#", b"  ")
"""chardet would trust `<meta charset=...>` or `# coding: ...`, even within a node's name."""

GUESSED_NAME = Notice(
    "guessed-encoding", "A file's name is not UTF-8. Its encoding is a guess, most likely GBK."
)


class Encoding(NamedTuple):
    name: str | None
    """None for bytes that are not text."""
    is_certain: bool

    @property
    def warnings(self) -> list[Notice]:
        message = (
            f"The text's encoding is not certain. It was read as {str(self.name).upper()}; "
            "if names look wrong, save the file as UTF-8."
        )
        return [] if self.is_certain else [Notice("guessed-encoding", message)]

    def reader(self, file: BinaryIO, errors: str = "replace") -> TextIO:
        """Wrap `file` to give text with `\\n` line ends. By default, bad bytes become U+FFFD."""
        if self.name is None:
            raise ReadError("this is not a text file")
        return TextIOWrapper(file, self.name, errors)


class Text(NamedTuple):
    text: str
    warnings: list[Notice]


def encoding_of(file: BinaryIO, candidates: Sequence[str] | None = ENCODINGS) -> Encoding:
    """Detect a file's encoding, in constant memory. With no `candidates`, it may be any."""
    import chardet  # here, so that a command which reads no file starts sooner

    sample = _sample(file).translate(_NO_DECLARATIONS if candidates else None)
    found = chardet.detect(
        sample,
        include_encodings=candidates,
        no_match_encoding="gb18030",
        empty_input_encoding="utf-8",
    )
    return Encoding(found["encoding"], not sample or found["confidence"] >= _CERTAIN)


def decode(data: bytes, candidates: Sequence[str] | None = ENCODINGS) -> Text:
    """Decode a whole file. Raises `ReadError` at the first byte that does not fit."""
    encoding = encoding_of(BytesIO(data), candidates)
    try:
        return Text(encoding.reader(BytesIO(data), "strict").read(), encoding.warnings)
    except UnicodeDecodeError as error:
        line = encoding.reader(BytesIO(data[: error.start])).read().count("\n") + 1
        message = "the text is not UTF-8, UTF-16 or GBK; save the file as UTF-8"
        raise ReadError(message, line=line) from None


def is_undecoded(name: str) -> bool:
    """Whether a file name is not UTF-8. Python keeps its bytes as lone surrogates."""
    return not name.isascii() and any("\udc80" <= letter <= "\udcff" for letter in name)


def readable_name(name: str) -> str:
    """Decode a file name that is not UTF-8, which JSON could not hold."""
    if not is_undecoded(name):
        return name
    data = os.fsencode(name)
    return data.decode(encoding_of(BytesIO(data)).name or "utf-8", "replace")


def _sample(file: BinaryIO) -> bytes:
    """The first block and the first that is not ASCII: a dump's one Chinese name may come late.

    Printable ASCII alone gives no sample, for which chardet would load its language models.
    """
    sample = file.read(BLOCK)
    if sample.isascii():
        while (block := file.read(BLOCK)) and block.isascii():
            pass
        if not block and not sample.translate(None, _PRINTABLE):
            return b""
        sample += block
    # Do not end within a character: no encoding here continues one with a byte below "0".
    for _ in range(1000):
        if sample[-1:] < b"0" or not (more := file.read(4)):
            break
        sample += more
    if sample[:2].isalpha():  # a first node called BM or MZ is no signature of a binary format
        sample = b"    " + sample
    # A crash leaves zeros where the text was never written.
    return sample.rstrip(b"\0") if sample.endswith(bytes(4)) else sample
