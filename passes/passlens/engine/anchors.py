"""Quick tests that keep the matcher away from nodes at which no match can end."""

from collections import defaultdict
from collections.abc import Iterable

from passlens.engine.terms import Term
from passlens.ir import Graph, Node
from passlens.ops import definition_of


def ids_of(graph: Graph, ops: Iterable[str]) -> list[int]:
    """The ids of the nodes whose definitions have these names, in graph order."""
    return _ids(_by_definition(graph), ops)


def anchors(term: Term, graph: Graph) -> list[int]:
    """List the nodes at which a match may end; with an optional last op, the longest first."""
    groups = _by_definition(graph)
    if len(term.ops_lacking(groups)) > 1:
        return []
    found = _ids(groups, {name for top in term.tops for name in top.op_names})
    return found[::-1] if len({top.size for top in term.tops}) > 1 else found


def is_promising(top: Term, graph: Graph, root: Node) -> bool:
    """A quick test of what the root reads, which rules out nearly every node."""
    if top.size == 1 and not top.needs_constant:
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


def _by_definition(graph: Graph) -> dict[str, list[Node]]:
    groups: defaultdict[str, list[Node]] = defaultdict(list)
    for nodes in graph.by_op():
        # Nodes that GE wraps have one op, and many definitions.
        for alike in [[node] for node in nodes] if nodes[0].op == "FrameworkOp" else [nodes]:
            groups[definition_of(alike[0]).name] += alike
    return groups


def _ids(groups: dict[str, list[Node]], ops: Iterable[str]) -> list[int]:
    return sorted(node.id for op in ops for node in groups.get(op, ()))
