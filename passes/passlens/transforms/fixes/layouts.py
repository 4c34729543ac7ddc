"""Other layouts for a tensor's elements: with its axes in another order, or with more of them."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from passlens.engine import Rewriter
from passlens.ir import Graph, Input, Node, Ref, Shape
from passlens.ir.constant import Operand
from passlens.transforms.fixes import edits
from passlens.transforms.support.onnx_nodes import axes_for, perm_of


class Layout(ABC):
    """Maps tensors of one rank to a new layout, and converts them there and back."""

    @property
    @abstractmethod
    def rank(self) -> int:
        """The rank in the old layout."""

    @abstractmethod
    def axis(self, axis: int) -> int:
        """Where an axis of the old layout lies in the new one."""

    @abstractmethod
    def shape(self, shape: Shape) -> Shape: ...

    @abstractmethod
    def weight(self, weight: Operand) -> Operand: ...

    @abstractmethod
    def enter(self, rewriter: Rewriter, reader: Node, edge: Input, avoided: set[int]) -> Input:
        """Convert a tensor to the new layout, without reading from the nodes `avoided`."""

    @abstractmethod
    def leave(self, rewriter: Rewriter, node: Node, edge: Input, uses: list[Ref]) -> None:
        """Give `uses` the old layout of a tensor that `edge` holds in the new one."""


@dataclass(frozen=True)
class Permuted(Layout):
    perm: tuple[int, ...]
    """The Transpose from the new layout to the old one."""

    @property
    def rank(self) -> int:
        return len(self.perm)

    @property
    def inverse(self) -> tuple[int, ...]:
        return tuple(map(self.perm.index, range(self.rank)))

    def axis(self, axis: int) -> int:
        return self.perm[axis]

    def shape(self, shape: Shape) -> Shape:
        return tuple([shape[axis] for axis in self.inverse])

    def weight(self, weight: Operand) -> Operand:
        return edits.transposed_weight(weight, self.inverse)

    def enter(self, rewriter: Rewriter, reader: Node, edge: Input, avoided: set[int]) -> Input:
        assert edge.source is not None
        perm, producer = self.inverse, rewriter.graph[edge.source.node]
        if self.is_transpose(producer) and not _is_from(producer.inputs[0], avoided):
            edge, perm = producer.inputs[0], _composed(perm_of(producer), perm)
        return edits.add_transpose(rewriter, reader, edge, perm)

    def leave(self, rewriter: Rewriter, node: Node, edge: Input, uses: list[Ref]) -> None:
        others = []
        for use in uses:
            if not self.is_transpose(reader := rewriter.graph[use.node]):
                others.append(use)
            elif edits.keeps_order(perm := _composed(self.perm, perm_of(reader))):
                rewriter.bypass(reader, [edge.source])
            else:
                rewriter.update(reader, inputs=[edge], attrs={"perm": perm})
        if others:
            _redirect(rewriter, others, edits.add_transpose(rewriter, node, edge, self.perm))

    def is_transpose(self, node: Node) -> bool:
        return edits.is_op(node, "Transpose") and len(perm_of(node)) == self.rank

    def is_undone_by(self, node: Node) -> bool:
        return self.is_transpose(node) and perm_of(node) == self.inverse

    def is_made_by(self, node: Node) -> bool:
        return self.is_transpose(node) and perm_of(node) == self.perm


@dataclass(frozen=True)
class Widened(Layout):
    """A feature map of rank 4, which has axes of size 1 that the old layout lacks."""

    new_axes: tuple[int, ...]

    @property
    def rank(self) -> int:
        return 4 - len(self.new_axes)

    def axis(self, axis: int) -> int:
        return [each for each in range(4) if each not in self.new_axes][axis]

    def shape(self, shape: Shape) -> Shape:
        return edits.with_unit_axes(shape, self.new_axes)

    def weight(self, weight: Operand) -> Operand:
        return edits.reshaped_weight(weight, self.shape(weight.shape or ()))

    def enter(self, rewriter: Rewriter, reader: Node, edge: Input, avoided: set[int]) -> Input:
        if (wide := self.wide_source(rewriter.graph, edge)) and not _is_from(wide, avoided):
            return wide
        return edits.add_unsqueeze(rewriter, reader, edge, self.new_axes)

    def leave(self, rewriter: Rewriter, node: Node, edge: Input, uses: list[Ref]) -> None:
        graph, others = rewriter.graph, []
        for use in uses:
            if use.node in graph and (reshapes := self.widening(graph, use)):
                rewriter.bypass(reshapes[-1], [edge.source])
                read = [each.source for each in reshapes[-1].inputs]
                edits.remove_dead(rewriter, read, heir=graph[node.id])
            else:
                others.append(use)
        if others := [use for use in others if use.node in graph]:
            inputs, attrs = axes_for(rewriter, node, "Squeeze", self.new_axes)
            shape = [edits.shape_of(edge)[self.axis(axis)] for axis in range(self.rank)]
            narrow = edits.add_op(rewriter, node, "Squeeze", [edge, *inputs], shape, attrs)
            _redirect(rewriter, others, narrow)

    def wide_source(self, graph: Graph, edge: Input) -> Input | None:
        """The tensor in the new layout, if `edge` was only reshaped from it."""
        narrow = edge
        for _ in self.new_axes:
            if not edge.source or not edits.is_op(node := graph[edge.source.node], *edits.RESHAPES):
                return None
            if self._is_wide(edge := node.inputs[0], narrow):
                return edge
        return None

    def widening(self, graph: Graph, use: Ref) -> list[Node]:
        """The reshapes, from `use` on, that only bring a tensor to the new layout."""
        narrow, chain = graph[use.node].inputs[use.index], []
        for _ in self.new_axes:
            if use.index or not edits.is_op(node := graph[use.node], *edits.RESHAPES):
                break
            chain.append(node)
            if self._is_wide(edits.result_of(node), narrow):
                return chain
            if graph.use_count(node.out()) != 1:
                break
            use = graph.uses(node.out())[0]
        return []

    def _is_wide(self, wide: Input, narrow: Input) -> bool:
        # Both have the same elements, which fixes one unknown dim, but not two.
        shape = edits.shape_of(narrow)
        return shape.count(-1) < 2 and wide.port.shape == self.shape(shape)


def _is_from(edge: Input, nodes: set[int]) -> bool:
    return edge.source is not None and edge.source.node in nodes


def _composed(first: tuple[int, ...], second: tuple[int, ...]) -> tuple[int, ...]:
    return tuple([first[axis] for axis in second])


def _redirect(rewriter: Rewriter, uses: list[Ref], edge: Input) -> None:
    for use in uses:
        rewriter.set_input(rewriter.graph[use.node], use.index, edge.source)
