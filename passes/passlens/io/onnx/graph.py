"""Building a graph from an ONNX model.

A subgraph is named after the attribute that holds it. A call of a function that the model defines
holds the function's body as its one subgraph.
"""

import sys
from collections.abc import Iterable
from pathlib import PurePath
from typing import Any

from onnx import AttributeProto, FunctionProto, GraphProto, ModelProto, NodeProto, ValueInfoProto

from passlens import limits
from passlens.errors import ReadError
from passlens.io.onnx.attributes import attribute_value, constant_content, kind_of, source_lines
from passlens.io.onnx.drafts import UNCONNECTED, UNTYPED, Claim, Draft, Drafts, Scope
from passlens.io.onnx.original import OnnxFile, Proto
from passlens.io.onnx.scopes import scope_of
from passlens.io.onnx.weight_files import WeightFiles
from passlens.io.onnx.weights import OnnxWeights, Tensor, text
from passlens.ir import NO_ATTRS, Attrs, Constant, Graph, Node, Port, Ref, freeze
from passlens.ops.definition import FUNCTION_BODY
from passlens.ops.onnx_types import OMITTED, port_of

STANDARD_DOMAIN = "ai.onnx"


def build_graph(model: ModelProto, file_name: str, files: WeightFiles) -> Graph:
    """Build a graph that is well formed and within the limits, or raise `ReadError`."""
    builder = _Builder(model, files)
    builder.add_graph(model.graph, Scope())
    facts = {
        "opsets": builder.opsets,
        "ir_version": model.ir_version,
        "producer": f"{text(model.producer_name)} {text(model.producer_version)}".strip(),
    }
    name = text(model.graph.name) or PurePath(file_name).stem
    nodes = builder.drafts.finish()
    graph = Graph(nodes, name=name, dialect="onnx", attrs=freeze(facts))
    graph.weights = OnnxFile(model, builder.weights, nodes, [each.proto for each in builder.drafts])
    graph.warnings = [*dict.fromkeys(builder.weights.warnings), *builder.drafts.warnings]
    return graph


class _Builder:
    def __init__(self, model: ModelProto, files: WeightFiles) -> None:
        self.weights = OnnxWeights(files)
        self.drafts = Drafts()
        self.opsets = {STANDARD_DOMAIN: 1} if not model.opset_import else {}
        for imports in (*[each.opset_import for each in model.functions], model.opset_import):
            for opset in imports:
                self.opsets[text(opset.domain) or STANDARD_DOMAIN] = opset.version
        self._functions = {(f.domain, f.name, f.overload): f for f in model.functions}
        self._nodes_left = limits.NODES.value

    def add_graph(
        self, graph: GraphProto, scope: Scope, first_input: int = 0, first_output: int = 0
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
            self._add_synthetic("Const", key, tensor, port, scope, NO_ATTRS, constant)
        for proto in graph.node:
            self._add_node(proto, scope)
        self._add_net_output(graph, [info.name for info in graph.output], scope, first_output)

    def _add_synthetic(
        self,
        op: str,
        tensor: str,
        proto: Proto,
        port: Port,
        scope: Scope,
        attrs: Attrs,
        constant: Constant | None = None,
    ) -> None:
        node = Node(
            len(self.drafts),
            scope.prefix + (text(tensor) or op),
            op,
            attrs,
            outputs=(port,),
            owner=scope.owner,
            constant=constant,
            synthetic=True,
        )
        claim = Claim.GRAPH_INPUT if op == "Data" and scope.owner is None else Claim.SYNTHETIC
        self.drafts.add(Draft(node, proto, claim, scope, []), [tensor])

    def _add_data(self, info: ValueInfoProto, index: int, scope: Scope) -> None:
        attrs: dict[str, Any] = {"parent_index": index} if scope.owner else {}
        if any(dim_names := [text(dim.dim_param) for dim in info.type.tensor_type.shape.dim]):
            attrs["dim_names"] = dim_names
        self._add_synthetic("Data", info.name, info, port_of(info.type), scope, freeze(attrs))

    def _add_net_output(
        self, body: Proto, tensors: list[str], scope: Scope, first_index: int
    ) -> None:
        name = "NetOutput"
        if scope.owner:
            parent = self.drafts[scope.owner.node].node
            name = f"{parent.name}/{parent.subgraphs[scope.owner.index]}/{name}"
        attrs = freeze({"names": [text(tensor) for tensor in tensors]})
        node = Node(len(self.drafts), name, "NetOutput", attrs, owner=scope.owner, synthetic=True)
        first = first_index if scope.owner else None
        self.drafts.add(Draft(node, body, Claim.SYNTHETIC, scope, tensors, first), [])

    def _add_node(self, proto: NodeProto, scope: Scope) -> None:
        self._nodes_left -= 1
        if self._nodes_left < 0:
            limits.NODES.check(limits.NODES.value + 1)
        op, made, reads = text(proto.op_type), proto.output[:], proto.input[:]
        own_name, domain = proto.name, proto.domain
        name = scope.prefix + text(own_name or next(filter(None, made), op or "node"))
        if not op:
            raise ReadError("it has no op type", node=name)
        function = self._functions.get((domain, op, proto.overload)) if self._functions else None
        domain = text(domain) if domain and domain != STANDARD_DOMAIN else ""
        outputs = [scope.types.get(tensor, UNTYPED) if tensor else OMITTED for tensor in made]
        attrs, subgraphs, constant = NO_ATTRS, {}, None
        if proto.attribute:
            attributes = _resolved_attributes(proto, scope)
            subgraphs = _take_subgraphs(attributes)
            if op == "Constant" and not domain and len(attributes) == len(outputs) == 1:
                constant, outputs[0] = constant_content(attributes.popitem()[1], self.weights, name)
            attrs = self._attrs(attributes, name)
        node = Node(
            len(self.drafts),
            name,
            sys.intern(op),
            attrs,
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
        claim = Claim.NAMED_NODE if own_name else Claim.UNNAMED_NODE
        self.drafts.add(Draft(node, proto, claim, scope, reads), made)
        if node.subgraphs:
            limits.SUBGRAPH_DEPTH.check(scope.depth + 1, node=name)
        if function:
            self._add_call(node, reads, function, _resolved_attributes(proto, scope), scope)
        elif subgraphs:
            self._add_subgraphs(node, subgraphs.values(), scope)

    def _attrs(self, attributes: dict[str, AttributeProto], node: str) -> Attrs:
        values = {
            key: freeze(attribute_value(attribute, self.weights, node))
            for key, attribute in attributes.items()
        }
        return Attrs(values) or NO_ATTRS

    def _add_subgraphs(self, node: Node, graphs: Iterable[GraphProto], outer: Scope) -> None:
        # The first Scan takes sequence lengths that its body does not see, and the first output
        # of a Loop's body is its condition.
        first_input = int(node.op == "Scan" and self.opsets.get(STANDARD_DOMAIN, 1) < 9)
        first_output = -1 if node.op == "Loop" else 0
        for index, graph in enumerate(graphs):
            owner, tensors = Ref(node.id, index), outer.tensors.new_child()
            scope = Scope(owner, outer.depth + 1, outer.prefix, outer.arguments, tensors)
            self.add_graph(graph, scope, first_input, first_output)

    def _add_call(
        self,
        node: Node,
        reads: list[str],
        function: FunctionProto,
        attributes: dict[str, AttributeProto],
        outer: Scope,
    ) -> None:
        arguments = {text(each.name): each for each in function.attribute_proto} | attributes
        scope = Scope(Ref(node.id, 0), outer.depth + 1, f"{node.name}/", arguments)
        scope.types = _declared_types(function.value_info)
        for index, tensor in enumerate(function.input):
            if index < len(reads) and reads[index]:
                attrs = freeze({"parent_index": index})
                info = ValueInfoProto(name=tensor)
                self._add_synthetic("Data", tensor, info, UNTYPED, scope, attrs)
            else:
                scope.tensors[tensor] = UNCONNECTED
        for proto in function.node:
            self._add_node(proto, scope)
        self._add_net_output(function, function.output[: len(node.outputs)], scope, 0)


def _declared_types(infos: Iterable[ValueInfoProto]) -> dict[str, Port]:
    ports = ((info.name, port_of(info.type)) for info in infos)
    return {name: port for name, port in ports if port != UNTYPED}


def _resolved_attributes(proto: NodeProto, scope: Scope) -> dict[str, AttributeProto]:
    """By name. Inside a function, one may refer to an attribute of the call."""
    attributes = {}
    for attribute in proto.attribute[:]:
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
    return graphs and dict(sorted(graphs.items(), key=lambda item: item[0] != "then_branch"))
