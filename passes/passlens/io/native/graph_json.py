"""Graph JSON: what the API takes and every export gives."""

import json
import re
from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec import UNSET

from passlens import limits
from passlens.errors import ReadError
from passlens.io.native.document import (
    FORMAT_VERSION,
    DeviceDoc,
    GraphDoc,
    InputDoc,
    NodeDoc,
    PortDoc,
    SubgraphDoc,
)
from passlens.io.native.from_document import from_document
from passlens.io.source import Source
from passlens.ir import Constant, Graph, Input, Node, Notice, Port, Ref
from passlens.validation import explained

FORMAT = "graph JSON"

_NODE_KEYS = frozenset(NodeDoc.__struct_encode_fields__)
_PORT_KEYS = frozenset(InputDoc.__struct_encode_fields__)
_NO_CONSTANT = Constant()


def recognizes(source: Source) -> bool:
    head = source.head_text.lstrip()
    # JSON under a comment or in a code fence is taken too, so that the error names that line.
    return head.startswith(("{", "[")) or (head.startswith(("//", "```")) and '"nodes"' in head)


def read(source: Source) -> Graph:
    return from_data(parse_json(source.text()))


def parse_json(text: str) -> Any:
    """JSON as Python data, within the nesting limit. Python's NaN and Infinity are accepted."""
    try:
        try:
            data = msgspec.json.decode(text)
        except msgspec.DecodeError:
            # The standard parser is slower, but it can say on which line the fault is.
            data = json.loads(text)
            msgspec.json.encode(data)
    except json.JSONDecodeError as error:
        is_cut = error.pos >= len(text.rstrip()) or error.msg.startswith("Unterminated")
        cause = "the JSON ends too early; is the file cut short?" if is_cut else error.msg
        raise ReadError(cause if is_cut else f"invalid JSON: {cause}", line=error.lineno) from None
    except RecursionError:
        limits.NESTING.check(limits.NESTING.value + 1)
    except ValueError as error:
        raise ReadError(f"invalid JSON: {error}") from None
    level, depth = [data], 0
    while level := [item for item in level if isinstance(item, list | dict)]:
        limits.NESTING.check(depth := depth + 1)
        level = [each for item in level for each in (item.values() if type(item) is dict else item)]
    return data


def from_data(data: Any) -> Graph:
    if not isinstance(data, dict) or "nodes" not in data:
        raise ReadError('this JSON is not a graph: it has no "nodes" list')
    check_version(data.get("passlens", FORMAT_VERSION))
    if isinstance(data.get("dialect"), str):
        data["dialect"] = data["dialect"].lower()
    try:
        doc = msgspec.convert(data, GraphDoc, strict=False)
    except msgspec.ValidationError as error:
        raise ReadError(explained(error), node=_node_at(data, str(error))) from None
    check_version(doc.passlens)
    graph = from_document(doc)
    for key, node in dict(_unknown_keys(data["nodes"])).items():
        graph.warnings.append(Notice("unknown-key", f"The key '{key}' was ignored.", node))
    return graph


def check_version(version: Any) -> None:
    if isinstance(version, int) and version > FORMAT_VERSION:
        newer = f"it has format version {version}, from a newer PassLens"
        raise ReadError(f"{newer}; this one reads up to version {FORMAT_VERSION}")


def to_json(graph: Graph) -> bytes:
    return msgspec.json.encode(to_document(graph)) + b"\n"


def to_document(graph: Graph) -> GraphDoc:
    nodes = [node_document(graph, node) for node in graph.members(None)]
    return GraphDoc(name=graph.name, dialect=graph.dialect, attrs=graph.attrs, nodes=nodes)


def node_document(graph: Graph, node: Node) -> NodeDoc:
    constant = node.constant or _NO_CONSTANT
    return NodeDoc(
        id=node.id,
        name=node.name,
        op=node.op,
        domain=node.domain,
        attrs=dict(node.attrs),
        inputs=[_input_document(graph, edge) for edge in node.inputs],
        outputs=[PortDoc(*_port_fields(port)) for port in node.outputs],
        after=[graph[earlier].name for earlier in node.after],
        subgraphs=[
            SubgraphDoc(
                name=name,
                nodes=[node_document(graph, each) for each in graph.members(Ref(node.id, index))],
            )
            for index, name in enumerate(node.subgraphs)
        ],
        kind=constant.kind if node.constant else None,
        value=constant.value,
        fill=constant.fill,
        stored=constant.stored,
        derive=constant.derive,
        operands=constant.operands,
        scope=node.scope,
        source_lines=node.source_lines,
        original_names=node.original_names,
        inserted_by=node.inserted_by,
        synthetic=node.synthetic,
    )


def _input_document(graph: Graph, edge: Input) -> InputDoc:
    doc = InputDoc(*_port_fields(edge.port))
    source = edge.source
    doc.source = f"{graph[source.node].name}:{source.index}" if source else None
    return doc


def _port_fields(port: Port) -> tuple[Any, ...]:
    device = None
    if side := port.device:
        groups = side.groups if side.groups > 1 else None
        device = DeviceDoc(
            side.dtype, side.format, side.shape, side.c0 or UNSET, groups, side.reshape_type or None
        )
    ranges = port.shape_range, port.value_range
    return port.dtype, port.shape, port.format, device, *ranges, dict(port.attrs)


def _node_at(data: Any, message: str) -> str | None:
    """The name of the innermost node on the path that a validation message ends with."""
    name = None
    for key, index in re.findall(r"\.(nodes|subgraphs)\[(\d+)\]", message.rpartition("`$")[2]):
        data = data[key][int(index)]
        if key == "nodes" and isinstance(data, dict) and isinstance(data.get("name"), str):
            name = data["name"]
    return name


def _unknown_keys(nodes: list[dict[str, Any]]) -> Iterator[tuple[str, str]]:
    """Find unknown keys, as a misspelt one would otherwise be a silent misread."""
    for node in nodes:
        keys = node.keys() - _NODE_KEYS
        for port in (*node.get("inputs", ()), *node.get("outputs", ())):
            if isinstance(port, dict):
                keys |= port.keys() - _PORT_KEYS
        yield from ((key, node["name"]) for key in sorted(keys))
        for subgraph in node.get("subgraphs", ()):
            yield from _unknown_keys(subgraph["nodes"])
