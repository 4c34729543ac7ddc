"""The fixes that change weights, Casts and constants."""

import itertools

import numpy as np
import pytest
from onnx import TensorProto, numpy_helper

import passlens
from passlens.analysis.numerics import Baseline, worst_error
from passlens.engine.settings import Settings
from passlens.ops.onnx_types import CODES
from tests.fixes.models import OPSETS, Model

FOLD, CLAMP = "fold-scale-bias", "clamp-to-fp16"
LOWEST = np.finfo("float32").min


def affine(model, x, *shape):
    x = model.Div(model.Sub(x, model.random(*shape)), model.random(*shape, low=0.5))
    return model.Add(model.random(*shape), model.Mul(0.7, x))


@pytest.mark.parametrize("kernel", [(3,), (3, 2)])
@pytest.mark.parametrize("group", [1, 2, 4])
@pytest.mark.parametrize("opset", [9, 18])
def test_scales_and_biases_fold_into_a_conv_from_both_sides(tmp_path, opset, group, kernel):
    model, ones = Model(opset, batch=True), [1] * len(kernel)
    x = affine(model, model.input(2, 4, *[5] * len(kernel)), 4, *ones)
    y = affine(model, model.Conv(x, model.random(8, 4 // group, *kernel), group=group), 1, 8, *ones)
    assert model.fixed(tmp_path, FOLD, y).ops == ["Conv"]


@pytest.mark.parametrize("group", [1, 2])
def test_a_transposed_conv_takes_all_but_a_bias_before_it(tmp_path, group):
    model = Model()
    x = model.Mul(model.Add(model.input(1, 4, 5, 5), 0.5), model.random(4, 1, 1))
    y = affine(model, model.conv(x, 4, 6, op="ConvTranspose", group=group), 6, 1, 1)
    assert model.fixed(tmp_path, FOLD, y).ops == ["Add", "ConvTranspose"]


@pytest.mark.parametrize("transposed", [0, 1])
@pytest.mark.parametrize("opset", OPSETS)
def test_a_gemm_takes_scales_and_biases(tmp_path, opset, transposed):
    model = Model(opset, batch=True)
    x, weights = affine(model, model.input(2, 4), 4), model.random(4, 6)
    attrs = {"alpha": 0.5, "beta": 3.0, "transB": transposed}
    y = model.Gemm(x, weights.T if transposed else weights, model.random(1), **attrs)
    assert model.fixed(tmp_path, FOLD, affine(model, y, 1, 6)).ops == ["Gemm"]


@pytest.mark.parametrize("has_bias", [False, True])
def test_a_matmul_keeps_one_add(tmp_path, has_bias):
    model = Model(batch=True)
    shared = model.weight(4, 6)
    y = model.MatMul(affine(model, model.input(2, 3, 4), 4), shared)
    y = affine(model, y, 6) if has_bias else model.Mul(y, model.random(6))
    fixed = model.fixed(tmp_path, FOLD, y, model.MatMul(model.input(2, 4), shared))
    assert sorted(fixed.ops) == ["Add", "MatMul", "MatMul"]


@pytest.mark.parametrize(
    ("text", "build"),
    [
        ("pads its input", lambda m, x: [m.conv(m.Add(x, 0.5), 4, 4)]),
        ("each channel", lambda m, x: [m.Mul(m.conv(x, 4, 4), m.random(4))]),
        ("each channel", lambda m, x: [m.Mul(m.conv(x, 4, 1), m.random(4, 1, 1))]),
        ("each channel", lambda m, x: [m.Mul(m.conv(x, 4, 4), m.random(1, 1, 4, 1, 1))]),
        ("each channel", lambda m, x: [m.MatMul(m.Mul(x, m.random(4, 1)), m.random(4, 4))]),
        ("other readers", lambda m, x: [y := m.conv(x, 4, 4), m.Mul(y, 2)]),
        ("other readers", lambda m, x: [y := m.Mul(x, 2), m.conv(y, 4, 4)]),
    ],
)
def test_a_fold_that_would_change_a_result_is_declined(tmp_path, text, build):
    model = Model()
    assert text in model.declined(tmp_path, FOLD, *build(model, model.input(1, 4, 4, 4)))


def test_a_long_chain_of_scales_folds_up_to_a_limit(tmp_path):
    model = Model()
    y = model.conv(model.input(1, 2, 3, 3), 2, 2)
    for _ in range(20):
        y = model.Mul(y, 1.01)
    assert model.fixed(tmp_path, FOLD, y).ops == ["Conv", *["Mul"] * 4]


def test_a_folded_scale_gains(tmp_path):
    model = Model()
    y = model.Div(
        model.Relu(model.conv(model.input(1, 16, 8, 8), 16, 24)), model.random(24, 1, 1, low=0.5)
    )
    assert model.fixed(tmp_path, FOLD, model.conv(y, 24, 16)).saving() > 0


@pytest.mark.parametrize("opset", OPSETS)
def test_a_widening_cast_sinks_and_cancels(tmp_path, opset):
    model = Model(opset, "float16", batch=True)
    wide = model.Cast(model.input(2, 3, 4), to=TensorProto.FLOAT)
    y = model.Transpose(model.reshape(wide, 0, 12), perm=[1, 0])
    y = model.Cast(y, to=TensorProto.FLOAT16)
    assert model.fixed(tmp_path, "merge-casts", y, wide).ops.count("Cast") == 1


def test_no_pair_of_casts_changes_a_value(tmp_path):
    dtypes = ["bool", "uint8", "int8", "int32", "int64", "float16", "float32", "float64"]
    model, outputs = Model(), []
    for given in dtypes:
        values = np.array([0, 0.4, 1, 2.5, 100.3, 127, -3.7, 300, 2049, 40_001])
        model.feeds[given] = (values if "float" in given else values.astype(int)).astype(given)
        for middle, last in itertools.product(dtypes, repeat=2):
            if given == "float32" or given < middle or middle == last:
                outputs.append(model.Cast(model.Cast(given, to=CODES[middle]), to=CODES[last]))
    fixed = model.fixed(tmp_path, "merge-casts", *outputs, tolerance=0)
    skipped = {(x.reason.facts["given"], x.reason.facts["middle"]) for x in fixed.steps}
    assert {middle for given, middle in skipped if given == "float32"} == {"float32", "float64"}
    assert {("bool", "int8"), ("float16", "float32"), ("int32", "int64")} < skipped
    assert "from float32 by way of bool" in " ".join(fixed.declines)


def test_merged_casts_gain(tmp_path):
    model = Model()
    model.feeds["ids"] = np.arange(600, dtype="int32").reshape(20, 30)
    y = model.Gather(model.Cast("ids", to=TensorProto.INT64), np.arange(10))
    assert model.fixed(tmp_path, "merge-casts", model.Cast(y, to=TensorProto.INT32)).saving() > 0


def device_error(path):
    """The worst error of the outputs in float16; None if one is not finite."""
    graph = passlens.load(path)
    run = passlens.run(path, target="ascend310p")
    run.finish()
    return worst_error(Baseline(graph, Settings()).compare(run.graph))


def mask(model, keep, how):
    if how == "Mul":
        return model.Mul(model.Sub(1, model.Cast(keep, to=TensorProto.FLOAT)), LOWEST)
    if how == "Where":
        return model.Where(keep, 0, -np.inf)
    if how == "ConstantOfShape":
        fill = numpy_helper.from_array(np.array([-1e9], "float32"))
        return model.Where(keep, 0, model.ConstantOfShape(model.Shape(keep), value=fill))
    return np.triu(np.full((12, 12), LOWEST), 1)


@pytest.mark.parametrize("how", ["Mul", "Where", "ConstantOfShape", "table"])
@pytest.mark.parametrize("opset", [9, 13, 22])
def test_a_mask_is_clamped(tmp_path, opset, how):
    model = Model(opset, batch=True)
    keep = model.Greater(model.input(2, 12, 12), -0.5)
    y = model.Softmax(model.Add(model.input(2, 12, 12), mask(model, keep, how)), axis=2)
    graph = model.fixed(tmp_path, CLAMP, y).model.graph
    fills = [each.t for node in graph.node for each in node.attribute if each.name == "value"]
    assert min(numpy_helper.to_array(x).min() for x in [*graph.initializer, *fills]) == -30_000


def test_a_mask_keeps_its_size_for_a_reader_that_needs_it(tmp_path):
    model = Model()
    x, large = model.input(2, 5), model._tensor(-1e9)
    y = model.Softmax(model.Where(model.Less(x, -0.5), large, x))
    assert len(model.fixed(tmp_path, CLAMP, y, model.Div(x, large), model.Mul(x, large)).steps) == 1


@pytest.mark.parametrize(
    ("text", "build"),
    [
        ("no mask", lambda m, x: m.Add(x, -1e6)),
        ("no mask", lambda m, x: m.Softmax(m.Mul(x, 1e5))),
        ("no mask", lambda m, x: m.Softmax(m.Add(x, m.Mul(m.Where(m.Less(x, 0), -1e5, x), 1e-5)))),
        ("no mask", lambda m, x: m.Cast(m.Equal(m.Max(x, 1e9), 1e9), to=TensorProto.FLOAT)),
        ("does not guard", lambda m, x: m.Sqrt(m.Mul(m.Abs(x), 1e-12))),
        ("does not guard", lambda m, x: m.Div(m.Add(x, 1e-12), 3)),
        ("", lambda m, x: m.Softmax(m.Div(m.Add(x, -1e4), m.Add(m.Abs(x), 1e-5)))),
    ],
)
def test_other_constants_stay(tmp_path, text, build):
    model = Model()
    assert text in model.declined(tmp_path, CLAMP, build(model, model.input(2, 5)))


@pytest.mark.parametrize("opset", OPSETS)
def test_epsilons_are_raised(tmp_path, opset):
    model = Model(opset, batch=True)
    x = model.input(2, 3, 8)
    square = model.mean(model.Mul(x, x), [2])
    floor = model.Clip(square, min=1e-12) if opset < 11 else model.Clip(square, 1e-12)
    outputs = [
        model.Div(x, model.Sqrt(model.Add(square, 1e-12))),
        model.Div(x, model.Expand(floor, model.Shape(x))),
        model.InstanceNormalization(x, model.random(3), model.random(3), epsilon=1e-12),
    ]
    steps = model.fixed(tmp_path, CLAMP, *outputs).steps
    assert [step.reason.code for step in steps] == ["epsilon-raised"] * 3


@pytest.mark.parametrize(
    "build",
    [
        lambda m, x, zero: m.Add(x, m.Mul(zero, LOWEST)),
        lambda m, x, zero: m.Add(x, m.Div(zero, m.Sqrt(m.Add(zero, 1e-12)))),
    ],
)
def test_a_clamped_model_is_finite_in_float16(tmp_path, build):
    model = Model()
    x = model.input(1, 4)
    fixed = model.fixed(tmp_path, CLAMP, build(model, x, model.Sub(x, x)))
    assert device_error(fixed.before) is None
    assert device_error(fixed.after) < 1e-2
