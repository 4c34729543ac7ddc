"""From atc's flags and files to a run's settings."""

import re

import pytest

import passlens
from passlens.engine.atc_options import PortDtypes
from passlens.errors import UsageError
from passlens.options import apply_what_if, options_of, resolve_settings

GRAPH = passlens.from_text("""
x = Data() -> <f32[-1,3,-1,-1]>
k = Data() -> <f32[?]>
r = Relu(x) -> <f32>
o = NetOutput(r)
""")
STATIC_AIPP = "aipp_op { aipp_mode: static input_format: RGB888_U8 }"


def settings(atc, text=None, **options):
    return resolve_settings(GRAPH, atc=atc, atc_files={"f": text} if text else None, **options)


def test_the_flags_set_chip_precision_and_shapes_unless_an_option_does():
    flags = "--soc_version=Ascend310P3 --precision_mode_v2=origin --input_shape='x:2,3,8,8;k:'"
    found = settings(flags)
    assert (found.target, found.precision) == ("ascend310p", "keep")
    assert found.shapes == {"x": (2, 3, 8, 8), "k": ()}
    found = settings(flags, target="ascend950", precision="allow-fp16", shapes={"k": "4"})
    assert (found.target, found.precision) == ("ascend950", "allow-fp16")
    assert found.shapes == {"x": (2, 3, 8, 8), "k": (4,)}
    assert resolve_settings(GRAPH, **options_of(found)) == found
    assert settings(flags, pipeline="mindspore").precision == "keep"
    assert settings("--soc_version=$CHIP", target="ascend310").target == "ascend310"
    assert settings("--soc_version=Ascend910B").target == "ascend910"


@pytest.mark.parametrize(
    ("flags", "gear", "shapes"),
    [
        ("x:-1,3,8,8;k:-1 --dynamic_batch_size=1,8,4", None, {"x": (8, 3, 8, 8), "k": (8,)}),
        ("x:1,3,-1,-1 --dynamic_image_size=4,9;8,4", None, {"x": (1, 3, 4, 9)}),
        ("x:1,3,-1,-1 --dynamic_image_size=4,9;8,4", "8, 4", {"x": (1, 3, 8, 4)}),
        ("k:-1;x:1,3,-1,8 --dynamic_dims=1,2;3,4;", None, {"k": (3,), "x": (1, 3, 4, 8)}),
    ],
)
def test_one_gear_is_planned(flags, gear, shapes):
    assert settings(f"--input_shape={flags}", gear=gear).shapes == shapes


@pytest.mark.parametrize(
    "flag",
    [
        "--input_shape=x:1~8,3,-1,4",
        "--input_shape_range=x:[1~8,3,-1,4]",
        "--input_shape_range=[1~8,3,-1,4],[2]",
    ],
)
def test_a_range_reaches_the_graph(flag):
    run = passlens.run(GRAPH, atc=flag, passes="infer-shapes")
    run.finish()
    port = run.graph["r"].outputs[0]
    assert (port.shape, port.shape_range) == ((-1, 3, -1, 4), ((1, 8), (3, 3), (0, -1), (4, 4)))


def test_the_files():
    atc = settings("--keep_dtype=f", "\ufeffr\r\n\r\n# why\r\n optype:: Relu \r\n").atc
    assert atc.keep_dtype == ("r", "OpType::Relu")
    text = "a:b::InputDtype:float16,int8,OutputDtype:float32\nOpType::Add:OutputDtype:float32"
    assert settings("--customize_dtypes=f", text).atc.customize_dtypes == {
        "a:b": PortDtypes(("float16", "int8"), ("float32",)),
        "OpType::Add": PortDtypes((), ("float32",)),
    }
    text = '{"black-list": {"to-add": ["Add"], "to-remove": ["Pow"]}}'
    atc = settings("--modify_mixlist=f", text).atc
    assert (atc.mix_lists, atc.mix_list_removals) == ({"Add": "black"}, {"Pow": "black"})


@pytest.mark.parametrize(
    ("flags", "text", "on"),
    [
        ("--fusion_switch_file=f", "A:off\nB : ON", "BCU"),
        ("--fusion_switch_file=f", '{"Switch": {"GraphFusion": {"ALL": "off", "B": "on"}}}', "BU"),
        ("--fusion_switch_file=f", '{"Switch": {"UBFusion": {"ALL": "off"}}}', "ABC"),
        ("--fusion_switch_file=f --optimization_switch=A:on;C:off", "A:off", "ABU"),
        ("--oo_level=O1 --optimization_switch=B:on", None, "B"),
    ],
)
def test_switches(flags, text, on):
    atc = settings(flags, text).atc
    assert "".join(name for name in "ABCU" if atc.is_on(name, is_ub_fusion=name == "U")) == on


@pytest.mark.parametrize(
    ("flags", "text", "message"),
    [
        ("--precision_mode=force_fp16 --precision_mode_v2=fp16", None, "together with"),
        ("--precision_mode=half", None, "--precision_mode: unknown precision"),
        ("--soc_version=Ascend42", None, "--soc_version: unknown target"),
        ("--input_shape=y:1", None, "--input_shape: unknown input 'y'"),
        ("--input_shape=x:$N,3", None, "'$N' is not a size"),
        ("--input_shape=x:8~2", None, "ends below its start"),
        ("--input_shape=x:1;x:2", None, "two shapes"),
        ("--input_shape", None, "--input_shape: cannot read"),
        ("--dynamic_batch_size=1,2 --dynamic_dims=1;2", None, "together with --dynamic_dims"),
        ("--dynamic_batch_size=1,2", None, "needs an --input_shape with -1"),
        ("--input_shape=x:1,-1 --dynamic_batch_size=1,2", None, "-1 as its first dim"),
        ("--input_shape=x:-1,-1 --dynamic_dims=1;2", None, "a gear has 1 sizes"),
        ("--input_shape=x:-1,1~4 --dynamic_dims=1;2", None, "with a range"),
        ("--input_fp16_nodes=r", None, "unknown input 'r'"),
        ("--is_input_adjust_hw_layout=true", None, "--input_fp16_nodes has 0"),
        ("--out_nodes=r:1", None, "r has no output 1"),
        ("--output_type=r:0:FP16", None, "must be in --out_nodes"),
        ("--output_type=FP12", None, "unknown value"),
        ("--keep_dtype=/etc/f.cfg", None, "'f.cfg' was not uploaded"),
        ("--customize_dtypes=f", "\nr::InputDtype:flot", "f: line 2: unknown dtype"),
        ("--modify_mixlist=f", '{\n"black-list": }', "f: line 2: it is not valid JSON"),
        ("--modify_mixlist=f", '{"black-list": ["Add"]}', "the form that atc reads"),
        ("--fusion_switch_file=f", "A:on\nA:off", "f: line 2: A is switched both"),
        ("--insert_op_conf=f --input_fp16_nodes=x", STATIC_AIPP, "f: line 1: the input 'x' is in"),
        ("--insert_op_conf=f", STATIC_AIPP + "\n" + STATIC_AIPP, "line 2: the input 'x' already"),
        ("--insert_op_conf=f", "aipp_op\n{\nrelated_input_rank: 2 }", "line 3: the model has no"),
        ("--insert_op_conf=f", STATIC_AIPP[:-1], "line 1: this aipp_op is not closed"),
    ],
)
def test_a_contradiction_names_its_flag_file_and_line(flags, text, message):
    with pytest.raises(UsageError, match=re.escape(message)):
        settings(flags, text)


def test_a_what_if_replaces_the_flags_and_keeps_what_an_option_set():
    flags = "--soc_version=Ascend310 --precision_mode=force_fp32 --input_shape=x:1,3,8,8"
    first = settings(f"{flags} --keep_dtype=f", "r", target="ascend950", shapes={"k": "2"})
    second = apply_what_if(GRAPH, first, atc="--soc_version=Ascend310 --keep_dtype=f")
    assert (second.target, second.precision) == ("ascend950", "force-fp16")
    assert (second.shapes, second.atc.keep_dtype) == ({"k": (2,)}, ("r",))
    assert apply_what_if(GRAPH, first, atc="--soc_version=Ascend310B4").target == "ascend310b"
    assert apply_what_if(GRAPH, first, atc_files={"f": "x"}).atc.keep_dtype == ("x",)
    assert apply_what_if(GRAPH, first, skip="cse").atc == first.atc


def test_python_reads_files_from_the_working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "cfg").mkdir()
    (tmp_path / "cfg/keep.cfg").write_text("r\r\n", "utf-16")
    atc = passlens.run(GRAPH, atc=["--keep_dtype", "cfg/keep.cfg"]).trace.summary.settings.atc
    assert (atc.words, atc.files) == (("--keep_dtype=keep.cfg",), {"keep.cfg": "r\n"})
    with pytest.raises(UsageError, match="--keep_dtype: there is no file 'keep"):
        passlens.run(GRAPH, atc="--keep_dtype=keep.cfg")
