"""remove-reshapes, after GE's ReshapeRemovePass and the symmetry elimination that follows it.

GE deletes every static Reshape. Here a model's Reshape goes only where that lets two TransData
cancel: any other is free anyway, and `explain` may have to name it.
"""

from collections.abc import Iterator

from passlens.conversions.chains import reshapes_in_place
from passlens.conversions.kinds import FREE_OPS
from passlens.engine import Pass, Rewriter, Step, register
from passlens.engine.reasons import reason
from passlens.engine.step import Reason
from passlens.ir import Graph, Input, Node, formats
from passlens.ir.shapes import is_static, shape_text
from passlens.ops import definition_of
from passlens.transforms.support import merging
from passlens.transforms.support.editing import describe_downstream, remove_unread

_RESHAPE_PASS = "ReshapeRemovePass"


@register
class RemoveReshapes(Pass):
    """Remove each ReFormat, and two TransData around a Reshape that keeps the packed order."""

    name = "remove-reshapes"

    def run(self, rewriter: Rewriter) -> Iterator[Step]:
        for node in merging.links_named(rewriter, {"ReFormat", "TransData"}):
            if definition_of(node).name == "ReFormat":
                step = remove_reformat(rewriter, node)
            else:
                step = cancel_around_reshape(rewriter, node)
            if step:
                yield step


def remove_reformat(rewriter: Rewriter, node: Node) -> Step | None:
    if not (node.inputs[0].port.is_default and node.outputs[0].is_default):
        return None
    if obstacle := merging.switch_obstacle(rewriter, _RESHAPE_PASS):
        rewriter.decline(node, obstacle)
        return None
    rewriter.bypass(node)
    return rewriter.commit(node, reformat_removed(node=node.name))


def cancel_around_reshape(rewriter: Rewriter, second: Node) -> Step | None:
    if not (chain := _unpacked_and_reshaped(rewriter.graph, second)):
        return None
    if obstacle := _obstacle(rewriter, chain):
        rewriter.decline(second, obstacle)
        return None
    (have, want), result = merging.ends_of(chain), merging.source_of(chain[0])
    if have.shape != want.shape:
        # Both ends of each edge keep agreeing, and the numeric check follows the raw bytes.
        attrs = {"shape": want.shape}
        edge = Input(result, have)
        result = rewriter.add("Reshape", [edge], [want], origin=second, attrs=attrs).out()
    rewriter.bypass(second, [result])
    remove_unread(rewriter, reversed(chain))
    describe_downstream(rewriter, result)
    why = reshape_in_place(
        node=second.name,
        partner=chain[0].name,
        source=shape_text(have.shape),
        target=shape_text(want.shape),
        format=want.physical.format,
    )
    return rewriter.commit(second, why)


def _unpacked_and_reshaped(graph: Graph, second: Node) -> list[Node]:
    """A TransData out of the format that `second` makes, the reshapes after it, and `second`."""
    format = second.outputs[0].physical.format
    if format not in formats.PACKED or not _is_free(graph[merging.source_of(second).node]):
        return []
    chain = merging.chain_ending_at(graph, second, _is_free)
    first = graph.producer(chain[0])
    if not first or all(node.inserted_by for node in chain[:-1]):
        return []
    if definition_of(first).name != "TransData" or not merging.is_link(graph, first):
        return []
    is_partner = first.owner == second.owner and first.inputs[0].port.physical.format == format
    return [first, *chain] if is_partner else []


def _is_free(node: Node) -> bool:
    return definition_of(node).name in FREE_OPS


def _obstacle(rewriter: Rewriter, chain: list[Node]) -> Reason | None:
    have, want = merging.ends_of(chain)
    if dynamic := next((node for node in chain if not is_static(node.outputs[0].shape)), None):
        return merging.dynamic_chain(node=dynamic.name)
    if not reshapes_in_place(have, want):
        return reshape_moves_blocks(
            source=shape_text(have.shape),
            target=shape_text(want.shape),
            format=want.physical.format,
        )
    switches = (_RESHAPE_PASS, merging.SYMMETRY_PASS)
    return next(filter(None, (merging.switch_obstacle(rewriter, each) for each in switches)), None)


@reason("reformat-removed")
def reformat_removed(*, node: str) -> str:
    return f"{node} only gives the format another name."


@reason("reshape-in-place")
def reshape_in_place(*, node: str, partner: str, source: str, target: str, format: str) -> str:
    return f"{source} and {target} have one memory layout in {format}: {node} undoes {partner}."


@reason("reshape-moves-blocks")
def reshape_moves_blocks(*, source: str, target: str, format: str) -> str:
    return f"The compiler does not take {source} and {target} for one memory layout in {format}."
