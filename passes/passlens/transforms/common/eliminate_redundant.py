"""eliminate-redundant, after MindSpore's EliminateRedundantOp and GE's symmetry elimination."""

from collections.abc import Iterator
from typing import Literal

from passlens.conversions.kinds import may_convert
from passlens.engine import Pass, Rewriter, Step, option, register
from passlens.engine.reasons import reason
from passlens.engine.step import Reason
from passlens.ir import Graph, Input, Node, Ref
from passlens.ir.dtypes import holds_exactly, short_name
from passlens.ops import definition_of
from passlens.ops.plumbing import trace_back
from passlens.transforms.common.simplify_tuples import drop_unread_conversion
from passlens.transforms.support.editing import (
    INTERNAL_OUTPUT,
    cast_text,
    describe_downstream,
    remove_unread,
)
from passlens.transforms.support.merging import (
    SYMMETRY_PASS,
    is_cast,
    kept_cast,
    permutation_of,
    switch_obstacle,
)
from passlens.transforms.support.reasons import internal_output


@register
class EliminateRedundant(Pass):
    """Cancel a conversion against the one that it undoes, looking through tuples and Depend."""

    name = "eliminate-redundant"
    keep_lossy: bool = option(False, "Keep a Cast pair whose round trip loses information.")
    rules: Literal["mindspore", "ge"] = option(
        "mindspore", "With ge, a Cast to bool, or from a float to int32 or int64, stays."
    )

    def run(self, rewriter: Rewriter) -> Iterator[Step]:
        for node in rewriter.nodes(lambda op: op.inverse or may_convert(op)):
            step = drop_unread_conversion(rewriter, node) if node.inserted_by else None
            if step is None and definition_of(node).inverse:
                step = self.cancel_pair(rewriter, node)
            if step:
                yield step

    def cancel_pair(self, rewriter: Rewriter, second: Node) -> Step | None:
        graph = rewriter.graph
        if not second.inputs or not second.outputs or second.inputs[0].source is None:
            return None
        made_by, path = trace_back(graph, second.inputs[0].source)
        first = graph[made_by.node]
        if definition_of(first).name != definition_of(second).inverse:
            return None
        source = first.inputs[0].source if first.inputs else None
        if source is None or source.node in (first.id, second.id):
            return None
        if obstacle := _obstacle(graph, first, second):
            rewriter.decline(second, obstacle)
            return None
        is_lossy, stages = _is_lossy(first), _stages(first, second)
        if self.rules == "ge" and (obstacle := _ge_obstacle(rewriter, first)):
            rewriter.decline(second, obstacle)
            return None
        if is_lossy and (self.keep_lossy or _is_undone_next(graph, second)):
            rewriter.decline(
                second,
                lossy_pair(node=second.name, partner=first.name, stages=stages, removed=False),
            )
            return None
        _remove_pair(rewriter, first, second, source, path)
        stays = first.id in graph
        if not is_lossy:
            why = inverse_pair(
                node=second.name, partner=first.name, stages=stages, partner_stays=stays
            )
            return rewriter.commit(second, why)
        loss = f"{first.name} and {second.name} went {cast_text(first)} and back, which loses"
        rewriter.warn(
            second, "lossy-cast-removed", f"{loss} information; without them results change."
        )
        why = lossy_pair(
            node=second.name, partner=first.name, stages=stages, removed=True, partner_stays=stays
        )
        return rewriter.commit(second, why, exactness="precision-changing")


def _obstacle(graph: Graph, first: Node, second: Node) -> Reason | None:
    if first.owner != second.owner:
        return other_subgraph(node=second.name, partner=first.name)
    if second.outputs[0].attrs.get(INTERNAL_OUTPUT):
        return internal_output(node=second.name, partner=first.name)
    if not _restores(graph, first, second):
        return not_inverse(node=second.name, partner=first.name, stages=_stages(first, second))
    return None


def _ge_obstacle(rewriter: Rewriter, first: Node) -> Reason | None:
    return switch_obstacle(rewriter, SYMMETRY_PASS) or kept_cast([first])


def _restores(graph: Graph, first: Node, second: Node) -> bool:
    start, end = first.inputs[0].port.physical, second.outputs[0].physical
    match definition_of(second).name:
        case "Cast":
            return start.dtype is not None and start.dtype == end.dtype
        case "Transpose":
            there, back = permutation_of(graph, first), permutation_of(graph, second)
            if not there or not back or sorted(there) != sorted(back):
                return False
            return all(0 <= axis < len(there) and there[axis] == at for at, axis in enumerate(back))
        case "Four2Five" | "Five2Four":
            return True
    middle = first.outputs[0].physical, second.inputs[0].port.physical
    return (start.format, start.shape, start.groups, middle[0].format, middle[0].groups) == (
        (end.format, end.shape, end.groups, middle[1].format, middle[1].groups)
    )


def _is_lossy(first: Node) -> bool:
    start, middle = first.inputs[0].port.physical.dtype, first.outputs[0].physical.dtype
    return is_cast(first) and not (start and middle and holds_exactly(start, middle))


def _is_undone_next(graph: Graph, cast: Node) -> bool:
    """Whether each reader casts straight back, so that a lossless pair can go instead."""
    readers = graph.consumers(cast)
    return bool(readers) and all(
        is_cast(reader) and reader.outputs and not _obstacle(graph, cast, reader)
        for reader in readers
    )


def _remove_pair(
    rewriter: Rewriter, first: Node, second: Node, source: Ref, path: list[Ref]
) -> None:
    graph = rewriter.graph
    between = [graph[hop.node] for hop in path]
    setting = graph.producer(second, 1)
    tensor = source
    is_private = not between or all(graph.use_count(node.out()) == 1 for node in between)
    for depend in reversed(between):
        if definition_of(depend).name != "Depend":
            continue
        port = graph.port(tensor)
        inputs = [Input(tensor, port), *depend.inputs[1:]]
        if is_private:
            tensor = rewriter.update(depend, inputs=inputs, outputs=[port]).out()
        else:
            # Its other readers still want the converted tensor.
            tensor = rewriter.add(
                depend.op, inputs, [port], origin=depend, after=depend.after
            ).out()
    if first.after:
        rewriter.order_after(second, first.after)
    rewriter.bypass(second, [tensor])
    remove_unread(rewriter, [*between, first, setting if setting and setting.constant else None])
    describe_downstream(rewriter, tensor)


def _stages(first: Node, second: Node) -> list[str]:
    """What the tensor is before, between and after the two conversions."""
    sides = (first.inputs[0].port, first.outputs[0], second.outputs[0])
    if definition_of(second).name == "Cast":
        return [str(port.physical.dtype) for port in sides]
    if definition_of(second).name == "Transpose":
        return [str(port) for port in sides]
    return [port.physical.format for port in sides]


@reason("inverse-pair")
def inverse_pair(*, node: str, partner: str, stages: list[str], partner_stays: bool) -> str:
    text = f"{node} undoes {partner}: {' to '.join(stages)}."
    return f"{text} {partner} stays for its other readers." if partner_stays else text


@reason("lossy-pair")
def lossy_pair(
    *, node: str, partner: str, stages: list[str], removed: bool, partner_stays: bool = True
) -> str:
    if removed:
        return inverse_pair(
            node=node, partner=partner, stages=stages, partner_stays=partner_stays
        ).text
    cast = " to ".join(map(short_name, stages[:2]))
    return f"{node} stays for now: {partner} loses information, {cast}."


@reason("not-inverse")
def not_inverse(*, node: str, partner: str, stages: list[str]) -> str:
    return f"{node} does not undo {partner}: {' to '.join(stages)}."


@reason("other-subgraph")
def other_subgraph(*, node: str, partner: str) -> str:
    return f"{partner} is outside the subgraph of {node}."
