"""The nodes of an ONNX model while it is being read: before they have edges and unique names."""

from collections import ChainMap
from collections.abc import Iterable, Iterator, Mapping
from enum import IntEnum, auto

from msgspec import Struct, field
from msgspec.structs import replace
from onnx import AttributeProto

from passlens import limits
from passlens.errors import ReadError
from passlens.io.onnx.original import Proto
from passlens.io.onnx.weights import text
from passlens.ir import Input, Node, Notice, Port, Ref
from passlens.ir.names import UniqueNames

UNTYPED = Port()
UNCONNECTED = Input(None, UNTYPED)


class Claim(IntEnum):
    """Who keeps a name that several want."""

    GRAPH_INPUT = auto()
    NAMED_NODE = auto()
    UNNAMED_NODE = auto()
    SYNTHETIC = auto()


class Scope(Struct):
    """One graph or function body."""

    owner: Ref | None = None
    depth: int = 0
    prefix: str = ""
    """Keeps the names of two calls of one function apart."""
    arguments: Mapping[str, AttributeProto] = {}
    """The attributes of the enclosing function call."""
    tensors: ChainMap[str, Input] = field(default_factory=ChainMap)
    types: dict[str, Port] = {}


class Draft(Struct, gc=False):
    """A node that still has the names of its inputs, and a name that may be taken."""

    node: Node
    proto: Proto
    claim: Claim
    scope: Scope
    reads: list[str]
    first_parent_index: int | None = None


class Drafts(list[Draft]):
    """The drafts of a model, by node id. The nodes made of them need no further check."""

    def __init__(self) -> None:
        self.warnings: list[Notice] = []
        self._max_rank, self._max_outputs = limits.RANK.value, limits.PORTS.value

    def add(self, draft: Draft, tensors: Iterable[str]) -> None:
        """Add a draft, as the producer of `tensors` in its scope."""
        node, local = draft.node, draft.scope.tensors.maps[0]
        self.append(draft)
        if len(node.outputs) > self._max_outputs:
            limits.PORTS.check(len(node.outputs), node=node.name)
        for index, tensor in enumerate(tensors):
            if tensor in local:
                message = f"it makes the tensor '{text(tensor)}', which already has a producer"
                raise ReadError(message, node=node.name)
            port = node.outputs[index]
            if port.shape and len(port.shape) > self._max_rank:
                limits.RANK.check(len(port.shape), node=node.name)
            if tensor:
                local[tensor] = Input(Ref(node.id, index), port)

    def finish(self) -> list[Node]:
        nodes = [
            replace(draft.node, inputs=_inputs(draft)) if draft.reads else draft.node
            for draft in self
        ]
        for node_id, name in self._new_names():
            node = nodes[node_id]
            nodes[node_id] = node.replace(name=name, original_names=(node.name,))
        return nodes

    def _new_names(self) -> Iterator[tuple[int, str]]:
        """Yield the id and new name of each node that loses its name to another."""
        names = {draft.node.name for draft in self}
        if len(names) == len(self):
            return
        unique = UniqueNames(names)
        for draft in sorted(self, key=lambda draft: draft.claim):
            wanted = draft.node.name
            if (name := unique.claim(wanted)) == wanted:
                continue
            if draft.claim == Claim.NAMED_NODE:
                message = f"Two nodes are named {wanted}; the later one is now {name}."
                self.warnings.append(Notice("renamed", message, name))
            yield draft.node.id, name


def _inputs(draft: Draft) -> tuple[Input, ...]:
    tensors, first = draft.scope.tensors, draft.first_parent_index
    local = tensors.maps[0]
    edges = []
    for tensor in draft.reads:
        try:
            edges.append((local.get(tensor) or tensors[tensor]) if tensor else UNCONNECTED)
        except KeyError:
            message = f"it reads '{text(tensor)}', but no node, input or initializer makes that"
            raise ReadError(message, node=draft.node.name) from None
    return tuple(edges if first is None else _with_parent_indices(edges, first))


def _with_parent_indices(edges: list[Input], first: int) -> Iterator[Input]:
    for index, edge in enumerate(edges, first):
        attrs = edge.port.attrs.updated({"parent_index": index})
        yield edge if index < 0 else Input(edge.source, edge.port.replace(attrs=attrs))
