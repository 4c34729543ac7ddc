"""Faulty on purpose: it puts the row blocks of FRACTAL_NZ first, where the column blocks belong."""

from collections.abc import Iterator

from passlens import Node, Pass, Port, Rewriter, Step, register

PERM = (0, 2, 1, 3)  # Right: (2, 0, 1, 3)


@register
class LowerTransData(Pass):
    """Replace a TransData of a whole-tile matrix into FRACTAL_NZ by a Transpose of its tiles."""

    name = "swapped-nz"

    def run(self, rewriter: Rewriter) -> Iterator[Step]:
        for node in rewriter.nodes():
            if node.op == "TransData" and node.outputs[0].physical.format == "FRACTAL_NZ":
                shape = node.outputs[0].shape or ()
                if len(shape) == 2 and shape[0] % 16 == shape[1] % 16 == 0:
                    yield lower(rewriter, node, *shape)


def lower(rewriter: Rewriter, transdata: Node, rows: int, columns: int) -> Step:
    packed, tiles = transdata.outputs[0], (rows // 16, 16, columns // 16, 16)
    node = transdata
    for op, attrs, port in (
        ("Reshape", {"shape": tiles}, Port(packed.dtype, tiles, "ND")),
        ("Transpose", {"perm": PERM}, Port(packed.dtype, tuple(tiles[at] for at in PERM), "ND")),
        ("ReFormat", {}, packed),
    ):
        inputs = transdata.inputs if node is transdata else [node.out()]
        node = rewriter.add(op, inputs, [port], origin=transdata, attrs=attrs)
    rewriter.replace(transdata, node)
    return rewriter.commit(node, "lowered", f"{transdata.name} only reorders whole tiles.")
