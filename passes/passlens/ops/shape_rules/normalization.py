"""Normalisations, their gradients, and losses."""

from passlens.ir import Port
from passlens.ir.formats import PLAIN
from passlens.ir.shapes import has_rank
from passlens.ops.shape_rules.common import (
    axis_index,
    broadcast,
    check_broadcasts_to,
    like,
    of_rank,
    resized,
    same_dim,
    shape_rule,
    shaped,
    stated_dtype,
)
from passlens.ops.shape_rules.elementwise import channel_count, check_channels
from passlens.ops.site import Site, Undecidable


@shape_rule("BatchNorm")
def batch_norm(site: Site) -> list[Port]:
    data, scale = site.input(0), site.input(1)
    check_channels(site, "scale")
    return [like(data), *[like(scale)] * 4]


@shape_rule("BatchNormGrad")
def batch_norm_grad(site: Site) -> list[Port]:
    return [like(site.input(1)), like(site.input(2)), like(site.input(2))]


@shape_rule("BNTrainingReduce")
def channel_sums(site: Site) -> list[Port]:
    return [Port("float32", (channel_count(site),))] * 2


@shape_rule("BNTrainingUpdate BNTrainingUpdateV2")
def batch_norm_update(site: Site) -> list[Port]:
    return [like(site.input(0)), *[like(site.input(3))] * 4]


@shape_rule("BNTrainingUpdateGrad")
def batch_norm_update_grad(site: Site) -> list[Port]:
    return [like(site.input(2))] * 2


@shape_rule("InstanceNorm")
def instance_norm(site: Site) -> list[Port]:
    return [like(site.input())]


@shape_rule("LayerNorm")
def layer_norm(site: Site) -> list[Port]:
    data, shape = site.input(), site.shape()
    default = {"ge": 0, "mindspore": 1, "onnx": -1}[site.dialect]
    axis = axis_index(site.number("begin_norm_axis axis", at=3, default=default), len(shape))
    for index in filter(site.has, (1, 2)):
        weight = site.input(index)
        if has_rank(weight.shape) and {weight.logical_format, data.logical_format} <= PLAIN:
            check_broadcasts_to(weight.shape, shape, f"input {index}", "the data")
    statistics = (*shape[:axis], *[1] * (len(shape) - axis))
    dtypes = [port.dtype or data.dtype for port in site.outputs[1:3]]
    return [like(data), *[Port(dtype, statistics) for dtype in dtypes]]


def normalized_axes(site: Site) -> int:
    """How many of the last axes a LayerNormV4 or an AddLayerNorm normalises."""
    return len(
        site.required("normalized_shape", at=1) if site.base == "LayerNormV4" else site.shape(2)
    )


@shape_rule("LayerNormV4 AddLayerNorm")
def trailing_layer_norm(site: Site) -> list[Port]:
    """The result, the mean, the inverse of the deviation and, of an AddLayerNorm, the sum."""
    shape, count = site.shape(), normalized_axes(site)
    if site.base == "AddLayerNorm":
        shape = broadcast([shape, site.shape(1)])
    for index in filter(site.has, (2, 3)):
        check_broadcasts_to(site.shape(index), shape, f"input {index}", "the data")
    result, statistics = resized(site.input(), shape), (*shape[: len(shape) - count], *[1] * count)
    dtypes = [stated_dtype(site, "float32", index) for index in (1, 2)]
    return [result, *[Port(dtype, statistics) for dtype in dtypes], result]


@shape_rule("LayerNormXBackprop")
def layer_norm_data_grad(site: Site) -> list[Port]:
    return [like(site.input()), like(site.input(), "float32")]


@shape_rule("LayerNormBetaGammaBackprop")
def layer_norm_weight_grad(site: Site) -> list[Port]:
    return [Port(stated_dtype(site, site.input().dtype), site.ints("shape_gamma"))] * 2


@shape_rule("BCEWithLogitsLoss BinaryCrossEntropy KLDivLoss")
def reduced_loss(site: Site) -> list[Port]:
    if not isinstance(reduction := site.attr("reduction"), str):
        raise Undecidable
    return [like(site.input()) if reduction == "none" else shaped(site.input(), ())]


@shape_rule("L2Loss")
def l2_loss(site: Site) -> list[Port]:
    return [shaped(site.input(), ())]


@shape_rule("SoftmaxCrossEntropyWithLogits")
def cross_entropy(site: Site) -> list[Port]:
    logits, shape = site.input(), broadcast([of_rank(site, 0, 2), site.shape(1)])
    return [shaped(logits, shape[:1]), shaped(logits, shape)]


@shape_rule("SparseSoftmaxCrossEntropyWithLogits")
def sparse_cross_entropy(site: Site) -> list[Port]:
    logits = site.input()
    batch = same_dim(of_rank(site, 0, 2)[0], of_rank(site, 1, 1)[0], "the batch sizes")
    if site.dialect == "mindspore":
        return [like(logits) if site.flag("is_grad") else shaped(logits, ())]
    return [shaped(logits, [batch]), like(logits)]
