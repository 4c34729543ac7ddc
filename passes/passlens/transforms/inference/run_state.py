"""What inference remembers between two visits. It lives as long as the run."""

from dataclasses import dataclass, field

from passlens.engine import Rewriter
from passlens.ir import Graph, Node, Ref
from passlens.ops import definition_of


@dataclass
class _State:
    looping: set[int] | None = None
    compiled: dict[int, Node] | None = None
    """The nodes as inference found them, if a real compiler made the graph."""
    warned: set[tuple[str, str]] = field(default_factory=set)


def warn_once(rewriter: Rewriter, node: Node, code: str, message: str) -> None:
    """Warn, unless this run has already given the same warning."""
    warned, key = rewriter.state(_State).warned, (code, message)
    if key not in warned:
        warned.add(key)
        rewriter.warn(node, code, message)


def repeats(graph: Graph, node: Node) -> bool:
    """Whether the node's subgraphs may run more than once, each time on other tensors."""
    traits = definition_of(node).traits
    may_recurse = graph.dialect == "mindspore" and "structured" not in traits
    return may_recurse or "loop" in traits


def is_looping(rewriter: Rewriter, node: Node) -> bool:
    """Whether a loop may bring the driver back to the node with other shapes than it has now."""
    state = rewriter.state(_State)
    if state.looping is None:
        state.looping = _looping_nodes(rewriter.graph)
    return node.id in state.looping


def as_compiled(rewriter: Rewriter, node: Node) -> Node | None:
    """Return the node as a real compiler left it; None if no real compiler made the graph.

    This is narrower than `is_compiled`: the modelled pipelines do not fuse ops or drop Reshapes.
    """
    state, graph = rewriter.state(_State), rewriter.graph
    if state.compiled is None:
        is_from_real_compiler = "compiler" in {each.inserted_by for each in graph}
        state.compiled = {each.id: each for each in graph} if is_from_real_compiler else {}
    return state.compiled.get(node.id)


def _looping_nodes(graph: Graph) -> set[int]:
    """Find the nodes in the body of a loop op, and all that a back edge leads to."""
    pending = [node for node in graph if "back-edge" in definition_of(node).traits]
    for node in graph:
        if node.subgraphs and repeats(graph, node):
            pending += _inner_nodes(graph, node)
    found: set[int] = set()
    for node in pending:
        if node.id not in found:
            found.add(node.id)
            pending += [*graph.consumers(node), *_inner_nodes(graph, node)]
    return found


def _inner_nodes(graph: Graph, node: Node) -> list[Node]:
    slots = (Ref(node.id, index) for index in range(len(node.subgraphs)))
    return [member for slot in slots for member in graph.members(slot)]
