"""A tensor's elements in logical order. Tensors that differ only in format share them."""

from collections import OrderedDict
from collections.abc import Callable
from functools import cached_property
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from passlens.ir.constant import Array

HALF_FLOATS = ("float16", "bfloat16")
RECENT_BYTES = 32 << 20
BLOCK = 1 << 15
"""So many floats stay in the CPU's cache from one operation to the next."""
_EXPONENT, _SIGN = np.uint32(0x7F80_0000), np.uint32(0x8000_0000)
_SMALLEST_NORMAL_FP16, _HIGHEST_POWER_FP16 = np.uint32(0x3880_0000), np.uint32(0x4700_0000)
_TO_ROUNDER = np.uint32(13 << 23 | 1 << 22)


class Elements:
    """Elements of `dtype`. Half floats are held as float32, in which kernels compute."""

    def __init__(self, array: Array, dtype: np.dtype[Any]) -> None:
        self.dtype, self._array = dtype, rounded(array, dtype)
        self._converted: Elements | None = None

    @property
    def array(self) -> Array:
        return self._array

    @property
    def held_bytes(self) -> int:
        return self._array.nbytes

    @cached_property
    def largest(self) -> float:
        """The largest magnitude of real numbers. It is not finite unless all of them are."""
        array = self.array
        return max(float(array.max(initial=0)), -float(array.min(initial=0)))

    @cached_property
    def is_finite(self) -> bool:
        if self.dtype.kind == "f" and self.dtype.isbuiltin == 1:
            return bool(np.isfinite(self.largest))
        return self.dtype.kind in "biu" or bool(np.isfinite(self.array).all())

    def converted(self, dtype: np.dtype[Any]) -> "Elements":
        """The same object each time, so that equal tensors are known without a comparison."""
        if dtype == self.dtype:
            return self
        if self._converted is None or self._converted.dtype != dtype:
            self._converted = self._rounded_to(dtype)
        return self._converted

    def _rounded_to(self, dtype: np.dtype[Any]) -> "Elements":
        return Elements(self.array, dtype)


class Recent:
    """The weights that were used last. The others are read again when they are needed."""

    def __init__(self) -> None:
        self._arrays: OrderedDict[Callable[[], Array], Array] = OrderedDict()
        self._bytes = 0
        self._in_use: WeakValueDictionary[Callable[[], Array], Array] = WeakValueDictionary()
        """Also those that were dropped here while a caller holds them. None is in memory twice."""

    def get(self, load: Callable[[], Array]) -> Array:
        if load in self._arrays:
            self._arrays.move_to_end(load)
            return self._arrays[load]
        array = self._in_use.get(load)
        self._make_room()
        if array is None:
            self._in_use[load] = array = load()
            self._make_room()  # Rounding a weight has just brought in the unrounded one.
        self._arrays[load] = array
        self._bytes += array.nbytes
        return array

    def _make_room(self) -> None:
        while self._bytes > RECENT_BYTES:
            self._bytes -= self._arrays.popitem(last=False)[1].nbytes

    def clear(self) -> None:
        self._arrays.clear()
        self._bytes = 0


class WeightElements(Elements):
    """Elements that are not kept, but read from the model's file."""

    def __init__(self, load: Callable[[], Array], dtype: np.dtype[Any], recent: Recent) -> None:
        self.dtype, self._recent, self._converted = dtype, recent, None
        self._load = lambda: rounded(load(), dtype)

    @property
    def array(self) -> Array:
        return self._recent.get(self._load)

    @property
    def held_bytes(self) -> int:
        return 0

    def _rounded_to(self, dtype: np.dtype[Any]) -> Elements:
        return WeightElements(lambda: self.array, dtype, self._recent)


def widened(array: Array) -> Array:
    return array.astype(np.float32) if array.dtype.name in HALF_FLOATS else array


def rounded(array: Array, dtype: np.dtype[Any]) -> Array:
    """Round to `dtype` and widen. The result is read-only, since many nodes may read it."""
    array = np.asarray(array, order="C")
    if dtype == np.float16 and array.dtype == np.float32 and array.size > 4096:
        result = _rounded_to_fp16(array)
    else:
        result = widened(array.astype(dtype, copy=False)).view()
    result.flags.writeable = False
    return result


def _rounded_to_fp16(array: Array) -> Array:
    """Several times as fast as NumPy's conversion there and back, with the same bits.

    Adding 1.5 * 2^13 times a number's power of two pushes out the 13 bits that float16 lacks.
    """
    result = np.empty(array.shape, np.float32)
    given, made = array.reshape(-1), result.reshape(-1)
    for start in range(0, given.size, BLOCK):
        block, out = given[start : start + BLOCK], made[start : start + BLOCK]
        bits = block.view(np.uint32)
        rounder = bits & _EXPONENT
        if rounder.max() >= _HIGHEST_POWER_FP16:  # It may overflow, or be inf or NaN.
            out[:] = block.astype(np.float16)
            continue
        np.maximum(rounder, _SMALLEST_NORMAL_FP16, out=rounder)
        rounder += _TO_ROUNDER
        np.add(block, rounder.view(np.float32), out=out)
        out -= rounder.view(np.float32)
        # A negative number that rounds to zero keeps its sign.
        out.view(np.uint32)[:] |= np.bitwise_and(bits, _SIGN, out=rounder)
    return result
