"""A large model as its blocks, and a range as its changes."""

import pytest
from playwright.sync_api import expect

from tests.browser.runs import last_step, pass_named, steps_of
from tests.drawing.sheets import panes_of
from tests.server.graphs import PASSES, conv_chain

LAYERS = 12


@pytest.fixture(scope="module")
def run(server):
    """A chain of convolutions, with eight ops in each of its layers."""
    graph = conv_chain(8 * LAYERS)
    ops = [node for node in graph["nodes"] if node["op"] not in ("Data", "Const", "NetOutput")]
    for index, node in enumerate(ops):
        node["scope"] = f"net/layers.{index * LAYERS // len(ops)}"
    return server.run(graph, passes=PASSES)


def expect_blocks(app, *names, opened=()):
    for op, wanted in (("Block", names), ("Open block", opened)):
        expect(app.nodes(op=op)).to_have_text([f"{op} net/layers.{name}" for name in wanted])


def words_of(app, block):
    pane = panes_of(app.export("SVG of the view").path().read_bytes())[-1]
    return pane.words[block]


def test_repeats_are_shown_once_and_any_one_opens_in_place(app, run):
    app.open_run(run["id"])
    expect_blocks(app, "0-11")
    assert words_of(app, "net/layers.0-11")[0] == "layers.0-11 ×12"

    box = app.nodes(op="Block")
    x, y = (float(box.get_attribute(f"data-{axis}")) for axis in "xy")
    # The cell of layer 6 is just right of the middle.
    app.page.get_by_test_id("graph-view").click(position={"x": x + 8, "y": y + 39})
    expect(app.nodes(name="conv48")).to_be_attached()
    app.page.reload()
    app.drawn(0)
    app.press("0")
    expect_blocks(app, "0-5", "7-11", opened=["6"])
    app.click_node("net/layers.6")
    expect_blocks(app, "0-11")


def test_a_step_and_a_search_open_their_block(app, server, run):
    inserted = pass_named(run, "insert-transdata")
    step = steps_of(server, run)[inserted["first_step"] + inserted["steps"] // 2]
    app.open_run(run["id"], step=step["index"])
    for name in step["added"]:
        expect(app.nodes(name=name, mark="added")).to_be_attached()
    app.press("o")
    expect(app.nodes(op="Block")).to_have_text(["Block net/layers.0-11, changed"])
    app.find("name:conv45")
    expect(app.nodes(name="conv45")).to_have_attribute("aria-pressed", "true")


def test_the_blocks_cost_what_the_library_says(app, server, run):
    app.open_run(run["id"], step=run["steps"], follow="false", mode="single")
    report = server.get(f"/runs/{run['id']}/conversions")
    count = sum(each["runtime"] for each in report["conversions"])
    cost = f"{count} conversions · {report['runtime_bytes'] / 2**20:.1f} MiB"
    assert words_of(app, "net/layers.0-11")[1] == cost


def test_a_range_has_a_headline_and_keys_for_its_changes(app, run):
    inserted = pass_named(run, "insert-transdata")
    app.open_run(run["id"], step=last_step(inserted), **{"from": "pass"})
    expect(app.reason).to_contain_text(f"Step {inserted['first_step'] - 1} to")
    expect(app.reason).to_contain_text(f"Added {inserted['transdata']} TransData")
    expect(app.nodes(op="TransData")).to_have_count(0)
    app.press("n")
    expect(app.nodes(name="conv0")).to_be_attached()
    app.press("N")
    expect(app.nodes(name="out", mark="changed")).to_be_attached()
    app.press("N")
    expect(app.nodes(name="net/layers.11", op="Open block")).to_be_attached()
    expect(app.nodes(op="TransData", mark="added").first).to_be_attached()
    place = app.reason.get_by_label("Change", exact=True).inner_text()
    app.page.reload()
    expect(app.reason.get_by_label("Change", exact=True)).to_have_text(place)
