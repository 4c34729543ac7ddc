""".air files, which MindSpore exports: a binary `ModelDef` with no header."""

import re

from passlens.io.ge.assembly import to_graph
from passlens.io.ge.binary import read_model
from passlens.io.source import Source
from passlens.ir import Graph

FORMAT = ".air"

# With no magic number to go by, follow the fields that lead to the first op's name and type.
_VARINT = re.compile(rb"[\x80-\xff]{0,9}[\x00-\x7f]")
_PATH_TO_TYPE = ((7, {1, 2, 3}), (6, {1, 4, 5}), (2, {1}))
"""At each level: the field to enter, and those that may come before it."""


def recognizes(source: Source) -> bool:
    position: int | None = 0
    for field, earlier in _PATH_TO_TYPE:
        if position is not None:
            position = _enter(source.head, position, field, earlier)
    return position is not None


def read(source: Source) -> Graph:
    file = source.path.read_bytes()
    return to_graph(read_model(file, range(len(file))), source)


def _enter(data: bytes, position: int, field: int, earlier: set[int]) -> int | None:
    """Return where the content of a length-prefixed field starts."""
    while position < len(data) and (number := _VARINT.match(data, position + 1)):
        found, has_length = data[position] >> 3, data[position] & 7 == 2
        if found == field and has_length:
            return number.end()
        if found not in earlier or data[position] & 7 not in (0, 2):
            break
        length = sum((byte & 0x7F) << 7 * place for place, byte in enumerate(number[0]))
        position = number.end() + (length if has_length else 0)
    return None
