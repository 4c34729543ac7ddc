"""Kernel selection, against the way that MindSpore filters and scores kernels."""

import pytest

import passlens

CONV = """
    x = Data() -> <f32[1,32,8,8]>
    w = Const() -> <f32[32,32,1,1]> fill=1
    conv = Conv2D(x, w) -> <f32[1,32,8,8]>
"""


def select(text, precision="allow-fp16"):
    run = passlens.run(passlens.from_text(text), passes="select-kernels", precision=precision)
    trace = run.finish()
    assert trace.summary.error is None
    return run.graph, trace


def kernel(graph, name):
    return [str(port.physical) for port in graph[name].ports]


@pytest.mark.parametrize(
    ("precision", "conv", "relu", "warnings"),
    [
        ("keep", "NCHW f32", "NCHW f32", ["no-kernel"]),
        ("allow-fp16", "NC1HWC0 f16", "NC1HWC0 f32", []),
        ("force-fp16", "NC1HWC0 f16", "NC1HWC0 f16", []),
    ],
)
def test_precision_modes(precision, conv, relu, warnings):
    graph, trace = select(CONV + "relu = Relu(conv) -> <f32[1,32,8,8]>", precision)
    assert (kernel(graph, "conv")[-1], kernel(graph, "relu")[-1]) == (conv, relu)
    assert [warning.code for warning in trace.summary.warnings] == warnings


def test_float16_is_raised_and_int64_reduced():
    graph, _ = select("""
        x = Data() -> <f16[1,3,4,4]>
        big = ResizeBilinear(x) -> <f16[1,3,8,8]>
        n = Data() -> <i64[4]>
        less = Sub(n, n) -> <i64[4]>
    """)
    assert kernel(graph, "big") == ["NC1HWC0 f16", "NC1HWC0 f32"]
    assert kernel(graph, "less") == ["ND i32"] * 3


def test_the_step_records_the_losers_and_the_deciding_counter():
    _, trace = select(
        CONV
        + """
        v = Const() -> <f32[32]> fill=1
        bn = BatchNorm(conv, v, v, v, v) -> <f32[1,32,8,8]>
    """
    )
    facts = trace.steps[-1].reason.facts
    # conv is a feature map (10) in f16 NC1HWC0; the four weights (1 each) are f32 and plain.
    assert [(each["outputs"], each["scores"], each["chosen"]) for each in facts["candidates"]] == [
        (["NCHW f32"], (4, 4, 0, 14, 1), False),
        (["NC1HWC0 f32"], (4, 10, 15, 0, 1), True),
    ]
    assert facts["decided_by"] == "input format"
    assert facts["evidence"] == "declared"


def test_a_constant_takes_format_and_dtype_but_a_parameter_keeps_its_dtype():
    assert kernel(select(CONV)[0], "w") == ["FRACTAL_Z f16"]
    assert kernel(select(CONV.replace("fill=1", "kind=parameter"))[0], "w") == ["FRACTAL_Z f32"]
    assert select(CONV)[0]["x"].outputs[0].device is None


def test_only_the_first_reader_lays_out_a_weight():
    graph, _ = select(CONV + "again = Softmax(w) -> <f32[32,32,1,1]>")
    assert kernel(graph, "w") == ["FRACTAL_Z f16"]


def test_a_weight_and_its_cast_take_the_format_of_the_op():
    graph, _ = select("""
        x = Data() -> <f16[1,8,8,8]>
        w = Const() -> <f32[8,1,3,3]> kind=parameter
        half = Cast(w) -> <f16[8,1,3,3]>
        conv = Conv2D(x, half) {groups=8} -> <f16[1,8,6,6]>
    """)
    assert kernel(graph, "w") + kernel(graph, "half") == [
        "FRACTAL_Z f32",
        "FRACTAL_Z f32",
        "FRACTAL_Z f16",
    ]
    assert graph["w"].outputs[0].device.groups == 8


@pytest.mark.parametrize(
    ("node", "formats"),
    [
        ("Sub(x, x) -> <f32[16,32,16,16]>", "NCHW NC1HWC0 FRACTAL_Z C1HWNCoC0 FRACTAL_NZ"),
        ("Sub(x, one) -> <f32[16,32,16,16]>", "NCHW NC1HWC0 FRACTAL_Z C1HWNCoC0 FRACTAL_NZ"),
        ("Sub(odd, one) -> <f32[2,32,5,5]>", "NCHW NC1HWC0"),
        ("Sub(x, row) -> <f32[16,32,16,16]>", "NCHW NC1HWC0"),
        ("Sub(x, plane) -> <f32[16,32,16,16]>", "NCHW FRACTAL_NZ"),
        ("ReduceSum(x) {axis=[2,3]} -> <f32[16,32,1,1]>", "NCHW NC1HWC0 FRACTAL_Z C1HWNCoC0"),
        ("ReduceSum(x) {axis=[0]} -> <f32[1,32,16,16]>", "NCHW NC1HWC0 FRACTAL_NZ"),
        ("ReduceSum(x) {axis=[-3]} -> <f32[16,16,16]>", "ND FRACTAL_NZ"),
        ("ReduceSum(x) -> <f32[1,1,1,1]>", "NCHW"),
        ("Concat(x, x) -> <f32[16,64,16,16]>", "NCHW NC1HWC0"),
        ("Concat(thin, thin) -> <f32[1,16,4,4]>", "NCHW"),
        ("Concat(thin, thin) -> <f32[1,8,8,4]>", "NCHW NC1HWC0"),
        ("SliceD(x) {offsets=[0,16,0,0]} -> <f32[16,16,16,16]>", "NCHW NC1HWC0"),
        ("SliceD(x) {offsets=[0,8,0,0]} -> <f32[16,16,16,16]>", "NCHW"),
        ("Relu(x) -> <f32[16,32,16,16]>", "NCHW"),
    ],
)
def test_op_patterns(node, formats):
    _, trace = select(f"""
        x = Data() -> <f32[16,32,16,16]>
        odd = Data() -> <f32[2,32,5,5]>
        thin = Data() -> <f32[1,8,4,4]>
        one = Data() -> <f32[1]>
        row = Data() -> <f32[1,32,1,1]>
        plane = Data() -> <f32[16,16]>
        op = {node}
    """)
    offered = trace.steps[-1].reason.facts["candidates"]
    assert [each["outputs"][0].split()[0] for each in offered] == formats.split()


def test_a_one_dimensional_convolution_keeps_its_channels_second():
    graph, _ = select("""
        x = Data() -> <f16[2,20,50]>
        w = Const() -> <f16[8,20,3]> fill=1
        conv = Conv(x, w) -> <f16[2,8,48]>
    """)
    assert graph["conv"].inputs[0].port.physical.shape == (2, 2, 50, 1, 16)


def test_an_unknown_op_is_guessed_at_once():
    graph, trace = select(CONV + "a = Mystery(conv) -> <f32[4]>\nb = Mystery(a) -> <f32[4]>")
    assert kernel(graph, "a") == ["NCHW f32", "ND f32"]
    [warning] = trace.summary.warnings
    assert "Mystery" in warning.message


def test_a_missing_row_is_not_stated_as_a_fact_about_the_chip():
    _, trace = select("x = Data() -> <f32[4]>\ny = Mystery(x) -> <f32[4]>", "keep")
    [warning] = trace.summary.warnings
    assert warning.message.startswith("PassLens has no row for Mystery on ascend910")
