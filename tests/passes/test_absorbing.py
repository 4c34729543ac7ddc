"""Conversions that a product or a convolution absorbs. Each run is held to the numeric check."""

import pytest

from tests.passes.outcomes import checked_run, codes, ops_between
from tests.passes.test_merging import FROM_INSERTION

NZ = "@ FRACTAL_NZ"


def product(rows=20, dtype="f16", reader="NetOutput(mm)"):
    return f"""
        a = Data() -> <{dtype}[{rows},32]>
        b = Data() -> <{dtype}[32,16]>
        mm = MatMul(a<{NZ}>, b<{NZ}>) -> <{dtype}[{rows},16] {NZ}>
        out = {reader}
    """.replace("NetOutput(mm)", "NetOutput(mm<@ ND>)")


def convolution(dtype, side, reader):
    return f"""
        x = Data() -> <{dtype}[1,16,4,4] @ {side}>
        w = Const() -> <{dtype}[16,16,1,1]> fill=1
        conv = Conv2D(x<@ NC1HWC0>, w<@ FRACTAL_Z>) -> <{dtype}[1,16,4,4] @ {side}>
        {reader}
    """


@pytest.mark.parametrize(
    ("text", "target", "transdata", "decline"),
    [
        (product(), "ascend310b", 0, None),
        (
            product(reader=f"Softmax(mm<{NZ}>) -> <f16[20,16] {NZ}>"),
            "ascend310b",
            2,
            "product-stays-packed",
        ),
        (product(dtype="f32"), "ascend310b", 2, "product-not-fp16"),
        (product() + f"other = Neg(a<{NZ}>) -> <f16[20,32]>", "ascend310b", 1, "chain-branches"),
        (product(), "ascend310p", 3, "static-or-unaligned"),
        (product(rows=-1), "ascend310p", 0, None),
        (product(), "ascend950", 2, "fusion-needs"),
    ],
)
def test_a_product_absorbs_transdata(text, target, transdata, decline):
    run = checked_run(text, FROM_INSERTION, target=target)
    assert run.graph.transdata_count == transdata
    assert decline is None or decline in codes(run.trace.declines)


@pytest.mark.parametrize(
    ("name", "transdata"), [("FIXPIPEFUSIONPASS", 3), ("MatmulTransdataFusionPass", 2)]
)
def test_each_half_has_its_switch(name, transdata):
    off = f"--optimization_switch={name}:off"
    run = checked_run(product(), FROM_INSERTION, target="ascend310b", atc=off)
    assert run.graph.transdata_count == transdata
    assert "fusion-off" in codes(run.trace.declines)


@pytest.mark.parametrize(("origin", "ops"), [("NHWC", ""), ("NCHW", "TransData")])
def test_fixpipe_writes_nhwc_but_not_nchw(origin, ops):
    text = f"""
        x = Data() -> <f16[1,16,16,16] {origin} @ NC1HWC0>
        w = Const() -> <f16[16,16,1,1] NCHW> fill=1
        conv = Conv2D(x<@ NC1HWC0>, w<@ FRACTAL_Z>) -> <f16[1,16,16,16] {origin} @ NC1HWC0>
        out = NetOutput(conv<@ {origin}>)
    """
    run = checked_run(text, FROM_INSERTION, target="ascend310b")
    assert ops_between(run.graph, "conv", "out") == ops


@pytest.mark.parametrize(
    ("activation", "target", "transdata"),
    [("Relu", "ascend910b", 0), ("Sigmoid", "ascend910b", 2), ("Relu", "ascend910", 2)],
)
def test_an_activation_between_fp32_convolutions(activation, target, transdata):
    reader = f"""act = {activation}(conv<@ NCHW>) -> <f32[1,16,4,4]>
        next = Conv2D(act<@ NC1HWC0>, w<@ FRACTAL_Z>) -> <f32[1,16,4,4] @ NC1HWC0>
        out = NetOutput(next<@ NC1HWC0>)"""
    run = checked_run(convolution("f32", "NC1HWC0", reader), FROM_INSERTION, target=target)
    assert run.graph.transdata_count == transdata


WIDENED = """
    a = Data() -> <f16[16,32]>
    b = Data() -> <f16[32,16]>
    op = MatMul(a, b) -> <f16[16,16] @ ND>
    wide = Cast(op) {dst_type=float32} -> <f32[16,16] @ ND>
    out = NetOutput(wide)
"""


@pytest.mark.parametrize(
    ("options", "casts", "code"),
    [
        ({"target": "ascend910b"}, 0, "writes-fp32"),
        ({"target": "ascend310"}, 1, "no-fp32-result"),
        ({"atc": "--optimization_switch=MatmulCastFusionPass:off"}, 1, "fusion-off"),
    ],
)
def test_a_product_absorbs_a_widening_cast_if_it_has_the_row(options, casts, code):
    run = checked_run(WIDENED, "absorb-matmul-cast", **options)
    assert run.graph.cast_count == casts
    assert codes([*run.trace.steps, *run.trace.declines]) == [code]


def test_a_cast_that_the_compiler_inserted_stays():
    text = WIDENED.replace("-> <f32[16,16] @ ND>", "-> <f32[16,16] @ ND> inserted_by=compiler")
    assert checked_run(text, "absorb-matmul-cast", target="ascend910b").graph.cast_count == 1


def test_a_convolution_absorbs_a_widening_cast():
    reader = """wide = Cast(conv<@ NC1HWC0>) {dst_type=float32} -> <f32[1,16,4,4] @ NC1HWC0>
        out = NetOutput(wide<@ NC1HWC0>)"""
    run = checked_run(convolution("f16", "NC1HWC0", reader), FROM_INSERTION, target="ascend910b")
    assert run.graph.cast_count == 0
    assert run.graph["conv"].outputs[0].physical.dtype == "float32"


def test_a_convolution_of_dynamic_shape_keeps_its_cast():
    text = """x = Data() -> <f16[-1,16,4,4]>
    w = Const() -> <f16[16,16,1,1]> fill=0.5
    conv = Conv2D(x, w) -> <f16[-1,16,4,4]>
    wide = Cast(conv) {dst_type=float32} -> <f32[-1,16,4,4]>
    out = NetOutput(wide)"""
    run = checked_run(text, "absorb-conv-cast", target="ascend910b")
    assert run.graph.cast_count == 1
    assert "has a static shape" in run.trace.declines[0].reason.text
