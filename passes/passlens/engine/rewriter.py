"""The rewriter: the only way to edit a graph. Undo, diffs and provenance all come from it."""

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from operator import attrgetter
from types import CodeType, FrameType
from typing import Any, TypeVar, get_args

from msgspec.structs import replace

from passlens.engine.dangling import check_edges
from passlens.engine.failure_reasons import broken_graph, endless_rewrite
from passlens.engine.pass_error import PassError as PassError
from passlens.engine.pass_error import storable_reason
from passlens.engine.records import storable
from passlens.engine.settings import Settings
from passlens.engine.step import Decline, Edit, Exactness, Reason, Step
from passlens.ir import NO_ATTRS, Constant, Graph, Input, Node, Notice, Port, Ref, freeze
from passlens.ir.added_weights import AddedWeights
from passlens.ir.constant import INLINE_LIMIT, Array
from passlens.ir.order import execution_order, predecessors
from passlens.ir.wide import with_item
from passlens.ops.definition import OpDef
from passlens.ops.finding import ids_where
from passlens.targets import Target

T = TypeVar("T")

_ID = attrgetter("id")
_SOURCE = attrgetter("source")


class Rewriter:
    """Edits take effect at once, and `commit` groups those since the last one into a step.

    Nodes are immutable, so one that you hold may be out of date: every method acts on the node's
    current version, and `graph[node.id]` fetches it.
    """

    def __init__(self, graph: Graph, target: Target, settings: Settings) -> None:
        self.graph = graph
        self.target = target
        self.settings = settings
        self.pass_name = ""
        self.checks_types = False
        """On for users' passes, whose mistakes would otherwise show only when a step is stored."""
        self.visiting: Node | None = None
        """The node to blame if the pass throws."""
        self.warnings: list[Notice] = []
        self.declines: list[Decline] = []
        self.results: dict[str, Any] = {}
        """What passes found out about the run as a whole, as JSON under a key each."""
        self._new_rules: list[tuple[str, CodeType]] = []
        """Rules that ran for the first time, and that the run has not recorded yet."""
        self.step_count = 0
        self.unrecorded: list[Step] = []
        """Steps that are committed, and that the run has not recorded yet."""
        self._states: dict[type, Any] = {}
        self._originals: dict[int, Node | None] = {}
        self._related: dict[int, tuple[int, ...]] = {}
        self._unchecked: dict[int, list[int]] = {}
        """Nodes whose pending edits may leave an edge dangling, each with its rewired inputs."""
        self.rules: dict[CodeType, str] = {}
        self._sites: dict[tuple[int, int], tuple[str, int]] = {}
        """The rule and line of each place that commits or declines, as both are slow to find."""
        self._site_codes: list[CodeType] = []
        self._edits_left = self._edit_limit = 1_000_000 + 100 * len(graph)

    def nodes(self, wanted: Callable[[OpDef], object] | None = None) -> Iterator[Node]:
        """The nodes that exist now, producers first, each as it is when its turn comes.

        `wanted` picks ops by their definition, and the others cost no time.
        """
        graph = self.graph
        if wanted is None:
            order: Iterable[int] = execution_order(graph)
        elif ids := ids_where(graph, wanted):
            order = filter(ids.__contains__, execution_order(graph))
        else:
            return
        for node in graph.current(order):
            self.visiting = node
            yield node

    def state(self, kind: type[T]) -> T:
        """Return this run's one instance of `kind`, in which passes keep notes between visits."""
        if kind not in self._states:
            self._states[kind] = kind()
        state: T = self._states[kind]
        return state

    def add(
        self,
        op: str,
        inputs: Sequence[Input | Ref | None] = (),
        outputs: Sequence[Port] = (),
        *,
        origin: Node,
        name: str | None = None,
        attrs: Mapping[str, Any] = NO_ATTRS,
        **fields: Any,
    ) -> Node:
        """Add a node on behalf of `origin`, in its subgraph and scope.

        An input given as a bare `Ref` takes the producer's description.
        """
        graph = self.graph
        node_id = graph._next_id
        name = name or f"{op}_{node_id}"
        while name in graph._ids:
            name = f"{name}_{node_id}"
        node = Node(
            node_id,
            name,
            op,
            freeze(attrs),
            tuple(map(self._reading, inputs)),
            tuple(outputs),
            owner=origin.owner,
            scope=origin.scope,
            source_lines=origin.source_lines,
            inserted_by=self.pass_name,
        )
        node = self._swap(None, replace(node, **fields) if fields else node)
        self._related[node_id] = (origin.id,)
        return node

    def store(self, array: Array) -> Constant:
        """Make the content of a `Const` node. A large array is kept beside the graph."""
        if array.size <= INLINE_LIMIT:
            return Constant(value=array.tolist())
        if not isinstance(self.graph.weights, AddedWeights):
            self.graph.weights = AddedWeights(self.graph.weights)
        return Constant(stored=self.graph.weights.add(array))

    def put(self, node: Node, origins: tuple[int, ...] = ()) -> None:
        """Make `node` the current version under its id, whether or not there is one."""
        self._swap(self.graph._nodes.get(node.id), node)
        if origins:
            self._related[node.id] = origins

    def update(self, node: Node, **fields: Any) -> Node:
        """Change whole fields of a node, such as `op`, `inputs` or `outputs`."""
        old = self.graph._nodes[node.id]
        keeps_edges = not self.checks_types
        for key, value in fields.items():
            if key == "outputs":
                fields[key] = value = tuple(value)
                keeps_edges &= len(value) >= len(old.outputs)
            elif key == "inputs":
                fields[key] = value = tuple(value)
                keeps_edges = keeps_edges and [*map(_SOURCE, value)] == [*map(_SOURCE, old.inputs)]
            elif key == "attrs":
                fields[key] = freeze(value)
            else:
                fields[key] = tuple(value) if key == "after" else value
                keeps_edges = False
        return self._swap(old, replace(old, **fields), () if keeps_edges else None)

    def set_attrs(self, node: Node, **attrs: Any) -> Node:
        return self.update(node, attrs=self.graph[node.id].attrs.updated(attrs))

    def set_input(
        self, node: Node, index: int, source: Ref | None = None, port: Port | None = None
    ) -> Node:
        """Change where an input reads from, how it describes the tensor, or both."""
        old = self.graph._nodes[node.id]
        edge = old.inputs[index]
        inputs = with_item(old.inputs, index, Input(source or edge.source, port or edge.port))
        rewired = (index % len(inputs),) if source else ()
        return self._swap(old, replace(old, inputs=inputs), rewired)

    def set_output(self, node: Node, index: int, port: Port) -> Node:
        old = self.graph._nodes[node.id]
        outputs = list(old.outputs)
        outputs[index] = port
        return self._swap(old, replace(old, outputs=tuple(outputs)), ())

    def set_ports(self, node: Node, ports: Sequence[Port]) -> Node:
        """Describe all of a node's tensors anew: its inputs, then its outputs."""
        old = self.graph._nodes[node.id]
        inputs = [Input(edge.source, ports[at]) for at, edge in enumerate(old.inputs)]
        new = replace(old, inputs=tuple(inputs), outputs=tuple(ports[len(inputs) :]))
        return self._swap(old, new, ())

    def redirect(self, old: Ref, new: Ref, uses: Iterable[Ref] | None = None) -> None:
        """Make the readers of `old`, or just the given `uses`, read `new` instead."""
        graph = self.graph
        for use in graph.uses(old) if uses is None else uses:
            if use.node != new.node:
                self.set_input(graph._nodes[use.node], use.index, new)

    def order_after(self, node: Node, earlier: Iterable[int]) -> None:
        """Add control edges, leaving out duplicates and self-loops."""
        node = self.graph[node.id]
        after = tuple(other for other in dict.fromkeys((*node.after, *earlier)) if other != node.id)
        if after != node.after:
            self.update(node, after=after)

    def remove(self, node: Node, replaced_by: Iterable[Node] = ()) -> None:
        """Remove a node and its subgraphs. Nothing may read it by the end of the step."""
        graph = self.graph
        removed = [graph._nodes[node.id]]
        for each in removed:
            for index in range(len(each.subgraphs)):
                removed += graph.members(Ref(each.id, index))
            self._originals.setdefault(each.id, each)
            self._unchecked[each.id] = []
            graph._swap(each, None)
        self._related[node.id] = tuple(map(_ID, replaced_by))

    def replace(self, old: Node, new: Node) -> None:
        """Let `new` take over the readers and the control edges of `old`, which is removed."""
        old = self.graph[old.id]
        for index in range(len(old.outputs)):
            self.redirect(old.out(index), new.out(index))
        if old.after:
            self.order_after(new, old.after)
        self._move_followers(old, [new.id])
        self.remove(old, [new])

    def bypass(self, node: Node, sources: Sequence[Ref | None] | None = None) -> None:
        """Remove a node; the readers of output i read `sources[i]`, by default its input i.

        Whatever ran after the node still runs after all that the node waited for.
        """
        graph = self.graph
        node = graph[node.id]
        if sources is None:
            sources = [edge.source for edge in node.inputs[: len(node.outputs)]]
        if node.after:
            for consumer in graph.consumers(node):
                self.order_after(consumer, node.after)
        heirs = []
        for index, source in enumerate(sources):
            if source is not None:
                self.redirect(Ref(node.id, index), source)
                heirs.append(graph._nodes[source.node])
        if graph._followers.get(node.id):
            self._move_followers(node, predecessors(node))
        self.remove(node, heirs)

    def commit(
        self,
        node: Node | None,
        code: str | Reason,
        text: str = "",
        /,
        *,
        exactness: Exactness = "exact",
        **facts: Any,
    ) -> Step:
        """Make a step of the pending edits, about `node`. The calling function is its rule."""
        reason = code
        if type(reason) is not Reason or self.checks_types:
            reason = self._reason(code, text, facts)
            if self.checks_types and exactness not in get_args(Exactness):
                raise TypeError(f"exactness must be one of {', '.join(get_args(Exactness))}")
        graph, originals, edits = self.graph, self._originals, []
        for key in originals:
            if (before := originals[key]) != (after := graph._nodes.get(key)):
                edits.append(Edit(before, after, self._related.get(key, ())))
        if self._unchecked:
            check_edges(graph, edits, self._unchecked)
            self._unchecked, self._related = {}, {}
        originals.clear()
        self._edits_left = self._edit_limit
        self.step_count += 1
        caller = sys._getframe(1)
        rule, line = self._sites.get((id(caller.f_code), caller.f_lasti)) or self._new_site(caller)
        step = Step(
            self.step_count,
            self.pass_name,
            rule,
            line,
            reason,
            node.name if node else None,
            tuple(edits),
            graph.transdata_count,
            graph.cast_count,
            exactness,
        )
        self.unrecorded.append(step)
        return step

    def decline(self, node: Node, code: str | Reason, text: str = "", /, **facts: Any) -> None:
        """Record that the calling rule looked at `node` and why it did nothing."""
        caller, reason = sys._getframe(1), self._reason(code, text, facts)
        rule, line = self._sites.get((id(caller.f_code), caller.f_lasti)) or self._new_site(caller)
        self.declines.append(
            Decline(self.step_count, self.pass_name, rule, line, node.name, reason)
        )

    def warn(self, node: Node | None, code: str, message: str) -> None:
        """Add a warning to the run: on the step being built, or else on the last one."""
        step = self.step_count + bool(self._originals)
        self.warnings.append(
            Notice(str(code), str(message), node.name if node else None, step, self.pass_name)
        )

    @property
    def has_edits(self) -> bool:
        """Whether the edits since the last commit changed anything."""
        for key, before in self._originals.items():  # noqa: SIM110, as `any` is slower
            if self.graph._nodes.get(key) != before:
                return True
        return False

    def rollback(self) -> None:
        """Undo the edits since the last commit."""
        for node_id, before in reversed(self._originals.items()):
            self.graph._swap(self.graph._nodes.get(node_id), before)
        self._originals, self._related, self._unchecked = {}, {}, {}
        self._edits_left = self._edit_limit

    def rule_of(self, frame: FrameType) -> str:
        code = frame.f_code
        if (rule := self.rules.get(code)) is None:
            module = frame.f_globals.get("__name__", "").rpartition(".")[2]
            rule = self.rules[code] = f"{module}:{code.co_qualname}"
            self._new_rules.append((rule, code))
        return rule

    def _new_site(self, caller: FrameType) -> tuple[str, int]:
        self._site_codes.append(caller.f_code)  # so that no other code gets its id
        site = self.rule_of(caller), caller.f_lineno
        self._sites[id(caller.f_code), caller.f_lasti] = site
        return site

    def _swap(self, old: Node | None, new: Node, rewired: Sequence[int] | None = None) -> Node:
        """Make `new` the current version of its node. For `rewired`, see `Graph._swap`."""
        graph, key = self.graph, new.id
        self._edits_left -= 1
        if self._edits_left < 0:
            raise PassError(old or new, endless_rewrite(limit=self._edit_limit))
        if self.checks_types:
            new = storable(new)
        if rewired is None and graph._ids.get(new.name, key) != key:
            raise PassError(new, broken_graph(problem="name-taken", node=new.name))
        self._originals.setdefault(key, old)
        if rewired == ():
            graph._nodes[key] = new
        else:
            self._unchecked.setdefault(key, []).extend(graph._swap(old, new, rewired))
        return new

    def _reason(self, code: str | Reason, text: str, facts: dict[str, Any]) -> Reason:
        if self.checks_types:
            return storable_reason(code, text, facts)
        return code if isinstance(code, Reason) else Reason(code, text, facts)

    def _reading(self, source: Input | Ref | None) -> Input:
        if isinstance(source, Input):
            return source
        return Input(source, Port() if source is None else self.graph.port(source))

    def _move_followers(self, node: Node, replacements: list[int]) -> None:
        for follower in self.graph.followers(node):
            self.update(follower, after=[other for other in follower.after if other != node.id])
            self.order_after(follower, [key for key in replacements if key != node.id])
