"""The elements of small tensors, as far as they are known before the model runs.

This is what carries a shape through Shape, Gather, Concat and the like to the Reshape that needs
it. A rule works on NumPy arrays of Python objects, in which None is an unknown element.
"""

import math
import operator
from collections.abc import Callable
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from passlens.ir import Port
from passlens.ir.constant import INLINE_LIMIT, Array
from passlens.ir.dtypes import is_float, is_integer, numpy_dtype
from passlens.ir.shapes import element_count, is_static
from passlens.ops.definition import OpDef, amend
from passlens.ops.shape_rules.common import product
from passlens.ops.shape_rules.creation import shape_window
from passlens.ops.shape_rules.indexing import gather_axis, subscript
from passlens.ops.shape_rules.reshaping import joined_inputs, permutation
from passlens.ops.site import ShapeError, Site, Undecidable, ValueRule, Values

MAX_FLOATS = 8
"""Enough for the scales of a Resize, and too few for most weights."""


def is_carried(port: Port) -> bool:
    """Whether a tensor is small enough, and of a dtype, to be part of shape arithmetic."""
    if (count := element_count(port.shape)) is None:
        return False
    if is_float(port.dtype):
        return count <= MAX_FLOATS
    return count <= INLINE_LIMIT and (is_integer(port.dtype) or port.dtype == "bool")


def evaluate(definition: OpDef, site: Site, output: Port) -> Values | None:
    """Compute the elements of an op's first output; None if none is known."""
    if (rule := definition.value_rule) is None or not is_carried(output):
        return None
    try:
        elements = np.asarray(rule(site, output), object).ravel()
        values = tuple([_as_dtype(element, output.dtype or "") for element in elements])
    except (Undecidable, ShapeError, ArithmeticError, ValueError, IndexError, TypeError):
        return None
    is_useful = any(value is not None for value in values) or not values
    return values if is_useful and len(values) == element_count(output.shape) else None


def evaluate_all(
    definition: OpDef, site: Site, outputs: tuple[Port, ...]
) -> tuple[Values | None, ...]:
    """Compute the elements of each part of a split vector, or else of the first output."""
    if "splits" not in definition.traits:
        return tuple([evaluate(definition, site, port) for port in outputs[:1]])
    inputs = zip(site.inputs, site.values, strict=True)
    port, values = next((each for each in inputs if each[0] and each[0].shape), (None, None))
    counts = [count for each in outputs if (count := element_count(each.shape)) is not None]
    if not port or not values or port.shape != (sum(counts),) or len(counts) < len(outputs):
        return ()
    parts = (values[start:end] for start, end in pairwise(accumulate(counts, initial=0)))
    return tuple([part if any(each is not None for each in part) else None for part in parts])


def known_array(site: Site, index: int) -> Array:
    """Return an input as an array of its dtype. Raises `Undecidable` if an element is unknown."""
    elements = _operand(site, index)
    if None in elements.ravel().tolist():
        raise Undecidable
    return elements.astype(numpy_dtype(site.input(index).dtype or ""))


def _as_dtype(element: Any, dtype: str) -> Any:
    if element is None or not math.isfinite(element):
        return None
    with np.errstate(all="ignore"):
        value = np.asarray(element).astype(numpy_dtype(dtype)).item()
    return value if math.isfinite(value) else None


def _operand(site: Site, index: int = 0) -> Array:
    port, values = site.input(index), site.values[index]
    if not is_carried(port) or not is_static(port.shape):
        raise Undecidable
    if values is None:
        return np.full(port.shape, None)
    return np.array(values, object).reshape(port.shape)


def _elementwise(function: Callable[..., Any], arity: int | None = 2) -> ValueRule:
    def known(*elements: Any) -> Any:
        return None if None in elements else function(*elements)

    def rule(site: Site, output: Port) -> Any:
        operands = [_operand(site, index) for index in range(arity or len(site.inputs))]
        return np.frompyfunc(known, len(operands), 1)(*operands)

    return rule


def _truncated_quotient(left: int, right: int) -> int:
    return abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1)


def _divide(site: Site, output: Port) -> Any:
    quotient = operator.truediv if is_float(output.dtype) else _truncated_quotient
    return _elementwise(quotient)(site, output)


def _remainder(site: Site, output: Port) -> Any:
    """ONNX's Mod takes the divisor's sign unless `fmod` is set; the others take the dividend's."""
    if site.dialect == "onnx" and not site.flag("fmod"):
        return _elementwise(operator.mod)(site, output)
    return _elementwise(lambda a, b: abs(a) % abs(b) * (-1 if a < 0 else 1))(site, output)


def _select(site: Site, output: Port) -> Any:
    def choose(condition: Any, first: Any, second: Any) -> Any:
        return None if condition is None else first if condition else second

    return np.frompyfunc(choose, 3, 1)(*[_operand(site, index) for index in range(3)])


def _shape(site: Site, output: Port) -> Any:
    return [dim if dim >= 0 else None for dim in site.shape()[shape_window(site)]]


def _size(site: Site, output: Port) -> Any:
    return count if (count := product(site.shape())) >= 0 else None


def _gather(site: Site, output: Port) -> Any:
    if site.number("batch_dims", at=3, default=0):
        raise Undecidable
    return np.take(_operand(site), _operand(site, 1).astype(np.int64), gather_axis(site))


def _slice(site: Site, output: Port) -> Any:
    if ... in (entries := subscript(site)):
        raise Undecidable
    return _operand(site)[tuple(entries)]


def _join(function: Callable[..., Array]) -> ValueRule:
    def rule(site: Site, output: Port) -> Any:
        indices, axis = joined_inputs(site)
        return function([_operand(site, index) for index in indices], axis)

    return rule


def _reduce(function: Callable[[list[Any]], Any]) -> ValueRule:
    def rule(site: Site, output: Port) -> Any:
        """Only down to one element, which is all that shape arithmetic asks for."""
        elements = list(_operand(site).flat)
        return None if None in elements else function(elements)

    return rule


def _range(site: Site, output: Port) -> Any:
    start, step = _operand(site, 0).item(), _operand(site, 2).item()
    return [start + index * step for index in range(element_count(output.shape) or 0)]


def fill_value(site: Site) -> Any:
    """The one number of which a ConstantOfShape or Fill makes a tensor; None if it is unknown."""
    if site.base == "Fill":
        return next(iter(site.values[-1] or ()), None)
    value = site.attr("value", 0)
    elements = np.asarray(value.get("value") if isinstance(value, dict) else value, object)
    return elements.item() if elements.size == 1 else None


def _unchanged(site: Site, output: Port) -> Any:
    return _operand(site)


def _fill(site: Site, output: Port) -> Any:
    return np.full(output.shape or (), fill_value(site))


amend("Add", "monotonic", value_rule=_elementwise(operator.add))
amend("Sub", "monotonic", value_rule=_elementwise(operator.sub))
amend("Mul", "monotonic", value_rule=_elementwise(operator.mul))
amend("RealDiv", "monotonic", value_rule=_divide)
amend("FloorDiv", "monotonic", value_rule=_elementwise(operator.floordiv))
amend("Maximum", "monotonic", value_rule=_elementwise(lambda *elements: max(elements), None))
amend("Minimum", "monotonic", value_rule=_elementwise(lambda *elements: min(elements), None))
amend("Neg", "monotonic", value_rule=_elementwise(operator.neg, 1))

amend("Identity Cast Reshape Flatten Squeeze Unsqueeze", "moves-elements", value_rule=_unchanged)
amend("Gather", "moves-elements", value_rule=_gather)
amend("Slice StridedSlice", "moves-elements", value_rule=_slice)
amend("Concat", "moves-elements", value_rule=_join(np.concatenate))
amend("Pack", "moves-elements", value_rule=_join(np.stack))
amend(
    "Transpose",
    "moves-elements",
    value_rule=lambda site, _: _operand(site).transpose(permutation(site)),
)
amend(
    "Expand",
    "moves-elements",
    value_rule=lambda site, output: np.broadcast_to(_operand(site), output.shape or ()),
)
amend(
    "Tile",
    "moves-elements",
    value_rule=lambda site, _: np.tile(_operand(site), site.ints("multiples dims", at=1)),
)

amend("Shape", "reads-shape", value_rule=_shape)
amend("Size", "reads-shape", value_rule=_size)
amend("Rank", "reads-shape", value_rule=lambda site, _: len(site.shape()))

amend("Split SplitV Unpack", "splits")
amend("ConstantOfShape Fill", "fills", value_rule=_fill)
amend("Depend TensorMove TransData StopGradient CastLike ListToTuple", value_rule=_unchanged)
amend(
    "MakeTuple",
    value_rule=lambda site, _: [_operand(site, at).item() for at in range(len(site.inputs))],
)
amend("TupleGetItem", value_rule=lambda site, _: _operand(site)[site.attr("element", ...)])
amend("Range", value_rule=_range)
amend("Mod", value_rule=_remainder)
amend("FloorMod", value_rule=_elementwise(operator.mod))
amend("Pow", value_rule=_elementwise(math.pow))
amend("Sqrt", value_rule=_elementwise(math.sqrt, 1))
amend("Reciprocal", value_rule=_elementwise(lambda element: 1 / element, 1))
amend("Abs", value_rule=_elementwise(abs, 1))
amend("Floor", value_rule=_elementwise(lambda element: element // 1, 1))
amend("Ceil", value_rule=_elementwise(lambda element: -(-element // 1), 1))
amend("Equal", value_rule=_elementwise(operator.eq))
amend("NotEqual", value_rule=_elementwise(operator.ne))
amend("Less", value_rule=_elementwise(operator.lt))
amend("LessEqual", value_rule=_elementwise(operator.le))
amend("Greater", value_rule=_elementwise(operator.gt))
amend("GreaterEqual", value_rule=_elementwise(operator.ge))
amend("LogicalAnd", value_rule=_elementwise(operator.and_))
amend("LogicalOr", value_rule=_elementwise(operator.or_))
amend("LogicalNot", value_rule=_elementwise(operator.not_, 1))
amend("Select", value_rule=_select)
amend("ReduceProd", value_rule=_reduce(math.prod))
amend("ReduceSum", value_rule=_reduce(sum))
amend("ReduceMax", value_rule=_reduce(max))
amend("ReduceMin", value_rule=_reduce(min))
