"""The fusions before the op judge, each against onnxruntime, with near misses that must stay."""

import math

import numpy as np
import onnx
import pytest

import passlens
from tests.fusions.models import BEFORE_JUDGE, Model, declines, ops


def batch_norm(m, x, channels):
    weights = [m.random(channels) for _ in range(3)]
    return m.BatchNormalization(x, *weights, m.random(channels, low=0.2), epsilon=0.01)


def convolution(m, op, group, has_bias):
    weight = m.random(6, 4 // group, 3, 2) if op == "Conv" else m.random(4, 6 // group, 3, 2)
    bias = [m.random(6)] if has_bias else []
    return getattr(m, op)(m.input(1, 4, 5, 7), weight, *bias, group=group)


@pytest.mark.parametrize("op", ["Conv", "ConvTranspose"])
@pytest.mark.parametrize(("group", "has_bias"), [(1, False), (2, True)])
def test_a_convolution_takes_its_bias_batchnorm_and_scale(tmp_path, op, group, has_bias):
    m = Model()
    x = m.Add(m.random(6, 1, 1), convolution(m, op, group, has_bias))
    x = m.Add(m.Mul(batch_norm(m, x, 6), m.random(1, 6, 1, 1)), 0.25)
    run = m.fused(tmp_path, x)
    assert ops(run) == [op]
    assert run.graph[f"{op}0"].original_names == (
        f"{op}0",
        "Add0",
        "BatchNormalization0",
        "Mul0",
        "Add1",
    )


@pytest.mark.parametrize("shape", [(6,), (3, 1), (2, 6, 1, 1), (1, 1, 6, 1, 1)])
def test_a_constant_along_another_axis_stays(tmp_path, shape):
    m = Model()
    run = m.fused(tmp_path, m.Add(convolution(m, "Conv", 1, True), m.random(*shape)))
    assert ops(run) == ["Conv", "Add"]
    assert "has one float for each channel" in declines(run, "fuse-conv-bias")[0]


def test_fusions_into_weights_need_no_values(tmp_path):
    m = Model()
    conv = m.Conv(m.input(1, 4, 5, 5), m.random(80, 4, 1, 1))
    path = m.save(tmp_path, m.Mul(batch_norm(m, conv, 80), m.random(80, 1, 1)))
    onnx.save(onnx.load(path), path, save_as_external_data=True, location="data", size_threshold=0)
    (tmp_path / "data").unlink()
    run = passlens.run(path, passes=BEFORE_JUDGE, check_numerics=True)
    assert (run.finish().summary.status, ops(run)) == ("done", ["Conv"])


@pytest.mark.parametrize("shape", [(2, 3), (2, 3, 4, 4)])
def test_a_lone_batchnorm_is_bninference(tmp_path, shape):
    m = Model(15)
    assert ops(m.fused(tmp_path, batch_norm(m, m.input(*shape), 3))) == ["BNInference"]


SPATIAL = [0, 0, 1, 2, 0, 0, 0, 3]


@pytest.mark.parametrize(
    ("opset", "inputs", "attrs", "fuses"),
    [
        (13, [np.array(SPATIAL)], {}, True),
        (10, [], {"pads": SPATIAL}, True),
        (18, [np.array([2, 1, 3, 0]), 0.0, np.array([-1, 2])], {}, True),
        (13, [np.array(SPATIAL), 1.0], {}, False),
        (10, [], {"pads": SPATIAL, "value": 1.0}, False),
        (13, [np.array(SPATIAL)], {"mode": "reflect"}, False),
        (13, [np.array([1, 0, 1, 1, 0, 0, 1, 1])], {}, False),
        (13, [np.array([0, 0, -1, 0, 0, 0, 0, 0])], {}, False),
    ],
)
def test_only_zeros_around_the_image_become_pads(tmp_path, opset, inputs, attrs, fuses):
    m = Model(opset)
    padded = m.Pad(m.input(1, 2, 5, 6), *inputs, **attrs)
    run = m.fused(tmp_path, m.Conv(padded, m.random(3, 2, 3, 3), pads=[1, 0, 0, 1]))
    assert ops(run) == (["Conv"] if fuses else ["Pad", "Conv"])
    assert len(declines(run, "fuse-pad-conv")) == (not fuses)


def test_a_product_takes_its_transposes_and_its_bias(tmp_path):
    m = Model()
    left, right = (m.Transpose(m.input(2, 4, size), perm=[0, 2, 1]) for size in (3, 4))
    run = m.fused(tmp_path, m.Add(m.random(4), m.MatMul(left, right)))
    assert ops(run) == ["BatchMatMulV2"]
    assert run.graph["MatMul0"].attrs == {"adj_x1": 1, "adj_x2": 1}


def test_so_does_a_gemm(tmp_path):
    m = Model()
    gemm = m.Gemm(m.input(3, 4), m.Transpose(m.input(4, 5)), transB=1, alpha=2.0, beta=3.0)
    assert ops(m.fused(tmp_path, m.Add(gemm, m.random(5)))) == ["Gemm"]


@pytest.mark.parametrize(
    ("build", "why"),
    [
        (lambda m, x: [m.Add(m.MatMul(x, m.random(4, 4)), m.random(4, 1))], "each column"),
        (lambda m, x: [m.Add(m.MatMul(x, m.random(4)), m.random(4))], "rank 2 or more"),
        (lambda m, x: [y := m.MatMul(x, x), m.Add(y, m.random(4))], "NetOutput also needs MatMul0"),
        (lambda m, x: [m.MatMul(x, m.Transpose(x, perm=[2, 1, 0]))], "the last two axes"),
    ],
)
def test_near_misses_of_a_product_stay(tmp_path, build, why):
    m = Model()
    run = m.fused(tmp_path, *build(m, m.input(4, 4, 4)))
    assert "BatchMatMulV2" not in ops(run)
    assert why in run.trace.declines[0].reason.text


def test_a_fusion_is_switched_off_under_the_vendors_name(tmp_path):
    m = Model()
    x = m.Gemm(m.input(3, 4), m.random(4, 5), m.random(5))
    run = m.fused(tmp_path, x, atc="--optimization_switch=MatMulBiasAddFusionPass:off")
    assert ops(run) == ["Gemm", "Add"]
    assert declines(run, "fuse-matmul-bias") == ["MatMulBiasAddFusionPass is switched off."]


def layer_norm(m, x, axes=(-1,), epsilon=1e-5, power=2.0, other_axes=None):
    centered = m.Sub(x, m.mean(x, other_axes or axes))
    return m.Div(centered, m.Sqrt(m.Add(m.mean(m.Pow(centered, power), axes), epsilon)))


@pytest.mark.parametrize("opset", [11, 17, 18])
@pytest.mark.parametrize(
    "build",
    [
        lambda m, x: m.Add(m.Mul(layer_norm(m, x), m.random(80)), m.random(80)),
        lambda m, x: m.Mul(m.random(1, 3, 80), layer_norm(m, x, axes=(1, 2))),
        layer_norm,
    ],
)
def test_layer_norm(tmp_path, opset, build):
    m = Model(opset)
    assert ops(m.fused(tmp_path, build(m, m.input(2, 3, 80)))) == ["LayerNormalization"]


@pytest.mark.parametrize(
    ("change", "why"),
    [
        ({"axes": (1,)}, "ReduceMean1 fails the condition that it averages over the last axes"),
        ({"other_axes": (1, 2)}, "ReduceMean0 fails the condition that it averages over the same"),
        ({"epsilon": 0.5}, "is one number from 0 to 0.1"),
        ({"power": 4.0}, "Pow0 reads w0, which is not known to be the single number 2"),
    ],
)
def test_near_misses_of_layer_norm_stay(tmp_path, change, why):
    m = Model()
    run = m.fused(tmp_path, layer_norm(m, m.input(2, 3, 8), **change))
    assert "LayerNormalization" not in ops(run)
    assert why in declines(run, "fuse-layer-norm")[0]


def test_a_factor_that_is_no_gamma_stays_behind_the_norm(tmp_path):
    m = Model()
    run = m.fused(tmp_path, m.Mul(layer_norm(m, m.input(2, 3, 8)), m.random(3, 1)))
    assert (ops(run), declines(run, "fuse-layer-norm")) == (["LayerNormalization", "Mul"], [])


@pytest.mark.parametrize("opset", [17, 20, 23])
@pytest.mark.parametrize("invert", [lambda m, x: m.Div(1.0, x), lambda m, x: m.Reciprocal(x)])
def test_rms_norm(tmp_path, opset, invert):
    m = Model(opset)
    x = m.input(2, 3, 8)
    inverse = invert(m, m.Sqrt(m.Add(m.mean(m.Pow(x, 2.0), [-1]), 1e-6)))
    assert ops(m.fused(tmp_path, m.Mul(m.random(8), m.Mul(x, inverse)))) == ["RMSNormalization"]


def erf_gate(m, x, root=2.0):
    return m.Add(m.Erf(m.Div(x, math.sqrt(root))), 1.0)


def tanh_gate(m, x, cube):
    return m.Add(1.0, m.Tanh(m.Mul(math.sqrt(2 / math.pi), m.Add(x, m.Mul(0.044715, cube)))))


@pytest.mark.parametrize(("opset", "dtype"), [(13, "float32"), (20, "float32"), (13, "float16")])
@pytest.mark.parametrize(
    ("build", "form"),
    [
        (lambda m, x: m.Mul(m.Mul(x, erf_gate(m, x)), 0.5), "none"),
        (lambda m, x: m.Mul(x, m.Mul(0.5, erf_gate(m, x))), "none"),
        (lambda m, x: m.Mul(0.5, m.Mul(x, tanh_gate(m, x, m.Mul(x, m.Mul(x, x))))), "tanh"),
        (lambda m, x: m.Mul(m.Mul(x, 0.5), tanh_gate(m, x, m.Pow(x, 3.0))), "tanh"),
    ],
)
def test_gelu(tmp_path, opset, dtype, build, form):
    m = Model(opset, dtype)
    tolerance = 2e-3 if dtype == "float16" else 2e-6
    run = m.fused(tmp_path, build(m, m.input(4, 8)), tolerance=tolerance)
    assert [node.attrs for node in run.graph if not node.synthetic] == [{"approximate": form}]


def test_near_misses_of_gelu_stay(tmp_path):
    m = Model()
    x, y = m.input(4, 8), m.input(4, 8)
    outputs = [m.Mul(m.Mul(x, gate), 0.5) for gate in (erf_gate(m, x, 2.01), erf_gate(m, y))]
    run = m.fused(tmp_path, *outputs)
    assert "Gelu" not in ops(run)
    assert [text.split()[0] for text in declines(run, "fuse-gelu")] == ["Div0", "Div1"]


@pytest.mark.parametrize(("target", "division"), [("ascend310", "Muls"), ("ascend950", "Div")])
def test_scalars(tmp_path, target, division):
    m = Model()
    x = m.Div(m.Add(m.Mul(0.3, m.input(2, 3)), [1.5]), 7.0)
    assert ops(m.fused(tmp_path, x, target=target)) == ["Muls", "Adds", division]


def test_what_is_no_scalar_operation_stays(tmp_path):
    m = Model()
    x = m.input(3)
    run = m.fused(tmp_path, m.Div(2.0, x), m.Mul(x, [[2.0]]), m.Add(x, m.random(3)), m.Div(x, 1e-9))
    assert ops(run) == ["Div", "Mul", "Add", "Div"]
    assert declines(run, "fuse-scalar-add") == []
