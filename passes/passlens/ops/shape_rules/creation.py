"""Ops that make a tensor from a shape, or a shape from a tensor."""

import math

from passlens.ir import UNKNOWN_DIM, Port
from passlens.ir.shapes import has_rank
from passlens.ops.shape_rules.common import (
    axis_index,
    dtype_argument,
    shape_rule,
    sizes,
    stated_dtype,
)
from passlens.ops.site import ShapeError, Site


def _index_dtype(site: Site) -> str | None:
    default = "int32" if site.dialect == "ge" else "int64"
    return dtype_argument(site, "dtype out_type") or stated_dtype(site, default)


def shape_window(site: Site) -> slice:
    """Return the dims that a Shape op gives. ONNX's can give just some of them."""
    return slice(site.attr("start"), site.attr("end"))


@shape_rule("Shape")
def shape_of(site: Site) -> list[Port]:
    shape = site.input().shape
    length = len(shape[shape_window(site)]) if has_rank(shape) else UNKNOWN_DIM
    return [Port(_index_dtype(site), (length,))]


@shape_rule("Size Rank")
def count_of(site: Site) -> list[Port]:
    return [Port(_index_dtype(site), ())]


@shape_rule("ConstantOfShape")
def constant_of_shape(site: Site) -> list[Port]:
    value = site.attr("value")
    dtype = value.get("dtype") if isinstance(value, dict) else stated_dtype(site, None)
    return [Port(dtype or "float32", sizes(site.required("shape", at=0)))]


@shape_rule("Fill")
def fill(site: Site) -> list[Port]:
    # MindSpore's first Fill takes a dtype before the shape and the value.
    first = int(site.input().dtype == "type")
    dtype = dtype_argument(site, "dtype", at=0) if first else site.input(len(site.inputs) - 1).dtype
    return [Port(dtype, sizes(site.required("dims shape", at=first)))]


@shape_rule("RandomUniform RandomNormal StandardNormal UniformReal UniformInt TruncatedNormal")
def random(site: Site) -> list[Port]:
    dtype = dtype_argument(site, "dtype") or stated_dtype(site, "float32")
    return [Port(dtype, sizes(site.required("shape", at=0)))]


@shape_rule("Range")
def arithmetic_range(site: Site) -> list[Port]:
    bounds = [(site.values[at] or (None,))[0] if site.has(at) else None for at in range(3)]
    start, limit, step = bounds
    if step == 0:
        raise ShapeError("its step is zero")
    length = UNKNOWN_DIM
    if start is not None and limit is not None and step is not None:
        length = max(math.ceil((limit - start) / step), 0)
    return [Port(site.input().dtype, (length,))]


@shape_rule("OneHot")
def one_hot(site: Site) -> list[Port]:
    shape, depth = site.shape(), sizes(site.required("depth", at=1))[:1]
    axis = axis_index(site.number("axis", at=4, default=-1), len(shape) + 1)
    on_value = site.input(1 if "depth" in site.attrs else 2)
    return [Port(on_value.dtype, (*shape[:axis], *depth, *shape[axis:]))]
