"""A step: one atomic rewrite, with its reason."""

from typing import Any, Literal

from msgspec import Struct, field

from passlens.ir import Graph, Node

Exactness = Literal["exact", "reassociating", "precision-changing"]


class Reason(Struct, frozen=True, omit_defaults=True, gc=False):
    """A stable code, one plain sentence, and the JSON facts behind the sentence."""

    code: str
    text: str
    facts: dict[str, Any] = {}


class Edit(Struct, frozen=True, gc=False):
    """One node before and after a step; None on the side where it does not exist."""

    before: Node | None
    after: Node | None
    related: tuple[int, ...] = ()
    """The nodes that an added node came from, or that took a removed node's place."""

    @property
    def node(self) -> Node:
        node = self.after or self.before
        assert node is not None
        return node


class Step(Struct, frozen=True, gc=False):
    index: int
    pass_name: str
    rule: str
    """The function that made the step, as `module:function`."""
    line: int
    reason: Reason
    node: str | None
    """The name of the node that the rule was looking at."""
    edits: tuple[Edit, ...]
    transdata: int
    """The count after this step; likewise `casts`."""
    casts: int
    exactness: Exactness = "exact"
    failed: bool = False

    @property
    def added(self) -> list[str]:
        return [edit.node.name for edit in self.edits if edit.before is None]

    @property
    def removed(self) -> list[str]:
        return [edit.node.name for edit in self.edits if edit.after is None]

    @property
    def changed(self) -> list[str]:
        return [edit.node.name for edit in self.edits if edit.before and edit.after]

    def apply(self, graph: Graph) -> None:
        for edit in self.edits:
            graph._swap(edit.before, edit.after)

    def undo(self, graph: Graph) -> None:
        for edit in reversed(self.edits):
            graph._swap(edit.after, edit.before)


class Decline(Struct, frozen=True, gc=False):
    """A rule looked at a node, and left it alone."""

    step: int
    """The last step before the rule looked."""
    pass_name: str = field(name="pass")
    rule: str
    line: int
    node: str
    reason: Reason


class RuleSource(Struct, frozen=True):
    """A rule's code as it was when the run used it."""

    file: str
    first_line: int
    text: str
