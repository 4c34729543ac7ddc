"""Graphviz's DOT: every node, the format on every edge, and a cluster for each subgraph."""

import re
from collections.abc import Iterator

from passlens.ir import Graph, Node, Port, Ref
from passlens.ops import definition_of

_LOOKS = {
    "conversion": ', style="rounded,filled", fillcolor="#ede5fe"',
    "constant": ', shape=note, style=""',
    "io": ', style="rounded,bold"',
}
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
# Graphviz refuses a quoted string of more than 16 kB, and cannot place a very wide node.
_LONGEST_TEXT = 200


def to_dot(graph: Graph) -> bytes:
    lines = [
        f"digraph {_quoted(graph.name)} {{",
        '  node [shape=box, style=rounded, fontname="Helvetica", fontsize=11];',
        '  edge [fontname="Helvetica", fontsize=9];',
        *_node_lines(graph),
        *(line for node in graph for line in _edge_lines(graph, node)),
        "}\n",
    ]
    return "\n".join(lines).encode(errors="replace")


def _node_lines(graph: Graph) -> Iterator[str]:
    pending: list[Node | str] = [*graph.members(None)]
    pending.reverse()
    while pending:
        node = pending.pop()
        if isinstance(node, str):
            yield node
            continue
        look = _LOOKS.get(definition_of(node).family, "")
        yield f"  n{node.id} [label={_quoted(node.op, node.name)}{look}];"
        for index, name in reversed(list(enumerate(node.subgraphs))):
            label = _quoted(f"{node.name}: {name}")
            opening = f"  subgraph cluster_{node.id}_{index} {{ label={label};"
            pending += ["  }", *list(graph.members(Ref(node.id, index)))[::-1], opening]


def _edge_lines(graph: Graph, node: Node) -> Iterator[str]:
    for edge in node.inputs:
        if edge.source is None:
            continue
        given = graph.port(edge.source)
        texts = [_port_text(given)]
        if (expected := _port_text(edge.port)) not in (texts[0], ""):
            texts.append(f"read as {expected}")
        yield f"  n{edge.source.node} -> n{node.id} [label={_quoted(*texts)}];"
    for earlier in node.after:
        yield f"  n{earlier} -> n{node.id} [style=dashed];"


def _port_text(port: Port) -> str:
    if not port.is_tensor:
        return str(port.dtype)
    return str(port) if port.device or port.dtype or port.shape is not None else ""


def _quoted(*lines: str) -> str:
    """A string that Graphviz shows as it is: it expands backslashes and HTML entities."""
    short = (line if len(line) <= _LONGEST_TEXT else f"{line[:60]}…{line[-120:]}" for line in lines)
    plain = (re.sub(r"[\x00-\x1f\x7f]", "\ufffd", line) for line in short)
    return '"' + "\\n".join(line.translate(_ESCAPES) for line in plain) + '"'
