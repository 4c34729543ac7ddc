"""Nodes. They are immutable: an edit puts a new version under the same id."""

from operator import attrgetter
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from passlens.ir.attrs import NO_ATTRS, Attrs
from passlens.ir.constant import Array, Constant, Operand, WeightSource
from passlens.ir.port import Port

_PORT = attrgetter("port")


class Ref(Struct, frozen=True, array_like=True, order=True, gc=False):
    """A numbered slot of a node: one of its outputs, inputs or subgraphs."""

    node: int
    index: int = 0


class Input(Struct, frozen=True, gc=False):
    """The consumer's end of an edge. `source` is None while the input is unconnected."""

    source: Ref | None
    port: Port


class Node(Struct, frozen=True, omit_defaults=True, gc=False):
    id: int
    """Stable through a trace, and never reused."""
    name: str
    op: str
    """As the file spelled it."""
    attrs: Attrs = NO_ATTRS
    inputs: tuple[Input, ...] = ()
    """Hundreds of them may be held in a `WideTuple`, which reads like a tuple."""
    outputs: tuple[Port, ...] = ()
    after: tuple[int, ...] = ()
    """Control predecessors."""
    subgraphs: tuple[str, ...] = ()
    """The names of the graphs that this node holds."""
    owner: Ref | None = None
    """The node and the subgraph of it in which this node lives; None in the root graph."""
    constant: Constant | None = None
    domain: str = ""
    """The ONNX operator set, where it is not the standard one."""
    scope: str = ""
    source_lines: tuple[str, ...] = ()
    original_names: tuple[str, ...] = ()
    """The model's nodes that were fused into this one, or the name it had before a clash."""
    inserted_by: str = ""
    """The pass that added it, or "compiler" where a file only shows that some pass did."""
    synthetic: bool = False
    """Stands for an input, weight or output list for which the file has no node."""

    def out(self, index: int = 0) -> Ref:
        return Ref(self.id, index)

    def replace(self, **changes: Any) -> "Node":
        return replace(self, **changes)

    @property
    def ports(self) -> tuple[Port, ...]:
        """Inputs, then outputs."""
        return (*map(_PORT, self.inputs), *self.outputs)

    @property
    def is_fixed(self) -> bool:
        """Whether it is a constant that nothing may write."""
        return self.constant is not None and self.constant.kind != "parameter"

    def small_value(self, weights: WeightSource | None) -> Array | None:
        """Return the elements of a small constant that nothing may write; else None."""
        return operand.small_array(weights) if self.is_fixed and (operand := self.operand) else None

    @property
    def operand(self) -> Operand | None:
        """A constant node's content with its logical type."""
        if self.constant is None or not self.outputs:
            return None
        return Operand(self.constant, self.outputs[0].dtype, self.outputs[0].shape)
