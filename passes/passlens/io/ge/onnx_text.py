"""`ge_onnx` dumps: ONNX as protobuf text, with all that GE knows flattened into attributes."""

import re
from collections.abc import Iterator
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from passlens import limits
from passlens.io.ge.assembly import to_graph
from passlens.io.ge.model import Body, Model, Op, Tensor, as_bytes, typed
from passlens.io.ge.onnx_ports import descriptor_field, flat_port, unpacked
from passlens.io.ge.ops import make_op
from passlens.io.ge.schema import STALE_FIELDS
from passlens.io.ge.text_format import Grammar, Message, parse
from passlens.io.source import Source
from passlens.ir import Graph, Notice, Port

FORMAT = "ge_onnx text"

_MARK = re.compile(r'(?:^|[\s{])(?:producer_name\s*:\s*"GE"|op_type\s*:\s*"ge:)')
_START = re.compile(r"(?:\s++|#.*+)*+(?:ir_version|producer_name|graph)\s*+[:{]")
_HOLDERS = re.compile(r"(Stateless|Stateful)?_?(If|Case|While|For|PartitionedCall)")
_ZERO_VALUES = {"INT": 0, "FLOAT": 0.0, "STRING": ""}
_TENSOR_FIELDS = ("dtype", "shape", "layout", "device_type")
_NO_FORMATS = Notice(
    "no-formats",
    "This dump has no formats, dtypes or shapes, as with DUMP_GE_GRAPH=3. "
    "Open its ge_proto twin, or dump with DUMP_GE_GRAPH=2.",
)


class _Graph(Struct):
    name: str = ""
    node: list[Any] = []


class _Model(Struct):
    graph: _Graph | None = None


class _Attribute(Struct, gc=False):
    name: str = ""
    type: str = ""
    s: Any = None
    i: int | None = None
    f: float | None = None
    ints: list[int] | None = None
    floats: list[float] | None = None
    strings: list[Any] | None = None
    g: _Graph | None = None

    def value(self) -> Any:
        for single in (self.s, self.i, self.f):
            if single is not None:
                return single
        return self.ints or self.strings or self.floats or _ZERO_VALUES.get(self.type, [])


class _Node(Struct, gc=False):
    name: str = ""
    op_type: str = ""
    input: list[str] = []
    output: list[str] = []
    attribute: list[_Attribute] = []


def recognizes(source: Source) -> bool:
    head = source.head_text
    return _START.match(head) is not None and _MARK.search(head) is not None


def read(source: Source) -> Graph:
    with source.open_text() as file:
        message, warnings = parse(file, _GRAMMAR)
    root = typed(message, _Model).graph
    model = Model(list(_bodies(root)) if root else [], warnings=warnings)
    _guess_owners(model)
    graph = to_graph(model, source)
    if len(graph) and not any(port.format for node in graph for port in node.ports):
        graph.warnings.append(_NO_FORMATS)
    return graph


def _item(message: Message) -> Op | _Graph:
    node = typed(message, _Node)
    if node.op_type == "subgraph":
        graph = next((each.g for each in node.attribute if each.g), _Graph())
        return _Graph(graph.name or node.name, graph.node)
    return _op(node)


_GRAMMAR = Grammar(
    {"": frozenset({"node", "input", "output", "attribute", "ints", "floats", "strings"})},
    "node",
    _item,
)


def _op(node: _Node) -> Op:
    attrs: dict[str, Any] = {}
    sides: dict[str, dict[int, dict[str, Any]]] = {"input": {}, "output": {}}
    for attribute in node.attribute:
        place = descriptor_field(attribute.name)
        if place is None:
            attrs[attribute.name] = attribute.value()
        elif place.field == "":
            sides[place.side][place.port] = unpacked(attribute.s, node.name)
        elif place.field is not None:
            sides[place.side].setdefault(place.port, {})[place.field] = attribute.value()
    # At level 3, only the list of the outputs in use tells how many there are.
    for output in node.output:
        if (index := output.rpartition(":")[2]).isdecimal() and len(index) < 10:
            sides["output"].setdefault(int(index), {})
    for key in (*STALE_FIELDS, "input_desc_nums", "output_desc_nums", "attr_groups"):
        attrs.pop(key, None)
    _gather_tensors(attrs)
    return make_op(
        node.name,
        node.op_type.removeprefix("ge:"),
        links=node.input,
        inputs=_ports(sides["input"], node.name),
        outputs=_ports(sides["output"], node.name),
        attrs=attrs,
    )


def _ports(descriptors: dict[int, dict[str, Any]], node: str) -> list[Port]:
    count = max(descriptors, default=-1) + 1
    if count > len(descriptors):
        limits.PORTS.check(count, node=node)
    return [flat_port(descriptors.get(index, {})) for index in range(count)]


def _gather_tensors(attrs: dict[str, Any]) -> None:
    """Join the parts of each tensor attribute.

    A tensor attribute `value` is spread over `value_desc_dtype`, `value_data` and others.
    """
    for name in [key.removesuffix("_desc_dtype") for key in attrs if key.endswith("_desc_dtype")]:
        fields = {field: attrs.pop(f"{name}_desc_{field}", "") for field in _TENSOR_FIELDS}
        attrs[name] = Tensor(flat_port(fields), as_bytes(attrs.pop(f"{name}_data", None)))


def _bodies(graph: _Graph) -> Iterator[Body]:
    yield Body(graph.name, [item for item in graph.node if isinstance(item, Op)])
    for item in graph.node:
        if isinstance(item, _Graph):
            yield from _bodies(item)


def _guess_owners(model: Model) -> None:
    """Guess each subgraph's owner from its name. The file does not say which node holds it."""
    holders = [
        (body, index)
        for body in model.bodies
        for index, op in enumerate(body.ops)
        if _HOLDERS.fullmatch(op.type)
    ]
    is_guessed = False
    for subgraph in model.bodies[1:]:
        outside = [(body, index) for body, index in holders if body is not subgraph]
        named = [(body, index) for body, index in outside if body.ops[index].name in subgraph.name]
        if choices := named or (outside if len(outside) == 1 else []):
            body, index = max(choices, key=lambda holder: len(holder[0].ops[holder[1]].name))
            op, is_guessed = body.ops[index], True
            body.ops[index] = replace(op, subgraphs=(*op.subgraphs, subgraph.name))
    if is_guessed:
        text = "ge_onnx does not say which node holds a subgraph; that was inferred from the names."
        model.warnings.append(Notice("inferred-owner", text))
