"""Faulty on purpose: it composes two permutations in the wrong order.

On [1,20,20,20] the shapes still fit, so only the numbers can tell.
"""

from collections.abc import Iterator

from passlens import Pass, Rewriter, Step, register


@register
class MergeTransposes(Pass):
    """Merge two Transposes in a row into one."""

    name = "wrong-permutation"

    def run(self, rewriter: Rewriter) -> Iterator[Step]:
        for second in rewriter.nodes():
            first = rewriter.graph.producer(second)
            if first and first.op == second.op == "Transpose":
                inner, outer = first.attrs["perm"], second.attrs["perm"]
                perm = [outer[axis] for axis in inner]  # Right: [inner[axis] for axis in outer]
                rewriter.update(second, inputs=first.inputs, attrs={"perm": perm})
                if not rewriter.graph.is_used(first):
                    rewriter.remove(first)
                yield rewriter.commit(second, "merged", f"{second.name} absorbs {first.name}.")
