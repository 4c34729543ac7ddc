"""A pass that reads and writes large weights."""

from collections.abc import Iterator

import numpy as np

from passlens import Pass, Rewriter, Step, option, register


@register
class PruneWeights(Pass):
    """Set the smallest elements of each float32 matrix or filter to zero."""

    name = "prune-weights"
    below: float = option(0.01, "Elements of a smaller magnitude become zero.")

    def run(self, rewriter: Rewriter) -> Iterator[Step]:
        for node in rewriter.nodes():
            weight = node.operand
            if weight is None or weight.dtype != "float32" or len(weight.shape or ()) < 2:
                continue
            if (values := weight.values(rewriter.graph.weights)) is None:
                rewriter.decline(node, "no-values", "Its values did not come with the model.")
                continue
            pruned = np.where(np.abs(values) < self.below, np.float32(0), values)
            rewriter.update(node, constant=rewriter.store(pruned))
            text = f"{np.count_nonzero(pruned != values)} elements became zero."
            yield rewriter.commit(node, "pruned", text, exactness="precision-changing")
