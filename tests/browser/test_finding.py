"""Search, focus, scopes, and what the drawing leaves out."""

import pytest
from playwright.sync_api import expect

from tests.browser.runs import steps_of, text_file
from tests.server.graphs import PASSES, conv_chain

GRAPH = """
x = Data() -> <f32[1,4,8,8] NCHW>
w = Const() -> <f32[4,4,1,1] NCHW>
first = Conv2D(x, w) -> <f32[1,4,8,8] NHWC>
narrow = Cast(first) -> <f16[1,4,8,8] NCHW>
pair = MakeTuple(narrow, x) -> <tuple>
item = TupleGetItem(pair) {index=0} -> <f32[1,4,8,8] NCHW>
last = Relu(item) -> <f32[1,4,8,8] NCHW>
out = NetOutput(last)
"""


@pytest.fixture(scope="module")
def graph_id(server, tmp_path_factory):
    plain = server.upload(text_file(tmp_path_factory.mktemp("finding"), GRAPH))
    graph = server.get(f"/graphs/{plain}/content")
    nodes = {node["name"]: node for node in graph["nodes"]}
    nodes["first"]["scope"] = nodes["narrow"]["scope"] = "stem"
    nodes["out"]["after"] = ["x"]
    return server.upload(graph)


def names(app):
    return app.nodes().evaluate_all("nodes => nodes.map((node) => node.dataset.name).sort()")


def test_search_by_name_op_format_dtype_and_scope(app, graph_id):
    app.open_graph(graph_id)
    app.press("/")
    matches = app.page.get_by_role("list", name="Matches").locator(".clipped")
    for query, found in [
        ("LAST", ["last"]),
        ("op:conv", ["first"]),
        ("scope:stem", ["first", "narrow"]),
        ("nhwc op:conv2d", ["first"]),
        ("dtype:fp16 scope:stem", ["narrow"]),
        ("format:fractal", []),
        ("stem", ["first", "narrow"]),
    ]:
        app.page.get_by_label("Search nodes").fill(query)
        expect(matches).to_have_text(found)
    app.press("ArrowDown")
    app.press("Enter")
    expect(app.nodes(name="narrow")).to_have_attribute("aria-pressed", "true")


def test_a_node_that_a_later_pass_adds_is_found_from_step_0(app, server):
    run = server.run(conv_chain(1), passes=PASSES)
    app.open_run(run["id"])
    app.press("/")
    app.page.get_by_label("Search nodes").fill("op:transdata")
    adding = [step for step in steps_of(server, run) if step["pass"] == "insert-transdata"]
    matches = app.page.get_by_role("list", name="Matches").get_by_role("button")
    expect(matches).to_have_count(len(adding))
    app.press("Enter", arrives_at=adding[0]["index"])
    expect(app.nodes(name=adding[0]["added"][0])).to_have_attribute("aria-pressed", "true")

    app.press("Escape")
    app.press("f")
    expect(app.page.get_by_title("Show the whole graph again")).to_have_text("Near the change")


def test_focus_scopes_and_hiding_change_what_is_drawn_and_survive_a_reload(app, graph_id):
    app.open_graph(graph_id, node="last", radius=1)
    app.press("f")
    expect(app.nodes()).to_have_count(3)
    assert names(app) == ["item", "last", "out"]
    app.page.get_by_title("Show the whole graph again").click()

    app.button("Fit").click()
    expect(app.nodes(name="pair")).to_have_count(1)
    app.page.get_by_title("What the drawing shows").click()
    app.button("Unfolded").click()
    app.page.get_by_label("Tuple plumbing").uncheck()
    app.button("Collapse all").click()
    app.page.reload()
    app.drawn(0)
    app.button("Fit").click()
    expect(app.nodes(name="stem")).to_have_count(1)
    assert not {"first", "narrow", "pair", "item"} & set(names(app))

    app.page.get_by_title("What the drawing shows").click()
    app.button("Expand all").click()
    app.press("0")
    expect(app.nodes(name="w")).to_have_count(1)
    app.button("Hidden").click()
    expect(app.nodes(name="w")).to_have_count(0)


def test_control_edges_are_hidden(app, graph_id):
    def dashed_lines():
        app.drawn(0)
        return app.export("SVG of the whole graph").path().read_text().count("dasharray")

    app.open_graph(graph_id)
    with_them = dashed_lines()
    app.page.get_by_title("What the drawing shows").click()
    app.page.get_by_label("Control edges").uncheck()
    app.page.reload()
    assert dashed_lines() < with_them
