"""Origin formats and heavy-format propagation, against the rules in the vendor's source."""

import random

import pytest

import passlens
from passlens.engine.settings import PRECISIONS, check_precision
from passlens.errors import UsageError
from passlens.targets import load_target
from tests.passes.test_real_models import assert_ends_agree, count_at_run_time, finished
from tests.shared_files import shared

T = "f32[1,16,16,16]"
PLAN = "select-kernels{rules=ge},spread-formats"
START = f"x = Data() -> <{T}>\nw = Const() -> <f32[16,16,1,1]> fill=1\n"
CHIPS = ["ascend310", "ascend310p", "ascend310b", "ascend910", "ascend910b", "ascend950"]


def planned(text, passes=PLAN, **options):
    return finished(passlens.from_text(text), passes=passes, **options)


def formats(run, names):
    return [run.graph[name].outputs[0].physical.format for name in names.split()]


def declines(run):
    return {each.node: each.reason.text for each in run.trace.declines}


def test_a_packed_op_that_is_not_heavy_spreads_nothing():
    run = planned(f"{START}a = Relu(x) -> <{T}>\np = MaxPool(a) -> <{T}>\nb = Relu(p) -> <{T}>")
    assert formats(run, "a p b") == ["NCHW", "NC1HWC0", "NCHW"]


def test_a_packed_op_that_is_not_heavy_passes_a_format_on():
    run = planned(
        f"{START}c = Conv2D(x, w) -> <{T}>\np = MaxPool(c) -> <{T}>\nb = Relu(p) -> <{T}>"
    )
    assert formats(run, "b") == ["NC1HWC0"]


def test_the_earliest_seed_wins_however_near_a_later_one_is():
    run = planned(f"""{START}
        conv = Conv2D(x, w) -> <{T}>
        a = Relu(conv) -> <{T}>
        b = Tanh(a) -> <{T}>
        c = Sigmoid(b) -> <{T}>
        m = Const() -> <f32[16,16]> fill=1
        product = BatchMatMulV2(c, m) -> <{T}>
    """)
    assert formats(run, "a b c product") == ["NC1HWC0"] * 3 + ["FRACTAL_NZ"]


def test_a_graph_input_passes_a_format_to_its_other_readers():
    run = planned(f"{START}conv = Conv2D(x, w) -> <{T}>\nother = Relu(x) -> <{T}>")
    assert formats(run, "x other") == ["NCHW", "NC1HWC0"]


@pytest.mark.parametrize(
    ("third", "format"), [("Tanh", "NC1HWC0"), ("Transpose", "NCHW")], ids=["all", "not all"]
)
def test_a_weight_does_so_only_if_all_its_readers_can_follow(third, format):
    run = planned(f"""{START}
        k = Const() -> <{T}> fill=1
        conv = Conv2D(x, w) -> <{T}>
        sum = Add(conv, k) -> <{T}>
        y = Data() -> <{T}>
        other = Sub(y, k) -> <{T}>
        third = {third}(k) -> <{T}>
    """)
    assert formats(run, "sum other") == ["NC1HWC0", format]
    assert ("third cannot take it" in declines(run).get("k", "")) == (format == "NCHW")


def test_the_best_score_beats_the_first_row(tmp_path):
    (path := tmp_path / "scores.toml").write_text("""
        description = "test"
        based_on = "ascend310"
        [[kernels]]
        ops = ["Relu"]
        pattern = "fixed"
        assumed = ["f16 @ Default | NC1HWC0 -> Default | NC1HWC0 -> FRACTAL_NZ | NC1HWC0"]
    """)
    run = planned(f"{START}conv = Conv2D(x, w) -> <{T}>\nr = Relu(conv) -> <{T}>", target=path)
    assert formats(run, "r") == ["NC1HWC0"]


@pytest.mark.parametrize(
    ("node", "why"),
    [
        ("Relu(conv<f32[1,16,16,16] ND>) -> <f32[1,16,16,16] ND>", "origin format is ND"),
        ("Relu(conv<f32[1,16,16,16] NHWC>) -> <f32[1,16,16,16] NHWC>", "NHWC at this end"),
        ("Cast(conv) -> <i64[1,16,16,16]>", "int64 stays in a plain format"),
    ],
)
def test_a_void_row_stops_the_walk_with_a_reason(node, why):
    run = planned(f"{START}conv = Conv2D(x, w) -> <{T}>\nop = {node}", target="ascend910b")
    assert run.graph["op"].inputs[0].port.is_default
    assert why in declines(run)["op"]


def test_shape_reads_any_format():
    text = f"{START}conv = Conv2D(x, w) -> <{T}>\ndims = Shape(conv) -> <i64[4]>"
    assert planned(text).graph["dims"].inputs[0].port.physical.format == "NC1HWC0"


def test_an_origin_format_reaches_any_rank_but_not_through_a_squeeze():
    text = f"""{START}
        conv = Conv2D(x, w) -> <{T}>
        flat = Reshape(conv) -> <f32[16,256]>
        near = Relu(flat) -> <f32[16,256]>
        wide = Unsqueeze(near) -> <f32[1,16,256]>
        far = Relu(wide) -> <f32[1,16,256]>
    """
    run = planned(text, "infer-origin-formats")
    assert formats(run, "flat near wide far") == ["NCHW", "NCHW", "ND", "ND"]
    assert run.trace.steps[-1].reason.text == "near takes the origin format NCHW from flat."


@pytest.mark.parametrize(("flags", "format"), [("", "NCHW"), ("--input_format=ND", "ND")])
def test_an_onnx_input_takes_the_input_format(flags, format):
    graph = passlens.from_text(f"x = Data() -> <{T}>\nr = Relu(x) -> <{T}>")
    graph.dialect = "onnx"
    run = finished(graph, passes="infer-origin-formats", atc=flags)
    assert formats(run, "x r") == [format] * 2


@pytest.mark.samples
@pytest.mark.parametrize(
    ("model", "options", "transdata", "casts"),
    [
        # Conv, SiLU, Conv in float32: no seed, so there is a pair around each convolution.
        ("cmc", {"target": "ascend910b", "precision": "keep"}, 4, 0),
        ("cmc", {"target": "ascend910b"}, 2, 2),
        ("mm", {"target": "ascend910", "precision": "allow_fp32_to_fp16"}, 2, 2),
        ("mm", {"target": "ascend910", "precision": "allow-fp16"}, 0, 0),
    ],
)
def test_the_counts_that_the_vendors_rules_give(model, options, transdata, casts):
    graph = finished(shared(f"findings/inputs/{model}.onnx"), **options).graph
    assert [count_at_run_time(graph, op) for op in ("TransData", "Cast")] == [transdata, casts]


def test_only_a_float32_cube_op_has_blocks_of_8():
    text = f"{START}conv = Conv2D(x, w) -> <{T}>\npool = MaxPool(conv) -> <{T}>"
    run = planned(text, f"{PLAN},refresh-cube-c0", target="ascend910b", precision="keep")
    assert [run.graph[name].outputs[0].physical.c0 for name in ("conv", "pool")] == [8, 16]
    assert "float32 input and output" in declines(run)["conv"]


def random_network(seed):
    pick, names = random.Random(seed), ["x"]
    lines = [START, "m = Const() -> <f32[16,16]> fill=1", "k = Const() value=0.5"]
    ops = [
        *("Conv2D({a}, w)", "BatchMatMulV2({a}, m)", "Relu({a})", "Log({a})", "Softmax({a})"),
        *("Add({a}, {b})", "Mul({a}, k)", "Identity({a})", "Sigmoid({a})"),
        "MaxPoolV3({a}) {{ksize=[1,1,1,1], strides=[1,1,1,1], pads=[0,0,0,0]}}",
        "TransposeD({a}) {{perm=[0,1,3,2]}}",
    ]
    for index in range(10):
        op = pick.choice(ops).format(a=names[-1], b=pick.choice(names))
        lines.append(f"n{index} = {op} -> <{T}>")
        names.append(f"n{index}")
    return passlens.from_text("\n".join([*lines, f"out = NetOutput({names[-1]})"]))


@pytest.mark.parametrize("chip", CHIPS)
def test_every_chip_and_mode_ends_consistent(chip):
    ran = 0
    for seed, mode in enumerate([*PRECISIONS] * 3):
        try:
            check_precision(mode, load_target(chip))
        except UsageError:
            continue
        graph = finished(random_network(seed), target=chip, precision=mode).graph
        assert_ends_agree(graph)
        assert graph["out"].inputs[0].port.physical.dtype == "float32"
        if mode == "keep":
            assert {port.physical.dtype for node in graph for port in node.ports} <= {"float32"}
        ran += 1
    assert ran >= 18
