"""fold-constants: shape arithmetic and generated weights become constants."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from passlens.engine import Rewriter, Role, Step, register
from passlens.engine.driver import Driver, NodePass
from passlens.engine.reasons import reason
from passlens.engine.step import Reason
from passlens.ir import NO_ATTRS, Constant, Graph, Node, Port
from passlens.ir.constant import INLINE_LIMIT
from passlens.ir.shapes import element_count, is_static
from passlens.ops import definition_of
from passlens.ops.finding import ids_where
from passlens.ops.inference import KNOWN_VALUE, infer, rule_for
from passlens.ops.site import ShapeError
from passlens.ops.values import fill_value
from passlens.transforms.inference.base import WIDE, set_input_ports
from passlens.transforms.inference.ports import copied, describe, settled
from passlens.transforms.inference.reasons import values_text
from passlens.transforms.inference.run_state import is_looping
from passlens.transforms.inference.sites import site_of
from passlens.transforms.support.reasons import has_kernel

_NEVER_FOLDED = frozenset({"virtual", "side-effect"})


@register
class FoldConstants(NodePass):
    """Replace shape arithmetic, ConstantOfShape and reshaped weights by constants.

    No large tensor is ever built: a constant says how its elements follow.
    """

    name = "fold-constants"
    roles = (Role.NEEDS_SOURCE_OPS,)

    def run(self, rewriter: Rewriter) -> Iterator[Step]:
        graph = rewriter.graph
        computable = graph.current(ids_where(graph, lambda definition: definition.value_rule))
        if any(_is_candidate(graph, node) for node in computable):
            yield from super().run(rewriter)

    def visit(self, node: Node, driver: Driver) -> Iterator[Step]:
        rewriter, graph = driver.rewriter, driver.graph
        if not _is_candidate(graph, node) or (result := _result(graph, node)) is None:
            return
        if obstacle := _obstacle(rewriter, node):
            rewriter.decline(node, obstacle)
            return
        constant, port, why = result
        _become_constant(rewriter, node, constant, port)
        _describe_to_readers(rewriter, graph[node.id])
        yield rewriter.commit(node, why)


def _is_candidate(graph: Graph, node: Node) -> bool:
    """Whether the node may be foldable. This quick test rules out nearly every node."""
    if not node.inputs or not (definition := definition_of(node)).value_rule:
        return False
    if (
        len(node.outputs) != 1
        or definition.traits & _NEVER_FOLDED
        or definition.name == "TransData"
    ):
        return False
    if "reads-shape" in definition.traits or KNOWN_VALUE in node.outputs[0].attrs:
        return True
    return _reads_only_constants(graph, node)


def _reads_only_constants(graph: Graph, node: Node) -> bool:
    for edge in node.inputs:
        if edge.source is not None:
            constant = graph[edge.source.node].constant
            if constant is None or constant.kind == "parameter":
                return False
    return True


def _result(graph: Graph, node: Node) -> tuple[Constant, Port, Reason] | None:
    """Compute the constant that replaces the node, its port and the reason for the step."""
    rule, (definition, site) = rule_for(graph, node), site_of(graph, node)
    try:
        inferred = infer(rule, definition, site) if rule else None
    except ShapeError:
        return None  # infer-shapes reports it
    if not inferred or not inferred.ports or not is_static(shape := inferred.ports[0].shape):
        return None
    port = settled(node.outputs[0], inferred.ports[0], None, "rank")
    facts = {"node": node.name, "op": node.op, "tensor": describe(port)}
    if "fills" in definition.traits and (fill := fill_value(site)) is not None:
        return Constant(fill=fill), port, folded_fill(values=[fill], **facts)
    if (values := inferred.values_of(0)) is not None and None not in values:
        value = np.array(values, object).reshape(shape).tolist()
        return Constant(value=value), port, folded_value(values=list(values), **facts)
    if constant := _reshaped_weight(graph, node, port):
        return constant, port, folded_reshape(**facts)
    return None


def _reshaped_weight(graph: Graph, node: Node, port: Port) -> Constant | None:
    weight = graph.producer(node)
    definition = definition_of(node)
    is_relabelling = "reshape" in definition.traits or definition.name == "Identity"
    if not is_relabelling or weight is None or (operand := weight.operand) is None:
        return None
    constant, count = operand.constant, element_count(port.shape)
    if constant.kind != "tensor" or count is None or count != element_count(operand.shape):
        return None
    if constant.fill is not None or constant.derive == "reshape":
        return constant
    if count <= INLINE_LIMIT and (array := operand.inline_array()) is not None:
        return Constant(value=array.reshape(port.shape or ()).tolist())
    return Constant(derive="reshape", operands=(operand,))


def _obstacle(rewriter: Rewriter, node: Node) -> Reason | None:
    graph = rewriter.graph
    if any(port.device for port in node.ports):
        return has_kernel(node=node.name)
    if _reads_only_constants(graph, node):
        return None
    if is_looping(rewriter, node):
        return in_loop(node=node.name)
    producers = (graph.producer(node, index) for index in range(len(node.inputs)))
    if any(each and definition_of(each).name == "Switch" for each in producers):
        return behind_switch(node=node.name)
    return None


def _become_constant(rewriter: Rewriter, node: Node, constant: Constant, port: Port) -> None:
    """Turn the node into a constant in place, so that it keeps its id, name and readers."""
    graph = rewriter.graph
    rewriter.update(
        node,
        op="Const",
        attrs=NO_ATTRS,
        inputs=(),
        outputs=[port],
        constant=constant,
        synthetic=graph.dialect != "ge",
    )
    pending = [edge.source.node for edge in node.inputs if edge.source]
    for unread in graph.current(pending):
        if not graph.is_used(unread) and _only_computes_shapes(unread):
            rewriter.order_after(node, unread.after if unread.owner == node.owner else ())
            rewriter.remove(unread, [node])
            pending += [edge.source.node for edge in unread.inputs if edge.source]


def _only_computes_shapes(node: Node) -> bool:
    if node.constant is not None:
        return node.constant.kind != "parameter"
    definition = definition_of(node)
    is_arithmetic = any(KNOWN_VALUE in port.attrs for port in node.outputs)
    return (
        is_arithmetic or "reads-shape" in definition.traits
    ) and not definition.traits & _NEVER_FOLDED


def _describe_to_readers(rewriter: Rewriter, constant: Node) -> None:
    """Copy the constant's type to its readers, and drop the known values on their ports."""
    graph, port = rewriter.graph, constant.outputs[0]
    for use in graph.uses(constant.out()):
        reader = graph[use.node]
        old = reader.inputs[use.index].port
        if len(reader.inputs) <= WIDE and (new := copied(port, old)) != old:
            set_input_ports(rewriter, reader, {use.index: new})


@reason("folded-fill")
def folded_fill(*, node: str, op: str, tensor: str, values: list[Any] | None) -> str:
    filling = "one value" if values is None else values[0]
    return f"{node} ({op}) is a constant: {tensor}, filled with {filling}."


@reason("folded-value")
def folded_value(*, node: str, op: str, tensor: str, values: list[Any] | None) -> str:
    result = tensor if values is None else values_text(values)
    return f"{node} ({op}) is known before the model runs: {result}."


@reason("folded-reshape")
def folded_reshape(*, node: str, op: str, tensor: str) -> str:
    return f"{node} ({op}) only reshapes a constant, so it becomes that constant as {tensor}."


@reason("in-loop")
def in_loop(*, node: str) -> str:
    return f"{node} is not folded: a loop may change the shape that it is computed from."


@reason("behind-switch")
def behind_switch(*, node: str) -> str:
    return f"{node} is not folded: it runs only on one side of a Switch."
