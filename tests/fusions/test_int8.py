"""Models in QDQ form."""

import numpy as np
import pytest

import passlens
from passlens.transforms.ge.fusions import quantization
from tests.fusions.models import BEFORE_JUDGE, Model, declines, ops

SCALE = 0.01


def activation(m, x, point):
    return m.DequantizeLinear(m.QuantizeLinear(x, SCALE, point), SCALE, point)


def weights(m, shape, axis, point=0):
    scales, points = m.random(shape[axis], low=0.5) / 100, np.full(shape[axis], point, "int8")
    numbers = (m.random(*shape) * 100).astype("int8")
    return m.DequantizeLinear(numbers, scales, points, axis=axis), scales


def exactness(run):
    return [step.exactness for step in run.trace.steps if step.reason.code == "int8-planned"]


@pytest.mark.parametrize("point", [np.int8(-7), np.uint8(100)])
def test_a_convolution_runs_in_int8_and_gives_the_same_numbers(tmp_path, point):
    m = Model()
    weight, scales = weights(m, (6, 2, 3, 3), 0)
    bias = m.DequantizeLinear(np.arange(6, dtype="int32") * 500, scales * np.float32(SCALE), axis=0)
    data = activation(m, m.input(1, 4, 5, 6), point)
    run = m.fused(tmp_path, m.Conv(data, weight, bias, group=2, pads=[1, 0, 2, 1], strides=[1, 2]))
    assert ops(run) == ["QuantizeLinear", "Conv2D", "AscendDequant"]
    assert [port.dtype for port in run.graph["Conv0"].ports] == ["int8", "int8", "int32", "int32"]
    assert exactness(run) == ["reassociating"]
    assert [warning.code for warning in run.trace.summary.warnings] == ["assumed-int8"]


def test_a_float_bias_is_rounded_and_the_step_says_so(tmp_path):
    m = Model()
    data = activation(m, m.input(3, 8), np.int8(5))
    gemm = m.Gemm(data, weights(m, (4, 8), 0)[0], m.random(4), transB=1)
    run = m.fused(tmp_path, gemm, tolerance=1e-4)
    assert ops(run) == ["QuantizeLinear", "MatMulV2", "AscendDequant"]
    assert exactness(run) == ["precision-changing"]


def test_a_float_weight_is_quantised_ahead_of_time_and_saturates(tmp_path):
    m = Model()
    weight = activation(m, m.random(8, 20) * 2, np.int8(0))
    run = m.fused(tmp_path, m.MatMul(activation(m, m.input(2, 3, 8), np.int8(0)), weight))
    assert ops(run) == ["QuantizeLinear", "BatchMatMulV2", "AscendDequant"]


@pytest.mark.parametrize(
    ("axis", "point", "why"), [(1, 3, "zero points of 0"), (0, 0, "for each output channel")]
)
def test_weights_with_no_int8_form_become_floats(tmp_path, axis, point, why):
    m = Model()
    data = activation(m, m.input(3, 8), np.int8(0))
    run = m.fused(tmp_path, m.MatMul(data, weights(m, (8, 8), axis, point)[0]))
    assert ops(run) == ["QuantizeLinear", "DequantizeLinear", "MatMul"]
    assert why in declines(run, "plan-int8")[0]


def test_a_rounding_behind_the_convolution_does_not_fail_the_check(tmp_path):
    m = Model()
    data = activation(m, m.input(1, 8, 150, 150), np.int8(3))
    conv = m.Conv(data, weights(m, (32, 8, 3, 3), 0)[0])
    path = m.save(tmp_path, m.QuantizeLinear(conv, 0.0413, np.int8(0)))
    summary = passlens.run(path, passes=BEFORE_JUDGE, check_numerics=True).finish().summary
    assert (summary.error, summary.results["numerics"]["steps"]["within_bound"]) == (None, 1)


def test_a_wrong_zero_point_fails_the_check(tmp_path, monkeypatch):
    m = Model()
    product = m.MatMul(activation(m, m.input(3, 8), np.int8(9)), weights(m, (8, 4), 1)[0])
    path = m.save(tmp_path, m.QuantizeLinear(product, SCALE, np.int8(0)))
    monkeypatch.setattr(quantization, "_zero_point", lambda match, name: 0)
    error = passlens.run(path, passes=BEFORE_JUDGE, check_numerics=True).finish().summary.error
    assert (error.pass_name, error.node) == ("plan-int8", "MatMul0")
