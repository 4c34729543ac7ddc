""".om files, which `atc` compiles: a header, then for each model a table of partitions."""

import struct
import tempfile
from collections.abc import Iterator
from pathlib import Path

from passlens.errors import ReadError
from passlens.io.archives import CutShort, Member
from passlens.io.ge.assembly import to_graph
from passlens.io.ge.binary import read_model
from passlens.io.ge.model import Model, side_by_side
from passlens.io.source import Source
from passlens.ir import Graph, Notice

FORMAT = ".om"

_MAGIC = b"IMOD"
_HEADER = struct.Struct("<4x I I 68x ? 75x I 24x Q 64x")
"""Its own size, the version, whether it is encrypted, the model count, the 64-bit length."""
_FIRST_VERSION = 0x10000000
# A partition table's count, and each entry's type, offset and size.
_NARROW_TABLE = struct.Struct("<I"), struct.Struct("<III")
_WIDE_TABLE = struct.Struct("<I4x"), struct.Struct("<I4xQQ")
_DEFINITION, _WEIGHTS = 0, 1
_FLOW_SUBMODEL = 7
"""A partition in which a flow model keeps a whole .om file."""
_BUNDLE_MEMBER, _BUNDLE_VARIABLES = 24, 25

_Partitions = list[tuple[int, range]]


def recognizes(source: Source) -> bool:
    return source.head.startswith(_MAGIC)


def read(source: Source) -> Graph:
    file = source.path.read_bytes()
    if not (places := _bundled(file)):
        return to_graph(_model_at(file, 0), source)
    whole = {name: place for name, place in places.items() if place.stop <= len(file)}
    models = {name: _model_at(file, place.start) for name, place in (whole or places).items()}
    model = side_by_side(models)
    if whole and len(whole) < len(places):
        text = f"The file is cut short: {len(whole):,} of its {len(places):,} models were read."
        model.warnings.append(Notice("cut-short", text))
    return to_graph(model, source)


def is_bundle(source: Source) -> bool:
    return recognizes(source) and bool(_bundled(source.head))


def members(source: Source, into: Path) -> Iterator[Member]:
    """Write each model of a bundle to a file of its own."""
    file, folder = memoryview(source.path.read_bytes()), Path(tempfile.mkdtemp(dir=into))
    for name, place in _bundled(source.head).items():
        if place.stop > len(file):
            raise CutShort("the bundle is cut short", file=source.name)
        (folder / name).write_bytes(file[place.start : place.stop])
        yield Member(name, folder / name, is_name_guessed=False)


def _bundled(file: bytes) -> dict[str, range]:
    """Return the byte range of each member, by name. Empty unless the file is a bundle.

    A bundle has one wide table whatever its model count, and offsets count from the table's start.
    """
    count, entry = _WIDE_TABLE
    first = _HEADER.size + count.size
    if len(file) < first:
        return {}
    end = first + count.unpack_from(file, _HEADER.size)[0] * entry.size
    entries = list(entry.iter_unpack(file[first:end])) if end <= len(file) else []
    if any(kind not in (_BUNDLE_MEMBER, _BUNDLE_VARIABLES) for kind, _, _ in entries):
        return {}
    places: dict[str, range] = {}
    for kind, offset, length in entries:
        # Entries that overlap would have the same bytes read over and over.
        if kind == _BUNDLE_MEMBER and (start := _HEADER.size + offset) >= end:
            end = start + max(length, 1)
            places[f"model_{len(places)}"] = range(start, end)
    return places


def _model_at(file: bytes, start: int) -> Model:
    models: list[Model] = []
    is_whole = True
    for partitions in _all_tables(file, start):
        is_whole = is_whole and bool(partitions) and _end(partitions) <= len(file)
        places = dict(reversed(partitions))
        if (definition := places.get(_DEFINITION)) is not None and definition.stop <= len(file):
            weights = places.get(_WEIGHTS, range(0))
            present = range(weights.start, min(weights.stop, len(file)))
            models.append(read_model(file, definition, present))
    cut = f"file is cut short at byte {len(file):,}"
    if not models:
        raise ReadError("it holds no graph" if is_whole else f"the {cut}, before its graph ends")
    model = _merged(models)
    if not is_whole:
        model.warnings.append(Notice("cut-short", f"The {cut}; the graphs before that were read."))
    return model


def _all_tables(file: bytes, start: int) -> Iterator[_Partitions]:
    done = 0
    for partitions in _tables(file, start):
        yield partitions
        for kind, place in partitions:
            # Entries that overlap would have the same bytes read over and over.
            is_new_model = kind == _FLOW_SUBMODEL and done <= place.start < len(file)
            if is_new_model and file.startswith(_MAGIC, place.start):
                for nested in _tables(file, place.start):
                    yield nested
                    done = _end(nested) if nested else len(file)


def _tables(file: bytes, start: int) -> Iterator[_Partitions]:
    """Each model's partitions. A table that the file ends within is empty, and the last."""
    if len(file) < start + _HEADER.size:
        yield []
        return
    size, version, is_encrypted, models, long_length = _HEADER.unpack_from(file, start)
    if is_encrypted:
        raise ReadError("the model is encrypted; compile it again without encryption")
    count, entry = _WIDE_TABLE if long_length else _NARROW_TABLE
    position = start + size
    # The first version has text where the model count now is.
    for _ in range(1 if version == _FIRST_VERSION else max(models, 1)):
        first = position + count.size
        entries = count.unpack_from(file, position)[0] if first <= len(file) else 0
        base = first + entries * entry.size
        if not entries or base > len(file):
            yield []
            return
        partitions = [
            (kind, range(base + offset, base + offset + length))
            for kind, offset, length in entry.iter_unpack(file[first:base])
        ]
        yield partitions
        position = _end(partitions)


def _end(partitions: _Partitions) -> int:
    return max(place.stop for _, place in partitions)


def _merged(models: list[Model]) -> Model:
    """A dynamic-shape model comes first whole, and then each of its subgraphs as compiled."""
    root, *later = models
    known = {body.name: index for index, body in enumerate(root.bodies) if index}
    for model in later:
        for body in model.bodies:
            if body.name in known:
                root.bodies[known[body.name]] = body
            else:
                root.bodies.append(body)
        root.attrs = model.attrs | root.attrs
    return root
