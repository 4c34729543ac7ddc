"""Literals and attribute lists, as a text dump prints them."""

import math
import re
from functools import lru_cache
from typing import Any

import numpy as np

from passlens import limits
from passlens.io.mindspore.program import (
    MONAD,
    UNTYPED,
    Type,
    scalar_type,
    tensor_type,
    tuple_type,
)
from passlens.ir import NO_ATTRS, Attrs, Constant, Port, Shape, freeze
from passlens.ir.constant import INLINE_LIMIT
from passlens.ir.dtypes import is_float, parse_dtype

# An apostrophe inside a word opens no string: messages are printed without quotes.
_STRUCTURE = re.compile(r"""["][^"]*["]|(?<!\w)'[^']*'|[][(){},]""")
_INTEGER = re.compile(r"-?\d{1,20}")
_FLOAT = re.compile(r"[-+]?(?:\d{1,400}(?:\.\d*)?(?:e[-+]?\d+)?|inf|nan)")
_TYPED = re.compile(r"(Bool|[IU]\d+|B?F\d+)\(([^()]*)\)")
_TENSOR = re.compile(r"Tensor\(shape=\[([^]]*)\], dtype=(\w+), value=(.*)\)", re.DOTALL)
_MONAD = re.compile(r"U|IO|(?:U|IO)Monad(?:\[\w+\])?")
_DTYPE = re.compile(r"Bool|(?:U?Int|B?Float|Complex)\d+")
_WORDS = {"None": None, "true": True, "false": False, "True": True, "False": False}
_SCALAR_DTYPES = {bool: "bool", int: "int64", float: "float32", str: "string"}


def split_items(text: str) -> list[str]:
    """Split at the commas that are outside brackets and quotes."""
    items, start, depth = [], 0, 0
    for match in _STRUCTURE.finditer(text):
        token = match[0]
        if token == "," and depth <= 0:
            items.append(text[start : match.start()].strip())
            start = match.end()
        elif token in "([{":
            depth += 1
        elif token in ")]}":
            depth -= 1
    last = text[start:].strip()
    return [*items, last] if last else items


def parse_dims(text: str) -> Shape:
    return tuple([int(dim) for dim in _INTEGER.findall(text)])


def parse_value(text: str, depth: int = 0) -> Any:
    """A number, string or tuple. Whatever else is printed is carried along as text."""
    if text in _WORDS:
        return _WORDS[text]
    if _INTEGER.fullmatch(text):
        return int(text)
    if _FLOAT.fullmatch(text):
        return float(text)
    if typed := _TYPED.fullmatch(text):
        number = parse_value(typed[2])
        if typed[1] == "Bool":
            return bool(number)
        return float(number) if "F" in typed[1] and isinstance(number, int) else number
    ends = text[:1] + text[1:][-1:]
    if ends in ("()", "[]"):
        limits.NESTING.check(depth + 1)
        return tuple([parse_value(item, depth + 1) for item in split_items(text[1:-1])])
    return text[1:-1] if ends == '""' else text


@lru_cache(maxsize=4096)
def parse_attributes(text: str) -> Attrs:
    """All that follows a node's arguments: `{instance name: x} primitive_attrs: {...} ...`."""
    attrs: dict[str, Any] = {}
    for group in re.split(r"\s\w+_attrs: (?=\{)", text):
        for item in split_items(group.strip().removeprefix("{").removesuffix("}")):
            key, colon, value = item.partition(":")
            if colon:
                attrs.setdefault(key.strip().replace(" ", "_"), parse_value(value.strip()))
    return freeze(attrs) or NO_ATTRS


@lru_cache(maxsize=4096)
def parse_literal(text: str) -> tuple[Constant, Type]:
    """An argument that is written in place, with the type that its spelling implies."""
    if _MONAD.fullmatch(text):
        return Constant("monad", "IO" if text.startswith("IO") else "U"), MONAD
    if _DTYPE.fullmatch(text) and (dtype := parse_dtype(text)):
        return Constant("dtype", dtype), Type(Port("type"))
    if tensor := _TENSOR.fullmatch(text):
        shape, dtype = parse_dims(tensor[1]), parse_dtype(tensor[2])
        return Constant("tensor", _elements(tensor[3], shape, dtype)), tensor_type(dtype, shape)
    value = parse_value(text)
    return Constant("tuple" if isinstance(value, tuple) else "scalar", value), type_of(value)


def type_of(value: Any) -> Type:
    if isinstance(value, tuple):
        return tuple_type(tuple([type_of(item) for item in value]))
    if value is None:
        return Type(Port("none"))
    dtype = _SCALAR_DTYPES.get(type(value))
    return scalar_type(dtype) if dtype else UNTYPED


def _elements(text: str, shape: Shape, dtype: str | None) -> Any:
    """None where the dump left some out, as it does for any large tensor."""
    limits.RANK.check(len(shape))
    words = re.findall(r"[^][\s,]+", text)
    if not 0 < len(words) == math.prod(shape) <= INLINE_LIMIT or min(shape, default=1) < 1:
        return None
    numbers = [parse_value(word) for word in words]
    if not all(isinstance(number, int | float) for number in numbers):
        return None
    return np.array(numbers, float if is_float(dtype) else object).reshape(shape).tolist()
