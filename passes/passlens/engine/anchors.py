"""Quick tests that keep the matcher away from nodes at which no match can end."""

from collections.abc import Container

from passlens.engine.terms import Term
from passlens.ir import Graph, Node
from passlens.ops import definition_of
from passlens.ops.finding import definition_names, ids_where


def ids_of(graph: Graph, ops: Container[str]) -> list[int]:
    """The ids of the nodes whose definitions have these names, in graph order."""
    return sorted(ids_where(graph, lambda definition: definition.name in ops))


def anchors(term: Term, graph: Graph) -> list[int]:
    """List the nodes at which a match may end; with an optional last op, the longest first."""
    if len(term.ops_lacking(definition_names(graph))) > 1:
        return []
    found = ids_of(graph, {name for top in term.tops for name in top.op_names})
    return found[::-1] if len({top.size for top in term.tops}) > 1 else found


def is_promising(top: Term, graph: Graph, root: Node) -> bool:
    """A quick test of what the root reads, which rules out nearly every node."""
    if top.size == 1 and not top.constant_operands:
        return True
    sources = [edge.source for edge in root.inputs[: len(top.operands)] if edge.source]
    for source in sources:
        node = graph[source.node]
        if top.size == 1:
            if node.is_fixed:
                return True
        elif definition_of(node).name in top.inner_op_names or (
            node.inputs and node.inputs[0].source in sources
        ):
            return True
    return False


def wrong_ops(term: Term, graph: Graph, node: Node | None, allowed: int = 1) -> int:
    """The fewest ops that differ from the pattern's. It stops counting once past `allowed`."""
    if term.is_leaf or node is None:
        return 0
    if term.kind == "either":
        return min([wrong_ops(top, graph, node, allowed) for top in term.tops])
    definition, count = definition_of(node), len(term.operands)
    own = int(definition.name not in term.op_names)
    if own > allowed or not term.inner_op_names or len(node.inputs) < count:
        return own
    below = _wrong_operands(term, graph, node, range(count), allowed - own)
    if below and "commutative" in definition.traits:
        below = min(below, _wrong_operands(term, graph, node, range(count)[::-1], allowed - own))
    return own + below


def _wrong_operands(term: Term, graph: Graph, node: Node, order: range, allowed: int) -> int:
    count = 0
    for operand, index in zip(term.operands, order, strict=True):
        if count <= allowed and not operand.is_leaf:
            count += wrong_ops(operand, graph, graph.producer(node, index), allowed - count)
    return count


def most_ops(term: Term, graph: Graph, node: Node | None, *, may_differ: bool = True) -> int:
    """An upper bound on the pattern's ops that are there, with one wrong op above each at most."""
    if term.is_leaf or node is None:
        return 0
    if term.kind == "either":
        return max([most_ops(top, graph, node, may_differ=may_differ) for top in term.tops])
    definition, count = definition_of(node), len(term.operands)
    is_right = definition.name in term.op_names
    if not (is_right or may_differ) or len(node.inputs) < count:
        return int(is_right)
    orders = [range(count), range(count)[::-1]][: 1 + ("commutative" in definition.traits)]
    return is_right + max(
        sum(
            most_ops(operand, graph, graph.producer(node, at), may_differ=may_differ and is_right)
            for operand, at in zip(term.operands, order, strict=True)
            if not operand.is_leaf
        )
        for order in orders
    )
