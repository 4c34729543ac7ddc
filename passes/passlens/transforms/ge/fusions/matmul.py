"""Fusions into a matrix product: its bias, and the Transposes before it."""

from passlens.engine import Match, Pattern, Rewriter, Step, reason, register
from passlens.ir import Node, Port
from passlens.transforms.ge.fusions.base import OnnxFusion, works_on_floats
from passlens.transforms.support.onnx_nodes import perm_of, rank_of

_PRODUCT = "MatMul|BatchMatMulV2"


def is_bias(vector: Port, product: Port) -> bool:
    """Whether it has one element for each column of the product."""
    columns = (product.shape or ())[-1:]
    return rank_of(vector) == 1 and vector.shape == columns and min(columns) > 0


def transpose_keys(product: Node) -> tuple[str, str]:
    """The attributes that say whether a product transposes each of its operands."""
    return ("transA", "transB") if product.op == "Gemm" else ("adj_x1", "adj_x2")


def _fused_op(product: Node) -> str:
    return "Gemm" if product.op == "Gemm" else "BatchMatMulV2"


def _of_matrices(product: Pattern) -> Pattern:
    def has_matrices(match: Match) -> bool:
        return all((rank_of(edge.port) or 0) > 1 for edge in match["product"].inputs[:2])

    with_rank = product.where("multiplies tensors of rank 2 or more", has_matrices)
    return works_on_floats(with_rank)


@register
class FuseMatMulBias(OnnxFusion):
    """Make the vector that is added to a matrix product the product's bias."""

    name = "fuse-matmul-bias"
    vendor_name = "MatMulBiasAddFusionPass"
    pattern = Pattern(
        "Add", _of_matrices(Pattern(_PRODUCT, "left", "right", name="product")), "bias"
    ).where(
        "adds a vector with one element for each column",
        lambda match: is_bias(match.port("bias"), match.port("product")),
    )

    def rewrite(self, rewriter: Rewriter, match: Match) -> Step:
        product, inputs = match["product"], ["left", "right", "bias"]
        attrs = product.attrs.without("beta")
        match.fuse(rewriter, _fused_op(product), inputs, attrs, into="product")
        why = bias_fused(node=product.name, add=match.root.name)
        return rewriter.commit(product, why, exactness="reassociating")


def _transposed(side: str) -> Pattern:
    def swaps_last_axes(match: Match) -> bool:
        rank = rank_of(match.port(side)) or 0
        return perm_of(match[f"{side} transpose"]) == (*range(rank - 2), rank - 1, rank - 2)

    transpose = Pattern("Transpose", side, name=f"{side} transpose")
    return transpose.where("swaps only the last two axes", swaps_last_axes)


@register
class FuseMatMulTranspose(OnnxFusion):
    """Let a matrix product swap the last two axes of an operand, in place of a Transpose."""

    name = "fuse-matmul-transpose"
    vendor_name = "BatchMatMulTransposeFusionPass"
    pattern = _of_matrices(
        Pattern(_PRODUCT, _transposed("left"), _transposed("right").optional(), ..., name="product")
        | Pattern(_PRODUCT, "left", _transposed("right"), ..., name="product")
    )

    def rewrite(self, rewriter: Rewriter, match: Match) -> Step:
        product, attrs = match.root, dict(match.root.attrs)
        for side, key in zip(("left", "right"), transpose_keys(product), strict=True):
            if f"{side} transpose" in match:
                attrs[key] = int(not attrs.get(key))
        match.fuse(rewriter, _fused_op(product), ["left", "right", *product.inputs[2:]], attrs)
        why = transpose_fused(node=product.name, fused=[node.name for node in match.nodes[:-1]])
        return rewriter.commit(product, why, exactness="reassociating")


@reason("bias-fused")
def bias_fused(*, node: str, add: str) -> str:
    return f"{add} adds one number to each column, so {node} can do it as its bias."


@reason("transpose-fused")
def transpose_fused(*, node: str, fused: list[str]) -> str:
    return f"{node} can read an operand transposed, so it does the work of {' and '.join(fused)}."
