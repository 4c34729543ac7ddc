"""`ge_readable` dumps: a line for each node, with no shapes, dtypes, formats or control edges."""

import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from passlens import limits
from passlens.errors import ReadError
from passlens.io.ge.assembly import to_graph
from passlens.io.ge.model import Body, Model
from passlens.io.ge.ops import make_op
from passlens.io.ge.readable_values import parse_attributes
from passlens.io.source import Source
from passlens.io.undescribed import UndescribedOutputs
from passlens.ir import Graph, Notice, Port

FORMAT = "ge_readable text"

_GRAPH = re.compile(r'graph\("(.*)"\):')
_START = re.compile(r'\s*+graph\(".*"\):')
_DEFINITION = re.compile(r"%(.+?) : \[#?users=([0-9]{1,9})\] = (.*)")
_NODE = re.compile(r"Node\[type=([^\]]+)\] \((.*)\)")
_OPERANDS = re.compile(r"(?:inputs = \((.*?)\)(?:, |$))?(?:attrs = \{(.*)\})?")
_ELEMENT = re.compile(r"get_element\[node=%(.+)\]\(([0-9]{1,9})\)")
_RETURN = re.compile(r"return \((.*)\)")
_INPUT_START = re.compile(r"(?:^|, )(?:\w+=)?%")
_OUTPUT_NAME = "Node_Output"
"""The file does not name the NetOutput. This is GE's usual name for it."""
_NO_FORMATS = Notice(
    "no-formats",
    "A ge_readable dump has no shapes, dtypes, formats or control edges, so what its conversions "
    "cost is unknown. Open its ge_proto twin, or dump with DUMP_GRAPH_FORMAT=ge_proto.",
)


class _Node(NamedTuple):
    name: str
    type: str
    outputs: int
    inputs: list[str]
    attrs: dict[str, Any]
    subgraphs: list[str]


@dataclass
class _Block:
    name: str
    nodes: list[_Node] = field(default_factory=list)
    elements: dict[str, str] = field(default_factory=dict)
    """For each name that `get_element` gives to an output, that output as `node:index`."""


def recognizes(source: Source) -> bool:
    return _START.match(source.head_text) is not None


def read(source: Source) -> Graph:
    blocks: list[_Block] = []
    warnings: list[Notice] = []
    with source.open_text() as file:
        for number, line in enumerate(file, 1):
            try:
                _take(line.strip().rstrip("\0"), blocks)
            except ReadError as error:
                if line.endswith("\n"):
                    error.line = number
                    raise
                text = f"The file is cut short at line {number:,}; the nodes before it were read."
                warnings.append(Notice("cut-short", text))
    implied = UndescribedOutputs()
    bodies = [_body(block, implied) for block in blocks]
    graph = to_graph(Model(bodies, warnings=warnings), source)
    graph.warnings.append(_NO_FORMATS)
    return graph


def _take(line: str, blocks: list[_Block]) -> None:
    if not line:
        return
    if match := _GRAPH.fullmatch(line):
        blocks.append(_Block(match[1]))
    elif blocks and (match := _RETURN.fullmatch(line)):
        name = _OUTPUT_NAME if len(blocks) == 1 else f"{blocks[-1].name}/{_OUTPUT_NAME}"
        blocks[-1].nodes.append(_Node(name, "NetOutput", 0, _names(match[1]), {}, []))
    elif blocks and (match := _DEFINITION.fullmatch(line)):
        _define(match[1], int(match[2]), match[3], blocks[-1])
    else:
        raise ReadError("expected a graph, a node or a return")


def _define(name: str, outputs: int, text: str, block: _Block) -> None:
    """Add what one line defines to its block. On a node, `#users` counts its outputs."""
    if element := _ELEMENT.fullmatch(text):
        block.elements[name] = f"{element[1]}:{element[2]}"
    elif (node := _NODE.fullmatch(text)) and (operands := _OPERANDS.fullmatch(node[2])):
        attrs, subgraphs = parse_attributes(operands[2] or "")
        inputs = _names(operands[1] or "")
        block.nodes.append(_Node(name, node[1], outputs, inputs, attrs, subgraphs))
    else:
        raise ReadError("expected Node[type=...] (...) or get_element[node=...](...)", node=name)


def _names(inputs: str) -> list[str]:
    before, *names = _INPUT_START.split(inputs)
    if before:
        raise ReadError("expected inputs of the form x=%name")
    return names


def _body(block: _Block, implied: UndescribedOutputs) -> Body:
    limits.NODES.check(len(block.nodes))
    ops = []
    for node in block.nodes:
        implied.reach(node.outputs - 1, 0, node.name)
        ops.append(
            make_op(
                node.name,
                node.type,
                links=[block.elements.get(name, f"{name}:0") for name in node.inputs],
                inputs=(),
                outputs=[Port()] * node.outputs,
                attrs=node.attrs,
                subgraphs=node.subgraphs,
            )
        )
    return Body(block.name, ops)
