"""An excerpt is a part of the graph that replaying every step gives."""

import random

import pytest

import passlens
from passlens.engine.records import Snapshot, decode
from passlens.io.native.graph_json import from_data
from passlens.io.traces import pieces
from passlens.ir.order import predecessors
from passlens_server.store.excerpts import excerpt
from passlens_server.store.trace_folder import TraceFolder
from passlens_server.store.trace_writer import TraceWriter
from tests.random_graphs import random_graph
from tests.server.graphs import conv_chain


@pytest.fixture(autouse=True)
def short_segments(monkeypatch):
    monkeypatch.setattr(pieces, "SEGMENT_STEPS", 64)


def stored(path, graph, pipeline):
    run = passlens.run(graph, pipeline=pipeline)
    writer = TraceWriter(folder := TraceFolder(path), run.trace)
    for step in run:
        writer.add(step)
    writer.finish()
    return folder, run.trace


def nodes_of(folder, trace, after, last):
    content = excerpt(folder, after, last, len(trace.steps))
    return {node.id: node for node in decode(content, Snapshot).nodes}


@pytest.mark.parametrize("pipeline", ["ge", "mindspore"])
def test_it_holds_the_edited_nodes_and_their_neighbours_as_they_are(tmp_path, pipeline):
    folder, trace = stored(tmp_path, random_graph(3, size=150), pipeline)
    rng, sizes = random.Random(4), []
    for after in (0, 63, 64, len(trace.steps) - 4, *rng.sample(range(len(trace.steps) - 4), 12)):
        last = after + rng.randint(1, 4)
        graph, nodes = trace.graph_at(after), nodes_of(folder, trace, after, last)
        assert nodes == {node.id: node for node in graph.current(nodes)}
        edited = {edit.node.id for step in trace.steps[after:last] for edit in step.edits}
        for node in graph.current(edited):
            readers = [reader.id for reader in graph.consumers(node)]
            assert {node.id, *predecessors(node), *readers} <= nodes.keys()
        sizes.append(len(nodes) / len(graph))
    assert min(sizes) < 0.5


def test_a_run_that_was_stored_without_the_index_gives_the_same(tmp_path):
    folder, trace = stored(tmp_path, random_graph(5, size=40), "ge")
    total = len(trace.steps)
    expected = nodes_of(folder, trace, total - 3, total)
    paths = list(tmp_path.glob("links-*"))
    assert len(paths) == 1 + -(-total // 64)
    paths[0].write_bytes(b"damaged")
    for path in paths[1:]:
        path.unlink()
    assert nodes_of(folder, trace, total - 3, total) == expected


def test_a_tensor_that_feeds_every_layer_does_not_bring_them_all_in(tmp_path):
    rows = ["mask = Data() -> <f32[8]>", "n0 = Data() -> <f32[8]>"]
    rows += [f"n{at + 1} = Add(n{at}, mask) -> <f32[8]>" for at in range(300)]
    folder, trace = stored(tmp_path, passlens.from_text("\n".join(rows)), "ge")
    step = next(step.index for step in trace.steps if step.changed == ["n150"])
    names = {node.name for node in nodes_of(folder, trace, step - 1, step).values()}
    assert {"mask", "n149", "n150", "n151"} <= names
    assert len(names) < 30


def test_the_route_gives_nodes_of_the_snapshot(server):
    run = server.run(conv_chain(40))
    step = run["steps"] // 2
    part = server.get(f"/runs/{run['id']}/excerpt", step=step, steps=2)["nodes"]
    whole = server.get(f"/runs/{run['id']}/snapshot", step=step)["nodes"]
    assert 0 < len(part) < len(whole)
    assert all(node in whole for node in part)
    assert server.get(f"/runs/{run['id']}/excerpt")["nodes"] == []


def test_the_largest_ids_that_a_file_may_have(tmp_path):
    document = conv_chain(2)
    for at, node in enumerate(document["nodes"]):
        node["id"] = 2**31 - at
    folder, trace = stored(tmp_path, from_data(document), "ge")
    nodes = nodes_of(folder, trace, len(trace.steps) - 1, len(trace.steps))
    assert max(nodes) > 2**31
