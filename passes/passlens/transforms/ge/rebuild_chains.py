"""rebuild-chains, after GE's TransOpWithoutReshapeFusionPass."""

from collections.abc import Iterator, Sequence

from passlens.conversions.kinds import FREE_OPS, is_conversion
from passlens.conversions.planning import Hop, plan, tensor_of
from passlens.conversions.strategy import Strategy
from passlens.engine import Pass, Rewriter, Step, register
from passlens.engine.anchors import ids_of
from passlens.engine.reasons import reason
from passlens.engine.step import Reason
from passlens.ir import Graph, Node
from passlens.ir.shapes import is_static
from passlens.ops import definition_of
from passlens.transforms.support import merging
from passlens.transforms.support.editing import add_hops, describe_downstream, remove_unread
from passlens.transforms.support.merging import ends_of, is_cast

_LINKS = frozenset({"Cast", "TransData", "Transpose", "ReFormat"})


@register
class RebuildChains(Pass):
    """Plan each chain of conversions again from its two ends, where that makes it shorter."""

    name = "rebuild-chains"

    def run(self, rewriter: Rewriter) -> Iterator[Step]:
        graph = rewriter.graph
        for last in graph.current(ids_of(graph, _LINKS)):
            rewriter.visiting = last
            if not _ends_chain(graph, last):
                continue
            chain = merging.chain_ending_at(graph, last, _belongs)
            have, want = map(tensor_of, ends_of(chain))
            if len(chain) < 2 or have.shape != want.shape:
                continue
            hops = plan(Strategy.ON_MISMATCH, have, want)
            if _length(hops) >= _length(chain):
                continue
            if obstacle := _obstacle(rewriter, chain, hops):
                rewriter.decline(last, obstacle)
            else:
                yield rebuild(rewriter, chain, hops)


def rebuild(rewriter: Rewriter, chain: list[Node], hops: tuple[Hop, ...]) -> Step:
    graph, last, source = rewriter.graph, chain[-1], merging.source_of(chain[0])
    made = add_hops(rewriter, source, _with_logical_dtypes(chain, hops), last)
    result = made[-1].out() if made else source
    exactness = merging.note_skipped_rounding(rewriter, chain)
    rewriter.redirect(last.out(), result)
    remove_unread(rewriter, reversed(chain))
    own = [node for node in chain if is_cast(node) and not node.inserted_by]
    for cast in filter(is_cast, made) if own else ():
        # It still does what the model asks for, so it stays the model's Cast.
        name = cast.name if own[-1].id in graph else own[-1].name
        attrs = own[-1].attrs if graph.dialect == "onnx" else cast.attrs.without("is_backend_cast")
        fields = {"name": name, "attrs": attrs, "original_names": (own[-1].name,)}
        rewriter.update(cast, inserted_by="", **fields)
    describe_downstream(rewriter, result)
    why = chain_rebuilt(
        nodes=[node.name for node in chain],
        source=str(chain[0].inputs[0].port.physical),
        target=str(last.outputs[0].physical),
        ops=[hop.op for hop in hops],
    )
    return rewriter.commit(last, why, exactness=exactness)


def _ends_chain(graph: Graph, last: Node) -> bool:
    """Whether it follows another conversion, and some reader takes its result as it is."""
    earlier = graph.producer(last)
    if earlier is None or not _belongs(earlier) or all(map(_belongs, graph.consumers(last))):
        return False
    return _belongs(last) and merging.is_link(graph, last)


def _belongs(node: Node) -> bool:
    """Whether it converts a tensor and leaves its logical shape alone."""
    name = definition_of(node).name
    if name not in _LINKS or not node.inputs or not node.outputs:
        return False
    keeps_shape = node.inputs[0].port.shape == node.outputs[0].shape
    return keeps_shape and (bool(node.inserted_by) or is_conversion(node))


def _length(chain: Sequence[Node | Hop]) -> int:
    return len([link for link in chain if link.op not in FREE_OPS])


def _obstacle(rewriter: Rewriter, chain: list[Node], hops: tuple[Hop, ...]) -> Reason | None:
    if not is_static(chain[0].inputs[0].port.shape):
        return merging.dynamic_chain(node=chain[0].name)
    if kept := merging.kept_cast(chain):
        return kept
    for hop in hops:
        if hop.op == "Cast" and not rewriter.target.for_ge.converts(hop.op, hop.have, hop.want):
            source, target = hop.have.physical.dtype, hop.want.physical.dtype
            return no_direct_cast(chip=rewriter.target.name, source=source, target=target)
    return merging.switch_obstacle(rewriter, "TransOpWithoutReshapeFusionPass")


def _with_logical_dtypes(chain: list[Node], hops: tuple[Hop, ...]) -> Iterator[Hop]:
    """Let the logical dtype change at the Cast, as it did in the model."""
    dtype, last = (end.dtype for end in ends_of(chain))
    for hop in hops:
        have = hop.have.replace(dtype=dtype)
        dtype = last if hop.op == "Cast" else dtype
        yield hop._replace(have=have, want=hop.want.replace(dtype=dtype))


@reason("chain-rebuilt")
def chain_rebuilt(*, nodes: list[str], source: str, target: str, ops: list[str]) -> str:
    need = f"which takes only {', '.join(ops)}" if ops else "which takes no conversion"
    return f"{', '.join(nodes)} lead from {source} to {target}, {need}."


@reason("no-direct-cast")
def no_direct_cast(*, chip: str, source: str | None, target: str | None) -> str:
    return f"The table of {chip} has no Cast straight from {source} to {target}."
