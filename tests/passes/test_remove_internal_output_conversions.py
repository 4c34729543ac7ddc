"""Some cases restate MindSpore's remove_internal_output_test.cc."""

import pytest

from passlens.testing import assert_rewrites
from tests.passes.outcomes import codes, run_text

PASS = "remove-internal-output-conversions"
X = "x = Data() -> <f32[2,32,224,224]>\n"
MARK = "{internal_output=true}"
INTERNAL = f"<f32[2,32,224,224] @ f16 NC1HWC0 {MARK}>"
SINGLE = X + f"y = Add(x, x) -> {INTERNAL}\nt = MakeTuple(y)\nout = NetOutput(t)"
MULTIPLE = X + f"y = MaxPoolWithArgmax(x) -> {INTERNAL}, {INTERNAL}\nt = MakeTuple(y, y:1)"
PICKED = MULTIPLE.replace(
    "t = MakeTuple(y, y:1)",
    "a = TupleGetItem(y) {index=0}\nb = TupleGetItem(y:1) {index=1}\nt = MakeTuple(a, b)",
)


def marked_ops(graph):
    return [node.op for node in graph for port in node.outputs if "internal_output" in port.attrs]


@pytest.mark.parametrize(
    ("text", "outputs"),
    [(SINGLE, 1), (MULTIPLE, 2), (PICKED, 2)],
    ids=["one output", "two outputs", "two outputs by TupleGetItem"],
)
def test_the_mark_moves_to_the_transdata_and_back(text, outputs):
    assert marked_ops(run_text(text, "insert-transdata").graph) == ["TransData"] * outputs
    assert_rewrites(text, ["insert-transdata", PASS], text)


def test_a_chain_of_cast_and_transdata_goes_whole_and_leaves_no_mismatch():
    text = X + f"y = Add(x, x) -> {INTERNAL}\nout = NetOutput(y)"
    trace = assert_rewrites(text, f"insert-transdata,insert-cast,{PASS},check-consistency", text)
    assert [entry.steps for entry in trace.summary.passes][:3] == [1, 1, 2]


@pytest.mark.parametrize(
    ("declines", "text"),
    [
        (["models-cast"], f"c = Cast(x) -> <f16 {MARK}>\nt = MakeTuple(c)"),
        (["read-inside"], f"c = TransData(x) -> {INTERNAL}\nt = MakeTuple(c)\nr = Relu(c)"),
        ([], "c = TransData(x)\nt = MakeTuple(c)"),
    ],
)
def test_what_stays(declines, text):
    assert codes(assert_rewrites(X + text, PASS).declines) == declines


def test_upstreams_misspelt_attribute_marks_a_compilers_cast():
    before = X + f"c = Cast(x) {{is_backed_cast=true}} -> <f32 @ f16 {MARK}>\nt = MakeTuple(c)"
    assert_rewrites(before, PASS, f"x = Data() -> <f32 {MARK}>\nt = MakeTuple(x)")
