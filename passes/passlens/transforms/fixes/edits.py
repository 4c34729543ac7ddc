"""The edits that fixes share: reading and making weights, adding ops, removing what is left."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from passlens.conversions.chains import moves_only_ones
from passlens.engine import Rewriter
from passlens.ir import NO_ATTRS, Constant, Graph, Input, Node, Port, Ref, Shape
from passlens.ir.constant import Operand
from passlens.ir.shapes import is_static
from passlens.ops import definition_of
from passlens.ops.onnx_types import tensor_port
from passlens.transforms.support.onnx_nodes import add_part, axes_for, onnx_nodes
from passlens.transforms.support.recipes import add_constant

RESHAPES = ("Reshape", "Flatten", "Squeeze", "Unsqueeze", "Identity")
"""The ops that only relabel the shape of their first input."""


def main_nodes(rewriter: Rewriter, *ops: str) -> Iterator[Node]:
    """Yield the main graph's nodes with these ops, if something reads them."""
    graph = rewriter.graph
    return (
        node for node in onnx_nodes(rewriter, *ops) if is_op(node, *ops) and graph.is_used(node)
    )


def is_op(node: Node | None, *ops: str) -> bool:
    """Whether it is one of these standard ops, in the main graph."""
    is_standard = node is not None and not node.domain and node.owner is None
    return (
        is_standard and node is not None and node.op in ops and bool(node.inputs and node.outputs)
    )


def shape_of(edge: Input) -> Shape:
    return edge.port.shape or ()


def channel_count(port: Port) -> int:
    """The size of the axis that broadcasts as the channels of a 4-D feature map."""
    return (1, 1, 1, *(port.shape or ()))[-3]


def result_of(node: Node, index: int = 0) -> Input:
    return Input(node.out(index), node.outputs[index])


def weight_of(graph: Graph, edge: Input) -> Operand | None:
    """The constant that an edge carries, also behind Identity, Reshape and the like."""
    if edge.source is None or not is_static(shape := edge.port.shape):
        return None
    node = graph[edge.source.node]
    for _ in range(len(graph)):
        if not is_op(node, *RESHAPES) or (earlier := graph.producer(node)) is None:
            break
        node = earlier
    if not node.is_fixed or (operand := node.operand) is None:
        return None
    return reshaped_weight(operand, shape)


def reshaped_weight(weight: Operand, shape: Shape) -> Operand:
    if weight.shape == shape:
        return weight
    return Operand(Constant(derive="reshape", operands=(weight,)), weight.dtype, shape)


def transposed_weight(weight: Operand, perm: Sequence[int]) -> Operand:
    given = weight.shape or ()
    shape = tuple([given[axis] for axis in perm])
    if moves_only_ones(given, perm):
        return reshaped_weight(weight, shape)
    recipe = Constant(derive="transpose", operands=(weight, integer_operand(tuple(perm))))
    return Operand(recipe, weight.dtype, shape)


def integer_operand(value: int | tuple[int, ...]) -> Operand:
    return Operand(
        Constant(value=value), "int64", (len(value),) if isinstance(value, tuple) else ()
    )


def keeps_order(axes: Sequence[int]) -> bool:
    return list(axes) == sorted(axes)


def add_weight(
    rewriter: Rewriter, owner: Node, name: str, weight: Operand, dtype: str | None = None
) -> Input:
    """Add a constant for `owner` to read, by default in the weight's own dtype."""
    port = tensor_port(dtype or weight.dtype, weight.shape)
    return add_constant(rewriter, owner, name, weight.constant, port)


def add_op(
    rewriter: Rewriter,
    owner: Node,
    op: str,
    inputs: Sequence[Input],
    shape: Sequence[int],
    attrs: Mapping[str, Any] = NO_ATTRS,
) -> Input:
    """Add a standard op whose result has the dtype of its first input."""
    port = tensor_port(inputs[0].port.dtype, tuple(shape))
    return add_part(rewriter, owner, op, inputs, port, attrs)


def add_unsqueeze(rewriter: Rewriter, owner: Node, edge: Input, axes: tuple[int, ...]) -> Input:
    if not axes:
        return edge
    inputs, attrs = axes_for(rewriter, owner, "Unsqueeze", axes)
    shape = with_unit_axes(shape_of(edge), axes)
    return add_op(rewriter, owner, "Unsqueeze", [edge, *inputs], shape, attrs)


def with_unit_axes(shape: Shape, axes: Sequence[int]) -> Shape:
    """The shape that has a 1 at each of `axes`, and the given dims at the others."""
    dims = iter(shape)
    return tuple([1 if axis in axes else next(dims) for axis in range(len(shape) + len(axes))])


def add_transpose(rewriter: Rewriter, owner: Node, edge: Input, perm: Sequence[int]) -> Input:
    if keeps_order(perm):
        return edge
    shape = [shape_of(edge)[axis] for axis in perm]
    return add_op(rewriter, owner, "Transpose", [edge], shape, {"perm": tuple(perm)})


def replace_result(rewriter: Rewriter, node: Node, edge: Input) -> None:
    """Make the readers of `node` read `edge`, and remove all that only `node` needed."""
    assert edge.source is not None
    rewriter.redirect(node.out(), edge.source)
    remove_dead(rewriter, [node.out()], heir=rewriter.graph[edge.source.node])


def update_node(rewriter: Rewriter, node: Node, **fields: Any) -> Node:
    """Change fields of a node, and remove all that only its former inputs needed."""
    former = [edge.source for edge in rewriter.graph[node.id].inputs]
    node = rewriter.update(node, **fields)
    remove_dead(rewriter, former, heir=node)
    return node


def remove_dead(rewriter: Rewriter, tensors: Iterable[Ref | None], heir: Node) -> None:
    """Remove the producers of `tensors` that nothing reads, then theirs, and so on."""
    graph, pending = rewriter.graph, [tensor.node for tensor in tensors if tensor]
    for node in graph.current(pending):
        traits = definition_of(node).traits
        is_pure = node.is_fixed or (node.inputs and not traits & {"virtual", "side-effect"})
        if is_pure and node.id != heir.id and not graph.is_used(node):
            rewriter.remove(node, [heir])
            pending += [edge.source.node for edge in node.inputs if edge.source]
