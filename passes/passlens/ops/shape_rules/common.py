"""Arithmetic on dims that may be unknown, and the decorator that attaches a rule to its ops."""

import math
from collections.abc import Callable, Iterable
from itertools import zip_longest
from typing import TypeVar

from passlens.ir import UNKNOWN_DIM, UNKNOWN_RANK, Port, Shape
from passlens.ir.dtypes import parse_dtype
from passlens.ir.shapes import has_rank, shape_text
from passlens.ir.type_numbers import GE_TYPE_NUMBERS, MINDSPORE_TYPE_NUMBERS
from passlens.ops.definition import amend
from passlens.ops.onnx_types import DTYPES as ONNX_DTYPES
from passlens.ops.site import ShapeError, ShapeRule, Site, Values

_TYPE_NUMBERS = {
    "onnx": ONNX_DTYPES,
    "ge": {number: name for name, number in GE_TYPE_NUMBERS.items()},
    "mindspore": {number: name for name, number in MINDSPORE_TYPE_NUMBERS.items()},
}

EXTENDED_REDUCTIONS = ("SumExt", "MeanExt")
"""MindSpore's newer reductions, which take a dtype in place of `skip_mode`."""

_Rule = TypeVar("_Rule", bound=ShapeRule)


def shape_rule(names: str) -> Callable[[_Rule], _Rule]:
    def attach(rule: _Rule) -> _Rule:
        amend(names, shape_rule=rule)
        return rule

    return attach


def like(port: Port, dtype: str | None = None) -> Port:
    """A tensor of the same shape and axis order."""
    return Port(dtype or port.dtype, port.shape, port.format, shape_range=port.shape_range)


def shaped(port: Port, dims: Iterable[int]) -> Port:
    """A tensor of the same dtype in another shape."""
    return Port(port.dtype, tuple(dims))


def resized(port: Port, dims: Iterable[int]) -> Port:
    """A tensor with the same axes in other sizes."""
    return Port(port.dtype, tuple(dims), port.format)


def sizes(values: Values) -> Shape:
    """A shape from an argument, some of whose elements may be unknown."""
    return tuple([UNKNOWN_DIM if size is None or size < 0 else int(size) for size in values])


def product(dims: Shape) -> int:
    return UNKNOWN_DIM if UNKNOWN_DIM in dims and 0 not in dims else math.prod(dims)


def total(dims: Shape) -> int:
    return UNKNOWN_DIM if UNKNOWN_DIM in dims else sum(dims)


def axis_index(axis: int, rank: int) -> int:
    if not -rank <= axis < rank:
        raise ShapeError(f"axis {axis} is out of range for {rank} dims")
    return axis % rank


def with_dim(shape: Shape, axis: int, *dims: int) -> Shape:
    """The shape with `dims` in the place of one axis."""
    return (*shape[:axis], *dims, *shape[axis + 1 :])


def same_dim(first: int, second: int, what: str) -> int:
    if first != second and min(first, second) >= 0:
        raise ShapeError(f"{what} differ: {first} and {second}")
    return max(first, second)


def of_rank(site: Site, index: int, *ranks: int) -> Shape:
    if len(shape := site.shape(index)) not in ranks:
        wanted = " or ".join(map(str, ranks))
        raise ShapeError(f"its input {index} must have {wanted} dims, not {len(shape)}")
    return shape


def broadcast(shapes: Iterable[Shape | None]) -> Shape:
    result: Shape = ()
    for shape in shapes:
        if not has_rank(shape):
            return UNKNOWN_RANK
        dims = []
        for first, second in zip_longest(reversed(result), reversed(shape), fillvalue=1):
            if first != second and 1 not in (first, second) and min(first, second) >= 0:
                raise ShapeError(f"{shape_text(result)} and {shape_text(shape)} do not broadcast")
            dims.append(second if first == 1 else first if second == 1 else max(first, second))
        result = tuple(reversed(dims))
    return result


def check_broadcasts_to(shape: Shape, whole: Shape, what: str, to: str) -> None:
    pairs = zip(reversed(shape), reversed(whole), strict=False)
    if any(dim not in (1, size) and min(dim, size) >= 0 for dim, size in pairs):
        raise ShapeError(f"{what}, {shape_text(shape)}, does not fit {to}, {shape_text(whole)}")


def axis_names(site: Site, rank: int, index: int = 0) -> str:
    """The axis order of a feature map: its port's, if that says more than the default."""
    default = "NCDHW" if rank == 5 else "NCHW"
    for order in (site.input(index).format, site.attr("data_format format")):
        if isinstance(order, str) and order != default and sorted(order) == sorted(default):
            return order
    return default


def dtype_argument(site: Site, names: str, at: int | None = None) -> str | None:
    """A dtype given by name or by the dialect's number, as an attribute or as input `at`."""
    value = site.attr(names)
    if value is None and at is not None and site.has(at):
        value = next(iter(site.values[at] or ()), None)
    if isinstance(value, str):
        return parse_dtype(value)
    numbers = ONNX_DTYPES if "to" in site.attrs else _TYPE_NUMBERS[site.dialect]
    return numbers.get(value) if isinstance(value, int) else None


def stated_dtype(site: Site, default: str | None, index: int = 0) -> str | None:
    """Return the file's output dtype, for an op whose inputs do not decide it."""
    return (site.outputs[index].dtype if index < len(site.outputs) else None) or default
