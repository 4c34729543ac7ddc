"""Normalisations, their gradients, and losses."""

from passlens.ir import Port
from passlens.ops.shape_rules.common import (
    axis_index,
    broadcast,
    like,
    of_rank,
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
    statistics = (*shape[:axis], *[1] * (len(shape) - axis))
    dtypes = [port.dtype or data.dtype for port in site.outputs[1:3]]
    return [like(data), *[Port(dtype, statistics) for dtype in dtypes]]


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
