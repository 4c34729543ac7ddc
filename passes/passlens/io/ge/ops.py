"""One op, from the parts that every encoding has."""

import re
from collections.abc import Callable, Iterable
from typing import Any

from passlens import limits
from passlens.errors import ReadError
from passlens.io.ge.attributes import node_attrs
from passlens.io.ge.model import Op, Tensor, Weight
from passlens.io.ge.weights import is_decodable, small_value
from passlens.io.spelling import respelled
from passlens.ir import Constant, Port
from passlens.ops import lookup

Locate = Callable[[Tensor, int], tuple[int, memoryview] | None]
"""Finds a tensor of so many bytes in a binary file: its offset and its data."""

_CONTROL = -1
_SOURCE = re.compile(r"(.*):(-1|[0-9]{1,9})", re.DOTALL)
# The compiler numbers all that it inserts from one counter, as in trans_TransData_12.
_INSERTED_NAME = re.compile(r"(?:.*/)?(?:trans_[A-Za-z0-9]+_\d+)+(?:_\w+)?")
_BLANK_CONSTANTS = {"Const": Constant(), "Variable": Constant("parameter")}
_ORIGINAL_NAMES = "_datadump_original_op_names"


def make_op(
    name: str,
    type: str,
    *,
    links: Iterable[str],
    inputs: Iterable[Port],
    outputs: Iterable[Port],
    attrs: dict[str, Any],
    subgraphs: Iterable[str] = (),
    locate: Locate | None = None,
) -> Op:
    """`links` are the op's `input` strings, data and control alike. `attrs` is used up."""
    if not name or not type:
        raise ReadError(f"an op has no {'type' if name else 'name'}", node=name)
    edges = [_source(link) for link in links]
    sources = [edge for edge in edges if edge is None or edge[1] != _CONTROL]
    inputs, outputs = list(inputs), tuple(outputs)
    # An optional input that was never given leaves an undefined descriptor, in some encodings.
    while len(inputs) > len(sources) and inputs[-1].physical.dtype is None:
        inputs.pop()
    limits.PORTS.check(len(outputs), node=name)
    originals = attrs.pop(_ORIGINAL_NAMES, None)
    names = tuple(filter(None, map(str, originals))) if isinstance(originals, list) else ()
    if "_parent_node_index" in attrs:
        attrs["parent_index"] = attrs.pop("_parent_node_index")
    # In a partition, a PlaceHolder stands for a node outside it, which may be a weight.
    stands_for = str(attrs.get("parentOpType") or type) if type == "PlaceHolder" else type
    constant, weight = _BLANK_CONSTANTS.get(lookup(stands_for).name), None
    if constant:
        tensor = attrs.pop("value") if isinstance(attrs.get("value"), Tensor) else None
        outputs = outputs or (tensor.port if tensor else Port(),)
        if tensor and constant.kind == "tensor":
            constant, weight = _content(tensor, outputs[0], locate)
    return Op(
        name,
        type,
        tuple(sources),
        tuple([edge[0] for edge in edges if edge is not None and edge[1] == _CONTROL]),
        tuple(inputs),
        outputs,
        node_attrs(respelled(attrs)),
        tuple(filter(None, subgraphs)),
        names,
        _is_inserted(name, type, originals),
        constant,
        weight,
    )


def _source(link: str) -> tuple[str, int] | None:
    if match := _SOURCE.fullmatch(link):
        return match[1], int(match[2])
    return (link, 0) if link else None


def _is_inserted(name: str, type: str, originals: Any) -> bool:
    """Whether the compiler inserted the op.

    A Cast or Reshape may be the model's own; the compiler's have no origin, or its names.
    """
    definition = lookup(type)
    converts = definition.family == "conversion" or definition.name == "Transpose"
    if not (converts or "reshape" in definition.traits or type in ("SqueezeV2", "UnsqueezeV2")):
        return False
    if _INSERTED_NAME.fullmatch(name):
        return True
    return not originals if type.startswith("TransData") else originals == []


def _content(tensor: Tensor, output: Port, locate: Locate | None) -> tuple[Constant, Weight | None]:
    # Before shapes are inferred, only the value's own descriptor may be right.
    own, stated = tensor.port.physical, output.physical
    port = output if (own.dtype, own.shape) == (stated.dtype, stated.shape) else tensor.port
    if (value := small_value(tensor.data, port)) is not None:
        return Constant(value=value), None
    if locate and is_decodable(port) and (found := locate(tensor, own.byte_size or 0)):
        offset, data = found
        if (value := small_value(data, port)) is not None:
            return Constant(value=value), None
        return Constant(), Weight(offset, port)
    return Constant(), None
