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
    sources = [edge.source for edge in root.inputs[: len(top.operands)] if edge.source]
    producers = [graph[source.node] for source in sources]
    if top.size == 1:
        needs_constant = any(each.kind in ("constant", "number") for each in top.operands)
        return not needs_constant or any(node.is_fixed for node in producers)
    return any(
        definition_of(node).name in top.inner_op_names
        or (node.inputs and node.inputs[0].source in sources)
        for node in producers
    )


def wrong_ops(term: Term, graph: Graph, node: Node | None, allowed: int = 1) -> int:
    """The fewest ops that differ from the pattern's. It stops counting once past `allowed`."""
    if term.kind == "either":
        return min(wrong_ops(top, graph, node, allowed) for top in term.tops)
    if term.kind != "op" or node is None:
        return 0
    definition = definition_of(node)
    own = int(definition.name not in term.op_names)
    if own > allowed or len(node.inputs) < len(term.operands):
        return own
    producers = [graph.producer(node, index) for index in range(len(term.operands))]
    counts = []
    for order in (producers, producers[::-1])[: 1 + ("commutative" in definition.traits)]:
        count = own
        for operand, producer in zip(term.operands, order, strict=True):
            count += count <= allowed and wrong_ops(operand, graph, producer, allowed - count)
        counts.append(count)
    return min(counts)


def _by_definition(graph: Graph) -> dict[str, list[Node]]:
    groups: defaultdict[str, list[Node]] = defaultdict(list)
    for nodes in graph.by_op():
        # Nodes that GE wraps have one op, and many definitions.
        for alike in [[node] for node in nodes] if nodes[0].op == "FrameworkOp" else [nodes]:
            groups[definition_of(alike[0]).name] += alike
    return groups


def _ids(groups: dict[str, list[Node]], ops: Iterable[str]) -> list[int]:
    return sorted(node.id for op in ops for node in groups.get(op, ()))
