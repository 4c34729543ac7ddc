"""From a pasted atc command to its run, and on to a what-if."""

from playwright.sync_api import expect

from tests.atc.models import CONV

COMMAND = """$ atc --model=m.onnx --framework=5 --soc_version=Ascend310B4 \\
  --input_shape="x:-1,3,16,16" --dynamic_batch_size=1,2,4 --log=error --sparsity=1 \\
  --precision_mode=allow_mix_precision --insert_op_conf=/home/me/aipp.cfg"""


def test_a_pasted_command_is_run_once_and_its_chip_is_remembered(app, server, tmp_path):
    (model := tmp_path / "m.pir").write_text(CONV)
    (aipp := tmp_path / "aipp.cfg").write_text("aipp_op{aipp_mode:static input_format:RGB888_U8}")
    graph_id, page = server.upload(model), app.page
    app.open_graph(graph_id)
    page.get_by_title("Paste your atc command").click()
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("atc command").fill(COMMAND)
    expect(dialog.get_by_role("listitem").filter(has_text="sparsity")).to_contain_text("not model")
    expect(dialog).to_contain_text("file needed")
    expect(app.button("Use it")).to_be_disabled()
    dialog.get_by_label("Upload aipp.cfg").set_input_files(aipp)
    dialog.get_by_label("Gear to plan").select_option("2")
    expect(dialog).to_contain_text("x of shape 2,3,16,16")
    app.button("Use it").click()
    expect(page.get_by_label("Target")).to_have_value("ascend310b")
    app.button("Run").dblclick(delay=150)
    expect(page.locator("[data-status=done]").first).to_be_visible()
    [run] = server.get("/runs", graph_id=graph_id)["items"]
    settings = server.get(f"/runs/{run['id']}")["settings"]
    assert (settings["shapes"], list(settings["atc"]["aipp"])) == ({"x": [2, 3, 16, 16]}, ["x"])
    page.get_by_label("Pipeline").select_option("mindspore")
    expect(page.get_by_label("Precision")).to_have_value("allow_mix_precision")

    app.panel("Conversions").get_by_role("button", name="What if").click()
    dialog.get_by_text("Change the atc command").click()
    box = dialog.get_by_label("atc command")
    box.fill(changed := box.input_value() + "\n--output_type=FP16")
    expect(dialog).to_contain_text("--output_type=FP16used")
    app.button("Run and compare").click()
    expect(dialog).to_contain_text("With atc command --output_type=FP16.")
    expect(dialog).to_contain_text("Saves")
    app.button("Back to the form").click()
    expect(box).to_have_value(changed)

    app.open_graph(server.upload(model))
    expect(page.get_by_label("Target")).to_have_value("ascend310b")
