"""infer-origin-formats, after GE's format refiner."""

from collections import deque
from collections.abc import Iterator
from functools import lru_cache

from passlens.engine import Pass, Rewriter, Role, Step, register
from passlens.engine.reasons import reason
from passlens.ir import Graph, Node, Port, Ref, formats
from passlens.ir.shapes import has_rank
from passlens.ops import OpDef, definition_of
from passlens.ops.operand_roles import roles_of_ports

ND = "ND"


@register
class InferOriginFormats(Pass):
    """Name the axes of every tensor that a convolution, a pooling or an image input can reach.

    A tensor that none reaches stays ND, and is then never given NC1HWC0 by its neighbours.
    """

    name = "infer-origin-formats"
    roles = (Role.NEEDS_SOURCE_OPS,)

    def run(self, rewriter: Rewriter) -> Iterator[Step]:
        nodes = list(rewriter.nodes())
        origins = Origins(rewriter.graph, nodes)
        for node in rewriter.graph.current(list(origins.anchors)):
            origins.spread_from(node)
        is_onnx = rewriter.graph.dialect == "onnx"
        input_format = rewriter.settings.atc.input_format or ("NCHW" if is_onnx else ND)
        for node in rewriter.nodes(lambda definition: definition.name == "Data"):
            if node.owner is None and input_format != ND:
                origins.name_input(node, input_format)
        # A weight needs no step: on its edges, an end in ND takes the other end's origin format.
        for node in [node for node in nodes if node.constant is None]:
            if named := origins.named_ports(node):
                rewriter.visiting = node
                yield set_origins(rewriter, node, *named, origins.anchors.get(node.id))


def set_origins(
    rewriter: Rewriter, node: Node, ports: tuple[Port, ...], format: str, anchor: str | None
) -> Step:
    rewriter.set_ports(node, ports)
    return rewriter.commit(node, origin_format(node=node.name, format=format, anchor=anchor))


class Origins:
    """The origin format of each port, inputs first. Only ND is overwritten: the first one stays."""

    def __init__(self, graph: Graph, nodes: list[Node]) -> None:
        self.graph = graph
        self.formats: dict[int, list[str]] = {}
        self._ports: dict[int, tuple[Port, ...]] = {}
        self.anchors: dict[int, str] = {}
        """For each node that has a named format, the node where that came from."""
        self._left: set[int] = set()
        is_onnx = graph.dialect == "onnx"
        for node in nodes:
            ports = self._ports[node.id] = node.ports
            own = _own_formats(definition_of(node), ports, len(node.inputs), is_onnx)
            self.formats[node.id] = list(own)
            if own.count(ND) < len(own):
                self.anchors[node.id] = node.name

    def named_ports(self, node: Node) -> tuple[tuple[Port, ...], str] | None:
        """Return its ports in their origin formats, and the first new one; None if none is new."""
        return _with_origins(self._ports[node.id], tuple(self.formats[node.id]))

    def name_input(self, data: Node, format: str) -> None:
        own = self.formats[data.id]
        if data.outputs and len(data.outputs[0].shape or ()) >= 4 and own[-1] == ND:
            own[:] = [format] * len(own)
            self.anchors[data.id] = data.name
            self.spread_from(data)

    def spread_from(self, anchor: Node) -> None:
        """Walk breadth first, backwards and forwards."""
        queue = deque([anchor])
        while queue:
            node = queue.popleft()
            if node.id in self._left or _ends_walk(definition := definition_of(node)):
                continue
            self._left.add(node.id)
            own = self.formats[node.id]
            if ND in own and not _names_its_axes(definition):
                own[:] = _filled(tuple(own), self._ports[node.id], len(node.inputs))
            for format, other, position in self._edges(node):
                theirs = self.formats[other.id]
                is_open = format != ND == theirs[position]
                if is_open and _may_enter(other, self._ports[other.id][position]):
                    theirs[position] = format
                    self.anchors.setdefault(other.id, anchor.name)
                    queue.append(other)

    def _edges(self, node: Node) -> list[tuple[str, Node, int]]:
        """List the node's format on each edge, the node at the other end, and that one's port."""
        graph, own, edges = self.graph, self.formats[node.id], []
        for index, edge in enumerate(node.inputs):
            if edge.source:
                producer = graph[edge.source.node]
                edges.append((own[index], producer, len(producer.inputs) + edge.source.index))
        for index, format in enumerate(own[len(node.inputs) :]):
            for use in graph.uses(Ref(node.id, index)):
                edges.append((format, graph[use.node], use.index))
        return edges


@lru_cache(maxsize=8192)
def _filled(own: tuple[str, ...], ports: tuple[Port, ...], input_count: int) -> tuple[str, ...]:
    """Copy one named format, an output's if there is one, to a node's other ports."""
    named = next(format for format in own[input_count:] + own[:input_count] if format != ND)
    return tuple(
        named if format == ND and port.shape != () and port.is_tensor else format
        for format, port in zip(own, ports, strict=True)
    )


@lru_cache(maxsize=8192)
def _own_formats(
    definition: OpDef, ports: tuple[Port, ...], input_count: int, is_onnx: bool
) -> tuple[str, ...]:
    """ONNX names no formats: its parser gives them to the ops whose axes have a meaning."""
    if not is_onnx or any(port.format == "NHWC" for port in ports):
        return tuple(p.logical_format if p.logical_format in formats.PLAIN else ND for p in ports)
    if not _names_its_axes(definition):
        return (ND,) * len(ports)
    roles = [*roles_of_ports(definition, ports[:input_count]), *["data"] * len(ports[input_count:])]
    ranks = [len(port.shape or ()) for port in ports]
    format = "NCDHW" if 5 in ranks else "NCHW"
    return tuple(
        format if role in ("data", "filter") and rank > 1 else ND
        for role, rank in zip(roles, ranks, strict=True)
    )


@lru_cache(maxsize=1024)
def _names_its_axes(definition: OpDef) -> bool:
    is_per_channel = definition.family == "normalization" and "per-channel" in definition.operands
    is_image_op = definition.base in ("Resize", "ResizeBilinear", "ResizeNearestNeighbor", "LRN")
    return definition.family in ("convolution", "pooling") or is_per_channel or is_image_op


def _ends_walk(definition: OpDef) -> bool:
    """The ports of a NetOutput or a control-flow op have nothing to do with each other."""
    return "virtual" in definition.traits and "source" not in definition.traits


def _may_enter(node: Node, port: Port) -> bool:
    if port.shape == () or not port.is_tensor:
        return False
    return len(port.shape or ()) >= 4 or definition_of(node).name not in ("Squeeze", "Unsqueeze")


@lru_cache(maxsize=8192)
def _with_origins(
    ports: tuple[Port, ...], origins: tuple[str, ...]
) -> tuple[tuple[Port, ...], str] | None:
    named = tuple(map(_with_origin, ports, origins))
    changed = (new for old, new in zip(ports, named, strict=True) if old != new)
    return (named, str(first.format)) if (first := next(changed, None)) else None


def _with_origin(port: Port, format: str) -> Port:
    """A port that a compiler has laid out, or whose rank is not known, stays as it is."""
    if port.device or not has_rank(port.shape) or port.logical_format not in formats.PLAIN:
        return port
    if format == port.logical_format:
        return port
    if len(port.shape) > len(format) or (format in formats.THREE_D and len(port.shape) != 5):
        format = ND
    return port if format == port.logical_format else port.replace(format=format)


@reason("origin-format")
def origin_format(*, node: str, format: str, anchor: str | None) -> str:
    if format == ND:
        return f"{node} works on ND tensors: no op that names its axes reaches them."
    if anchor == node:
        return f"{node} names the axes of its tensors: their origin format is {format}."
    return f"{node} takes the origin format {format} from {anchor}."
