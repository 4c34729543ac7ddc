import pytest

from tests.fixes.models import OPSETS, Model

FIX = "simplify-box-decoder"


def shares(model, anchors=21):
    """The Softmax over 16 bins, as each opset's exporter writes it."""
    x = model.reshape(model.input(2, 64, anchors), 0, 4, 16, anchors)
    if model.opset >= 13:
        return model.Softmax(model.Transpose(x, perm=[0, 2, 1, 3]), axis=1)
    last = model.Softmax(model.Transpose(x, perm=[0, 3, 1, 2]), axis=3)
    return model.Transpose(last, perm=[0, 3, 2, 1])


@pytest.mark.parametrize("has_bias", [False, True])
@pytest.mark.parametrize("opset", OPSETS)
def test_both_export_forms_lose_their_convolution(tmp_path, opset, has_bias):
    model = Model(opset, batch=True)
    boxes = model.Conv(shares(model), model.random(1, 16, 1, 1), *[model.random(1)] * has_bias)
    fixed = model.fixed(tmp_path, FIX, model.reshape(boxes, 0, 4, -1), boxes)
    assert "Conv" not in fixed.ops
    assert ("Transpose" in fixed.ops) == (opset < 13)


def test_a_transpose_that_is_an_output_stays(tmp_path):
    model = Model()
    boxes = model.Conv(shares(model), model.random(1, 16, 1, 1))
    fixed = model.fixed(tmp_path, FIX, boxes, "Transpose0_out")
    assert "Conv" not in fixed.ops


@pytest.mark.parametrize(
    ("shape", "attrs"),
    [
        ((2, 16, 1, 1), {}),
        ((1, 16, 1, 3), {}),
        ((1, 16, 1, 1), {"strides": [1, 2]}),
        ((1, 16, 1, 1), {"pads": [0, 1, 0, 1]}),
    ],
)
def test_a_real_convolution_stays(tmp_path, shape, attrs):
    model = Model()
    boxes = model.Conv(shares(model), model.random(*shape), **attrs)
    assert "one 1x1 filter" in model.declined(tmp_path, FIX, boxes)


def test_an_old_softmax_over_several_axes_stays(tmp_path):
    model = Model(11)
    boxes = model.Conv(model.Softmax(model.input(1, 16, 4, 5), axis=1), model.random(1, 16, 1, 1))
    assert "along the channels" in model.declined(tmp_path, FIX, boxes)


def test_shares_that_are_an_output_stay(tmp_path):
    model = Model()
    boxes = model.Conv(inner := shares(model), model.random(1, 16, 1, 1))
    assert "NetOutput also needs" in model.declined(tmp_path, FIX, boxes, inner)


@pytest.mark.parametrize("opset", [11, 17])
def test_a_replan_gains(tmp_path, opset):
    model = Model(opset)
    boxes = model.Conv(shares(model, 400), model.random(1, 16, 1, 1))
    assert model.fixed(tmp_path, FIX, boxes).saving("ascend310b") > 0
