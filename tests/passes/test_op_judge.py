"""The op judge, against the rules that the vendor's source states for each precision mode."""

import json

import pytest

import passlens
from passlens.engine.settings import parse_precision
from passlens.errors import UsageError

T = "f32[1,16,8,8]"
NET = f"""
    x = Data() -> <{T}>
    w = Const() -> <f32[16,16,1,1]> fill=1
    first = Relu(x) -> <{T}>
    conv = Conv2D(first, w) -> <{T}>
    after = Relu(conv) -> <{T}>
    log = Log(after) -> <{T}>
    last = Relu(log) -> <{T}>
"""
PRODUCT = """
    a = Data() -> <f32[32,64]>
    b = Const() -> <f32[64,48]> fill=1
    product = MatMulV2(a, b) -> <f32[32,48]>
"""


def judged(text, passes="select-kernels{rules=ge}", **options):
    options.setdefault("target", "ascend910b")
    run = passlens.run(passlens.from_text(text), passes=passes, **options)
    assert run.finish().summary.error is None
    return run


def dtypes(run, names="first conv after log last"):
    return " ".join(str(run.graph[name].outputs[0].physical).split()[1] for name in names.split())


def sides(run, name):
    return [str(port.physical) for port in run.graph[name].ports]


def step_of(run, name):
    return next(step for step in run.trace.steps if step.node == name)


@pytest.mark.parametrize(
    ("spellings", "expected"),
    [
        ("force-fp16 force_fp16 fp16 FP16", "f16 f16 f16 f16 f16"),
        ("keep must_keep_origin_dtype origin", "f32 f32 f32 f32 f32"),
        ("allow-fp16", "f32 f32 f32 f32 f32"),
        ("allow_fp32_to_fp16", "f32 f16 f32 f32 f32"),
        ("allow_fp32_to_bf16", "f32 f32 f32 f32 f32"),
        ("force_fp32 cube_fp16in_fp32out", "f32 f32 f32 f32 f32"),
        # Conv2D is white, Log is black, and Relu follows its producer.
        ("allow_mix_precision allow_mix_precision_fp16 mixed_float16", "f32 f16 f16 f32 f32"),
        ("allow_mix_precision_bf16 mixed_bfloat16", "f32 bf16 bf16 f32 f32"),
    ],
)
def test_each_mode_under_all_its_names(spellings, expected):
    [mode] = set(map(parse_precision, spellings.split()))
    assert dtypes(judged(NET, precision=mode)) == expected


def test_a_cube_op_reads_float16_and_writes_float32():
    run = judged(PRODUCT, precision="cube_fp16in_fp32out")
    assert sides(run, "product") == ["ND f16", "ND f16", "ND f32"]


@pytest.mark.parametrize("mode", ["cube_hif8", "mixed_hif8"])
def test_only_the_cube_ops_of_a_950_take_hifloat8(mode):
    run = judged(PRODUCT + "log = Log(product) -> <f32[32,48]>", precision=mode, target="ascend950")
    assert run.graph["product"].inputs[0].port.physical.dtype == "hifloat8"
    assert dtypes(run, "log") == "f32"


@pytest.mark.parametrize(
    ("mode", "target"), [("mixed_bfloat16", "Ascend310P3"), ("cube_hif8", "Ascend910B3")]
)
def test_a_mode_that_the_chip_lacks_is_refused(mode, target):
    with pytest.raises(UsageError, match="needs a chip with"):
        judged(NET, precision=mode, target=target)


def test_mindspore_refuses_a_mode_of_atc():
    run = passlens.run(passlens.from_text(NET), pipeline="mindspore", precision="mixed_float16")
    assert "is a mode of atc" in run.finish().summary.error.message


def test_int64_is_never_narrowed():
    run = judged("n = Data() -> <i64[4]>\nlog = Log(n) -> <i64[4]>", precision="force-fp16")
    assert sides(run, "log") == ["ND i64"] * 2
    assert [warning.code for warning in run.trace.summary.warnings] == ["no-kernel"]


def test_a_cast_of_the_model_keeps_its_dtypes():
    run = judged("n = Data() -> <i32[4]>\nc = Cast(n) -> <f32[4]>", precision="force-fp16")
    assert sides(run, "c") == ["ND i32", "ND f32"]


@pytest.mark.parametrize(("mode", "dtype"), [("allow_fp32_to_fp16", "f16"), ("keep", "f32")])
def test_a_reshape_follows_its_producer(mode, dtype):
    run = judged(NET + "flat = Reshape(conv) -> <f32[1,1024]>", precision=mode)
    assert dtypes(run, "flat") == dtype


def test_a_gray_op_looks_through_a_cast_from_float16():
    text = "h = Data() -> <f16[4]>\nc = Cast(h) -> <f32[4]>\nr = Relu(c) -> <f32[4]>"
    assert dtypes(judged(text, precision="mixed_float16"), "c r") == "f32 f16"


@pytest.mark.parametrize(
    ("flags", "file", "expected"),
    [
        ("--keep_dtype=f", "conv", "f16 f32 f16 f16 f16"),
        ("--keep_dtype=f", "OpType::Relu", "f32 f16 f32 f16 f32"),
        (
            "--customize_dtypes=f",
            "OpType::Relu:InputDtype:float32,OutputDtype:float32\n"
            "last::InputDtype:float16,OutputDtype:float16",
            "f32 f16 f32 f16 f16",
        ),
        (
            "--precision_mode=allow_mix_precision --modify_mixlist=f",
            json.dumps({"black-list": {"to-remove": ["Log"]}}),
            "f32 f16 f16 f16 f16",
        ),
        (
            "--precision_mode=allow_mix_precision --modify_mixlist=f",
            json.dumps({"black-list": {"to-add": ["Relu"]}}),
            "f32 f16 f32 f32 f32",
        ),
    ],
)
def test_the_users_files(flags, file, expected):
    assert dtypes(judged(NET, atc=flags, atc_files={"f": file})) == expected


def test_a_pin_beats_the_users_files():
    options = {"atc": "--keep_dtype=f", "atc_files": {"f": "conv"}, "pins": {"conv": ":float16"}}
    assert dtypes(judged(NET, **options), "conv") == "f16"


def test_customized_dtypes_that_no_row_has_fail_the_run():
    files = {"f": "conv::InputDtype:int64,OutputDtype:int64"}
    run = passlens.run(passlens.from_text(NET), atc="--customize_dtypes=f", atc_files=files)
    error = run.finish().summary.error
    assert (error.node, "none of its rows" in error.message) == ("conv", True)


@pytest.mark.parametrize(
    ("channels", "flag", "format"),
    [(3, 1, "NC1HWC0_C04"), (3, 0, "NC1HWC0"), (5, 1, "NC1HWC0")],
)
def test_small_channel(channels, flag, format):
    text = f"""
        x = Data() -> <f32[1,{channels},8,8]>
        w = Const() -> <f32[16,{channels},1,1]> fill=1
        conv = Conv2D(x, w) -> <{T}>
    """
    run = judged(text, atc=f"--enable_small_channel={flag}")
    assert sides(run, "conv")[0] == f"{format} f16"


@pytest.fixture
def both_kinds(tmp_path):
    """A target whose heavy ops list plain rows before packed ones."""
    (path := tmp_path / "both-kinds.toml").write_text("""
        description = "test"
        based_on = "ascend910b"
        [[kernels]]
        ops = ["LRN"]
        heavy = true
        assumed = ["f16 @ Default | NC1HWC0"]
        [[kernels]]
        ops = ["MatMulV2"]
        heavy = true
        assumed = ["f16 @ Default | Default FRACTAL_NZ -> Default | FRACTAL_NZ"]
    """)
    return path


def test_a_heavy_op_prefers_a_packed_row(both_kinds):
    run = judged(f"x = Data() -> <{T}>\nlrn = LRN(x) -> <{T}>", target=both_kinds)
    assert sides(run, "lrn") == ["NC1HWC0 f16"] * 2


@pytest.mark.parametrize(
    ("mode", "formats"), [(0, "FRACTAL_NZ FRACTAL_NZ"), (1, "ND ND"), (2, "ND FRACTAL_NZ")]
)
def test_format_mode(both_kinds, mode, formats):
    run = judged(PRODUCT, f"select-kernels{{rules=ge,format-mode={mode}}}", target=both_kinds)
    assert [side.split()[0] for side in sides(run, "product")[:2]] == formats.split()


def test_an_op_follows_a_packed_graph_input():
    run = judged(NET, pins={"x": "NC1HWC0:float16"})
    assert (sides(run, "first")[0], sides(run, "last")[0]) == ("NC1HWC0 f16", "NCHW f16")


def test_the_step_says_which_filter_removed_which_rows():
    run = judged(NET, precision="force-fp16")
    facts = step_of(run, "first").reason.facts
    by_filter = {(each["port"], each["keeps"]): each["removed"] for each in facts["filters"]}
    assert "i32" in by_filter[None, "dtypes that the mode allows"]
    assert by_filter["input 0", "float16"] == ["f32"]
    assert "NC1HWC0" in by_filter["input 0", "its origin format"]
    assert [row["outputs"] for row in facts["candidates"]] == [["NCHW f16"]]
    assert len(json.dumps(facts)) < 800
    assert (
        step_of(run, "last").reason.facts["filters"]
        is step_of(run, "after").reason.facts["filters"]
    )


def test_explain_names_the_file_that_keeps_an_op_wide():
    text = f"{NET}out = NetOutput(last)"
    options = {"atc": "--keep_dtype=f", "atc_files": {"f": "log"}, "target": "ascend910b"}
    rows = passlens.explain(passlens.run(passlens.from_text(text), **options)).conversions
    causes = [row.cause for row in rows if row.code == "precision-mode"]
    assert len(causes) == 2
    assert all(cause.endswith("but --keep_dtype keeps log in float32.") for cause in causes)
