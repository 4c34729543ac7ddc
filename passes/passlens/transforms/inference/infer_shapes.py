"""infer-shapes, after GE's InferShapePass."""

from functools import lru_cache

import numpy as np

from passlens.engine import PassError, Role, Step, register
from passlens.engine.driver import Driver
from passlens.ir import Graph, Node, Port
from passlens.ir.device_shapes import FormatError
from passlens.ir.formats import PLAIN
from passlens.ir.shapes import element_count, is_static, shape_text
from passlens.ops import definition_of
from passlens.ops.inference import KNOWN_VALUE, Inferred, infer, rule_for
from passlens.ops.onnx_types import container, element_of
from passlens.ops.shape_rules.plumbing import common_dtype, joined
from passlens.ops.site import ShapeError
from passlens.transforms.inference import loops, ports, reasons, switch_loops
from passlens.transforms.inference.base import InferBase, set_input_ports
from passlens.transforms.inference.given_shapes import check_given_shape
from passlens.transforms.inference.ports import Trust, is_dynamic
from passlens.transforms.inference.run_state import as_compiled, is_looping, repeats, warn_once
from passlens.transforms.inference.shape_steps import (
    TURNS_DYNAMIC,
    blaming,
    input_facts,
    step_reason,
)
from passlens.transforms.inference.sites import site_of, with_values
from passlens.transforms.inference.subgraphs import is_in_dead_branch

_FAMILIES_THAT_READ_AXES = ("convolution", "pooling", "matrix", "reduction")


@register
class InferShapes(InferBase):
    """Work out the dtype and shape of every tensor, through branches and loops.

    Shapes that a model computes, with Shape, Gather, Concat and the like, are followed too.
    """

    name = "infer-shapes"
    roles = (Role.INFERS_SHAPES, Role.NEEDS_SOURCE_OPS)

    def needs_inference(self, node: Node, driver: Driver) -> bool:
        """Skip a node of a compiled graph until an input changes: it may be a fused op."""
        rewriter = driver.rewriter
        compiled = as_compiled(rewriter, node)
        if compiled is None or not all(map(_is_described, node.outputs)):
            return True
        if node.name in rewriter.settings.shapes:
            message = "The graph is compiled; a fused node may not follow the rule of its op."
            warn_once(rewriter, node, "compiled-graph", message)
            return True
        return _types(node) != _types(compiled)

    def infer(self, node: Node, driver: Driver) -> bool:
        if node.constant and not node.attrs and _is_settled(node.outputs):
            return False
        rewriter, name, must_revisit = driver.rewriter, definition_of(node).name, False
        if node.subgraphs:
            if not driver.after_subgraphs:
                return False
            with blaming(node, reasons.branches_disagree):
                must_revisit = loops.widen(rewriter, node)
        elif (outputs := _outputs(node, driver)) != node.outputs:
            rewriter.update(node, outputs=outputs)
            if name == "Enter":
                switch_loops.forget_back_edges(node, driver)
            elif name == "Data" and node.inputs and node.inputs[0].source is None:
                set_input_ports(rewriter, node, {0: self.copied(outputs[0], node.inputs[0].port)})
        if name == "Switch":
            switch_loops.hold_exits(node, driver)
        _mark_first_dynamic(node, driver)
        return must_revisit

    def on_leak(self, driver: Driver) -> None:
        if latest := next(driver.graph.current(reversed(driver.suspended)), None):
            driver.resume(latest)

    def copied(self, source: Port, target: Port) -> Port:
        return ports.copied(source, target)

    def argument(self, parent: Node, index: int, data: Node, driver: Driver) -> Port:
        graph, edge = driver.graph, parent.inputs[index]
        with blaming(parent):
            if edge.source is None and edge.port.dtype is None and not loops.is_onnx_loop(parent):
                raise ShapeError(f"its input {index}, which {data.name} reads, is not connected")
            if repeats(graph, parent):
                return loops.body_argument(graph, parent, index, data)
        return with_values(graph, edge)

    def merged(self, parent: Node, index: int, branches: list[Port], driver: Driver) -> Port:
        values = {port.attrs.get(KNOWN_VALUE) for port in branches}
        is_loop = repeats(driver.graph, parent)
        with blaming(parent, reasons.branches_disagree):
            port = _either(branches)
            port = loops.loop_result(driver.graph, parent, index, port) if is_loop else port
            known = values.pop() if len(values) == 1 and not is_loop else None
            # The file may know a Loop's trip count where we cannot infer it.
            is_stacked = loops.is_stacked_output(parent, index)
            trust = _trust(parent, driver) if is_stacked else "rank"
            return ports.settled(parent.outputs[index], port, known, trust)

    def merged_batches(self, parent: Node, index: int, branches: list[Port]) -> Port:
        """Give the output the shape of the largest batch."""
        with blaming(parent, reasons.branches_disagree):
            common_dtype(branches)
            return ports.settled(parent.outputs[index], max(branches, key=_size), None, "rank")

    def commit(self, before: Node, driver: Driver) -> Step:
        rewriter, after = driver.rewriter, driver.graph[before.id]
        return rewriter.commit(after, step_reason(before, after, driver))


@lru_cache(maxsize=8192)
def _is_settled(outputs: tuple[Port, ...]) -> bool:
    """Whether a constant's ports lack nothing, as those of nearly every weight."""
    return all(is_static(port.shape) and ports.completed(port) == port for port in outputs)


def _is_described(port: Port) -> bool:
    return not port.is_tensor or (port.dtype is not None and port.physical.shape is not None)


def _types(node: Node) -> list[object]:
    return [(port.dtype, port.shape) for port in node.ports]


def _outputs(node: Node, driver: Driver) -> tuple[Port, ...]:
    if node.constant is not None:
        return tuple([_constant_port(node, port) for port in node.outputs])
    given = driver.rewriter.settings.shapes.get(node.name)
    try:
        if given is not None and node.owner is None and definition_of(node).name == "Data":
            check_given_shape(node, given)
            port = ports.reshaped((*node.outputs, Port())[0], given)
            atc = driver.rewriter.settings.atc
            if atc.shapes.get(node.name) == given and (bounds := atc.shape_ranges.get(node.name)):
                port = port.replace(shape_range=tuple(zip(bounds.low, bounds.high, strict=True)))
            return (port, *node.outputs[1:])
        inferred = _inferred(node, driver)
        trust = _trust(node, driver) if _has_gaps(inferred.ports) else "rank"
        return _settled_outputs(node.outputs, inferred, trust)
    except (ShapeError, FormatError) as error:
        problem, given_inputs = str(error), input_facts(node)
        if not is_in_dead_branch(driver.graph, node):
            names = _operand_names(driver.graph, node)
            why = reasons.shape_error(problem=problem, producers=names, **given_inputs)
            raise PassError(node, why) from None
        driver.rewriter.decline(node, reasons.in_dead_branch(problem=problem, **given_inputs))
        return tuple(map(ports.completed, node.outputs))


def _operand_names(graph: Graph, node: Node) -> list[str]:
    """In an ONNX model they name the weights. A dump's are mostly numbers or conversions."""
    sources = [edge.source for edge in node.inputs if edge.source and graph.dialect == "onnx"]
    return [graph[source.node].name for source in sources]


def _inferred(node: Node, driver: Driver) -> Inferred:
    graph = driver.graph
    if (rule := rule_for(graph, node)) is None:
        op = f"{node.domain}::{node.op}" if node.domain else definition_of(node).name
        message = f"There is no shape rule for {op}, so its outputs stay as the file has them."
        warn_once(driver.rewriter, node, "unknown-op", message)
        return Inferred()
    if graph.dialect != "onnx" and _is_written_packed(node):
        return Inferred()
    return infer(rule, *site_of(graph, node))


def _is_written_packed(node: Node) -> bool:
    """Whether the logical side itself is in blocks, so that the op's axes cannot be told."""
    is_packed = any(port.logical_format not in PLAIN for port in node.ports)
    return is_packed and definition_of(node).family in _FAMILIES_THAT_READ_AXES


@lru_cache(maxsize=8192)
def _has_gaps(inferred: tuple[Port, ...]) -> bool:
    """Whether an old shape could add to what a rule found."""
    return any(port.dtype if port.shape is None else is_dynamic(port) for port in inferred)


@lru_cache(maxsize=8192)
def _settled_outputs(olds: tuple[Port, ...], inferred: Inferred, trust: Trust) -> tuple[Port, ...]:
    outputs = []
    for index, old in enumerate(olds or (Port(),) * len(inferred.ports[:1])):
        new = inferred.ports[index] if index < len(inferred.ports) else None
        if new is None or (new.shape is None and new.dtype is None):
            outputs.append(ports.completed(old))
        else:
            own_trust = trust if _has_gaps((new,)) else "rank"
            outputs.append(ports.settled(old, new, inferred.values_of(index), own_trust))
    return tuple(outputs)


def _trust(node: Node, driver: Driver) -> Trust:
    """Decide how far old shapes still hold: not for other input shapes, nor within a loop."""
    if driver.rewriter.settings.shapes or is_looping(driver.rewriter, node):
        return "rank"
    if definition_of(node).name == "Merge":
        return "rank"
    return "dynamic" if any(is_dynamic(edge.port) for edge in node.inputs) else "all"


def _constant_port(node: Node, port: Port) -> Port:
    if port.shape is None and port.is_tensor and node.constant and node.constant.value is not None:
        port = port.replace(shape=np.asarray(node.constant.value, object).shape)
    return ports.completed(port)


def _mark_first_dynamic(before: Node, driver: Driver) -> None:
    """Mark the node if a dynamic shape starts at it. `before` has the inputs as they arrived."""
    rewriter, node = driver.rewriter, driver.graph[before.id]
    if not any(map(is_dynamic, node.outputs)):
        if TURNS_DYNAMIC in node.attrs:
            rewriter.update(node, attrs=node.attrs.without(TURNS_DYNAMIC))
    elif _has_static_inputs(before):
        rewriter.set_attrs(node, **{TURNS_DYNAMIC: True})
        step = rewriter.step_count + rewriter.has_edits
        rewriter.results.setdefault("first_dynamic", {"step": step, "node": node.name})


def _has_static_inputs(node: Node) -> bool:
    if definition_of(node).name == "Data":
        return node.owner is None
    return not any(is_dynamic(edge.port) for edge in node.inputs if edge.source)


def _either(branches: list[Port]) -> Port:
    if branches[0].is_tensor or "element" not in branches[0].attrs:
        return joined(branches)
    return container(common_dtype(branches) or "", _either(list(map(element_of, branches))))


def _size(port: Port) -> int:
    if (count := element_count(port.shape)) is None:
        raise ShapeError(f"a batch's shape must be static, not {shape_text(port.shape)}")
    if count >= 2**63:
        raise ShapeError(f"the size of {shape_text(port.shape)} overflows int64")
    return count
