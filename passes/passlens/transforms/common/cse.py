"""cse, after MindSpore's CommonSubexpressionElimination and GE's TransOpBreadthFusion."""

from collections.abc import Hashable, Iterator
from typing import Literal

from passlens.conversions.kinds import is_conversion
from passlens.engine import Pass, Rewriter, Step, option, register
from passlens.engine.reasons import reason
from passlens.ir import Node, Ref
from passlens.ops import definition_of
from passlens.transforms.support.merging import SHARING_PASS, switch_obstacle

_CSE_PASS = "CommonSubexpressionEliminationPass"


@register
class Cse(Pass):
    """Merge nodes that have the same op, attributes, inputs and kernel."""

    name = "cse"
    rules: Literal["mindspore", "ge"] = option(
        "mindspore", "With ge, atc's switches for CSE and for sharing conversions apply."
    )

    def run(self, rewriter: Rewriter) -> Iterator[Step]:
        twins = _Twins()
        for node in rewriter.nodes():
            if node.inputs and node.outputs and not node.subgraphs:
                if (first := twins.first_like(node)) is node:
                    continue
                switch = SHARING_PASS if is_conversion(node) else _CSE_PASS
                if self.rules == "ge" and (obstacle := switch_obstacle(rewriter, switch)):
                    rewriter.decline(node, obstacle)
                elif step := merge_twin(rewriter, node, first):
                    yield step


class _Twins:
    """The nodes seen so far. Most are alone in reading their first input, and are not compared."""

    def __init__(self) -> None:
        self._only_reader: dict[Ref | None, Node | None] = {}
        self._first_of: dict[Hashable, Node] = {}

    def first_like(self, node: Node) -> Node:
        source = node.inputs[0].source
        if (earlier := self._only_reader.setdefault(source, node)) is node:
            return node
        if earlier is not None:
            self._first_of[_identity(earlier)], self._only_reader[source] = earlier, None
        return self._first_of.setdefault(_identity(node), node)


def merge_twin(rewriter: Rewriter, node: Node, first: Node) -> Step | None:
    definition = definition_of(node)
    if definition.family in ("io", "constant", "control") and "virtual" in definition.traits:
        return None
    if "side-effect" in definition.traits or not definition.known:
        why = side_effect(node=node.name, twin=first.name, op=node.op, known=definition.known)
        rewriter.decline(node, why)
        return None
    rewriter.replace(node, first)
    return rewriter.commit(node, duplicate(node=node.name, kept=first.name))


def _identity(node: Node) -> Hashable:
    attrs: Hashable = node.attrs
    if definition_of(node).name in ("TransData", "Cast") and node.outputs[0].device:
        # Its ports describe it fully. A compiler's own attributes differ in every node.
        attrs = node.attrs.get("_stream_label", node.attrs.get("stream_label"))
    return node.op, node.domain, attrs, node.inputs, node.outputs, frozenset(node.after), node.owner


@reason("duplicate")
def duplicate(*, node: str, kept: str) -> str:
    return f"{node} computes the same as {kept}: same op, inputs and kernel."


@reason("side-effect")
def side_effect(*, node: str, twin: str, op: str, known: bool) -> str:
    why = "has side effects" if known else "is unknown, and may have side effects"
    return f"{node} equals {twin}, but {op} {why}."
