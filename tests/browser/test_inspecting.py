"""The format map, and an ONNX file's shapes and weights before any run."""

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from playwright.sync_api import expect

from tests.shared_files import ROOT


def test_the_format_map_leads_to_the_op_that_breaks_a_packed_run(app, server):
    run = server.run(ROOT / "examples/concat.pir")
    app.open_run(run["id"])
    app.button("Format map").click()
    dialog = app.page.get_by_role("dialog")
    expect(dialog).to_contain_text("5 TransData at each inference")
    dialog.get_by_role("button", name="ConcatD").click()
    expect(app.nodes(name="joined")).to_have_attribute("aria-pressed", "true")


def test_an_onnx_file_shows_inner_shapes_and_its_weights(app, server, tmp_path):
    nodes = [
        helper.make_node("MatMul", ["x", "w"], ["p"], "product"),
        helper.make_node("Cast", ["p"], ["h"], "narrow", to=TensorProto.FLOAT16),
        helper.make_node("Relu", ["h"], ["y"], "act"),
    ]
    weight = numpy_helper.from_array(np.arange(84, dtype=np.float32).reshape(12, 7) - 3, "w")
    given = helper.make_tensor_value_info("x", TensorProto.FLOAT, [5, 12])
    result = helper.make_tensor_value_info("y", TensorProto.FLOAT16, None)
    body = helper.make_graph(nodes, "g", [given], [result], [weight])
    onnx.save(helper.make_model(body), tmp_path / "m.onnx")
    graph_id = server.upload(tmp_path / "m.onnx")
    app.open_graph(graph_id, node="narrow")
    expect(app.panel("Node")).to_contain_text("f16 5×7")
    app.open_graph(graph_id, node="w")
    expect(app.panel("Node")).to_contain_text("-3.0 to 80.0")
    expect(app.panel("Node")).to_contain_text("-3.0, -2.0, -1.0")
