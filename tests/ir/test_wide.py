"""A node with hundreds of inputs behaves, and is stored, as if they were a plain tuple."""

import random

import pytest

import passlens
from benchmarks.wide import wide_concat
from passlens.engine.records import Snapshot, StepRecord, decode, encode
from passlens.ir import wide
from passlens.ir.wide import WIDE, WideTuple, replaced_positions, with_item


@pytest.mark.parametrize("length", [WIDE, WIDE + 1, 320, 1000])
def test_edited_items_read_like_a_tuple(length):
    rng = random.Random(length)
    items = tuple(map(str, range(length)))
    expected = list(items)
    for turn in range(30):
        index = rng.randrange(-length, length)
        earlier, was = items, tuple(expected)
        expected[index] = f"new {turn}"
        items, plain = with_item(items, index, expected[index]), tuple(expected)
        assert isinstance(items, WideTuple) == (length > WIDE)
        assert items == plain and plain == items and items != earlier == was
        assert (len(items), hash(items), repr(items)) == (length, hash(plain), repr(plain))
        part = slice(index, rng.randrange(-length, length), rng.choice([1, 3, -1]))
        assert (items[index], items[part]) == (plain[index], plain[part])
        assert list(reversed(items)) == expected[::-1]
        assert items + was == plain + was and was + items == was + plain
        assert list(replaced_positions(earlier, items)) == [index % length]
    for outside in (length, -length - 1):
        with pytest.raises(IndexError):
            items[outside]
        with pytest.raises(IndexError):
            with_item(items, outside, "")


@pytest.mark.parametrize(("pipeline", "channels"), [("mindspore", 16), ("ge", 8)])
def test_a_run_on_a_wide_concat_is_stored_as_with_plain_tuples(
    pipeline, channels, monkeypatch, tmp_path
):
    def stored(trace):
        last = trace.graph_at(len(trace.steps))
        return [encode(StepRecord.of(step)) for step in trace.steps], encode(Snapshot.of(last))

    graph = wide_concat(70, channels)
    expected = stored(passlens.run(graph, pipeline=pipeline).finish())
    monkeypatch.setattr(wide, "WIDE", 64)
    trace = passlens.run(graph, pipeline=pipeline, verify_each=True).finish()
    assert trace.summary.status == "done"
    versions = [edit.after for step in trace.steps for edit in step.edits if edit.after]
    assert sum(isinstance(node.inputs, WideTuple) for node in versions) >= 70
    assert stored(trace) == expected
    passlens.save_trace(trace, path := tmp_path / "run.passlens")
    assert stored(passlens.load_trace(path)) == expected
    replayed = graph.copy()
    for record in expected[0]:
        decode(record, StepRecord).replay(replayed)
    assert encode(Snapshot.of(replayed)) == expected[1]


def test_a_plug_in_edits_a_wide_node():
    class Reverse(passlens.Pass):
        name = "reverse"

        def run(self, rewriter):
            cat = rewriter.graph["cat"]
            for index, edge in enumerate(reversed(cat.inputs)):
                rewriter.set_input(cat, index, edge.source)
            yield rewriter.commit(cat, "reversed", "The other way round.")

    graph = wide_concat(WIDE + 1, 16)
    settings = passlens.api.resolve_settings(graph)
    run = passlens.Run(graph, [Reverse()], passlens.targets.load_target(settings.target), settings)
    assert run.finish().summary.status == "done"
    assert run.graph["cat"].inputs == graph["cat"].inputs[::-1]
