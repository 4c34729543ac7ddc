"""From a model's ops to a graph: names become edges, and subgraphs find their owners."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import PurePath

from passlens import limits
from passlens.engine.atc_words import RECORDED
from passlens.errors import ReadError
from passlens.io.ge.atc_record import recorded_words
from passlens.io.ge.attributes import node_attrs
from passlens.io.ge.model import Body, Model, Op
from passlens.io.ge.uninferred import with_unknown_shapes
from passlens.io.ge.weights import FileWeights
from passlens.io.source import Source
from passlens.io.undescribed import UndescribedOutputs
from passlens.ir import Attrs, Constant, Graph, Input, Node, Notice, Port, Ref
from passlens.ir.names import UniqueNames

# Named one by one, because others, such as the whole of atc_cmdline, give away the user's paths.
_MODEL_FACTS = ("soc_version", "atc_version", "framework_type", "memory_size", "weight_size")
_UNDESCRIBED = Port()


@dataclass(slots=True, eq=False)
class _Placed:
    op: Op
    id: int
    owner: Ref | None
    scopes: tuple[dict[str, "_Placed"], ...]
    """The nodes by name, in its own graph and then in each enclosing one."""
    group: str
    """The name of its graph, if that is neither the root nor held by a node."""
    undescribed: int = 0
    """How many outputs are read beyond those that the op describes."""


def to_graph(model: Model, source: Source) -> Graph:
    if not model.bodies:
        raise ReadError("it holds no graph")
    bodies = [*model.bodies, *(body for _, bodies in model.members for body in bodies)]
    limits.NODES.check(sum(len(body.ops) for body in bodies))
    assembly = _Assembly(model)
    if model.warnings and not assembly.placed:
        raise ReadError("the file is cut short before the end of its first node")
    name = model.bodies[0].name or PurePath(source.name).stem
    nodes = with_unknown_shapes(list(assembly.nodes()))
    graph = Graph(nodes, name=name, attrs=_graph_attrs(model))
    graph.warnings = [*model.warnings, *assembly.warnings]
    weights = {node.name: each.op.weight for node, each in zip(graph, assembly.placed, strict=True)}
    if stored := {key: weight for key, weight in weights.items() if weight}:
        graph.weights = FileWeights(source.path, stored)
    return graph


def _graph_attrs(model: Model) -> Attrs:
    stated = model.bodies[0].attrs | model.attrs
    attrs = {key: stated[key] for key in _MODEL_FACTS if stated.get(key)}
    graph_id = str(stated.get("_session_graph_id", "")).rpartition("_")[2]
    if graph_id.isdecimal() and len(graph_id) < 19:
        attrs["graph_id"] = int(graph_id)
    if words := recorded_words(stated.get("atc_cmdline")):
        attrs[RECORDED] = words
    return node_attrs(attrs)


class _Assembly:
    def __init__(self, model: Model) -> None:
        self.placed: list[_Placed] = []
        self.warnings: list[Notice] = []
        self._missing: list[tuple[str, str]] = []
        self._implied = UndescribedOutputs()
        self._waiting: dict[str, list[Body]] = {}
        for group, bodies in [("", model.bodies), *model.members]:
            if bodies:
                self._place_model(bodies, group)

    def _place_model(self, bodies: list[Body], group: str) -> None:
        root, *others = bodies
        self._waiting = {}
        for body in others:
            self._waiting.setdefault(body.name, []).append(body)
        self._place(root, None, (), group)
        held = {name for body in others for op in body.ops for name in op.subgraphs}
        for name in sorted(self._waiting, key=held.__contains__):
            while self._waiting[name]:
                text = f"No node is known to hold the graph {name}; it is shown beside the root."
                self.warnings.append(Notice("unowned-subgraph", text))
                self._place(self._waiting[name].pop(0), None, (), name)

    def nodes(self) -> Iterator[Node]:
        # Reading an output that its node does not describe creates it, so all inputs come first.
        inputs = [self._inputs(each) for each in self.placed]
        names = UniqueNames(each.op.name for each in self.placed)
        for each, edges in zip(self.placed, inputs, strict=True):
            yield self._node(each, names.claim(each.op.name), edges)
        if self._missing:
            reader, name = self._missing[0]
            count = len(self._missing)
            text = f"Edges from nodes that are not in the file were left out: {count:,}, as {name}."
            self.warnings.append(Notice("missing-producer", text, reader))

    def _place(
        self, body: Body, owner: Ref | None, outer: tuple[dict[str, _Placed], ...], group: str
    ) -> None:
        scopes: tuple[dict[str, _Placed], ...] = ({}, *outer)
        for op in body.ops:
            placed = _Placed(op, len(self.placed), owner, scopes, group)
            self.placed.append(placed)
            if scopes[0].setdefault(op.name, placed) is not placed:
                text = f"Two nodes of one graph are named {op.name}; edges go to the first."
                self.warnings.append(Notice("renamed", text, op.name))
            for index, name in enumerate(op.subgraphs):
                if self._waiting.get(name):
                    limits.SUBGRAPH_DEPTH.check(len(scopes), node=op.name)
                    self._place(self._waiting[name].pop(0), Ref(placed.id, index), scopes, group)

    def _node(self, placed: _Placed, name: str, inputs: tuple[Input, ...]) -> Node:
        op = placed.op
        earlier = [self._find(other, placed) for other in op.after]
        return Node(
            placed.id,
            name,
            op.type,
            op.attrs,
            inputs,
            op.outputs + (_UNDESCRIBED,) * placed.undescribed,
            tuple(dict.fromkeys([other.id for other in earlier if other])),
            op.subgraphs,
            placed.owner,
            Constant(stored=name) if op.weight else op.constant,
            scope="/".join(filter(None, (placed.group, op.name.rpartition("/")[0]))),
            original_names=op.original_names or (() if name == op.name else (op.name,)),
            inserted_by="compiler" if op.is_inserted else "",
        )

    def _inputs(self, placed: _Placed) -> tuple[Input, ...]:
        ends = zip_longest(placed.op.sources, placed.op.inputs)
        return tuple([self._input(source, port, placed) for source, port in ends])

    def _input(self, source: tuple[str, int] | None, port: Port | None, reader: _Placed) -> Input:
        if source is None or (producer := self._find(source[0], reader)) is None:
            return Input(None, port or _UNDESCRIBED)
        index, outputs = source[1], producer.op.outputs
        if index < len(outputs):
            return Input(Ref(producer.id, index), port or outputs[index])
        self._implied.reach(index, len(outputs) + producer.undescribed, producer.op.name)
        producer.undescribed = max(producer.undescribed, index + 1 - len(outputs))
        return Input(Ref(producer.id, index), port or _UNDESCRIBED)

    def _find(self, name: str, reader: _Placed) -> _Placed | None:
        for scope in reader.scopes:
            if name in scope:
                return scope[name]
        self._missing.append((reader.op.name, name))
        return None
