"""Faulty on purpose: it moves a Transpose past an Add, and leaves the other operand as it is.

A [C,1,1] bias then runs along another axis.
"""

from collections.abc import Iterator

from passlens import Node, Pass, Rewriter, Step, register


@register
class SinkTranspose(Pass):
    """Move a Transpose below the Add or Mul that reads it, towards one that may cancel it."""

    name = "transpose-through-broadcast"

    def run(self, rewriter: Rewriter) -> Iterator[Step]:
        for node in rewriter.nodes():
            transpose = rewriter.graph.producer(node)
            if node.op in ("Add", "Mul") and transpose and transpose.op == "Transpose":
                other = node.inputs[1].port.shape or ()
                is_safe = len(other) < 4  # Right: set(other) <= {1}
                if is_safe and rewriter.graph.use_count(transpose.out()) == 1:
                    yield sink(rewriter, transpose, node)


def sink(rewriter: Rewriter, transpose: Node, node: Node) -> Step:
    source = transpose.inputs[0]
    rewriter.redirect(node.out(), transpose.out())
    rewriter.update(node, inputs=[source, node.inputs[1]], outputs=[source.port])
    rewriter.set_input(transpose, 0, node.out())
    return rewriter.commit(node, "sunk", f"{node.name} broadcasts, so {transpose.name} can follow.")
