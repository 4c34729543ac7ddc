"""The user's place and work survive a reload, Back, and an edit."""

import numpy as np
import onnx
from onnx import numpy_helper
from playwright.sync_api import expect

from tests.server.graphs import PASSES, conv_chain


def visible(app):
    return app.nodes().evaluate_all("nodes => nodes.map((node) => node.dataset.name)")


def test_a_reload_shows_the_step_the_camera_and_the_tab_and_back_undoes_a_jump(app, server):
    run = server.run(conv_chain(20), passes=PASSES)
    first = next(each for each in run["passes"] if each["name"] == "insert-transdata")["first_step"]
    app.open_run(run["id"], first, node="x", scopes="//")
    for _ in range(40):
        app.press("ArrowRight")
    step = app.drawn(first + 40)
    app.panel("Breakpoints")
    app.page.wait_for_url("**tab=breakpoints*")
    app.page.reload()
    app.drawn(step)
    expect(app.nodes(mark="added")).to_have_count(1)
    expect(app.nodes(name="x")).to_have_count(0)
    expect(app.page.get_by_role("tabpanel", name="Breakpoints")).to_be_visible()

    app.press("c")
    expect(app.page.get_by_text("No breakpoint is on")).to_be_visible()
    app.button("Zoom out").click()
    app.page.wait_for_url("**camera=*_*")
    place, before = app.query(), visible(app)
    app.page.reload()
    app.drawn(step)
    expect(app.nodes()).to_have_count(len(before))
    assert (visible(app), app.query()) == (before, place)

    app.find("no such node")
    expect(app.page.get_by_role("dialog")).to_contain_text("No node matches, at any step")
    app.press("Escape")
    app.find("x")
    expect(app.nodes(name="x")).to_have_attribute("aria-pressed", "true")
    app.page.go_back()
    expect(app.nodes(name="x")).to_have_count(0)
    expect(app.nodes(name=before[0])).to_have_count(1)
    assert app.query() == place


def test_the_address_carries_the_profile_to_another_browser(app, open_app, server, tmp_path):
    run = server.run(conv_chain(1), passes=PASSES)
    name = server.get(f"/runs/{run['id']}/conversions")["conversions"][0]["node"]
    (tmp_path / "ops.csv").write_text(f"Op Name,OP Type,Task Duration(us)\n{name},TransData,70\n")
    app.open_run(run["id"])
    app.panel("Conversions").get_by_label("Choose a profile").set_input_files(tmp_path / "ops.csv")
    app.page.wait_for_url("**profile=*")
    colleague = open_app(server.url)
    colleague.page.goto(app.page.url)
    expect(colleague.page.get_by_role("tabpanel")).to_contain_text("in ops.csv")
    colleague.button("Drop the profile").click()
    colleague.page.wait_for_url(lambda url: "profile=" not in url)


def test_an_edit_keeps_the_weights_shapes_and_pins_and_home_tells_the_runs_apart(
    app, server, tmp_path
):
    model = onnx.parser.parse_model("""<ir_version: 8, opset_import: ["": 13]>
        net (float[N,3,8,8] x) => (float[N,64,6,6] y) { inner = Conv(x, w)  y = Relu(inner) }""")
    model.graph.node[0].name = "conv"
    weight = np.linspace(1e6, 2e6, 64 * 27, dtype="f").reshape(64, 3, 3, 3)
    model.graph.initializer.append(numpy_helper.from_array(weight, "w"))
    onnx.save(model, tmp_path / "huge.onnx")
    options = {"shapes": {"x": [2, 3, 8, 8]}, "pins": {"conv": ":float16"}, "check_numerics": True}
    run = server.run(tmp_path / "huge.onnx", **options)
    app.open_run(run["id"])
    app.find("inner")
    expect(app.nodes(name="conv")).to_have_attribute("aria-pressed", "true")

    app.page.get_by_role("link", name="Edit").click()
    app.page.get_by_label("Graph text").click()
    app.press("ControlOrMeta+End")
    app.page.keyboard.insert_text("# a remark")
    expect(app.page.get_by_role("region", name="Kept for the run")).to_contain_text("Weights")
    app.button("Run").dblclick()
    again = server.ended(app.opened_id("runs"))
    assert again["graph_id"] != run["graph_id"] and again["settings"] == run["settings"]
    assert "overflow" in {each["code"] for each in again["warnings"]}
    assert server.get("/runs", graph_id=again["graph_id"])["total"] == 1

    server.ended(server.start(run["graph_id"], shapes={"x": [5, 3, 8, 8]}))
    app.page.get_by_title("Home", exact=True).click()
    rows = app.page.get_by_role("list", name="Runs of huge.onnx", exact=True).get_by_role("link")
    expect(rows).to_contain_text(["x 5,3,8,8", "x 2,3,8,8 · conv pinned to float16"])
    app.page.get_by_label("Filter").fill("huge 5,3")
    expect(rows).to_have_count(1)
    app.page.get_by_role("link", name="huge.onnx", exact=True).click()
    expect(rows).to_have_count(2)
