"""Protobuf's wire format, as far as is needed to look at a model without parsing it."""

import mmap
from collections.abc import Iterator
from pathlib import Path
from typing import cast

from google.protobuf.descriptor import Descriptor
from onnx import ModelProto, TensorProto

from passlens.io.onnx.weight_files import WeightFiles

VARINT, BYTES = 0, 2
_FIXED_SIZES = {1: 8, 5: 4}
_RAW_DATA = TensorProto.RAW_DATA_FIELD_NUMBER << 3 | BYTES

_SMALLEST_FILE = 1 << 23
_SMALLEST_WEIGHT = 1 << 14
_DEEPEST = 32

Buffer = bytes | mmap.mmap


def fields(data: Buffer, start: int = 0, end: int | None = None) -> Iterator[tuple[int, int, int]]:
    """Each field's tag, and where its content starts and ends, which may be past the data."""
    position, end = start, len(data) if end is None else end
    while position < end:
        tag, position = _varint(data, position)
        size = _FIXED_SIZES.get(tag & 7, 0)
        if not size:
            value, position = _varint(data, position)
            size = value if tag & 7 == BYTES else 0
        yield tag, position, position + size
        position += size


def without_large_weights(path: Path, files: WeightFiles) -> bytes | None:
    """Encode a large model with its weights as external data that lies in the model's own file.

    Parsing the whole file would take twice its size in memory. None if it is small or damaged.
    """
    if path.stat().st_size < _SMALLEST_FILE:
        return None
    location = files.location_for(path)

    def message(kind: Descriptor, start: int, end: int, depth: int) -> bytes:
        parts, copied, field_start, reference = [], start, start, b""
        for tag, first, last in fields(data, start, end):
            if last > end or tag < 8:
                raise EOFError
            if last - first >= _SMALLEST_WEIGHT:
                field = kind.fields_by_number.get(tag >> 3)
                if kind is TensorProto.DESCRIPTOR and tag == _RAW_DATA:
                    parts.append(data[copied:field_start])
                    copied, reference = last, _reference(location, first, last - first)
                elif field and field.message_type and depth < _DEEPEST:
                    inner = message(field.message_type, first, last, depth + 1)
                    parts += [data[copied:field_start], _encoded(tag), _encoded(len(inner)), inner]
                    copied = last
            field_start = last
        # Of two values for `data_location`, the later one counts.
        return b"".join([*parts, data[copied:end], reference])

    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        try:
            return message(cast(Descriptor, ModelProto.DESCRIPTOR), 0, len(data), 0)
        except EOFError:
            return None


def _reference(location: str, offset: int, length: int) -> bytes:
    tensor = TensorProto(data_location=TensorProto.EXTERNAL)
    for key, value in {"location": location, "offset": offset, "length": length}.items():
        tensor.external_data.add(key=key, value=str(value))
    return tensor.SerializeToString()


def _varint(data: Buffer, start: int) -> tuple[int, int]:
    if start < len(data) and (first := data[start]) < 0x80:
        return first, start + 1
    value, chunk = 0, data[start : start + 10]
    for index, byte in enumerate(chunk):
        value |= (byte & 0x7F) << 7 * index
        if byte < 0x80:
            return value, start + index + 1
    return value, start + len(chunk) + 1


def _encoded(number: int) -> bytes:
    *groups, last = [number >> shift & 0x7F for shift in range(0, number.bit_length() or 1, 7)]
    return bytes([*(group | 0x80 for group in groups), last])
