"""split-transdata, after MindSpore's TransDataSplit."""

from collections.abc import Iterator

from passlens.conversions.planning import tensor_of, transdata_hop
from passlens.engine import Pass, Rewriter, Step, register
from passlens.ir import Input, Node, Port, formats
from passlens.transforms.mindspore import reasons
from passlens.transforms.support.editing import splice_after

_ONLY_FROM_HWCN = ("C1HWNCoC0", "FRACTAL_ZN_LSTM")


@register
class SplitTransData(Pass):
    """Route a TransData to or from C1HWNCoC0 or FRACTAL_ZN_LSTM through HWCN, with a Transpose."""

    name = "split-transdata"

    def run(self, rewriter: Rewriter) -> Iterator[Step]:
        for node in rewriter.nodes(lambda op: op.name == "TransData"):
            if not node.inputs or not node.outputs:
                continue
            have, want = node.inputs[0].port, node.outputs[0]
            if want.physical.format in _ONLY_FROM_HWCN and _is_nchw(have):
                yield transpose_before(rewriter, node)
            elif have.physical.format in _ONLY_FROM_HWCN and _is_nchw(want):
                yield transpose_after(rewriter, node)


def transpose_before(rewriter: Rewriter, transdata: Node) -> Step:
    edge, want = transdata.inputs[0], transdata.outputs[0]
    hwcn, packed = _as_hwcn(edge.port), want.physical.format
    attrs = {"perm": (2, 3, 1, 0)} | ({"nop_op": True} if packed == "FRACTAL_ZN_LSTM" else {})
    transpose = rewriter.add("Transpose", [edge], [hwcn], origin=transdata, attrs=attrs)
    rewriter.set_input(transdata, 0, transpose.out(), hwcn)
    rewriter.set_attrs(transdata, **transdata_hop(hwcn, want).attrs)
    return rewriter.commit(transdata, reasons.through_hwcn(format=packed, packs=True))


def transpose_after(rewriter: Rewriter, transdata: Node) -> Step:
    have, want = transdata.inputs[0].port, transdata.outputs[0]
    hwcn, uses = _as_hwcn(want), rewriter.graph.uses(transdata.out())
    edge, attrs = Input(transdata.out(), hwcn), {"perm": (3, 2, 0, 1)}
    transpose = rewriter.add("Transpose", [edge], [tensor_of(want)], origin=transdata, attrs=attrs)
    splice_after(rewriter, transdata.out(), uses, transpose)
    rewriter.set_output(transdata, 0, hwcn)
    rewriter.set_attrs(transdata, **transdata_hop(have, hwcn).attrs)
    return rewriter.commit(
        transdata, reasons.through_hwcn(format=have.physical.format, packs=False)
    )


def _is_nchw(port: Port) -> bool:
    return port.physical.format in formats.COMMON and len(port.shape or ()) == 4


def _as_hwcn(port: Port) -> Port:
    return tensor_of(port).laid_out("HWCN", port.physical.dtype)
