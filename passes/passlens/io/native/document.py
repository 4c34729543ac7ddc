"""Graph JSON as types. The text form spells the same document, so both share one meaning."""

from typing import Annotated, Any

from msgspec import UNSET, Meta, Struct, UnsetType, field

from passlens.ir import Dialect
from passlens.ir.constant import ConstantKind, Derivation, Operand

FORMAT_VERSION = 1

Dims = tuple[Annotated[int, Meta(ge=-3, le=2**63 - 1)], ...]
Positive = Annotated[int, Meta(ge=1, le=2**31)]
Pairs = tuple[tuple[int, int], ...]


class DeviceDoc(Struct, omit_defaults=True):
    """What is left out follows from the logical side."""

    dtype: str | UnsetType | None = UNSET
    format: str | None = None
    shape: Dims | UnsetType | None = UNSET
    c0: Positive | UnsetType | None = UNSET
    groups: Positive | None = None
    reshape_type: str | None = None


class PortDoc(Struct, omit_defaults=True):
    """Null means unknown. On an input, a logical field that is left out is the producer's."""

    dtype: str | UnsetType | None = UNSET
    shape: Dims | UnsetType | None = UNSET
    format: str | UnsetType | None = UNSET
    device: DeviceDoc | None = None
    shape_range: Pairs | None = None
    value_range: Pairs | None = None
    attrs: dict[str, Any] = {}


class InputDoc(PortDoc, omit_defaults=True):
    source: str | UnsetType | None = field(default=UNSET, name="from")


class NodeDoc(Struct, omit_defaults=True, kw_only=True):
    id: Annotated[int, Meta(ge=0, le=2**31)] | None = None
    name: Annotated[str, Meta(min_length=1)]
    op: Annotated[str, Meta(min_length=1)]
    domain: str = ""
    attrs: dict[str, Any] = {}
    inputs: list[InputDoc | str | None] | UnsetType = UNSET
    outputs: list[PortDoc] | UnsetType = UNSET
    after: list[str] = []
    subgraphs: list["SubgraphDoc"] = []
    kind: ConstantKind | None = None
    value: Any = None
    fill: Any = None
    stored: str | None = None
    derive: Derivation | None = None
    operands: tuple[Operand, ...] = ()
    scope: str = ""
    source_lines: tuple[str, ...] = ()
    original_names: tuple[str, ...] = ()
    inserted_by: str = ""
    synthetic: bool = False


class SubgraphDoc(Struct, kw_only=True):
    name: str = ""
    nodes: list[NodeDoc]


class GraphDoc(Struct, kw_only=True):
    passlens: int = FORMAT_VERSION
    name: str = "graph"
    dialect: Dialect = "ge"
    attrs: dict[str, Any] = {}
    nodes: list[NodeDoc]
