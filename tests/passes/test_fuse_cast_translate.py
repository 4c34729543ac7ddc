"""Upstream has no test of this pass; the D cases follow from its source."""

import pytest

from passlens.testing import assert_rewrites
from tests.passes.outcomes import codes, run_text, warning_codes

PASS = "fuse-cast-translate"
CAST = "x = Data() -> <f32[2,16]>\nc = Cast(x) -> <f16[2,16]>\n"
T = "Translate(c) -> <f16[2,16] @ FRACTAL_NZ>"


def test_equal_translates_merge_and_absorb_the_cast():
    before = CAST + f"t = {T}\nu = {T}\nout = NetOutput(t, u)"
    after = """
    x = Data()
    t = Translate(x<f32>) {input_datatype=0} -> <f16 @ f16 FRACTAL_NZ>
    out = NetOutput(t, t)
    """
    trace = assert_rewrites(before, PASS, after)
    assert codes(trace.steps) == ["merge-translates", "absorb-input-cast"]
    assert not trace.summary.warnings


def test_a_translate_absorbs_its_equal_casts_and_each_keeps_its_order():
    before = """
    x = Data() -> <f16[2,16]>
    first = NoOp()
    t = Translate(x) -> <f16[2,16] @ FRACTAL_NZ>
    a = Cast(t) -> <f32[2,16]> after=[first]
    b = Cast(t) -> <f32[2,16]>
    p = Relu(a)
    q = Relu(b)
    last = NoOp() after=[b]
    """
    after = """
    x = Data()
    first = NoOp()
    t = Translate(x) {output_datatype=0} -> <f32[2,16] @ f32 FRACTAL_NZ>
    p = Relu(t) after=[first]
    q = Relu(t)
    last = NoOp() after=[t]
    """
    assert_rewrites(before, PASS, after)


@pytest.mark.parametrize(
    ("code", "text"),
    [
        ("other-reader", CAST + f"t = {T}\nr = Relu(c)"),
        ("not-translate", CAST + "t = TransData(c) -> <f16[2,16] @ FRACTAL_NZ>"),
        ("unsupported", CAST.replace("f32", "i32") + f"t = {T}\nu = {T}"),
        ("unsupported", "c = Data() -> <f16[2,16]>\n" + f"t = {T}\nd = Cast(t) -> <i8[2,16]>"),
        ("unequal-readers", CAST + f"t = {T}\nu = Translate(c) -> <f16[2,16]>"),
        ("unequal-readers", CAST + "t = Translate(c) -> <f16[32]>\nu = Translate(c) -> <f16[4,8]>"),
        ("unequal-readers", CAST + f"t = {T}\nu = {T.replace('->', '{groups=2} ->')}"),
        ("not-unary", CAST.replace("Cast(x)", "Cast(x, x)") + f"t = {T}"),
        ("unknown-dtype", f"x = Data()\nc = Cast(x) -> <f16[2,16]>\nt = {T}"),
        ("ordered-readers", CAST + f"t = {T}\nr = Relu(t)\nu = {T} after=[r]"),
        ("other-graph", CAST + f"i = If()\nsubgraph g {{\nt = {T}\n}}"),
    ],
)
def test_a_refusal_is_recorded_and_changes_nothing(code, text):
    assert codes(assert_rewrites(text, PASS).declines) == [code]


def test_merged_control_edges_have_no_duplicate_and_no_self_loop():
    before = CAST + f"n = NoOp()\nt = {T} after=[n]\nu = {T} after=[n, t]\nz = NoOp() after=[t, u]"
    graph = run_text(before, PASS).graph
    assert (graph["t"].after, graph["z"].after) == ((graph["n"].id,), (graph["t"].id,))


def test_a_framework_op_counts_as_its_original_type():
    before = """
    x = Data() -> <f32[4]>
    c = FrameworkOp(x) {original_type=Cast} -> <f16[4]>
    t = FrameworkOp(c) {original_type=Translate} -> <f16[4]>
    """
    assert_rewrites(before, PASS, "x = Data()\nt = FrameworkOp(x<f32>) {input_datatype=0}")


def test_a_chain_is_absorbed_whole_and_its_lost_rounding_is_flagged():
    before = CAST + "d = Cast(c) -> <f32[2,16]>\nt = Translate(d) -> <f32[2,16]>"
    trace = assert_rewrites(before, PASS, "x = Data()\nt = Translate(x<f32>) -> <f32>")
    assert [step.exactness for step in trace.steps] == ["exact", "precision-changing"]
    assert warning_codes(trace) == ["lossy-cast-removed"]


def test_transdata_fuses_only_as_a_labelled_what_if():
    before = CAST + "t = TransData(c) -> <f16[2,16] @ FRACTAL_NZ>"
    trace = assert_rewrites(before, PASS + "{transdata}", "x = Data()\nt = TransData(x<f32>)")
    [step] = trace.steps
    assert step.reason.facts["what_if"]
    assert step.reason.text.startswith("What-if")
