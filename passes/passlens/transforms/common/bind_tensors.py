"""`bind-tensors`, after MindSpore Lite's anfnode_tensor_adapter.cc."""

from collections.abc import Iterator
from typing import ClassVar

from passlens.engine import Pass, PassError, Rewriter, Step, option, register
from passlens.ir import Attrs, Graph, Node, Port
from passlens.ir.shapes import shape_text
from passlens.ops import definition_of
from passlens.transforms.common.runtime_tensors import TENSOR, Refusal, described_by, tensor_for

_Refused = dict[str, list[tuple[Node, str]]]


@register
class BindTensors(Pass):
    """Give every input, constant and op output the tensor that a runtime would allocate for it.

    A value that the adapter has no tensor for is recorded and passed over, as ordinary graphs hold
    many. A description that contradicts itself fails the run.
    """

    name: ClassVar[str] = "bind-tensors"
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
        for index, port in enumerate(node.outputs):
            try:
                is_tuple = definition_of(node).name == "MakeTuple"
                tensor = _tuple_for(rewriter.graph, node) if is_tuple else tensor_for(node, index)
            except Refusal as refusal:
                who = node.name if len(outputs) == 1 else f"Output {index} of {node.name}"
                text = f"{who} gets no runtime tensor: it {refusal}."
                if self.strict:
                    raise PassError(node, refusal.code, text, output=index) from None
                rewriter.decline(node, refusal.code, text, output=index)
                refused.setdefault(refusal.code, []).append((node, text))
                continue
            if port.attrs.get(TENSOR) != tensor:
                outputs[index] = port.replace(attrs=Attrs({**port.attrs, TENSOR: tensor}))
                tensors.append(tensor)
        if not tensors:
            return None
        rewriter.update(node, outputs=outputs)
        return rewriter.commit(node, "bind-tensor", f"{node.name} gets {_summary(tensors)}.")


def _tuple_for(graph: Graph, node: Node) -> Attrs:
    """A MakeTuple has no type of its own: it holds the tensors of its inputs."""
    elements = []
    for index, edge in enumerate(node.inputs):
        tensor = edge.source and graph.port(edge.source).attrs.get(TENSOR)
        if not isinstance(tensor, Attrs) or "elements" in tensor:
            raise Refusal("not-a-tensor", f"holds no tensor at position {index}")
        elements.append(tensor)
    return Attrs(name=node.name, dtype="tuple", elements=tuple(elements))


def _summary(tensors: list[Attrs]) -> str:
    tensor = tensors[0]
    if len(tensors) > 1:
        return f"a runtime tensor for each of {len(tensors)} outputs"
    if "elements" in tensor:
        return "a tuple of the runtime tensors of its inputs"
    kind, size = "constant" if tensor["const"] else "runtime", tensor["byte_size"]
    what = f"a {kind} tensor, {tensor['dtype']} {shape_text(tensor['shape'])} in {tensor['format']}"
    if size is None:
        return f"{what}, whose size is known only at run time"
    return f"{what}, of {size:,} {'byte' if size == 1 else 'bytes'}"


def _write_back(rewriter: Rewriter, node: Node) -> Step | None:
    outputs = list(node.outputs)
    for index, port in enumerate(node.outputs):
        if TENSOR in port.attrs and _is_tensor(node, port):
            outputs[index] = described_by(node, index)
        elif TENSOR in port.attrs:
            text = f"{node.name} is not a tensor, so it takes no dtype or shape from one."
            rewriter.decline(node, "not-a-tensor", text, output=index)
    changed = [new for new, old in zip(outputs, node.outputs, strict=True) if new != old]
    if not changed:
        return None
    rewriter.update(node, outputs=outputs)
    text = f"{node.name} takes {', '.join(map(str, changed))} from its runtime tensor."
    return rewriter.commit(node, "write-back-tensor", text)


def _is_tensor(node: Node, port: Port) -> bool:
    if node.constant:
        return node.constant.kind in ("tensor", "parameter")
    return port.is_tensor and definition_of(node).name != "MakeTuple"
