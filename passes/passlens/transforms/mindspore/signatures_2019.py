"""The rule of MindSpore 0.3's do_signature.cc: GetRef nodes, and casts to a tensor's dtype."""

from collections.abc import Iterator

from passlens.engine import Rewriter, Step
from passlens.ir import Input, Node, Port, Ref
from passlens.transforms.mindspore import signature_reasons as reasons
from passlens.transforms.mindspore.argument_casts import (
    cast_argument,
    decline_untyped,
    exactness_of,
)
from passlens.transforms.mindspore.call_arguments import Argument, check_writes, dtype_groups


def resolve_2019(rewriter: Rewriter, node: Node, arguments: list[Argument]) -> Iterator[Step]:
    check_writes(rewriter.graph, node, arguments)
    yield from _read_parameters(rewriter, node, arguments)
    yield from _write_parameters(rewriter, node, arguments)
    for group in dtype_groups(arguments):
        yield from _cast_scalars(rewriter, node, group)


def _read_parameters(rewriter: Rewriter, node: Node, arguments: list[Argument]) -> Iterator[Step]:
    reads = [a for a in arguments if a.kind == "parameter" and a.parameter.access == "read"]
    if not reads:
        return
    inputs = list(rewriter.graph[node.id].inputs)
    for argument in reads:
        value = _unwrap(rewriter, "GetRefValue", node, argument)
        inputs[argument.index] = Input(value, inputs[argument.index].port)
    rewriter.update(node, inputs=inputs)
    reason = reasons.read_parameter(
        node=node.name, parameter=reads[0].producer.name, inputs=[each.index for each in reads]
    )
    yield rewriter.commit(node, reason)


def _write_parameters(rewriter: Rewriter, node: Node, arguments: list[Argument]) -> Iterator[Step]:
    """Every argument after a written parameter is cast to the dtype of the latest one."""
    written: Argument | None = None
    origin: Ref | None = None
    for argument in arguments:
        if argument.parameter.access == "write" and argument.kind == "parameter":
            written, origin = argument, None
            rewriter.set_input(node, argument.index, _unwrap(rewriter, "GetRefKey", node, argument))
            reason = reasons.write_parameter(
                node=node.name, parameter=argument.producer.name, input=argument.index
            )
            yield rewriter.commit(node, reason)
        elif written and argument.parameter.access != "write" and argument.parameter.group:
            origin = origin or _unwrap(rewriter, "GetRefOrigin", node, written)
            yield _cast_to_written(rewriter, node, argument, written, origin)


def _cast_to_written(
    rewriter: Rewriter, node: Node, argument: Argument, written: Argument, origin: Ref
) -> Step:
    cast_argument(rewriter, node, argument.index, written.dtype, like=origin)
    name, parameter = argument.parameter.name, written.producer.name
    if argument.parameter.group != written.parameter.group and argument.dtype != written.dtype:
        message = (
            f"The 2019 rule casts '{name}' of {node.name} to the dtype of {parameter}, "
            "although the two are in different dtype groups."
        )
        rewriter.warn(node, "unrelated-argument-cast", message)
    reason = reasons.cast_to_parameter(
        node=node.name,
        parameter=parameter,
        argument=name,
        input=argument.index,
        source=argument.dtype,
        target=written.dtype,
    )
    return rewriter.commit(node, reason, exactness=exactness_of(argument.dtype, written.dtype))


def _cast_scalars(rewriter: Rewriter, node: Node, group: list[Argument]) -> Iterator[Step]:
    """Scalars follow the group's first tensor, whatever that loses. Tensors are never cast."""
    first = next(argument for argument in group if argument.is_tensor)
    tensor = first.producer.name
    for argument in group:
        name = argument.producer.name
        if first.dtype is None and argument.kind == "scalar":
            decline_untyped(rewriter, node, first)
        elif argument.dtype == "bool" != first.dtype and argument.kind == "scalar":
            rewriter.decline(node, reasons.bool_scalar(scalar=name, input=argument.index))
        elif argument.kind == "scalar":
            like = rewriter.graph[node.id].inputs[first.index].source
            cast_argument(rewriter, node, argument.index, first.dtype, like=like)
            reason = reasons.cast_scalar(
                node=node.name,
                tensor=tensor,
                scalar=name,
                input=argument.index,
                source=argument.dtype,
                target=first.dtype,
            )
            yield rewriter.commit(node, reason, exactness=exactness_of(argument.dtype, first.dtype))
        elif first.dtype and _dtype_now(rewriter, node, argument) not in (None, first.dtype):
            reason = reasons.tensors_not_cast(tensor=tensor, other=name, input=argument.index)
            rewriter.decline(node, reason)


def _dtype_now(rewriter: Rewriter, node: Node, argument: Argument) -> str | None:
    source = rewriter.graph[node.id].inputs[argument.index].source
    return rewriter.graph.port(source).dtype if source else None


def _unwrap(rewriter: Rewriter, op: str, node: Node, argument: Argument) -> Ref:
    parameter = argument.producer
    port = parameter.outputs[0]
    value = Port(port.dtype, port.shape, port.format)
    return rewriter.add(op, [Input(parameter.out(), value)], [value], origin=node).out()
