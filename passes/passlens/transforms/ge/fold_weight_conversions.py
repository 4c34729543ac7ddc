"""fold-weight-conversions: what GE's constant folding does to the conversions of weights."""

from collections.abc import Iterator

from passlens.conversions.kinds import is_conversion, may_convert
from passlens.engine import Pass, Rewriter, Step, register
from passlens.ir import Constant, Graph, Node, Port
from passlens.ops import definition_of
from passlens.transforms.ge import reasons
from passlens.transforms.support.editing import describe_downstream, is_fixed_weight, remove_unread
from passlens.transforms.support.reasons import pinned


@register
class FoldWeightConversions(Pass):
    """Convert each weight once, when the model is compiled, and store it as its reader wants it."""

    name = "fold-weight-conversions"

    def run(self, rewriter: Rewriter) -> Iterator[Step]:
        graph = rewriter.graph
        for node in rewriter.nodes(may_convert):
            weight = graph.producer(node)
            if weight is None or weight.constant is None or not _is_foldable(graph, node):
                continue
            if weight.name in rewriter.settings.pins:
                rewriter.decline(node, pinned(node=weight.name))
            elif is_fixed_weight(weight):
                yield fold_chain(rewriter, weight, node)
            else:
                rewriter.decline(node, reasons.parameter(weight=weight.name))


def fold_chain(rewriter: Rewriter, weight: Node, first: Node) -> Step:
    graph, chain = rewriter.graph, [first]
    while len(uses := graph.uses(chain[-1].out())) == 1:
        if uses[0].index or not _is_foldable(graph, reader := graph[uses[0].node]):
            break
        chain.append(reader)
    stored, port = weight.outputs[0], chain[-1].outputs[0]
    constant = _content_as(weight, port)
    if graph.use_count(weight.out()) == 1:
        folded = rewriter.update(weight, outputs=[port], constant=constant)
    else:
        name = f"{weight.name}_{port.physical.format}"
        folded = rewriter.add(
            "Const",
            (),
            [port],
            origin=weight,
            name=name,
            constant=constant,
            synthetic=weight.synthetic,
        )
    result = folded.out()
    for node in chain:
        dtype_input = graph.producer(node, 1)
        rewriter.bypass(node, [result])
        if dtype_input:
            remove_unread(rewriter, [dtype_input])
    describe_downstream(rewriter, result)
    before, after = stored.physical, port.physical
    why = reasons.weight_folded(weight=weight.name, stored_as=str(after))
    # Only the last dtype is kept, so a rounding along the way is lost.
    dtypes = {node.outputs[0].physical.dtype for node in chain}
    if before.dtype == stored.dtype and dtypes <= {before.dtype, after.dtype}:
        return rewriter.commit(weight, why)
    return rewriter.commit(weight, why, exactness="precision-changing")


def _is_foldable(graph: Graph, node: Node) -> bool:
    """A Transpose that changes the logical tensor moves elements, which a port cannot say."""
    if not is_conversion(node) or not node.inputs or len(node.outputs) != 1:
        return False
    if (
        node.inputs[0].port.shape != node.outputs[0].shape
        and definition_of(node).name == "Transpose"
    ):
        return False
    for index in range(1, len(node.inputs)):
        other = graph.producer(node, index)
        if other and not (other.constant and other.constant.kind == "dtype"):
            return False
    return True


def _content_as(weight: Node, port: Port) -> Constant | None:
    """A constant holds the logical tensor; its port alone says how the device stores it."""
    operand = weight.operand
    if operand is None or (operand.dtype, operand.shape) == (port.dtype, port.shape):
        return weight.constant
    return Constant(derive="reshape", operands=(operand,))
