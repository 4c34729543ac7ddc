"""Ops without a kernel, plans that cannot compile, and the basis of a conversion."""

import pytest
from typer.testing import CliRunner

import passlens
from passlens.analysis.explain import compare
from passlens_server.cli import build_app

CONV = """x = Data() -> <f32[1,16,8,8]>
w = Const() -> <f32[16,16,1,1]> fill=0.1
conv = Conv2D(x, w) -> <f32[1,16,8,8]>
act = Relu(conv) -> <f32[1,16,8,8]>
out = NetOutput(act)
"""
ODD = """x = Data() -> <f64[4]>
a = Sigmoid(x) -> <f64[4]>
b = Sigmoid(a) -> <f64[4]>
c = Mystery(b) -> <f64[4]>
out = NetOutput(c)
"""
POOL = """x = Data() -> <f16[1,16,8,8]>
pool = MaxPoolV3(x) {ksize=[1,1,1,1], strides=[1,1,1,1]} -> <f16[1,16,8,8]>
out = NetOutput(pool)
"""


def explained(text, **options):
    return passlens.explain(passlens.run(passlens.from_text(text), **options))


def gaps(explanation):
    return [(row.op, row.count, row.status) for row in explanation.unsupported]


@pytest.mark.parametrize(("chip", "status"), [("ascend910b", "ai-cpu"), ("ascend310p", "no-row")])
def test_only_a_complete_declared_table_says_that_an_op_falls_to_the_ai_cpu(chip, status):
    explanation = explained(ODD, target=chip)
    assert gaps(explanation) == [("Sigmoid", 2, status), ("Mystery", 1, "no-row")]
    assert explanation.compiles


def test_a_float32_convolution_needs_a_float32_matrix_unit():
    run = passlens.run(passlens.from_text(CONV), target="ascend310", precision="keep")
    assert "cannot-compile" in [warning.code for warning in run.finish().summary.warnings]
    assert gaps(passlens.explain(run)) == [("Conv2D", 1, "cannot-compile")]
    assert gaps(explained(CONV, target="ascend310b", precision="keep")) == []
    assert gaps(explained(CONV, target="ascend310")) == []
    assert gaps(passlens.explain(passlens.from_text(CONV))) == []


def test_a_plan_that_cannot_compile_saves_nothing():
    comparison = compare(explained(CONV), explained(CONV, precision="keep"))
    assert (comparison.before.compiles, comparison.after.compiles) == (True, False)
    assert (comparison.saved_bytes, comparison.gone) == (0, [])


def test_a_plan_that_cannot_compile_fails_any_budget(tmp_path):
    (path := tmp_path / "conv.pir").write_text(CONV)
    words = ["explain", str(path), "--precision", "keep", "--budget", "1000000"]
    result = CliRunner().invoke(build_app(), words)
    assert result.exit_code == 1
    assert result.stdout.startswith("This plan cannot compile")
    assert "0 conversions" not in result.output
    result = CliRunner().invoke(build_app(), ["run", str(path), "--precision", "keep"])
    assert "this plan cannot compile" in result.stdout.splitlines()[-1]


def test_a_real_compile_outranks_the_table():
    text = """x = Data() -> <f32[1,16,8,8]>
    conv = Conv2D(x) {_ge_attr_op_kernel_lib_name=AIcoreEngine} -> <f32[1,16,8,8] @ NC1HWC0>
    act = Relu(conv) {_ge_attr_op_kernel_lib_name=aicpu_tf_kernel} -> <f32[1,16,8,8]>
    out = NetOutput(act)"""
    assert gaps(passlens.explain(passlens.from_text(text))) == [("Relu", 1, "ai-cpu")]


@pytest.mark.parametrize(
    ("text", "chip", "basis"),
    [
        (POOL, "ascend910b", "declared"),
        (POOL, "ascend310b", "observed"),
        (POOL, "ascend310p", "assumed"),
        # The Relu's row is declared, but its format comes from the convolution's assumed one.
        (CONV, "ascend910b", "assumed"),
    ],
    ids=range(4),
)
def test_the_basis_is_the_weakest_row_behind_a_conversion(text, chip, basis):
    rows = explained(text, target=chip).conversions
    assert [row.basis for row in rows if row.op == "TransData"] == [basis, basis]
