"""The `ge` pipeline from file to last graph, against real compiles and the numeric check."""

import pytest

from benchmarks import fidelity
from tests.passes.test_real_models import finished
from tests.shared_files import ROOT, shared

pytestmark = [pytest.mark.samples, pytest.mark.slow]

LLAMA = {"ids": (1, 1), "mask": (1, 128), "pos": (1, 1)}
LLAMA |= dict.fromkeys(["k0", "v0", "k1", "v1"], (1, 2, 127, 64))


def counts(score):
    return score.real, score.predicted, score.matched


def assert_stated(title, results):
    assert "\n".join(fidelity.table(title, results)) in (ROOT / "docs/accuracy.md").read_text()


def test_predictions_from_onnx():
    results = fidelity.from_onnx(shared("samples"))
    lanenet, yolo = results.values()
    assert counts(lanenet) == counts(lanenet.casts) == (3, 3, 3)
    # The profiled model was exported otherwise: one TransData lies on the Softmax's other side.
    assert (counts(yolo), counts(yolo.casts)) == ((16, 16, 15), (1, 1, 1))
    assert [each.tensor for each in yolo.missed] == [each.tensor for each in yolo.extra]
    assert_stated("from ONNX", results)
    readme = " ".join((ROOT / "README.md").read_text().split())
    assert f"F1 of {lanenet.f1:.2f} on LaneNet and {yolo.f1:.2f} on YOLO" in readme


def test_replans():
    results = fidelity.replans(shared("samples"))
    assert {"LaneNet", "similarity"} < results.keys()
    assert fidelity.pooled_f1(list(results.values())) >= 0.97
    assert_stated("in replans", results)


@pytest.mark.parametrize(
    ("model", "options"),
    [
        ("llama_dy", {"target": "ascend310p", "shapes": LLAMA}),
        ("llama_ts", {"target": "ascend310b", "shapes": LLAMA, "precision": "mixed_float16"}),
        ("lstm_ts", {"target": "ascend310p", "shapes": {"x": (1, 20, 80)}}),
        (
            "unet_ts",
            {"target": "ascend910b", "shapes": {"x": (1, 4, 16, 16)}, "precision": "origin"},
        ),
    ],
)
def test_the_numeric_check_passes(model, options):
    run = finished(shared(f"samples/onnx/{model}.onnx"), check_numerics=True, **options)
    steps = run.trace.summary.results["numerics"]["steps"]
    assert steps["failed"] == 0
    assert steps["identical"] > 10 * steps["unchecked"]
