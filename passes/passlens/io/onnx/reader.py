"""Reading an ONNX model file."""

from copy import deepcopy

from google.protobuf.message import DecodeError
from onnx import ModelProto

from passlens.errors import LimitError, ReadError
from passlens.io.onnx.graph import build_graph
from passlens.io.onnx.weight_files import WeightFiles
from passlens.io.onnx.wire import BYTES, VARINT, fields, without_large_weights
from passlens.io.source import Source
from passlens.ir import Graph

FORMAT = "ONNX"

_VERSION_TAG, _GRAPH_TAG = 1 << 3 | VARINT, 7 << 3 | BYTES
_MODEL_TAGS = {
    field.number << 3 | (VARINT if field.type == field.TYPE_INT64 else BYTES)
    for field in ModelProto.DESCRIPTOR.fields
}
_FIRST_WITH_OPSETS = 3


def recognizes(source: Source) -> bool:
    """Whether the file starts with a model's fields. ONNX has no magic number."""
    tags = []
    for tag, _, _ in fields(source.head):
        if tag not in _MODEL_TAGS:
            return False
        if tag == _GRAPH_TAG:
            return _VERSION_TAG in tags or not source.head_text
        tags.append(tag)
    return tags[:1] == [_VERSION_TAG]


def is_unmistakable(source: Source) -> bool:
    """Whether the file is a model that no other reader would take: it starts with its version."""
    return source.head[:1] == bytes([_VERSION_TAG]) and recognizes(source)


def read(source: Source) -> Graph:
    files = WeightFiles(source.folder, source.beside)
    outline = without_large_weights(source.path, files) if source.is_kept else None
    model = _parse(outline or source.path.read_bytes())
    if not model.HasField("graph"):
        raise ReadError("the ONNX model has no graph; is the file truncated?")
    if model.ir_version >= _FIRST_WITH_OPSETS and not model.opset_import:
        raise ReadError("the ONNX model names no operator set; is the file truncated?")
    return build_graph(model, source.name, files)


def read_model(model: ModelProto) -> Graph:
    """Read a copy of a model, so that later changes to it do not reach the graph."""
    if not model.HasField("graph"):
        raise ReadError("the ONNX model has no graph")
    return build_graph(deepcopy(model), "model", WeightFiles())


def _parse(data: bytes) -> ModelProto:
    try:
        return ModelProto.FromString(data)
    except (DecodeError, UnicodeDecodeError) as error:
        for tag, _, end in fields(data):
            if tag in _MODEL_TAGS and end > len(data):
                sizes = f"it has {len(data):,} bytes of at least {end:,}"
                raise ReadError(f"the ONNX file is truncated (cut short): {sizes}") from None
        if "MaxDepth" in str(error):
            limit = "protobuf reads 100 levels of messages, which is about 31 levels of subgraphs"
            raise LimitError(f"the ONNX file is nested too deeply: {limit}") from None
        raise ReadError(f"the ONNX file is damaged or truncated: {error}") from None
