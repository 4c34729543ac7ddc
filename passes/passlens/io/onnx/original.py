"""The model that a graph was read from.

The IR holds what passes need. Tensor names, symbolic dims, metadata and the exact bytes of weights
stay in the model, where the writer finds them by node id.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

from onnx import FunctionProto, GraphProto, ModelProto, NodeProto, SparseTensorProto, ValueInfoProto

from passlens.io.onnx.weight_files import WeightFiles
from passlens.io.onnx.weights import OnnxWeights, Tensor, text
from passlens.io.weights_on_demand import WeightsOnDemand
from passlens.ir import Graph, Node
from passlens.ir.added_weights import AddedWeights
from passlens.ir.constant import Array

Proto = NodeProto | ValueInfoProto | Tensor | GraphProto | FunctionProto
"""What a node was read from. For a NetOutput, it is the graph or function that the node ends."""

P = TypeVar("P")


@dataclass(frozen=True, eq=False)
class OnnxFile:
    """The `WeightSource` of an ONNX graph."""

    model: ModelProto
    weights: OnnxWeights
    nodes: Sequence[Node] = ()
    """As they were read, by id."""
    protos: Sequence[Proto] = ()

    def load(self, key: str) -> Array | None:
        return self.weights.load(key)

    def as_read(self, node: Node) -> Node | None:
        """The node before any pass; None if a pass added it."""
        return self.nodes[node.id] if node.id < len(self.nodes) else None

    def proto(self, node: Node, kind: type[P]) -> P | None:
        """What the node was read from, if that is of this kind."""
        proto = self.protos[node.id] if self.as_read(node) else None
        return proto if isinstance(proto, kind) else None

    def tensor_names(self, node_id: int) -> list[str]:
        """The names that the model gives to a node's outputs."""
        proto = self.protos[node_id]
        if isinstance(proto, NodeProto):
            return [text(name) for name in proto.output]
        return [text(proto.values.name if isinstance(proto, SparseTensorProto) else proto.name)]


def file_of(graph: Graph) -> OnnxFile:
    """The model behind a graph. It is empty for a graph that was read from JSON or text."""
    source = graph.weights
    while isinstance(source, AddedWeights | WeightsOnDemand):
        source = source.source
    return (
        source
        if isinstance(source, OnnxFile)
        else OnnxFile(ModelProto(), OnnxWeights(WeightFiles()))
    )
