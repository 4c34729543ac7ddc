"""MindSpore's exported models (`.mindir`), with operators in place (0.1.0) or in a table."""

import re
from typing import Any

from passlens import limits
from passlens.errors import ReadError
from passlens.io.mindspore.assembly import assemble
from passlens.io.mindspore.mindir_values import (
    Model,
    Weights,
    attribute_value,
    compression_attrs,
    constant_of,
    is_shape_attribute,
    stated_type,
    tensors_of,
    text,
    type_of_tensor,
)
from passlens.io.mindspore.program import (
    MONAD,
    UNTYPED,
    Function,
    Type,
    Value,
    function_literal,
    parameter,
    tuple_type,
    writable,
)
from passlens.io.proto_schema import parse_message
from passlens.io.source import Source
from passlens.ir import Graph, Notice

FORMAT = "MindSpore .mindir"

# There is no header, but the first two fields are a version string and the producer's name.
_START = re.compile(rb"\n[\x01-\x08](\d[\d.]*\x12|.{1,8}\x12\tMindSpore)", re.DOTALL)
_GRAPH_TAGS = (7 << 3 | 2, 8 << 3 | 2)
_PRIM_FUNC = 2


def recognizes(source: Source) -> bool:
    return bool(_START.match(source.head))


def read(source: Source) -> Graph:
    data = source.path.read_bytes()
    model, is_cut = _parse(data)
    if not model.graph.node and not model.graph.output:
        raise ReadError(f"the model ends at byte {len(data):,}, before its first node")
    weights = Weights(source.folder)
    functions = _Linker(model, weights).functions
    graph = assemble(functions[0], functions)
    graph.weights = weights
    graph.attrs = graph.attrs.updated({"mindspore_version": text(model.model_version)})
    if is_cut:
        message = f"The file is cut short at byte {len(data):,}; this is what came before."
        graph.warnings.insert(0, Notice("cut-short", message))
    return graph


class _Linker:
    def __init__(self, model: Any, weights: Weights) -> None:
        graphs = [model.graph, *model.functions]
        limits.NODES.check(sum(len(graph.node) for graph in graphs))
        self.functions = [Function(text(graph.name) or "graph") for graph in graphs]
        self._named = {function.name: function for function in self.functions}
        self._primitives = {text(each.name): each for each in model.primitives}
        self._weights = weights
        self._values: dict[str, Value] = {}
        inputs = []
        for function, graph in zip(self.functions, graphs, strict=True):
            self._declare_parameters(function, graph)
            inputs += [self._declare_node(function, node) for node in graph.node]
            if graph.output:
                name = "output" if graph is model.graph else f"{function.name}/output"
                function.values.append(Value(name, "NetOutput", function, synthetic=True))
                inputs.append((function.values[-1], [text(each.name) for each in graph.output]))
        for value, names in inputs:
            value.args = [self._argument(value, name) for name in names]
        self._move_shared_constants()

    def _declare_parameters(self, function: Function, graph: Any) -> None:
        def short(name: str) -> str:
            return name.removeprefix(f"{function.name}:") if function is self.functions[0] else name

        for info in graph.input:
            name = text(info.name)
            self._values[name] = parameter(function, short(name), _input_type(info))
        for tensor in graph.parameter:
            name = text(tensor.name)
            value = self._values[name] = parameter(
                function, short(name), type_of_tensor(tensor), is_weight=True
            )
            value.constant = self._weights.constant("parameter", name, tensor)
            value.attrs |= compression_attrs(tensor)

    def _declare_node(self, function: Function, node: Any) -> tuple[Value, list[str]]:
        output = text(node.output[0] if node.output else node.name)
        full_name, inputs = text(node.domain), [text(name) for name in node.input]
        scope = full_name.rpartition("/")[0]
        value = Value(full_name if scope else output or "node", text(node.op_type), function)
        value.scope = scope
        for attribute in (*node.attribute, *node.node_attr, *node.primal_attr):
            if value.op == "Constant" and attribute.name == b"value":
                value.constant, value.type = constant_of(attribute, output, self._weights)
                for tensor in tensors_of(attribute):
                    value.attrs |= compression_attrs(tensor)
            elif is_shape_attribute(attribute):
                value.type = stated_type(attribute)
            else:
                value.attrs[text(attribute.name)] = attribute_value(attribute)
        if value.op.startswith("REF::"):
            inputs = self._read_callee(value, value.op.removeprefix("REF::")) + inputs
        function.values.append(value)
        self._values[output] = value
        return value, inputs

    def _read_callee(self, value: Value, name: str) -> list[str]:
        """Set the op. If what is called is itself a value, give its name as a first input."""
        if primitive := self._primitives.get(name):
            value.op, value.is_prim_func = (
                text(primitive.op_type),
                primitive.prim_type == _PRIM_FUNC,
            )
            attrs = {text(each.name): attribute_value(each) for each in primitive.attribute}
            value.attrs = attrs | value.attrs
            if primitive.instance_name:
                value.attrs["instance_name"] = text(primitive.instance_name)
        elif name in self._values:
            value.op = "Call"
            return [name]
        elif name not in self._named and (spelled := re.fullmatch(r"([^:]+):\d+", name)):
            # The table of operators comes last, so a file that is cut short has lost it.
            value.op = spelled[1]
        else:
            value.op, value.attrs["callee"] = "Call", name
            value.mentions += filter(None, [self._named.get(name)])
        return []

    def _argument(self, reader: Value, name: str) -> Value | None:
        if name in self._values or name not in self._named:
            return self._values.get(name)
        reader.mentions.append(self._named[name])
        return function_literal(reader.function, name)

    def _move_shared_constants(self) -> None:
        """Move to the root each constant that several functions read; the file writes it once."""
        root, moved = self.functions[0], []
        for value in [value for function in self.functions for value in function.values]:
            for arg in value.args:
                if arg and arg.op == "Constant" and arg.function not in (root, value.function):
                    arg.function = root
                    moved.append(arg)
        for function in self.functions:
            function.values = [value for value in function.values if value.function is function]
        root.values[:0] = moved


def _input_type(info: Any) -> Type:
    if info.HasField("attr_info"):
        return stated_type(info.attr_info)
    if b"Monad" in info.denotation:
        return MONAD
    types = tuple([type_of_tensor(tensor) for tensor in info.tensor])
    if len(types) == 1 and info.tensor[0].ref_key:
        return writable(types[0], text(info.tensor[0].ref_key))
    return tuple_type(types) if len(types) > 1 else types[0] if types else UNTYPED


def _parse(data: bytes) -> tuple[Any, bool]:
    """The model, and whether it is only the whole fields of a file that ends too early."""
    end, tag, start = _whole_fields(data, 0)
    model = parse_message(Model, data[:end], "the model")
    if tag in _GRAPH_TAGS:
        graph = model.graph if tag == _GRAPH_TAGS[0] else model.functions.add()
        piece = data[start : _whole_fields(data, start)[0]]
        graph.MergeFrom(parse_message(type(graph), piece, "the model"))
    return model, end < len(data)


def _whole_fields(data: bytes, position: int) -> tuple[int, int | None, int]:
    """Return where the last whole field ends, the broken one's tag, and where its body starts."""
    while position < len(data):
        tag, body = _varint(data, position)
        number, body = _varint(data, body)
        if tag & 7 not in (0, 2):
            return len(data), None, 0
        end = body + number if tag & 7 else body
        if end > len(data):
            return position, tag, min(body, len(data))
        position = end
    return position, None, 0


def _varint(data: bytes, position: int) -> tuple[int, int]:
    """The number and the position after it, which is past the end if the number is not whole."""
    number = 0
    for index, byte in enumerate(data[position : position + 10]):
        number |= (byte & 0x7F) << 7 * index
        if byte < 0x80:
            return number, position + index + 1
    return 0, len(data) + 1
