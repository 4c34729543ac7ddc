"""The pieces of a trace. A data folder, a trace file and an offline page hold the same ones."""

from collections.abc import Iterator, Sequence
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


def encode_lines(values: Sequence[object]) -> bytes:
    return _ENCODER.encode_lines(values)[:-1]
