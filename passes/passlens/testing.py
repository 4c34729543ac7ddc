"""A helper for text-in, text-out tests of passes."""

from collections.abc import Iterable, Iterator
from typing import Any

from msgspec import UNSET

from passlens.api import run as start_run
from passlens.engine.trace import Trace
from passlens.io.native.document import InputDoc, NodeDoc, PortDoc
from passlens.io.native.text_reader import from_text, parse_document
from passlens.io.native.text_writer import to_text
from passlens.ir import Graph, Node, Port
from passlens.ir.order import predecessors
from passlens.ir.verify import verify


def assert_rewrites(
    before: str, passes: str | Iterable[str], after: str | None = None, **options: Any
) -> Trace:
    """Run passes on the graph `before`, and check that the result is `after`, or unchanged.

    `after` lists every node and edge, but only the attributes and port fields that matter.
    The nodes that the passes add may have any names. `options` are those of `passlens.run`.
    """
    __tracebackhide__ = True
    first = from_text(before)
    run = start_run(first, passes=passes, **options)
    trace = run.finish()
    if trace.summary.error:
        faults = [f"the run failed: {trace.summary.error.message}"]
    elif after is None:
        faults = [f"step {s.index} changed it: {s.reason.text}" for s in trace.steps if s.edits]
    else:
        faults = list(_differences(first, run.graph, after))
    faults += [f"{fault.node.name}: {fault.message}" for fault in verify(run.graph)]
    if faults:
        raise AssertionError("\n".join([*faults[:10], "The result was:", to_text(run.graph)]))
    return trace


def _differences(first: Graph, actual: Graph, text: str) -> Iterator[str]:
    expected = from_text(text)
    docs = parse_document(text)[0].nodes
    for doc in docs:
        docs += [member for subgraph in doc.subgraphs for member in subgraph.nodes]
    pairs = _pair(first, expected, actual)
    for doc in docs:
        wanted = expected[doc.name]
        if wanted.id not in pairs:
            yield f"nothing matches {wanted.name} = {wanted.op}"
            continue
        for what, want, got in _stated_fields(doc, wanted, actual[pairs[wanted.id]], pairs):
            if want != got:
                yield f"{wanted.name}: {what} is {got!r}, not {want!r}"
    matched = set(pairs.values())
    yield from (f"{node.name} = {node.op} is extra" for node in actual if node.id not in matched)


def _pair(first: Graph, expected: Graph, actual: Graph) -> dict[int, int]:
    """Expected ids to actual ids: old nodes by name, new ones by where they are attached."""
    old = [node for node in expected if node.name in first and node.name in actual]
    pairs = {node.id: actual[node.name].id for node in old}
    pending = list(pairs)
    while True:
        for key in pending:
            ends = zip(predecessors(expected[key]), predecessors(actual[pairs[key]]), strict=False)
            for want, got in ends:
                if want not in pairs and got not in pairs.values():
                    pairs[want] = got
                    pending.append(want)
        leftovers = (
            (want.id, got.id)
            for want in expected
            if want.id not in pairs
            for got in actual
            if got.op == want.op and got.id not in pairs.values()
            if predecessors(got) == [pairs.get(key) for key in predecessors(want)]
        )
        if (pair := next(leftovers, None)) is None:
            return pairs
        pairs[pair[0]], pending = pair[1], [pair[0]]


def _stated_fields(
    doc: NodeDoc, want: Node, got: Node, pairs: dict[int, int]
) -> Iterator[tuple[str, Any, Any]]:
    yield "the op", want.op, got.op
    sources = [e.source and (pairs.get(e.source.node), e.source.index) for e in want.inputs]
    got_sources = [e.source and (e.source.node, e.source.index) for e in got.inputs]
    yield "what it reads (id, port)", sources, got_sources
    yield "what it runs after", {pairs.get(key) for key in want.after}, set(got.after)
    owner = want.owner and (pairs.get(want.owner.node), want.owner.index)
    yield "its subgraph", owner, got.owner and (got.owner.node, got.owner.index)
    for key, value in want.attrs.items():
        yield f"attribute {key}", value, got.attrs.get(key)
    for key in ("kind", "value", "fill"):
        if getattr(doc, key) is not None:
            yield f"its {key}", getattr(want.constant, key), getattr(got.constant, key, None)
    edges = zip(doc.inputs or (), want.inputs, got.inputs, strict=False)
    for index, (edge, wanted, actual) in enumerate(edges):
        if isinstance(edge, InputDoc):
            yield from _stated_port(f"input {index}", edge, wanted.port, actual.port)
    if doc.outputs:
        yield "the number of outputs", len(want.outputs), len(got.outputs)
        for index, ports in enumerate(zip(doc.outputs, want.outputs, got.outputs, strict=False)):
            yield from _stated_port(f"output {index}", *ports)


def _stated_port(where: str, doc: PortDoc, want: Port, got: Port) -> Iterator[tuple[str, Any, Any]]:
    for key in ("dtype", "shape", "format", "shape_range", "value_range"):
        if getattr(doc, key) is not (None if key.endswith("range") else UNSET):
            yield f"{key} of {where}", getattr(want, key), getattr(got, key)
    for key in doc.device.__struct_fields__ if doc.device else ():
        if getattr(doc.device, key) not in (None, UNSET):
            yield (
                f"device {key} of {where}",
                getattr(want.physical, key),
                getattr(got.physical, key),
            )
    for key, value in want.attrs.items():
        yield f"attribute {key} of {where}", value, got.attrs.get(key)
