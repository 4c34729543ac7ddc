"""From the most expensive conversion to a run without it."""

from playwright.sync_api import expect

from tests.shared_files import ROOT, shared

CONCAT = ROOT / "examples/concat.pir"


def test_the_most_expensive_conversion_leads_to_its_culprit_and_the_remedy_saves_its_bytes(
    app, server
):
    run = server.ended(server.api.post("/examples/concat").json()["id"])
    app.open_run(run["id"], run["steps"])
    panel = app.panel("Conversions")
    expect(panel).to_contain_text("3.0 MiB in 7 conversions")
    most_expensive = panel.locator("[data-node]").first
    most_expensive.click()
    expect(app.nodes(name=most_expensive.get_attribute("data-node"))).to_have_attribute(
        "aria-pressed", "true"
    )
    chosen = panel.get_by_role("region", name="Chosen conversion")
    expect(chosen).to_contain_text("its pieces have 24, 40 channels")
    chosen.get_by_role("button", name="joined", exact=True).click()
    expect(app.nodes(name="joined")).to_have_attribute("aria-pressed", "true")

    expect(chosen).to_contain_text("No atc flag removes this conversion")
    chosen.get_by_role("button", name="Pretend it").click()
    outcome = app.page.get_by_role("dialog")
    expect(outcome).to_contain_text("Saves 2.1 MiB per inference")
    expect(outcome.get_by_role("region", name="Before")).to_contain_text("Gone: 3")
    outcome.get_by_role("region", name="After").get_by_text("Open this run").click()
    expect(app.panel("Conversions")).to_contain_text("864.0 KiB in 4 conversions")


def test_a_profile_ranks_the_list_and_the_list_is_saved(app, server, tmp_path):
    run = server.run(CONCAT)
    cheapest = server.get(f"/runs/{run['id']}/conversions")["conversions"][-1]["node"]
    (tmp_path / "times.csv").write_text(f"Name,Duration(us)\n{cheapest},12.5\nstray,1\n")
    app.open_run(run["id"], run["steps"])
    panel = app.panel("Conversions")
    panel.get_by_label("Choose a profile").set_input_files(tmp_path / "times.csv")
    expect(panel.locator("[data-node]").first).to_have_attribute("data-node", cheapest)
    expect(panel).to_contain_text("1 of 2 ops matched no node")
    panel.get_by_title("Save the conversions").click()
    with app.page.expect_download() as download:
        app.button("As CSV").click()
    assert download.value.path().read_text("utf-8-sig").splitlines()[1].startswith(cheapest)


def test_a_pass_is_switched_off_and_the_optimum_is_asked_for(app, server):
    run = server.run(ROOT / "examples/insert-transdata.pir")
    app.open_run(run["id"])
    panel = app.panel("Conversions")
    panel.get_by_role("button", name="What if…").click()
    dialog = app.page.get_by_role("dialog")
    dialog.get_by_label("Switch a pass off").select_option("eliminate-redundant")
    dialog.locator("[type=submit]").click()
    expect(dialog).to_contain_text("more per inference")
    app.press("Escape")
    panel.get_by_role("button", name="Could other formats move less?").click()
    expect(dialog).to_contain_text("the least possible")


def test_a_plan_that_cannot_compile_shows_no_saving(app, server):
    run = server.run(CONCAT)
    app.open_run(run["id"], run["steps"])
    panel = app.panel("Conversions")
    expect(panel.get_by_role("region", name="Chosen conversion")).to_contain_text("assumed rows")
    panel.get_by_role("button", name="What if…").click()
    dialog = app.page.get_by_role("dialog")
    dialog.get_by_label("Precision").select_option("keep")
    dialog.locator("[type=submit]").click()
    expect(dialog).to_contain_text("This plan cannot compile, so it saves nothing")
    dialog.get_by_role("region", name="After").get_by_text("Open this run").click()
    verdict = app.panel("Conversions").get_by_role("region", name="This plan cannot compile")
    expect(verdict).to_contain_text("Conv2D in float32, 3 nodes")
    expect(app.panel("Conversions")).not_to_contain_text("No conversions here")


def test_repeats_are_one_row_and_a_remedy_is_an_atc_flag(app, server):
    run = server.run(shared("samples/onnx/llama_dy.onnx"), target="ascend310p")
    app.open_run(run["id"], run["steps"])
    panel = app.panel("Conversions")
    expect(panel.locator(".culprit").first).to_contain_text("layers.*/self_attn/Concat")
    casts = panel.locator("[data-node]", has_text="f16 → f32")
    expect(casts.filter(has_text="[1,2,128,64]")).to_have_count(0)
    panel.locator(".repeats").first.click()
    expect(casts.filter(has_text="[1,2,128,64]")).to_have_count(4)
    panel.locator(".culprit").nth(1).click()
    chosen = panel.get_by_role("region", name="Chosen conversion")
    expect(chosen).to_contain_text("--input_fp16_nodes='k0;v0;k1;v1'")
    expect(chosen).to_contain_text("A what-if saved 381.0 KiB and 4 conversions")
    chosen.get_by_role("button", name="Try it").click()
    expect(app.page.get_by_role("dialog")).to_contain_text("Saves 381.0 KiB per inference")
