"""Ops that slide a window over a feature map, or resample one."""

from passlens.ir import UNKNOWN_DIM, Port, Shape
from passlens.ops.shape_rules.common import (
    axis_names,
    like,
    of_rank,
    product,
    same_dim,
    shape_rule,
    sizes,
    stated_dtype,
)
from passlens.ops.site import ShapeError, Site, Undecidable

Dims = dict[str, int]
"""Sizes by axis name, in the order of the tensor's axes."""

_MINDSPORE_PAD_MODES = {0: "PAD", 1: "SAME", 2: "VALID"}


def feature_map(site: Site, index: int = 0) -> Dims:
    shape = of_rank(site, index, 5 if site.base in ("Conv3D", "MaxPool3D") else 4)
    return dict(zip(axis_names(site, len(shape), index), shape, strict=True))


def convolved_map(site: Site, index: int = 0) -> Dims:
    """Like `feature_map`, but trust the port in GE: the attribute is often left at NHWC."""
    data = feature_map(site, index)
    order = site.input(index).format or ""
    if site.dialect == "ge" and sorted(order) == sorted(data):
        return dict(zip(order, data.values(), strict=True))
    return data


def filter_dims(site: Site, data: Dims, index: int = 1) -> Dims:
    shape, order = of_rank(site, index, len(data)), site.input(index).format or ""
    if site.dialect == "mindspore":
        order = "".join(data)
    elif sorted(order) != sorted(data):
        order = "NCDHW" if "D" in data else "NCHW"
    return dict(zip(order, shape, strict=True))


def _spatial(data: Dims) -> str:
    return "DHW" if "D" in data else "HW"


def per_axis(site: Site, names: str, data: Dims, default: Shape | None = (1,)) -> Dims:
    """An attribute with one number for all spatial axes, for each of them, or for every axis."""
    values, axes = site.ints(names, default=default), _spatial(data)
    if len(values) == len(data):
        is_channels_first = site.dialect == "mindspore" and values[:2] == (1, 1)
        order = "NC" + axes if is_channels_first else "".join(data)
        values = tuple([values[order.index(axis)] for axis in axes])
    elif len(values) == 1:
        values *= len(axes)
    if len(values) != len(axes) or min(values) < 1:
        what = f"{len(axes)} or {len(data)} positive numbers"
        raise ShapeError(f"its {names.split()[0]} must be {what}, not {list(values)}")
    return dict(zip(axes, values, strict=True))


def padding_of(site: Site, data: Dims) -> dict[str, tuple[int, int]] | None:
    """What is added before and after each spatial axis; None for SAME."""
    mode, axes = site.attr("pad_mode padding_mode padding auto_pad", ""), _spatial(data)
    mode = str(_MINDSPORE_PAD_MODES.get(mode, mode)).upper()
    pads = (0,) if mode == "VALID" else site.ints("pads pad_list pad", default=(0,)) or (0,)
    if mode.startswith("SAME") or min(pads) < 0:
        return None
    if len(pads) in (1, len(axes)):
        pads = tuple([pad for pad in pads for _ in range(2 * len(axes) // len(pads))])
    if len(pads) != 2 * len(axes):
        raise ShapeError(f"its pads must be {2 * len(axes)} numbers, not {list(pads)}")
    # Under its ONNX name an op lists all the beginnings first.
    is_onnx = site.op in ("Conv", "AveragePool") or "kernel_shape" in site.attrs
    halves = (pads[: len(axes)], pads[len(axes) :]) if is_onnx else (pads[::2], pads[1::2])
    return dict(zip(axes, zip(*halves, strict=True), strict=True))


def _slide(site: Site, data: Dims, window: Dims, rounds_up: bool = False) -> Dims:
    """The feature map with, on each spatial axis, the number of places that the window takes."""
    strides = per_axis(site, "strides stride", data)
    dilations = per_axis(site, "dilations dilation", data)
    padding, result = padding_of(site, data), dict(data)
    for axis, stride in strides.items():
        size, span = data[axis], (window[axis] - 1) * dilations[axis] + 1
        if size < 0 or (padding and window[axis] < 0):
            result[axis] = UNKNOWN_DIM
        elif padding is None:
            result[axis] = -(-size // stride)
        elif (room := size + sum(padding[axis]) - span) < 0:
            raise ShapeError(f"a window of {span} does not fit into {room + span} along {axis}")
        else:
            moves = -(-room // stride) if rounds_up else room // stride
            starts_in_padding = rounds_up and moves * stride >= size + padding[axis][0]
            result[axis] = moves + 1 - starts_in_padding
    return result


def _port(dtype: str | None, dims: Dims) -> Port:
    order = "".join(dims)
    return Port(dtype, tuple(dims.values()), None if order.startswith("NC") else order)


def accumulated_dtype(site: Site) -> str | None:
    """Return the result dtype: the matrix unit sums int8 products in int32."""
    dtype = site.input().dtype
    return "int32" if dtype in ("int8", "int4") and site.dialect != "mindspore" else dtype


@shape_rule("Conv2D Conv3D")
def convolution(site: Site) -> list[Port]:
    data = convolved_map(site)
    weight, groups = filter_dims(site, data), site.number("group groups", default=1)
    channels = product((weight["C"], groups))
    if data["C"] != channels == feature_map(site)["C"]:
        # A graph written by hand may name its format in the attribute alone.
        data = feature_map(site)
    if groups < 1 or (weight["N"] > 0 and weight["N"] % groups):
        raise ShapeError(f"{weight['N']} filters do not divide into {groups} groups")
    same_dim(data["C"], channels, "the channels of the data and the filter")
    return [_port(accumulated_dtype(site), _slide(site, data, weight) | {"C": weight["N"]})]


@shape_rule("DepthwiseConv2D")
def depthwise_convolution(site: Site) -> list[Port]:
    """The filter's N and C hold the channels and their multiplier, in either order."""
    data = feature_map(site)
    weight = filter_dims(site, data)
    channels = product((weight["N"], weight["C"]))
    if data["C"] > 0 and channels > 0 and channels % data["C"]:
        raise ShapeError(f"{channels} filters are no multiple of {data['C']} channels")
    return [_port(accumulated_dtype(site), _slide(site, data, weight) | {"C": channels})]


@shape_rule("Conv2DBackpropInput Conv2DTranspose Deconvolution")
def transposed_convolution(site: Site) -> list[Port]:
    # GE gives the size first, then the filter; MindSpore gives it last. The D forms have no input.
    is_size_first = site.dialect == "ge" and len(site.input().shape or ()) == 1
    data_at, filter_at, size_at = 0, 1, 2 if site.dialect == "mindspore" else None
    if site.dialect == "ge" and site.base == "Conv2DBackpropInput":
        data_at, filter_at = (2, 1) if is_size_first else (1, 0)
    elif is_size_first:
        data_at, filter_at = 1, 2
    data = convolved_map(site, data_at)
    size = site.argument("input_size input_sizes", at=0 if is_size_first else size_at)
    if size and len(size) == len(data) and any(dim != 0 for dim in size):
        result = dict(zip(data, sizes(size), strict=True))
    else:
        result = _spread(site, data, filter_dims(site, data, filter_at))
    return [_port(site.input(data_at).dtype, result)]


def _spread(site: Site, data: Dims, weight: Dims) -> Dims:
    """The feature map from which a convolution with this filter would make `data`."""
    strides = per_axis(site, "strides stride", data)
    dilations = per_axis(site, "dilations dilation", data)
    extra = site.ints("output_padding", default=())
    extras = dict(zip(data if len(extra) == len(data) else _spatial(data), extra, strict=False))
    padding = padding_of(site, data)
    result = data | {"C": product((weight["C"], site.number("group groups", default=1)))}
    for axis, stride in strides.items():
        if padding is None or min(data[axis], weight[axis]) < 0:
            result[axis] = UNKNOWN_DIM if padding else product((data[axis], stride))
        else:
            span = (weight[axis] - 1) * dilations[axis] + 1
            result[axis] = (data[axis] - 1) * stride + span - sum(padding[axis])
            result[axis] += extras.get(axis, 0)
    return result


@shape_rule("Conv2DBackpropFilter")
def filter_gradient(site: Site) -> list[Port]:
    size = site.required("filter_size filter_sizes", at=1 if site.dialect == "ge" else 2)
    return [Port(stated_dtype(site, site.input().dtype), sizes(size))]


@shape_rule("MaxPool AvgPool MaxPool3D Pooling")
def pooling(site: Site) -> list[Port]:
    if site.flag("global_pooling"):
        return global_pooling(site)
    data = feature_map(site)
    window = per_axis(site, "ksize kernel_size kernel_shape window", data, None)
    # Caffe's Pooling numbers its modes the other way round: 0 rounds up.
    rounds_up = site.flag("ceil_mode") != (site.base == "Pooling")
    return [_port(site.input().dtype, _slide(site, data, window, rounds_up))]


@shape_rule("GlobalAveragePool GlobalMaxPool")
def global_pooling(site: Site) -> list[Port]:
    data = feature_map(site)
    return [_port(site.input().dtype, data | dict.fromkeys(_spatial(data), 1))]


@shape_rule("MaxPoolWithArgmax")
def pooling_with_argmax(site: Site) -> list[Port]:
    [result] = pooling(site)
    # On the device the second output is a bit mask, whose shape depends on the kernel.
    dtype = stated_dtype(site, "int32", 1)
    return [result, Port() if dtype == "uint16" else like(result, dtype)]


@shape_rule("ResizeBilinear ResizeNearestNeighbor")
def resize(site: Site) -> list[Port]:
    data, size = feature_map(site), sizes(site.required("size", at=1))
    if len(size) != 2:
        raise ShapeError(f"its size must be a height and a width, not {list(size)}")
    dtype = site.input().dtype
    if site.base == "ResizeBilinear":
        dtype = stated_dtype(site, "float32" if site.dialect == "ge" else dtype)
    return [_port(dtype, data | {"H": size[0], "W": size[1]})]


@shape_rule("Resize")
def resize_all_axes(site: Site) -> list[Port]:
    """ONNX's form, which GE took over: x, roi, scales, sizes."""
    data, shape = site.input(), site.shape()
    if size := site.argument("sizes", at=3):
        dims = sizes(size)
    elif scales := site.argument("scales scale", at=2 if len(site.inputs) > 2 else 1):
        scaled = zip(shape[-len(scales) :], scales, strict=False)
        dims = sizes(tuple([None if dim < 0 or by is None else dim * by for dim, by in scaled]))
    else:
        raise Undecidable
    if len(dims) != len(shape) or "axes" in site.attrs:
        raise Undecidable
    return [Port(data.dtype, dims, data.format)]
