"""Whatever the search keeps of a seeded random model, the results stay, and the figures hold."""

import onnx
import pytest

import passlens
from tests.fixes.test_random import SIDE, RandomModel
from tests.fixing.models import assert_same_outputs, explained


@pytest.mark.slow
def test_random_models(tmp_path):
    kept = set()
    for seed in range(8):
        made = RandomModel(seed)
        model = made.model.proto(made.model.nodes, made.model.weights, made.outputs)
        model.graph.input[0].type.tensor_type.shape.dim[0].dim_param = "batch"
        model = onnx.shape_inference.infer_shapes(model, strict_mode=True)
        shapes = {model.graph.input[0].name: (8, 4, *[SIDE] * made.spatial)}
        chip = ("ascend310b", "ascend310p", "ascend910b")[seed % 3]
        report = passlens.fix(model, tmp_path, target=chip, shapes=shapes)
        assert_same_outputs(model, tmp_path, batch=3)
        assert explained(tmp_path, report).runtime_bytes == report.runtime_bytes_after
        saved = report.runtime_bytes_before - report.runtime_bytes_after
        assert sum(fix.saving for fix in report.fixes) == saved, seed
        kept |= {fix.code for fix in report.fixes}
    assert len(kept) >= 4
