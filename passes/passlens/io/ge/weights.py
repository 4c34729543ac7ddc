"""A constant's elements: decoded at once when few, else fetched from the file on demand."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from passlens.io.ge.model import Weight
from passlens.io.ge.unpacking import can_unpack, unpack
from passlens.ir import Port
from passlens.ir.constant import INLINE_LIMIT, Array
from passlens.ir.dtypes import bit_width, numpy_dtype
from passlens.ir.shapes import element_count


@dataclass(frozen=True)
class FileWeights:
    path: Path
    weights: dict[str, Weight]

    def load(self, key: str) -> Array | None:
        if (weight := self.weights.get(key)) is None:
            return None
        try:
            with self.path.open("rb") as file:
                file.seek(weight.offset)
                return decode(file.read(weight.port.physical.byte_size or 0), weight.port)
        except OSError:
            return None


def is_decodable(port: Port) -> bool:
    """Whether the logical elements can be had from the device's bytes."""
    side = port.physical
    is_numeric = numpy_dtype(side.dtype or "") is not None and (bit_width(side.dtype) or 0) >= 8
    return is_numeric and can_unpack(port)


def decode(data: bytes | memoryview, port: Port) -> Array | None:
    """The elements in their logical order, or None if `data` is not what `port` describes."""
    side = port.physical
    if len(data) != side.byte_size or not is_decodable(port):
        return None
    return unpack(
        np.frombuffer(data, numpy_dtype(side.dtype or "")).reshape(side.shape or ()), port
    )


def is_small(port: Port) -> bool:
    return (element_count(port.shape) or 0) <= INLINE_LIMIT


def small_value(data: bytes | memoryview, port: Port) -> Any:
    """Nested lists or a scalar; None unless the tensor is small and its data is there."""
    array = decode(data, port) if data and is_small(port) else None
    return None if array is None else array.tolist()
