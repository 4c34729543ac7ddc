"""What passes through a worker's pipes: frames of a kind, a length and JSON or plain bytes."""

import struct
from enum import IntEnum
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Raw, Struct

from passlens.ir.attrs import decode_attrs
from passlens.ir.wide import as_tuple

HEADER = struct.Struct("<BQ")


class Kind(IntEnum):
    READY = 0
    REQUEST = 1
    NEWS = 2
    RESULT = 3
    PROBLEM = 4
    BUG = 5


class Call(Struct):
    module: str
    function: str
    arguments: list[Raw]
    is_watched: bool = False


def pack(value: object) -> bytes:
    return value if isinstance(value, bytes) else msgspec.json.encode(value, enc_hook=_encode)


def unpack(content: bytes | Raw, kind: Any) -> Any:
    return content if kind is bytes else msgspec.json.decode(content, type=kind, dec_hook=_decode)


def _encode(value: object) -> object:
    return str(value) if isinstance(value, Path) else as_tuple(value)


def _decode(kind: type, value: Any) -> Any:
    return Path(value) if kind is Path else decode_attrs(kind, value)
