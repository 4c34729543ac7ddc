"""The facts that several causes share, and the phrases that state them."""

from enum import Enum
from typing import NamedTuple

from passlens.conversions.codes import Cause
from passlens.ir import Node
from passlens.ops import definition_of
from passlens.targets.refusals import Refusal

IF_CHECKED = "if the numeric check allows it"
"""Ends each remedy that narrows a dtype which the model chose."""


class Basis(Enum):
    """Why an op needs a format or a dtype. Each value is the phrase that says so."""

    PINNED = "{op} is pinned to {wanted}"
    HANDED_OVER = "{name} is handed over in {wanted}"
    READS = "{op} reads {wanted}"
    WRITES = "{op} writes {wanted}"
    WORKS_IN = "{op} works in {wanted}"
    NO_WIDE_KERNEL = "{op} has no {wide} kernel and runs in {wanted}"
    MODEL_CAST = "the model's {name} works with {wanted}"
    INPUT = "{as_input} is {wanted}"
    OUTPUT = "{as_output} is {wanted}"
    PRECISION = "{op} runs in {wanted} under {precision}"
    COMPILED = "{op} was compiled to run in {wanted}"
    RUNS_IN = "{op} runs in {wanted}"


class Need(NamedTuple):
    """An op needs a packed format or a narrow dtype."""

    node: Node
    wanted: str
    basis: Basis
    follower: Node | None = None
    """The op next to the conversion, if it only follows `node`."""
    wide: str | None = None
    """For a dtype, the one on the other side of the Cast. None for a format."""
    precision: str | None = None

    def __str__(self) -> str:
        text = self.basis.value.format(
            op=named(self.node),
            name=self.node.name,
            as_input=boundary_text(self.node, is_input=True),
            as_output=boundary_text(self.node, is_input=False),
            wanted=self.wanted,
            wide=self.wide,
            precision=self.precision,
        )
        return f"{text}, which {self.follower.name} follows" if self.follower else text


class Objection(NamedTuple):
    """Why an op cannot work in a format or a dtype."""

    code: Cause
    refusal: Refusal | None = None
    """The kernel table's reason, if the table is what objects."""
    pin: str | None = None


class Blocked(NamedTuple):
    """An op, the obstacle, cannot meet the need of another."""

    need: Need
    obstacle: Node
    objection: Objection
    is_before: bool
    """The obstacle comes before the op that has the need."""
    interrupts: bool = False
    """Ops on both sides of the obstacle meet the need."""
    only_shrinks: bool = False
    """The remedy does not remove the conversion, but moves it to a smaller tensor."""
    c0: int | None = None


class AtBoundary(NamedTuple):
    """The tensor comes from, or goes to, the boundary of the graph."""

    need: Need
    boundary: Node
    is_input: bool
    state: str
    """The format or dtype at the boundary."""
    is_image: bool = False
    is_adjacent: bool = False
    """No op lies between the conversion and the whole graph's input or output."""
    is_needed: bool = False
    """No choice of kernels and no flag would do with fewer conversions."""
    is_shared: bool = False
    """Other ops read the input in the dtype that it has."""


class OwnCast(NamedTuple):
    """A Cast that the model's author wrote."""

    source: Node | None
    reader: Node | None
    have: str
    want: str


def named(node: Node) -> str:
    """The node's name with its op, unless the name already has the op in it."""
    return node.name if node.op.lower() in node.name.lower() else f"{node.name} ({node.op})"


def boundary_text(node: Node, is_input: bool) -> str:
    graph = "the graph" if node.owner is None else "a subgraph"
    if definition_of(node).family != "io":
        return f"{named(node)}, at the {'start' if is_input else 'end'} of {graph},"
    return f"{graph}'s input '{node.name}'" if is_input else f"{graph}'s output"


def source_text(source: Node | None) -> str:
    return source.name if source else "its input"
