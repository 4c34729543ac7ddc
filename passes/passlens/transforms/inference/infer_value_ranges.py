"""infer-value-ranges, after GE's InferValueRangePass."""

from itertools import product

from msgspec.structs import replace

from passlens.engine import PassError, Role, Step, register
from passlens.engine.driver import Driver
from passlens.ir import Graph, Node, Port, Ref
from passlens.ir.dtypes import is_integer
from passlens.ir.port import Ranges
from passlens.ir.shapes import element_count, has_rank
from passlens.ops import OpDef, definition_of
from passlens.ops.inference import infer, rule_for
from passlens.ops.shape_rules.creation import shape_window
from passlens.ops.shape_rules.plumbing import UNBOUNDED, dim_ranges
from passlens.ops.site import ShapeError, Site, Values
from passlens.ops.values import evaluate, is_carried
from passlens.transforms.inference import reasons
from passlens.transforms.inference.base import InferBase
from passlens.transforms.inference.ports import is_dynamic
from passlens.transforms.inference.run_state import repeats
from passlens.transforms.inference.sites import site_of

_MAX_OPERANDS = 4
"""The limit for an arithmetic op, which is run on every combination of its operands' bounds."""


@register
class InferValueRanges(InferBase):
    """Bound each element of the shapes that a model computes from inputs of dynamic shape."""

    name = "infer-value-ranges"
    roles = (Role.NEEDS_SOURCE_OPS,)

    def needs_inference(self, node: Node, driver: Driver) -> bool:
        graph, definition = driver.graph, definition_of(node)
        if node.subgraphs:
            # What holds for a loop's first iteration need not hold for the next.
            return not repeats(graph, node) and _has_ranges_at_boundary(graph, node)
        for port in node.outputs:
            if port.value_range:
                return True
        if not node.inputs:
            return False
        if definition.base == "Shape":
            return is_dynamic(node.inputs[0].port)
        return _propagates_bounds(definition) and _has_bounded_inputs(graph, node)

    def infer(self, node: Node, driver: Driver) -> bool:
        if node.outputs and (ranges := _ranges(driver.graph, node)):
            driver.rewriter.set_output(node, 0, node.outputs[0].replace(value_range=ranges))
        return False

    def copied(self, source: Port, target: Port) -> Port:
        return target.replace(value_range=source.value_range)

    def merged(self, parent: Node, index: int, branches: list[Port], driver: Driver) -> Port:
        """Keep the ranges on which all branches agree. As in GE, the others become unbounded."""
        ranges = [port.value_range or () for port in branches]
        if len({len(each) for each in ranges}) > 1:
            return parent.outputs[index]
        columns = zip(*ranges, strict=True)
        merged = tuple([pairs[0] if len(set(pairs)) == 1 else UNBOUNDED for pairs in columns])
        return parent.outputs[index].replace(value_range=merged or None)

    def merged_batches(self, parent: Node, index: int, branches: list[Port]) -> Port:
        raise PassError(parent, reasons.multi_batch_ranges(node=parent.name))

    def commit(self, before: Node, driver: Driver) -> Step:
        node = driver.graph[before.id]
        was, now = ([port.value_range for port in each.outputs] for each in (before, node))
        inputs = [edge.port.value_range for edge in node.inputs]
        visit = reasons.Visit(node=node.name, op=node.op, inputs=inputs, before=was, after=now)
        if node.subgraphs and not driver.after_subgraphs:
            why = reasons.entered_subgraphs(of_ranges=True, **visit)
        elif was == now or not any(now):
            why = reasons.handed_on(of_ranges=True, **visit)
        else:
            why = reasons.value_range(**visit)
        return driver.rewriter.commit(node, why)


def _propagates_bounds(definition: OpDef) -> bool:
    return not definition.traits.isdisjoint(("monotonic", "moves-elements"))


def _has_ranges_at_boundary(graph: Graph, parent: Node) -> bool:
    slots = (Ref(parent.id, index) for index in range(len(parent.subgraphs)))
    members = (member for slot in slots for member in graph.members(slot))
    ends = [member for member in members if definition_of(member).name == "NetOutput"]
    return any(edge.port.value_range for node in (parent, *ends) for edge in node.inputs)


def _has_bounded_inputs(graph: Graph, node: Node) -> bool:
    """Whether every input is a constant or has a value range."""
    for edge in node.inputs:
        if edge.source and not (edge.port.value_range or graph[edge.source.node].constant):
            return False
    return any(edge.source for edge in node.inputs)


def _ranges(graph: Graph, node: Node) -> Ranges | None:
    """Compute the value ranges of the first output; None if they cannot be told."""
    definition, rule = definition_of(node), rule_for(graph, node)
    if rule is None or not (definition.base == "Shape" or _propagates_bounds(definition)):
        return None
    _, site = site_of(graph, node)
    if definition.base == "Shape":
        port = site.inputs[0] if site.inputs else None
        return dim_ranges(port)[shape_window(site)] if port and has_rank(port.shape) else None
    try:
        output = (*infer(rule, definition, site).ports, node.outputs[0])[0]
    except ShapeError:
        return None
    if not is_integer(output.dtype) or not is_carried(output):
        return None
    return _from_kernel(definition, site, output) if _has_bounded_inputs(graph, node) else None


def _from_kernel(definition: OpDef, site: Site, output: Port) -> Ranges | None:
    """Run the op on its inputs' bounds."""
    ranged = {
        at: port.value_range for at, port in enumerate(site.inputs) if port and port.value_range
    }
    bounds = {bound for ranges in ranged.values() for pair in ranges for bound in pair}
    if -1 in bounds:
        return None if 0 in bounds else (UNBOUNDED,) * (element_count(output.shape) or 0)
    if not _is_monotonic(definition, ranged):
        return None
    results: list[Values] = []
    for corner in _corners(definition, len(ranged)):
        values = list(site.values)
        for (at, ranges), side in zip(ranged.items(), corner, strict=True):
            values[at] = tuple([pair[side] for pair in ranges])
        result = evaluate(definition, replace(site, values=tuple(values)), output)
        if result is None or None in result:
            return None
        results.append(result)
    return tuple([(min(column), max(column)) for column in zip(*results, strict=True)])


def _corners(definition: OpDef, operands: int) -> list[tuple[int, ...]]:
    """List the mixes of low and high bounds to try. GE tries two, too few for Sub and Div."""
    if "monotonic" in definition.traits:
        return list(product((0, 1), repeat=operands))
    return [(0,) * operands, (1,) * operands]


def _is_monotonic(definition: OpDef, ranged: dict[int, Ranges]) -> bool:
    """Whether bounds give bounds: not if an index is uncertain or a divisor may cross zero."""
    if definition.base in ("RealDiv", "FloorDiv"):
        return all(low * high > 0 for low, high in ranged.get(1, ()))
    if "monotonic" in definition.traits:
        return len(ranged) <= _MAX_OPERANDS
    if "reads-tuple" in definition.traits:
        return True
    indices = [each for at, each in ranged.items() if at]
    return all(low == high for ranges in indices for low, high in ranges)
