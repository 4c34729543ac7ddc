"""Building a graph from a document: names become ids, and what was left out is filled in."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np
from msgspec import UNSET, UnsetType
from msgspec.structs import replace

from passlens import limits
from passlens.errors import ReadError
from passlens.io.native.document import DeviceDoc, GraphDoc, InputDoc, NodeDoc, PortDoc
from passlens.io.spelling import respelled
from passlens.io.undescribed import UndescribedOutputs
from passlens.ir import Constant, Device, Graph, Input, Node, Notice, Port, Ref, Shape, freeze
from passlens.ir.device_shapes import FormatError
from passlens.ir.dtypes import parse_dtype
from passlens.ir.formats import DEFAULT, KNOWN, parse_format, plain_format
from passlens.ir.names import UniqueNames
from passlens.ir.shapes import has_rank
from passlens.ops import lookup
from passlens.ops.plumbing import tuple_index

T = TypeVar("T")
_NOT_INFERRED = (-3,)
_USUAL_RANK = 8
"""Up to here the limit is not looked up, for speed; the whole graph is checked once read."""


@dataclass(slots=True, eq=False)
class _Draft:
    doc: NodeDoc
    id: int
    parent: "_Draft | None"
    branch: int
    scopes: tuple[dict[str, list["_Draft"]], ...]
    """The nodes by name, in its own graph and then in each enclosing one."""
    outputs: list[Port] = field(default_factory=list)


def from_document(doc: GraphDoc) -> Graph:
    limits.NODES.check(_real_count(doc.nodes))
    drafts = list(_drafts(doc.nodes, None, 0, ()))
    ids = [draft.doc.id for draft in drafts]
    keeps_ids = None not in ids and len(set(ids)) == len(ids)
    for position, draft in enumerate(drafts):
        draft.id = draft.doc.id or 0 if keeps_ids else position
        draft.outputs = [_port(port, draft.doc, None) for port in draft.doc.outputs or ()]
    constants = [_constant(draft) for draft in drafts]
    # Reading an output that its node did not list creates it, so all inputs come before any node.
    implied = UndescribedOutputs()
    inputs = [
        tuple([_input(edge, draft, implied) for edge in draft.doc.inputs or ()]) for draft in drafts
    ]
    everywhere: dict[str, list[_Draft]] = {}
    for draft in drafts:
        everywhere.setdefault(draft.doc.name, []).append(draft)
    names, nodes, warnings = UniqueNames(everywhere), [], []
    for draft, constant, edges in zip(drafts, constants, inputs, strict=True):
        node = _node(draft, constant, edges, everywhere)
        if (name := names.claim(node.name)) != node.name:
            message = f"Two nodes are named {node.name}; the later one is now {name}."
            warnings.append(Notice("renamed", message, name))
            node = node.replace(name=name, original_names=node.original_names or (node.name,))
        nodes.append(node)
    graph = Graph(nodes, name=doc.name, dialect=doc.dialect, attrs=freeze(doc.attrs))
    graph.warnings = [*warnings, *_unknown_formats(nodes)]
    _wire_getitems(graph)
    return graph


def _unknown_formats(nodes: list[Node]) -> Iterator[Notice]:
    """Warn of unknown formats. They are kept, but are often typing mistakes."""
    users: dict[str, str] = {}
    for node in nodes:
        for port in node.ports:
            if port.format and port.format not in KNOWN:
                users.setdefault(port.format, node.name)
            if port.device and port.device.format not in KNOWN:
                users.setdefault(port.device.format, node.name)
    for format, name in users.items():
        yield Notice(
            "unknown-format", f"The format '{format}' is unknown, and kept as it is.", name
        )


def _real_count(docs: list[NodeDoc]) -> int:
    pending = list(docs)
    for doc in pending:
        for subgraph in doc.subgraphs:
            pending += subgraph.nodes
    return sum(not doc.synthetic for doc in pending)


def _drafts(
    docs: list[NodeDoc],
    parent: _Draft | None,
    branch: int,
    outer: tuple[dict[str, list[_Draft]], ...],
) -> Iterator[_Draft]:
    limits.SUBGRAPH_DEPTH.check(len(outer), node=parent.doc.name if parent else None)
    scopes: tuple[dict[str, list[_Draft]], ...] = ({}, *outer)
    for doc in docs:
        draft = _Draft(doc, 0, parent, branch, scopes)
        scopes[0].setdefault(doc.name, []).append(draft)
        yield draft
        for index, subgraph in enumerate(doc.subgraphs):
            yield from _drafts(subgraph.nodes, draft, index, scopes)


def _node(
    draft: _Draft,
    constant: Constant | None,
    inputs: tuple[Input, ...],
    everywhere: dict[str, list[_Draft]],
) -> Node:
    doc = draft.doc
    after = [_find(name, draft, (*draft.scopes, everywhere), "runs after").id for name in doc.after]
    return Node(
        draft.id,
        doc.name,
        doc.op,
        freeze(respelled(doc.attrs)),
        inputs,
        tuple(draft.outputs),
        tuple(dict.fromkeys(after)),
        tuple([subgraph.name for subgraph in doc.subgraphs]),
        Ref(draft.parent.id, draft.branch) if draft.parent else None,
        constant,
        doc.domain,
        doc.scope,
        doc.source_lines,
        doc.original_names,
        doc.inserted_by,
        doc.synthetic,
    )


def _find(
    name: str, draft: _Draft, scopes: tuple[dict[str, list[_Draft]], ...], verb: str
) -> _Draft:
    found = next((scope[name] for scope in scopes if name in scope), [])
    if len(found) == 1:
        return found[0]
    why = f"{len(found)} nodes have" if found else "no node in its graph or an enclosing one has"
    raise ReadError(f"it {verb} '{name}', but {why} that name", node=draft.doc.name)


def _input(edge: InputDoc | str | None, draft: _Draft, implied: UndescribedOutputs) -> Input:
    if edge is None:
        return Input(None, Port())
    if isinstance(edge, str):
        # A whole name; "x:1" is taken as a port only where no node is called that.
        is_name = any(edge in scope for scope in draft.scopes) or ":" not in edge
        edge = InputDoc(source=f"{edge}:0" if is_name else edge)
    if not isinstance(edge.source, str):
        return Input(None, _port(edge, draft.doc, None))
    name, colon, digits = edge.source.rpartition(":")
    if not (colon and digits.isdecimal() and len(digits) < 10):
        message = f"'{edge.source}' must be written 'node:port', as in '{edge.source}:0'"
        raise ReadError(message, node=draft.doc.name)
    producer, index = _find(name, draft, draft.scopes, "reads"), int(digits)
    if index >= len(producer.outputs):
        if producer.doc.outputs:
            message = f"it reads output {index} of '{name}', which has {len(producer.outputs)}"
            raise ReadError(message, node=draft.doc.name)
        implied.reach(index, len(producer.outputs), name)
        producer.outputs += [Port()] * (index + 1 - len(producer.outputs))
    return Input(Ref(producer.id, index), _port(edge, draft.doc, producer.outputs[index]))


def _port(doc: PortDoc, node: NodeDoc, producer: Port | None) -> Port:
    base = producer or Port()
    dtype = _dtype(_stated(doc.dtype, base.dtype), node)
    shape = _stated(doc.shape, base.shape)
    shape = None if shape == _NOT_INFERRED else shape
    for dims in (doc.shape, doc.device and doc.device.shape):
        if dims and len(dims) > _USUAL_RANK:
            limits.RANK.check(len(dims), node=node.name)
    implied = base.format if producer and producer.shape == shape else _implied_format(shape)
    format = _stated(doc.format, base.format or implied)
    if format is not None and (format := parse_format(format)) == DEFAULT:
        format = base.format or plain_format(shape)
    port = Port(dtype, shape, format, None, doc.shape_range, doc.value_range, freeze(doc.attrs))
    return port.with_device(_device(doc.device, port, node)) if doc.device else port


def _implied_format(shape: Shape | None) -> str | None:
    return plain_format(shape) if has_rank(shape) else None


def _device(doc: DeviceDoc, port: Port, node: NodeDoc) -> Device:
    dtype = _dtype(_stated(doc.dtype, port.dtype), node)
    format = parse_format(doc.format or DEFAULT)
    format = port.logical_format if format == DEFAULT else format
    groups, reshape_type = doc.groups or 1, (doc.reshape_type or "").upper()
    if doc.shape is not UNSET:
        return Device(dtype, format, doc.shape, _stated(doc.c0, None), groups, reshape_type)
    try:
        c0 = _stated(doc.c0, None)
        sizes = {key: size for key, size in node.attrs.items() if isinstance(size, int)}
        laid_out = port.laid_out(
            format, dtype, c0=c0, groups=groups, reshape_type=reshape_type, sizes=sizes
        )
    except FormatError as error:
        raise ReadError(str(error), node=node.name) from None
    return replace(laid_out.physical, dtype=dtype)


def _constant(draft: _Draft) -> Constant | None:
    """Read a constant's content. Its port may be left out if the value tells its type."""
    doc = draft.doc
    definition = lookup(doc.op).name
    if definition not in ("Const", "Variable") and doc.kind is None:
        return None
    if doc.kind is None and doc.value is None and not isinstance(doc.attrs.get("value"), Mapping):
        doc.value, doc.kind = doc.attrs.pop("value", None), _kind_attribute(doc)
    kind = doc.kind or ("parameter" if definition == "Variable" else "tensor")
    if not draft.outputs:
        draft.outputs.append(_implied_port(kind, doc.value))
    if kind == "dtype" and isinstance(doc.value, str):
        doc.value = respelled({"dtype": doc.value})["dtype"]
    is_number = isinstance(doc.fill, int | float | None) or doc.fill in ("inf", "-inf", "nan")
    if not is_number and draft.outputs[0].dtype != "string":
        raise ReadError(f"its fill must be a number, not {doc.fill!r}", node=doc.name)
    return Constant(kind, doc.value, doc.fill, doc.stored, doc.derive, doc.operands)


def _kind_attribute(doc: NodeDoc) -> Any:
    kinds = ("tensor", "parameter", "scalar", "tuple", "dtype", "monad")
    return doc.attrs.pop("kind") if doc.attrs.get("kind") in kinds else None


def _implied_port(kind: str, value: Any) -> Port:
    if kind in ("monad", "dtype"):
        return Port("monad" if kind == "monad" else "type")
    try:
        array = np.asarray(value)
    except (ValueError, OverflowError):
        return Port()
    dtype = {"b": "bool", "i": "int64", "f": "float32", "U": "string"}.get(array.dtype.kind)
    if dtype is None:
        return Port()
    return Port(dtype if array.size else "int64", array.shape, plain_format(array.shape))


def _wire_getitems(graph: Graph) -> None:
    """Ops have several outputs natively, so a TupleGetItem reads the very output that it picks."""
    for node in graph:
        if lookup(node.op).name == "TupleGetItem" and (producer := graph.producer(node)):
            index, edge = tuple_index(graph, node), node.inputs[0]
            if index and edge.source == producer.out() and 0 < index < len(producer.outputs):
                picked = Input(producer.out(index), producer.outputs[index].with_device(None))
                graph._swap(node, node.replace(inputs=(picked, *node.inputs[1:])))


def _dtype(text: str | None, node: NodeDoc) -> str | None:
    dtype = text and parse_dtype(text)
    if text is not None and not dtype:
        raise ReadError(f"unknown dtype '{text}'; use names such as float32", node=node.name)
    return dtype


def _stated(value: T | UnsetType, otherwise: T) -> T:
    return otherwise if value is UNSET else value
