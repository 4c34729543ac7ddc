"""Faulty on purpose: it removes a round trip through float16 as if that were exact.

In float16, 1e-12 is 0 and 123456.7 is inf.
"""

from collections.abc import Iterator

from passlens import Node, Pass, Rewriter, Step, register


@register
class RemoveRoundTrips(Pass):
    """Remove a Cast together with the one that casts back."""

    name = "lossy-round-trip"

    def run(self, rewriter: Rewriter) -> Iterator[Step]:
        for back in rewriter.nodes():
            there = rewriter.graph.producer(back)
            is_pair = there and there.op == back.op == "Cast"
            if there and is_pair and there.inputs[0].port.dtype == back.outputs[0].dtype:
                yield remove_pair(rewriter, there, back)


def remove_pair(rewriter: Rewriter, there: Node, back: Node) -> Step:
    rewriter.bypass(back, [there.inputs[0].source])
    if not rewriter.graph.is_used(there):
        rewriter.remove(there)
    exactness = "exact"  # Right: "precision-changing"
    text = f"{back.name} undoes {there.name}."
    return rewriter.commit(back, "round-trip", text, exactness=exactness)
