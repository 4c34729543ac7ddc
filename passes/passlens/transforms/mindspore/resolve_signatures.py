"""`resolve-signatures`, after MindSpore's do_signature.cc."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import ClassVar, Literal

from passlens.engine import PassError, Rewriter, Role, Step, option, register
from passlens.engine.driver import Driver, NodePass
from passlens.ir import Constant, Graph, Input, Node, Port
from passlens.ops import definition_of
from passlens.ops.promotion import PromotionError, promote
from passlens.ops.signature import Parameter, Signature
from passlens.transforms.inference.infer_shapes import InferShapes
from passlens.transforms.mindspore import signature_reasons as reasons
from passlens.transforms.mindspore.argument_casts import (
    cast_argument,
    decline_untyped,
    exactness_of,
)
from passlens.transforms.mindspore.call_arguments import (
    Argument,
    DtypeLookup,
    argument_count,
    arguments_of,
    check_writes,
    dtype_groups,
    missing_defaults,
)
from passlens.transforms.mindspore.signatures_2019 import resolve_2019

_READS_EVERYTHING = Signature((Parameter("inputs", arity="variadic"),))


@register
class ResolveSignatures(NodePass):
    """Check each op's arguments against its signature, fill in defaults, and add implicit casts.

    An ONNX model has its own typing, and a node with a kernel is past this stage: both are left.
    """

    name: ClassVar[str] = "resolve-signatures"
    roles = (Role.NEEDS_SOURCE_OPS, Role.PROMOTES_DTYPES)
    mode: Literal["promote", "2019"] = option(
        "promote",
        "promote: cast each group to its highest dtype. "
        "2019: cast scalars to the first tensor's dtype, and add GetRef nodes.",
    )

    def run(self, rewriter: Rewriter) -> Iterator[Step]:
        if rewriter.graph.dialect == "onnx":
            return
        inferred = cache(lambda: self._infer_on_copy(rewriter))
        for node in rewriter.nodes():
            yield from self._resolve(rewriter, node, lambda ref: inferred().port(ref).dtype)

    def visit(self, node: Node, driver: Driver) -> Iterator[Step]:
        if driver.graph.dialect != "onnx" and not driver.after_subgraphs:
            yield from self._resolve(driver.rewriter, node, lambda _: None)

    def _infer_on_copy(self, rewriter: Rewriter) -> Graph:
        """Find the missing dtypes on a copy of the graph. MindSpore resolves during inference."""
        scratch = Rewriter(rewriter.graph.copy(), rewriter.target, rewriter.settings)
        with suppress(PassError):  # The real run reports it, in the pass that it belongs to.
            for _ in Driver(scratch, [self, InferShapes()]).run():
                pass
        return scratch.graph

    def _resolve(
        self, rewriter: Rewriter, node: Node, inferred_dtype: DtypeLookup
    ) -> Iterator[Step]:
        graph, definition = rewriter.graph, definition_of(node)
        signature = definition.signature
        if self.mode == "2019" and "virtual" not in definition.traits:
            signature = signature or _READS_EVERYTHING
        if signature is None or any(port.device for port in node.ports):
            return
        for parameter in missing_defaults(graph, node, signature):
            yield _fill_default(rewriter, graph[node.id], signature, parameter)
        node = graph[node.id]
        arguments = arguments_of(graph, node, signature, inferred_dtype)
        if self.mode == "2019":
            yield from resolve_2019(rewriter, node, arguments)
        else:
            yield from _resolve_by_promotion(rewriter, node, signature, arguments)


def _fill_default(
    rewriter: Rewriter, node: Node, signature: Signature, parameter: Parameter
) -> Step:
    value = parameter.default
    if isinstance(value, tuple):
        constant, port = Constant("tuple", value), Port("int64", (len(value),), "ND")
    else:
        dtype = {bool: "bool", int: "int64", float: "float32"}[type(value)]
        constant, port = Constant("scalar", value), Port(dtype, (), "ND")
    name = f"{node.name}_{parameter.name}"
    default = rewriter.add("Const", [], [port], origin=node, name=name, constant=constant)
    inputs = list(node.inputs)
    inputs.insert(argument_count(rewriter.graph, node, signature), Input(default.out(), port))
    rewriter.update(node, inputs=inputs)
    reason = reasons.default_argument(node=node.name, argument=parameter.name, value=value)
    return rewriter.commit(node, reason)


def _resolve_by_promotion(
    rewriter: Rewriter, node: Node, signature: Signature, arguments: list[Argument]
) -> Iterator[Step]:
    targets = []
    for group in dtype_groups(arguments):
        if untyped := next((argument for argument in group if argument.dtype is None), None):
            decline_untyped(rewriter, node, untyped)
        elif all(each.is_tensor and each.dtype == group[0].dtype for each in group):
            continue
        elif signature.self_promoting and _was_typed_by_mindspore(rewriter, node):
            rewriter.decline(node, reasons.promotes_itself(node=node.name, op=node.op))
        else:
            targets.append((group, _common_dtype(node, group)))
    check_writes(rewriter.graph, node, arguments)
    for group, dtype in targets:
        for argument in group:
            if argument.kind == "scalar" or argument.dtype != dtype:
                yield _promote_argument(rewriter, node, argument, group, dtype)


def _was_typed_by_mindspore(rewriter: Rewriter, node: Node) -> bool:
    return rewriter.graph.dialect == "mindspore" and any(port.dtype for port in node.outputs)


def _common_dtype(node: Node, group: list[Argument]) -> str:
    tensors = [str(argument.dtype) for argument in group if argument.is_tensor]
    scalars = [str(argument.dtype) for argument in group if not argument.is_tensor]
    try:
        dtype = promote(tensors, scalars)
    except PromotionError as error:
        reason = reasons.no_common_dtype(node=node.name, dtypes=list(error.args))
        raise PassError(node, reason) from None
    for written in (argument for argument in group if argument.parameter.access == "write"):
        # The one narrowing that MindSpore allows.
        if written.dtype == "float16" and set(tensors) == {"float16", "bfloat16"}:
            dtype = "float16"
        if written.dtype != dtype:
            reason = reasons.cannot_cast_parameter(
                node=node.name,
                parameter=written.producer.name,
                input=written.index,
                source=written.dtype,
                target=dtype,
            )
            raise PassError(node, reason)
    return dtype


def _promote_argument(
    rewriter: Rewriter, node: Node, argument: Argument, group: list[Argument], dtype: str
) -> Step:
    cast_argument(rewriter, node, argument.index, dtype)
    reason = reasons.promote_argument(
        node=node.name,
        producer=argument.producer.name,
        input=argument.index,
        source=argument.dtype,
        target=dtype,
        group=[{"dtype": each.dtype, "is_tensor": each.is_tensor} for each in group],
    )
    return rewriter.commit(node, reason, exactness=exactness_of(argument.dtype, dtype))
