"""fuse-gelu: the spelled-out forms of Gelu that exporters write."""

import math

from passlens.engine import Match, Pattern, Rewriter, Step, register
from passlens.transforms.ge.fusions.base import OnnxFusion, keeps_shape, spelled_out

_ERF = Pattern("Erf", Pattern("Div", "x", math.sqrt(2)) | Pattern("Mul", "x", math.sqrt(0.5)))
_CUBE = Pattern("Pow", "x", 3) | Pattern("Mul", "x", Pattern("Mul", "x", "x"))
_CUBIC = Pattern("Add", "x", Pattern("Mul", _CUBE, 0.044715))
_TANH = Pattern("Tanh", Pattern("Mul", _CUBIC, math.sqrt(2 / math.pi)), name="tanh")
_GATE = Pattern("Add", _ERF | _TANH, 1)


@register
class FuseGelu(OnnxFusion):
    """Fuse x (1 + erf(x / sqrt 2)) / 2, or its approximation by tanh, into Gelu."""

    name = "fuse-gelu"
    vendor_name = "GeluONNXFusionPass"
    pattern = keeps_shape(
        Pattern("Mul", Pattern("Mul", "x", _GATE), 0.5)
        | Pattern("Mul", Pattern("Mul", "x", 0.5), _GATE)
        | Pattern("Mul", "x", Pattern("Mul", _GATE, 0.5))
    )

    def rewrite(self, rewriter: Rewriter, match: Match) -> Step:
        attrs = {"approximate": "tanh" if "tanh" in match else "none"}
        gelu = match.fuse(rewriter, "Gelu", ["x"], attrs)
        why = spelled_out(node=gelu.name, op=gelu.op, count=len(match.nodes))
        return rewriter.commit(gelu, why, exactness="reassociating")
