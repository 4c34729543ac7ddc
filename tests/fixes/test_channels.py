"""The fixes that keep a Concat, a Split or a broadcast packed."""

import numpy as np
import onnx
import pytest

import passlens
from tests.fixes.models import OPSETS, Model


def channels_at(fixed, op):
    """The channels of the pieces at the first node with this op."""
    graph = onnx.shape_inference.infer_shapes(fixed.model).graph
    dims = {info.name: info.type.tensor_type.shape.dim for info in graph.value_info}
    node = next(node for node in graph.node if node.op_type == op)
    return [dims[name][1].dim_value for name in (node.input if op == "Concat" else node.output)]


def branches(model):
    x, shared = model.input(2, 5, 6, 6), model.weight(12, 5, 1, 1)
    a = model.Sigmoid(model.Conv(x, shared, model.random(12)))
    b = model.Div(model.conv(x, 5, 20, op="ConvTranspose"), model.random(20, 1, 1, low=0.5))
    y = model.Concat(a, model.Softplus(b), a, model.MaxPool(x, kernel_shape=[1, 1]), axis=1)
    y = model.BatchNormalization(y, *[model.random(49, low=0.5) for _ in range(4)])
    y = model.Mul(model.conv(y, 49, 49, group=49), model.conv(x, 5, 1))
    return model.conv(y, 49, 7), model.Conv(x, shared), model.conv(a, 12, 3, op="ConvTranspose")


@pytest.mark.parametrize("opset", OPSETS)
def test_the_pieces_of_a_concat_are_padded(tmp_path, opset):
    model = Model(opset, batch=True)
    fixed = model.fixed(tmp_path, "pad-channels", *branches(model))
    assert channels_at(fixed, "Concat") == [16, 32, 16, 5]


def c2f(model):
    """YOLOv8's block: a Split, a residual branch, and a Concat of them all."""
    y = model.conv(model.input(1, 16, 8, 8), 16, 24)
    a, b = model.split(model.Mul(y, model.Sigmoid(y)), 12, 12)
    c = model.Add(b, model.conv(b, 12, 12))
    return model.conv(model.Concat(a, b, c, axis=1), 36, 16)


@pytest.mark.parametrize("opset", OPSETS)
def test_one_step_pads_a_split_and_the_concat_behind_it(tmp_path, opset):
    model = Model(opset, batch=True)
    fixed = model.fixed(tmp_path, "pad-channels", c2f(model))
    assert (channels_at(fixed, "Split"), channels_at(fixed, "Concat")) == ([16, 16], [16] * 3)
    assert len(fixed.steps) == 1


def test_padding_passes_a_resize(tmp_path):
    model = Model()
    small = model.conv(model.input(1, 4, 3, 3), 4, 6)
    large = model.Resize(small, "", np.array([1, 1, 2, 2], "float32"), mode="linear")
    y = model.conv(model.Concat(large, model.input(1, 3, 6, 6), axis=1), 9, 4)
    assert channels_at(model.fixed(tmp_path, "pad-channels", y), "Resize") == [16]


@pytest.mark.parametrize(
    ("blocker", "behind"),
    [
        ("NetOutput", lambda model, y: y),
        ("Softmax", lambda model, y: model.conv(model.Softmax(y, axis=1), 8, 2)),
        ("Log", lambda model, y: model.conv(model.Log(model.Abs(y)), 8, 2)),
        ("Div", lambda model, y: model.conv(model.Div(y, y), 8, 2)),
        ("Conv", lambda model, y: model.conv(y, 8, 2, group=2)),
        ("Shape", lambda model, y: model.Shape(y)),
        ("Data", lambda model, y: model.conv(model.Add(y, model.input(1, 8, 4, 4)), 8, 2)),
    ],
)
def test_padding_that_would_show_is_declined(tmp_path, blocker, behind):
    model = Model()
    x = model.input(1, 4, 4, 4)
    y = behind(model, model.Concat(model.conv(x, 4, 3), model.conv(x, 4, 5), axis=1))
    assert f"({blocker}), which cannot" in model.declined(tmp_path, "pad-channels", y)


@pytest.mark.parametrize(
    ("is_padded", "op", "arguments"),
    [
        (True, "Gather", [[0, -1]]),
        (False, "Gather", [[2, -3]]),
        (True, "Slice", [[2], [4]]),
        (False, "Slice", [[0], [2]]),
    ],
)
def test_padding_passes_a_shape_whose_channels_are_not_used(tmp_path, is_padded, op, arguments):
    model = Model(batch=True)
    x = model.input(1, 4, 4, 4)
    y = model.Concat(model.conv(x, 4, 3), x, axis=1)
    dims = getattr(model, op)(model.Shape(y), *map(np.array, arguments))
    assert bool(model.fixed(tmp_path, "pad-channels", model.conv(y, 7, 2), dims).steps) == is_padded


def test_aligned_pieces_and_other_axes_are_no_sites(tmp_path):
    model = Model()
    x = model.input(1, 4, 4, 4)
    y = model.Concat(model.conv(x, 4, 16), model.conv(x, 4, 5), axis=1)
    y = model.conv(model.Concat(y, y, axis=2), 21, 2)
    assert model.declined(tmp_path, "pad-channels", y) == ""


def test_padded_channels_gain(tmp_path):
    model = Model()
    assert model.fixed(tmp_path, "pad-channels", c2f(model)).saving("ascend910") > 0


def test_a_model_fixed_without_its_weights_works_once_they_are_back(tmp_path):
    model = Model()
    y = model.Transpose(model.Add(c2f(model), model.random(16, 1, 1)), perm=[0, 2, 3, 1])
    y = model.Transpose(model.MatMul(y, model.random(16, 8)), perm=[0, 3, 1, 2])
    y = model.conv(model.Add(model.Mul(y, model.random(8, 1, 1)), 0.5), 8, 32, (1, 1), group=2)
    expected = model.fixed(tmp_path, "", y).model
    external = {"save_as_external_data": True, "location": "weights", "size_threshold": 260}
    onnx.save(onnx.load(tmp_path / "before.onnx"), path := tmp_path / "split.onnx", **external)
    (tmp_path / "weights").rename(tmp_path / "away")
    fixes = ["pad-channels", "linear-as-conv", "fold-scale-bias"]
    run = passlens.run(path, passes=["infer-shapes", *fixes])
    assert {step.pass_name for step in run.finish().steps} >= set(fixes)
    passlens.save(run.graph, after := tmp_path / "fixed.onnx")
    (tmp_path / "away").rename(tmp_path / "weights")
    np.testing.assert_allclose(
        model._outputs(onnx.load(after)), model._outputs(expected), atol=1e-4
    )


def between_convolutions(model, op, operand, count=24):
    y = model.Relu(model.conv(model.input(2, 16, 6, 7), 16, count))
    return model.conv(getattr(model, op)(operand, y), count, 16)


@pytest.mark.parametrize("shape", [(24, 1, 1), (6, 7), (1, 1, 6, 7), (1, 1, 1, 1), ()])
@pytest.mark.parametrize("opset", [9, 18])
def test_a_constant_operand_gets_rank_and_channels(tmp_path, opset, shape):
    model = Model(opset, batch=True)
    operand = model.weight(*shape)
    outputs = between_convolutions(model, "Sub", operand), model.Neg(operand)
    fixed = model.fixed(tmp_path, "align-broadcasts", *outputs)
    assert fixed.steps[0].reason.facts["new"] == [1, 24, *(1, 1, *shape)[-2:]]
    assert fixed.ops == ["Conv", "Relu", "Sub", "Conv", "Neg"]


@pytest.mark.parametrize("opset", OPSETS)
def test_a_computed_operand_is_expanded_or_unsqueezed(tmp_path, opset):
    model = Model(opset, batch=True)
    mask = between_convolutions(model, "Mul", model.input(2, 1, 6, 7))
    offset = between_convolutions(model, "Add", model.Tanh(model.random(24, 1, 1)))
    assert {"Expand", "Unsqueeze"} < set(
        model.fixed(tmp_path, "align-broadcasts", mask, offset).ops
    )


def test_operands_that_fit_are_no_sites(tmp_path):
    model = Model()
    cases = [("Sub", model.random(1, 24, 1, 1), 24), ("Sub", 0.5, 32), ("Mul", 0.5, 24)]
    outputs = [between_convolutions(model, *case) for case in cases]
    unpacked = model.Sub(model.input(2, 24, 6, 7), model.random(24, 1, 1))
    assert model.declined(tmp_path, "align-broadcasts", *outputs, unpacked) == ""


def test_a_constant_does_not_grow_without_bound(tmp_path):
    model = Model()
    y = model.Sub(model.conv(model.input(1, 1, 130, 130), 1, 64, (1, 1)), model.random(130, 130))
    assert "would grow to [1,64,130,130]" in model.declined(tmp_path, "align-broadcasts", y)


@pytest.mark.parametrize("shape", [(24, 1, 1), ()])
def test_an_aligned_operand_gains(tmp_path, shape):
    model = Model()
    y = between_convolutions(model, "Sub", model.weight(*shape))
    assert model.fixed(tmp_path, "align-broadcasts", y).saving("ascend910b") > 0
