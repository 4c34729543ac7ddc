"""The passes of the `ge` pipeline."""

import numpy as np
import pytest

import passlens
from passlens.targets.loader import nearest_target
from passlens.testing import assert_rewrites

T = "f32[1,32,4,4]"
PLAN = "select-kernels{rules=ge},spread-formats"


def test_a_format_spreads_both_ways_and_stops_with_a_reason():
    before = f"""
        x = Data() -> <{T}>
        up = Relu(x) -> <{T}>
        w = Const() -> <f32[8,32,1,1]> fill=1
        conv = Conv2D(up, w) -> <f32[1,8,4,4]>
        down = Sigmoid(conv) -> <f32[1,8,4,4]>
        join = Concat(down, down) -> <f32[1,16,4,4]>
    """
    after = """
        x = Data()
        up = Relu(x<@ f16 NC1HWC0>)
        w = Const() -> <@ f32 NCHW>
        conv = Conv2D(up, w<@ f16 FRACTAL_Z>)
        down = Sigmoid(conv) -> <@ f16 NC1HWC0>
        join = Concat(down<@ f16 NCHW>, down)
    """
    [decline] = assert_rewrites(before, PLAN, after, precision="force-fp16").declines
    assert decline.node == "join"
    assert "8, 8 channels" in decline.reason.text


@pytest.mark.parametrize(
    ("given", "wanted", "ops"),
    [
        (T, "@ f16 NC1HWC0", "Cast TransData"),
        (f"{T} @ f16 NC1HWC0", "", "TransData Cast"),
        (f"{T} @ f16 NC1HWC0", "@ f16 FRACTAL_NZ", "TransData TransData"),
        (f"{T} @ f16 NC1HWC0", "@ f32 NC1HWC0", "Cast"),
        (f"{T} @ f16 NC1HWC0", "@ i8 NC1HWC0", "Cast TransData TransData"),
        (f"{T} @ NC1HWC0", "f32[1,32,2,8] @ NC1HWC0", "TransData TransData"),
        (T, "NC1HWC0", "TransData"),
        ("f32[4,10]", "@ NC1HWC0", "UnsqueezeV2 TransData"),
        (T, "f32[1,512] @ ND", ""),
        ("f32[32]", "@ NC1HWC0", ""),
    ],
)
def test_conversions_only_where_the_ends_disagree(given, wanted, ops):
    graph = passlens.from_text(f"x = Data() -> <{given}>\nop = Sinh(x<{wanted}>)")
    run = passlens.run(graph, passes="insert-conversions,check-consistency")
    assert run.finish().summary.error is None
    assert [node.op for node in run.graph if node.inserted_by] == ops.split()


def test_equal_readers_share_and_others_share_what_they_can():
    before = f"""
        x = Data() -> <{T}>
        a = Relu(x<@ f16 NC1HWC0>)
        b = Tanh(x<@ f16 NC1HWC0>)
        c = Sinh(x<@ f16>)
    """
    after = """
        x = Data()
        half = Cast(x)
        packed = TransData(half)
        a = Relu(packed)
        b = Tanh(packed)
        c = Sinh(half)
    """
    assert_rewrites(before, "insert-conversions", after)


def test_weights_are_converted_once_but_parameters_are_not():
    before = """
        w = Const() -> <f32[8,8]> fill=2
        p = Const() -> <f32[8,8]> kind=parameter
        a = Add(w<@ f16 FRACTAL_NZ>, p<@ f16>)
        b = Relu(w<@ f16 NC1HWC0>)
    """
    after = """
        w = Const() -> <f32[8,8] @ f16 NC1HWC0> fill=2
        twin = Const() -> <f32[8,8] @ f16 FRACTAL_NZ> fill=2
        p = Const()
        half = Cast(p)
        a = Add(twin, half)
        b = Relu(w)
    """
    trace = assert_rewrites(before, "insert-conversions,fold-weight-conversions", after)
    assert [decline.reason.code for decline in trace.declines] == ["parameter"]


def conv_then_norm(filter_format="NCHW", norm="{epsilon=0.5, is_training=false}"):
    return f"""
        x = Data() -> <f32[1,2,1,1]>
        w = Const() -> <f32{[2, 2, 1, 1] if filter_format == "NCHW" else [1, 1, 2, 2]} {filter_format}> value=[1,2,3,4]
        b = Const() value=[1.0,-1.0]
        conv = Conv2D(x, w, b) -> <f32[1,2,1,1]>
        scale = Const() value=[2.0,3.0]
        offset = Const() value=[0.5,0.25]
        mean = Const() value=[4.0,5.0]
        variance = Const() value=[3.5,8.5]
        bn = BatchNorm(conv, scale, offset, mean, variance) {norm} -> <f32[1,2,1,1]>
        out = NetOutput(bn)
    """


@pytest.mark.parametrize("filter_format", ["NCHW", "HWCN"])
def test_a_folded_batchnorm_computes_the_same(filter_format):
    after = "x = Data()\nnew_w = Const()\nnew_b = Const()\nconv = Conv2D(x, new_w, new_b)\nout = NetOutput(conv)"
    before = conv_then_norm(filter_format).replace("[2.0,3.0]", "[2.0,6.0]")
    graph = assert_rewrites(before, "fold-batchnorm", after).graph_at(1)
    filters, bias = (
        graph.producer(graph["conv"], index).operand.inline_array() for index in (1, 2)
    )
    as_matrix = (
        (lambda w: w.reshape(2, 2)) if filter_format == "NCHW" else (lambda w: w.reshape(2, 2).T)
    )
    x = np.array([0.3, -0.7])
    conv = as_matrix(np.arange(1, 5)) @ x + [1, -1]
    expected = (conv - [4, 5]) / np.sqrt([4, 9]) * [2, 6] + [0.5, 0.25]
    np.testing.assert_allclose(as_matrix(filters) @ x + bias, expected, rtol=1e-6)


@pytest.mark.parametrize(
    ("before", "code"),
    [
        (conv_then_norm(norm="{is_training=true}"), "training"),
        (conv_then_norm() + "other = Relu(conv)", "shared-output"),
        (
            conv_then_norm().replace("value=[4.0,5.0]", "value=[4.0,5.0] kind=parameter"),
            "not-constant",
        ),
        (conv_then_norm().replace("value=[4.0,5.0]", "value=[4.0]"), "not-per-channel"),
    ],
)
def test_a_batchnorm_that_must_stay(before, code):
    assert [each.reason.code for each in assert_rewrites(before, "fold-batchnorm").declines] == [
        code
    ]


def test_reset():
    before = f"""
        x = Data() -> <{T}>
        c = Cast(x) -> <f16[1,32,4,4]> inserted_by=compiler
        t = TransData(c) -> <f16[1,32,4,4] @ NC1HWC0>
        op = Relu(t<{T} @ f16 NC1HWC0>) -> <{T} @ i8 NC1HWC0>
        own = Cast(op) -> <i32[1,32,4,4]>
    """
    after = "x = Data()\nop = Relu(x<f16 @ NCHW>) -> <i8[1,32,4,4] @ NCHW>\nown = Cast(op)"
    assert_rewrites(before, "infer-shapes", after, reset=True)


@pytest.mark.parametrize(
    ("chip", "target"),
    [
        ("Ascend310P3", "ascend310p"),
        ("Ascend910A", "ascend910"),
        ("ascend910b2", "ascend910b"),
        ("Kirin", "ascend910"),
    ],
)
def test_the_nearest_target(chip, target):
    assert nearest_target(chip).name == target
