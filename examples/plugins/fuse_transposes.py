"""A pass of your own: `passlens run MODEL --plugin fuse_transposes.py --passes fuse-transposes`."""

from collections.abc import Iterator

from passlens import Node, Pass, Rewriter, Step, option, register


@register
class FuseTransposes(Pass):
    """Turn two Transposes in a row into one."""

    name = "fuse-transposes"
    even_if_shared: bool = option(False, "Also when the first Transpose has other readers.")

    def run(self, rewriter: Rewriter) -> Iterator[Step]:
        for second in rewriter.nodes():
            first = rewriter.graph.producer(second)
            if first is None or not (is_transpose(first) and is_transpose(second)):
                continue
            if rewriter.graph.use_count(first.out()) > 1 and not self.even_if_shared:
                rewriter.decline(second, "shared", f"{first.name} has other readers.")
            else:
                yield fuse(rewriter, first, second)


def is_transpose(node: Node) -> bool:
    return node.op == "Transpose" and "perm" in node.attrs


def fuse(rewriter: Rewriter, first: Node, second: Node) -> Step:
    perm = [first.attrs["perm"][axis] for axis in second.attrs["perm"]]
    rewriter.update(second, inputs=first.inputs, attrs={"perm": perm})
    if not rewriter.graph.is_used(first):
        rewriter.remove(first, replaced_by=[second])
    return rewriter.commit(second, "two-transposes", f"With {first.name} it permutes by {perm}.")
