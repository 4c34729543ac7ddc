"""The output sizes that runtimes produce, for the ops where the onnx package infers others."""

from collections.abc import Callable

import numpy as np

from passlens.ir import UNKNOWN_DIM, Shape
from passlens.ops.shape_rules.common import axis_index, product
from passlens.ops.shape_rules.onnx_windows import slides, transposed_slides
from passlens.ops.site import Site, Undecidable


def resampling(site: Site) -> dict[int, tuple[int, np.float32]]:
    """The new size and the scale of each axis of a Resize or Upsample.

    Runtimes compute in float32, where 10 * 0.7 is 7. In float64 it is a little less.
    """
    shape = site.shape()
    axes = [axis_index(axis, len(shape)) for axis in site.ints("axes", default=())]
    axes = axes or list(range(len(shape)))
    dims = np.array([shape[axis] for axis in axes], np.float32)
    sizes = site.argument("sizes", at=3)
    given = sizes or site.required("scales", at=2 if len(site.inputs) > 2 else 1)
    if None in given or len(given) != len(axes) or (sizes and dims.min() <= 0):
        raise Undecidable
    scales = np.array(given, np.float32) / (dims if sizes else 1)
    if not np.isfinite(scales).all():
        raise Undecidable
    if not sizes:
        pairs = zip(dims, scales, strict=True)
        sizes = tuple([UNKNOWN_DIM if dim < 0 else int(dim * by) for dim, by in pairs])
    elif (policy := site.attr("keep_aspect_ratio_policy", "stretch")) != "stretch":
        scales[:] = scales.min() if policy == "not_larger" else scales.max()
        sizes = tuple([int(float(size) + 0.5) for size in dims * scales])
    return dict(zip(axes, zip(sizes, scales, strict=True), strict=True))


def _resized(site: Site) -> Shape:
    if site.attr("coordinate_transformation_mode") == "tf_crop_and_resize":
        raise Undecidable
    sizes = {axis: size for axis, (size, _) in resampling(site).items()}
    return tuple([sizes.get(axis, dim) for axis, dim in enumerate(site.shape())])


def _pooled(site: Site) -> Shape:
    shape = site.shape()
    return (
        *shape[:2],
        *[each.places for each in slides(site, shape[2:], site.ints("kernel_shape"))],
    )


def _convolved(site: Site) -> Shape:
    data, weight = site.shape(0), site.shape(1)
    window = site.ints("kernel_shape", default=weight[2:])
    return (data[0], weight[0], *[each.places for each in slides(site, data[2:], window)])


def _spread(site: Site) -> Shape:
    data, weight = site.shape(0), site.shape(1)
    window = site.ints("kernel_shape", default=weight[2:])
    channels = product((weight[1], site.number("group", default=1)))
    return (data[0], channels, *[each.size for each in transposed_slides(site, data[2:], window)])


OUTPUT_SHAPES: dict[str, Callable[[Site], Shape]] = {
    **dict.fromkeys(["MaxPool", "AveragePool", "LpPool"], _pooled),
    **dict.fromkeys(["Conv", "ConvInteger"], _convolved),
    **dict.fromkeys(["Resize", "Upsample"], _resized),
    "ConvTranspose": _spread,
}
