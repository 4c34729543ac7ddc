"""From a prediction to what the real compiler did."""

from playwright.sync_api import expect

import passlens
from tests.verify.compiles import PACKED_CONCAT, model, profile


def test_a_run_is_verified_side_by_side_and_a_profile_opens_alone(app, server, tmp_path):
    passlens.save(model(), tmp_path / "model.pir")
    real = profile(tmp_path / "op_summary.csv", PACKED_CONCAT)
    app.open_run(server.run(tmp_path / "model.pir", target="ascend310")["id"])
    panel = app.panel("Verify")
    panel.get_by_label("Choose a real compile").set_input_files(real)
    expect(panel.get_by_role("row", name="TransData")).to_have_text("TransData5220.57")
    expect(panel.get_by_role("region", name="Matched")).to_contain_text("15.0 µs measured")
    extra = panel.get_by_role("region", name="Extra").locator("[data-node]").first
    expect(extra).to_contain_text("but NC1HWC0 in the real compile")
    extra.get_by_role("button").first.click()
    expect(app.nodes(name=extra.get_attribute("data-node"))).to_have_attribute(
        "aria-pressed", "true"
    )
    with app.page.expect_download() as download:
        app.button("Learn a target").click()
    assert "op_summary.csv" in download.value.path().read_text()

    app.drop(real)
    expect(app.page.get_by_role("dialog")).to_contain_text("25.0 µs of 100.0 µs in 2 conversions")
