"""Finding one's way on the canvas, and taking pictures of it."""

import re
from itertools import pairwise

import pytest
from playwright.sync_api import expect

from tests.drawing import awkward
from tests.drawing.sheets import panes_of, png_size, svg_size
from tests.server.graphs import PASSES, conv_chain, inconsistent
from tests.shared_files import shared

# The words that reach beyond their node, as the browser sets them in its own fonts.
STICKING_OUT = """() => [...document.querySelectorAll("g > text")].filter((text) => {
  const [word, box] = [text.getBBox(), text.parentNode.querySelector("rect").getBBox()];
  return word.x < box.x || word.x + word.width > box.x + box.width;
}).map((text) => text.textContent)"""


def place_of(app, name):
    node = app.nodes(name=name)
    return int(node.get_attribute("data-x")), int(node.get_attribute("data-y"))


def click_at(app, x, y, count=1):
    app.page.get_by_test_id("graph-view").click(position={"x": x, "y": y}, click_count=count)


def exported(app, label):
    return app.export(label).path().read_bytes()


def steps_of(run, name):
    entry = next(each for each in run["passes"] if each["name"] == name)
    return range(entry["first_step"], entry["first_step"] + entry["steps"])


def test_no_node_moves_within_a_pass_and_the_selection_keeps_its_spot_across_passes(app, server):
    run = server.run(conv_chain(2), passes=PASSES)
    steps = steps_of(run, "insert-transdata")
    app.open_run(run["id"], step=steps[0])
    boxes = {}
    for step in steps:
        app.drawn(step)
        for pane in panes_of(exported(app, "SVG of the whole graph")):
            assert pane.faults() == []
            assert all(boxes.setdefault(name, box) == box for name, box in pane.boxes.items())
        if step != steps[-1]:
            app.press("ArrowRight")
    assert len(boxes) >= 4 + len(steps)

    app.click_node("conv1")
    expect(app.nodes(name="conv1")).to_have_attribute("aria-pressed", "true")
    spot = place_of(app, "conv1")
    app.press("ArrowRight", arrives_at=steps[-1] + 1)
    assert place_of(app, "conv1") == pytest.approx(spot, abs=1)


def test_an_edge_is_selected_and_followed_to_its_far_end(app, server):
    app.open_graph(
        server.upload(awkward.popular_constant()), weights="unfolded", node="n900", input=1
    )
    expect(app.nodes(name="c")).not_to_be_attached()
    expect(app.panel("Node")).to_contain_text("To input 1")
    app.press(",")
    expect(app.nodes(name="c")).to_have_attribute("aria-pressed", "true")


def test_a_double_click_on_an_edge_goes_to_the_end_that_is_out_of_sight(app, server):
    nodes = [*awkward.chain("Relu", 40), awkward.node("sum", "Add", "n39", "x")]
    app.open_graph(server.upload(awkward.graph("skip", nodes, "sum")))
    [pane] = panes_of(exported(app, "SVG of the view"))
    skip = max(pane.lines, key=lambda line: line[-1][1] - line[0][1])
    (trunk, _), _ = max(pairwise(skip), key=lambda piece: piece[1][1] - piece[0][1])
    click_at(app, trunk - pane.view.left, 400, count=2)
    expect(app.nodes(name="sum")).to_have_attribute("aria-pressed", "true")


def test_a_selected_edge_shows_its_blocks_and_padding(app, server):
    graph = inconsistent()
    graph["nodes"][2]["inputs"][0]["device"]["shape"] = [1, 1, 8, 8, 16]
    app.open_graph(server.upload(graph))
    x, y = place_of(app, "x")
    click_at(app, x, y + 30)
    panel = app.panel("Node")
    expect(panel).to_contain_text("75% is padding: 1,536 bytes of 2,048 bytes")
    expect(panel.get_by_role("img", name="The blocks of the device format")).to_be_visible()


def test_the_minimap_and_the_wheel_move_the_view(app, server):
    app.open_graph(server.upload(awkward.shuffled()))
    minimap = app.page.locator(".graph-minimap")
    minimap.click(position={"x": 20, "y": minimap.bounding_box()["height"] - 3})
    expect(app.nodes(name="out")).to_be_attached()
    app.page.mouse.move(300, 300)
    app.page.mouse.wheel(0, -1000)
    expect(app.nodes(name="n288")).to_be_attached()
    expect(app.nodes(name="out")).not_to_be_attached()


def test_a_collapsed_scope_opens_with_a_double_click(app, server):
    nodes = [awkward.node("a/0", "Relu", "x"), awkward.node("a/1", "Relu", "a/0")]
    app.open_graph(server.upload(awkward.graph("scopes", nodes, "a/1")), scopes="/")
    expect(app.nodes(op="Relu")).to_have_count(0)
    app.click_node("a", count=2)
    expect(app.nodes(op="Relu")).to_have_count(2)


def test_pictures_of_the_view_and_of_the_whole_graph(app, server):
    app.open_graph(server.upload(awkward.added_to_itself()))
    view, whole = (exported(app, f"SVG of the {extent}") for extent in ("view", "whole graph"))
    shown = {node.get_attribute("data-name") for node in app.nodes().all()}
    assert shown <= panes_of(view)[0].boxes.keys() < panes_of(whole)[0].boxes.keys()
    assert len(panes_of(whole)[0].boxes) == 102
    assert panes_of(whole)[0].faults() == []
    for svg, extent in ((view, "view"), (whole, "whole graph")):
        doubled = tuple(2 * side for side in svg_size(svg))
        assert png_size(exported(app, f"PNG of the {extent}")) == doubled


def test_words_fit_their_nodes_in_the_browsers_fonts(app, server, open_app, tmp_path):
    app.open_graph(server.upload(shared("samples/om/tdnn.json")))
    app.export("SVG of the whole graph").save_as(tmp_path / "tdnn.svg")
    page = open_app().page
    page.goto((tmp_path / "tdnn.svg").as_uri())
    assert page.locator("g > text", has_text=re.compile("^TransData$")).count() == 16
    assert page.evaluate(STICKING_OUT) == []
