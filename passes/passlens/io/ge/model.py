"""What every GE encoding says, in one form. Nodes still name each other, as in the file."""

from dataclasses import dataclass, field
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from passlens.errors import ReadError
from passlens.io.ge.text_stream import SKIPPED
from passlens.ir import Attrs, Constant, Notice, Port, Shape
from passlens.validation import explained

T = TypeVar("T")


class Tensor(Struct, frozen=True):
    """An attribute that holds a tensor. Dumps without weights keep only its description."""

    port: Port
    data: bytes = b""
    offset: int = 0
    """Where a compiled model keeps the data, from the start of its weights."""


class Weight(Struct, frozen=True):
    """Where in the file a constant's elements lie."""

    offset: int
    port: Port


class Op(Struct, frozen=True):
    """A node that is not yet part of a graph, and so can be shared between a compile's dumps."""

    name: str
    type: str
    sources: tuple[tuple[str, int] | None, ...]
    """The producer and its output, for each data input."""
    after: tuple[str, ...]
    inputs: tuple[Port, ...]
    outputs: tuple[Port, ...]
    attrs: Attrs
    subgraphs: tuple[str, ...]
    original_names: tuple[str, ...]
    is_inserted: bool
    constant: Constant | None
    weight: Weight | None = None


class Body(Struct, frozen=True):
    """The root graph, or a subgraph."""

    name: str
    ops: list[Op]
    attrs: dict[str, Any] = {}


@dataclass
class Model:
    bodies: list[Body]
    """The first is the root."""
    attrs: dict[str, Any] = field(default_factory=dict)
    warnings: list[Notice] = field(default_factory=list)
    members: list[tuple[str, list[Body]]] = field(default_factory=list)
    """The further models of a bundle, each with its name."""


def side_by_side(models: dict[str, Model]) -> Model:
    """Join the named members of a bundle. The first is the root, and the others stand beside it."""
    (first_name, first), *others = models.items()
    if not others:
        return first
    for name, model in others:
        first.members.append((name, model.bodies))
        first.warnings += model.warnings
    text = (
        f"The file bundles {len(models):,} models. They are shown side by side, and totals add "
        f"them all. For one alone, open the file as a timeline, with --lineage {first_name}."
    )
    first.warnings.append(Notice("bundled-models", text))
    return first


def typed(message: Any, kind: type[T]) -> T:
    """Check a parsed message against its struct. Numbers may still be text."""
    try:
        return msgspec.convert(message, kind, strict=False)
    except msgspec.ValidationError as error:
        is_op = isinstance(message, dict) and message.keys() & {"type", "op_type"}
        name = message.get("name") if is_op else None
        raise ReadError(explained(error), node=name if isinstance(name, str) else None) from None


def integers(value: Any) -> Shape | None:
    """An attribute's value, if it is a list of whole numbers."""
    is_list = isinstance(value, list | tuple) and all(type(item) is int for item in value)
    return tuple(value) if is_list else None


def as_bytes(value: Any) -> bytes:
    """The bytes of a string field, which the parsers give as text where they happen to be UTF-8."""
    if isinstance(value, str) and value != SKIPPED:
        return value.encode()
    return value if isinstance(value, bytes) else b""
