"""The reasons of bind-tensors."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from passlens.engine.reasons import reason
from passlens.ir import Shape
from passlens.ir.shapes import shape_text
from passlens.wording import counted


@reason("bind-tensor")
def bind_tensor(
    *,
    node: str,
    tensors: int,
    dtype: str,
    shape: Shape = (),
    format: str = "",
    constant: bool = False,
    bytes: int | None = None,
) -> str:
    """The facts after `tensors` describe the first one."""
    if tensors > 1:
        return f"{node} gets a runtime tensor for each of {tensors} outputs."
    if dtype == "tuple":
        return f"{node} gets a tuple of the runtime tensors of its inputs."
    return f"{node} gets {_tensor_text(dtype, tuple(shape), format, constant, bytes)}."


@lru_cache(maxsize=8192)
def _tensor_text(dtype: str, shape: Shape, format: str, constant: bool, size: int | None) -> str:
    kind = "constant" if constant else "runtime"
    text = f"a {kind} tensor, {dtype} {shape_text(shape)} in {format}"
    if size is None:
        return f"{text}, whose size is known only at run time"
    return f"{text}, of {counted(size, 'byte')}"


@reason("write-back-tensor")
def write_back_tensor(*, node: str, ports: Sequence[str]) -> str:
    return f"{node} takes {', '.join(ports)} from its runtime tensor."


@reason("not-a-tensor")
def not_a_tensor(
    *,
    node: str,
    output: int,
    outputs: int,
    dtype: str | None = None,
    position: int | None = None,
    write_back: bool = False,
) -> str:
    if write_back:
        return f"{node} is not a tensor, so it takes no dtype or shape from one."
    if position is not None:
        return _no_tensor(node, output, outputs, f"holds no tensor at position {position}")
    return _no_tensor(node, output, outputs, f"gives a {dtype}, which is not a tensor")


@reason("no-dtype")
def no_dtype(*, node: str, output: int, outputs: int) -> str:
    return _no_tensor(node, output, outputs, "has no dtype yet")


@reason("unsized-dtype")
def unsized_dtype(*, node: str, output: int, outputs: int, dtype: str) -> str:
    return _no_tensor(node, output, outputs, f"holds {dtype} elements, which have no fixed size")


@reason("no-value")
def no_value(*, node: str, output: int, outputs: int) -> str:
    return _no_tensor(node, output, outputs, "has no value")


@reason("unsupported-sequence")
def unsupported_sequence(*, node: str, output: int, outputs: int) -> str:
    return _no_tensor(node, output, outputs, "is a sequence of other than int32 or int64")


@reason("unsupported-scalar")
def unsupported_scalar(*, node: str, output: int, outputs: int, dtype: str) -> str:
    why = f"is a {dtype} scalar, and only int32, int64 and bool scalars become tensors"
    return _no_tensor(node, output, outputs, why)


@reason("unsupported-dtype")
def unsupported_dtype(*, node: str, output: int, outputs: int, values: Any) -> str:
    named = "a type that" if values is None else f"'{values}', which"
    return _no_tensor(node, output, outputs, f"names {named} is not a MindSpore number type")


@reason("dim-overflow")
def dim_overflow(*, tensor: str, output: int, shape: Shape) -> str:
    return f"{tensor} has the shape {shape_text(tuple(shape))}, but a dim must fit in an int32."


@reason("wrong-size")
def wrong_size(*, node: str, given: int, wanted: int) -> str:
    return f"{node} holds {given} values, but its shape needs {wanted}."


@reason("value-overflow")
def value_overflow(*, node: str, dtype: str) -> str:
    return f"{node} does not fit in {dtype}."


@reason("bad-tensor")
def bad_tensor(*, node: str) -> str:
    return f"The runtime tensor of {node} needs a dtype and a shape of int32 dims."


def _no_tensor(node: str, output: int, outputs: int, why: str) -> str:
    who = node if outputs == 1 else f"Output {output} of {node}"
    return f"{who} gets no runtime tensor: it {why}."
