"""sink-cube-transdata, after the vendor's CubeTransFixpipeFusionPass."""

from passlens.engine import Match, Pattern, Rewriter, Step, reason, register
from passlens.ir import Input
from passlens.ir.shapes import is_static
from passlens.transforms.ge.absorb_conversions import CONVOLUTIONS, PRODUCTS
from passlens.transforms.ge.fusions.base import VendorFusion
from passlens.transforms.support.merging import ends_of, source_of


def _unpacks_static_fp32(match: Match) -> bool:
    have, want = ends_of([match["transdata"]])
    return have.physical.dtype == "float32" and is_static(have.shape) and want.is_default


_CUBE = Pattern(f"{PRODUCTS}|{CONVOLUTIONS}", ..., name="cube")
_TRANSDATA = Pattern("TransData", _CUBE, name="transdata")


@register
class SinkCubeTransData(VendorFusion):
    """Move the TransData after a float32 cube op below the activation that FixPipe can do."""

    name = "sink-cube-transdata"
    vendor_name = "CubeTransFixpipeFusionPass"
    needs = ("fixpipe", "fp32-cube")
    pattern = Pattern(
        "Relu|LeakyRelu", _TRANSDATA.where("unpacks a static float32 tensor", _unpacks_static_fp32)
    )

    def rewrite(self, rewriter: Rewriter, match: Match) -> Step:
        transdata, activation = match["transdata"], match.root
        packed = transdata.inputs[0].port
        rewriter.redirect(activation.out(), transdata.out())
        rewriter.update(activation, inputs=[Input(source_of(transdata), packed)], outputs=[packed])
        rewriter.set_input(transdata, 0, activation.out())
        why = transdata_sunk(
            transdata=transdata.name, activation=activation.name, cube=match["cube"].name
        )
        return rewriter.commit(transdata, why)


@reason("transdata-sunk")
def transdata_sunk(*, transdata: str, activation: str, cube: str) -> str:
    return f"FixPipe can do {activation} as it stores the result of {cube}, so {transdata} follows."
