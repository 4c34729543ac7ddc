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
        if is_wide := _is_wide(node):
            self._fetch_inputs(node, rewriter)
        if is_needed := self.needs_inference(graph[node.id] if is_wide else node, driver):
            if node.subgraphs and driver.after_subgraphs:
                self._take_from_subgraphs(node, driver)
            elif node.subgraphs:
                self._feed_subgraphs(node, driver)
            if self.infer(graph[node.id], driver):
                driver.repass_now(node)
            else:
                for reader in self._tell_readers(graph[node.id], rewriter):
                    driver.repass_now(reader)
        if (is_wide or is_needed) and rewriter.has_edits:
            yield self.commit(node, driver)

    def _tell_readers(self, node: Node, rewriter: Rewriter) -> list[Node]:
        """Copy each output to the inputs that read it. Return the changed readers in order."""
        graph = rewriter.graph
        changes: dict[int, dict[int, Port]] = {}
        for index, port in enumerate(node.outputs):
            for use in graph.uses(Ref(node.id, index)):
                old = graph[use.node].inputs[use.index].port
                if (new := self.copied(port, old)) != old:
                    changes.setdefault(use.node, {})[use.index] = new
        if not changes:
            return []
        readers = [graph[reader] for reader in sorted(changes)]
        for reader in readers:
            if not _is_wide(reader):
                set_input_ports(rewriter, reader, changes[reader.id])
        return readers

    def _fetch_inputs(self, node: Node, rewriter: Rewriter) -> None:
        edges = ((index, edge.source, edge.port) for index, edge in enumerate(node.inputs))
        port_of = rewriter.graph.port
        ports = {index: self.copied(port_of(at), port) for index, at, port in edges if at}
        set_input_ports(rewriter, node, ports)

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


def _is_wide(node: Node) -> bool:
    return len(node.inputs) > WIDE and not node.subgraphs
