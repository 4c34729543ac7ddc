"""Shapes that break other viewers, through the library. tests/browser has the page's half."""

import pytest

import passlens
from tests.drawing import awkward
from tests.drawing.sheets import drawn_edges_of, panes_of


def wiring(graph):
    return {node.name: [graph[edge.source.node].name for edge in node.inputs] for node in graph}


@pytest.mark.slow
@pytest.mark.parametrize("shape", awkward.SHAPES)
def test_it_converts_with_nothing_lost(shape, tmp_path):
    graph = awkward.loaded(shape(), tmp_path)
    given = {node["name"]: node["inputs"] for node in shape()["nodes"]}
    assert wiring(graph) == given
    for extension in ("json", "pir", "dot", "svg"):
        passlens.save(graph, tmp_path / f"out.{extension}")

    assert wiring(passlens.load(tmp_path / "out.json")) == given
    assert wiring(passlens.load(tmp_path / "out.pir")) == given
    assert (tmp_path / "out.dot").read_bytes().count(b" -> ") == sum(map(len, given.values()))
    [pane] = panes_of((tmp_path / "out.svg").read_bytes())
    assert pane.boxes.keys() == {node.name for node in graph if not node.constant}
    assert pane.edges() == drawn_edges_of(graph, pane)
    assert pane.faults() == []


@pytest.mark.slow
@pytest.mark.parametrize("pipeline", ["ge", "mindspore"])
@pytest.mark.parametrize("shape", awkward.SHAPES)
def test_it_runs(shape, pipeline, tmp_path):
    graph = awkward.loaded(shape(), tmp_path)
    names = {node.name for node in graph}
    run = passlens.run(graph, pipeline=pipeline)
    assert run.finish().summary.status == "done"
    # The parallel branches are all alike, so `cse` keeps one of them.
    kept = {"x", "out"} if shape is awkward.parallel_branches else names
    assert kept <= {node.name for node in run.graph}


def test_a_run_in_which_nothing_changes(tmp_path):
    graph = awkward.loaded(awkward.added_to_itself(), tmp_path)
    before = passlens.to_text(graph)
    run = passlens.run(graph, passes="cse,eliminate-redundant")
    assert list(run) == []
    assert passlens.to_text(run.graph) == before
