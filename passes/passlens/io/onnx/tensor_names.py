"""Naming a graph's tensors for an ONNX file. The IR names only nodes."""

from collections import defaultdict
from collections.abc import Sequence

from passlens.io.onnx.original import OnnxFile
from passlens.ir import Graph, Node, Ref
from passlens.ir.names import UniqueNames
from passlens.ops.onnx_types import OMITTED


class TensorNames:
    """A tensor keeps its name from the model, and a graph's inputs and outputs always do."""

    def __init__(self, graph: Graph, file: OnnxFile, order: Sequence[Node]) -> None:
        self._graph, self._file = graph, file
        self._names: dict[Ref, str] = {}
        self._in_scope: defaultdict[Ref | None, set[str]] = defaultdict(set)
        self._returned: dict[int, list[str]] = {}
        self._as_read = {node.name: node for node in file.nodes}
        for node in order:
            if node.op == "Data":
                self._give(node, 0, self._inherited(node)[0] if file.as_read(node) else node.name)
        for node in order:
            if node.op == "NetOutput":
                self._name_outputs(node)
        # Of the parts into which a pass split a node, the last one makes the node's tensor.
        for node in reversed(order):
            for index, name in enumerate(self._inherited(node)[: len(node.outputs)]):
                self._give(node, index, name)
        self._unique = UniqueNames()
        of_model = (name for node in file.nodes for name in file.tensor_names(node.id))
        for name in set(of_model).union(*self._in_scope.values()):
            self._unique.claim(name)

    def __getitem__(self, tensor: Ref | None) -> str:
        """The name of a node's output; empty for an input or output that is left out."""
        if tensor is None:
            return ""
        if tensor not in self._names:
            node = self._graph[tensor.node]
            if node.outputs[tensor.index].dtype == OMITTED.dtype:
                return ""
            suffix = f":{tensor.index}" if tensor.index else ""
            self._names[tensor] = self.new(node.name + suffix)
        return self._names[tensor]

    def new(self, wanted: str) -> str:
        """A name that no other tensor has."""
        return self._unique.claim(wanted)

    def returned_by(self, end: Node) -> list[str]:
        """The names of a graph's outputs. One that is not its tensor's name needs an Identity."""
        pairs = zip(self._returned[end.id], end.inputs, strict=True)
        return [name or self[edge.source] for name, edge in pairs]

    def _name_outputs(self, end: Node) -> None:
        given = [*end.attrs.get("names", ()), *[""] * len(end.inputs)]
        names = self._returned[end.id] = []
        for name, edge in zip(given, end.inputs, strict=False):
            if source := edge.source:
                producer = self._graph[source.node]
                is_port_name = name == f"{producer.name}:{source.index}"
                if is_port_name and not self._file.as_read(end):
                    name = ""
                if producer.owner == end.owner:
                    self._give(producer, source.index, name)
            self._in_scope[end.owner].add(name)
            names.append(name)

    def _give(self, node: Node, index: int, name: str) -> None:
        taken = self._in_scope[node.owner]
        if name and name not in taken and node.out(index) not in self._names:
            self._names[node.out(index)] = name
            taken.add(name)

    def _inherited(self, node: Node) -> list[str]:
        """The tensors of the model's node whose result this one gives: the last that it fused."""
        was = self._file.as_read(node)
        if node.original_names and (was is None or was.original_names != node.original_names):
            was = self._as_read.get(node.original_names[-1], was)
        return self._file.tensor_names(was.id) if was and was.outputs else []
