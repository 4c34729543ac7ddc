"""Building a graph from an ONNX model.

A subgraph is named after the attribute that holds it. A call of a function that the model defines
holds the function's body as its one subgraph.
"""

from collections import ChainMap
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from enum import IntEnum, auto
from pathlib import PurePath
from typing import Any

from onnx import AttributeProto, FunctionProto, GraphProto, ModelProto, NodeProto, ValueInfoProto

from passlens import limits
from passlens.errors import ReadError
from passlens.io.onnx.attributes import attribute_value, constant_content, kind_of, source_lines
from passlens.io.onnx.original import OnnxFile, Proto
from passlens.io.onnx.scopes import scope_of
from passlens.io.onnx.weight_files import WeightFiles
from passlens.io.onnx.weights import OnnxWeights, Tensor, text
from passlens.ir import NO_ATTRS, Constant, Graph, Input, Node, Notice, Port, Ref, freeze
from passlens.ir.names import UniqueNames
from passlens.ops.definition import FUNCTION_BODY
from passlens.ops.onnx_types import OMITTED, port_of

STANDARD_DOMAIN = "ai.onnx"
_UNTYPED = Port()
_UNCONNECTED = Input(None, _UNTYPED)


class _Claim(IntEnum):
    """Who keeps a name that several want."""

    GRAPH_INPUT = auto()
    NAMED_NODE = auto()
    UNNAMED_NODE = auto()
    SYNTHETIC = auto()


@dataclass(slots=True)
class _Scope:
    """One graph or function body, while it is being read."""

    owner: Ref | None = None
    depth: int = 0
    prefix: str = ""
    """Keeps the names of two calls of one function apart."""
    arguments: Mapping[str, AttributeProto] = field(default_factory=dict)
    """The attributes of the enclosing function call."""
    tensors: ChainMap[str, Input] = field(default_factory=ChainMap)
    types: dict[str, Port] = field(default_factory=dict)


@dataclass(slots=True)
class _Draft:
    """A node that still has the names of its inputs, and a name that may be taken."""

    node: Node
    proto: Proto
    claim: _Claim
    scope: _Scope
    reads: list[str]
    first_parent_index: int | None = None


def build_graph(model: ModelProto, file_name: str, files: WeightFiles) -> Graph:
    builder = _Builder(model, files)
    builder.add_graph(model.graph, _Scope())
    facts = {
        "opsets": builder.opsets,
        "ir_version": model.ir_version,
        "producer": f"{text(model.producer_name)} {text(model.producer_version)}".strip(),
    }
    name = text(model.graph.name) or PurePath(file_name).stem
    nodes = list(builder.nodes())
    graph = Graph(nodes, name=name, dialect="onnx", attrs=freeze(facts))
    graph.weights = OnnxFile(model, builder.weights, nodes, builder.protos())
    graph.warnings = [*dict.fromkeys(builder.weights.warnings), *builder.warnings]
    return graph


class _Builder:
    def __init__(self, model: ModelProto, files: WeightFiles) -> None:
        self.weights = OnnxWeights(files)
        self.warnings: list[Notice] = []
        self.opsets = {STANDARD_DOMAIN: 1} if not model.opset_import else {}
        for imports in (*[each.opset_import for each in model.functions], model.opset_import):
            for opset in imports:
                self.opsets[text(opset.domain) or STANDARD_DOMAIN] = opset.version
        self._functions = {(f.domain, f.name, f.overload): f for f in model.functions}
        self._drafts: list[_Draft] = []
        self._nodes_left = limits.NODES.value

    def add_graph(
        self, graph: GraphProto, scope: _Scope, first_input: int = 0, first_output: int = 0
    ) -> None:
        """`first_input` and `first_output` are the parent indices of a subgraph's first ones."""
        scope.types = _declared_types([*graph.value_info, *graph.output])
        weights: dict[str, Tensor] = {tensor.name: tensor for tensor in graph.initializer}
        weights |= {tensor.values.name: tensor for tensor in graph.sparse_initializer}
        for index, info in enumerate(graph.input, first_input):
            if info.name not in weights:
                self._add_data(info, index, scope)
        for key, tensor in weights.items():
            constant, port = self.weights.constant(tensor, text(key))
            self._add_synthetic("Const", key, tensor, port, scope, constant=constant)
        for proto in graph.node:
            self._add_node(proto, scope)
        self._add_net_output(graph, [info.name for info in graph.output], scope, first_output)

    def nodes(self) -> Iterator[Node]:
        names = self._unique_names()
        for draft in self._drafts:
            node, inputs = draft.node, tuple(_inputs(draft))
            if (name := names[node.id]) == node.name:
                yield node.replace(inputs=inputs)
            else:
                yield node.replace(inputs=inputs, name=name, original_names=(node.name,))

    def protos(self) -> list[Proto]:
        return [draft.proto for draft in self._drafts]

    def _unique_names(self) -> dict[int, str]:
        unique, names = UniqueNames(draft.node.name for draft in self._drafts), {}
        for draft in sorted(self._drafts, key=lambda draft: draft.claim):
            wanted = draft.node.name
            names[draft.node.id] = name = unique.claim(wanted)
            if name != wanted and draft.claim == _Claim.NAMED_NODE:
                message = f"Two nodes are named {wanted}; the later one is now {name}."
                self.warnings.append(Notice("renamed", message, name))
        return names

    def _add(self, draft: _Draft, tensors: Iterable[str]) -> None:
        node, local = draft.node, draft.scope.tensors.maps[0]
        self._drafts.append(draft)
        for index, tensor in enumerate(tensors):
            if tensor in local:
                message = f"it makes the tensor '{text(tensor)}', which already has a producer"
                raise ReadError(message, node=node.name)
            if tensor:
                local[tensor] = Input(Ref(node.id, index), node.outputs[index])

    def _add_synthetic(
        self, op: str, tensor: str, proto: Proto, port: Port, scope: _Scope, **more: Any
    ) -> None:
        name = scope.prefix + (text(tensor) or op)
        node = Node(
            len(self._drafts), name, op, outputs=(port,), owner=scope.owner, synthetic=True, **more
        )
        is_graph_input = op == "Data" and scope.owner is None
        claim = _Claim.GRAPH_INPUT if is_graph_input else _Claim.SYNTHETIC
        self._add(_Draft(node, proto, claim, scope, []), [tensor])

    def _add_data(self, info: ValueInfoProto, index: int, scope: _Scope) -> None:
        attrs: dict[str, Any] = {"parent_index": index} if scope.owner else {}
        if any(dim_names := [text(dim.dim_param) for dim in info.type.tensor_type.shape.dim]):
            attrs["dim_names"] = dim_names
        self._add_synthetic("Data", info.name, info, port_of(info.type), scope, attrs=freeze(attrs))

    def _add_net_output(
        self, body: Proto, tensors: list[str], scope: _Scope, first_index: int
    ) -> None:
        name = "NetOutput"
        if scope.owner:
            parent = self._drafts[scope.owner.node].node
            name = f"{parent.name}/{parent.subgraphs[scope.owner.index]}/{name}"
        attrs = freeze({"names": [text(tensor) for tensor in tensors]})
        node = Node(len(self._drafts), name, "NetOutput", attrs, owner=scope.owner, synthetic=True)
        first = first_index if scope.owner else None
        self._add(_Draft(node, body, _Claim.SYNTHETIC, scope, tensors, first), [])

    def _add_node(self, proto: NodeProto, scope: _Scope) -> None:
        self._nodes_left -= 1
        if self._nodes_left < 0:
            limits.NODES.check(limits.NODES.value + 1)
        op, made, reads = text(proto.op_type), proto.output[:], proto.input[:]
        name = scope.prefix + text(proto.name or next(filter(None, made), op or "node"))
        if not op:
            raise ReadError("it has no op type", node=name)
        domain = "" if proto.domain == STANDARD_DOMAIN else text(proto.domain)
        attributes = _resolved_attributes(proto, scope)
        subgraphs = _take_subgraphs(attributes) if attributes else {}
        function = self._functions.get((proto.domain, op, proto.overload))
        outputs = [scope.types.get(tensor, _UNTYPED) if tensor else OMITTED for tensor in made]
        constant: Constant | None = None
        if op == "Constant" and not domain and len(attributes) == len(outputs) == 1:
            constant, outputs[0] = constant_content(attributes.popitem()[1], self.weights, name)
        attrs = {key: attribute_value(each, self.weights, name) for key, each in attributes.items()}
        node = Node(
            len(self._drafts),
            name,
            op,
            freeze(attrs) if attrs else NO_ATTRS,
            outputs=tuple(outputs),
            subgraphs=(FUNCTION_BODY,) if function else tuple(subgraphs),
            owner=scope.owner,
            constant=constant,
            domain=domain,
            scope=scope_of(proto, name),
            source_lines=source_lines(proto),
        )
        # A subgraph's inputs refer to those of its node by position, even to one that is left out.
        while reads and not reads[-1] and not subgraphs:
            reads.pop()
        claim = _Claim.NAMED_NODE if proto.name else _Claim.UNNAMED_NODE
        self._add(_Draft(node, proto, claim, scope, reads), made)
        if node.subgraphs:
            limits.SUBGRAPH_DEPTH.check(scope.depth + 1, node=name)
        if function:
            self._add_call(node, reads, function, _resolved_attributes(proto, scope), scope)
        elif subgraphs:
            self._add_subgraphs(node, subgraphs.values(), scope)

    def _add_subgraphs(self, node: Node, graphs: Iterable[GraphProto], outer: _Scope) -> None:
        # The first Scan takes sequence lengths that its body does not see, and the first output
        # of a Loop's body is its condition.
        first_input = int(node.op == "Scan" and self.opsets.get(STANDARD_DOMAIN, 1) < 9)
        first_output = -1 if node.op == "Loop" else 0
        for index, graph in enumerate(graphs):
            owner, tensors = Ref(node.id, index), outer.tensors.new_child()
            scope = _Scope(owner, outer.depth + 1, outer.prefix, outer.arguments, tensors)
            self.add_graph(graph, scope, first_input, first_output)

    def _add_call(
        self,
        node: Node,
        reads: list[str],
        function: FunctionProto,
        attributes: dict[str, AttributeProto],
        outer: _Scope,
    ) -> None:
        arguments = {text(each.name): each for each in function.attribute_proto} | attributes
        scope = _Scope(Ref(node.id, 0), outer.depth + 1, f"{node.name}/", arguments)
        scope.types = _declared_types(function.value_info)
        for index, tensor in enumerate(function.input):
            if index < len(reads) and reads[index]:
                attrs = freeze({"parent_index": index})
                info = ValueInfoProto(name=tensor)
                self._add_synthetic("Data", tensor, info, _UNTYPED, scope, attrs=attrs)
            else:
                scope.tensors[tensor] = _UNCONNECTED
        for proto in function.node:
            self._add_node(proto, scope)
        self._add_net_output(function, function.output[: len(node.outputs)], scope, 0)


def _declared_types(infos: Iterable[ValueInfoProto]) -> dict[str, Port]:
    ports = ((info.name, port_of(info.type)) for info in infos)
    return {name: port for name, port in ports if port != _UNTYPED}


def _resolved_attributes(proto: NodeProto, scope: _Scope) -> dict[str, AttributeProto]:
    """By name. Inside a function, one may refer to an attribute of the call."""
    attributes = {}
    for attribute in proto.attribute:
        reference = attribute.ref_attr_name
        if (given := scope.arguments.get(text(reference)) if reference else attribute) is not None:
            attributes[text(attribute.name)] = given
    return attributes


def _take_subgraphs(attributes: dict[str, AttributeProto]) -> dict[str, GraphProto]:
    graphs = {}
    for name, attribute in list(attributes.items()):
        if (kind := kind_of(attribute)) == AttributeProto.GRAPH:
            graphs[name] = attributes.pop(name).g
        elif kind == AttributeProto.GRAPHS:
            graphs |= {f"{name}_{i}": each for i, each in enumerate(attributes.pop(name).graphs)}
    return dict(sorted(graphs.items(), key=lambda item: item[0] != "then_branch"))


def _inputs(draft: _Draft) -> Iterator[Input]:
    tensors, first = draft.scope.tensors, draft.first_parent_index
    local = tensors.maps[0]
    for position, tensor in enumerate(draft.reads):
        try:
            edge = (local.get(tensor) or tensors[tensor]) if tensor else _UNCONNECTED
        except KeyError:
            message = f"it reads '{text(tensor)}', but no node, input or initializer makes that"
            raise ReadError(message, node=draft.node.name) from None
        if first is not None and first + position >= 0:
            attrs = edge.port.attrs.updated({"parent_index": first + position})
            edge = Input(edge.source, edge.port.replace(attrs=attrs))
        yield edge
