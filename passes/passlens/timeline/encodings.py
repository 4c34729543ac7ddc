"""Comparing GE's encodings only on what both record.

`ge_onnx` lacks string attributes, and `ge_readable` also ports and control edges. A graph from
one of them takes what it lacks from a fuller dump, so that its absence is no change.
"""

import math
from pathlib import Path
from typing import Any

from passlens.io.ge import is_bookkeeping, onnx_text, proto_text, readable, torchair_text
from passlens.io.reading import reader_for
from passlens.io.source import Reader, Source
from passlens.ir import Attrs, Graph, Input, Node, Port

ENCODINGS: tuple[Reader, ...] = (proto_text, onnx_text, torchair_text, readable)
"""Those whose files say more come first. An encoding's rank is its position here."""

_PRINTED_PRECISION = 1e-6
"""`ge_readable` prints six decimals."""


def rank_of(reader: Reader | None) -> int:
    """Any other graph file records all that it has."""
    if reader is None:
        return len(ENCODINGS)
    return ENCODINGS.index(reader) if reader in ENCODINGS else 0


def comparable(old: Graph, new: Graph, files: tuple[Path, Path]) -> tuple[Graph, Graph]:
    """Complete whichever of two graphs is from the file that records less."""
    readers = [reader_for(Source(path, path.name)) for path in files]
    old_rank, new_rank = map(rank_of, readers)
    if None in readers or old_rank == new_rank:
        return old, new
    if old_rank > new_rank:
        return completed(old, None, new), new
    return old, completed(new, old, None)


def completed(graph: Graph, before: Graph | None, after: Graph | None) -> Graph:
    """Fill in what a graph's file does not record, from the fuller states around it."""
    fuller = [each for each in (before, after) if each is not None]
    has_ports = any(port.format for node in graph for port in node.ports)
    if fuller and not has_ports:
        graph = _with_output_names(graph, fuller[0])
    nodes = []
    for node in graph:
        donors = [(each, each[node.name]) for each in fuller if node.name in each]
        donors = [(each, donor) for each, donor in donors if donor.op == node.op]
        if donors:
            known = {key for _, donor in donors for key in donor.attrs} if after else None
            versions = [_filled(node, donor, known, has_ports) for _, donor in donors]
            # A node that visibly changed here has probably got the rest of its next state too.
            index = 0 if _is_alike(versions[0], donors[0][1]) else -1
            node = versions[index]
            if not has_ports and not node.after:
                earlier = donors[index][0].current(donors[index][1].after)
                node = node.replace(
                    after=tuple(graph[n.name].id for n in earlier if n.name in graph)
                )
        nodes.append(node)
    return _with_nodes(graph, nodes)


def _with_nodes(graph: Graph, nodes: list[Node]) -> Graph:
    result = Graph(nodes, name=graph.name, dialect=graph.dialect, attrs=graph.attrs)
    result.warnings, result.weights = graph.warnings, graph.weights
    return result


def _with_output_names(graph: Graph, fuller: Graph) -> Graph:
    """`ge_readable` writes a NetOutput as `return`, without its name."""

    def outputs(of: Graph) -> dict[str | None, Node]:
        found = (node for node in of if node.op == "NetOutput")
        return {of[n.owner.node].subgraphs[n.owner.index] if n.owner else None: n for n in found}

    named, nodes = outputs(fuller), {node.id: node for node in graph}
    for place, node in outputs(graph).items():
        if (other := named.get(place)) and other.name not in graph:
            nodes[node.id] = node.replace(name=other.name, scope=other.scope, outputs=other.outputs)
    return _with_nodes(graph, list(nodes.values()))


def _is_alike(node: Node, other: Node) -> bool:
    return (node.ports, node.attrs) == (other.ports, other.attrs)


def _filled(node: Node, donor: Node, known: set[str] | None, has_ports: bool) -> Node:
    outputs = node.outputs
    if len(outputs) == len(donor.outputs):
        outputs = tuple(map(_port, outputs, donor.outputs))
    has_value = node.constant and node.constant.value is not None
    return node.replace(
        attrs=_attrs(node.attrs, donor.attrs, known, has_ports),
        inputs=_inputs(node.inputs, donor.inputs),
        outputs=outputs,
        constant=node.constant if has_value and donor.constant else donor.constant,
        original_names=node.original_names or donor.original_names,
        inserted_by=node.inserted_by or donor.inserted_by,
    )


def _inputs(own: tuple[Input, ...], donor: tuple[Input, ...]) -> tuple[Input, ...]:
    """`ge_readable` leaves out the inputs that are not connected."""
    connected = [edge for edge in own if edge.source]
    if len(connected) != sum(bool(edge.source) for edge in donor):
        return own
    edges = iter(connected)
    pairs = [(next(edges) if other.source else other, other) for other in donor]
    return tuple([Input(edge.source, _port(edge.port, other.port)) for edge, other in pairs])


def _port(own: Port, donor: Port) -> Port:
    """Merge two dumps' versions of one port.

    The logical dtype is a string attribute, so `ge_onnx` may repeat the device's instead.
    """
    is_alike = (own.physical, own.shape, own.format) == (donor.physical, donor.shape, donor.format)
    if is_alike or not own.format:
        return donor
    if own.dtype == own.physical.dtype != donor.dtype and (own.device or donor.device):
        return own.replace(dtype=donor.dtype, device=own.physical)
    return own


def _attrs(own: Attrs, donor: Attrs, known: set[str] | None, has_ports: bool) -> Attrs:
    """`known` are the keys that the fuller dumps give this node, if one of them comes later."""
    kept = {
        key: value
        for key, value in donor.items()
        if not has_ports or is_bookkeeping(key) or not _is_numeric(value)
    }
    for key, value in own.items():
        if key in donor:
            kept[key] = value if _differs(value, donor[key]) else donor[key]
        elif key in known if known is not None else not is_bookkeeping(key):
            kept[key] = value
    return Attrs({key: kept[key] for key in sorted(kept)})


def _is_numeric(value: Any) -> bool:
    items = value if isinstance(value, tuple) else (value,)
    return bool(items) and all(isinstance(item, int | float) for item in items)


def _differs(own: Any, donor: Any) -> bool:
    """Whether two values differ in more than their spelling. A dtype may be a name or a number."""
    if isinstance(own, tuple) and isinstance(donor, tuple):
        return len(own) != len(donor) or any(map(_differs, own, donor))
    if isinstance(own, float) and isinstance(donor, float):
        return not math.isclose(own, donor, rel_tol=_PRINTED_PRECISION, abs_tol=_PRINTED_PRECISION)
    are_comparable = any(isinstance(own, t) and isinstance(donor, t) for t in (str, int))
    return are_comparable and own != donor
