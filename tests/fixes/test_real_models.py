"""The fixes on exported networks."""

import csv
from collections import Counter

import numpy as np
import onnx
import onnxruntime
import pytest

import passlens
from passlens.ir.dtypes import numpy_dtype
from tests.fixes.models import FIXES
from tests.shared_files import shared


def fixed(path, *fixes):
    run = passlens.run(path, passes=["infer-shapes", *fixes])
    assert run.finish().summary.error is None
    return run.graph


def test_yolo_loses_the_transdata_that_the_real_rewrite_lost():
    def profiled(name):
        with shared(f"samples/pairs/yolo11n-pose/op_summary_{name}.csv").open() as file:
            rows = {row["Op Name"]: row for row in csv.DictReader(file)}.values()
        shapes = [row["Output Shapes"] for row in rows if row["OP Type"] == "TransData"]
        return Counter(tuple(map(int, shape.strip('"').split(","))) for shape in shapes)

    def planned(graph):
        (run := passlens.run(graph, target="ascend310b")).finish()
        return Counter(x.outputs[0].device.shape for x in run.graph if x.op == "TransData")

    path = shared("samples/pairs/yolo11n-pose/model.onnx")
    before, after = planned(fixed(path)), planned(fixed(path, "simplify-box-decoder"))
    lost = profiled("baseline") - profiled("dfl_rewritten")
    assert (before - after, after - before, lost.total()) == (lost, Counter(), 2)


@pytest.mark.parametrize("name", ["yolo_ts", "llama_ts", "llama_dy", "vit_ts"])
def test_a_sample_gives_the_same_outputs_after_all_fixes(name):
    graph = fixed(path := shared(f"samples/onnx/{name}.onnx"), *FIXES)
    onnx.checker.check_model(model := passlens.to_onnx(graph), full_check=True)
    random = np.random.default_rng(0)
    feeds = {
        node.name: random.uniform(1, 2, np.abs(port.shape)).astype(numpy_dtype(port.dtype))
        for node in graph
        if node.op == "Data"
        for port in node.outputs
    }
    sessions = map(onnxruntime.InferenceSession, [path, model.SerializeToString()])
    for want, got in zip(*[session.run(None, feeds) for session in sessions], strict=True):
        np.testing.assert_allclose(got, want, rtol=0, atol=1e-4 * np.abs(want).max())
