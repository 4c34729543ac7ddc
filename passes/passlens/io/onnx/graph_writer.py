"""Writing a graph's nodes, subgraphs and functions into an ONNX model."""

from collections import defaultdict
from collections.abc import Sequence

from google.protobuf.message import Message
from onnx import (
    AttributeProto,
    FunctionProto,
    GraphProto,
    ModelProto,
    NodeProto,
    SparseTensorProto,
    TensorProto,
    ValueInfoProto,
    helper,
)

from passlens.errors import UsageError
from passlens.io.onnx.attribute_writer import attribute_kinds, attribute_proto
from passlens.io.onnx.attributes import kind_of
from passlens.io.onnx.changes import has_moved_axes, has_new_input_shapes, is_call_as_read
from passlens.io.onnx.constant_writer import Body, ConstantWriter
from passlens.io.onnx.graph import STANDARD_DOMAIN
from passlens.io.onnx.original import OnnxFile
from passlens.io.onnx.tensor_names import TensorNames
from passlens.io.onnx.tensor_writer import TensorWriter
from passlens.io.onnx.type_writer import value_info
from passlens.io.onnx.weights import text
from passlens.ir import Graph, Node, Port, Ref
from passlens.ir.names import UniqueNames
from passlens.ir.order import execution_order
from passlens.ir.shapes import is_static
from passlens.ops.definition import FUNCTION_BODY
from passlens.ops.onnx_forms import standard_nodes
from passlens.ops.onnx_types import CODES

_GRAPH_CONTENT = ("node", "initializer", "sparse_initializer", "input", "output", "value_info")
_NODE_CONTENT = ("op_type", "input", "output", "attribute")
_PLAIN_KINDS = (
    AttributeProto.INT,
    AttributeProto.INTS,
    AttributeProto.FLOAT,
    AttributeProto.STRING,
)
_GRAPH_KINDS = (AttributeProto.GRAPH, AttributeProto.GRAPHS)


class GraphWriter:
    """What no pass changed is copied from the model that was read."""

    def __init__(
        self, graph: Graph, file: OnnxFile, model: ModelProto, tensors: TensorWriter
    ) -> None:
        self._graph, self._file, self._model, self._tensors = graph, file, model, tensors
        order = list(graph.current(execution_order(graph)))
        self._names = TensorNames(graph, file, order)
        self._members: defaultdict[Ref | None, list[Node]] = defaultdict(list)
        for node in order:
            self._members[node.owner].append(node)
        self._ends = {node.owner: node.id for node in file.nodes if node.op == "NetOutput"}
        self._opsets = {
            text(each.domain) or STANDARD_DOMAIN: each.version for each in model.opset_import
        }
        self._function_names = UniqueNames()
        for function in file.model.functions:
            self._function_names.claim(function.name)
        self._has_new_shapes = has_new_input_shapes(graph, file)
        self._has_moved_axes = has_moved_axes(graph, file)

    def write_graph(self, body: GraphProto, owner: Ref | None, name: str) -> None:
        was = self._body_as_read(owner)
        was = was if isinstance(was, GraphProto) else GraphProto()
        copy_fields(was, body, but=_GRAPH_CONTENT)
        body.name = body.name or name
        constants = self._write_nodes(body, owner)
        ports = {
            self._names[node.out(index)]: port
            for node in self._members[owner]
            for index, port in enumerate(node.outputs)
        }
        self._write_inputs(body, owner, was, ports)
        constants.declare_as_inputs()
        declared = {text(info.name): info for info in (*was.value_info, *was.output)}
        for output, port in self._write_outputs(body, owner):
            body.output.append(self._info(output, port, declared.get(output)))
        for info in was.value_info:
            if (tensor := text(info.name)) in ports:
                is_outdated = self._has_moved_axes and not is_static(ports[tensor].shape)
                if not is_outdated:
                    body.value_info.append(self._info(tensor, ports[tensor], info))

    def _body_as_read(self, owner: Ref | None) -> object:
        return self._file.protos[self._ends[owner]] if owner in self._ends else None

    def _info(self, name: str, port: Port, declared: ValueInfoProto | None) -> ValueInfoProto:
        return value_info(name, port, declared, sets_dims=self._has_new_shapes)

    def _inputs(self, owner: Ref | None) -> list[Node]:
        inputs = [node for node in self._members[owner] if node.op == "Data"]
        return sorted(inputs, key=lambda node: (node.attrs.get("parent_index", 0), node.id))

    def _write_inputs(
        self, body: GraphProto, owner: Ref | None, was: GraphProto, ports: dict[str, Port]
    ) -> None:
        """In the model's order, with the initializers that it also lists as inputs."""
        inputs = {self._names[node.out()]: node for node in self._inputs(owner)}
        weights = {tensor.name for tensor in body.initializer}
        weights |= {tensor.values.name for tensor in body.sparse_initializer}
        for info in was.input:
            if inputs.pop(name := text(info.name), None) or (name in weights and name in ports):
                body.input.append(self._info(name, ports[name], info))
        for name, node in inputs.items():
            dim_names = node.attrs.get("dim_names", ())
            body.input.append(
                value_info(name, ports[name], None, sets_dims=True, dim_names=dim_names)
            )

    def _write_outputs(self, body: Body, owner: Ref | None) -> list[tuple[str, Port]]:
        outputs: list[tuple[str, Port]] = []
        for end in (node for node in self._members[owner] if node.op == "NetOutput"):
            for name, edge in zip(self._names.returned_by(end), end.inputs, strict=True):
                if name != (tensor := self._names[edge.source]) and name not in dict(outputs):
                    body.node.add(op_type="Identity", input=[tensor], output=[name])
                outputs.append((name, self._graph.port(edge.source) if edge.source else edge.port))
        return outputs

    def _write_nodes(self, body: Body, owner: Ref | None) -> ConstantWriter:
        version = self._model.ir_version
        constants = ConstantWriter(body, self._names, self._tensors, version, owner is None)
        for node in self._members[owner]:
            if node.constant is not None:
                self._write_constant(node, body, constants)
            elif node.op not in ("Data", "NetOutput"):
                self._write_node(node, body)
        return constants

    def _write_constant(self, node: Node, body: Body, constants: ConstantWriter) -> None:
        name, was, operand = self._names[node.out()], self._file.as_read(node), node.operand
        assert operand is not None
        proto = self._file.protos[node.id] if was and was.operand == operand else None
        if isinstance(proto, TensorProto | SparseTensorProto):
            constants.add(proto, name)
        elif isinstance(proto, NodeProto) and not proto.attribute[0].ref_attr_name:
            (added := body.node.add()).CopyFrom(proto)
            added.output[0] = name
            self._tensors.place_all(added)
        else:
            constants.write(node, operand, name)

    def _write_node(self, node: Node, body: Body) -> None:
        inputs = [self._names[edge.source] for edge in node.inputs]
        outputs = [self._names[node.out(index)] for index in range(len(node.outputs))]
        was, proto = self._file.as_read(node), self._file.proto(node, NodeProto)
        is_models_op = was is not None and (was.op, was.domain) == (node.op, node.domain)
        opset = self._opsets.get(STANDARD_DOMAIN, 1)
        may_be_fused = not (is_models_op or node.domain or node.subgraphs) and len(outputs) == 1
        if may_be_fused and (parts := standard_nodes(node, inputs, outputs[0], opset)):
            body.node.extend(self._with_own_tensors(parts))
            return
        written = body.node.add(op_type=node.op, input=inputs, output=outputs)
        if proto is not None:
            replaced = () if is_models_op else ("domain", "overload")
            copy_fields(proto, written, but=(*_NODE_CONTENT, *replaced))
            if is_models_op and not any(left_out := proto.input[len(inputs) :]):
                written.input.extend(left_out)
        if was is None or proto is None or was.name != node.name:
            written.name = node.name
        if node.domain:
            written.domain = node.domain
            if node.domain not in self._opsets:
                self._opsets[node.domain] = 1
                self._model.opset_import.append(helper.make_opsetid(node.domain, 1))
        if node.subgraphs == (FUNCTION_BODY,) and not is_call_as_read(
            node, self._graph, self._file
        ):
            self._write_function(node, written)
            return
        self._write_attributes(node, written, proto if is_models_op else None)

    def _with_own_tensors(self, parts: Sequence[NodeProto]) -> Sequence[NodeProto]:
        """Rename the tensors between the parts of a fused node, if the model has their names."""
        names = {part.output[0]: self._names.new(part.output[0]) for part in parts[:-1]}
        for part in parts:
            part.input[:] = [names.get(name, name) for name in part.input]
        for part in parts[:-1]:
            part.output[0] = names[part.output[0]]
        return parts

    def _write_attributes(self, node: Node, written: NodeProto, proto: NodeProto | None) -> None:
        was = self._file.as_read(node)
        given = {text(each.name): each for each in proto.attribute} if proto else {}
        opset = self._opsets.get(node.domain or STANDARD_DOMAIN, 1)
        kinds = attribute_kinds(node.op, node.domain, opset)
        if kinds is None and proto is None and not node.domain:
            raise _not_onnx(f"{node.name} is a {node.op}, which opset {opset} does not have")
        attrs = dict(node.attrs)
        if node.op == "Cast" and "to" not in attrs and node.outputs[0].dtype in CODES:
            attrs["to"] = CODES[node.outputs[0].dtype]
        for key, value in attrs.items():
            old = given.get(key)
            if old is not None and was and was.attrs.get(key) == value and not old.ref_attr_name:
                written.attribute.append(old)
            elif old is not None:
                written.attribute.append(
                    attribute_proto(node, key, value, kind_of(old), self._tensors)
                )
            elif key.startswith("_"):
                continue  # A note that passes leave for each other.
            elif kinds is None or key in kinds:
                kind = kinds[key] if kinds else None
                written.attribute.append(attribute_proto(node, key, value, kind, self._tensors))
            else:
                raise _not_onnx(f"{node.name} has '{key}', which {node.op} lacks at opset {opset}")
        for attribute in written.attribute:
            if attribute.type not in _PLAIN_KINDS:
                self._tensors.place_all(attribute)
        if node.subgraphs == (FUNCTION_BODY,):
            self._keep_graph_arguments(written, given)
        else:
            self._write_subgraphs(node, written, given)
        if node.subgraphs:
            places = {name: place for place, name in enumerate(given)}
            written.attribute.sort(key=lambda each: places.get(each.name, len(places)))

    def _keep_graph_arguments(self, call: NodeProto, given: dict[str, AttributeProto]) -> None:
        for attribute in given.values():
            if kind_of(attribute) in _GRAPH_KINDS:
                call.attribute.append(attribute)
                self._tensors.place_all(call.attribute[-1])

    def _write_subgraphs(
        self, node: Node, written: NodeProto, given: dict[str, AttributeProto]
    ) -> None:
        lists: dict[str, AttributeProto] = {}
        for index, name in enumerate(node.subgraphs):
            stem = name.rpartition("_")[0]
            if name not in given and stem in given:
                if stem not in lists:
                    lists[stem] = written.attribute.add(name=stem, type=AttributeProto.GRAPHS)
                body = lists[stem].graphs.add()
            else:
                body = written.attribute.add(name=name, type=AttributeProto.GRAPH).g
            self.write_graph(body, node.out(index), name)

    def _write_function(self, call: Node, written: NodeProto) -> None:
        """Give a call whose body was changed a function of its own."""
        function, owner = FunctionProto(), call.out()
        if isinstance(was := self._body_as_read(owner), FunctionProto):
            function.doc_string = was.doc_string
        function.name = written.op_type = self._function_names.claim(call.op)
        function.domain = call.domain
        written.ClearField("overload")
        inputs = self._inputs(owner)
        function.input.extend(self._names[node.out()] for node in inputs)
        written.input[:] = [written.input[node.attrs["parent_index"]] for node in inputs]
        self._write_nodes(function, owner)
        function.output.extend(name for name, _ in self._write_outputs(function, owner))
        function.opset_import.extend(self._model.opset_import)
        self._model.functions.append(function)


def copy_fields(source: Message, target: Message, *, but: Sequence[str]) -> None:
    for field, value in source.ListFields():
        if field.name in but:
            continue
        if isinstance(value, Message):
            getattr(target, field.name).CopyFrom(value)
        elif isinstance(value, str | bytes):
            setattr(target, field.name, text(value))
        elif isinstance(value, int | float):
            setattr(target, field.name, value)
        else:
            getattr(target, field.name).extend(value)


def _not_onnx(problem: str) -> UsageError:
    return UsageError(f"cannot write ONNX: {problem}")
