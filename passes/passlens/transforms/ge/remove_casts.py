"""remove-casts, after GE's CastRemovePass."""

from collections.abc import Iterator

from passlens.conversions.kinds import FREE_OPS
from passlens.engine import Pass, Rewriter, Step, register
from passlens.engine.reasons import reason
from passlens.engine.step import Reason
from passlens.ir import Node
from passlens.ir.device_shapes import default_c0
from passlens.ops import definition_of
from passlens.transforms.support import merging
from passlens.transforms.support.editing import describe_downstream, remove_unread
from passlens.transforms.support.merging import ends_of, is_cast, retyped

_LINKS = FREE_OPS | {"Cast", "TransData", "Transpose"}


@register
class RemoveCasts(Pass):
    """Drop the Casts of a chain that ends in the dtype that it began with.

    The chain may hold TransData, reshapes and Transposes, which then work on that dtype.
    """

    name = "remove-casts"

    def run(self, rewriter: Rewriter) -> Iterator[Step]:
        for last in merging.links_named(rewriter, {"Cast"}):
            if not (chain := _round_trip(rewriter, last)):
                continue
            if obstacle := _obstacle(rewriter, chain):
                rewriter.decline(last, obstacle)
            else:
                yield drop_casts(rewriter, chain)


def drop_casts(rewriter: Rewriter, chain: list[Node]) -> Step:
    graph, start = rewriter.graph, chain[0].inputs[0].port
    exactness = merging.note_skipped_rounding(rewriter, chain)
    result = merging.source_of(chain[0])
    for node in chain:
        if is_cast(node):
            dtype_input = graph.producer(node, 1)
            rewriter.bypass(node, [result])
            remove_unread(rewriter, [dtype_input])
        else:
            have, want = ends_of([node])
            rewriter.set_input(node, 0, port=retyped(have, start))
            result = rewriter.set_output(node, 0, retyped(want, start)).out()
    describe_downstream(rewriter, result)
    casts = [node.name for node in chain if is_cast(node)]
    why = casts_removed(casts=casts, dtype=start.physical.dtype)
    return rewriter.commit(chain[-1], why, exactness=exactness)


def _round_trip(rewriter: Rewriter, last: Node) -> list[Node]:
    """The chain from the nearest Cast that leaves the dtype in which `last` ends."""
    dtype = last.outputs[0].physical.dtype
    chain = merging.chain_ending_at(rewriter.graph, last, lambda n: definition_of(n).name in _LINKS)
    for at in reversed(range(len(chain))):
        if dtype and is_cast(chain[at]) and chain[at].inputs[0].port.physical.dtype == dtype:
            return chain[at:]
    return []


def _obstacle(rewriter: Rewriter, chain: list[Node]) -> Reason | None:
    if kept := merging.kept_cast(chain):
        return kept
    dtype = chain[-1].outputs[0].physical.dtype
    for node in chain[:-1]:
        if rewriter.graph.use_count(node.out()) != 1:
            return merging.chain_branches(node=node.name)
        is_other_c0 = default_c0(node.outputs[0].physical.dtype) != default_c0(dtype)
        if is_other_c0 and definition_of(node).name == "TransData":
            return merging.c0_depends_on_dtype(cast=chain[0].name, transdata=node.name)
    return merging.switch_obstacle(rewriter, "CastRemovePass")


@reason("casts-removed")
def casts_removed(*, casts: list[str], dtype: str | None) -> str:
    return f"The tensor is {dtype} before and after {', '.join(casts)}, so it stays {dtype}."
