import random

import pytest

import passlens
from passlens.engine.records import Snapshot, encode
from passlens.io.native.graph_json import from_data
from passlens_server.store.series import Series, SeriesWriter
from passlens_server.store.trace_folder import TraceFolder
from passlens_server.store.trace_writer import TraceWriter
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


def test_a_series_gives_any_slice_however_it_was_flushed(tmp_path):
    rng, series, lines = random.Random(1), Series(tmp_path, "numbers", 7), []
    writer = SeriesWriter(series)
    for _ in range(20):
        for _ in range(rng.randrange(15)):
            lines.append(b"%d" % len(lines))
            writer.append(lines[-1])
        writer.flush()
        start, stop = rng.randint(0, len(lines)), rng.randint(0, len(lines))
        assert list(series.lines(start, stop)) == lines[start:stop]
        assert list(series.lines_containing(b"1")) == [line for line in lines if b"1" in line]


def test_the_graph_at_any_step_is_the_one_that_replaying_from_the_start_gives(stored):
    folder, trace = stored
    for step in random.Random(2).sample(range(len(trace.steps)), 8):
        assert folder.snapshot_at(step) == encode(Snapshot.of(trace.graph_at(step)))


def test_checkpoints_lie_between_passes_and_inside_long_ones(stored):
    folder, trace = stored
    steps = [step for step in range(len(trace.steps) + 1) if folder.checkpoint_path(step).exists()]
    between = {entry.first_step - 1 for entry in trace.summary.passes} | {len(trace.steps)}
    assert between < set(steps)


def test_a_whole_trace_comes_back(stored):
    folder, trace = stored
    loaded = folder.trace(trace.summary)
    assert [step.edits for step in loaded.steps] == [step.edits for step in trace.steps]
    assert (encode(loaded.declines), loaded.rules) == (encode(trace.declines), trace.rules)


def test_the_stored_size_grows_with_the_graph_and_no_faster(stored, tmp_path):
    folders = stored[0], store(tmp_path, 200)[0]
    large, small = (sum(file.stat().st_size for file in each.path.iterdir()) for each in folders)
    assert large < 4 * 1.3 * small
