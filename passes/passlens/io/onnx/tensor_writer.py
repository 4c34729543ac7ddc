"""Putting the values of weights into an ONNX model, or into the data file beside it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import BinaryIO

import numpy as np
from google.protobuf.message import Message
from onnx import TensorProto, numpy_helper

from passlens.io.onnx.weights import OnnxWeights, Tensor, location_of
from passlens.ir import WeightSource
from passlens.ir.constant import Operand
from passlens.ops.onnx_types import dtype_named

_SMALLEST_EXTERNAL = 1024
"""Shape inference cannot read external data, so shapes and axes stay in the model."""
_ALIGNMENT = 4096


@dataclass(frozen=True)
class DataFile:
    """The open file for a model's external data, and the name by which the model refers to it."""

    stream: BinaryIO
    name: str


class TensorWriter:
    """Fills in one tensor at a time, so that a data file never has to fit in memory."""

    def __init__(
        self, stored: OnnxWeights, weights: WeightSource | None, data_file: DataFile | None
    ) -> None:
        self.absent: list[str] = []
        """For each weight whose values were not found, the file that it refers to."""
        self._stored, self._weights, self._data_file = stored, weights, data_file

    def stored(self, operand: Operand) -> Tensor | None:
        """The model's own tensor, if the operand is exactly that."""
        tensor = self._stored.stored(operand.constant.stored or "")
        return tensor if tensor is not None and _is_of_type(tensor, operand) else None

    def computed(self, operand: Operand) -> TensorProto | None:
        """A tensor with the operand's elements; None if they are not known."""
        if operand.dtype == "string" and operand.constant.value is not None:
            return numpy_helper.from_array(np.array(operand.constant.value, object))
        array = operand.values(self._weights)
        return None if array is None else numpy_helper.from_array(array)

    def place_all(self, message: Message) -> None:
        """Give its values to each tensor in a part of the model."""
        for tensor in _tensors_in(message):
            self._place(tensor)

    def _place(self, tensor: TensorProto) -> None:
        if tensor.data_location == TensorProto.EXTERNAL:
            if (extent := self._stored.extent(tensor)) is None:
                self.absent.append(location_of(tensor))
                return
            blocks, size = extent.blocks(), extent.length
        elif self._data_file and len(data := tensor.raw_data) >= _SMALLEST_EXTERNAL:
            blocks, size = iter([data]), len(data)
        else:
            return
        for field in ("raw_data", "external_data", "data_location"):
            tensor.ClearField(field)
        if self._data_file is None or size < _SMALLEST_EXTERNAL:
            tensor.raw_data = b"".join(blocks)
            return
        stream = self._data_file.stream
        stream.write(bytes(-stream.tell() % _ALIGNMENT))
        tensor.data_location = TensorProto.EXTERNAL
        entries = {"location": self._data_file.name, "offset": stream.tell(), "length": size}
        for key, value in entries.items():
            tensor.external_data.add(key=key, value=str(value))
        stream.writelines(blocks)


def _is_of_type(tensor: Tensor, operand: Operand) -> bool:
    values = tensor if isinstance(tensor, TensorProto) else tensor.values
    return (dtype_named(values.data_type), tuple(tensor.dims)) == (operand.dtype, operand.shape)


def _tensors_in(message: Message) -> Iterator[TensorProto]:
    pending = [message]
    for each in pending:
        if isinstance(each, TensorProto):
            yield each
            continue
        for field, value in each.ListFields():
            if field.message_type:
                pending += [value] if isinstance(value, Message) else value
