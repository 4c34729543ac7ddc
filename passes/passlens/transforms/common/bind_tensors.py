"""`bind-tensors`, after MindSpore Lite's anfnode_tensor_adapter.cc."""

from collections.abc import Iterator
from typing import ClassVar

from msgspec.structs import replace

from passlens.engine import Pass, PassError, Rewriter, Role, Step, option, register
from passlens.engine.step import Reason
from passlens.ir import Attrs, Graph, Node, Port
from passlens.ops import definition_of
from passlens.transforms.common import tensor_reasons as reasons
from passlens.transforms.common.runtime_tensors import TENSOR, NoTensor, described_by, tensor_for

_Refused = dict[str, list[tuple[Node, str]]]


@register
class BindTensors(Pass):
    """Give every input, constant and op output the tensor that a runtime would allocate for it.

    A value that the adapter has no tensor for is recorded and passed over, as ordinary graphs hold
    many. A description that contradicts itself fails the run.
    """

    name: ClassVar[str] = "bind-tensors"
    roles = (Role.ONLY_ANNOTATES,)
    strict: bool = option(False, "Fail on a value that gets no tensor, as MindSpore Lite does.")
    write_back: bool = option(
        False, "Go the other way: copy dtype and shape from each bound tensor to its node."
    )

    def run(self, rewriter: Rewriter) -> Iterator[Step]:
        refused: _Refused = {}
        for node in rewriter.nodes():
            if self.write_back:
                step = _write_back(rewriter, node)
            else:
                step = self._bind(rewriter, node, refused)
            if step:
                yield step
        # Monads and the like never had a tensor to lose.
        refused.pop("not-a-tensor", None)
        for code, ((node, text), *others) in refused.items():
            more = f" The same holds for {len(others):,} more." if others else ""
            rewriter.warn(node, code, text + more)

    def _bind(self, rewriter: Rewriter, node: Node, refused: _Refused) -> Step | None:
        outputs, tensors = list(node.outputs), []
        is_tuple = definition_of(node).name == "MakeTuple"
        for index, port in enumerate(node.outputs):
            try:
                tensor = _tuple_for(rewriter.graph, node) if is_tuple else tensor_for(node, index)
            except NoTensor as refusal:
                why = refusal.reason_at(node, index)
                if self.strict:
                    raise PassError(node, why) from None
                rewriter.decline(node, why)
                refused.setdefault(why.code, []).append((node, why.text))
                continue
            if port.attrs.get(TENSOR) != tensor:
                outputs[index] = replace(port, attrs=Attrs({**port.attrs, TENSOR: tensor}))
                tensors.append(tensor)
        if not tensors:
            return None
        rewriter.update(node, outputs=outputs)
        return rewriter.commit(node, _bound(node, tensors))


def _tuple_for(graph: Graph, node: Node) -> Attrs:
    """A MakeTuple has no type of its own: it holds the tensors of its inputs."""
    elements = []
    for index, edge in enumerate(node.inputs):
        tensor = edge.source and graph.port(edge.source).attrs.get(TENSOR)
        if not isinstance(tensor, Attrs) or "elements" in tensor:
            raise NoTensor(reasons.not_a_tensor, position=index)
        elements.append(tensor)
    return Attrs(name=node.name, dtype="tuple", elements=tuple(elements))


def _bound(node: Node, tensors: list[Attrs]) -> Reason:
    first = tensors[0]
    if "elements" in first:
        return reasons.bind_tensor(node=node.name, tensors=len(tensors), dtype="tuple")
    return reasons.bind_tensor(
        node=node.name,
        tensors=len(tensors),
        dtype=first["dtype"],
        shape=first["shape"],
        format=first["format"],
        constant=first["const"],
        bytes=first["byte_size"],
    )


def _write_back(rewriter: Rewriter, node: Node) -> Step | None:
    outputs = list(node.outputs)
    for index, port in enumerate(node.outputs):
        if TENSOR in port.attrs and _is_tensor(node, port):
            outputs[index] = described_by(node, index)
        elif TENSOR in port.attrs:
            why = reasons.not_a_tensor(
                node=node.name, output=index, outputs=len(outputs), write_back=True
            )
            rewriter.decline(node, why)
    changed = [new for new, old in zip(outputs, node.outputs, strict=True) if new != old]
    if not changed:
        return None
    rewriter.update(node, outputs=outputs)
    why = reasons.write_back_tensor(node=node.name, ports=[str(port) for port in changed])
    return rewriter.commit(node, why)


def _is_tensor(node: Node, port: Port) -> bool:
    if node.constant:
        return node.constant.kind in ("tensor", "parameter")
    return port.is_tensor and definition_of(node).name != "MakeTuple"
