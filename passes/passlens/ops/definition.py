"""Operator definitions, and the map from a file's op names to them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Literal

from passlens.ir import Node
from passlens.ops.signature import Signature
from passlens.ops.site import ShapeRule

Family = Literal[
    "io",
    "constant",
    "convolution",
    "matrix",
    "normalization",
    "pooling",
    "activation",
    "elementwise",
    "reduction",
    "movement",
    "conversion",
    "state",
    "control",
    "plumbing",
    "other",
]

Trait = Literal[
    "virtual",  # no kernel runs for it
    "reshape",  # only relabels the shape of its first input
    "side-effect",  # two equal ones must both run
    "in-place",  # writes some of its inputs
    "communication",
]

FUNCTION_BODY = "function"
"""The name of the subgraph in which a call of an ONNX model's own function holds its body."""


@dataclass(slots=True, eq=False)
class OpDef:
    """What PassLens knows of an operator. Kernel tables list it under `name`."""

    name: str
    family: Family = "other"
    traits: frozenset[Trait] = frozenset()
    known: bool = True
    signature: Signature | None = None
    shape_rule: ShapeRule | None = None
    kernel: Callable[..., Any] | None = None


_DEFINITIONS: dict[str, OpDef] = {}


def define(
    name: str, family: Family = "other", *traits: Trait, aliases: Iterable[str] = ()
) -> OpDef:
    """Register an operator. `aliases` are its other names, as `Relu` or `domain::Relu`."""
    definition = OpDef(name, family, frozenset(traits))
    _DEFINITIONS.update(dict.fromkeys([name, *aliases], definition))
    return definition


def definitions() -> dict[str, OpDef]:
    """Every known spelling of an op, with its definition."""
    return dict(_DEFINITIONS)


def lookup(op: str) -> OpDef:
    """The definition for an op name. An op that we do not know gets an opaque one."""
    return _DEFINITIONS.get(op) or OpDef(op, known=False)


def definition_of(node: Node) -> OpDef:
    """A node's definition, honouring its ONNX domain and a GE wrapper's `original_type`."""
    if node.domain:
        if node.subgraphs == (FUNCTION_BODY,):
            return _DEFINITIONS["PartitionedCall"]
        return lookup(f"{node.domain}::{node.op}")
    if node.op == "FrameworkOp":
        return lookup(str(node.attrs.get("original_type", node.op)))
    return _DEFINITIONS.get(node.op) or lookup(node.op)
