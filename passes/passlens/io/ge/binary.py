"""A `ModelDef` in protobuf's binary form, as .air and .om files hold it."""

from functools import cache
from typing import Any

from google.protobuf.message import Message

from passlens import limits
from passlens.io.ge.model import Model, Tensor
from passlens.io.ge.schema import Decoder
from passlens.io.ge.text_tokens import text_or_bytes
from passlens.io.proto_schema import message_classes, parse_message

_MESSAGES = {
    "ModelDef": "1 name bytes; 7 graph GraphDef*; 11 attr Entry*",
    "GraphDef": "1 name bytes; 6 op OpDef*; 11 attr Entry*",
    "OpDef": """1 name bytes; 2 type bytes; 5 input bytes*; 10 attr Entry*; 21 id int64;
        22 stream_id int64; 28 input_i int64*; 29 output_i int64*; 30 workspace int64*;
        31 workspace_bytes int64*; 33 input_desc Descriptor*; 34 output_desc Descriptor*;
        35 subgraph_name bytes*""",
    "Descriptor": """2 dtype int32; 3 shape Shape; 4 layout bytes; 5 attr Entry*;
        18 data_offset int64""",
    "Shape": "1 dim int64*",
    "Tensor": "1 desc Descriptor; 2 data bytes",
    "Entry": "1 key bytes; 2 value Attr",
    "Named": "1 name bytes",
    "NamedAttrs": "1 name bytes; 2 attr Entry*",
    "Attr": """1 list List; 2 s bytes; 3 i int64; 4 f float; 5 b bool; 7 bt bytes;
        10 func NamedAttrs; 11 td Descriptor; 12 t Tensor; 13 g Named; 14 list_list_int IntRows;
        15 dt int64; 16 list_list_float FloatRows; 17 expression bytes""",
    "List": """2 s bytes*; 3 i int64*; 4 f float*; 5 b bool*; 8 td Descriptor*; 9 t Tensor*;
        10 g Named*; 11 na NamedAttrs*; 12 dt int64*""",
    "IntRows": "1 list_list_i IntRow*",
    "IntRow": "1 list_i int64*",
    "FloatRows": "1 list_list_f FloatRow*",
    "FloatRow": "1 list_f float*",
}


def read_model(file: bytes, definition: range, weights: range = range(0)) -> Model:
    """The model that lies at `definition` in a file, with its pool of weights if it has one."""
    view = memoryview(file)
    message = parse_message(_model_class(), view[definition.start : definition.stop], "the model")
    limits.NODES.check(sum(len(graph.op) for graph in message.graph))
    cursor = definition.start

    def locate(tensor: Tensor, size: int) -> tuple[int, memoryview] | None:
        nonlocal cursor
        if len(tensor.data) == size:
            # protobuf does not say where a field lay, but ops come in the order of the file.
            if (start := file.find(tensor.data, cursor)) < 0:
                return None
            cursor = start + size
        elif not tensor.data and 0 <= tensor.offset <= len(weights) - size:
            start = weights.start + tensor.offset
        else:
            return None
        return start, view[start : start + size]

    return Decoder(locate).model(_plain(message))


@cache
def _model_class() -> Any:
    return message_classes("ge", _MESSAGES)["ModelDef"]


def _plain(message: Message) -> dict[str, Any]:
    """The fields that are set, as the text parser would give them."""
    fields: dict[str, Any] = {}
    for field, value in message.ListFields():
        name, is_repeated = field.name, field.is_repeated
        if field.message_type:
            value = [_plain(item) for item in value] if is_repeated else _plain(value)
        elif field.type != field.TYPE_BYTES:
            value = list(value) if is_repeated else value
        elif is_repeated:
            value = [text_or_bytes(name, item) for item in value]
        elif name != "data":
            value = text_or_bytes(name, value)
        fields[name] = value
    return fields
