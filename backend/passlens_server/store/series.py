"""A growing list of JSON values, one a line, in compressed chunks of a fixed length."""

from collections.abc import Iterable, Iterator
from itertools import count, groupby
from pathlib import Path
from typing import NamedTuple

from passlens_server.store.files import damaged, read_compressed, write_compressed


class Series(NamedTuple):
    folder: Path
    name: str
    chunk_length: int

    def chunk_path(self, number: int) -> Path:
        return self.folder / f"{self.name}-{number}.jsonl.gz"

    def lines(self, start: int, stop: int) -> Iterator[bytes]:
        """The values from `start` to just before `stop`, still encoded."""
        length = self.chunk_length
        for number in range(start // length, -(-stop // length) if start < stop else 0):
            lines = read_compressed(self.chunk_path(number)).split(b"\n")
            if len(lines) < min(length, stop - number * length):
                raise damaged(self.chunk_path(number))
            yield from lines[max(0, start - number * length) : stop - number * length]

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


class SeriesWriter:
    def __init__(self, series: Series) -> None:
        self._series = series
        self._number = 0
        self._lines: list[bytes] = []
        self._written = 0

    def __len__(self) -> int:
        return self._number * self._series.chunk_length + len(self._lines)

    def append(self, line: bytes) -> None:
        self._lines.append(line)
        if len(self._lines) == self._series.chunk_length:
            self.flush()
            self._number, self._lines, self._written = self._number + 1, [], 0

    def flush(self) -> None:
        """Write the new lines. The last chunk is replaced by a longer one until it is full."""
        if len(self._lines) > self._written:
            write_compressed(self._series.chunk_path(self._number), b"\n".join(self._lines))
            self._written = len(self._lines)
