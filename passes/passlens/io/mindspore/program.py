"""What both readers make of a file: functions, each a list of values that refer to each other."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from passlens.ir import Constant, Port, Shape, freeze
from passlens.ir.formats import plain_format
from passlens.ir.shapes import has_rank


class Type(NamedTuple):
    port: Port = Port()
    is_tensor: bool = False
    """False for a scalar too, although its port is that of a tensor of rank 0."""
    elements: tuple["Type", ...] = ()


UNTYPED = Type()
MONAD = Type(Port("monad"))
FUNCTION = Type(Port("function"))


def tensor_type(dtype: str | None, shape: Shape | None) -> Type:
    return Type(Port(dtype, shape, plain_format(shape) if has_rank(shape) else None), True)


def writable(type: Type, key: str) -> Type:
    """The type of an input that is passed by reference, so that an in-place op may write it."""
    return type._replace(port=type.port.replace(attrs=freeze({"ref_key": key})))


def scalar_type(dtype: str) -> Type:
    return Type(Port(dtype, (), "ND"))


def tuple_type(elements: tuple[Type, ...]) -> Type:
    """A tuple of like scalars, such as a shape, travels as a vector."""
    first = elements[0] if elements else scalar_type("int64")
    if first.port.shape == () and not first.is_tensor and all(each == first for each in elements):
        return Type(Port(first.port.dtype, (len(elements),), "ND"), False, elements)
    return Type(Port("tuple"), False, elements)


class KernelPort(NamedTuple):
    """One entry of a kernel line. The format may be `DefaultFormat`."""

    dtype: str | None
    format: str
    shape: Shape | None


@dataclass(slots=True, eq=False)
class Value:
    """A parameter, a constant or the result of an operator."""

    name: str
    op: str
    function: "Function"
    type: Type = UNTYPED
    attrs: dict[str, Any] = field(default_factory=dict)
    args: list["Value | None"] = field(default_factory=list)
    arg_types: tuple[Type, ...] = ()
    """As the reader of each argument sees it, where the file says."""
    kernel_inputs: tuple[KernelPort, ...] = ()
    kernel_outputs: tuple[KernelPort, ...] = ()
    mentions: list["Function"] = field(default_factory=list)
    """The functions that it calls or passes on."""
    constant: Constant | None = None
    scope: str = ""
    source_lines: tuple[str, ...] = ()
    synthetic: bool = False
    is_literal: bool = False
    """A constant that is written in place, and so is no member of its function's `values`."""
    is_prim_func: bool = False
    """Whether the operator takes its attributes as further arguments."""


@dataclass(slots=True, eq=False)
class Function:
    name: str
    parameters: list[Value] = field(default_factory=list)
    values: list[Value] = field(default_factory=list)
    parent: "Function | None" = None
    """The function whose variables it may capture, where the file names it."""


def literal(function: Function, constant: Constant, type: Type) -> Value:
    return Value("", "Const", function, type, constant=constant, synthetic=True, is_literal=True)


def function_literal(function: Function, name: str) -> Value:
    return literal(function, Constant("scalar", name), FUNCTION)


def parameter(function: Function, name: str, type: Type, *, is_weight: bool = False) -> Value:
    value = Value(name, "Const" if is_weight else "Data", function, type, synthetic=True)
    value.constant = Constant("parameter") if is_weight else None
    function.parameters.append(value)
    return value
