"""An ONNX model's tensors: inline when small, decoded on demand when large."""

import math
from functools import lru_cache

import numpy as np
from onnx import SparseTensorProto, TensorProto, numpy_helper

from passlens.errors import ReadError
from passlens.io.onnx.weight_files import Extent, WeightFiles
from passlens.ir import Constant, Notice, Port
from passlens.ir.constant import INLINE_LIMIT, Array
from passlens.ir.names import UniqueNames
from passlens.ops.onnx_types import dtype_named, tensor_port

Tensor = TensorProto | SparseTensorProto
_RAW_DTYPES: dict[int, str] = {
    TensorProto.FLOAT: "<f4",
    TensorProto.FLOAT16: "<f2",
    TensorProto.INT64: "<i8",
}
"""Nearly all weights have one of these, and need none of onnx's slower unpacking."""
_DECODING_ERRORS = (ValueError, TypeError, KeyError, IndexError, OSError, MemoryError)


def text(value: str | bytes) -> str:
    """A string field as text. protobuf returns one that is not UTF-8 as bytes."""
    return value if isinstance(value, str) else value.decode(errors="backslashreplace")


class OnnxWeights:
    """The tensors of an ONNX model."""

    def __init__(self, files: WeightFiles) -> None:
        self.files, self.warnings = files, files.warnings
        self._tensors: dict[str, Tensor] = {}
        self._keys = UniqueNames()

    def load(self, key: str) -> Array | None:
        try:
            return self._decode(self._tensors[key])
        except _DECODING_ERRORS:
            return None

    def stored(self, key: str) -> Tensor | None:
        return self._tensors.get(key)

    def constant(self, tensor: Tensor, name: str) -> tuple[Constant, Port]:
        """What a node named `name` holds, and its type."""
        values = tensor.values if isinstance(tensor, SparseTensorProto) else tensor
        shape = tuple(tensor.dims[:])
        if shape and min(shape) < 0:
            raise ReadError(f"its tensor has a negative dim: {list(shape)}", node=name)
        port, is_small = _port_and_smallness(values.data_type, shape)
        if values.data_location == TensorProto.EXTERNAL:
            self.extent(values)
        if is_small and (array := self._decode_small(tensor, name)) is not None:
            return Constant(value=array), port
        self._tensors[key := self._keys.claim(name)] = tensor
        return Constant(stored=key), port

    def _decode_small(self, tensor: Tensor, name: str) -> Array | None:
        try:
            return self._decode(tensor)
        except _DECODING_ERRORS:
            message = f"The data of {name} does not fit its dtype and shape, and was left out."
            self.warnings.append(Notice("bad-weight", message, name))
            return None

    def _decode(self, tensor: Tensor) -> Array | None:
        if isinstance(tensor, SparseTensorProto):
            return self._densify(tensor)
        dtype = _RAW_DTYPES.get(tensor.data_type)
        if tensor.data_type == TensorProto.STRING:
            return np.array([text(item) for item in tensor.string_data]).reshape(tensor.dims)
        if tensor.data_location == TensorProto.EXTERNAL:
            if (extent := self.extent(tensor)) is None:
                return None
            data = extent.read()
            if dtype:
                return np.frombuffer(data, dtype).reshape(tensor.dims[:])
            tensor = TensorProto(dims=tensor.dims, data_type=tensor.data_type, raw_data=data)
        if dtype and (data := tensor.raw_data):
            return np.frombuffer(data, dtype).reshape(tensor.dims[:])
        return numpy_helper.to_array(tensor)

    def _densify(self, tensor: SparseTensorProto) -> Array | None:
        values, indices = self._decode(tensor.values), self._decode(tensor.indices)
        if values is None or indices is None:
            return None
        dense = np.zeros(tuple(tensor.dims), values.dtype)
        if indices.ndim == 2:
            dense[tuple(indices.T)] = values
        else:
            dense.flat[indices] = values
        return dense

    def extent(self, tensor: TensorProto) -> Extent | None:
        """Where an external tensor's bytes are, if they are all there."""
        entries = {entry.key: text(entry.value) for entry in tensor.external_data}
        offset = _count(entries.get("offset", "0"))
        length = _count(entries["length"]) if "length" in entries else None
        return self.files.extent(location_of(tensor), offset, length)


@lru_cache(maxsize=1024)
def _port_and_smallness(data_type: int, shape: tuple[int, ...]) -> tuple[Port, bool]:
    # An empty tensor can still be vast as nested lists, so its zero dims count as one.
    is_small = math.prod([dim or 1 for dim in shape]) <= INLINE_LIMIT
    return tensor_port(dtype_named(data_type), shape), is_small


def location_of(tensor: TensorProto) -> str:
    """The file that an external tensor refers to."""
    return {each.key: text(each.value) for each in tensor.external_data}.get("location", "")


def _count(digits: str) -> int:
    return int(digits) if digits.isdecimal() and len(digits) < 20 else -1
