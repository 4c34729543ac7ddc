"""Whether an ONNX op's operands fit each other, where the onnx package does not look or say."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

from passlens.ir import Shape
from passlens.ops.shape_rules.common import (
    axis_index,
    broadcast,
    check_broadcasts_to,
    of_rank,
    product,
    same_dim,
)
from passlens.ops.shape_rules.matrix import multiplied
from passlens.ops.site import ShapeError, Site, Undecidable

_GATES = {"RNN": 1, "GRU": 3, "LSTM": 4}


def check_operands(site: Site, version: int) -> None:
    """Raise `ShapeError` if two operands contradict each other."""
    # Before version 7 an attribute says how some of these ops broadcast.
    if (check := _CHECKS.get(site.op)) and (version >= 7 or check is not _elementwise):
        with suppress(Undecidable):
            check(site)


def _feature_map(site: Site) -> Shape:
    if len(shape := site.shape()) < 3:
        raise ShapeError(
            f"its data must have a batch, channels and a spatial axis, not {len(shape)} dims"
        )
    return shape


def _divides(whole: int, parts: int, what: str) -> None:
    if parts < 1 or (whole > 0 and whole % parts):
        raise ShapeError(f"{whole} {what} do not divide by {parts}")


def _one_each(site: Site, index: int, count: int, what: str) -> None:
    if site.has(index):
        same_dim(count, product(site.shape(index)), what)


def _convolution(site: Site, weight_at: int = 1, bias_at: int | None = 2) -> None:
    data, weight, groups = _feature_map(site), site.shape(weight_at), site.number("group", None, 1)
    same_dim(len(data), len(weight), "the ranks of the data and the weight")
    reads, makes = product((weight[1], max(groups, 1))), weight[0]
    if site.op == "ConvTranspose":
        reads, makes = makes, reads
    same_dim(data[1], reads, "the channels of the data and the weight")
    _divides(weight[0], groups, "filters")
    for stated, size in zip(site.ints("kernel_shape", default=()), weight[2:], strict=False):
        same_dim(stated, size, "its kernel_shape and the weight's window")
    if bias_at:
        _one_each(site, bias_at, makes, "the output's channels and the bias's length")


def _matrix_product(site: Site, right_at: int = 1) -> None:
    multiplied(site.shape(0), site.shape(right_at))


def _gemm(site: Site) -> None:
    if len(site.shape(0)) != 2 or len(site.shape(1)) != 2:
        return
    left = site.shape(0)[:: -1 if site.flag("transA") else 1]
    result = multiplied(left, site.shape(1)[:: -1 if site.flag("transB") else 1])
    if site.has(2):
        check_broadcasts_to(site.shape(2), result, "the bias", "the product")


def _elementwise(site: Site) -> None:
    broadcast(port.shape for port in site.inputs if port)


def _channel_norm(site: Site) -> None:
    if len(shape := site.shape()) > 1 and site.attr("spatial", 1):
        for index in range(1, len(site.inputs)):
            _one_each(site, index, shape[1], f"the data's channels and the length of input {index}")


def _group_norm(site: Site) -> None:
    channels, groups = _feature_map(site)[1], site.number("num_groups")
    _divides(channels, groups, "channels")
    # Version 18 has a scale for each group, and later ones for each channel.
    if product(site.shape(1)) != groups:
        _channel_norm(site)


def _scaled(site: Site) -> None:
    for index in filter(site.has, (1, 2)):
        check_broadcasts_to(site.shape(index), site.shape(), f"input {index}", "the data")


def _slope(site: Site) -> None:
    """Old exporters write one slope for each channel as a vector."""
    if site.shape(1) != site.shape()[1:2]:
        _elementwise(site)


def _recurrent(site: Site) -> None:
    data, weight, recurrence = (of_rank(site, index, 3) for index in range(3))
    same_dim(data[2], weight[2], "the input sizes of the data and the weight")
    rows = product((_GATES[site.op], site.number("hidden_size", default=recurrence[2])))
    same_dim(rows, weight[1], "the gates' size and the weight's rows")
    is_batch_first = site.flag("layout")
    for index in filter(site.has, (5, 6)):
        state = of_rank(site, index, 3)[not is_batch_first]
        same_dim(data[not is_batch_first], state, "the batch sizes of the data and the first state")


def _quantization(site: Site) -> None:
    if len(scale := site.shape(1)) == 1 and scale[0] > 1 and not site.attr("block_size"):
        size = site.shape()[axis_index(site.number("axis", default=1), len(site.shape()))]
        same_dim(size, scale[0], "the data's size on its axis and the number of scales")


def _blocks(site: Site) -> None:
    shape, block = of_rank(site, 0, 4), site.number("blocksize")
    if site.op == "DepthToSpace":
        _divides(shape[1], block * block, "channels")
    else:
        _divides(shape[2], block, "rows")
        _divides(shape[3], block, "columns")


def _gather(site: Site) -> None:
    size = site.shape()[axis_index(site.number("axis", default=0), len(site.shape()))]
    for index in (site.has(1) and site.values[1]) or ():
        if index is not None and size >= 0 and not -size <= index < size:
            raise ShapeError(f"index {index} is out of range for a dim of {size}")


def _scatter(site: Site) -> None:
    data, indices, updates = (site.shape(index) for index in range(3))
    if site.op == "ScatterND" and (not indices or indices[-1] < 0):
        return
    wanted = (*indices[:-1], *data[indices[-1] :]) if site.op == "ScatterND" else indices
    same_dim(len(wanted), len(updates), "the ranks of what it indexes and the updates")
    for pair in zip(wanted, updates, strict=True):
        same_dim(*pair, "the sizes of what it indexes and the updates")


def _grid_sample(site: Site) -> None:
    same_dim(
        _feature_map(site)[0], (*site.shape(1), -1)[0], "the batch sizes of the data and the grid"
    )


def _einsum(site: Site) -> None:
    terms = str(site.attr("equation", "")).replace(" ", "").partition("->")[0].split(",")
    sizes: dict[str, int] = {}
    for index, term in enumerate(terms[: len(site.inputs)]):
        head, _, tail = term.partition("...")
        shape = site.shape(index)
        pairs = [*zip(head, shape, strict=False), *zip(tail[::-1], shape[::-1], strict=False)]
        for letter, size in pairs:
            if size != 1:
                sizes[letter] = same_dim(
                    sizes.get(letter, size), size, f"the sizes of axis {letter}"
                )


_CHECKS: dict[str, Callable[[Site], object]] = {
    **dict.fromkeys(["Conv", "ConvTranspose"], _convolution),
    "ConvInteger": partial(_convolution, bias_at=None),
    "QLinearConv": partial(_convolution, weight_at=3, bias_at=8),
    **dict.fromkeys(["MaxPool", "AveragePool", "LpPool"], _feature_map),
    **dict.fromkeys(["MatMul", "MatMulInteger"], _matrix_product),
    "QLinearMatMul": partial(_matrix_product, right_at=3),
    "Gemm": _gemm,
    **dict.fromkeys(
        ["Add", "Sub", "Mul", "Div", "Pow", "Where", "Max", "Min", "Sum"], _elementwise
    ),
    **dict.fromkeys(["BatchNormalization", "InstanceNormalization"], _channel_norm),
    "GroupNormalization": _group_norm,
    **dict.fromkeys(["LayerNormalization", "RMSNormalization"], _scaled),
    "PRelu": _slope,
    **dict.fromkeys(_GATES, _recurrent),
    **dict.fromkeys(["QuantizeLinear", "DequantizeLinear"], _quantization),
    **dict.fromkeys(["DepthToSpace", "SpaceToDepth"], _blocks),
    "Gather": _gather,
    **dict.fromkeys(["ScatterND", "ScatterElements"], _scatter),
    "GridSample": _grid_sample,
    "Einsum": _einsum,
}
