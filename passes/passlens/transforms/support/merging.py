"""What GE's merging passes share: finding chains of conversions, and the Casts that must stay."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import Any

from passlens.engine import Rewriter
from passlens.engine.reasons import reason
from passlens.engine.step import Exactness, Reason
from passlens.engine.switches import is_merging_on
from passlens.ir import Graph, Node, Port, Ref
from passlens.ir.dtypes import holds_exactly, is_float
from passlens.ops import definition_of
from passlens.ops.finding import ids_where
from passlens.transforms.support.editing import cast_text

SHARING_PASS = "TransOpBreadthFusionPass"
SYMMETRY_PASS = "TransOpSymmetryEliminationPass"


def links_named(rewriter: Rewriter, names: Collection[str]) -> Iterator[Node]:
    """Yield the current version of each node of these ops that can be part of a chain."""
    graph = rewriter.graph
    for node in graph.current(sorted(ids_where(graph, lambda op: op.name in names))):
        if is_link(graph, node):
            rewriter.visiting = node
            yield node


def is_link(graph: Graph, node: Node) -> bool:
    """Whether it turns one tensor into another, with no control edge and no run-time argument."""
    if len(node.outputs) != 1 or not node.inputs or node.inputs[0].source is None:
        return False
    if node.after or graph.followers(node):
        return False
    return len(node.inputs) == 1 or all(
        edge.source is None or graph[edge.source.node].constant for edge in node.inputs[1:]
    )


def chain_ending_at(graph: Graph, last: Node, belongs: Callable[[Node], bool]) -> list[Node]:
    """The nodes that lead to `last` within its subgraph, in order, as far back as they belong."""
    chain = {last.id: last}
    node = last
    while (earlier := graph.producer(node)) and earlier.id not in chain:
        if earlier.owner != last.owner or not belongs(earlier) or not is_link(graph, earlier):
            break
        chain[earlier.id] = node = earlier
    return list(reversed(chain.values()))


def source_of(link: Node) -> Ref:
    source = link.inputs[0].source
    assert source is not None
    return source


def ends_of(chain: Sequence[Node]) -> tuple[Port, Port]:
    return chain[0].inputs[0].port, chain[-1].outputs[0]


def is_cast(node: Node) -> bool:
    return definition_of(node).name == "Cast"


def retyped(port: Port, like: Port) -> Port:
    """The port with the logical dtype and the device dtype of another."""
    port = port.replace(dtype=like.dtype)
    return port.with_device_dtype(like.physical.dtype) if port.device or like.device else port


def permutation_of(graph: Graph, transpose: Node) -> Any:
    """The `perm` of a Transpose, from its attribute or its constant input; None if unknown."""
    given = graph.producer(transpose, 1)
    order = transpose.attrs.get("perm", given.constant.value if given and given.constant else None)
    return order if isinstance(order, tuple) and all(type(axis) is int for axis in order) else None


def switch_obstacle(rewriter: Rewriter, vendor_name: str) -> Reason | None:
    return None if is_merging_on(rewriter, vendor_name) else merging_off(name=vendor_name)


def kept_cast(chain: Iterable[Node]) -> Reason | None:
    """Name the first Cast that GE never drops: to bool, or from a float to int32 or int64."""
    for cast in filter(is_cast, chain):
        source, target = (end.physical.dtype for end in ends_of([cast]))
        truncates = is_float(source) and target in ("int32", "int64")
        if truncates or target == "bool" != source:
            return cast_changes_values(cast=cast.name, source=source, target=target)
    return None


def note_skipped_rounding(rewriter: Rewriter, chain: Sequence[Node]) -> Exactness:
    """Say how exact it is to go straight to the chain's last dtype; warn of a loss that goes."""
    source, target = (str(end.physical.dtype) for end in ends_of(chain))
    exactness: Exactness = "exact"
    for cast in filter(is_cast, chain):
        between = str(cast.outputs[0].physical.dtype)
        if between == target or holds_exactly(source, between):
            continue
        exactness = "precision-changing"
        if not holds_exactly(target, between):
            loss = f"{cast.name} went {cast_text(cast)}, which loses information"
            rewriter.warn(cast, "lossy-cast-removed", f"{loss}; without it results change.")
    return exactness


@reason("merging-off")
def merging_off(*, name: str) -> str:
    return f"{name} is switched off."


@reason("cast-changes-values")
def cast_changes_values(*, cast: str, source: str | None, target: str | None) -> str:
    effect = "makes a bool" if target == "bool" else "truncates"
    return f"{cast} goes from {source} to {target}. It {effect}, so the compiler keeps it."


@reason("chain-branches")
def chain_branches(*, node: str) -> str:
    return f"{node} has other readers, which need its result as it is."


@reason("dynamic-chain")
def dynamic_chain(*, node: str) -> str:
    return f"The shape of {node} is not static, so the compiler leaves it alone."


@reason("c0-depends-on-dtype")
def c0_depends_on_dtype(*, cast: str, transdata: str) -> str:
    return f"{transdata} would need another C0 on the other side of {cast}."
