"""`fix` on real models."""

import csv
from collections import Counter

import onnx
import pytest

import passlens
from benchmarks import fixes
from tests.fixing.models import assert_same_outputs, explained
from tests.shared_files import ROOT, shared

pytestmark = pytest.mark.slow

NAMES = "llama_dy llama_ts lstm_ts mnv3_dy mnv3_qdq mnv3_ts unet_ts vit_dy vit_ts yolo_ts"
CHIP = fixes.CHIPS[0]


def assert_stated(path, report):
    """The manual's row begins with this model and its gain on the first chip."""
    name, gain = fixes.row(path, [report]).split(" | ")[:2]
    assert f"\n{name} | {gain} | " in (ROOT / "docs/accuracy.md").read_text()


@pytest.mark.parametrize("name", NAMES.split())
def test_a_fixed_sample_gives_the_same_outputs(tmp_path, name):
    path = shared(f"samples/onnx/{name}.onnx")
    report = fixes.fixed(path, CHIP, tmp_path)
    assert_same_outputs(onnx.load(path), tmp_path, fixes.shapes_for(passlens.load(path)))
    assert_stated(path, report)
    if name == "yolo_ts":
        assert [fix.code for fix in report.fixes] == ["simplify-box-decoder"]
        assert explained(tmp_path, report).runtime_bytes == report.runtime_bytes_after


def profiled_transdata(path):
    with path.open() as file:
        rows = [row for row in csv.DictReader(file) if row["OP Type"] == "TransData"]
    return Counter((row["Input Formats"], row["Output Shapes"].strip('"')) for row in rows)


def predicted_transdata(model, atc):
    (run := passlens.run(model, atc=atc)).finish()
    sides = [[port.physical for port in node.ports] for node in run.graph if node.op == "TransData"]
    return Counter((have.format, ",".join(map(str, want.shape))) for have, want in sides)


def test_it_predicts_the_transdata_that_a_real_rewrite_lost(tmp_path):
    folder = shared("samples/pairs/yolo11n-pose")
    report = fixes.fixed(model := folder / "model.onnx", CHIP, tmp_path)
    lost = profiled_transdata(folder / "op_summary_baseline.csv")
    lost -= profiled_transdata(folder / "op_summary_dfl_rewritten.csv")
    before = predicted_transdata(model, report.atc_flags)
    after = predicted_transdata(tmp_path / "model.onnx", report.atc_flags)
    assert (before - after, after - before, lost.total()) == (lost, Counter(), 2)
    assert report.error_before is report.error_after is None
    assert "weights are absent" in report.unchecked[0]
    assert report.unchecked[0] in (tmp_path / "report.md").read_text()
    assert_stated(model, report)
    assert f"{report.fixes[0].saved_us:.0f} us" in (ROOT / "docs/accuracy.md").read_text()
