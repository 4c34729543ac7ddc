"""Regions: connected nodes that move to another layout together, converting at their boundary."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from passlens.engine import Rewriter
from passlens.ir import Graph, Input, Node, Ref
from passlens.ir.order import execution_order
from passlens.ir.shapes import element_count
from passlens.ops.onnx_types import tensor_port
from passlens.transforms.fixes import edits
from passlens.transforms.fixes.layouts import Layout
from passlens.transforms.fixes.movable_ops import data_inputs, moved_arguments

Adapter = Callable[[Rewriter, Node], dict[str, Any] | None]
"""Gives the new `op`, `inputs` and `attrs` of a node that is a fix's own business, or None."""


def reached_from(graph: Graph, seeds: Iterable[Node], joins: Callable[[Node], bool]) -> set[int]:
    """The seeds, and the nodes that `joins` accepts and that read one of them as data."""
    pending = list(seeds)
    found = {node.id for node in pending}
    for node in pending:
        for _, use in _uses(graph, node):
            reader = graph[use.node]
            if reader.id not in found and use.index in data_inputs(reader) and joins(reader):
                found.add(reader.id)
                pending.append(reader)
    return found


def connected_parts(graph: Graph, members: set[int]) -> list[list[int]]:
    """Split nodes into the parts that edges connect, each in execution order."""
    order = [key for key in execution_order(graph) if key in members] if members else []
    part_of: dict[int, int] = {}
    for first in order:
        pending = [first]
        for key in pending:
            if key in members and key not in part_of:
                part_of[key] = first
                pending += [edge.source.node for edge in graph[key].inputs if edge.source]
                pending += [reader.id for reader in graph.consumers(graph[key])]
    parts: dict[int, list[int]] = {}
    for key in order:
        parts.setdefault(part_of[key], []).append(key)
    return list(parts.values())


class Region:
    """`nodes` are in execution order."""

    def __init__(self, graph: Graph, nodes: Iterable[Node], layout: Layout) -> None:
        self.graph, self.nodes, self.layout = graph, list(nodes), layout
        self._ids = {node.id for node in self.nodes}

    def entries(self) -> dict[Ref, Input]:
        """The tensors from outside that must be converted on each run."""
        edges = (node.inputs[index] for node in self.nodes for index in data_inputs(node))
        return {
            edge.source: edge
            for edge in edges
            if edge.source and edge.source.node not in self._ids
            if not self._is_scalar(edge) and not edits.weight_of(self.graph, edge)
        }

    def exits(self) -> dict[Ref, list[Ref]]:
        """The results that are read in the old layout, each with those uses."""
        exits: dict[Ref, list[Ref]] = {}
        for node in self.nodes:
            for output, use in _uses(self.graph, node):
                if use.node not in self._ids or use.index not in data_inputs(self.graph[use.node]):
                    exits.setdefault(output, []).append(use)
        return exits

    def move(self, rewriter: Rewriter, adapt: Adapter = lambda rewriter, node: None) -> None:
        graph, entered = self.graph, dict[Ref | None, Input]()
        former = [edge.source for node in self.nodes for edge in node.inputs]
        for node in self.nodes:
            if (fields := adapt(rewriter, node)) is None:
                inputs, attrs = moved_arguments(rewriter, node, self.layout)
                fields = {"inputs": inputs, "attrs": attrs}
            inputs = list(fields["inputs"])
            for index in data_inputs(node):
                if (source := inputs[index].source) and source.node in self._ids:
                    inputs[index] = Input(source, graph.port(source))
                    continue
                if source not in entered:
                    entered[source] = self._enter(rewriter, node, inputs[index])
                inputs[index] = entered[source]
            ports = [tensor_port(x.dtype, self.layout.shape(x.shape or ())) for x in node.outputs]
            rewriter.update(node, **fields | {"inputs": inputs, "outputs": ports})
        for output, uses in self.exits().items():
            # What only gave its shape to a Reshape has gone with that Reshape.
            if output.node in graph:
                edge = Input(output, graph.port(output))
                self.layout.leave(rewriter, graph[output.node], edge, uses)
        edits.remove_dead(rewriter, former, heir=self.nodes[0])

    def _enter(self, rewriter: Rewriter, reader: Node, edge: Input) -> Input:
        missing = tuple(range(self.layout.rank - len(shape := edits.shape_of(edge))))
        if self._is_scalar(edge):
            return edge
        if weight := edits.weight_of(self.graph, edge):
            weight = edits.reshaped_weight(weight, edits.with_unit_axes(shape, missing))
            return edits.add_weight(rewriter, reader, "operand", self.layout.weight(weight))
        edge = edits.add_unsqueeze(rewriter, reader, edge, missing)
        # A tensor may leave the region and come back. Its producer here has the new layout.
        return self.layout.enter(rewriter, reader, edge, avoided=self._ids)

    def _is_scalar(self, edge: Input) -> bool:
        return element_count(edge.port.shape) == 1 and len(edits.shape_of(edge)) < self.layout.rank


def _uses(graph: Graph, node: Node) -> Iterator[tuple[Ref, Ref]]:
    outputs = map(node.out, range(len(node.outputs)))
    return ((output, use) for output in outputs for use in graph.uses(output))
