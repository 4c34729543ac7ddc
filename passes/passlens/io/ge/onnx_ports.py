"""Tensor descriptors as `ge_onnx` holds them: an attribute per field, or all in one as JSON."""

import re
from functools import lru_cache
from typing import Any, NamedTuple

import msgspec

from passlens.errors import ReadError
from passlens.io.ge.model import as_bytes, integers, typed
from passlens.io.ge.ports import USED_ATTRS, make_port
from passlens.io.ge.proto_text import parse_fragment
from passlens.io.ge.schema import AttrDef, Decoder
from passlens.ir import Port

_NAME = re.compile(r"(input|output)_desc_(?:(?:attr_)?(.+):)?([0-9]{1,9})(?:_([0-9]{1,3}))?")
_ORIGIN_FIELDS = {"origin_layout": "origin_format", "origin_dtype": "origin_data_type"}
_USED_FIELDS = USED_ATTRS | {"dtype", "layout", "shape", *_ORIGIN_FIELDS}
_RANGES = ("shape_range", "origin_shape_range", "value_range")
_ATTRIBUTE_TEXT = re.compile(r"^(?:[sifb]: |list(?:_list_int)? \{)", re.MULTILINE)


class Place(NamedTuple):
    side: str
    port: int
    field: str | None
    """Empty for a whole descriptor; None for a field that we have no use for."""


@lru_cache(maxsize=8192)
def descriptor_field(attribute: str) -> Place | None:
    """Reads `input_desc_shape:0`, `input_desc_0`, and `input_desc_attr_shape_range:0_2` (a row)."""
    if not (match := _NAME.fullmatch(attribute)):
        return None
    side, field, index, row = match.groups("")
    is_used = not field or field in _USED_FIELDS
    return Place(side, int(index), (f"{field}:{row}" if row else field) if is_used else None)


def unpacked(text: Any, node: str) -> dict[str, Any]:
    """Decode the fields of a packed descriptor.

    From 20 ports up, each is JSON, in which the descriptor's attributes are protobuf text.
    """
    try:
        fields = msgspec.json.decode(as_bytes(text), type=dict[str, Any])
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise ReadError(f"a packed descriptor cannot be read: {error}", node=node) from None
    return {key: _packed_value(fields[key]) for key in fields if key in _USED_FIELDS}


def flat_port(fields: dict[str, Any]) -> Port:
    if not fields:
        return Port()
    attrs = fields | {name: fields[key] for key, name in _ORIGIN_FIELDS.items() if key in fields}
    for name in _RANGES:
        if f"{name}:0" in fields:
            rows = (f"{name}:{row}" for row in range(len(fields)))
            attrs[name] = [fields[key] for key in rows if key in fields]
    dtype, shape = fields.get("dtype", 0), integers(fields.get("shape")) or ()
    return make_port(str(dtype), str(fields.get("layout", "")), shape, attrs)


def _packed_value(value: Any) -> Any:
    if isinstance(value, str) and (match := _ATTRIBUTE_TEXT.search(value)):
        return Decoder().value(typed(parse_fragment(value[match.start() :]), AttrDef))
    return value
