"""The lines under a node that give its inferred types and its kernel's formats."""

import re
from functools import lru_cache

from passlens import limits
from passlens.io.mindspore.program import (
    FUNCTION,
    MONAD,
    UNTYPED,
    KernelPort,
    Type,
    scalar_type,
    tensor_type,
    tuple_type,
)
from passlens.io.mindspore.text_values import parse_dims, split_items
from passlens.ir import Port, Shape
from passlens.ir.dtypes import parse_dtype
from passlens.ir.formats import DEFAULT, parse_format

# `x` parts the dtype from the format, and is also a letter of one dtype.
_KERNEL = re.compile(
    r"<((?i:complex)\d+|\w{1,30}?)x(\w{0,40})(?:\[const vector\])?[\[{(]([-\d, ]*)[\]})]>"
)
_OLD_TYPE = re.compile(r"(.*?[\])])x([\[({].*|\w*Shape.*)")
_TENSOR = re.compile(r"(?:Ref\[)?Tensor(?:[\[(](\w+))?", re.IGNORECASE)
_SEQUENCE = re.compile(r"(?:Tuple|List)\[(.*)\]")
_DIMS = re.compile(r"[\[(]([-\d, ]*)[\])]")
_OTHERS = {
    "UMonad": MONAD,
    "IOMonad": MONAD,
    "Func": FUNCTION,
    "None": Type(Port("none")),
    "TypeType": Type(Port("type")),
    "null": UNTYPED,
    "unknown": UNTYPED,
    "kTypeUnknown": UNTYPED,
}


def is_kernel_line(text: str) -> bool:
    return bool(_KERNEL.search(text))


def parse_kernel_ports(text: str) -> tuple[KernelPort, ...]:
    return tuple(
        KernelPort(parse_dtype(dtype), parse_format(format or DEFAULT), parse_dims(dims))
        for dtype, format, dims in _KERNEL.findall(text)
    )


@lru_cache(maxsize=4096)
def parse_kernel_line(text: str) -> tuple[tuple[KernelPort, ...], tuple[KernelPort, ...]]:
    """`(<Float16xNC1HWC0[const vector]{1, 1, 8, 8, 16}>, ...) -> (...)`"""
    inputs, _, outputs = text.rpartition("->")
    return parse_kernel_ports(inputs), parse_kernel_ports(outputs)


@lru_cache(maxsize=4096)
def parse_type_line(text: str) -> tuple[tuple[Type, ...], Type]:
    """`(<TYPE>, ...) -> (<TYPE>)`. A Return has only the first half."""
    inputs, *rest = re.split(r"(?<=[>(])\) -> \(", text[:-1])
    outputs = parse_types(rest[-1]) if rest else ()
    return parse_types(inputs[1:]), outputs[0] if outputs else UNTYPED


def parse_types(text: str) -> tuple[Type, ...]:
    return tuple([parse_type(each) for each in re.split(r"(?<=>), (?=<)", text) if each])


@lru_cache(maxsize=4096)
def parse_type(text: str) -> Type:
    """`<Tensor[Float32], (1, 6), ...>`; in 1.x, `<Tensor[Float32]x[const vector][1, 6]>`."""
    name, shape, *_ = [*split_items(text.strip().removeprefix("<").removesuffix(">")), "", ""]
    if old := _OLD_TYPE.fullmatch(name):
        name, shape = old.groups()
    return _type(name, shape, 0)


def _type(name: str, shape: str, depth: int) -> Type:
    if tensor := _TENSOR.match(name):
        return tensor_type(parse_dtype(tensor[1] or ""), _shape(shape))
    if sequence := _SEQUENCE.fullmatch(name):
        limits.NESTING.check(depth + 1)
        shapes = split_items(shape.partition("(")[2][:-1])
        if depth and not shapes:
            # Only shapes bound the repeats of repeats, with which a few bytes could name billions.
            return Type(Port("tuple")) if sequence[1] else tuple_type(())
        names = _element_names(sequence[1], len(shapes) or None)
        shapes += [""] * (len(names) - len(shapes))
        pairs = zip(names, shapes, strict=False)
        return tuple_type(tuple([_type(each, dims, depth + 1) for each, dims in pairs]))
    if name in _OTHERS:
        return _OTHERS[name]
    dtype = parse_dtype(name)
    return scalar_type(dtype) if dtype else Type(Port("object"))


def _element_names(text: str, shape_count: int | None) -> list[str]:
    """`A*2,B` is A, A, B."""
    names: list[str] = []
    for item in split_items(text):
        name, star, count = item.rpartition("*")
        if not (star and re.fullmatch(r"\d{1,18}", count)):
            name, count = item, "1"
        limits.PORTS.check(len(names) + int(count))
        names += [name] * int(count)
    return names[:shape_count]


def _shape(text: str) -> Shape | None:
    dims = _DIMS.search(text)
    return parse_dims(dims[1]) if dims else None
