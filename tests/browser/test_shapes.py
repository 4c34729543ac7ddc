"""Shapes that break other viewers, in the page. tests/drawing has the library's half."""

import pytest
from playwright.sync_api import expect

from tests.drawing import awkward
from tests.drawing.sheets import panes_of


@pytest.mark.parametrize(
    ("shape", "far_node"),
    [
        (awkward.deep_chain, "n19999"),
        (awkward.added_to_itself, "n99"),
        (awkward.popular_constant, "n1999"),
        (awkward.many_inputs, "n1234"),
        (awkward.parallel_branches, "b1234"),
        (awkward.shuffled, "n299"),
    ],
)
def test_it_opens_at_its_input_and_a_far_node_can_be_reached(app, server, shape, far_node):
    app.open_graph(server.upload(shape()))
    expect(app.nodes(name="x")).to_be_attached()
    expect(app.nodes(name=far_node)).not_to_be_attached()
    app.find(far_node)
    expect(app.nodes(name=far_node)).to_have_attribute("aria-pressed", "true")
    app.press("0")
    expect(app.page.locator(".graph-minimap")).to_be_hidden()


def test_a_constant_with_2000_consumers_unfolds_into_one_node(app, server):
    app.open_graph(server.upload(awkward.popular_constant()), weights="unfolded")
    [pane] = panes_of(app.export("SVG of the whole graph").path().read_bytes())
    assert sum(producer == "c" for producer, _ in pane.edges()) == 2000


@pytest.mark.parametrize(
    ("shape", "closing"), [(awkward.self_loop, ("loop", "loop")), (awkward.cycle, ("c", "a"))]
)
def test_the_edge_that_closes_a_cycle_is_drawn(app, server, shape, closing):
    app.open_graph(server.upload(shape()))
    [pane] = panes_of(app.export("SVG of the view").path().read_bytes())
    assert closing in pane.edges()
    assert pane.faults() == []


def test_an_empty_graph_says_so(app, server):
    app.open_graph(server.upload(awkward.empty()))
    expect(app.page.get_by_text("This graph has no nodes.")).to_be_visible()


def test_a_run_in_which_nothing_changes(app, server):
    run = server.run(awkward.added_to_itself(), passes=["cse"])
    assert (run["status"], run["steps"]) == ("done", 0)
    app.open_run(run["id"])
    app.press("ArrowRight")
    expect(app.nodes(name="n0")).to_be_attached()
    assert app.drawn() == 0


def test_long_and_chinese_names(app, server):
    app.open_graph(server.upload(awkward.odd_names()))
    for name in (awkward.LONG_NAME, awkward.CHINESE_NAME):
        app.click_node(name)
        expect(app.panel("Node")).to_contain_text(name)
    assert app.page.evaluate("document.documentElement.scrollWidth <= innerWidth")
