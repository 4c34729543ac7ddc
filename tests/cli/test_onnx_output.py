import re

import onnx

from tests.cli.command import passlens
from tests.onnx_models import assert_same_outputs, dense


def test_a_late_step_names_the_last_one_that_export_can_write(tmp_path):
    onnx.save(dense(), model := tmp_path / "net.onnx")
    error = passlens("run", model, "-o", out := tmp_path / "out.onnx", status=2).stderr
    assert not out.exists()
    [step] = re.findall(r"`passlens export` with the same options and `--step (\d+)`", error)
    passlens("export", model, "--step", step, "-o", out)
    assert_same_outputs(dense(), out)


def test_convert_says_when_it_leaves_weights_out(tmp_path):
    onnx.save(dense(), model := tmp_path / "net.onnx")
    assert "leaves out the values" in passlens("convert", model, "-o", tmp_path / "a.json").stderr
