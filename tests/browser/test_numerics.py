"""The Numerics panel."""

from playwright.sync_api import expect

GRAPH = """
x = Data() -> <f32[4]>
small = Tanh(x) -> <f32[4]>
big = Square(x) -> <f32[4]>
odd = Mystery(small) -> <f32[4]>
out = NetOutput(big, odd)
"""


def test_an_overflow_is_found_and_ended_by_keeping_its_node_in_fp32(app, server, tmp_path):
    (tmp_path / "graph.pir").write_text(GRAPH)
    run = server.run(tmp_path / "graph.pir", check_numerics={"inputs": {"x": [0.1, 0.2, 1, 300]}})
    app.open_run(run["id"], step=run["steps"])
    panel = app.panel("Numerics")
    expect(panel).to_contain_text("Mystery has no kernel")
    expect(panel.locator(".error-plot circle")).to_have_count(2)
    expect(app.page.locator(".graph-heat")).to_contain_text("overflow")

    panel.locator(".error-plot circle.bad").click()
    expect(app.nodes(name="big")).to_have_attribute("aria-pressed", "true")
    panel.get_by_role("button", name="Keep this node in fp32").click()
    app.page.wait_for_url(lambda url: run["id"] not in url)
    what_if = server.ended(app.page.url.partition("/runs/")[2].partition("?")[0])
    assert what_if["settings"]["pins"] == {"big": {"dtype": "float32"}}
    assert [warning["code"] for warning in what_if["warnings"]].count("overflow") == 0
    expect(app.panel("Numerics").locator(".error-plot circle")).to_have_count(1)
    effect = app.page.get_by_role("table", name="The effect of the what-if")
    expect(effect.get_by_role("row", name="big").get_by_role("cell")).to_have_text(
        ["infinite", "0"]
    )
