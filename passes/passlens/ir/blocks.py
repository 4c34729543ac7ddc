"""Blocks: the groups of nodes that a model is built from, and which of them are repeats.

A block is a scope, such as `vit/layers.3/attention`. A model without useful scopes is cut by its
structure into `blockA`, `blockB.0`, `blockB.1`... in which one letter means the same ops.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from string import ascii_uppercase

from passlens.ir.graph import Graph
from passlens.ir.node import Node
from passlens.ir.order import execution_order

_BOUNDARY_OPS = ("Data", "NetOutput")
_NUMBERED = re.compile(r"(.*?)(\d+)(\D*)", re.DOTALL)
_SMALLEST_REPEAT = 3
"""In nodes."""
_SMALLEST_LAYER = 8
"""In nodes. `fc1` and `fc2` are two parts of one layer; `layer1` and `layer2` are repeats."""
_LONGEST_PERIOD = 24
"""In pieces."""
_SMALLEST_MODEL = 40
"""In nodes. A smaller model is easier to read without made-up scopes."""


@dataclass(frozen=True)
class Blocks:
    of_node: Mapping[int, str]
    """The innermost block of each node that has one, by id. Weights have none."""
    patterns: Mapping[str, str]
    """For each block, the path that it shares with its repeats: `vit/layers.*/attention`."""

    def pattern_of(self, node_id: int) -> str:
        """The pattern of a node's block; empty for a node in no block."""
        return self.patterns.get(self.of_node.get(node_id, ""), "")


def find_blocks(graph: Graph) -> Blocks:
    """Give each node its block: by scopes where they are useful, else by structure."""
    nodes = _working_nodes(graph)
    blocks = _by_scope(nodes) if _has_useful_scopes(nodes) else _by_structure(nodes)
    return Blocks(blocks, _patterns(Counter(blocks.values())))


def with_structural_scopes(graph: Graph) -> Graph:
    """The graph with its blocks as scopes, if it has repeats and no useful scopes of its own."""
    if _has_useful_scopes([node for node in graph if node.inputs]):
        return graph
    nodes = _working_nodes(graph)
    if len(nodes) < _SMALLEST_MODEL or _has_useful_scopes(nodes):
        return graph
    if not (blocks := _by_structure(nodes)):
        return graph
    scoped = (node.replace(scope=blocks.get(node.id, node.scope)) for node in graph)
    twin = Graph(scoped, name=graph.name, dialect=graph.dialect, attrs=graph.attrs)
    twin.weights, twin.warnings = graph.weights, graph.warnings
    return twin


def _working_nodes(graph: Graph) -> list[Node]:
    """List the nodes in execution order, less the boundary and those computed from weights."""
    weights: set[int] = set()
    nodes = []
    for node in graph.current(execution_order(graph)):
        sources = _producers(node)
        if node.constant is not None or (sources and weights.issuperset(sources)):
            weights.add(node.id)
        elif node.op not in _BOUNDARY_OPS:
            nodes.append(node)
    return nodes


def _producers(node: Node) -> list[int]:
    return [edge.source.node for edge in node.inputs if edge.source is not None]


def _has_useful_scopes(nodes: Sequence[Node]) -> bool:
    scopes = [node.scope for node in nodes if node.scope]
    return 2 * len(scopes) >= len(nodes) and len(set(scopes)) > 1


def _by_scope(nodes: Sequence[Node]) -> dict[int, str]:
    """A node without a scope, such as one that a compiler added, goes with its producer."""
    blocks: dict[int, str] = {}
    for node in nodes:
        inherited = (blocks[source] for source in _producers(node) if source in blocks)
        if block := node.scope.strip("/") or next(inherited, ""):
            blocks[node.id] = block
    return blocks


def _by_structure(nodes: Sequence[Node]) -> dict[int, str]:
    """Empty if nothing repeats."""
    pieces = _pieces(nodes)
    parts = [
        [node for piece in pieces[start:end] for node in piece]
        for start, end in pairwise(sorted({0, *_repeat_bounds(pieces), len(pieces)}))
    ]
    kinds = _kinds(parts)
    totals, seen = Counter(kinds), Counter[int]()
    if len(totals) == len(parts):
        return {}
    blocks = {}
    for part, kind in zip(parts, kinds, strict=True):
        name = f"block{_letters(kind)}" + (f".{seen[kind]}" if totals[kind] > 1 else "")
        seen[kind] += 1
        blocks.update({node.id: name for node in part})
    return blocks


def _pieces(nodes: Sequence[Node]) -> list[Sequence[Node]]:
    """Cut the model after each node that all data passes through.

    A tensor that spans much of the model, such as an attention mask, prevents no cut.
    """
    position = {node.id: index for index, node in enumerate(nodes)}
    last_use = list(range(len(nodes)))
    for index, node in enumerate(nodes):
        for source in _producers(node):
            if source in position:
                last_use[position[source]] = index
    longest = max(len(nodes) // 3, _SMALLEST_MODEL // 2)
    cuts, reach = [0], 0
    for index, last in enumerate(last_use):
        if reach <= index:
            cuts.append(index + 1)
        if last - index <= longest:
            reach = max(reach, last)
    return [nodes[start:end] for start, end in pairwise(cuts)]


def _kinds(groups: Sequence[Sequence[Node]]) -> list[int]:
    """Number the groups, so that those with the same ops have the same number."""
    numbers: dict[tuple[str, ...], int] = {}
    return [
        numbers.setdefault(tuple(sorted(node.op for node in group)), len(numbers))
        for group in groups
    ]


def _repeat_bounds(pieces: Sequence[Sequence[Node]]) -> Iterator[int]:
    """The pieces at which back-to-back repeats start and end. Short repeats win over long ones."""
    kinds, sizes = _kinds(pieces), [len(piece) for piece in pieces]
    free = [True] * len(pieces)
    for period in range(1, _LONGEST_PERIOD + 1):
        start = 0
        while start + 2 * period <= len(pieces):
            end = start + period
            while end < len(pieces) and free[end] and kinds[end] == kinds[end - period]:
                if not free[end - period]:
                    break
                end += 1
            count, spare = divmod(end - start, period)
            if count > 1 and sum(sizes[start : start + period]) >= _SMALLEST_REPEAT:
                # Given the choice, a repeat starts with its largest piece, not with an activation.
                first = max(range(start, start + spare + 1), key=sizes.__getitem__)
                free[first : first + count * period] = [False] * (count * period)
                yield from range(first, first + count * period + 1, period)
            start = end - period + 1


def _letters(number: int) -> str:
    """A to Z, then AA, AB..."""
    letters = ""
    while number >= 0:
        number, last = divmod(number, len(ascii_uppercase))
        letters, number = ascii_uppercase[last] + letters, number - 1
    return letters


def _patterns(own_sizes: Mapping[str, int]) -> dict[str, str]:
    """Put `*` for the number by which a block's name differs from its siblings' names."""
    sizes = Counter[str]()
    for block, size in own_sizes.items():
        while block:
            sizes[block] += size
            block = block.rpartition("/")[0]
    stems = {block: _stem(block, size) for block, size in sizes.items()}
    siblings = Counter(stems.values())
    patterns: dict[str, str] = {}
    for block in sorted(sizes, key=len):
        parent = block.rpartition("/")[0]
        name = (stems[block] if siblings[stems[block]] > 1 else block).rpartition("/")[2]
        # The TorchScript exporter repeats the parent's name: `m.0/m.0.1`.
        outer, outer_pattern = parent.rpartition("/")[2], patterns.get(parent, "")
        if outer and name.startswith(f"{outer}."):
            name = outer_pattern.rpartition("/")[2] + name.removeprefix(outer)
        patterns[block] = f"{outer_pattern}/{name}" if parent else name
    return patterns


def _stem(block: str, size: int) -> str:
    """The path with `*` for the last number of its name, if that number counts repeats."""
    parent, slash, name = block.rpartition("/")
    if not (match := _NUMBERED.fullmatch(name)):
        return block
    before, _, after = match.groups()
    is_list_index = before[-1:] in ("", ".") and size >= _SMALLEST_REPEAT
    is_repeat = is_list_index or size >= _SMALLEST_LAYER
    return f"{parent}{slash}{before}*{after}" if is_repeat else block
