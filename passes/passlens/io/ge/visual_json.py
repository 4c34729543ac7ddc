"""The graph of an .om2 package: a `ModelDef` as JSON, with maps as objects and bare values."""

import re
from typing import Any

from passlens.errors import ReadError
from passlens.io.ge.assembly import to_graph
from passlens.io.ge.model import Model
from passlens.io.ge.schema import Decoder
from passlens.io.native.graph_json import parse_json
from passlens.io.source import Source
from passlens.ir import Graph

FORMAT = ".om2"

_START = re.compile(r'\s*+\{\s*+"format"\s*+:\s*+"ge_visual_json"')
_VERSION = 1
_SCALAR_FIELDS = {str: "s", int: "i", float: "f", bool: "b"}
_FIELDS = {
    "string": "s",
    "int": "i",
    "float": "f",
    "bool": "b",
    "bytes": "bt",
    "data_type": "dt",
    "tensor_desc": "td",
    "tensor": "t",
    "graph": "g",
    "named_attrs": "na",
}
"""The field of `AttrDef` for each type whose name differs. `list_` comes before a list's."""


def recognizes(source: Source) -> bool:
    return _START.match(source.head_text) is not None


def read(source: Source) -> Graph:
    return to_graph(read_model(source), source)


def read_model(source: Source) -> Model:
    document = parse_json(source.text())
    if not isinstance(document, dict) or "model" not in document:
        raise ReadError("it holds no graph")
    if document.get("format_version", _VERSION) != _VERSION:
        raise ReadError(f"only format_version {_VERSION} of ge_visual_json is read")
    return Decoder().model(_message(document["model"]))


def _message(value: Any) -> Any:
    """Spell a message out field by field, as the other encodings do."""
    if isinstance(value, list):
        return [_message(item) for item in value]
    if not isinstance(value, dict):
        return value
    return {key: (_entries if key == "attr" else _message)(item) for key, item in value.items()}


def _entries(attrs: Any) -> Any:
    if not isinstance(attrs, dict):
        return attrs
    return [{"key": key, "value": _attribute(value)} for key, value in attrs.items()]


def _attribute(value: Any) -> Any:
    match value:
        case {"type": str(kind), "value": content}:
            name = kind.removeprefix("list_")
            fields = {_FIELDS.get(name, name): _message(content)}
            return fields if name == kind else {"list": fields}
        case dict():
            return {"list": {}}
        case [*rows]:
            numbers = (item for row in rows if isinstance(row, list) for item in row)
            name = "float" if any(isinstance(item, float) for item in numbers) else "int"
            listed = [{f"list_{name[0]}": row} for row in rows]
            return {f"list_list_{name}": {f"list_list_{name[0]}": listed}}
    return None if value is None else {_SCALAR_FIELDS[type(value)]: value}
