"""The values that enter a graph: its inputs, its weights, and seeded stand-ins for either."""

import copy
import math
import zlib
from collections.abc import Iterator
from functools import partial

import numpy as np
from msgspec.structs import replace

from passlens.analysis.numerics.elements import Elements, Recent, WeightElements
from passlens.analysis.numerics.tensors import (
    MAX_ELEMENTS,
    Tensor,
    Unsupported,
    dtype_named,
    placed,
    write,
)
from passlens.engine.numeric_options import FIELD, NumericOptions
from passlens.engine.settings import Settings
from passlens.errors import UsageError, unknown_name
from passlens.ir import Constant, Graph, Node, Port, Shape, formats
from passlens.ir.constant import Array, Operand
from passlens.ir.dtypes import is_integer, numpy_dtype
from passlens.ir.shapes import has_rank, is_static, shape_text
from passlens.ops import definition_of
from passlens.ops.boundary import MODEL_INPUT
from passlens.ops.boundary import graph_inputs as graph_inputs
from passlens.ops.inference import KNOWN_VALUE

UNKNOWN_BATCH, UNKNOWN_SIZE = 1, 16
_MOST_KEPT = 1 << 14


def check_inputs(graph: Graph, settings: Settings) -> None:
    """Raise `UsageError` unless each given value suits the graph input of its name."""
    given = settings.numerics.arrays() if settings.numerics else {}
    ports = {node.name: node.outputs[0] for node in graph_inputs(graph)} if given else {}
    for name, array in given.items():
        if name not in ports:
            raise UsageError(unknown_name("input", name, ports), field=FIELD)
        port = ports[name].replace(shape=settings.shapes.get(name, ports[name].shape))
        if trouble := misfit(array, port):
            raise UsageError(f"input '{name}' {trouble}", field=FIELD)


def misfit(array: Array, port: Port) -> str | None:
    if has_rank(shape := port.shape):
        pairs = zip(shape, array.shape, strict=False)
        if len(shape) != array.ndim or any(0 <= dim != size for dim, size in pairs):
            return f"has the shape {shape_text(shape)}, but {shape_text(array.shape)} was given"
    if array.dtype.kind == "c" and not (port.dtype or "complex").startswith("complex"):
        return f"is {port.dtype}, but complex numbers were given"
    if is_integer(port.dtype) or port.dtype == "bool":
        with np.errstate(all="ignore"):
            if not np.array_equal(array.astype(numpy_dtype(port.dtype or "")), array):
                return f"is {port.dtype}, which cannot hold all the given values"
    return None


def with_distinct_weights(graph: Graph) -> Graph:
    """An equal graph in which no two nodes share a `Constant` that has no values.

    Such a weight is then known by its object, wherever a pass copies or folds it to.
    """
    twin = graph.copy()
    for node in graph:
        if node.constant is not None and _is_blank(node.constant):
            twin._swap(node, node.replace(constant=replace(node.constant)))
    return twin


class Sources:
    """Generates inputs and weights. A value depends on the seed and its node, not on order."""

    def __init__(self, first: Graph, settings: Settings, options: NumericOptions) -> None:
        self.given = options.arrays()
        self.shapes = settings.shapes
        self._seed, self._weights = options.seed, first.weights
        self._input_names = {node.id: node.name for node in graph_inputs(first)}
        self._inputs = {node.name: node for node in graph_inputs(first)}
        self._same_inputs: dict[int, Node] = {}
        self._blanks: dict[int, tuple[str, Constant]] = {}
        self.recent = Recent()
        self._large: dict[tuple[int, str | None, Shape], tuple[Constant, Elements]] = {}
        self._orders: dict[str, str] = {}
        self.model_weights = self.stand_in_weights = 0
        for node in first:
            self._note_weight(node)

    def for_graph(self, other: Graph) -> "Sources":
        """The same inputs and stand-ins for another form of the graph, which may have other ids."""
        twin, inputs = copy.copy(self), self._inputs
        if other.weights is not self._weights:
            twin._weights, twin._large = other.weights, {}
        shared = [node for node in graph_inputs(other) if node.name in inputs]
        twin._same_inputs = {node.id: inputs[node.name] for node in shared}
        return twin

    def _note_weight(self, node: Node) -> None:
        if node.operand is None or node.operand.constant.kind in ("dtype", "monad"):
            self.stand_in_weights += definition_of(node).name == "Variable"
            return
        is_whole = True
        for place, leaf in enumerate(_leaves(node.operand.constant)):
            if _is_blank(leaf):
                self._blanks[id(leaf)] = f"{node.name}#{place}", leaf
            if (key := self._key(leaf)) and self._load(leaf) is None:
                self._orders[key], is_whole = node.outputs[0].logical_format, False
        self.model_weights += is_whole
        self.stand_in_weights += not is_whole

    def constant(self, operand: Operand, port: Port) -> Tensor:
        """A constant's tensor. A large one holds no memory while nothing reads it."""
        shape = operand.shape or ()
        if not is_static(shape) or math.prod(shape) <= _MOST_KEPT or operand.dtype is None:
            return write(self.weight(operand), port)
        if (key := (id(operand.constant), operand.dtype, shape)) not in self._large:
            load, dtype = partial(self.weight, operand), dtype_named(operand.dtype)
            elements = WeightElements(load, dtype, self.recent)
            _ = elements.array  # Raises if the values are not known.
            self._large[key] = operand.constant, elements
        return placed(self._large[key][1], shape, port)

    def weight(self, operand: Operand) -> Array:
        if operand.constant.value is None:
            _refuse_if_vast(operand.shape or ())
        if (array := operand.array(self._fetch)) is None:
            raise Unsupported("a constant's values are not known")
        return array

    def drawn(self, node: Node, index: int = 0) -> Array:
        """An input's value, or a stand-in for an output that cannot be computed."""
        node = self._same_inputs.get(node.id, node)
        node = self._inputs.get(node.attrs.get(MODEL_INPUT, ""), node)
        port, name = node.outputs[index], self._input_names.get(node.id, "")
        if name in self.given:
            return self.given[name].astype(numpy_dtype(port.dtype or "") or self.given[name].dtype)
        shape = self.shape_of(node, index)
        known = port.attrs.get(KNOWN_VALUE)
        if isinstance(known, tuple) and None not in known and len(known) == math.prod(shape):
            return np.array(known).reshape(shape)
        key = f"{node.id}:{index}"
        if definition_of(node).family == "constant":
            return self._stand_in_weight(key, port.dtype, shape, port.logical_format)
        return self._random(key, port.dtype, shape, -1, 1)

    def shape_of(self, node: Node, index: int = 0) -> Shape:
        port, name = node.outputs[index], self._input_names.get(node.id, "")
        if name in self.given:
            return self.given[name].shape
        shape = self.shapes.get(name, port.shape)
        if not has_rank(shape) or port.dtype is None or port.format in formats.PACKED:
            raise Unsupported(f"the logical dtype or shape of a {node.op} is not known")
        ranges = port.shape_range if len(port.shape_range or ()) == len(shape) else None
        dims = []
        for axis, dim in enumerate(shape):
            size = UNKNOWN_BATCH if axis == 0 and len(shape) > 1 else UNKNOWN_SIZE
            low, high = ranges[axis] if ranges else (0, -1)
            dims.append(dim if dim >= 0 else max(low, size if high < 0 else min(size, high)))
        return tuple(dims)

    def _key(self, constant: Constant) -> str | None:
        return constant.stored or self._blanks.get(id(constant), (None,))[0]

    def _load(self, constant: Constant) -> Array | None:
        return self._weights.load(constant.stored) if self._weights and constant.stored else None

    def _fetch(self, operand: Operand) -> Array | None:
        if (array := self._load(operand.constant)) is not None:
            return array
        if (key := self._key(operand.constant)) is None or not has_rank(operand.shape):
            return None
        shape = tuple([UNKNOWN_SIZE if dim < 0 else dim for dim in operand.shape])
        return self._stand_in_weight(key, operand.dtype, shape, self._orders.get(key, ""))

    def _stand_in_weight(self, key: str, dtype: str | None, shape: Shape, order: str) -> Array:
        """A filter keeps the scale of what passes through it. A vector may be a variance."""
        count = math.prod(shape)
        if count == max(shape, default=1):
            return self._random(key, dtype, shape, 0.5, 1.5)
        filters = shape[order.index("N")] if len(order) == len(shape) > 3 else min(shape)
        limit = math.sqrt(3 * filters / max(count, 1))
        return self._random(key, dtype, shape, -limit, limit)

    def _random(self, key: str, dtype: str | None, shape: Shape, low: float, high: float) -> Array:
        """Generate random elements. Integers are 0 or 1, which are valid indices nearly always."""
        _refuse_if_vast(shape)
        generator = np.random.default_rng([self._seed, zlib.crc32(key.encode(errors="replace"))])
        uniform = np.asarray(generator.random(shape, np.float32))
        is_whole = is_integer(dtype) or dtype == "bool"
        array = uniform < 0.5 if is_whole else low + (high - low) * uniform
        return np.asarray(array).astype(numpy_dtype(dtype or "") or np.float32)


def _refuse_if_vast(shape: Shape) -> None:
    if math.prod(shape) > MAX_ELEMENTS:
        raise Unsupported(f"a tensor has more than {MAX_ELEMENTS:,} elements")


def _is_blank(constant: Constant) -> bool:
    return constant == Constant(constant.kind)


def _leaves(constant: Constant) -> Iterator[Constant]:
    pending = [constant]
    for each in pending:
        pending += [operand.constant for operand in each.operands]
        if not each.derive:
            yield each
