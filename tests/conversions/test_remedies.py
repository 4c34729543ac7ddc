"""Groups, remedies as atc flags and fixes, and what holds for every explanation of the samples."""

import re
from functools import cache

import msgspec
import pytest

import passlens
from passlens.conversions.cost import run_time_cost
from passlens.engine.pass_roles import has_role
from passlens.ops import definition_of
from tests.fixes.models import Model
from tests.fixes.test_layouts import convnext
from tests.shared_files import shared

MODELS = """llama_dy llama_ts lstm_ts mnv3_dy mnv3_qdq mnv3_ts unet_ts vit_dy vit_ts
    yolo_ts""".split()  # noqa: SIM905
CHIPS = ("ascend310p", "ascend310b", "ascend910b")
# Each model on one chip in turn, and those that differ most between chips on the next too.
CASES = [(model, CHIPS[at % 3]) for at, model in enumerate(MODELS)]
CASES += [("vit_ts", "ascend310p"), ("lstm_ts", "ascend310p"), ("mnv3_qdq", "ascend310p")]
CHAIN = """
    x = Data() -> <f32[1,16,32,32]>
    w = Const() -> <f32[16,16,1,1]> fill=1
    conv = Conv2D(x, w) -> <f32[1,16,32,32]>
"""


@cache
def explained(model, target):
    run = passlens.run(shared(f"samples/onnx/{model}.onnx"), target=target)
    return run, passlens.explain(run)


def explain_text(text, **options):
    graph = passlens.from_text(text)
    explanation = passlens.explain(passlens.run(graph, **options))
    assert_savings_are_real(graph, explanation, **options)
    return explanation.conversions


def assert_savings_are_real(graph, explanation, **options):
    """Run each what-if from the start, as a user would."""
    rows = {msgspec.json.encode(row.trial): row for row in explanation.conversions if row.trial}
    for row in rows.values():
        run = passlens.run(graph, **options | msgspec.to_builtins(row.trial))
        assert run.finish().summary.error is None
        after = run_time_cost(run.graph)
        assert explanation.runtime_bytes - after.bytes == (row.saving or 0)
        assert row.saving or explanation.dynamic - after.dynamic == row.saved_conversions > 0


def is_on_boundary(graph, row):
    slots = [row.source] if row.code == "entry" else row.readers
    nodes = [graph[slot.rpartition(":")[0]] for slot in slots]
    return any(node.op in ("Data", "NetOutput") and node.owner is None for node in nodes)


def assert_sound(graph, explanation):
    for row in explanation.conversions:
        assert row.code not in ("entry", "exit") or is_on_boundary(graph, row)
        assert not row.needed or (row.code in ("entry", "exit", "model-cast") and not row.means)
        assert graph[row.culprit].constant is None
        assert row.node in explanation.groups[row.group].nodes
        if row.means in ("atc", "fix"):
            assert row.action in row.remedy
            assert not row.trial or not (row.trial.supports or row.trial.pins)
        elif row.runtime and not row.needed:
            assert re.search("No atc flag|too small", row.remedy)
    assert sum(group.count for group in explanation.groups) == len(explanation.conversions)


@pytest.mark.slow
@pytest.mark.parametrize(("model", "target"), CASES)
def test_a_models_causes_are_sound_and_each_saving_is_that_of_a_whole_run(model, target):
    run, explanation = explained(model, target)
    assert_sound(run.graph, explanation)
    for row in explanation.conversions:
        assert bool(row.means) == bool(row.trial) == (row.saved_conversions is not None)
        assert row.saving is None or row.saving >= 1024
    assert_savings_are_real(run.trace.first, explanation, target=target)


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["a3c.om", "autoencoder.om", "resnet50.json", "similarity.om", "sobel.om", "tdnn.json"]
)
def test_a_compiled_models_causes_are_sound(name):
    graph = passlens.load(shared(f"samples/om/{name}"))
    assert_sound(graph, passlens.explain(graph))


@pytest.mark.slow
@pytest.mark.parametrize(("model", "target"), [("vit_ts", "ascend310p"), ("vit_dy", "ascend310b")])
def test_twelve_layers_are_one_group_with_one_what_if(model, target):
    _, explanation = explained(model, target)
    assert len(explanation.groups) < 20 < len(explanation.conversions)
    [group] = [g for g in explanation.groups if "layers.*/layernorm_before/" in g.pattern]
    rows = [row for row in explanation.conversions if row.node in group.nodes]
    assert {row.layer for row in rows} == {f"m/vit/layers.{n}/layernorm_before" for n in range(12)}
    assert all(row.trial == rows[0].trial and row.means == "pretend" for row in rows)
    assert group.bytes == (None if model == "vit_dy" else sum(row.bytes for row in rows))


@pytest.mark.slow
def test_a_fix_is_named_only_at_the_nodes_that_it_rewrites():
    run, explanation = explained("yolo_ts", "ascend310p")
    rows = [row for row in explanation.conversions if row.action == "simplify-box-decoder"]
    assert {row.tensor for row in rows} == {"[1,16,4,2100]", "[1,1,4,2100]"}
    assert rows[0].saving == sum(row.bytes for row in rows)
    assert has_role(rows[0].trial.before["select-outputs"].split(","), "saves-conversions")
    assert all(definition_of(run.graph[row.node]).name == "TransData" for row in rows)


@pytest.mark.slow
def test_explain_names_the_fixes_that_fix_keeps_and_no_others(tmp_path):
    run, explanation = explained("yolo_ts", "ascend310p")
    kept = passlens.fix(run.trace.first, tmp_path, target="ascend310p").fixes
    assert {row.action for row in explanation.conversions if row.means == "fix"} == {
        each.code for each in kept if each.saving > 0
    }
    padded = [row for row in explanation.conversions if row.code == "unaligned-channels"]
    assert padded and all("pad-channels would, but" in row.remedy for row in padded)


def test_a_fix_whose_site_is_a_whole_region_is_a_remedy(tmp_path):
    model = Model()
    path = model.fixed(tmp_path, "linear-as-conv", convnext(model)).before
    rows = passlens.explain(passlens.run(path, target="ascend310p")).conversions
    assert {row.action for row in rows if row.code not in ("entry", "exit")} == {"linear-as-conv"}


def test_llamas_position_ids_are_not_narrowed():
    _, explanation = explained("llama_ts", "ascend310b")
    [row] = [row for row in explanation.conversions if row.change == "int64 > float16"]
    assert row.needed and not row.trial and "float16" not in row.remedy


def test_a_flag_is_added_to_the_users_own():
    text = CHAIN + "y = Data() -> <f32[1,16,32,32]>\nsum = Add(conv, y)\nout = NetOutput(sum)"
    rows = explain_text(text, atc="--soc_version=Ascend310P3 --input_fp16_nodes=y")
    [row] = [row for row in rows if row.change == "float32 > float16"]
    assert row.action == "--input_fp16_nodes='y;x'"
    assert row.trial.atc == ["--soc_version=Ascend310P3", "--input_fp16_nodes=y;x"]


def test_aipp_takes_an_image_out_of_the_float16_inputs():
    text = CHAIN.replace("1,16,32,32]>\n    w", "1,3,32,32]>\n    w").replace("16,16,1", "16,3,1")
    rows = explain_text(text + "out = NetOutput(conv)", atc="--input_fp16_nodes=x")
    [row] = [row for row in rows if row.code == "entry"]
    assert (row.trial.atc, row.needed) == (["--insert_op_conf=aipp.cfg"], False)


def test_only_the_outputs_that_are_computed_in_float16_are_returned_in_it():
    text = CHAIN + "y = Data() -> <f32[64,64]>\nwide = Relu(y)\nout = NetOutput(wide, conv)"
    options = {"atc": "--keep_dtype=k.cfg", "atc_files": {"k.cfg": "wide"}}
    [row] = [row for row in explain_text(text, **options) if row.change == "float16 > float32"]
    assert row.action == "--out_nodes='wide:0;conv:0' --output_type=conv:0:FP16"


def test_an_input_that_is_also_read_in_float32_is_not_narrowed():
    text = CHAIN + "wide = Relu(x)\nout = NetOutput(wide, conv)"
    rows = explain_text(text, precision="allow-fp16")
    [row] = [row for row in rows if row.change == "float32 > float16"]
    assert (row.code, row.means, row.needed) == ("entry", None, False)


def test_narrowing_an_op_that_a_file_keeps_wide_runs_the_numeric_check():
    text = CHAIN + "wide = Relu(conv)\nlast = Conv2D(wide, w)\nout = NetOutput(last)"
    options = {"atc": "--keep_dtype=k.cfg", "atc_files": {"k.cfg": "# mine\nwide\nwidest\n"}}
    rows = [row for row in explain_text(text, **options) if row.code == "precision-mode"]
    assert len(rows) == 2
    assert rows[0].trial.atc_files == {"k.cfg": "# mine\nwidest\n"}
    assert rows[0].trial.check_numerics


def test_a_narrow_op_between_wide_ones_is_kept_wide():
    text = "x = Data() -> <f32[64,64]>\na = Relu(x)\nb = Relu(a)\nc = Relu(b)\nout = NetOutput(c)"
    rows = explain_text(text, atc="--keep_dtype=k.cfg", atc_files={"k.cfg": "a\nc"})
    assert [row.trial.atc_files for row in rows] == [{"k.cfg": "a\nc\nb\n"}] * 2


def test_a_packed_input_is_not_laid_to_the_output():
    text = """
        x = Data() -> <f16[4,64]>
        w = Data() -> <f16[64,64]>
        product = MatMulV2(x, w)
        out = NetOutput(product)
    """
    [row] = explain_text(text, target="ascend910b", pins={"w": "FRACTAL_NZ"})
    assert (row.code, row.culprit, row.needed) == ("no-kernel", "product", False)
    assert row.remedy.startswith("Hand over w in the default format.")


def test_two_inputs_that_one_conversion_could_serve_are_not_needed():
    text = """
        x = Data() -> <f16[1,16,32,32]>
        y = Data() -> <f16[1,16,32,32]>
        w = Const() -> <f16[16,16,1,1]> fill=1
        sum = Add(x, y)
        conv = Conv2D(sum, w)
        out = NetOutput(conv)
    """
    assert [row.needed for row in explain_text(text) if row.code == "entry"] == [False, False]


def test_casts_of_unknown_dtypes_are_not_called_a_round_trip():
    graph = passlens.from_text(
        "x = Data() -> <f32[4]>\nr = Relu(x)\na = Cast(r)\nb = Cast(a)\nout = NetOutput(b)"
    )
    assert [row.code for row in passlens.explain(graph).conversions] == ["model-cast"] * 2
