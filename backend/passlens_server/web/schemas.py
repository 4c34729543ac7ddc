"""Describing replies in the OpenAPI file. They are msgspec types, which FastAPI cannot read."""

from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec import inspect

from passlens.engine.trace import Summary
from passlens.io.native.document import GraphDoc, SubgraphDoc
from passlens_server.problems import Problem
from passlens_server.web.results import Results

Responses = dict[int | str, dict[str, Any]]

COMPONENTS: dict[str, Any] = {}
"""Every type that a route has named so far."""

_ALSO_INPUTS = (GraphDoc, SubgraphDoc)

EVENT_STREAM = "text/event-stream"


def returns(kind: Any, status: int = 200) -> Responses:
    """The `responses` of a route that gives JSON."""
    return {status: {"content": {"application/json": {"schema": schema_of(kind)}}}}


def returns_text(media_type: str) -> Responses:
    return {200: {"content": {media_type: {"schema": {"type": "string"}}}}}


def returns_events(kind: Any) -> Responses:
    """The schema is that of one server-sent event, whose data is a `kind` in JSON."""
    data = {
        "type": "string",
        "contentMediaType": "application/json",
        "contentSchema": schema_of(kind),
    }
    event = {"type": "object", "properties": {"data": data}}
    return {200: {"content": {EVENT_STREAM: {"schema": event}}}}


def problems() -> Responses:
    content = {"application/problem+json": {"schema": schema_of(Problem)}}
    return {
        "4XX": {"description": "The request was refused.", "content": content},
        "5XX": {"description": "The server could not do it.", "content": content},
    }


def schema_of(kind: Any) -> dict[str, Any]:
    (schema,), components = msgspec.json.schema_components(
        [kind], ref_template="#/components/schemas/{name}", schema_hook=lambda _: {"type": "object"}
    )
    for struct in _structs_in(inspect.type_info(kind), set()):
        _say_what_is_sent(components[struct.cls.__name__], struct)
        if issubclass(struct.cls, Summary):
            # The field is a plain dict, since decoding it as `Results` would drop a plug-in's keys.
            components[struct.cls.__name__]["properties"]["results"] = schema_of(Results)
    _open_objects([schema, components])
    COMPONENTS.update(components)
    return schema


def _say_what_is_sent(schema: dict[str, Any], struct: inspect.StructType) -> None:
    """msgspec describes what it would accept, where a field with a default is optional."""
    if struct.array_like:
        schema["minItems"] = schema["maxItems"] = len(struct.fields)
        schema["items"] = False
    elif not struct.cls.__struct_config__.omit_defaults and struct.cls not in _ALSO_INPUTS:
        unset = {
            f.encode_name for f in msgspec.structs.fields(struct.cls) if f.default is msgspec.UNSET
        }
        schema["required"] = [name for name in schema["properties"] if name not in unset]
    for field in schema.get("properties", {}).values():
        field.pop("default", None)


def _open_objects(part: object) -> None:
    """Generators of types take an object that lists no keys for one that has none."""
    if isinstance(part, dict):
        if part.get("type") == "object" and "properties" not in part:
            part.setdefault("additionalProperties", True)
        part = list(part.values())
    if isinstance(part, list):
        for each in part:
            _open_objects(each)


def _structs_in(part: object, seen: set[type]) -> Iterator[inspect.StructType]:
    if isinstance(part, inspect.StructType):
        if part.cls in seen:
            return
        seen.add(part.cls)
        yield part
    if isinstance(part, inspect.Type | inspect.Field):
        part = msgspec.structs.astuple(part)
    if isinstance(part, tuple):
        for each in part:
            yield from _structs_in(each, seen)
