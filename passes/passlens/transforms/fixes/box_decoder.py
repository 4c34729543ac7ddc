"""simplify-box-decoder: YOLO's distribution focal loss head without its convolution."""

from passlens.engine import Fix, Match, Pattern, Rewriter, Step, reason, register
from passlens.ir.shapes import is_static
from passlens.transforms.fixes import edits
from passlens.transforms.fixes.movable_ops import ONE_AXIS_SOFTMAX_SINCE
from passlens.transforms.support.onnx_nodes import axes_for, opset_of, perm_of, rank_of


def _perm(match: Match, name: str) -> tuple[int, ...]:
    unchanged = tuple(range(rank_of(match.port("x")) or 0))
    return perm_of(match[name]) if name in match else unchanged


def _is_along_bins(match: Match) -> bool:
    rank, softmax = rank_of(match.port("x")), match["softmax"]
    if not rank or rank < 3:
        return False
    bins = _perm(match, "after")[1]
    if opset_of(match.graph) < ONE_AXIS_SOFTMAX_SINCE:
        return bool(softmax.attrs.get("axis", 1) % rank == bins == rank - 1)
    return bool(softmax.attrs.get("axis", -1) % rank == bins)


def _is_weighted_sum(match: Match) -> bool:
    shape, attrs = match.port("filter").shape, match.root.attrs
    is_pointwise = not any(attrs.get("pads", ())) and set(attrs.get("strides", ())) <= {1}
    return is_pointwise and is_static(shape) and {*shape[:1], *shape[2:]} == {1}


_LOGITS = Pattern("Transpose", "x", name="before").optional()
_SOFTMAX = Pattern("Softmax", _LOGITS, name="softmax").where(
    "runs along the channels of the convolution alone", _is_along_bins
)


@register
class SimplifyBoxDecoder(Fix):
    """Compute YOLO's box decoder with Mul and ReduceSum, in place of Transpose and Conv."""

    name = "simplify-box-decoder"
    pattern = (
        Pattern(
            "Conv",
            Pattern("Transpose", _SOFTMAX, name="after").optional(),
            Pattern.constant("filter"),
            ...,
        )
        .where("has one 1x1 filter, and no stride or padding", _is_weighted_sum)
        .where("is in the main graph", lambda match: match.root.owner is None)
    )

    def rewrite(self, rewriter: Rewriter, match: Match) -> Step:
        conv, softmax, perm = match.root, match["softmax"], _perm(match, "after")
        if "before" in match and opset_of(match.graph) >= ONE_AXIS_SOFTMAX_SINCE:
            before = _perm(match, "before")
            perm = tuple([before[axis] for axis in perm])
            fields = {"inputs": [match.input("x")], "outputs": [match.port("x")]}
            softmax = edits.update_node(rewriter, softmax, attrs={"axis": perm[1]}, **fields)
        shares, bins = edits.result_of(softmax), perm[1]
        shape, filters = edits.shape_of(shares), match["filter"].operand
        assert filters is not None and filters.shape is not None
        along = tuple([filters.shape[1] if axis == bins else 1 for axis in range(len(shape))])
        weights = edits.add_weight(rewriter, conv, "bins", edits.reshaped_weight(filters, along))
        terms = edits.add_op(rewriter, conv, "Mul", [shares, weights], shape)
        inputs, attrs = axes_for(rewriter, conv, "ReduceSum", (bins,))
        rest, attrs = (*shape[:bins], *shape[bins + 1 :]), attrs | {"keepdims": 0}
        total = edits.add_op(rewriter, conv, "ReduceSum", [terms, *inputs], rest, attrs)
        if rewriter.graph.producer(conv, 2):
            total = edits.add_op(rewriter, conv, "Add", [total, conv.inputs[2]], rest)
        order = [axis - (axis > bins) for axis in perm if axis != bins]
        total = edits.add_transpose(rewriter, conv, total, order)
        edits.replace_result(rewriter, conv, edits.add_unsqueeze(rewriter, conv, total, (1,)))
        why = box_decoder(conv=conv.name, softmax=softmax.name, bins=filters.shape[1])
        return rewriter.commit(conv, why, exactness="reassociating")


@reason("box-decoder")
def box_decoder(*, conv: str, softmax: str, bins: int) -> str:
    return (
        f"{conv} is only a weighted sum over the {bins} bins of {softmax}. "
        "Mul and ReduceSum compute it in a plain format."
    )
