"""What the built-in fusions share: the vendor's switch, and the chips on which each applies."""

from collections.abc import Iterator
from typing import ClassVar

from passlens.engine import Fusion, Match, Pattern, Reason, Rewriter, Role, Step, reason
from passlens.engine.switches import is_switched_on
from passlens.ir.dtypes import is_float
from passlens.targets.table import Feature
from passlens.transforms.support.reasons import has_kernel


class VendorFusion(Fusion):
    """One of the vendor's passes. Where it does not apply, each match is declined."""

    vendor_name: ClassVar[str]
    needs: ClassVar[tuple[Feature, ...]] = ()
    """What a chip must have for it."""
    is_ub_fusion: ClassVar[bool] = False

    def matches(self, rewriter: Rewriter) -> Iterator[Match]:
        return self.pattern.matches(rewriter)

    def run(self, rewriter: Rewriter) -> Iterator[Step]:
        obstacle = switched_off(
            rewriter, self.vendor_name, self.needs, is_ub_fusion=self.is_ub_fusion
        )
        for match in self.matches(rewriter):
            if obstacle:
                rewriter.decline(match.root, obstacle)
            elif step := self.rewrite(rewriter, match):
                yield step


class OnnxFusion(VendorFusion):
    """A fusion of an ONNX model's ops, before their kernels are chosen."""

    roles = (Role.NEEDS_SOURCE_OPS,)

    def matches(self, rewriter: Rewriter) -> Iterator[Match]:
        for match in super().matches(rewriter) if rewriter.graph.dialect == "onnx" else ():
            if judged := [node for node in match.nodes for port in node.ports if port.device]:
                rewriter.decline(match.root, has_kernel(node=judged[0].name))
            else:
                yield match


def works_on_floats(pattern: Pattern) -> Pattern:
    return pattern.where("works on floats", lambda match: is_float(match.root.outputs[0].dtype))


def keeps_shape(pattern: Pattern) -> Pattern:
    """Require that no constant broadcasts the tensor `x` to more axes."""
    return pattern.where(
        "gives the shape that went in",
        lambda match: match.root.outputs[0].shape == match.port("x").shape,
    )


def switched_off(
    rewriter: Rewriter, name: str, needs: tuple[Feature, ...] = (), *, is_ub_fusion: bool = False
) -> Reason | None:
    """Say why the vendor's pass does not run. A real compile outranks the chip's features."""
    target = rewriter.target
    if not is_switched_on(rewriter, name, is_ub_fusion=is_ub_fusion):
        return fusion_off(fusion=name)
    if name in target.fusions:
        return None if target.fusions[name] else fusion_unseen(fusion=name, target=target.name)
    if lacking := [feature for feature in needs if feature not in target.features]:
        return fusion_needs(fusion=name, target=target.name, feature=lacking[0])
    return None


@reason("fusion-off")
def fusion_off(*, fusion: str) -> str:
    return f"{fusion} is switched off."


@reason("fusion-unseen")
def fusion_unseen(*, fusion: str, target: str) -> str:
    return f"A real compile for {target} showed that {fusion} does not run."


@reason("fusion-needs")
def fusion_needs(*, fusion: str, target: str, feature: str) -> str:
    return f"{fusion} needs a chip with {feature}, which {target} lacks."


@reason("spelled-out")
def spelled_out(*, node: str, op: str, count: int) -> str:
    return f"The {count} nodes that end at {node} spell out one {op}."
