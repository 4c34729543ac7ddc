"""From a dropped model and its weight file to a downloaded model."""

import re

import onnx
from playwright.sync_api import expect

from tests.onnx_models import dense, with_external_data

EXPORT = "ONNX model, with weights"


def test_a_model_dropped_with_its_weights_is_exported_with_them(app, server, tmp_path):
    paths = tmp_path / "net.onnx", tmp_path / "net.onnx.data"
    for path, content in zip(paths, with_external_data(dense(), paths[1].name), strict=True):
        path.write_bytes(content)
    app.visit()
    app.drop(*paths)
    graph_id = app.opened_id("graphs")
    app.drawn()
    download = app.export(EXPORT)
    assert download.suggested_filename == "net.onnx"
    assert onnx.load(download.path(), "protobuf") == dense()

    run = server.ended(server.start(graph_id))
    app.open_run(run["id"], run["steps"])
    app.tolerate("422")
    app.page.get_by_title("Export", exact=True).click()
    app.button(EXPORT).click()
    expect(app.alert).to_contain_text(re.compile(r"last step that can be written is \d+"))
