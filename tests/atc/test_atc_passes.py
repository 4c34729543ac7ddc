"""What atc's flags do to a whole run."""

import pytest

import passlens
from tests.atc.models import CONV, PADDED_CONV

AIPP = "aipp_op { aipp_mode: static input_format: %s }"


def planned(flags="", text=None, **options):
    atc, files = f"--soc_version=Ascend310B4 {flags}", {"f": text} if text else None
    run = passlens.run(passlens.from_text(CONV), atc=atc, atc_files=files, **options)
    run.finish()
    return run


def conversions(flags="", text=None):
    """The run-time conversions before the convolution, and those after it."""
    run = planned(flags, text, verify_each=True)
    assert run.trace.summary.error is None
    node, path = run.graph["out"], []
    while node := run.graph.producer(node):
        path.insert(0, node.name if node.name == "conv" else node.op)
    at = path.index("conv")
    return tuple(
        sorted(op for op in part if op in ("Cast", "TransData")) for part in (path[:at], path[at:])
    )


def warnings(run, code):
    return " ".join(each.message for each in run.trace.summary.warnings if each.code == code)


BOTH = ["Cast", "TransData"]


@pytest.mark.parametrize(
    ("flags", "before", "after"),
    [
        ("", BOTH, BOTH),
        ("--input_fp16_nodes=x", ["TransData"], BOTH),
        ("--input_fp16_nodes=x --is_input_adjust_hw_layout=true", [], BOTH),
        ("--output_type=FP16", BOTH, ["TransData"]),
        ("--out_nodes=scores --output_type=exp:0:FP16", BOTH, ["TransData"]),
        ("--out_nodes=relu:0 --is_output_adjust_hw_layout=true", BOTH, []),
    ],
)
def test_the_caller_takes_over_conversions(flags, before, after):
    assert conversions(flags) == (before, after)


@pytest.mark.parametrize(
    ("flags", "format"), [("", "NC1HWC0"), ("--enable_small_channel=1", "NC1HWC0_C04")]
)
def test_aipp_replaces_the_first_cast_and_transdata(flags, format):
    flags, text = f"--insert_op_conf=f {flags}", AIPP % "RGB888_U8"
    assert conversions(flags, text) == ([], BOTH)
    graph = planned(flags, text).graph
    assert str(graph["x"].outputs[0]) == "NHWC u8 [1,16,16,3]"
    assert str(graph["conv"].inputs[0].port.physical) == f"{format} f16"


def test_aipp_writes_a_plain_format_for_a_chip_whose_convolutions_read_one():
    run = planned("--insert_op_conf=f", AIPP % "RGB888_U8", target="ascend950")
    assert run.graph.producer(run.graph["conv"]).op == "Aipp"


def test_the_image_has_its_own_size_and_must_end_in_the_models():
    source = "XRGB8888_U8 src_image_size_h: 20 src_image_size_w: 30"
    crop = " crop: true crop_size_h: 14 crop_size_w: 16 padding: true top_padding_size: 2"
    run = planned("--insert_op_conf=f --input_shape=x:2,3,16,16", AIPP % (source + crop))
    assert run.graph["x"].outputs[0].shape == (2, 20, 30, 4)
    assert not warnings(run, "no-effect")
    error = planned("--insert_op_conf=f", AIPP % source).trace.summary.error
    assert error.node == "x" and "f: line 1: AIPP makes an image 20 high" in error.message


def test_out_nodes_removes_what_is_not_needed():
    graph = planned("--out_nodes=conv:0;relu:0").graph
    assert "exp" not in graph and len(graph["out"].inputs) == 2


@pytest.mark.parametrize(
    ("flags", "unchecked"),
    [
        ("--insert_op_conf=f --enable_small_channel=1", 1),
        ("--out_nodes=conv:0 --is_output_adjust_hw_layout=true", 1),
        ("--input_fp16_nodes=x --is_input_adjust_hw_layout=true --enable_small_channel=1", 0),
    ],
)
def test_the_numeric_check_follows_to_the_outputs_and_says_what_it_left_out(flags, unchecked):
    run = planned(flags, AIPP % "YUV420SP_U8", check_numerics=True)
    report = run.trace.summary.results["numerics"]
    assert run.trace.summary.error is None and len(report["unchecked"]) == unchecked
    [output] = report["outputs"]
    assert 0 < output["error"] < 0.01


@pytest.mark.parametrize(
    ("flags", "text"),
    [
        ("--keep_dtype=f", "exp"),
        ("--keep_dtype=f", "OpType::Exp"),
        ("--customize_dtypes=f", "exp::InputDtype:float32,OutputDtype:float32"),
        (
            "--precision_mode=allow_mix_precision --modify_mixlist=f",
            '{"black-list": {"to-add": ["Exp"]}}',
        ),
    ],
)
def test_a_file_keeps_a_node_in_fp32(flags, text):
    plain, run = planned(flags.rpartition("--")[0]), planned(flags, text)
    dtypes = [each.graph["exp"].outputs[0].physical.dtype for each in (plain, run)]
    assert dtypes == ["float16", "float32"] and not warnings(run, "atc-name")


def test_what_the_plan_leaves_out_is_said():
    flags = "--log=info --sparsity=1 --input_shape=x:-1,3,16,16 --dynamic_batch_size=1,4"
    run = planned(f"{flags} --keep_dtype=f", "relu\nrelu_7\nOpType::Conv")
    assert "--sparsity" in warnings(run, "atc-flag") and "--log" not in warnings(run, "atc-flag")
    assert "only gear 4" in warnings(run, "atc-gear")
    assert ": relu_7, OpType::Conv (the compiler's type is Conv2D)." in warnings(run, "atc-name")
    assert "No pass" in warnings(planned("--output_type=FP16", pipeline="mindspore"), "atc-flag")


def test_a_switch_turns_a_fusion_off_and_a_misspelt_one_is_said():
    graph = passlens.from_text(PADDED_CONV)
    runs = [
        passlens.run(graph, atc=flags)
        for flags in (
            "--optimization_switch=PadConv2dFusionPass:off",
            "--oo_level=O1",
            "--optimization_switch=PadConv2DFusionPass:off",
        )
    ]
    assert [run.finish().summary.status for run in runs] == ["done"] * 3
    assert ["pad" in run.graph for run in runs] == [True, True, False]
    assert not warnings(runs[0], "atc-name")
    assert "(did you mean PadConv2dFusionPass?)" in warnings(runs[2], "atc-name")
