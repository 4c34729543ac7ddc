"""Element types, under NumPy's names."""

import re
from functools import cache

import ml_dtypes
import numpy as np

_INTEGERS = {f"{sign}int{bits}": bits for sign in ("", "u") for bits in (2, 4, 8, 16, 32, 64)}
_FLOATS = {
    "float16": 16,
    "bfloat16": 16,
    "float32": 32,
    "float64": 64,
    **dict.fromkeys(["float8_e4m3fn", "float8_e4m3fnuz", "float8_e5m2", "float8_e5m2fnuz"], 8),
    "float8_e8m0fnu": 8,
    "float6_e2m3fn": 6,
    "float6_e3m2fn": 6,
    "float4_e2m1fn": 4,
}
_OTHER_NUMBERS = {
    "bool": 8,
    "uint1": 1,
    "complex32": 32,
    "complex64": 64,
    "complex128": 128,
    "qint8": 8,
    "qint16": 16,
    "qint32": 32,
    "quint8": 8,
    "quint16": 16,
    "dual_sub_int8": 8,
    "dual_sub_uint8": 8,
    "hifloat8": 8,
    "hifloat4": 4,
    "float4_e1m2": 4,
}
_BITS = _INTEGERS | _FLOATS | _OTHER_NUMBERS

# What an edge can carry besides a tensor. Such an edge has no layout and is never converted.
NON_TENSORS = frozenset(
    {"monad", "tuple", "sequence", "optional", "map", "function", "type", "none", "object"}
)
_UNSIZED = {"string", "string_ref", "resource", "variant", "dual"}

_SHORT = {
    **{f"float{bits}": f"f{bits}" for bits in (16, 32, 64)},
    **{f"int{bits}": f"i{bits}" for bits in (4, 8, 16, 32, 64)},
    **{f"uint{bits}": f"u{bits}" for bits in (4, 8, 16, 32, 64)},
    "bfloat16": "bf16",
    "complex64": "c64",
    "complex128": "c128",
}
SPELLINGS = {
    **{name: name for name in (*_BITS, *NON_TENSORS, *_UNSIZED)},
    **{short: name for name, short in _SHORT.items()},
    "fp16": "float16",
    "half": "float16",
    "fp32": "float32",
    "float": "float32",
    "fp64": "float64",
    "double": "float64",
    "bool_": "bool",
    "str": "string",
}


@cache
def parse_dtype(text: str) -> str | None:
    """Read `float16`, `F16`, `DT_FLOAT16` and the like; None if it names no dtype.

    `unknown<N>` stands for a type number that a file used and we have no name for.
    """
    key = text.strip().lower().removeprefix("dt_")
    return key if re.fullmatch(r"unknown\d+", key) else SPELLINGS.get(key)


def short_name(dtype: str | None) -> str:
    return "?" if dtype is None else _SHORT.get(dtype, dtype)


def bit_width(dtype: str | None) -> int | None:
    return _BITS.get(dtype or "")


def is_float(dtype: str | None) -> bool:
    return dtype in _FLOATS


def is_integer(dtype: str | None) -> bool:
    return dtype in _INTEGERS


def numpy_dtype(dtype: str) -> np.dtype[np.generic] | None:
    """NumPy's type for a numeric dtype, or None where it has none."""
    scalar = getattr(np, dtype, None) or getattr(ml_dtypes, dtype, None)
    return np.dtype(scalar) if dtype in _BITS and scalar else None


@cache
def holds_exactly(source: str, target: str) -> bool:
    """Whether every value of `source` survives a cast to `target`."""
    if source == target or source == "bool":
        return True
    if is_integer(source) and is_integer(target):
        inner, outer = ml_dtypes.iinfo(source), ml_dtypes.iinfo(target)
        return bool(outer.min <= inner.min and inner.max <= outer.max)
    if is_float(target):
        room = ml_dtypes.finfo(target)
        if is_integer(source):
            return bool(ml_dtypes.iinfo(source).max < 2 ** (room.nmant + 1))
        if is_float(source):
            need = ml_dtypes.finfo(source)
            return bool(need.nmant <= room.nmant and need.nexp <= room.nexp)
    if target in ("complex64", "complex128"):
        part = "float32" if target == "complex64" else "float64"
        return holds_exactly("float32" if source == "complex64" else source, part)
    return False
