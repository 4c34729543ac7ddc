"""fold-constants: shape arithmetic and generated weights become constants."""

from collections.abc import Iterator

import numpy as np

from passlens.engine import Rewriter, Role, Step, register
from passlens.engine.driver import Driver, NodePass
from passlens.ir import NO_ATTRS, Constant, Graph, Node, Port
from passlens.ir.constant import INLINE_LIMIT
from passlens.ir.shapes import element_count, is_static
from passlens.ops import definition_of
from passlens.ops.inference import KNOWN_VALUE, infer, rule_for
from passlens.ops.site import ShapeError
from passlens.ops.values import fill_value
from passlens.transforms.inference.base import WIDE, set_input_ports
from passlens.transforms.inference.ports import copied, describe, settled, values_text
from passlens.transforms.inference.run_state import is_looping
from passlens.transforms.inference.sites import site_of

_NEVER = frozenset({"virtual", "side-effect"})


@register
class FoldConstants(NodePass):
    """Replace shape arithmetic, ConstantOfShape and reshaped weights by constants.

    No large tensor is ever built: a constant says how its elements follow.
    """

    name = "fold-constants"
    roles = (Role.NEEDS_SOURCE_OPS,)

    def visit(self, node: Node, driver: Driver) -> Iterator[Step]:
        rewriter, graph = driver.rewriter, driver.graph
        if not _is_candidate(graph, node) or (result := _result(graph, node)) is None:
            return
        if obstacle := _obstacle(rewriter, node):
            rewriter.decline(node, obstacle[0], f"{node.name} is not folded: {obstacle[1]}.")
            return
        constant, port, code, text = result
        _become_constant(rewriter, node, constant, port)
        _describe_to_readers(rewriter, graph[node.id])
        yield rewriter.commit(node, code, text, op=node.op, tensor=describe(port))


def _is_candidate(graph: Graph, node: Node) -> bool:
    """A quick look, which rules nearly every node out."""
    if not node.inputs or not (definition := definition_of(node)).value_rule:
        return False
    if len(node.outputs) != 1 or definition.traits & _NEVER or definition.name == "TransData":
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


def _result(graph: Graph, node: Node) -> tuple[Constant, Port, str, str] | None:
    """The constant and its port, with the code and the sentence of the step."""
    rule, (definition, site) = rule_for(graph, node), site_of(graph, node)
    try:
        inferred = infer(rule, definition, site) if rule else None
    except ShapeError:
        return None  # infer-shapes reports it
    if not inferred or not inferred.ports or not is_static(shape := inferred.ports[0].shape):
        return None
    port = settled(node.outputs[0], inferred.ports[0], None, "rank")
    subject = f"{node.name} ({node.op})"
    if "fills" in definition.traits and (fill := fill_value(site)) is not None:
        text = f"{subject} is a constant: {describe(port)}, all of it {fill}."
        return Constant(fill=fill), port, "folded-fill", text
    if (values := inferred.values_of(0)) is not None and None not in values:
        value = np.array(values, object).reshape(shape).tolist()
        text = f"{subject} is known before the model runs: {values_text(values)}."
        return Constant(value=value), port, "folded-value", text
    if constant := _reshaped_weight(graph, node, port):
        text = f"{subject} only relabels a constant, so it is that constant as {describe(port)}."
        return constant, port, "folded-reshape", text
    return None


def _reshaped_weight(graph: Graph, node: Node, port: Port) -> Constant | None:
    weight = graph.producer(node)
    is_relabelling = "reshape" in definition_of(node).traits or node.op == "Identity"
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


def _obstacle(rewriter: Rewriter, node: Node) -> tuple[str, str] | None:
    graph = rewriter.graph
    if any(port.device for port in node.ports):
        return "has-kernel", "a kernel was chosen for it, and it may convert on the device"
    if _reads_only_constants(graph, node):
        return None
    if is_looping(rewriter, node):
        return "in-loop", "a loop may change the shape that it is computed from"
    producers = (graph.producer(node, index) for index in range(len(node.inputs)))
    if any(each and definition_of(each).name == "Switch" for each in producers):
        return "behind-switch", "it runs only on one side of a Switch"
    return None


def _become_constant(rewriter: Rewriter, node: Node, constant: Constant, port: Port) -> None:
    """In place, so the node keeps its id, name and readers. GE's files have real Const nodes."""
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
    return (is_arithmetic or "reads-shape" in definition.traits) and not definition.traits & _NEVER


def _describe_to_readers(rewriter: Rewriter, constant: Node) -> None:
    """They need no carried value any more, and without `infer-shapes` they have no type yet."""
    graph, port = rewriter.graph, constant.outputs[0]
    for use in graph.uses(constant.out()):
        reader = graph[use.node]
        old = reader.inputs[use.index].port
        if len(reader.inputs) <= WIDE and (new := copied(port, old)) != old:
            set_input_ports(rewriter, reader, {use.index: new})
