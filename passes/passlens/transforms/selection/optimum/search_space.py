"""From a graph whose kernels are chosen to the problem of choosing them better."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from functools import lru_cache

from msgspec.structs import replace

from passlens.conversions.cost import merged_plan, traffic
from passlens.conversions.kinds import is_conversion, is_kernel, run_time_nodes
from passlens.conversions.planning import Hop
from passlens.conversions.strategy import Strategy
from passlens.engine import Rewriter
from passlens.ir import Graph, Node, Port, Ref
from passlens.ops.plumbing import data_inputs, hands_on, is_ordering_input, real_source, real_uses
from passlens.targets.candidates import Layout
from passlens.targets.operands import request_for
from passlens.targets.origins import origin_objection
from passlens.transforms.selection.alternatives import alternatives, is_free
from passlens.transforms.selection.optimum.problem import Charge, Need, Problem

Ports = tuple[Port, ...]
Forms = list[tuple[Port, Need | None]]
"""Each description that a port may get, with the options that give it that one."""
Reader = tuple[Hashable, Forms]
"""With its place: no conversion is shared between subgraphs, or across a Depend."""


class SearchSpace:
    """The kernels that the free nodes may take, and what each choice costs in conversions.

    `kernels[v]` holds the options of the node `free[v]`, each as all of its ports.
    """

    def __init__(self, rewriter: Rewriter, strategy: Strategy) -> None:
        self._graph = graph = rewriter.graph
        self._strategy = strategy
        self._target = rewriter.target
        self._wraps_kernels = self._strategy == Strategy.WRAP_AND_CANCEL
        self.is_dynamic = False
        self._running = run_time_nodes(graph)
        running = list(graph.current(sorted(self._running)))
        options = _pruned(running, [legal_kernels(rewriter, n, strategy) for n in running], graph)
        self.free = [node for node, each in zip(running, options, strict=True) if len(each) > 1]
        self.kernels = [each for each in options if len(each) > 1]
        self._variables = {node.id: variable for variable, node in enumerate(self.free)}

    def problem(self) -> Problem:
        graph, charges = self._graph, list[Charge]()
        readers: defaultdict[Ref, list[Reader]] = defaultdict(list)
        for node in graph:
            for index, source in data_inputs(node):
                if (origin := real_source(graph, source)).node in self._running:
                    readers[origin].append(((node.owner, source), self._forms(node.id, index)))
            if self._wraps_kernels and node.id in self._running and _has_unused_output(graph, node):
                plain = node.outputs[0].with_device(None)
                readers[real_source(graph, node.out())].append((node.id, [(plain, None)]))
            if is_conversion(node) and node.id in self._running and node.inputs and node.outputs:
                charges += self._own_charges(node)
        for output, wants in readers.items():
            charges += self._edge_charges(output, wants)
        return Problem(tuple(map(len, self.kernels)), tuple([c for c in charges if c.bytes]))

    def _own_charges(self, node: Node) -> Iterator[Charge]:
        """A Cast in the model moves bytes too, and more of them in a padded format."""
        variable = self._variables.get(node.id)
        kernels = [node.ports] if variable is None else self.kernels[variable]
        for option, ports in enumerate(kernels):
            need = None if variable is None else Need(variable, frozenset([option]))
            yield Charge(self._bytes(node.op, ports[0], ports[len(node.inputs)]), need, ())

    def _edge_charges(self, output: Ref, wants: list[Reader]) -> Iterator[Charge]:
        """Readers at one place share a conversion as long as their plans begin alike."""
        graph = self._graph
        for have, given in self._forms(output.node, len(graph[output.node].inputs) + output.index):
            callers: defaultdict[Hashable, list[Need | None]] = defaultdict(list)
            last_hops: dict[Hashable, Hop] = {}
            for place, forms in wants:
                for want, need in forms:
                    hops = merged_plan(self._strategy, have, want, self._target)
                    for length, hop in enumerate(hops, 1):
                        callers[key := (place, hops[:length])].append(need)
                        last_hops[key] = hop
            for needs, hop in zip(callers.values(), last_hops.values(), strict=True):
                yield Charge(self._bytes(hop.op, hop.have, hop.want), given, self._any_of(needs))

    def _forms(self, node_id: int, position: int) -> Forms:
        if (variable := self._variables.get(node_id)) is None:
            node = self._graph[node_id]
            output = position - len(node.inputs)
            return [(node.inputs[position].port if output < 0 else node.outputs[output], None)]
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


def legal_kernels(rewriter: Rewriter, node: Node, strategy: Strategy) -> list[Ports]:
    """The node's present kernel first, then the others that it may take, if it is free to."""
    graph, settings, is_ge = rewriter.graph, rewriter.settings, strategy == Strategy.ON_MISMATCH
    target = rewriter.target.for_ge if is_ge else rewriter.target
    rewriter.visiting = node
    request = request_for(graph, node) if any(port.device for port in node.ports) else None
    if request is None or not is_free(graph, target, settings, node, request):
        return [node.ports]
    others = alternatives(target, settings, node, request, _layouts_around(graph, node))
    if is_ge:
        others = tuple([each for each in others if not origin_objection(request, each.ports)])
    return list(dict.fromkeys([node.ports, *(kernel.ports for kernel in others)]))


def _pruned(nodes: list[Node], options: list[list[Ports]], graph: Graph) -> list[list[Ports]]:
    """Prune the packed formats that no op requires: the default format never costs more.

    A format is required where an op has it now, has no plain kernel, or mixes it with another.
    """
    running, wanted = {node.id for node in nodes}, set[str]()
    packed_by_node = []
    for node, kernels in zip(nodes, options, strict=True):
        live = [at for at, to in data_inputs(node) if real_source(graph, to).node in running]
        live += range(len(node.inputs), len(node.inputs) + len(node.outputs))
        packed = [
            {ports[at].physical.format for at in live if not ports[at].is_default}
            for ports in kernels
        ]
        wanted.update(packed[0], *(each for each in packed if len(each) > 1 or all(packed)))
        packed_by_node.append(packed)
    return [
        [ports for ports, formats in zip(kernels, packed, strict=True) if formats <= wanted]
        for kernels, packed in zip(options, packed_by_node, strict=True)
    ]


def _has_unused_output(graph: Graph, node: Node) -> bool:
    """Whether nothing reads a kernel's only output. Wrapping converts it all the same."""
    if len(node.outputs) != 1 or not (is_kernel(node) or hands_on(node)):
        return False
    return all(is_ordering_input(graph[use.node], use.index) for use in graph.uses(node.out()))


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
