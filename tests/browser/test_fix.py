"""From an uploaded model to the downloaded files."""

import zipfile

import onnx
from playwright.sync_api import expect

from tests.fixing.models import DETECTOR, ONE_IMAGE, assert_same_outputs, words_given_to_atc


def test_a_model_is_fixed_downloaded_and_stepped_through(app, tmp_path):
    page, dialog = app.page, app.page.get_by_role("dialog")
    app.visit()
    app.choose_files(DETECTOR)
    app.opened_id("graphs")
    app.button("Fix").click()
    app.button("Find fixes").click()
    expect(dialog.get_by_role("region", name="Declined")).to_contain_text("shapes are dynamic")
    app.press("Escape")

    page.get_by_title("Paste your atc command").click()
    dialog.get_by_label("atc command").fill(f"atc --model=detector.onnx {ONE_IMAGE}")
    app.button("Use it").click()
    app.button("Fix").click()
    dialog.get_by_label("Also change the inputs and outputs").check()
    app.button("Find fixes").click()
    kept = dialog.get_by_role("region", name="Kept")
    expect(kept).to_contain_text("simplify-box-decoder")
    expect(dialog.get_by_role("row", name="TransData")).to_have_text("TransData42")
    with page.expect_download() as download:
        dialog.get_by_role("link", name="Download").click()
    zipfile.ZipFile(download.value.path()).extractall(folder := tmp_path / "fixed")
    assert_same_outputs(onnx.load(DETECTOR), folder)
    assert {*ONE_IMAGE.split(), "--output_type=FP16"} < {
        *words_given_to_atc(folder, tools=tmp_path)
    }

    app.button("Step through the fixes").click()
    app.opened_id("runs")
    expect(app.reason).to_contain_text("weighted sum")
    expect(app.nodes(op="ReduceSum", mark="added").first).to_be_attached()
    expect(app.panel("Fix")).to_contain_text("simplify-box-decoder")
