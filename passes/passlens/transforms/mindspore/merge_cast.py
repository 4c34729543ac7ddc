"""merge-cast, after MindSpore's MergeCastToOp."""

from collections.abc import Iterator

from passlens.conversions.kinds import is_kernel
from passlens.engine import Pass, Rewriter, Step, option, register
from passlens.engine.pins import pin_of
from passlens.ir import Node, Port, Ref
from passlens.ir.dtypes import holds_exactly
from passlens.ops import definition_of
from passlens.targets.candidates import has_kernel, table_entry
from passlens.targets.operands import request_for
from passlens.transforms.mindspore import reasons
from passlens.transforms.support.editing import cast_text, describe_downstream, remove_unread

_WIDE = 32


@register
class MergeCast(Pass):
    """Drop a Cast when the op after it, or else before it, has a kernel that does without it."""

    name = "merge-cast"
    keep_lossy: bool = option(False, "Never merge away a narrowing Cast that the model asks for.")

    def run(self, rewriter: Rewriter) -> Iterator[Step]:
        for node in rewriter.nodes(lambda op: op.name == "Cast"):
            if not node.inputs or not node.outputs:
                continue
            source = node.inputs[0].source
            if source is None or source.node == node.id or node.outputs[0].device is None:
                continue
            step = self.merge_into_reader(rewriter, node, source)
            if step := step or self.merge_into_producer(rewriter, node, source):
                yield step
            else:
                have, want = node.inputs[0].port.physical, node.outputs[0].physical
                rewriter.decline(
                    node, reasons.no_other_kernel(source=have.dtype, target=want.dtype)
                )

    def merge_into_reader(self, rewriter: Rewriter, cast: Node, source: Ref) -> Step | None:
        graph = rewriter.graph
        if graph.use_count(cast.out()) != 1 or (self.keep_lossy and _narrows_by_request(cast)):
            return None
        [use] = graph.uses(cast.out())
        reader = graph[use.node]
        port = _retyped(reader.inputs[use.index].port, cast.inputs[0].port)
        if not _can_switch(rewriter, reader, cast, use.index, port):
            return None
        rewriter.set_input(reader, use.index, port=port)
        _remove(rewriter, cast, source)
        if _narrows_by_request(cast):
            _warn_of_loss(rewriter, cast, reader)
        reason = reasons.merged_into_reader(
            cast=cast.name, reader=reader.name, dtype=port.physical.dtype
        )
        return rewriter.commit(cast, reason, exactness="precision-changing")

    def merge_into_producer(self, rewriter: Rewriter, cast: Node, source: Ref) -> Step | None:
        graph = rewriter.graph
        producer = graph[source.node]
        if graph.use_count(source) != 1 or (self.keep_lossy and _narrows_by_request(producer)):
            return None
        port = _retyped(graph.port(source), cast.outputs[0]).replace(attrs=cast.outputs[0].attrs)
        if not _can_switch(rewriter, producer, cast, len(producer.inputs) + source.index, port):
            return None
        rewriter.set_output(producer, source.index, port)
        if definition_of(producer).name == "Cast":
            rewriter.update(producer, attrs=cast.attrs)
        _remove(rewriter, cast, source)
        if _narrows_by_request(producer):
            _warn_of_loss(rewriter, producer, cast)
        reason = reasons.merged_into_producer(
            cast=cast.name, producer=producer.name, dtype=port.physical.dtype
        )
        return rewriter.commit(cast, reason, exactness="precision-changing")


def _retyped(port: Port, like: Port) -> Port:
    return port.replace(dtype=like.dtype).with_device_dtype(like.physical.dtype)


def _can_switch(rewriter: Rewriter, node: Node, cast: Node, position: int, port: Port) -> bool:
    """Whether the node has a kernel that differs from its own in this one port."""
    is_pinned = pin_of(rewriter.settings, rewriter.graph, node) is not None
    is_fixed = is_pinned or "fixed-dtypes" in definition_of(node).traits
    if is_fixed or not is_kernel(node) or node.owner != cast.owner:
        return False
    if rewriter.state(_TiedPorts).forbids(rewriter, node, position, port):
        return False
    ports = list(node.ports)
    if not ports[position].device:
        return False
    ports[position] = port
    return has_kernel(rewriter.graph, rewriter.target, node, tuple(ports))


class _TiedPorts:
    """The ports of a wide node for which every row has one dtype, so that none can change alone.

    Asking the table about each of them would take time quadratic in the node's width.
    """

    def __init__(self) -> None:
        self._by_node: dict[int, tuple[Node, dict[int, str | None]]] = {}

    def forbids(self, rewriter: Rewriter, node: Node, position: int, port: Port) -> bool:
        if len(node.inputs) + len(node.outputs) < _WIDE:
            return False
        if node.id not in self._by_node or self._by_node[node.id][0] is not node:
            self._by_node[node.id] = node, _tied_dtypes(rewriter, node)
        return self._by_node[node.id][1].get(position, port.physical.dtype) != port.physical.dtype


def _tied_dtypes(rewriter: Rewriter, node: Node) -> dict[int, str | None]:
    """Return, by position, the dtypes of the ports that share the last slot of each row."""
    request, ports = request_for(rewriter.graph, node), node.ports
    rows = [kernel.dtypes for kernel in table_entry(rewriter.target, request).kernels]
    own_slots = max((len(side) for row in rows for side in row), default=0)
    inputs = [at for at in request.operands[own_slots:] if at is not None]
    outputs = [at for at in request.positions if at >= request.input_count + own_slots]
    tied: dict[int, str | None] = {}
    for side in (inputs, outputs):
        if len(side) > 1 and len(dtypes := {ports[at].physical.dtype for at in side}) == 1:
            tied |= dict.fromkeys(side, dtypes.pop())
    return tied


def _remove(rewriter: Rewriter, cast: Node, source: Ref) -> None:
    dtype_input = rewriter.graph.producer(cast, 1)
    rewriter.bypass(cast, [source])
    remove_unread(rewriter, [dtype_input] if dtype_input and dtype_input.constant else [])
    describe_downstream(rewriter, source)


def _narrows_by_request(node: Node) -> bool:
    if definition_of(node).name != "Cast" or node.attrs.get("is_backend_cast") or not node.inputs:
        return False
    before, after = node.inputs[0].port.dtype, node.outputs[0].dtype
    return not (before and after and holds_exactly(before, after))


def _warn_of_loss(rewriter: Rewriter, cast: Node, reader: Node) -> None:
    message = f"{cast.name} narrowed {cast_text(cast)} before {reader.name}; now nothing does."
    rewriter.warn(cast, "lossy-cast-removed", message)
