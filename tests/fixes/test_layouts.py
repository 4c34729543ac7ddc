"""The fixes that move a region to another layout."""

import numpy as np
import pytest

from tests.fixes.models import OPSETS, Model


@pytest.mark.parametrize("opset", OPSETS)
def test_a_1d_chain_has_one_unsqueeze_and_one_squeeze(tmp_path, opset):
    model = Model(opset, batch=True)
    x, shared = model.input(2, 8, 40), model.weight(8, 8, 3)
    y = model.Relu(model.Conv(x, shared, pads=[2, 0]))
    y = model.BatchNormalization(y, *[model.random(8, low=0.5) for _ in range(4)])
    y = model.Add(model.Conv(y, model.Identity(shared), pads=[2, 2], dilations=[2]), x)
    y = model.Mul(model.Mul(y, model.random(8, 1)), model.random(40))
    y = model.listed("Pad", y, 11, pads=[0, 0, 1, 0, 0, 2])
    y = model.MaxPool(y, kernel_shape=[3], strides=[2])
    y = model.Concat(*model.split(y, 9, 12, axis=2)[::-1], axis=2)
    y = model.Sub(y, model.mean(y, [-1]))
    y = model.InstanceNormalization(y, model.random(8), model.random(8))
    y = model.conv(y, 8, 4, (3,), "ConvTranspose", strides=[2], output_padding=[1], group=2)
    fixed = model.fixed(tmp_path, "lift-conv1d", y)
    assert [op for op in fixed.ops if "queeze" in op] == ["Unsqueeze", "Squeeze"]
    assert len(fixed.steps) == 1


def test_a_1d_tensor_that_is_also_read_outside_keeps_its_shape(tmp_path):
    model = Model()
    inner = model.Relu(model.conv(model.input(1, 4, 9), 4, 4, (3,)))
    detour = model.MatMul(inner, model.random(9, 9))
    y = model.Conv(model.Add(inner, detour), model.Tanh(model.input(2, 4, 3)))
    fixed = model.fixed(tmp_path, "lift-conv1d", y, inner)
    assert fixed.ops.count("Squeeze") == 2


def test_a_1d_filter_may_come_from_the_chain_itself(tmp_path):
    model = Model()
    image, template = (model.conv(model.input(1, 4, size), 4, 4, (3,)) for size in (9, 3))
    ops = model.fixed(tmp_path, "lift-conv1d", model.Conv(image, template)).ops
    assert ops.count("Squeeze") == 1


def test_a_lone_1d_convolution_stays(tmp_path):
    model = Model()
    y = model.Relu(model.conv(model.input(1, 4, 9), 4, 4, (3,)))
    assert "no chain" in model.declined(tmp_path, "lift-conv1d", y)


def test_a_lifted_chain_gains(tmp_path):
    model = Model()
    y = model.input(1, 16, 200)
    for _ in range(3):
        y = model.Add(y, model.Relu(model.conv(y, 16, 16, (3,))))
    assert model.fixed(tmp_path, "lift-conv1d", y).saving() > 0


@pytest.mark.parametrize("opset", OPSETS)
def test_transposes_cancel_across_ops_that_work_in_any_layout(tmp_path, opset):
    model = Model(opset, batch=True)
    a, b = (model.Transpose(model.input(2, 3, 4, 5), perm=[0, 2, 3, 1]) for _ in range(2))
    y = model.Mul(model.Add(model.Relu(a), model.random(3)), model.Add(b, model.random(4, 5, 3)))
    y = model.Concat(y, model.Sub(y, model.mean(y, [1, 3])), axis=3)
    y = model.listed("Pad", y, 11, pads=[0, 1, 2, 3, 0, 4, 5, 6])
    y = model.Softmax(y) if opset >= 13 else y
    fixed = model.fixed(tmp_path, "sink-transposes", model.Transpose(y, perm=[0, 3, 1, 2]))
    assert "Transpose" not in fixed.ops


@pytest.mark.parametrize(("perm", "left"), [([2, 0, 1], 0), ([0, 2, 1], 1), (None, 1)])
def test_neighbouring_transposes_merge(tmp_path, perm, left):
    model = Model()
    y = model.Transpose(model.Transpose(model.input(3, 3, 3), perm=[1, 2, 0]), perm=perm)
    assert model.fixed(tmp_path, "sink-transposes", y).ops.count("Transpose") == left


def test_a_transposed_tensor_that_is_an_output_keeps_one_transpose(tmp_path):
    model = Model()
    inner = model.Relu(model.Transpose(model.input(2, 3, 4), perm=[1, 2, 0]))
    y = model.Transpose(model.Tanh(inner), perm=[2, 0, 1])
    assert model.fixed(tmp_path, "sink-transposes", y, inner).ops.count("Transpose") == 1


def test_a_transpose_does_not_sink_through_an_old_softmax(tmp_path):
    model = Model(11)
    y = model.Softmax(model.Relu(model.Transpose(model.input(2, 3, 4), perm=[1, 2, 0])), axis=1)
    y = model.Transpose(y, perm=[2, 0, 1])
    assert "would need 1 Transpose" in model.declined(tmp_path, "sink-transposes", y)


def test_cancelled_transposes_gain(tmp_path):
    model = Model()
    y = model.Transpose(model.conv(model.input(1, 16, 8, 8), 16, 16), perm=[0, 2, 3, 1])
    y = model.Transpose(model.Relu(model.Mul(y, model.random(16))), perm=[0, 3, 1, 2])
    assert model.fixed(tmp_path, "sink-transposes", model.conv(y, 16, 16)).saving() > 0


def convnext(model, has_norm=False):
    x = model.conv(model.input(2, 16, 6, 7), 16, 16)
    y = model.Transpose(model.conv(x, 16, 16, group=16), perm=[0, 2, 3, 1])
    y = model.LayerNormalization(y, model.random(16)) if has_norm else y
    y = model.Add(model.random(64), model.MatMul(y, model.random(16, 64)))
    if model.opset >= 20:
        y = model.Gelu(y)
    else:
        y = model.Mul(model.Mul(y, model.Add(model.Erf(model.Div(y, 2**0.5)), 1)), 0.5)
    y = model.Add(model.MatMul(y, model.random(64, 16)), model.random(16))
    y = model.Transpose(model.Mul(y, model.random(16)), perm=[0, 3, 1, 2])
    return model.conv(model.Add(x, y), 16, 16)


def squeeze_and_excite(model, widen):
    x = model.conv(model.input(2, 32, 6, 7), 32, 32)
    y = model.Flatten(model.GlobalAveragePool(x))
    y = model.Gemm(y, model.random(8, 32), model.random(8), transB=1, alpha=0.5, beta=2.0)
    y = model.Sigmoid(model.Gemm(model.Relu(y), model.random(8, 32), model.random(1, 32)))
    return model.conv(model.Mul(x, widen(y)), 32, 16)


@pytest.mark.parametrize("opset", OPSETS)
def test_convnexts_products_become_convolutions(tmp_path, opset):
    model = Model(opset, batch=True)
    ops = model.fixed(tmp_path, "linear-as-conv", convnext(model)).ops
    assert not {"MatMul", "Transpose"} & set(ops)


def test_a_layer_norm_stays_channels_last(tmp_path):
    model = Model(17)
    ops = model.fixed(tmp_path, "linear-as-conv", convnext(model, True), "Add0_out").ops
    assert "MatMul" not in ops
    assert ops[2:5] == ["Transpose", "LayerNormalization", "Transpose"]


@pytest.mark.parametrize("by_reshape", [True, False])
@pytest.mark.parametrize("opset", OPSETS)
def test_squeeze_and_excite_loses_its_gemms(tmp_path, opset, by_reshape):
    model = Model(opset, batch=True)

    def widen(y):
        if by_reshape:
            return model.reshape(y, -1, 32, 1, 1)
        return model.listed("Unsqueeze", model.listed("Unsqueeze", y, 13, axes=[2]), 13, axes=[3])

    ops = model.fixed(tmp_path, "linear-as-conv", squeeze_and_excite(model, widen)).ops
    assert ops == ["Conv", "GlobalAveragePool", "Conv", "Relu", "Conv", "Sigmoid", "Mul", "Conv"]


def test_a_reshape_to_a_computed_shape_goes_with_its_arithmetic(tmp_path):
    model = Model(17, batch=True)

    def widen(y):
        return model.Reshape(y, model.Concat(model.Shape(y), np.array([1, 1]), axis=0))

    ops = model.fixed(tmp_path, "linear-as-conv", squeeze_and_excite(model, widen)).ops
    assert not {"Gemm", "Shape", "Squeeze"} & set(ops)


def test_a_classifier_and_a_product_over_the_width_stay(tmp_path):
    model = Model()
    x = model.conv(model.input(1, 4, 5, 6), 4, 4)
    classes = model.Gemm(model.Flatten(model.GlobalAveragePool(x)), model.random(4, 3))
    text = model.declined(tmp_path, "linear-as-conv", classes, model.MatMul(x, model.random(6, 6)))
    assert text.count("stays a product") == 2


def test_convolutions_in_place_of_products_gain(tmp_path):
    model = Model()
    assert model.fixed(tmp_path, "linear-as-conv", convnext(model)).saving() > 0
    model = Model()
    y = squeeze_and_excite(model, lambda y: model.Reshape(y, np.array([2, 32, 1, 1])))
    assert model.fixed(tmp_path, "linear-as-conv", y).saving() > 0
