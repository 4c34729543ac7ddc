"""Choosing a target, and what each chip's table says."""

import pytest

import passlens
from passlens.errors import ReadError, UsageError
from passlens.targets import Slots, load_target
from passlens.targets.loader import nearest_target, parse_target, target_of_chip
from passlens.targets.notation import Group, TargetFile, row_text, write_notation
from tests.shared_files import shared

SOC_VERSIONS = {
    "ascend310": "310",
    "ascend310p": "310P1 310P3 310P5 310P7",
    "ascend310b": "310B1 310B2 310B3 310B4",
    "ascend910": "910A 910ProA 910ProB 910PremiumA",
    "ascend910b": "910B1 910B2 910B2C 910B3 910B4 910B4-1 910_9362 910_9381 910_9392",
    "ascend950": "950PR_9599 950DT_9572 910_9599",
}
GAPS = ("no-kernel", "cannot-compile")
MODELS = """llama_dy llama_ts lstm_ts mnv3_dy mnv3_qdq mnv3_ts unet_ts vit_dy vit_ts yolo_ts"""


def first_dtypes(chip, op):
    return {kernel.dtypes.inputs[0] for kernel in load_target(chip).for_ge.ops[op].kernels}


@pytest.mark.parametrize(("name", "versions"), SOC_VERSIONS.items())
def test_a_soc_version_in_any_letter_case_chooses_its_target(name, versions):
    for version in versions.split():
        for chip in (f"Ascend{version}", f"ASCEND{version.upper()}", f"ascend{version.lower()}"):
            assert load_target(chip).name == nearest_target(chip).name == name


def test_910b_without_a_digit_is_a_target_name_but_an_old_chip():
    assert load_target("Ascend910B").name == "ascend910b"
    assert nearest_target("Ascend910B").name == "ascend910"


def test_an_unknown_chip_is_not_taken_for_a_known_one():
    assert target_of_chip("Ascend910Z") is None
    with pytest.raises(UsageError, match="unknown target"):
        load_target("Ascend910Z")


@pytest.mark.parametrize("chip", ["Kirin9000", "Ascend310B4"])
def test_a_run_warns_of_a_chip_that_has_no_target(chip):
    graph = passlens.from_text("x = Data() -> <f32[4]>\nout = NetOutput(x)")
    graph.attrs = {"soc_version": chip}
    warnings = passlens.run(graph).finish().summary.warnings
    assert [chip in each.message for each in warnings] == [True] * (chip == "Kirin9000")


@pytest.mark.parametrize("chip", SOC_VERSIONS)
def test_rows_need_the_chips_features(chip):
    target, is_recent = load_target(chip).for_ge, chip in ("ascend310b", "ascend910b", "ascend950")
    assert ("float32" in first_dtypes(chip, "Conv2D")) == is_recent
    assert ("bfloat16" in first_dtypes(chip, "Relu")) == is_recent
    assert target.cube_c0("float32") == (8 if is_recent else 16)
    assert target.c0("float32") == (8 if chip == "ascend950" else 16)
    assert ("bfloat16" in first_dtypes(chip, "MaxPoolV3")) == (chip == "ascend950")


@pytest.mark.parametrize("chip", SOC_VERSIONS)
def test_evidence_is_not_copied_from_another_chip(chip):
    ops = load_target(chip).for_ge.ops
    observed = [k for entry in ops.values() for k in entry.kernels if k.evidence == "observed"]
    assert bool(observed) == (chip in ("ascend310", "ascend310b"))
    assert all(chip[6:].upper() in kernel.source for kernel in observed)
    assert any(entry.complete for entry in ops.values()) == (chip == "ascend910b")


def test_a_written_target_reads_back():
    dtypes, layouts = Slots(("float16",), ("float16",)), Slots(("NC1HWC0",), ("NC1HWC0",))
    group = Group(["LayerNorm"], True, source='my "model".om', observed=[row_text(dtypes, layouts)])
    file = TargetFile("Mine", based_on="Ascend910B3", same_chip=True, fusions={"A": False})
    file.kernels = [group]
    target, base = parse_target("mine", write_notation(file)).for_ge, load_target("ascend910b")
    first, *rest = target.ops["LayerNorm"].kernels
    assert first[:4] == (dtypes, layouts, "observed", 'my "model".om')
    assert tuple(rest) == base.for_ge.ops["LayerNorm"].kernels
    assert target.ops["Relu"] == base.for_ge.ops["Relu"]
    assert (target.features, target.fusions) == (base.features, {"A": False})


def test_an_observed_row_must_cite_its_compile():
    with pytest.raises(ReadError, match="must name their source"):
        parse_target("mine", 'description = "x"\n[[kernels]]\nops = ["Relu"]\nobserved = ["f16"]')


@pytest.mark.slow
@pytest.mark.parametrize("model", MODELS.split())
def test_every_sample_runs_on_every_chip_with_a_row_for_each_op(model):
    graph = passlens.load(shared(f"samples/onnx/{model}.onnx"))
    for chip in SOC_VERSIONS:
        summary = passlens.run(graph, target=chip).finish().summary
        assert summary.status == "done", (chip, summary.error)
        assert [w.message for w in summary.warnings if w.code in GAPS] == [], chip
