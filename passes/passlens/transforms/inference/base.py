"""GE's InferBasePass: copying ports along edges and across subgraph boundaries.

A subclass says what is inferred, what is copied and how branches merge.
"""

from abc import abstractmethod
from collections.abc import Iterator

from msgspec.structs import replace

from passlens.engine import PassError, Rewriter, Step
from passlens.engine.driver import Driver, NodePass
from passlens.ir import Input, Node, Port, Ref
from passlens.transforms.inference import reasons
from passlens.transforms.inference.subgraphs import (
    branch_results,
    holds_functions,
    is_multi_batch,
    subgraph_inputs,
)

WIDE = 100
"""Above this fan-in, a node pulls all its inputs in one step, to avoid O(n^2) copying."""


class InferBase(NodePass):
    """The base of the inference passes. One visit makes at most one step."""

    keeps_edges = True

    def needs_inference(self, node: Node, driver: Driver) -> bool:
        return True

    @abstractmethod
    def infer(self, node: Node, driver: Driver) -> bool:
        """Update the node's outputs. True asks for another visit before its readers are told."""

    @abstractmethod
    def copied(self, source: Port, target: Port) -> Port:
        """Return `target` with what this pass copies along an edge from `source`."""

    @abstractmethod
    def merged(self, parent: Node, index: int, branches: list[Port], driver: Driver) -> Port:
        """Merge what a node's subgraphs return for one of its outputs."""

    @abstractmethod
    def merged_batches(self, parent: Node, index: int, branches: list[Port]) -> Port:
        """Merge them where each subgraph is the model for one batch size."""

    @abstractmethod
    def commit(self, before: Node, driver: Driver) -> Step:
        """Commit the visit's edits. `before` is the node as the visit found it."""

    def argument(self, parent: Node, index: int, data: Node, driver: Driver) -> Port:
        """Return what a subgraph's Data node receives from input `index` of its parent."""
        return parent.inputs[index].port

    def visit(self, node: Node, driver: Driver) -> Iterator[Step]:
        rewriter, graph = driver.rewriter, driver.graph
        current = node if len(node.inputs) <= WIDE else self._fetch_inputs(node, rewriter)
        if self.needs_inference(current, driver):
            if node.subgraphs:
                current = self._cross_boundary(node, driver)
            if self.infer(current, driver):
                driver.repass_now(node)
            else:
                self._tell_readers(graph[node.id], driver)
        elif current is node:
            return
        if rewriter.has_edits:
            yield self.commit(node, driver)

    def _tell_readers(self, node: Node, driver: Driver) -> None:
        """Copy each output to the inputs that read it, and visit the changed readers again."""
        graph, changes = driver.graph, []
        for index, port in enumerate(node.outputs):
            for use in graph.uses(Ref(node.id, index)):
                reader = graph._nodes[use.node]
                old = reader.inputs[use.index].port
                if (new := self.copied(port, old)) != old:
                    changes.append((use, reader, new))
        for use, reader, new in sorted(changes) if len(node.outputs) > 1 else changes:
            if len(reader.inputs) <= WIDE or reader.subgraphs:
                driver.rewriter.set_input(reader, use.index, port=new)
            driver.repass_now(reader)

    def _fetch_inputs(self, node: Node, rewriter: Rewriter) -> Node:
        if node.subgraphs:
            return node
        edges = ((index, edge.source, edge.port) for index, edge in enumerate(node.inputs))
        port_of = rewriter.graph.port
        ports = {index: self.copied(port_of(at), port) for index, at, port in edges if at}
        set_input_ports(rewriter, node, ports)
        return rewriter.graph[node.id]

    def _cross_boundary(self, parent: Node, driver: Driver) -> Node:
        if driver.after_subgraphs:
            self._take_from_subgraphs(parent, driver)
        else:
            self._feed_subgraphs(parent, driver)
        return driver.graph[parent.id]

    def _feed_subgraphs(self, parent: Node, driver: Driver) -> None:
        rewriter = driver.rewriter
        for data, index in subgraph_inputs(rewriter, parent):
            given = self.argument(parent, index, data, driver)
            if data.inputs:
                rewriter.set_input(data, 0, port=self.copied(given, data.inputs[0].port))
            if data.outputs:
                rewriter.set_output(data, 0, self.copied(given, data.outputs[0]))

    def _take_from_subgraphs(self, parent: Node, driver: Driver) -> None:
        outputs = list(parent.outputs)
        for index, branches in enumerate(branch_results(driver.rewriter, parent)):
            if branches and is_multi_batch(parent):
                outputs[index] = self.merged_batches(parent, index, branches)
            elif branches:
                outputs[index] = self.merged(parent, index, branches, driver)
            elif not holds_functions(driver.graph, parent):
                raise PassError(parent, reasons.output_not_fed(node=parent.name, output=index))
        driver.rewriter.update(parent, outputs=outputs)


def set_input_ports(rewriter: Rewriter, node: Node, ports: dict[int, Port]) -> None:
    node = rewriter.graph[node.id]
    inputs = list(node.inputs)
    for index, port in ports.items():
        inputs[index] = Input(inputs[index].source, port)
    rewriter.put(replace(node, inputs=tuple(inputs)))
