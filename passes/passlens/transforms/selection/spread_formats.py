"""spread-formats, after the heavy-format propagation of GE's fusion engine."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from msgspec import Struct

from passlens.conversions.agreement import needs_transdata, same_memory_layout
from passlens.engine import Pass, Rewriter, Role, Step, register
from passlens.engine.pins import pin_of
from passlens.ir import Node, Port, Ref
from passlens.ops import definition_of
from passlens.ops.plumbing import data_inputs, real_source, real_uses
from passlens.targets import Target, refusals
from passlens.targets.candidates import Candidate, Layout, format_objection, table_entry
from passlens.targets.operands import Request, request_for
from passlens.targets.origins import origin_objection
from passlens.targets.refusals import Refusal
from passlens.transforms.selection import reasons
from passlens.transforms.selection.alternatives import alternatives, is_free
from passlens.transforms.selection.cube import is_fp32_cube, is_product
from passlens.transforms.selection.select_kernels import set_kernel

_SCORED_AS_HEAVY = ("NC1HWC0", "FRACTAL_Z", "FRACTAL_Z_3D", "C1HWNCoC0", "FRACTAL_NZ")
_NEED_ONE_ORIGIN = ("NC1HWC0", "FRACTAL_Z", "FRACTAL_Z_C04")


class Arrival(Struct, frozen=True):
    """A packed format that reaches one port of a node, from the other end of its edge."""

    node: int
    position: int
    """Among the node's inputs, then its outputs."""
    offered: Port
    neighbour: str


@dataclass(frozen=True, eq=False)
class Options:
    """The rows that a node has for one arriving layout, best first."""

    request: Request
    rows: list[Candidate]
    refusal: Refusal | None
    """Why the first void row is void."""


@register
class SpreadFormats(Pass):
    """Spread each heavy op's format, up and down the graph, to the neighbours that can take it.

    The heavy ops go in graph order, each depth first and as far as it gets. A node keeps the first
    format that it takes, and no cost is computed.
    """

    name = "spread-formats"
    roles = (Role.REFINES_KERNELS,)

    def run(self, rewriter: Rewriter) -> Iterator[Step]:
        walk = Walk(rewriter)
        for seed in [node for node in rewriter.nodes() if walk.is_seed(node)]:
            yield from walk.spread_from(seed)


class Walk:
    def __init__(self, rewriter: Rewriter) -> None:
        self.rewriter, self.graph, self.target = rewriter, rewriter.graph, rewriter.target.for_ge
        self._settled: set[int] = set()
        self._visited_ports: set[tuple[int, int]] = set()
        self._refused: set[tuple[int, str]] = set()
        self._options: dict[tuple[int, Layout], Options] = {}
        self._requests: dict[int, Request] = {}

    def is_seed(self, node: Node) -> bool:
        """A heavy op spreads its packed formats, and so does a node that is pinned to one."""
        if (port := _first_packed(node.ports)) is None:
            return False
        if (pin := pin_of(self.rewriter.settings, self.graph, node)) and pin.format:
            self._settled.add(node.id)
            return True
        if not table_entry(self.target, request_for(self.graph, node)).heavy:
            return False
        self._settled.add(node.id)
        if "fp32-cube" in self.target.features and is_fp32_cube(node):
            why = reasons.not_a_seed(node=node.name, format=port.physical.format)
            self.rewriter.decline(node, why)
            return False
        return True

    def spread_from(self, seed: Node) -> Iterator[Step]:
        stack = self._arrivals_from(seed)
        while stack:
            arrival = stack.pop()
            port = arrival.node, arrival.position
            if arrival.node in self._settled or port in self._visited_ports:
                continue
            self._visited_ports.add(port)
            self.rewriter.visiting = node = self.graph[arrival.node]
            if definition_of(node).name in ("Data", "Const", "Variable"):
                stack += self._other_readers(node, arrival)
            elif not self._is_open(node, arrival):
                self._settled.add(node.id)
            else:
                options = self._options_at(node, arrival)
                row = _first_fit(options, arrival.position, arrival.offered)
                if row is None and (key := (node.id, _format(arrival))) not in self._refused:
                    self._refused.add(key)
                    take_format(self.rewriter, node, options, arrival, seed)
                elif row:
                    self._settled.add(node.id)
                    if step := take_format(self.rewriter, node, options, arrival, seed):
                        yield step
                    stack += self._arrivals_from(self.graph[node.id])

    def _arrivals_from(self, node: Node) -> list[Arrival]:
        """The readers of the node's packed outputs, then the producers of its packed inputs."""
        graph, arrivals = self.graph, []
        for index, port in enumerate(node.outputs):
            if needs_transdata(port):
                for use in real_uses(graph, Ref(node.id, index)):
                    arrivals.append(Arrival(use.node, use.index, port, node.name))
        for index, source in data_inputs(node):
            if needs_transdata(port := node.inputs[index].port):
                origin = real_source(graph, source)
                producer = graph[origin.node]
                # A weight has no one to pass the format on to, unless it has another reader.
                is_weight = definition_of(producer).name == "Const"
                if not is_weight or origin != source or graph.use_count(origin) > 1:
                    position = len(producer.inputs) + origin.index
                    arrivals.append(Arrival(origin.node, position, port, node.name))
        return arrivals

    def _is_open(self, node: Node, arrival: Arrival) -> bool:
        if (node.id, Layout.of(arrival.offered)) in self._options:
            return True
        is_matrix_op = is_product(definition_of(node))
        if is_matrix_op and any(p.physical.format == "FRACTAL_NZ" for p in node.ports):
            return False
        return is_free(self.graph, self.target, self.rewriter.settings, node, self._request(node))

    def _request(self, node: Node) -> Request:
        if node.id not in self._requests:
            self._requests[node.id] = request_for(self.graph, node)
        return self._requests[node.id]

    def _options_at(self, node: Node, arrival: Arrival) -> Options:
        layout = Layout.of(arrival.offered)
        if (options := self._options.get((node.id, layout))) is None:
            request = self._request(node)
            rows = alternatives(self.target, self.rewriter.settings, node, request, (layout,))
            if "reads-shape" in definition_of(node).traits and len(node.inputs) == 1:
                rows += (_reading_any_format(node, arrival),)
            options = self._options[node.id, layout] = _ranked(request, rows, layout.format)
        return options

    def _other_readers(self, source: Node, arrival: Arrival) -> list[Arrival]:
        """An input or a weight keeps its own format, but passes the arriving one on."""
        uses = real_uses(self.graph, Ref(source.id, arrival.position - len(source.inputs)))
        onward = [Arrival(use.node, use.index, arrival.offered, source.name) for use in uses]
        if definition_of(source).name == "Data" or len(onward) == 1:
            return onward
        for each in onward:
            reader = self.graph[each.node]
            if same_memory_layout(each.offered, reader.inputs[each.position].port):
                continue
            if not _first_fit(self._options_at(reader, each), each.position, each.offered):
                why = reasons.weight_holds_format(
                    node=source.name, format=_format(arrival), reader=reader.name
                )
                self.rewriter.decline(source, why)
                return []
        return onward


def take_format(
    rewriter: Rewriter, node: Node, options: Options, arrival: Arrival, heavy: Node
) -> Step | None:
    """Give the node its best row with the arriving layout, or record why it has none."""
    format = _format(arrival)
    if (row := _first_fit(options, arrival.position, arrival.offered)) is None:
        refusal = _refusal(rewriter.target.for_ge, options, arrival.position, arrival.offered)
        why = reasons.format_refused(
            node=node.name,
            format=format,
            heavy=heavy.name,
            neighbour=arrival.neighbour,
            refusal=refusal.as_fact() if refusal else None,
        )
        rewriter.decline(node, why)
        return None
    if row.ports == node.ports:
        return None
    set_kernel(rewriter, node, row.ports)
    why = reasons.format_spread(
        node=node.name,
        format=format,
        heavy=heavy.name,
        through=None if arrival.neighbour == heavy.name else arrival.neighbour,
        evidence=row.evidence,
    )
    return rewriter.commit(node, why)


@lru_cache(maxsize=4096)
def _ranked(request: Request, rows: tuple[Candidate, ...], format: str) -> Options:
    """Drop the void rows that have the format, and order the others by their score."""

    def points(port: Port) -> int:
        if port.physical.format == format:
            return 2000
        return 200 if port.physical.format in _SCORED_AS_HEAVY else 100 if port.is_default else 1

    having = [row for row in rows if any(port.physical.format == format for port in row.ports)]
    objections = [origin_objection(request, row.ports) for row in having]
    valid = [row for row, objection in zip(having, objections, strict=True) if not objection]
    valid.sort(key=lambda row: -sum(points(row.ports[at]) for at in request.positions))
    return Options(request, valid, next(filter(None, objections), None))


@lru_cache(maxsize=4096)
def _first_packed(ports: tuple[Port, ...]) -> Port | None:
    return next(filter(needs_transdata, ports), None)


@lru_cache(maxsize=4096)
def _first_fit(options: Options, position: int, offered: Port) -> Candidate | None:
    for row in options.rows:
        port = row.ports[position]
        is_same = needs_transdata(port) and same_memory_layout(offered, port)
        if is_same and not _edge_objection(offered, port):
            return row
    return None


@lru_cache(maxsize=4096)
def _refusal(target: Target, options: Options, position: int, offered: Port) -> Refusal | None:
    return (
        format_objection(target, options.request, offered.physical.format)
        or options.refusal
        or _edge_objection(offered, options.request.ports[position])
    )


def _edge_objection(offered: Port, port: Port) -> Refusal | None:
    origins = offered.logical_format, port.logical_format
    if offered.physical.format in _NEED_ONE_ORIGIN and origins[0] != origins[1]:
        return refusals.origins_differ(neighbours=origins[0], own=origins[1])
    return None


def _reading_any_format(node: Node, arrival: Arrival) -> Candidate:
    """Shape and its like read no element, so any layout will do."""
    port, side = node.inputs[0].port, arrival.offered.physical
    port = port.with_device(side).with_device_dtype(port.physical.dtype)
    return Candidate((port, *node.outputs), "declared")


def _format(arrival: Arrival) -> str:
    return arrival.offered.physical.format
