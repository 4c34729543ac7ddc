"""Moving through a run, and comparing its steps."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.runs import last_step, pass_named, steps_of
from tests.server.graphs import PASSES, conv_chain


@pytest.fixture(scope="module")
def run(server):
    return server.run(conv_chain(2), passes=["merge-cast", *PASSES])


def test_keys_move_by_step_and_by_pass_without_fetching_a_graph(app, run):
    app.open_run(run["id"])
    fetched = []
    app.page.on("request", lambda request: fetched.append(request.url))
    ends = [last_step(each) for each in run["passes"] if each["steps"]]
    for end in ends:
        app.press("Shift+ArrowRight", arrives_at=end)
    app.press("Shift+ArrowLeft", arrives_at=ends[-2])
    app.press("ArrowLeft", arrives_at=ends[-2] - 1)
    app.press("Home", arrives_at=0)
    app.press("End", arrives_at=run["steps"])
    assert not [url for url in fetched if re.search(r"/(snapshot|graph)\b", url)]
    app.press("?")
    for label in ("Step forward", "Pass back", "Find a node"):
        expect(app.page.get_by_role("dialog", name="Keys")).to_contain_text(label)


def test_space_plays_to_the_end_even_after_a_click_on_a_pass(app, run):
    app.open_run(run["id"])
    app.page.get_by_label("Steps a second").select_option("30")
    app.page.get_by_title(re.compile("^insert-transdata:")).click()
    app.press("Space", arrives_at=run["steps"])
    expect(app.button("Play")).to_be_visible()


def test_the_scrubber_plots_the_counts_and_goes_where_it_is_clicked(app, server, run):
    app.open_run(run["id"])
    peak = max(steps_of(server, run), key=lambda step: step["transdata"])
    slider = app.page.get_by_role("slider", name="Step")
    x = slider.bounding_box()["width"] * peak["index"] / run["steps"]
    slider.click(position={"x": x, "y": 10})
    app.drawn(peak["index"])
    expect(app.page.locator(".counts .transdata dd")).to_have_text(str(peak["transdata"]))
    line = app.page.locator(".scrubber path.transdata").get_attribute("d")
    corners = [(float(y), float(x)) for x, y in re.findall(r"H([\d.]+)V([\d.]+)", line)]
    assert min(corners)[1] == pytest.approx(1000 * peak["index"] / run["steps"], abs=1)


def test_a_pass_or_any_two_steps_are_compared_in_every_mode(app, server, run):
    def transdata_at(step):
        nodes = server.get(f"/runs/{run['id']}/graph", step=step)["nodes"]
        return {node["name"] for node in nodes if node["op"] == "TransData"}

    def expect_marked(names, mark):
        app.button("Fit").click()
        expect(app.nodes(op="TransData", mark=mark)).to_have_count(len(names))
        for name in names:
            expect(app.nodes(name=name, mark=mark)).to_have_count(1)

    insertion = pass_named(run, "insert-transdata")
    inserted, left = transdata_at(last_step(insertion)), transdata_at(run["steps"])
    assert inserted > left
    app.open_run(run["id"], insertion["first_step"])
    app.page.get_by_label("Compare", exact=True).select_option("Whole pass")
    app.drawn(last_step(insertion))
    expect_marked(inserted, "added")

    app.press("End", arrives_at=run["steps"])
    app.page.get_by_label("Compare", exact=True).select_option("Since step")
    app.page.get_by_label("Step to compare with").fill(str(last_step(insertion)))
    app.press("Enter")
    expect(app.page.get_by_text(f"Before · step {last_step(insertion)}")).to_be_visible()
    expect_marked(inserted - left, "removed")
    app.button("Overlay").click()
    expect(app.page.locator(".graph-pane:visible")).to_have_count(1)
    expect_marked(inserted - left, "removed")

    app.button("Text").click()
    app.page.reload()
    for name in inserted - left:
        expect(app.page.locator(".is-removed", has_text=f"{name} = TransData")).to_have_count(1)
        expect(app.page.locator(".is-added", has_text=f"{name} = ")).to_have_count(0)


def test_a_kernel_choice_shows_its_candidates_and_its_rule(app, server, run):
    step = steps_of(server, run)[0]
    app.open_run(run["id"], 1)
    rows = app.page.get_by_role("table", name="Kernel candidates").locator("tbody tr")
    expect(rows).to_have_count(len(step["reason"]["facts"]["candidates"]))
    expect(rows.filter(has_text="chosen")).to_contain_text("NC1HWC0")
    expect(app.page.locator(".code mark")).to_have_attribute("data-line", str(step["line"]))


def test_the_op_judge_shows_which_filter_removed_which_rows(app, server):
    run = server.run(conv_chain(2), passes=["select-kernels{rules=ge}"], precision="force-fp16")
    app.open_run(run["id"], 2)
    rows = app.page.get_by_role("table", name="Kernel candidates").locator("tbody tr")
    expect(rows.filter(has_text="no small-channel format")).to_contain_text("NC1HWC0_C04")
    expect(rows.filter(has_text="First row left")).to_contain_text("FRACTAL_Z")


def test_a_run_is_stepped_through_while_it_goes_and_then_cancelled(app, server):
    run_id = server.start_endless()
    try:
        app.open_run(run_id, 1)
        app.press("ArrowRight", arrives_at=2)
        expect(app.reason).to_contain_text(server.get(f"/runs/{run_id}/steps/2")["reason"]["text"])
        expect(app.page.locator("header [data-status]")).to_have_text("running")
        app.button("Cancel").click()
        expect(app.page.locator("header [data-status]")).to_have_text("cancelled")
        app.press("ArrowRight", arrives_at=3)
        expect(app.button("Run again")).to_be_visible()
    finally:
        app.page.goto("about:blank")  # an open page would go on asking for the deleted run
        server.api.delete(f"/runs/{run_id}")


def test_the_run_form_sends_its_shapes_and_switches_and_keeps_them(app, server):
    app.open_graph(server.upload(conv_chain(1)))
    app.page.get_by_title(re.compile("^Input shapes")).click()
    app.page.get_by_label("Shape of x").fill("2x4xhigh")
    app.tolerate("status of 422")
    app.button("Run").click()
    expect(app.alert).to_contain_text("the shape of 'x': 'high' is not a dim")
    app.page.get_by_title(re.compile("^Input shapes")).click()
    app.page.get_by_label("Shape of x").fill("2x4x8x8")
    app.page.get_by_title("Options of the run").click()
    for switch in ("Optimize formats", "Verify each step", "Check numerics"):
        app.page.get_by_label(switch).check()
    app.button("Run").click()
    first = server.ended(app.opened_id("runs"))
    assert first["settings"]["shapes"] == {"x": [2, 4, 8, 8]}
    assert first["settings"]["verify_each"]
    assert {"numerics", "optimum"} <= first["results"].keys()

    app.drawn()
    app.button("Run").click()
    expect(app.page).not_to_have_url(re.compile(first["id"]))
    assert server.ended(app.opened_id("runs"))["settings"] == first["settings"]


def test_a_compiled_graph_is_reset_from_the_run_form(app, server, run):
    app.open_graph(server.upload(server.get(f"/runs/{run['id']}/graph")))
    app.page.get_by_title("Options of the run").click()
    app.page.get_by_label("Reset a compiled graph").check()
    app.button("Run").click()
    assert pass_named(server.ended(app.opened_id("runs")), "reset")["transdata"] == 0
