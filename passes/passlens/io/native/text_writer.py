"""Writing the text form (.pir): one node a line. docs/graph-formats.md has the grammar."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import msgspec

from passlens.io.native.document import FORMAT_VERSION
from passlens.ir import Graph, Input, Node, Port, Ref
from passlens.ir.device_shapes import FormatError
from passlens.ir.dtypes import short_name
from passlens.ir.order import execution_order
from passlens.ir.shapes import shape_text

WORD = r"[A-Za-z_/\u4e00-\u9fff](?:[\w./]|-(?!>))*"
_IS_WORD = re.compile(WORD).fullmatch
_KEYWORDS = frozenset({"_", "true", "false", "null", "graph", "subgraph"})
_TRAILING_FIELDS = ("domain", "scope", "source_lines", "original_names", "inserted_by", "synthetic")


def to_text(graph: Graph, *, ids: bool = False) -> str:
    """Write the text form. With `ids`, a node states an id that does not follow the last."""
    members: defaultdict[Ref | None, list[Node]] = defaultdict(list)
    for node in graph.current(execution_order(graph)):
        members[node.owner].append(node)
    header = f"graph {_name(graph.name)} version={FORMAT_VERSION} dialect={graph.dialect}"
    lines = [header + (f" attrs={_value(graph.attrs)}" if graph.attrs else "")]
    expected_id = 0
    for depth, item in _outline(members, None, 0):
        text = item
        if isinstance(item, Node):
            text = node_text(graph, item)
            text += f" id={item.id}" if ids and item.id != expected_id else ""
            expected_id = item.id + 1
        lines.append(f"{'  ' * depth}{text}")
    return "\n".join(lines) + "\n"


def node_text(graph: Graph, node: Node) -> str:
    inputs = ", ".join([_input(graph, node, edge) for edge in node.inputs])
    parts = [f"{_name(node.name)} = {_name(node.op)}({inputs})"]
    if node.attrs:
        parts.append(_value(node.attrs))
    if node.outputs:
        parts.append("-> " + ", ".join([f"<{_port(port, node)}>" for port in node.outputs]))
    fields: dict[str, Any] = {}
    if node.constant:
        fields = {"kind": "tensor"} if node.op != "Const" else {}
        fields |= msgspec.to_builtins(node.constant)
    if node.after:
        fields["after"] = [graph[earlier].name for earlier in node.after]
    fields |= {key: value for key in _TRAILING_FIELDS if (value := getattr(node, key))}
    return " ".join([*parts, *(f"{key}={_value(value)}" for key, value in fields.items())])


def _outline(
    members: dict[Ref | None, list[Node]], owner: Ref | None, depth: int
) -> Iterator[tuple[int, Node | str]]:
    for node in members.get(owner, ()):
        yield depth, node
        for index, name in enumerate(node.subgraphs):
            yield depth, f"subgraph {_name(name)} {{"
            yield from _outline(members, Ref(node.id, index), depth + 1)
            yield depth, "}"


def _input(graph: Graph, node: Node, edge: Input) -> str:
    if edge.source is None:
        return "_" if edge.port == Port() else f"_<{_port(edge.port, node)}>"
    text = _name(graph[edge.source.node].name)
    text += f":{edge.source.index}" if edge.source.index else ""
    port = _port(edge.port, node, graph.port(edge.source))
    return f"{text}<{port}>" if port else text


def _port(port: Port, node: Node, producer: Port | None = None) -> str:
    """An input leaves out its logical side where that is its producer's."""
    parts = []
    logical = port.dtype, port.shape, port.format
    if producer is None or logical != (producer.dtype, producer.shape, producer.format):
        format = "?" if port.format is None else _name(port.format)
        parts.append(f"{short_name(port.dtype)}{shape_text(port.shape)} {format}")
    fields: dict[str, Any] = {}
    if device := port.device:
        parts.append(f"@ {short_name(device.dtype)} {_name(device.format)}")
        if not _is_implied(port, node):
            parts[-1] += shape_text(device.shape)
            fields["c0"] = device.c0
        fields["groups"] = device.groups if device.groups > 1 else None
        fields["reshape_type"] = device.reshape_type or None
    fields |= {"shape_range": port.shape_range, "value_range": port.value_range}
    parts += [f"{key}={_value(value)}" for key, value in fields.items() if value is not None]
    return " ".join([*parts, _value(port.attrs)] if port.attrs else parts)


def _is_implied(port: Port, node: Node) -> bool:
    """Whether a reader would work out the same device shape and C0 by itself."""
    side = port.physical
    sizes = {key: size for key, size in node.attrs.items() if isinstance(size, int)}
    try:
        implied = port.laid_out(
            side.format, side.dtype, groups=side.groups, reshape_type=side.reshape_type, sizes=sizes
        )
    except FormatError:
        return False
    return implied.device == side


def _name(text: str) -> str:
    is_bare = _IS_WORD(text) and text not in _KEYWORDS
    return text if is_bare else json.dumps(text, ensure_ascii=False)


def _value(value: Any) -> str:
    if isinstance(value, str):
        return _name(value)
    if isinstance(value, dict):
        return "{" + ", ".join([f"{_name(k)}={_value(v)}" for k, v in value.items()]) + "}"
    if isinstance(value, list | tuple):
        return "[" + ",".join(map(_value, value)) + "]"
    return json.dumps(value)
