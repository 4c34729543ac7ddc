"""Building a graph from functions and values."""

from collections.abc import Iterator

from passlens.io.mindspore.attributes import normalized, positional_attributes
from passlens.io.mindspore.nesting import nest
from passlens.io.mindspore.ports import has_several_outputs, input_ports, output_ports
from passlens.io.mindspore.program import Function, Value
from passlens.io.spelling import respelled
from passlens.ir import Graph, Input, Node, Notice, Port, Ref, freeze
from passlens.ir.names import UniqueNames
from passlens.ops import lookup

_CONVERSIONS = ("TransData", "TransDataRNN")


def assemble(root: Function, functions: list[Function], focus: Value | None = None) -> Graph:
    """Build the graph. `focus` is the value on which a view of it should open."""
    assembly = _Assembly(root, nest(root, functions))
    graph = Graph(assembly.nodes(), name=root.name, dialect="mindspore")
    if focus:
        graph.attrs = freeze({"focus": assembly.names[focus]})
    if assembly.unconnected:
        first, count = assembly.unconnected[0], len(assembly.unconnected)
        message = f"Inputs that read nothing in the file are left unconnected: {count}."
        graph.warnings.append(Notice("unconnected", message, first))
    return graph


class _Assembly:
    def __init__(self, root: Function, holders: dict[Function, Value]) -> None:
        self.unconnected: list[str] = []
        self._holders = holders
        self._held: dict[Value, list[Function]] = {}
        for function, holder in holders.items():
            self._held.setdefault(holder, []).append(function)
            _bind_parameters(function, holder)
        values = [value for each in (root, *holders) for value in _members(each)]
        self._ids = {value: position for position, value in enumerate(values)}
        unique = UniqueNames(value.name for value in values)
        self.names = {value: unique.claim(value.name) for value in values}
        self._outputs = {value: output_ports(value) for value in values}
        self._elements: dict[Value, tuple[Port, ...]] = {}
        """The ports of the tensors in a tuple."""

    def nodes(self) -> list[Node]:
        # Reading a literal settles its port, so all inputs come before any node.
        inputs = {value: self._inputs(value) for value in self._ids}
        return [self._node(value, edges) for value, edges in inputs.items()]

    def _node(self, value: Value, inputs: tuple[Input, ...]) -> Node:
        holder, name = self._holders.get(value.function), self.names[value]
        owner = Ref(self._ids[holder], self._held[holder].index(value.function)) if holder else None
        attrs = value.attrs
        is_inserted = attrs.get("is_backend_cast") or attrs.get("is_backed_cast")
        return Node(
            self._ids[value],
            name,
            value.op,
            freeze(respelled(normalized(attrs))),
            inputs,
            self._outputs[value],
            subgraphs=tuple([function.name for function in self._held.get(value, ())]),
            owner=owner,
            constant=value.constant,
            scope=value.scope,
            source_lines=value.source_lines,
            inserted_by="compiler" if is_inserted or value.op in _CONVERSIONS else "",
            synthetic=value.synthetic,
        )

    def _inputs(self, value: Value) -> tuple[Input, ...]:
        edges: list[Input] = []
        for index, (arg, port) in enumerate(zip(value.args, input_ports(value), strict=True)):
            if arg is None or not self._outputs.get(arg, True) or not self._sees(value, arg):
                self.unconnected.append(self.names[value])
                edges.append(Input(None, port))
            elif arg in self._ids:
                edges += self._edges(value, index, arg, port)
        self._forward_layouts(value, edges)
        return tuple(edges)

    def _edges(self, value: Value, index: int, arg: Value, port: Port) -> list[Input]:
        producer, outputs = self._ids[arg], self._outputs[arg]
        if arg.is_literal:
            self._outputs[arg] = outputs = (port,)
        if not has_several_outputs(arg):
            is_kernel = value.kernel_inputs or value.kernel_outputs
            return [
                Input(Ref(producer), port if is_kernel else port.with_device(outputs[0].device))
            ]
        edges = [Input(Ref(producer, number), each) for number, each in enumerate(outputs)]
        if not self._outputs[value]:
            return edges
        return [edges[_picked(value, len(edges)) or 0 if index == 0 else 0]]

    def _forward_layouts(self, value: Value, edges: list[Input]) -> None:
        """Copy device layouts through forwarding ops, which have no kernel line."""
        name = lookup(value.op).name
        if name == "MakeTuple":
            self._elements[value] = tuple([edge.port for edge in edges])
        elif has_several_outputs(value):
            self._elements[value] = self._outputs[value]
        elif name in ("Load", "Depend", "TupleGetItem") and edges and (arg := value.args[0]):
            elements, (output,) = self._elements.get(arg, ()), self._outputs[value]
            index = _picked(value, len(elements))
            if name == "Depend":
                self._elements[value] = elements
            carried = edges[0].port if index is None else elements[index]
            if output.is_tensor and not output.device:
                self._outputs[value] = (output.with_device(carried.device),)

    def _sees(self, value: Value, arg: Value) -> bool:
        function = value.function
        while function is not arg.function and function in self._holders:
            function = self._holders[function].function
        return function is arg.function


def _members(function: Function) -> Iterator[Value]:
    """Parameters, then each value after its literals, less those that become its attributes."""
    yield from function.parameters
    for value in function.values:
        attributes = positional_attributes(value)
        for index, arg in enumerate(value.args):
            if arg and arg.constant and index in attributes:
                value.attrs[attributes[index]] = arg.constant.value
            elif arg and arg.is_literal:
                arg.name, arg.scope = f"{value.name}/in{index}", value.scope
                yield arg
        yield value


def _picked(value: Value, count: int) -> int | None:
    """The element that a TupleGetItem takes from a tuple of `count`."""
    if lookup(value.op).name != "TupleGetItem" or len(value.args) < 2:
        return None
    index = (arg := value.args[1]) and arg.constant and arg.constant.value
    return index % count if isinstance(index, int) and -count <= index < count else None


def _bind_parameters(function: Function, holder: Value) -> None:
    """Say which input of the holder each parameter stands for. A Partial's first is its callee."""
    if holder.op == "Partial" or (holder.op == "Call" and "callee" in holder.attrs):
        positions = range(holder.op == "Partial", len(holder.args))
        for position, each in zip(positions, function.parameters, strict=False):
            each.attrs["parent_index"] = position
