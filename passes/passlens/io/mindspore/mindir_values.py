"""The schema of a .mindir, and the values and types in its attributes."""

import re
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from passlens import limits
from passlens.io.mindspore.program import (
    FUNCTION,
    MONAD,
    UNTYPED,
    Type,
    scalar_type,
    tensor_type,
    tuple_type,
)
from passlens.io.mindspore.text_values import split_items, type_of
from passlens.io.proto_schema import message_classes
from passlens.ir import Constant, Port
from passlens.ir.constant import INLINE_LIMIT, Array, ConstantKind
from passlens.ir.dtypes import numpy_dtype
from passlens.ir.shapes import element_count

T = TypeVar("T")

Model = message_classes(
    "mindir",
    {
        "Model": """5 model_version bytes; 7 graph Graph; 8 functions Graph*;
            12 primitives Primitive*""",
        "Graph": """1 node Node*; 2 name bytes; 3 parameter Tensor*; 5 input ValueInfo*;
            6 output ValueInfo*""",
        "Node": """1 input bytes*; 2 output bytes*; 3 name bytes; 4 op_type bytes;
            5 attribute Attribute*; 7 domain bytes; 8 node_attr Attribute*;
            9 primal_attr Attribute*""",
        "Primitive": """1 name bytes; 2 op_type bytes; 3 attribute Attribute*;
            4 instance_name bytes; 5 prim_type int32""",
        "ValueInfo": "1 name bytes; 2 tensor Tensor*; 4 denotation bytes; 5 attr_info Attribute",
        "Tensor": """1 dims int64*; 2 data_type int32; 3 float_data float*; 4 int32_data int32*;
            6 int64_data int64*; 7 name bytes; 9 raw_data bytes; 10 double_data double*;
            11 uint64_data uint64*; 12 external_data External; 13 ref_key bytes;
            16 compression int32""",
        "External": "1 location bytes; 2 offset int64; 3 length int64",
        "Attribute": """1 name bytes; 2 f float; 3 i int64; 4 d double; 5 s bytes; 6 t Tensor;
            8 floats float*; 9 doubles double*; 10 ints int64*; 11 strings bytes*;
            12 tensors Tensor*; 15 ref_attr_name bytes; 16 type int32; 17 values Attribute*""",
    },
)["Model"]

_DTYPES = dict(
    zip(
        count(1),
        """float32 uint8 int8 uint16 int16 int32 int64 string bool float16 float64 uint32 uint64
        complex64 complex128 bfloat16""".split(),  # noqa: SIM905
    )
)
_BOOL, _TUPLE, _LIST, _U_MONAD, _IO_MONAD, _NONE = 9, 20, 21, 23, 24, 25
_CLOSURES = range(26, 30)
_COMPRESSIONS = dict(enumerate("indexing sparse fse bit_packing fse_int fse_infer".split(), 1))  # noqa: SIM905


def text(data: bytes) -> str:
    return data.decode(errors="replace")


def type_of_tensor(tensor: Any) -> Type:
    limits.RANK.check(len(tensor.dims))
    dtype = _DTYPES.get(tensor.data_type, f"unknown{tensor.data_type}")
    return tensor_type(dtype if tensor.data_type > 0 else None, tuple(tensor.dims))


def compression_attrs(tensor: Any) -> dict[str, str]:
    number = tensor.compression
    return {"compression": _COMPRESSIONS.get(number, f"unknown{number}")} if number else {}


def is_shape_attribute(attribute: Any) -> bool:
    """Whether it gives the node's type. An operator may have an attribute `shape` of its own."""
    form = attribute.ref_attr_name
    return bool(form.startswith(b"shape:") or (attribute.name == b"shape" and not form))


def stated_type(attribute: Any) -> Type:
    form = text(attribute.ref_attr_name).partition(":")[2]
    if form.startswith(("Tuple", "List")):
        return _filled(form, map(type_of_tensor, attribute.tensors), tuple_type, UNTYPED)
    if attribute.type in (_TUPLE, _LIST):
        return tuple_type(tuple([stated_type(each) for each in attribute.values]))
    if attribute.type in (_U_MONAD, _IO_MONAD) or "Monad" in form:
        return MONAD
    if attribute.type in _CLOSURES:
        return FUNCTION
    if attribute.type in _DTYPES:
        return scalar_type(_DTYPES[attribute.type])
    if attribute.tensors:
        return type_of_tensor(attribute.tensors[0])
    return Type(Port("none")) if attribute.type == _NONE else UNTYPED


def attribute_value(attribute: Any) -> Any:
    """Old files spell a value's nesting in `ref_attr_name`, and list its leaves in order."""
    prefix, _, form = text(attribute.ref_attr_name).partition(":")
    if attribute.type in (_TUPLE, _LIST):
        return tuple([attribute_value(each) for each in attribute.values])
    leaves = _dtype_names(attribute) if prefix == "type" else _leaves(attribute)
    if form.startswith(("Tuple", "List")):
        return _filled(form, iter(leaves), tuple, None)
    return leaves[0] if len(leaves) == 1 else tuple(leaves) or None


class Weights:
    """The large tensors of a model, by the name of their node."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder
        self._tensors: dict[str, Any] = {}

    def constant(self, kind: ConstantKind, key: str, tensor: Any) -> Constant:
        size = element_count(tuple(tensor.dims))
        if size is not None and size <= INLINE_LIMIT and not tensor.HasField("external_data"):
            array = _array(tensor, tensor.raw_data)
            return Constant(kind, None if array is None else array.tolist())
        self._tensors[key] = tensor
        return Constant(kind, stored=key)

    def load(self, key: str) -> Array | None:
        if (tensor := self._tensors.get(key)) is None:
            return None
        is_external = tensor.HasField("external_data")
        return _array(tensor, self._read(tensor.external_data) if is_external else tensor.raw_data)

    def _read(self, place: Any) -> bytes:
        """Read external data: only from the model's own folder, and never for an upload."""
        if self._folder is None:
            return b""
        try:
            path = (self._folder / text(place.location)).resolve()
            if not path.is_relative_to(self._folder.resolve()) or not path.is_file():
                return b""
            with path.open("rb") as file:
                file.seek(place.offset)
                return file.read(min(place.length, path.stat().st_size))
        except (OSError, ValueError):
            return b""


def constant_of(attribute: Any, key: str, weights: Weights) -> tuple[Constant, Type]:
    """What the attribute `value` of a Constant node holds."""
    form = text(attribute.ref_attr_name)
    if attribute.type in (_U_MONAD, _IO_MONAD) or form.startswith("Monad:"):
        is_io = attribute.type == _IO_MONAD or "IOMonad" in form
        return Constant("monad", "IO" if is_io else "U"), MONAD
    if form.startswith("type:"):
        return Constant("dtype", attribute_value(attribute)), Type(Port("type"))
    tensors = tensors_of(attribute)
    if len(tensors) == 1 and not re.search("Tuple|List", form):
        return weights.constant("tensor", key, tensors[0]), type_of_tensor(tensors[0])
    value = attribute_value(attribute)
    if isinstance(value, tuple):
        return Constant("tuple", value), type_of(value)
    dtype = _DTYPES.get(attribute.type)
    return Constant("scalar", value), scalar_type(dtype) if dtype else type_of(value)


def tensors_of(attribute: Any) -> list[Any]:
    return [attribute.t] if attribute.HasField("t") else list(attribute.tensors)


def _dtype_names(attribute: Any) -> list[Any]:
    numbers = [tensor.data_type for tensor in tensors_of(attribute)] or [attribute.type]
    return [_DTYPES.get(number) for number in numbers]


def _leaves(attribute: Any) -> list[Any]:
    """List an attribute's scalars.

    A scalar is in `i`, `f`, `d` or `s`; the element of a tuple is in the matching list.
    """

    def given(single: str, repeated: Any) -> list[Any]:
        return [getattr(attribute, single)] if attribute.HasField(single) else list(repeated)

    integer = bool if attribute.type == _BOOL else int
    arrays = (_array(each, each.raw_data) for each in tensors_of(attribute))
    return [
        *map(integer, given("i", attribute.ints)),
        *[float(str(np.float32(number))) for number in given("f", attribute.floats)],
        *given("d", attribute.doubles),
        *map(text, given("s", attribute.strings)),
        *[each.tolist() for each in arrays if each is not None and each.size <= INLINE_LIMIT],
    ]


def _filled(
    form: str, leaves: Iterator[T], group: Callable[[tuple[T, ...]], T], missing: T, depth: int = 0
) -> T:
    """`Tuple[value1,Tuple[value2,],]`, with the next leaf for each name."""
    if not form.startswith(("Tuple[", "List[")):
        return next(leaves, missing)
    limits.NESTING.check(depth + 1)
    items = split_items(form.partition("[")[2].removesuffix(",")[:-1])
    return group(tuple([_filled(item, leaves, group, missing, depth + 1) for item in items]))


def _array(tensor: Any, raw: bytes) -> Array | None:
    dtype = numpy_dtype(_DTYPES.get(tensor.data_type, ""))
    if dtype is None or tensor.compression:
        return None
    lists = ("float_data", "int32_data", "int64_data", "double_data", "uint64_data")
    listed = [number for name in lists for number in getattr(tensor, name)]
    try:
        array = np.array(listed, dtype) if listed else np.frombuffer(raw, dtype)
        return array.reshape(tuple(tensor.dims)) if array.size else None
    except (ValueError, OverflowError):
        return None
