"""From a graph whose kernels are chosen to the problem of choosing them better."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import lru_cache

from msgspec.structs import replace

from passlens.engine import Rewriter
from passlens.ir import Graph, Node, Port, Ref
from passlens.ops.plumbing import data_inputs, real_source, real_uses
from passlens.targets.candidates import Layout
from passlens.transforms.conversion_plans import Hop, traffic
from passlens.transforms.conversions import is_conversion, run_time_nodes
from passlens.transforms.optimum.problem import Charge, Need, Problem
from passlens.transforms.selection.alternatives import alternatives, is_free

Planner = Callable[[Port, Port], tuple[Hop, ...]]
Ports = tuple[Port, ...]


class Pricing:
    """`kernels[v]` holds the options of the node `free[v]`, each as all of its ports."""

    def __init__(self, rewriter: Rewriter, planner: Planner) -> None:
        self._graph = graph = rewriter.graph
        self._planner = planner
        self.free: list[Node] = []
        self.kernels: list[list[Ports]] = []
        self.is_dynamic = False
        self._running = run_time_nodes(graph)
        for node in graph.current(sorted(self._running)):
            rewriter.visiting = node
            if len(kernels := legal_kernels(rewriter, node)) > 1:
                self.free.append(node)
                self.kernels.append(kernels)
        self._variables = {node.id: variable for variable, node in enumerate(self.free)}

    def problem(self) -> Problem:
        graph, charges = self._graph, list[Charge]()
        readers: defaultdict[Ref, list[Ref]] = defaultdict(list)
        for node in graph:
            for index, source in data_inputs(node):
                if (origin := real_source(graph, source)).node in self._running:
                    readers[origin].append(Ref(node.id, index))
            if is_conversion(node) and node.id in self._running and node.inputs and node.outputs:
                charges += self._own_charges(node)
        for output, uses in readers.items():
            charges += self._edge_charges(output, uses)
        return Problem(tuple(map(len, self.kernels)), tuple([c for c in charges if c.bytes]))

    def _own_charges(self, node: Node) -> Iterator[Charge]:
        """A Cast in the model moves bytes too, and more of them in a padded format."""
        variable = self._variables.get(node.id)
        kernels = [node.ports] if variable is None else self.kernels[variable]
        for option, ports in enumerate(kernels):
            need = None if variable is None else Need(variable, frozenset([option]))
            yield Charge(self._bytes(node.op, ports[0], ports[len(node.inputs)]), need, ())

    def _edge_charges(self, output: Ref, uses: list[Ref]) -> Iterator[Charge]:
        """Readers in one subgraph share a conversion as long as their plans begin alike."""
        graph = self._graph
        wants = [(graph[use.node].owner, self._forms(use.node, use.index)) for use in uses]
        for have, given in self._forms(output.node, len(graph[output.node].inputs) + output.index):
            callers: defaultdict[tuple[Ref | None, tuple[Hop, ...]], list[Need | None]]
            callers = defaultdict(list)
            for owner, forms in wants:
                for want, need in forms:
                    hops = self._planner(have, want)
                    for length in range(1, len(hops) + 1):
                        callers[owner, hops[:length]].append(need)
            for (_, hops), needs in callers.items():
                yield Charge(self._bytes(*hops[-1][:3]), given, self._any_of(needs))

    def _forms(self, node_id: int, position: int) -> list[tuple[Port, Need | None]]:
        """Each description that a port may get, with the options that give it that one."""
        if (variable := self._variables.get(node_id)) is None:
            return [(self._graph[node_id].ports[position], None)]
        options: defaultdict[Port, list[int]] = defaultdict(list)
        for option, ports in enumerate(self.kernels[variable]):
            options[ports[position]].append(option)
        if len(options) == 1:
            return [(port, None) for port in options]
        return [(port, Need(variable, frozenset(each))) for port, each in options.items()]

    def _any_of(self, needs: list[Need | None]) -> tuple[Need, ...]:
        merged: defaultdict[int, frozenset[int]] = defaultdict(frozenset)
        for need in needs:
            if need is None:
                return ()
            merged[need.variable] |= need.options
        if any(len(options) == len(self.kernels[at]) for at, options in merged.items()):
            return ()
        return tuple([Need(*each) for each in merged.items()])

    def _bytes(self, op: str, have: Port, want: Port) -> int:
        if (size := traffic(op, have, want)) is None:
            self.is_dynamic = True
            size = traffic(op, _smallest(have), _smallest(want))
        return size or 0


def legal_kernels(rewriter: Rewriter, node: Node) -> list[Ports]:
    """The node's present kernel first, then the others that it may take, if it is free to."""
    graph, target, settings = rewriter.graph, rewriter.target, rewriter.settings
    if not any(port.device for port in node.ports) or not is_free(graph, target, settings, node):
        return [node.ports]
    others = alternatives(graph, target, settings, node, _layouts_around(graph, node))
    return list(dict.fromkeys([node.ports, *(kernel.ports for kernel in others)]))


def _layouts_around(graph: Graph, node: Node) -> tuple[Layout, ...]:
    ports = [graph.port(real_source(graph, source)) for _, source in data_inputs(node)]
    for index in range(len(node.outputs)):
        uses = real_uses(graph, node.out(index))
        ports += [graph[use.node].inputs[use.index].port for use in uses]
    return tuple(sorted(set(map(Layout.of, set(ports)))))


@lru_cache(maxsize=4096)
def _smallest(port: Port) -> Port:
    """An unknown dim is priced as 1."""
    side = port.physical
    return port.with_device(replace(side, shape=tuple(max(dim, 1) for dim in side.shape or ())))
