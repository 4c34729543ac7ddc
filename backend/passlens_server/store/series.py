"""Reading a stored list of JSON values, one a line, in compressed chunks of a fixed length."""

from collections.abc import Iterable, Iterator
from itertools import count, groupby
from pathlib import Path
from typing import NamedTuple

from passlens.io.traces.pieces import CHUNK_LINES, Piece, SeriesKind, chunks
from passlens_server.store.files import damaged, read_compressed


class Series(NamedTuple):
    folder: Path
    kind: SeriesKind

    @property
    def chunk_length(self) -> int:
        return CHUNK_LINES[self.kind]

    def chunk_path(self, number: int) -> Path:
        start = number * self.chunk_length
        return self.folder / Piece(self.kind, start, start).file_name

    def chunk(self, piece: Piece) -> bytes:
        """The lines of one chunk as one text. The file may have grown beyond them."""
        content = read_compressed(path := self.folder / piece.file_name)
        extra = content.count(b"\n") + 1 - (piece.stop - piece.start)
        if extra < 0:
            raise damaged(path)
        return content.rsplit(b"\n", extra)[0]

    def lines(self, start: int, stop: int) -> Iterator[bytes]:
        """The values from `start` to just before `stop`, still encoded."""
        for piece in chunks(self.kind, stop, start) if start < stop else ():
            lines = read_compressed(path := self.folder / piece.file_name).split(b"\n")
            if len(lines) < piece.stop - piece.start:
                raise damaged(path)
            yield from lines[max(0, start - piece.start) : stop - piece.start]

    def lines_at(self, positions: Iterable[int]) -> Iterator[bytes]:
        """The values at these sorted positions. Each chunk that holds one is read once."""
        for _, group in groupby(positions, lambda position: position // self.chunk_length):
            wanted = list(group)
            lines = list(self.lines(wanted[0], wanted[-1] + 1))
            yield from (lines[position - wanted[0]] for position in wanted)

    def lines_containing(self, text: bytes) -> Iterator[bytes]:
        """Search everything written so far, without decoding it."""
        for path in map(self.chunk_path, count()):
            if not path.exists():
                return
            if text in (chunk := read_compressed(path)):
                yield from (line for line in chunk.split(b"\n") if text in line)
