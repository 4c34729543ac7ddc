"""A trace file of version 2: a zip of the header and the pieces, then a checksum of it all."""

import hashlib
import re
import zlib
from collections.abc import Iterator
from io import SEEK_END, RawIOBase
from typing import Any, BinaryIO, TypeVar
from zipfile import BadZipFile, ZipFile, ZipInfo

import msgspec
from isal import isal_zlib
from msgspec import Struct

from passlens import limits
from passlens.engine.records import Snapshot, StepRecord, decode, encode
from passlens.engine.step import Decline
from passlens.errors import ReadError
from passlens.io.traces.indexes import EventSegment
from passlens.io.traces.pieces import CHUNK_LINES, GZIP, Piece, SeriesKind, checkpoint, chunks
from passlens.io.traces.recording import Recording, TraceHeader, for_each_piece
from passlens.io.traces.trace_checks import check_summary
from passlens.io.traces.trace_reader import TraceReader, damage_at

T = TypeVar("T")

_HEADER = "header.json.gz"
_LAST_LINE = re.compile(rb"\nsha256 ([0-9a-f]{64})\n")
_LAST_LINE_BYTES = 73
_LARGEST_PIECE = 1 << 31
_BLOCK = 1 << 20


def write_archive(recording: Recording, first_line: bytes, file: BinaryIO) -> None:
    def small(content: bytes) -> bytes:
        return zlib.compress(content, wbits=GZIP)

    hashed, header = _Hashing(file), recording.header
    hashed.write(first_line)
    with ZipFile(hashed, "w") as archive:
        archive.writestr(ZipInfo(_HEADER), small(encode(header)))
        for piece, content in for_each_piece(
            "writing the trace file", lambda piece: small(recording.read(piece)), header.pieces
        ):
            archive.writestr(ZipInfo(piece.file_name), content)
    file.write(b"\nsha256 %b\n" % hashed.digest.hexdigest().encode())


class _Hashing(RawIOBase):
    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self.digest = hashlib.sha256()

    def write(self, content: Any) -> int:
        self.digest.update(content)
        return self._file.write(content)


class _Listed(Struct, gc=False):
    id: int
    synthetic: bool = False


class _Outline(Struct):
    nodes: list[_Listed]


class _Numbered(Struct, gc=False):
    index: int


class ArchiveReader(TraceReader):
    """The checksum shows that the pieces are as PassLens wrote them, so they can be copied."""

    def __init__(self, file: BinaryIO) -> None:
        super().__init__()
        _check_sum(file)
        with damage_at("its header"):
            try:
                self._archive = ZipFile(file)
            except (BadZipFile, NotImplementedError) as error:
                raise ReadError(str(error)) from None
            self.header = decode(self._unpacked(self._member(_HEADER)), TraceHeader)
            check_summary(self.header.summary)
            lines = self.header.summary.steps + self.header.declines
            if not 0 <= lines <= len(self._archive.infolist()) * max(CHUNK_LINES.values()):
                raise ReadError("it holds less than its header announces")

    def recording(self) -> Recording:
        return Recording(self.header, lambda piece: self.checked(piece)[1])

    def checked(self, piece: Piece) -> tuple[bytes, bytes]:
        """Return a piece packed and unpacked, after a check of its form but not of its meaning."""
        with damage_at(piece.file_name):
            member = self._member(piece.file_name)
            _check_form(piece, content := self._unpacked(member))
        return member, content

    def _first_graph(self) -> Snapshot:
        return decode(self._unpacked(self._member(checkpoint(0).file_name)), Snapshot)

    def _records(self) -> Iterator[StepRecord]:
        return self._series("steps", self.header.summary.steps, StepRecord)

    def _declines(self) -> Iterator[Decline]:
        return self._series("declines", self.header.declines, Decline)

    def _series(self, series: SeriesKind, total: int, kind: type[T]) -> Iterator[T]:
        for piece in chunks(series, total):
            lines = self._unpacked(self._member(piece.file_name)).split(b"\n")
            _check_length(piece, len(lines))
            yield from (decode(line, kind) for line in lines)

    def _member(self, name: str) -> bytes:
        try:
            if self._archive.getinfo(name).compress_type:
                raise ReadError(f"{name} is compressed twice")
            return self._archive.read(name)
        except KeyError:
            raise ReadError(f"{name} is missing") from None
        except (BadZipFile, RuntimeError) as error:
            raise ReadError(str(error)) from None

    def _unpacked(self, member: bytes) -> bytes:
        unpacker = isal_zlib.decompressobj(GZIP)
        content = unpacker.decompress(member, min(max(self._bytes_left, 0) + 1, _LARGEST_PIECE))
        self._count_unpacked(len(content))
        if not unpacker.eof or unpacker.unused_data:
            raise ReadError(f"a piece is not whole, or is larger than {_LARGEST_PIECE:,} bytes")
        return content


def _check_sum(file: BinaryIO) -> None:
    size = file.seek(0, SEEK_END) - _LAST_LINE_BYTES
    file.seek(max(size, 0))
    if not (last_line := _LAST_LINE.fullmatch(file.read())):
        raise ReadError("the trace file is cut short or damaged: it does not end in its checksum")
    file.seek(0)
    digest = hashlib.sha256()
    for start in range(0, size, _BLOCK):
        digest.update(file.read(min(_BLOCK, size - start)))
    if digest.hexdigest().encode() != last_line[1]:
        raise ReadError("the trace file is damaged or was edited: its checksum does not match")


def _check_form(piece: Piece, content: bytes) -> None:
    match piece.kind:
        case "graph":
            nodes = decode(content, _Outline).nodes
            if not piece.stop:
                limits.NODES.check(sum(not node.synthetic for node in nodes))
        case "steps":
            steps = msgspec.json.Decoder(_Numbered).decode_lines(content)
            if [step.index for step in steps] != list(range(piece.start + 1, piece.stop + 1)):
                raise ReadError("it does not hold the steps that its name says")
        case "declines":
            _check_length(piece, len(msgspec.json.Decoder(Decline).decode_lines(content)))
        case "transdata" | "casts":
            _check_length(piece, len(msgspec.json.Decoder(int).decode_lines(content)))
        case "index":
            decode(content, EventSegment)


def _check_length(piece: Piece, lines: int) -> None:
    if lines != piece.stop - piece.start:
        raise ReadError(f"it has {lines:,} lines, and should have {piece.stop - piece.start:,}")
