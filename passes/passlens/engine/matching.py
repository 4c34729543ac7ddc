"""The pattern matcher. It recurses over a pattern's depth, and never over a graph's."""

import math
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cache
from itertools import chain
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from passlens.engine import match_reasons as reasons
from passlens.engine.anchors import anchors, is_promising, most_ops, wrong_ops
from passlens.engine.match import Match
from passlens.engine.rewriter import Rewriter
from passlens.engine.step import Reason
from passlens.engine.terms import LEAST_EVIDENCE, Condition, Term
from passlens.ir import Graph, Input, Node, Port, Ref
from passlens.ir.shapes import element_count
from passlens.ops import definition_of


class NearMatch(NamedTuple):
    nodes: tuple[Node, ...]
    reason: Reason


class _State(Struct, frozen=True):
    """A partial match. It goes on past a miss, to tell a near match from an unrelated graph."""

    edges: dict[Hashable, Input]
    ops: tuple[tuple[Term, Node], ...] = ()
    inner_uses: tuple[Ref, ...] = ()
    """The inputs through which one matched op reads another."""
    conditions: tuple[tuple[Condition, Node], ...] = ()
    repeats: int = 0
    misses: tuple[Reason, ...] = ()
    has_wrong_op: bool = False

    def missing(self, miss: Reason) -> "_State":
        return replace(self, misses=(*self.misses, miss))


def search(term: Term, rewriter: Rewriter) -> Iterator[Match]:
    """Yield each match, then decline the near matches that are no part of a larger one."""
    graph, failed = rewriter.graph, []
    strict, allowed = _Matcher(graph, is_strict=True), int(term.may_lack_op)
    for node in graph.current(anchors(term, graph)):
        rewriter.visiting = node
        if (wrong := _wrong_ops_at(term, graph, node, allowed)) > allowed:
            continue
        if not wrong and isinstance(match := _best(term, strict, node), Match):
            yield match
        else:
            failed.append(node.id)
    near, lenient = [], _Matcher(graph, is_strict=False, may_lack_op=term.may_lack_op)
    for node in graph.current(failed):
        rewriter.visiting = node
        found = _best(term, lenient, node) if _may_be_near(term, graph, node) else None
        if isinstance(found, NearMatch):
            near.append(found)
    inner = {each.id for found in near for each in found.nodes[:-1]}
    for nodes, reason in near:
        if nodes[-1].id not in inner:
            rewriter.decline(nodes[-1], reason)


def match_at(term: Term, graph: Graph, root: Node) -> Match | None:
    found = _best(term, _Matcher(graph, is_strict=True), root)
    return found if isinstance(found, Match) else None


def _wrong_ops_at(term: Term, graph: Graph, root: Node, allowed: int) -> int:
    """Count the ops that differ from the pattern's, up to one more than `allowed`."""
    name, fewest = definition_of(root).name, allowed + 1
    for top in term.tops:
        if fewest and name in top.op_names and is_promising(top, graph, root):
            fewest = min(fewest, wrong_ops(top, graph, root, fewest - 1))
    return fewest


def _may_be_near(term: Term, graph: Graph, root: Node) -> bool:
    """Whether enough of the pattern's ops may be there for `_best` to find a near match."""
    if not term.may_lack_op or (count := most_ops(term, graph, root)) >= term.size:
        return True
    return 2 * count >= term.size and (count >= LEAST_EVIDENCE or term.has_repeats)


def _best(term: Term, matcher: "_Matcher", root: Node) -> Match | NearMatch | None:
    """Match `term` with `root` as its last op, or else find the nearest miss, if one is near."""
    best: tuple[tuple[int, int], NearMatch] | None = None
    edge = Input(root.out(), root.outputs[0] if root.outputs else Port())
    for state in matcher.states(term, edge, None, _State({})):
        if not state.ops or state.ops[-1][1].id != root.id:
            continue
        nodes = tuple({node.id: node for _, node in state.ops}.values())
        evidence = len(nodes) + state.repeats
        if not state.misses:
            match = Match(matcher.graph, state.edges, nodes)
            if not (miss := _failed_condition(match, state) or matcher.outside_edge(state)):
                return match
        elif evidence < LEAST_EVIDENCE or 2 * len(nodes) < term.size or matcher.outside_edge(state):
            continue  # Too little of the pattern is there, or it fails in more ways than one.
        else:
            miss = state.misses[0]
        if best is None or (evidence, -len(state.misses)) > best[0]:
            best = (evidence, -len(state.misses)), NearMatch(nodes, miss)
    return best[1] if best else None


class _Matcher:
    """A lenient one looks for near matches, in a graph that no longer changes."""

    def __init__(self, graph: Graph, *, is_strict: bool, may_lack_op: bool = False) -> None:
        self.graph, self._is_strict, self._may_lack_op = graph, is_strict, may_lack_op
        # A tensor may have thousands of readers that each end a near match. Only a decline names
        # one of them, so only there do they have to be in order.
        self._uses: Callable[[Ref], Iterable[Ref] | None]
        self._uses = graph._uses.get if is_strict else cache(graph.uses)

    def states(self, term: Term, edge: Input, use: Ref | None, state: _State) -> Iterator[_State]:
        """Yield each way in which `term` matches the tensor that the input `use` reads."""
        if term.is_leaf or term.key in state.edges:
            if only := self._leaf(term, edge, use, state):
                yield only
            return
        assert edge.source is not None
        node, edges = self.graph[edge.source.node], state.edges | {term.key: edge}
        if term.kind == "either":
            state = replace(state, edges=edges)
            choices = [self.states(choice, edge, use, state) for choice in term.operands]
            found: Iterator[_State] = chain(*choices)
        else:
            inner_uses = (*state.inner_uses, use) if use else state.inner_uses
            state = replace(state, edges=edges, inner_uses=inner_uses)
            found = self._op(term, node, edge, use, state)
        for each in found:
            if kept := self._kept(term, node, each):
                yield kept

    def outside_edge(self, state: _State) -> Reason | None:
        """Find an edge that ties a matched op to the rest of the graph, so that it cannot go."""
        graph, root = self.graph, state.ops[-1][1]
        for term, node in state.ops:
            if node.owner != root.owner:
                return reasons.other_subgraph(node=node.name, root=root.name)
            if node.id == root.id or term.is_shared:
                continue
            for index in range(len(node.outputs)):
                for use in self._uses(Ref(node.id, index)) or ():
                    if use not in state.inner_uses:
                        return reasons.read_elsewhere(node=node.name, reader=graph[use.node].name)
            if followers := graph.followers(node):
                return reasons.read_elsewhere(node=node.name, reader=followers[0].name)
        return None

    def _leaf(self, term: Term, edge: Input, use: Ref | None, state: _State) -> _State | None:
        """Match a term that can match in one way only: it holds no op, or was met before."""
        assert edge.source is not None
        node = self.graph[edge.source.node]
        if bound := state.edges.get(term.key):
            if use and term.kind == "op":
                state = replace(state, inner_uses=(*state.inner_uses, use))
            return self._kept(term, node, self._repeated(bound, edge, use, state))
        state = replace(state, edges=state.edges | {term.key: edge})
        if term.kind != "any" and use and (miss := self._constant_miss(term, node, use)):
            state = state.missing(miss)
        return self._kept(term, node, state)

    def _kept(self, term: Term, node: Node, state: _State) -> _State | None:
        """Drop a state with too many misses, or else add the term's conditions to it."""
        if state.misses and (self._is_strict or (state.has_wrong_op and len(state.misses) > 1)):
            return None
        if not term.conditions:
            return state
        added = [(condition, node) for condition in term.conditions]
        return replace(state, conditions=(*state.conditions, *added))

    def _constant_miss(self, term: Term, node: Node, use: Ref) -> Reason | None:
        if not node.is_fixed:
            reader = self.graph[use.node].name
            return reasons.not_constant(node=reader, input=use.index, got=node.name)
        if term.kind == "number" and not self._equals(node, term.number):
            reader = self.graph[use.node].name
            return reasons.other_number(node=reader, got=node.name, want=term.number)
        return None

    def _repeated(self, bound: Input, edge: Input, use: Ref | None, state: _State) -> _State:
        if bound.source == edge.source:
            return replace(state, repeats=state.repeats + 1)
        assert use and bound.source and edge.source
        node, got, want = (self.graph[ref.node].name for ref in (use, edge.source, bound.source))
        return state.missing(reasons.other_tensor(node=node, got=got, want=want))

    def _op(
        self, term: Term, node: Node, edge: Input, use: Ref | None, state: _State
    ) -> Iterator[_State]:
        definition, wanted = definition_of(node), len(term.operands)
        is_right = definition.name in term.op_names
        if not is_right:
            if use is None or state.misses or not self._may_lack_op:
                return
            miss = reasons.other_op(node=node.name, got=node.op, want=list(term.ops))
            state = replace(state.missing(miss), has_wrong_op=True)
        elif edge.source and edge.source.index:
            state = state.missing(reasons.other_output(node=node.name, output=edge.source.index))
        connected = [each.source is not None for each in node.inputs]
        has_all = len(connected) >= wanted and all(connected[:wanted])
        if is_right and (not has_all or (not term.is_open and any(connected[wanted:]))):
            count = sum(connected)
            state = state.missing(reasons.other_inputs(node=node.name, got=count, want=wanted))
        orders: list[Sequence[int]] = [range(wanted) if has_all else ()]
        if has_all and wanted == 2 and "commutative" in definition.traits:
            orders.append((1, 0))
        for order in orders:
            if self._is_strict and not self._has_constants(term, node, order):
                continue
            for each in self._operands(term.operands, node, order, state):
                yield replace(each, ops=(*each.ops, (term, node))) if is_right else each

    def _has_constants(self, term: Term, node: Node, order: Sequence[int]) -> bool:
        """Look at the operands that must be constants, before a long descent into another."""
        for at in term.constant_operands if order else ():
            if not (producer := self.graph.producer(node, order[at])) or not producer.is_fixed:
                return False
        return True

    def _operands(
        self, terms: Sequence[Term], node: Node, order: Sequence[int], state: _State
    ) -> Iterator[_State]:
        for at, index in enumerate(order):
            term, edge, use = terms[at], node.inputs[index], Ref(node.id, index)
            if not term.is_leaf:
                for each in self.states(term, edge, use, state):
                    yield from self._operands(terms[at + 1 :], node, order[at + 1 :], each)
                return
            if (matched := self._leaf(term, edge, use, state)) is None:
                return
            state = matched
        yield state

    def _equals(self, constant: Node, number: float) -> bool:
        """Whether its one element is `number`, as nearly as its dtype can hold that."""
        operand = constant.operand
        if operand is None or element_count(operand.shape) not in (1, None):
            return False
        array = operand.small_array(self.graph.weights)
        tolerance = 4e-3 if operand.dtype == "bfloat16" else 1e-6
        if operand.dtype == "float16":
            tolerance = 5e-4
        if array is None or array.size != 1 or array.dtype.kind == "c":
            return False
        return math.isclose(float(array.item()), number, rel_tol=tolerance)


def _failed_condition(match: Match, state: _State) -> Reason | None:
    for condition, node in state.conditions:
        if not condition.test(match):
            return reasons.failed_condition(node=node.name, condition=condition.name)
    return None
