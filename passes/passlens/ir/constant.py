"""What a constant node holds. Large weights stay in their file; the IR says how to get them."""

from collections.abc import Callable
from typing import Any, Literal, Protocol

import numpy as np
from msgspec import Struct
from msgspec.structs import force_setattr
from numpy.typing import NDArray

from passlens.ir.attrs import freeze
from passlens.ir.dtypes import numpy_dtype
from passlens.ir.shapes import Shape, element_count, is_static

INLINE_LIMIT = 64
"""Readers and passes inline a constant of at most this many elements."""

SMALL_LIMIT = 65_536
"""A pass may read a constant of at most this many elements from the weight file."""

Array = NDArray[Any]
ConstantKind = Literal["tensor", "parameter", "scalar", "tuple", "dtype", "monad"]
Derivation = Literal[
    "reshape", "add", "sub", "mul", "div", "sqrt", "round", "matmul", "transpose", "concat", "take"
]


class WeightSource(Protocol):
    def load(self, key: str) -> Array | None:
        """The stored weight, or None when its bytes are not there."""


class Constant(Struct, frozen=True, omit_defaults=True):
    """A constant's content. At most one of `value`, `fill`, `stored` and `derive` is set."""

    kind: ConstantKind = "tensor"
    value: Any = None
    """Nested tuples, a scalar or a dtype's name."""
    fill: Any = None
    """The one number that every element equals."""
    stored: str | None = None
    """The key of a weight in the graph's `WeightSource`."""
    derive: Derivation | None = None
    """How the elements follow from `operands`, so that folding never builds a large tensor."""
    operands: tuple["Operand", ...] = ()

    def __post_init__(self) -> None:
        force_setattr(self, "value", freeze(self.value))
        force_setattr(self, "fill", freeze(self.fill))


class Operand(Struct, frozen=True):
    """A constant together with the type that its node's port would give it."""

    constant: Constant
    dtype: str | None
    shape: Shape | None

    def inline_array(self) -> Array | None:
        """The elements, if they are few and known without opening a weight file."""
        count = element_count(self.shape)
        small = self.constant.value is not None or (count is not None and count <= INLINE_LIMIT)
        return self.array(lambda _: None) if small else None

    def small_array(self, weights: WeightSource | None) -> Array | None:
        """The elements, if they are known and few enough to read from the weight file."""
        count = element_count(self.shape)
        is_small = count is not None and count <= SMALL_LIMIT
        return self.values(weights) if is_small else self.inline_array()

    def values(self, weights: WeightSource | None) -> Array | None:
        """The elements, however many; None if the weight file does not have them."""

        def fetch(leaf: Operand) -> Array | None:
            key = leaf.constant.stored
            return weights.load(key) if weights and key else None

        return self.array(fetch)

    @np.errstate(all="ignore")
    def array(self, fetch: Callable[["Operand"], Array | None]) -> Array | None:
        """Return the elements, or None. `fetch` supplies those that the IR does not hold.

        One that overflows its dtype becomes infinite, as on the device, with no warning from numpy.
        """
        constant = self.constant
        dtype = numpy_dtype(self.dtype) if self.dtype else None
        if constant.kind in ("dtype", "monad") or (self.dtype and dtype is None):
            return None
        if constant.derive:
            arrays = [operand.array(fetch) for operand in constant.operands]
            if any(array is None for array in arrays):
                return None
            result = _DERIVATIONS[constant.derive](*arrays)
            if constant.derive == "round" and dtype is not None and dtype.kind in "iu":
                limits = np.iinfo(dtype.name)
                result = np.clip(result, limits.min, limits.max)
        elif constant.fill is not None and is_static(self.shape):
            result = np.broadcast_to(np.asarray(constant.fill, dtype), self.shape)
        elif constant.value is not None:
            result = constant.value
        elif (result := fetch(self)) is None:
            return None
        try:
            array = np.asarray(result, dtype)
            if array.dtype.kind in "OU":
                return None
            return array.reshape(self.shape) if is_static(self.shape) else array
        except (ValueError, TypeError, OverflowError):
            return None


_DERIVATIONS: dict[str, Callable[..., Any]] = {
    "reshape": np.asarray,
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "div": np.divide,
    "sqrt": np.sqrt,
    "round": np.rint,
    "matmul": np.matmul,
    "transpose": np.transpose,
    "concat": lambda first, second, axis: np.concatenate([first, second], int(axis)),
    "take": lambda array, indices, axis: np.take(array, indices, int(axis)),
}
