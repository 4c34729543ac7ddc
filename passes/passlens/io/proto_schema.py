"""Protobuf message classes, built at run time from a few lines that name only what we read."""

from collections.abc import Mapping
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from google.protobuf.message import DecodeError

from passlens.errors import ReadError

_Field = descriptor_pb2.FieldDescriptorProto
_SCALARS = {name.removeprefix("TYPE_").lower(): kind for name, kind in _Field.Type.items()}


def message_classes(package: str, messages: Mapping[str, str]) -> dict[str, Any]:
    """A class for each message, whose fields are written `1 name string; 6 op OpDef*`.

    `*` marks a repeated field, packed or not. Declare an enum as `int32` and a map as a repeated
    message of `1 key` and `2 value`. The classes are proto2: `HasField` works on every single
    field, and a `string` that is not UTF-8 comes out as bytes. Other fields are skipped.
    """
    file = descriptor_pb2.FileDescriptorProto(name=f"{package}.proto", package=package)
    for name, fields in messages.items():
        file.message_type.add(name=name, field=[_field(text) for text in fields.split(";")])
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return {
        name: message_factory.GetMessageClass(pool.FindMessageTypeByName(f"{package}.{name}"))
        for name in messages
    }


def parse_message(message_class: Any, data: bytes | memoryview, what: str) -> Any:
    """Parse a protobuf message. A `ReadError` calls the data `what`."""
    try:
        return message_class.FromString(data)
    except DecodeError:
        raise ReadError(f"{what} is damaged, cut short or nested too deeply") from None


def _field(text: str) -> descriptor_pb2.FieldDescriptorProto:
    number, name, kind = text.split()
    label = _Field.LABEL_REPEATED if kind.endswith("*") else _Field.LABEL_OPTIONAL
    kind = kind.removesuffix("*")
    if kind in _SCALARS:
        return _Field(name=name, number=int(number), label=label, type=_SCALARS[kind])
    return _Field(
        name=name, number=int(number), label=label, type=_Field.TYPE_MESSAGE, type_name=kind
    )
