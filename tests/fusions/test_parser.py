"""What the ONNX parser rewrites, and the nodes that do nothing."""

import numpy as np
import pytest

from tests.fusions.models import Model, declines, ops


@pytest.mark.parametrize("opset", [11, 18])
@pytest.mark.parametrize(
    ("op", "attrs", "shape"),
    [
        ("Conv", {"pads": [1, 2], "strides": [2], "dilations": [2]}, (2, 4, 1, 9)),
        ("ConvTranspose", {"strides": [2], "output_padding": [1], "pads": [0, 1]}, (2, 4, 1, 9)),
        ("MaxPool", {"kernel_shape": [3], "pads": [1, 0], "strides": [2]}, (2, 4, 9, 1)),
        ("AveragePool", {"kernel_shape": [2]}, (2, 4, 9, 1)),
    ],
)
def test_a_1d_convolution_has_its_length_as_w_and_a_1d_pool_as_h(tmp_path, op, attrs, shape, opset):
    m = Model(opset)
    weights = [m.random(4, 4, 3)] if "Conv" in op else []
    run = m.fused(tmp_path, getattr(m, op)(m.input(2, 4, 9), *weights, **attrs))
    assert ops(run) == ["Unsqueeze", op, "Squeeze"]
    assert run.graph[f"{op}0"].inputs[0].port.shape == shape


def test_a_1d_filter_that_is_an_input_is_unsqueezed_too(tmp_path):
    m = Model()
    run = m.fused(tmp_path, m.Conv(m.input(1, 4, 9), m.input(2, 4, 3)))
    assert ops(run) == ["Unsqueeze", "Unsqueeze", "Conv", "Squeeze"]


@pytest.mark.parametrize(("opset", "shape"), [(11, (2, 3, 4, 5)), (18, (2, 3, 4))])
def test_global_pooling_is_a_reduction(tmp_path, opset, shape):
    m = Model(opset)
    x = m.input(*shape)
    run = m.fused(tmp_path, m.GlobalAveragePool(x), m.GlobalMaxPool(x))
    assert ops(run) == ["ReduceMean", "ReduceMax"]


@pytest.mark.parametrize(
    ("window", "target", "expected"),
    [
        ([16, 16], "ascend310p", ["Transpose", "MaxPoolV3", "Transpose"]),
        ([15, 17], "ascend310p", ["MaxPool"]),
        ([16, 16], "ascend950", ["MaxPool"]),
    ],
)
def test_a_large_max_pool_runs_in_nhwc(tmp_path, window, target, expected):
    m = Model()
    pool = m.MaxPool(m.input(1, 3, 20, 24), kernel_shape=window, pads=[1, 0, 2, 3], strides=[2, 3])
    assert ops(m.fused(tmp_path, pool, target=target)) == expected


@pytest.mark.parametrize(
    ("shape", "attrs", "expected"),
    [
        ((5,), {}, ["Gemm"]),
        ((3, 5), {}, ["Gemm", "Add"]),
        ((3, 5), {"alpha": 2.0, "beta": 0.5}, ["Gemm", "Muls", "Muls", "Add"]),
    ],
)
def test_gemm_keeps_only_a_plain_bias(tmp_path, shape, attrs, expected):
    m = Model()
    gemm = m.Gemm(m.input(3, 4), m.random(5, 4), m.input(*shape), transB=1, **attrs)
    assert ops(m.fused(tmp_path, gemm)) == expected


def test_nodes_that_do_nothing_are_removed(tmp_path):
    m = Model()
    x = m.Dropout(m.Identity(m.Relu(m.input(2, 2))), 0.5, np.array(False))
    x = m.Cast(m.Transpose(m.Reshape(x, np.array([2, -1])), perm=[0, 1]), to=1)
    assert ops(m.fused(tmp_path, m.Concat(m.Flatten(x), axis=0))) == ["Relu"]


def test_nodes_that_only_seem_to_do_nothing_stay(tmp_path):
    m = Model()
    x = m.input(2, 2)
    run = m.fused(tmp_path, m.Transpose(x), m.Cast(x, to=10), m.Identity(x))
    assert ops(run) == ["Transpose", "Cast", "Identity"]
    assert "Identity0 stays" in declines(run, "remove-no-ops")[0]


def test_a_node_that_nothing_reads_is_left_alone(tmp_path):
    m = Model()
    m.Conv(x := m.input(1, 4, 9), m.random(2, 4, 3))
    assert ops(m.fused(tmp_path, m.Relu(x))) == ["Conv", "Relu"]
