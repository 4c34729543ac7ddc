"""Archives and compressed files, recognized by their content and unpacked as a stream.

A member's name is only ever a label: its bytes go to a numbered file, and links are left out,
so nothing in an archive can make us read or write anywhere else.
"""

import bz2
import gzip
import io
import lzma
import re
import stat
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import IO, Any, NamedTuple

from passlens import limits
from passlens.errors import ReadError
from passlens.io.cut_zip import open_member, whole_members
from passlens.io.text import encoding_of, is_undecoded, readable_name

_CHUNK = 1 << 16
_BLOCK = 4096
"""What even an empty file is taken to cost, so that the limit on bytes bounds their number too."""
_FREE_OVERHEAD = 1 << 16
_ZIP_MARKS = (b"PK\x03\x04", b"PK\x05\x06")
_COMPRESSIONS: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b\x08": gzip.open,
    b"\xfd7zXZ\x00": lzma.open,
    **{b"BZh%d1AY&SY" % level: bz2.open for level in range(1, 10)},
}
_DAMAGE = (tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, ValueError)


class Member(NamedTuple):
    name: str
    """Relative, with forward slashes."""
    path: Path
    is_name_guessed: bool
    """Whether the name was not UTF-8."""


class CutShort(ReadError):
    """The archive ends early. The members that came before the end are whole."""


def is_archive(path: Path) -> bool:
    with path.open("rb") as file:
        head = file.read(tarfile.BLOCKSIZE)
    return head.startswith((*_ZIP_MARKS, *_COMPRESSIONS)) or _is_tar(head)


def zip_names(path: Path) -> list[str]:
    """List the members of a zip. Any other file has none, and neither has a damaged zip."""
    with path.open("rb") as file, suppress(*_DAMAGE, NotImplementedError, OSError):
        if file.read(4) in _ZIP_MARKS:
            return zipfile.ZipFile(file).namelist()
    return []


def unpack(path: Path, into: Path, name: str | None = None) -> Iterator[Member]:
    """Write each regular file to a fresh folder under `into`. `name` is the user's for `path`."""
    name = name or path.name
    folder, budget = Path(tempfile.mkdtemp(dir=into)), _Budget()
    try:
        for number, (stored, stream, is_guessed) in enumerate(_entries(path, name, budget)):
            if not is_system_file(label := relative_name(stored)):
                budget.spend_overhead(_BLOCK)
                with (target := folder / str(number)).open("wb") as file:
                    while chunk := stream.read(_CHUNK):
                        budget.spend(len(chunk))
                        file.write(chunk)
                yield Member(label, target, is_guessed)
    except ReadError as error:
        error.file = error.file or name
        raise
    except EOFError:
        raise CutShort("the archive is cut short", file=name) from None
    except (*_DAMAGE, NotImplementedError, OSError) as error:
        # The decompressors report bad data as an OSError without a number.
        if isinstance(error, OSError) and error.errno:
            raise ReadError(f"cannot unpack it: {error.strerror}", file=name) from None
        if "unexpected end of data" in str(error):
            raise CutShort("the archive is cut short", file=name) from None
        raise ReadError(f"the archive is damaged or cut short: {error}", file=name) from None


def relative_name(name: str) -> str:
    """A member's or an upload's name with forward slashes; refused if it leads out of its root."""
    name = readable_name(name).replace("\\", "/")
    parts = [part for part in name.split("/") if part not in ("", ".")]
    if ".." in parts or re.match(r"/|[A-Za-z]:/", name):
        raise ReadError(f"the member '{name}' names a path outside the archive")
    return "/".join(parts)


def is_system_file(name: str) -> bool:
    """Whether a file is one that macOS or Windows adds to folders and archives on its own."""
    *folders, base = name.split("/")
    return "__MACOSX" in folders or base.startswith("._") or base in (".DS_Store", "Thumbs.db")


class _Budget:
    """The limit is on the members' bytes. Headers and padding are held to it separately."""

    def __init__(self) -> None:
        self._spent = self._overhead = 0

    def spend_overhead(self, amount: int) -> None:
        self._overhead += amount
        limits.UNPACKED_BYTES.check(self._overhead - _FREE_OVERHEAD)

    def spend(self, amount: int) -> None:
        self._spent += amount
        limits.UNPACKED_BYTES.check(self._spent)

    def check_announced(self, amount: int) -> None:
        """Refuse at once what a header announces. Headers can lie, so bytes are counted too."""
        limits.UNPACKED_BYTES.check(self._spent + amount)


class _Metered(io.RawIOBase):
    """Counts all of a tar as overhead. Whoever unpacks a member takes its bytes off again."""

    def __init__(self, stream: IO[bytes], budget: _Budget) -> None:
        self._stream, self._budget = stream, budget
        self.length = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._stream.read(len(buffer))
        self._budget.spend_overhead(len(data))
        self.length += len(data)
        buffer[: len(data)] = data
        return len(data)


_Entries = Iterator[tuple[str, IO[bytes], bool]]
"""Each member's name, its content, and whether the name was not UTF-8."""


def _entries(path: Path, name: str, budget: _Budget) -> _Entries:
    with path.open("rb") as file:
        head = file.read(tarfile.BLOCKSIZE)
    if head.startswith(_ZIP_MARKS):
        yield from _zip_entries(path, budget)
        return
    opener = next((each for mark, each in _COMPRESSIONS.items() if head.startswith(mark)), open)
    with opener(path, "rb") as stream:
        holds_tar = _is_tar(stream.read(tarfile.BLOCKSIZE))
        stream.seek(0)
        if holds_tar:
            yield from _tar_entries(_Metered(stream, budget), budget)
        else:
            base = name.replace("\\", "/").rpartition("/")[2]
            yield re.sub(r"(?i)(?<=.)\.(gz|xz|bz2)$", "", base), stream, False


def _zip_entries(path: Path, budget: _Budget) -> _Entries:
    with path.open("rb") as file:
        if not zipfile.is_zipfile(file):
            yield from _listed_entries(list(whole_members(file)), partial(open_member, file))
            raise EOFError
        with zipfile.ZipFile(file) as archive:
            budget.check_announced(sum(entry.file_size for entry in archive.infolist()))
            yield from _listed_entries(archive.infolist(), archive.open)


def _listed_entries(
    entries: list[zipfile.ZipInfo], open_entry: Callable[[zipfile.ZipInfo], IO[bytes]]
) -> _Entries:
    # All names are in one encoding, and a single short one is too little to detect it.
    encoding = encoding_of(io.BytesIO(b"\n".join(map(_unmarked_name, entries))))
    for entry in entries:
        if entry.filename.endswith(("/", "\\")) or stat.S_ISLNK(entry.external_attr >> 16):
            continue
        if entry.flag_bits & 1:
            raise ReadError("the archive is encrypted; pack it again without a password")
        with open_entry(entry) as stream:
            unmarked = _unmarked_name(entry)
            name = unmarked.decode(encoding.name or "utf-8", "replace") or entry.filename
            yield name, stream, not (encoding.is_certain or name.isascii())


def _unmarked_name(entry: zipfile.ZipInfo) -> bytes:
    """The bytes of a name that lacks the UTF-8 flag, which zipfile takes for CP437."""
    return b"" if entry.flag_bits & 0x800 else entry.filename.encode("cp437", "replace")


def _tar_entries(stream: Any, budget: _Budget) -> _Entries:
    with tarfile.open(fileobj=stream, mode="r|") as archive:
        for entry in archive:
            budget.check_announced(entry.size)
            if entry.isfile() and (content := archive.extractfile(entry)):
                # The holes of a sparse member never pass through the stream.
                if not (entry.issparse() or is_system_file(entry.name)):
                    budget.spend_overhead(-entry.size)
                yield entry.name, content, is_undecoded(entry.name)
        # tarfile takes a cut between two members for the end, which is a block of zeros.
        if stream.length < archive.offset + tarfile.BLOCKSIZE:
            raise EOFError


def _is_tar(head: bytes) -> bool:
    return head[257:263] in (b"ustar\0", b"ustar ")
