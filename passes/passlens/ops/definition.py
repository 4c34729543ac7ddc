"""Operator definitions, and the map from a file's op names to them."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

from passlens.ir import Node
from passlens.ops.signature import Signature
from passlens.ops.site import ReferenceKernel, ShapeRule, ValueRule
from passlens.ops.vocabulary import Family, OperandRole, Trait

FUNCTION_BODY = "function"
"""The name of the subgraph in which a call of an ONNX model's own function holds its body."""


@dataclass(frozen=True, slots=True, eq=False)
class OpDef:
    """All that PassLens knows of an operator. Kernel tables list it under `name`."""

    name: str
    family: Family = "other"
    traits: frozenset[Trait] = frozenset()
    aliases: tuple[str, ...] = ()
    """Its other spellings, such as `Relu` or `domain::Relu`."""
    known: bool = True
    like: str | None = None
    """The op whose rules it took over."""
    operands: tuple[OperandRole, ...] = ()
    """The role of each input; the last covers all further ones. Empty for the family's default."""
    signature: Signature | None = None
    shape_rule: ShapeRule | None = None
    value_rule: ValueRule | None = None
    kernel: ReferenceKernel | None = None
    kernel_overrides_onnx: bool = False
    """Whether `kernel` also computes the op in ONNX models, in place of `onnx.reference`."""
    onnx_form: Callable[..., str | None] | None = None
    """How a node that a fusion made is spelled in standard ONNX; see `onnx_forms.py`."""
    inverse: str | None = None
    """The op that can undo it."""
    in_3d: str | None = None
    """The op whose kernels run it on a feature map of rank 5."""
    batched: str | None = None
    """The op whose kernels run it on operands of a rank above 2."""
    base: str = field(init=False)
    """The name by which a rule that serves several ops tells them apart."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "base", self.like or self.name)


_DEFINITIONS: dict[str, OpDef] = {}


def define(
    name: str,
    family: Family | None = None,
    *traits: Trait,
    aliases: Iterable[str] = (),
    like: str | None = None,
    **parts: Any,
) -> OpDef:
    """Register a new op. `parts` are fields of `OpDef`; what is left out comes from `like`."""
    spellings = [name, *aliases]
    if taken := [spelling for spelling in spellings if spelling in _DEFINITIONS]:
        raise ValueError(f"the op '{taken[0]}' is already defined")
    model = OpDef(name) if like is None else renamed(_DEFINITIONS[like], name)
    parts |= {"family": family or model.family, "traits": model.traits.union(traits)}
    return store(replace(model, aliases=tuple(spellings[1:]), **parts))


def amend(names: str, *traits: Trait, **parts: Any) -> None:
    """Add traits and fields to known ops, whose names are separated by spaces."""
    for name in names.split():
        old = _DEFINITIONS[name]
        if taken := [part for part in parts if getattr(old, part)]:
            raise ValueError(f"the op '{name}' already has its {taken[0]}")
        store(replace(old, traits=old.traits.union(traits), **parts))


def renamed(model: OpDef, name: str) -> OpDef:
    """Copy a definition for another op that works the same way."""
    return replace(model, name=name, aliases=(), like=model.base)


def store(definition: OpDef) -> OpDef:
    """Register a definition under all its spellings."""
    _DEFINITIONS.update(dict.fromkeys([definition.name, *definition.aliases], definition))
    return definition


def restore(earlier: Mapping[str, OpDef], later: Mapping[str, OpDef]) -> None:
    """Undo the changes between two results of `definitions`, except for ops changed since."""
    for spelling, definition in later.items():
        if _DEFINITIONS.get(spelling) is definition:
            if spelling in earlier:
                _DEFINITIONS[spelling] = earlier[spelling]
            else:
                del _DEFINITIONS[spelling]


def definitions() -> dict[str, OpDef]:
    """Every known spelling of an op, with its definition."""
    return dict(_DEFINITIONS)


def lookup(op: str) -> OpDef:
    """The definition for an op name. An op that we do not know gets an opaque one."""
    return _DEFINITIONS.get(op) or _opaque(op)


def definition_of(node: Node) -> OpDef:
    """A node's definition, honouring its ONNX domain and a GE wrapper's `original_type`."""
    if node.domain:
        if node.subgraphs == (FUNCTION_BODY,):
            return _DEFINITIONS["PartitionedCall"]
        return lookup(f"{node.domain}::{node.op}")
    try:
        return _DEFINITIONS[node.op]
    except KeyError:  # an unknown op, or a FrameworkOp, which has no definition of its own
        return lookup(spelling_of(node))


def spelling_of(node: Node) -> str:
    """Return the op's name as its file spells it. GE wraps a foreign op in a FrameworkOp."""
    return str(node.attrs.get("original_type", node.op)) if node.op == "FrameworkOp" else node.op


@lru_cache(maxsize=4096)
def _opaque(op: str) -> OpDef:
    """One object for each name, because inference caches its results by definition."""
    return OpDef(op, known=False)
