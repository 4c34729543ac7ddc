"""A node's inputs, matched against the signature of its op."""

from collections.abc import Callable

from msgspec import Struct

from passlens.engine import PassError
from passlens.ir import Graph, Node, Ref
from passlens.ops import definition_of
from passlens.ops.plumbing import real_source
from passlens.ops.signature import Parameter, Signature
from passlens.transforms.mindspore import signature_reasons as reasons

# What comes out of these may still be a parameter, and the graph alone cannot tell.
_MAY_FORWARD_A_PARAMETER = frozenset({"control", "plumbing", "state", "conversion", "other"})


DtypeLookup = Callable[[Ref], str | None]
"""The dtype that inference will give an output which has none yet."""


class Argument(Struct, frozen=True):
    index: int
    parameter: Parameter
    producer: Node
    dtype: str | None
    kind: str
    """`tensor`, or the kind of the constant: `parameter`, `scalar`, `tuple` or `dtype`."""

    @property
    def is_tensor(self) -> bool:
        return self.kind in ("tensor", "parameter")


def arguments_of(
    graph: Graph, node: Node, signature: Signature, inferred_dtype: DtypeLookup
) -> list[Argument]:
    """The connected inputs that carry data."""
    arguments = []
    for index, edge in enumerate(node.inputs[: argument_count(graph, node, signature)]):
        if edge.source is not None:
            producer = graph[edge.source.node]
            dtype = producer.outputs[edge.source.index].dtype or edge.port.dtype
            parameter, kind = signature.parameter(index), _kind(graph, edge.source)
            if dtype is None and parameter.group:
                dtype = inferred_dtype(edge.source)
            arguments.append(Argument(index, parameter, producer, dtype, kind))
    return arguments


def argument_count(graph: Graph, node: Node, signature: Signature) -> int:
    """The number of inputs, less the monads that order a side effect."""
    count = len(node.inputs)
    while count and (source := node.inputs[count - 1].source):
        dtype = graph.port(source).dtype
        is_surplus = bool(signature.written) and count > len(signature.parameters)
        is_state = definition_of(graph[source.node]).name == "UpdateState"
        if not (dtype == "monad" or is_state or (dtype is None and is_surplus)):
            break
        count -= 1
    return count


def missing_defaults(graph: Graph, node: Node, signature: Signature) -> list[Parameter]:
    """Return the parameters to fill in. Fail if the node has too many arguments, or too few."""
    count, parameters = argument_count(graph, node, signature), signature.parameters
    if count > len(parameters) and not signature.is_variadic:
        reason = reasons.too_many_arguments(
            node=node.name, op=node.op, given=count, limit=len(parameters)
        )
        raise PassError(node, reason)
    missing = [each for each in parameters[count:] if each.arity == "required"]
    for parameter in missing:
        if parameter.default is None:
            raise PassError(node, reasons.missing_argument(node=node.name, argument=parameter.name))
    return [each for each in missing if not _is_an_attribute(node, each)]


def dtype_groups(arguments: list[Argument]) -> list[list[Argument]]:
    """Return the groups that need a common dtype: those with a tensor and one more argument."""
    groups: dict[str, list[Argument]] = {}
    for argument in arguments:
        if argument.parameter.group and (argument.is_tensor or argument.kind == "scalar"):
            groups.setdefault(argument.parameter.group, []).append(argument)
    return [group for group in groups.values() if group[1:] and any(a.is_tensor for a in group)]


def check_writes(graph: Graph, node: Node, arguments: list[Argument]) -> None:
    """Fail if the op would write something that is surely no parameter."""
    if any(edge.port.dtype == "monad" for edge in node.inputs):
        return  # The real compiler adds monads only after it has made this check.
    for argument in arguments:
        source = node.inputs[argument.index].source
        if argument.parameter.access == "write" and source and not _may_be_written(graph, source):
            reason = reasons.not_a_parameter(
                node=node.name, producer=argument.producer.name, input=argument.index
            )
            raise PassError(node, reason)


def _kind(graph: Graph, source: Ref) -> str:
    producer = graph[source.node]
    if producer.constant:
        return producer.constant.kind
    return "tensor" if producer.outputs[source.index].is_tensor else "tuple"


def _is_an_attribute(node: Node, parameter: Parameter) -> bool:
    """GE, and MindSpore's back end, hold a constant argument as an attribute."""
    names = ("axis", "axes") if parameter.name == "axis" else (parameter.name,)
    return node.op != definition_of(node).name or any(name in node.attrs for name in names)


def _may_be_written(graph: Graph, source: Ref) -> bool:
    source = real_source(graph, source)
    origin = graph[source.node]
    if origin.constant:
        return origin.constant.kind == "parameter"
    if "ref_key" in graph.port(source).attrs or origin.op in ("RefData", "Identity"):
        return True
    definition = definition_of(origin)
    is_passed_in = definition.name == "Data" and origin.owner is not None
    return is_passed_in or definition.family in _MAY_FORWARD_A_PARAMETER
