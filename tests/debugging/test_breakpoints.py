import json
import random

import pytest

import passlens
from passlens.analysis.breakpoints import Breakpoint
from passlens.analysis.debugger import Debugger
from passlens.engine.events import table_of, warnings_of
from passlens.engine.records import StepRecord, decode, encode
from passlens.errors import UsageError
from passlens.ir import dtypes, formats
from tests.debugging.traces import (
    NAMES,
    expected_hits,
    run_named,
    some_breakpoints,
    tables,
    trace_named,
)
from tests.shared_files import ROOT

CASES = json.loads((ROOT / "frontend/src/offline/cases.json").read_text("utf-8"))


@pytest.mark.parametrize("case", CASES["patterns"], ids=lambda case: case["text"])
def test_a_pattern_matches_as_it_does_offline(case):
    parsed = Breakpoint.parse(case["text"])
    assert parsed.kind == case["kind"]
    assert [value for value in case["yes"] + case["no"] if parsed.matches(value)] == case["yes"]


@pytest.mark.parametrize("case", CASES["refused"], ids=lambda case: case["text"])
def test_a_breakpoint_that_cannot_be_read_is_refused_at_once(case):
    with pytest.raises(UsageError, match=case["says"]):
        Debugger(trace_named("ge-0"), case["text"])


def test_the_shared_cases_use_the_real_spellings():
    assert CASES["spellings"]["dtype"].items() <= dtypes.SPELLINGS.items()
    assert CASES["spellings"]["format"].items() <= formats.SPELLINGS.items()


def test_many_stars_take_no_time():
    assert not Breakpoint.parse("node:" + "*a" * 200 + "*b").matches("a" * 10_000)


@pytest.mark.parametrize("stored", [False, True], ids=["live", "stored"])
@pytest.mark.parametrize("name", NAMES)
def test_the_index_holds_what_comparing_whole_graphs_finds_and_no_more(name, stored):
    trace, expected = trace_named(name), expected_hits(name)
    records = map(StepRecord.of, trace.steps)
    records = [decode(encode(each), StepRecord) if stored else each for each in records]
    index = table_of(records, trace.summary).index()
    index["warning"] = warnings_of(trace.summary)
    for text, hits in expected.items():
        parsed = Breakpoint.parse(text)
        assert parsed.steps_in(index[parsed.kind]) == hits, text
    known = {Breakpoint.parse(text) for text in expected}
    for kind in index.keys() - {"rule"}:
        assert {Breakpoint.parse(f"{kind}:{value}") for value in index[kind]} <= known


def test_the_traces_have_every_kind_of_hit():
    kinds = {Breakpoint.parse(text).kind for text in expected_hits("chaos-1")}
    assert len(kinds) == 9
    assert {"shape:dynamic", "warning:failure"} <= expected_hits("chaos-1").keys()


@pytest.mark.parametrize("name", NAMES)
def test_continuing_and_going_back_stop_at_each_hit_with_the_graph_of_that_step(name):
    rng, hits = random.Random(name), expected_hits(name)
    for _ in range(3):
        texts = rng.sample(some_breakpoints(name), 3)
        stops = sorted({step for text in texts for step in hits[text]} - {0})
        debugger = Debugger(trace_named(name), *texts)
        for stop in stops:
            assert debugger.resume().index == debugger.position == stop
            assert debugger.stopped_by == [text for text in texts if stop in hits[text]]
        assert {node.id: node for node in debugger.graph} == tables(name)[debugger.position]
        assert debugger.resume() is None
        last = len(tables(name)) - 1
        assert debugger.position == last
        for stop in reversed([stop for stop in stops if stop != last]):
            assert debugger.reverse().index == stop
            assert {node.id: node for node in debugger.graph} == tables(name)[stop]
        assert debugger.reverse() is None
        assert debugger.position == 0


@pytest.mark.parametrize("name", ["ge-1", "mindspore-1", "chaos-0", "chaos-1"])
def test_a_lazy_run_is_driven_no_further_than_needed(name):
    for text in some_breakpoints(name, each=1):
        run = run_named(name)
        debugger = Debugger(run, text)
        for stop in filter(None, expected_hits(name)[text]):
            assert debugger.resume().index == stop
            assert len(run.trace.steps) <= stop + text.startswith("warning")
        assert debugger.resume() is None
        assert run.trace.summary.status == trace_named(name).summary.status


def test_breakpoints_can_be_changed_between_moves():
    graph = passlens.from_text("x = Data() -> <f32[-1,4]>\nr = Relu(x)\nout = NetOutput(r)")
    debugger = Debugger(passlens.run(graph), "shape:dynamic")
    assert debugger.resume().node == "r"
    assert debugger.graph["r"].outputs[0].shape == (-1, 4)
    debugger.breakpoints[:] = ["added:Cast"]
    assert debugger.resume().casts == 1
    debugger.go_to(0)
    assert (debugger.graph.cast_count, debugger.stopped_by) == (0, [])
    with pytest.raises(UsageError, match="no step 999"):
        debugger.go_to(999)


def test_going_back_finds_a_warning_about_the_input():
    graph = passlens.from_text("x = Data() -> <f32[4]>\nr = Relu(x)\nout = NetOutput(r)")
    graph.warnings.append(passlens.ir.Notice("odd-file", "The file is odd."))
    debugger = Debugger(passlens.run(graph), "warning:odd-file")
    assert debugger.resume() is None
    assert debugger.reverse() is None
    assert debugger.stopped_by == ["warning:odd-file"]
