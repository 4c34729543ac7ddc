"""The files of a dump, wherever they come from, and what can be seen of them without parsing."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from passlens.errors import LimitError, ReadError, reading_file
from passlens.io.archives import CutShort, is_archive, is_system_file, relative_name, unpack
from passlens.io.ge import om, om2
from passlens.io.other_formats import refusal_of
from passlens.io.source import Source
from passlens.io.text import is_undecoded
from passlens.ir import Notice
from passlens.timeline.dumps import LineageKind, Progress, Skipped

_CHUNK = 1 << 20
_TAIL = 1 << 16


class DumpFile(NamedTuple):
    name: str
    """Relative to what the user opened, with forward slashes."""
    path: Path
    is_name_guessed: bool = False
    rank: int = 0
    twins: tuple["DumpFile", ...] = ()
    missing_before: int = 0
    is_bundled: bool = False
    """Whether it is a model of a bundled .om or an .om2."""

    @property
    def folder(self) -> str:
        return self.name.rpartition("/")[0]

    @property
    def base(self) -> str:
        return self.name.rpartition("/")[2]

    def source(self) -> Source:
        return Source(self.path, self.base)

    def ends(self) -> str:
        """The ASCII at the start and the end of the file, in any encoding, to look for keywords."""
        with self.path.open("rb") as file:
            head = file.read(_TAIL)
            file.seek(max(len(head), self.path.stat().st_size - _TAIL))
            return (head + file.read()).replace(b"\0", b"").decode("ascii", "replace")

    def count(self, line_start: re.Pattern[bytes]) -> int:
        """How often a short pattern that starts with a line break occurs."""
        total, rest = 0, b""
        with self.path.open("rb") as file:
            while chunk := file.read(_CHUNK):
                whole, line_break, last = (rest + chunk.replace(b"\0", b"")).rpartition(b"\n")
                total += len(line_start.findall(whole))
                rest = line_break + last[:100]
        return total + len(line_start.findall(rest))


class Group(NamedTuple):
    """A lineage whose name is not yet unique: several folders may each hold a `graph_0`."""

    folder: str
    name: str
    kind: LineageKind
    files: list[DumpFile]
    nodes: int
    device: str = ""


def lies_in(folder: str, outer: str) -> bool:
    """Whether a folder is `outer` or below it. The root's name is empty."""
    return not outer or f"{folder}/".startswith(f"{outer}/")


def natural_order(name: str) -> list[tuple[int, str]]:
    """A sort key under which `pass_9` comes before `pass_10`."""
    parts = re.findall(r"(\d{1,18})|(\D+)", name.lower())
    return [(int(digits), "") if digits else (1 << 62, text) for digits, text in parts]


def holds_dumps(path: Path) -> bool:
    """Whether `path` is a folder, an archive, or a bundle of compiled models."""
    return path.is_dir() or (path.is_file() and _is_packed(Source(path, path.name)))


def _is_packed(source: Source) -> bool:
    return not refusal_of(source) if is_archive(source.path) else om.is_bundle(source)


def gather(
    inputs: Path | Iterable[tuple[str, Path]],
    scratch: Path,
    skipped: list[Skipped],
    warnings: list[Notice],
    progress: Progress,
) -> list[DumpFile]:
    """Every file, in natural order, with the archives among them unpacked."""
    given = _walk(inputs) if isinstance(inputs, Path) else _uploads(inputs)
    files: list[DumpFile] = []
    for file in given:
        try:
            with reading_file(file.name):
                is_packed = _is_packed(file.source())
        except ReadError as error:
            skipped.append(Skipped(file.name, error.message))
            continue
        if not is_packed:
            files.append(file)
            continue
        try:
            for member in _members(file, scratch, is_alone=len(given) == 1):
                files.append(member)
                progress(f"Unpacking {file.base}", len(files), 0)
        except ReadError as error:
            is_partial = isinstance(error, CutShort) and files
            if isinstance(error, LimitError) or (len(given) == 1 and not is_partial):
                raise
            skipped.append(Skipped(file.name, error.message))
            if isinstance(error, CutShort):
                text = f"{file.name} is cut short. Stages may be missing, also the first and last."
                warnings.append(Notice("cut-short", text))
    return sorted(files, key=lambda file: (natural_order(file.name), file.name))


def _walk(root: Path) -> list[DumpFile]:
    if not root.is_dir():
        if not root.is_file():
            raise ReadError("there is no such file or folder", file=str(root))
        return _uploads([(root.name, root)])
    paths = sorted(path for path in root.rglob("*") if path.is_file())
    return _uploads((path.relative_to(root).as_posix(), path) for path in paths)


def _uploads(named: Iterable[tuple[str, Path]]) -> list[DumpFile]:
    files = (
        DumpFile(relative_name(name), path.absolute(), is_undecoded(name)) for name, path in named
    )
    return [file for file in files if not is_system_file(file.name)]


def _members(archive: DumpFile, scratch: Path, *, is_alone: bool) -> Iterator[DumpFile]:
    source, into = archive.source(), scratch.absolute()
    is_bundled = True
    if om.is_bundle(source):
        members = om.members(source, into)
    elif om2.recognizes(source):
        members = om2.members(source, into)
    else:
        members, is_bundled = unpack(archive.path, into, archive.base), False
    for name, path, is_name_guessed in members:
        # `x.txt.gz` stands for `x.txt` beside it; other archives are folders of their own.
        is_compressed_file = archive.base.rpartition(".")[0] == name
        folder = archive.folder if is_alone or is_compressed_file else archive.name
        yield DumpFile(f"{folder}/{name}".lstrip("/"), path, is_name_guessed, is_bundled=is_bundled)
