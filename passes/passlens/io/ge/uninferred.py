"""Telling a shape that was never inferred from a scalar's: GE writes no dims for either."""

from msgspec.structs import replace

from passlens.ir import Input, Node, Port
from passlens.ops import definition_of

_KEEPS_DIMS = ("convolution", "pooling", "activation", "elementwise", "conversion")
"""Families whose result has dims if an operand has."""


def with_unknown_shapes(nodes: list[Node]) -> list[Node]:
    """Mark as unknown each empty shape that cannot be a scalar's, and those that follow from it.

    A node's id is its position in `nodes`.
    """
    suspects = [node.id for node in nodes if node.inputs and any(map(_is_empty, node.ports))]
    readers: dict[int, list[int]] = {}
    for key in suspects:
        for edge in nodes[key].inputs:
            if edge.source:
                readers.setdefault(edge.source.node, []).append(key)
    pending = suspects[::-1]
    while pending:
        old = nodes[pending.pop()]
        nodes[old.id] = new = _marked(old, nodes)
        if new.outputs != old.outputs:
            pending += readers.get(old.id, ())
    return nodes


def _marked(node: Node, nodes: list[Node]) -> Node:
    inputs = tuple([_marked_input(edge, nodes) for edge in node.inputs])
    shapes = [edge.port.shape for edge in inputs if edge.source and edge.port.format]
    definition = definition_of(node)
    keeps_dims = definition.family in _KEEPS_DIMS and len(node.outputs) == 1
    # A NetOutput's output descriptors are no tensors, and inference never gives them a shape.
    if definition.name != "NetOutput" and (None in shapes or (keeps_dims and any(shapes))):
        return node.replace(inputs=inputs, outputs=tuple(map(_unknown, node.outputs)))
    return node.replace(inputs=inputs)


def _marked_input(edge: Input, nodes: list[Node]) -> Input:
    if edge.source is None:
        return edge
    given = nodes[edge.source.node].outputs[edge.source.index]
    # GE also feeds a tensor of one element to an input that takes a scalar.
    may_be_scalar = not given.format or (given.shape is not None and set(given.shape) <= {1})
    return edge if may_be_scalar else Input(edge.source, _unknown(edge.port))


def _is_empty(port: Port) -> bool:
    return port.shape == () and not port.physical.shape


def _unknown(port: Port) -> Port:
    if not _is_empty(port):
        return port
    return port.replace(shape=None, device=port.device and replace(port.device, shape=None))
