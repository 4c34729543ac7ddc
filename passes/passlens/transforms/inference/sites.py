"""Gathering what a rule may see of a node: its ports, and the values of its small inputs."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from passlens.ir import NO_ATTRS, Attrs, Constant, Graph, Input, Node, Port, freeze
from passlens.ir.constant import Operand
from passlens.ir.dtypes import is_float
from passlens.ops import OpDef, definition_of
from passlens.ops.definition import spelling_of
from passlens.ops.inference import KNOWN_VALUE
from passlens.ops.plumbing import real_source, tuple_index
from passlens.ops.shape_rules.plumbing import repadded
from passlens.ops.site import Site, Values
from passlens.ops.values import is_carried

_NO_DATA = ("monad", "none")
"""An input of these dtypes is absent, like an unconnected one, for which GE keeps a port."""


def site_of(graph: Graph, node: Node) -> tuple[OpDef, Site]:
    """Return the node's definition, and the node as a rule sees it."""
    definition, attrs = definition_of(node), node.attrs
    edges: Sequence[Input] = node.inputs
    if "reads-tuple" in definition.traits:
        edges = list(_unpacked(graph, edges))
    elif definition.name == "TupleGetItem" and edges:
        picked, attrs = _picked(graph, node)
        edges = [picked, *edges[1:]]
    elif definition.name == "Reshape" and node.inserted_by and len(edges) == 1:
        attrs = _padding_attrs(graph, node)
    ports = tuple([edge.port for edge in edges])
    unconnected = tuple([edge.source is None for edge in edges])
    inputs, arguments = _inputs_seen(ports, unconnected, "float-arguments" in definition.traits)
    values: list[Values | None] = [None] * len(inputs)
    for index in arguments:
        values[index] = input_values(graph, edges[index])
    op = spelling_of(node)
    site = Site(definition.base, op, graph.dialect, attrs, inputs, tuple(values), node.outputs)
    return definition, site


def input_values(graph: Graph, edge: Input) -> Values | None:
    if (values := edge.port.attrs.get(KNOWN_VALUE)) is not None:
        return values if isinstance(values, tuple) else None
    if edge.source is None or (producer := graph[edge.source.node]).constant is None:
        return None
    port = producer.outputs[0]
    return _constant_values(producer.constant, port) if _may_be_argument(port) else None


def with_values(graph: Graph, edge: Input) -> Port:
    """An input's port, which carries a constant's value across the boundary of a subgraph."""
    if (values := input_values(graph, edge)) is None:
        return edge.port
    return edge.port.replace(attrs=edge.port.attrs.updated({KNOWN_VALUE: values}))


@lru_cache(maxsize=8192)
def _inputs_seen(
    ports: tuple[Port, ...], unconnected: tuple[bool, ...], reads_floats: bool
) -> tuple[tuple[Port | None, ...], tuple[int, ...]]:
    """Return a site's inputs, and the indices of those whose values a rule may read.

    Leaving out the values of small weights makes more sites equal.
    """
    inputs = [
        None if is_unconnected or port.dtype in _NO_DATA else port
        for port, is_unconnected in zip(ports, unconnected, strict=True)
    ]
    while inputs and inputs[-1] is None:
        inputs.pop()
    ports = ports[: len(inputs)]
    reads_floats = reads_floats or all(map(_may_be_argument, ports))
    arguments = [at for at, port in enumerate(ports) if reads_floats or not is_float(port.dtype)]
    return tuple(inputs), tuple(arguments)


@lru_cache(maxsize=8192)
def _may_be_argument(port: Port) -> bool:
    return is_carried(port) or port.dtype in ("type", "string")


@lru_cache(maxsize=8192)
def _constant_values(constant: Constant, port: Port) -> Values | None:
    if isinstance(constant.value, str) and port.dtype in ("type", "string"):
        return (constant.value,)
    if constant.kind == "parameter":
        return None
    array = Operand(constant, port.dtype, port.shape).inline_array()
    return None if array is None else tuple(array.ravel().tolist())


def _unpacked(graph: Graph, edges: Sequence[Input]) -> Iterator[Input]:
    """Replace each tuple by its elements: MindSpore passes a list of operands as one tuple."""
    for edge in edges:
        is_tuple = edge.source is not None and edge.port.dtype == "tuple"
        maker = graph[real_source(graph, edge.source).node] if edge.source and is_tuple else None
        yield from maker.inputs if maker and definition_of(maker).name == "MakeTuple" else [edge]


def _picked(graph: Graph, getitem: Node) -> tuple[Input, Attrs]:
    """The tensor that it picks; or a tuple of numbers, which travels as a vector, and `element`."""
    edge, producer = getitem.inputs[0], graph.producer(getitem)
    if not edge.port.is_tensor and getitem.outputs:
        source = real_source(graph, getitem.out())
        return edge if source.node == getitem.id else Input(source, graph.port(source)), NO_ATTRS
    is_vector = len(edge.port.shape or ()) == 1 and producer and len(producer.outputs) == 1
    return edge, freeze({"element": tuple_index(graph, getitem)}) if is_vector else NO_ATTRS


def _padding_attrs(graph: Graph, reshape: Node) -> Attrs:
    """Make a Reshape that pads for a TransData follow the current shape of its input."""
    shape, result = (
        reshape.inputs[0].port.shape,
        reshape.outputs[0].shape if reshape.outputs else None,
    )
    if shape is None or result is None:
        return reshape.attrs
    neighbours = graph.consumers(reshape) if len(shape) < len(result) else [graph.producer(reshape)]
    for neighbour in neighbours:
        if neighbour and definition_of(neighbour).name == "TransData":
            packed = [port.physical for port in neighbour.ports if not port.is_default]
            if packed and (dims := repadded(shape, len(result), packed[0])):
                return Attrs(padded=dims)
    return Attrs(padded=result)
