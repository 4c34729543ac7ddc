"""The Cast that a signature asks for. Unlike a back-end Cast, it changes the logical dtype."""

from passlens.engine import Rewriter
from passlens.engine.step import Exactness
from passlens.ir import Input, Node, Port, Ref
from passlens.ir.dtypes import holds_exactly
from passlens.transforms.mindspore.call_arguments import Argument
from passlens.transforms.support.reasons import unknown_dtype


def cast_argument(
    rewriter: Rewriter, node: Node, index: int, dtype: str | None, like: Ref | None = None
) -> None:
    """Cast one input to `dtype`. With `like`, the Cast reads that tensor's dtype as an operand."""
    edge = rewriter.graph[node.id].inputs[index]
    assert edge.source is not None
    given = rewriter.graph.port(edge.source)
    shape = edge.port.shape if given.shape is None else given.shape
    before = Port(given.dtype or edge.port.dtype, shape, given.format or edge.port.format)
    operands: list[Input | Ref] = [Input(edge.source, before)]
    if like is not None:
        operands.append(rewriter.add("DType", [like], [Port("type")], origin=node).out())
    attrs = {"dst_type": dtype} if dtype else {}
    cast = rewriter.add("Cast", operands, [before.replace(dtype=dtype)], origin=node, attrs=attrs)
    rewriter.set_input(node, index, cast.out(), edge.port.replace(dtype=dtype))


def exactness_of(source: str | None, target: str | None) -> Exactness:
    return "exact" if source and target and holds_exactly(source, target) else "precision-changing"


def decline_untyped(rewriter: Rewriter, node: Node, argument: Argument) -> None:
    rewriter.decline(node, unknown_dtype(node=argument.producer.name, input=argument.index))
