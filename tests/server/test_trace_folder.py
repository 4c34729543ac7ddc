import random
from itertools import pairwise

import pytest

import passlens
from passlens.engine.records import Snapshot, encode
from passlens.io.native.graph_json import from_data
from passlens.io.traces import pieces
from passlens.io.traces.trace_file import save_trace
from passlens_server.jobs.trace_files import unpack_trace
from passlens_server.store import trace_writer
from passlens_server.store.series import Series
from passlens_server.store.trace_folder import TraceFolder
from passlens_server.store.trace_writer import TraceWriter
from tests.debugging.traces import trace_named
from tests.server.graphs import PASSES, conv_chain


def store(path, length):
    run = passlens.run(from_data(conv_chain(length)), passes=PASSES)
    folder = TraceFolder(path)
    writer = TraceWriter(folder, run.trace)
    for step in run:
        writer.add(step)
    writer.finish()
    return folder, run.trace


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    return store(tmp_path_factory.mktemp("trace"), 800)


def test_a_series_gives_any_slice_however_it_was_written(tmp_path, monkeypatch):
    monkeypatch.setitem(pieces.CHUNK_LINES, "transdata", 7)
    run = passlens.run(from_data(conv_chain(40)), passes=PASSES)
    writer = TraceWriter(TraceFolder(tmp_path), run.trace)
    rng, series, lines = random.Random(1), Series(tmp_path, "transdata"), [b"0"]
    for step in run:
        writer.add(step)
        lines.append(b"%d" % step.transdata)
        if rng.random() < 0.2:
            writer.write(writer.take_backlog())
            start, stop = rng.randint(0, len(lines)), rng.randint(0, len(lines))
            assert list(series.lines(start, stop)) == lines[start:stop]
            assert list(series.lines_containing(b"1")) == [line for line in lines if b"1" in line]
    assert len(set(lines)) > 10


def files_in(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("seed", range(6))
def test_a_folder_ends_the_same_however_often_it_was_written(seed, tmp_path, monkeypatch):
    rng = random.Random(seed)
    for kind in pieces.CHUNK_LINES:
        monkeypatch.setitem(pieces.CHUNK_LINES, kind, rng.randint(5, 30))
    monkeypatch.setattr(pieces, "SEGMENT_STEPS", rng.randint(5, 60))
    at_once, in_parts = tmp_path / "at-once", tmp_path / "in-parts"
    for folder, chance in ((at_once, 0), (in_parts, rng.choice([0.05, 0.3, 1]))):
        folder.mkdir()
        run = passlens.run(from_data(conv_chain(12)), pipeline="ge")
        writer = TraceWriter(TraceFolder(folder), run.trace)
        for step in run:
            writer.add(step)
            if rng.random() < chance:
                writer.write(writer.take_backlog())
        writer.finish()
    assert files_in(in_parts) == files_in(at_once)
    needed = pieces.pieces_of(len(run.trace.steps), len(run.trace.declines))
    assert {piece.file_name for piece in needed} <= files_in(in_parts).keys()


def test_the_graph_at_any_step_is_the_one_that_replaying_from_the_start_gives(stored):
    folder, trace = stored
    for step in random.Random(2).sample(range(len(trace.steps)), 8):
        assert folder.snapshot_at(step) == encode(Snapshot.of(trace.graph_at(step)))


def checkpoints(folder, trace):
    return {step for step in range(len(trace.steps) + 1) if folder.checkpoint_path(step).exists()}


def test_a_small_graph_has_a_checkpoint_between_any_two_passes(tmp_path):
    folder, trace = store(tmp_path, 20)
    between = {entry.first_step - 1 for entry in trace.summary.passes} | {len(trace.steps)}
    assert checkpoints(folder, trace) == between


def test_a_large_one_has_them_a_few_steps_for_each_node_apart(tmp_path, monkeypatch):
    monkeypatch.setattr(trace_writer, "_SMALL_GRAPH", 0)
    monkeypatch.setattr(trace_writer, "checkpoint_gap", lambda nodes: 10)
    folder, trace = store(tmp_path, 40)
    gaps = [later - earlier for earlier, later in pairwise(sorted(checkpoints(folder, trace)))]
    assert sum(gaps) == len(trace.steps)
    assert 10 <= min(gaps[:-1]) <= max(gaps) == 20


@pytest.mark.parametrize("name", ["ge-0", "chaos-0", "chaos-1", "chaos-2"])
def test_every_step_is_reached_forwards_or_back_from_the_two_ends(name, tmp_path):
    save_trace(trace := trace_named(name), tmp_path / "t")
    unpack_trace(tmp_path / "t", name, tmp_path)
    folder = TraceFolder(tmp_path)
    assert checkpoints(folder, trace) == {0, len(trace.steps)}
    for step in range(len(trace.steps) + 1):
        assert folder.snapshot_at(step) == encode(Snapshot.of(trace.graph_at(step)))


def test_a_checkpoint_that_is_ahead_of_the_stored_steps_is_not_used(tmp_path):
    run = passlens.run(from_data(conv_chain(20)), passes=PASSES)
    writer = TraceWriter(folder := TraceFolder(tmp_path), run.trace)
    first_pass = run.finish().summary.passes[0].steps
    for step in run.trace.steps[:first_pass]:
        writer.add(step)
        if step.index == first_pass - 1:
            writer.write(writer.take_backlog())
    writer.write_ending()
    assert folder.checkpoint_path(first_pass).exists()
    expected = Snapshot.of(run.trace.graph_at(first_pass - 1))
    assert folder.snapshot_at(first_pass - 1) == encode(expected)


def test_a_whole_trace_comes_back(stored):
    folder, trace = stored
    loaded = folder.trace(trace.summary)
    assert [step.edits for step in loaded.steps] == [step.edits for step in trace.steps]
    assert (encode(loaded.declines), loaded.rules) == (encode(trace.declines), trace.rules)


def test_the_stored_size_grows_with_the_graph_and_no_faster(stored, tmp_path):
    folders = stored[0], store(tmp_path, 200)[0]
    large, small = (sum(file.stat().st_size for file in each.path.iterdir()) for each in folders)
    assert large < 4 * 1.3 * small
