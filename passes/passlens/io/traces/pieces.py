"""The pieces of a trace. A data folder, a trace file and an offline page hold the same ones."""

from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

import msgspec
from isal import isal_zlib

from passlens.ir.wide import as_tuple

SeriesKind = Literal["steps", "declines", "transdata", "casts"]
Kind = Literal["graph", "index", "links"] | SeriesKind

CHUNK_LINES: dict[SeriesKind, int] = {
    "steps": 512,
    "declines": 4096,
    "transdata": 16384,
    "casts": 16384,
}
"""A series is a list of JSON values, one a line, in chunks of so many lines."""
SEGMENT_STEPS = 8192
"""The indexes are in segments of so many steps, after one for the first graph."""

GZIP = 31
"""zlib's `wbits` for the gzip format."""

_ENCODER = msgspec.json.Encoder(enc_hook=as_tuple)


class Piece(NamedTuple):
    """A graph at step `stop`, the lines `start:stop` of a series, or an index of those steps."""

    kind: Kind
    start: int
    stop: int

    @property
    def stem(self) -> str:
        match self.kind:
            case "graph":
                return f"graph-{self.stop}"
            case "index" | "links":
                return f"{self.kind}-{self.start}-{self.stop}"
        return f"{self.kind}-{self.start // CHUNK_LINES[self.kind]}"

    @property
    def file_name(self) -> str:
        form = ".jsonl" if self.kind in CHUNK_LINES else "" if self.kind == "links" else ".json"
        return f"{self.stem}{form}.gz"


Write = Callable[[Piece, bytes], None]


def checkpoint(step: int) -> Piece:
    return Piece("graph", step, step)


def chunks(kind: SeriesKind, total: int, start: int = 0) -> Iterator[Piece]:
    """Yield the chunks of a series of `total` lines, from the one that holds line `start`."""
    length = CHUNK_LINES[kind]
    return _spans(kind, range(start - start % length, total, length))


def segments(kind: Literal["index", "links"], steps: int) -> list[Piece]:
    return [Piece(kind, 0, 0), *_spans(kind, range(0, steps, SEGMENT_STEPS))]


def pieces_of(steps: int, declines: int) -> list[Piece]:
    """List what a file holds of a trace. Of the checkpoints, that is the first and the last."""
    return [
        *map(checkpoint, sorted({0, steps})),
        *chunks("steps", steps),
        *chunks("declines", declines),
        *chunks("transdata", steps + 1),
        *chunks("casts", steps + 1),
        *segments("index", steps),
        *segments("links", steps),
    ]


def _spans(kind: Kind, starts: range) -> Iterator[Piece]:
    return (Piece(kind, start, min(start + starts.step, starts.stop)) for start in starts)


def packed(content: bytes) -> bytes:
    """Compress as gzip, with ISA-L: it is four times as fast as zlib's quickest level."""
    return isal_zlib.compress(content, 2, GZIP)


class SeriesWriter:
    def __init__(self, kind: SeriesKind, write: Write) -> None:
        self._kind = kind
        self._write = write
        self._chunk_lines = CHUNK_LINES[kind]
        self._values: list[object] = []
        self._start = self._written = 0

    def __len__(self) -> int:
        return self._start + len(self._values)

    def append(self, value: object) -> None:
        if len(self._values) == self._chunk_lines:
            self.flush()
            self._values, self._start = [], len(self)
        self._values.append(value)

    def flush(self) -> None:
        """Write the new lines. The last chunk is replaced by a longer one until it is full."""
        if len(self) > self._written:
            lines = _ENCODER.encode_lines(self._values)[:-1]
            self._write(Piece(self._kind, self._start, len(self)), lines)
            self._written = len(self)
