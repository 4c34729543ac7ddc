"""From a GE tensor descriptor to a port.

The descriptor's own layout, dtype and shape are what `Port.physical` gives. Its `origin_*`
attributes are the logical side, where they can be believed: GE does not keep them up to date.
"""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from passlens import limits
from passlens.io.ge.model import integers
from passlens.ir import Device, Port, Shape, formats, freeze
from passlens.ir.dtypes import parse_dtype
from passlens.ir.port import Ranges
from passlens.ir.shapes import UNKNOWN_DIM, element_count

_SHARED_DTYPES = """string dual_sub_int8 dual_sub_uint8 complex64 complex128 qint8 qint16 qint32
    quint8 quint16 resource string_ref dual variant bfloat16"""
_LATE_DTYPES = """int4 uint1 int2 uint2 complex32 hifloat8 float8_e5m2 float8_e4m3fn float8_e8m0fnu
    float6_e3m2fn float6_e2m3fn float4_e2m1fn float4_e1m2 hifloat4"""
# GE numbers its dtypes twice: one way in descriptors, another in attributes.
DESCRIPTOR_DTYPES = f"""undefined float32 float16 int8 uint8 int16 uint16 int32 int64 uint32 uint64
    bool float64 {_SHARED_DTYPES} {_LATE_DTYPES}""".split()
ATTRIBUTE_DTYPES = f"""float32 float16 int8 int32 uint8 unknown5 int16 uint16 uint32 int64 uint64
    float64 bool {_SHARED_DTYPES} undefined {_LATE_DTYPES}""".split()

USED_ATTRS = frozenset(
    """origin_format origin_shape origin_data_type origin_shape_initialized origin_shape_range
    shape_range value_range format_for_int _infer_reshape_type _parent_node_index _meta""".split()  # noqa: SIM905
)
"""The attributes of a descriptor that `make_port` looks at."""

_UNSET_FORMATS = ("", "RESERVED", "NULL", "ALL")
# The rank of each layout whose last dim is C0; the two that keep batch dims may have more.
_BLOCKED_RANKS = {"NC1HWC0": 5, "NDC1HWC0": 6, "C1HWNCoC0": 6} | dict.fromkeys(
    ["FRACTAL_Z", "FRACTAL_Z_3D", "FRACTAL_NZ", "FRACTAL_ZZ"], 4
)
_TORCH_META = re.compile(r"dtype=torch\.(\w+), shape=(?:torch\.Size\()?[\[(]([^\]]*?)[\])]\)*$")


def dtype_name(value: int | str, numbering: list[str] = DESCRIPTOR_DTYPES) -> str | None:
    """Return the dtype for GE's number or name. None if it is undefined or has no number."""
    if isinstance(value, str) and not (value.isascii() and value.isdigit() and len(value) < 10):
        return parse_dtype(value) or parse_dtype(f"{value}fn") or parse_dtype(f"{value}fnu")
    number = int(value)
    return parse_dtype(numbering[number] if 0 <= number < len(numbering) else f"unknown{number}")


def make_port(dtype: int | str, layout: str, shape: Shape, attrs: Mapping[str, Any]) -> Port:
    """`attrs` are the descriptor's. Passes hash ports, so a port keeps only what they need."""
    if not shape and isinstance(meta := attrs.get("_meta"), str):
        dtype, shape = _from_torch(meta, dtype)
    origin_shape = integers(attrs.get("origin_shape"))
    if not origin_shape and not attrs.get("origin_shape_initialized"):
        origin_shape = None
    packed = attrs.get("format_for_int")
    port = _port(
        _device(dtype, layout, shape, packed if type(packed) is int else None),
        str(attrs.get("origin_data_type", "")),
        str(attrs.get("origin_format", "")),
        origin_shape,
        str(attrs.get("_infer_reshape_type", "")),
    )
    ranges = attrs.get("origin_shape_range") or (port.shape == shape and attrs.get("shape_range"))
    if ranges and (pairs := _ranges(ranges)) and len(pairs) == len(port.shape or ()):
        port = port.replace(shape_range=pairs)
    if values := attrs.get("value_range"):
        port = port.replace(value_range=_ranges(values))
    if type(index := attrs.get("_parent_node_index")) is int:
        port = port.replace(attrs=freeze({"parent_index": index}))
    return port


@lru_cache(maxsize=8192)
def _device(dtype: int | str, layout: str, shape: Shape, packed: int | None) -> Device:
    """`packed` holds the format in bits 0-7, the groups in 8-23, and log2(C0) + 1 in 24-27."""
    limits.RANK.check(len(shape))
    name, _, suffix = layout.partition(":")
    groups, c0 = int(suffix) if suffix.isdecimal() and len(suffix) < 6 else 0, None
    if packed is not None:
        name = name or formats.FORMAT_NUMBERS.get(packed & 0xFF, f"FORMAT{packed & 0xFF}")
        groups = groups or packed >> 8 & 0xFFFF
        c0 = (1 << (packed >> 24 & 0xF)) // 2 or None
    format = formats.parse_format(name or "ND")
    if format in formats.PLAIN:
        return Device(dtype_name(dtype), format, shape)
    if c0 is None and len(shape) >= _BLOCKED_RANKS.get(format, len(shape) + 1) and shape[-1] > 0:
        c0 = shape[-1]
    groups = groups if groups and format.startswith("FRACTAL_Z") else 1
    return Device(dtype_name(dtype), format, shape, c0, groups)


@lru_cache(maxsize=8192)
def _port(own: Device, dtype: str, format: str, shape: Shape | None, reshape_type: str) -> Port:
    limits.RANK.check(len(shape or ()))
    format = formats.parse_format(format.partition(":")[0])
    if own.format in formats.PLAIN or own.format in _UNSET_FORMATS:
        format, shape = _plain_origin(own, format, shape)
    elif format == own.format:
        shape = own.shape if shape is None else shape
    elif format in _UNSET_FORMATS:
        format = formats.plain_format(shape)
    port = Port(dtype_name(dtype) or own.dtype, shape, format)
    if (port.dtype, format, shape) == (own.dtype, own.format, own.shape) and own.groups == 1:
        return port
    if own.format in formats.PLAIN or len(reshape_type) != len(shape or ()):
        reshape_type = ""
    return port.with_device(
        Device(own.dtype, own.format, own.shape, own.c0, own.groups, reshape_type)
    )


def _plain_origin(own: Device, format: str, shape: Shape | None) -> tuple[str, Shape | None]:
    """The logical format and shape of a tensor whose layout only orders its axes."""
    dims = own.shape or ()
    format = own.format if format in _UNSET_FORMATS else format
    if format != own.format and sorted(format) == sorted(own.format) and len(dims) == len(format):
        permuted = tuple(dims[own.format.index(axis)] for axis in format)
        if shape is None or len(shape) == len(dims):
            return (format, shape) if shape == permuted else (own.format, dims)
    # Padding a shape with ones is the only other way in which the two can rightly differ.
    if not shape or len(shape) == len(dims) or element_count(shape) != element_count(dims):
        shape = dims
    return own.format if format == "ND" and shape == dims else format, shape


def _ranges(rows: Any) -> Ranges | None:
    pairs = [integers(row) or () for row in rows] if isinstance(rows, list | tuple) else []
    whole = pairs and all(len(pair) == 2 for pair in pairs)
    return tuple((pair[0], pair[1]) for pair in pairs) if whole else None


def _from_torch(meta: str, dtype: int | str) -> tuple[int | str, Shape]:
    """torchair's `Tensor(dtype=torch.float32, shape=torch.Size([s0, 8]))` may be the only shape."""
    if not (match := _TORCH_META.search(meta)):
        return dtype, ()
    dims = [dim.strip() for dim in match[2].split(",") if dim.strip()]
    shape = tuple(int(dim) if dim.isdecimal() and len(dim) < 19 else UNKNOWN_DIM for dim in dims)
    return dtype if dtype_name(dtype) else match[1], shape
