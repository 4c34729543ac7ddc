"""The format map: a graph as its regions of one device format, and the TransData between them."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator

from msgspec import Struct

from passlens.conversions.agreement import needs_transdata
from passlens.conversions.cost import Cost, traffic
from passlens.conversions.kinds import is_conversion, is_transdata, run_time_nodes
from passlens.ir import Graph, Node, Port
from passlens.ir.blocks import Blocks, find_blocks
from passlens.ir.order import execution_order
from passlens.ops.plumbing import data_inputs

PLAIN = "plain"
_NAMES_LISTED = 100


class Region(Struct):
    """Connected nodes that work in one format. The same region of repeated blocks is one."""

    format: str
    """A packed format, or `plain` for all others."""
    repeats: int
    block: str
    """The innermost block that holds all its nodes, with `*` for the number of a repeat."""
    ops: dict[str, int]
    """The ops of one repeat and their counts, the most frequent first, without conversions."""
    nodes: list[str]
    """Its first nodes."""


class Crossing(Struct):
    """All edges from one region to another. Each is an index into the regions."""

    source: int
    target: int
    count: int
    """Of TransData. It is 0 where a kernel converts the format itself, or nothing does yet."""
    bytes: int
    dynamic: int
    """How many of the TransData are of unknown size, and so not in `bytes`."""
    nodes: list[str]
    """The TransData, the most expensive first; if there are none, the readers."""


class FormatMap(Struct):
    regions: list[Region]
    """In execution order."""
    crossings: list[Crossing]


def format_map(graph: Graph) -> FormatMap:
    """Map the nodes that run at each inference."""
    live, blocks = run_time_nodes(graph), find_blocks(graph)
    nodes = [node for node in graph.current(execution_order(graph)) if node.id in live]
    edges = [
        (graph[source.node], node)
        for node in nodes
        for _, source in data_inputs(node)
        if source.node in live
    ]
    repeats: dict[Hashable, list[list[Node]]] = defaultdict(list)
    for members in _connected(nodes, edges):
        repeats[_identity(members, blocks)].append(members)
    place = {
        node.id: index
        for index, copies in enumerate(repeats.values())
        for members in copies
        for node in members
    }
    readers: dict[tuple[int, int], dict[int, Node]] = defaultdict(dict)
    for producer, reader in edges:
        if is_transdata(reader) or place[producer.id] != place[reader.id]:
            readers[place[producer.id], place[reader.id]][reader.id] = reader
    return FormatMap(
        [_region(copies, blocks) for copies in repeats.values()],
        [_crossing(*ends, list(found.values())) for ends, found in readers.items()],
    )


def _format_of(node: Node) -> str:
    """The format in which a node leaves its result."""
    port = node.outputs[0] if node.outputs else Port()
    return port.physical.format if needs_transdata(port) else PLAIN


def _connected(nodes: list[Node], edges: list[tuple[Node, Node]]) -> Iterator[list[Node]]:
    """Group the nodes into regions. A TransData belongs to the region that it leads into."""
    from networkx.utils import UnionFind  # networkx is slow to import

    sets: UnionFind[int] = UnionFind()
    for producer, reader in edges:
        if not is_transdata(reader) and _format_of(producer) == _format_of(reader):
            sets.union(producer.id, reader.id)
    members: dict[int, list[Node]] = defaultdict(list)
    for node in nodes:
        members[sets[node.id]].append(node)
    yield from members.values()


def _own_nodes(members: list[Node]) -> list[Node]:
    """A region between two packed formats has none."""
    return [node for node in members if not is_conversion(node)]


def _identity(members: list[Node], blocks: Blocks) -> Hashable:
    """What a region shares with its repeats, and with no other region."""
    parts = [(blocks.pattern_of(node.id), node.op) for node in _own_nodes(members) or members]
    if all("*" in pattern for pattern, _ in parts):
        return _format_of(members[0]), tuple(sorted(parts))
    return members[0].id


def _region(copies: list[list[Node]], blocks: Blocks) -> Region:
    own = _own_nodes(copies[0])
    shown = own or copies[0]
    paths = [
        blocks.pattern_of(node.id) if len(copies) > 1 else blocks.of_node.get(node.id, "")
        for node in shown
    ]
    return Region(
        _format_of(shown[0]),
        len(copies),
        _common_path(paths),
        dict(Counter(node.op for node in own).most_common()),
        [node.name for node in shown[:_NAMES_LISTED]],
    )


def _common_path(paths: list[str]) -> str:
    common = []
    for names in zip(*(path.split("/") for path in set(paths)), strict=False):
        if len(set(names)) > 1:
            break
        common.append(names[0])
    return "/".join(common)


def _crossing(source: int, target: int, readers: list[Node]) -> Crossing:
    sizes = {
        node.name: traffic(node.op, node.inputs[0].port, node.outputs[0])
        for node in readers
        if is_transdata(node) and node.outputs
    }
    names = sorted(sizes, key=lambda name: -(sizes[name] or 0)) or [node.name for node in readers]
    return Crossing(source, target, len(sizes), *Cost.of(sizes.values()), names[:_NAMES_LISTED])
