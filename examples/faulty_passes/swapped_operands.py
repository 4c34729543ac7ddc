"""Faulty on purpose: it treats Sub as commutative."""

from collections.abc import Iterator

from passlens import Pass, Rewriter, Step, register

COMMUTATIVE = ("Add", "Mul", "Sub")  # Right: ("Add", "Mul")


@register
class ConstantsLast(Pass):
    """Put the constant operand of a commutative op second, where other passes look for it."""

    name = "swapped-operands"

    def run(self, rewriter: Rewriter) -> Iterator[Step]:
        for node in rewriter.nodes():
            first = rewriter.graph.producer(node)
            if node.op in COMMUTATIVE and first and first.constant:
                rewriter.update(node, inputs=reversed(node.inputs))
                yield rewriter.commit(node, "swapped", f"{node.name} reads {first.name} second.")
