"""The pattern matcher, through its public names."""

import runpy

import pytest

import passlens
from passlens import Fusion, PassLensError, Pattern, assert_rewrites, from_text
from passlens.engine import passes
from tests.shared_files import ROOT

X = "x = Data() -> <f32[2,4]>\ny = Data() -> <f32[2,4]>\n"


@pytest.fixture(autouse=True)
def swish(monkeypatch):
    monkeypatch.setattr(passes, "_PASSES", passes.registered_passes())
    runpy.run_path(str(ROOT / "examples/fuse_swish.py"))


def declines(text):
    trace = assert_rewrites(X + text, "fuse-swish")
    return [(each.node, each.reason.code, each.reason.facts["node"]) for each in trace.declines]


@pytest.mark.parametrize("operands", ["x, s", "s, x"])
def test_the_example_fuses_in_either_order_and_passes_the_numeric_check(operands):
    before = f"s = Sigmoid(x) -> <f32[2,4]>\nm = Mul({operands}) -> <f32[2,4]>\no = NetOutput(m)"
    after = "m = Swish(x)\no = NetOutput(m)"
    trace = assert_rewrites(X + before, "fuse-swish", X + after, check_numerics=True)
    assert trace.graph_at(1)["m"].original_names == ("s", "m")
    assert trace.steps[0].rule.endswith(":FuseSwish.rewrite")


@pytest.mark.parametrize(
    ("text", "code", "place"),
    [
        ("s = Tanh(x)\nm = Mul(x, s)", "match-other-op", "s"),
        ("s = Sigmoid(y)\nm = Mul(x, s)", "match-other-tensor", "s"),
        ("s = Sigmoid(x)\nm = Mul(x, s)\no = NetOutput(m, s)", "match-read-elsewhere", "s"),
        ("s = Sigmoid(x, y)\nm = Mul(x, s)", "match-other-inputs", "s"),
        ("h = Data() -> <f16[2]>\ns = Sigmoid(h)\nm = Mul(h, s)", "match-failed-condition", "m"),
    ],
)
def test_a_near_match_says_where_and_why_it_failed(text, code, place):
    assert declines(text) == [("m", code, place)]


def test_unrelated_nodes_get_no_decline():
    assert declines("a = Mul(x, y)\nt = Tanh(y)\nb = Mul(a, t)\ns = Sigmoid(b)") == []


def matched(pattern, text):
    graph = from_text(X + text)
    match = pattern.match(graph, graph["r"])
    return match and [node.name for node in match.nodes]


def test_optional_ops_choices_and_numbers():
    pattern = Pattern(
        "Sqrt|Exp", Pattern("Add", Pattern("Relu", "x") | Pattern("Abs", "x"), 1).optional()
    )
    one = "c = Const() value=1.0\na = Abs(x)\n"
    assert matched(pattern, one + "b = Add(c, a)\nr = Exp(b)") == ["a", "b", "r"]
    assert matched(pattern, "a = ReLU(x)\nr = Sqrt(a)") == ["a", "r"]
    assert not matched(pattern, one.replace("1.0", "1.001") + "b = Add(c, a)\nr = Exp(b)")
    assert not matched(pattern, "a = Abs(x)\nb = Add(y, a)\nr = Exp(b)")


def test_a_pattern_that_is_used_twice_is_one_node():
    inner = Pattern("Relu", "x")
    pattern = Pattern("Sub", inner, inner)
    assert matched(pattern, "a = Relu(x)\nr = Sub(a, a)") == ["a", "r"]
    assert not matched(pattern, "a = Relu(x)\nb = Relu(x)\nr = Sub(a, b)")


def test_an_op_that_is_also_a_plain_operand_must_be_shared():
    text = "a = Relu(x)\nr = Sub(a, a)"
    assert not matched(Pattern("Sub", Pattern("Relu", "x"), "other"), text)
    assert matched(Pattern("Sub", Pattern("Relu", "x").shared(), "other"), text)


def test_only_commutative_ops_swap_their_operands():
    assert not matched(Pattern("Sub", Pattern("Relu", "x"), "y"), "a = Relu(x)\nr = Sub(y, a)")


def test_a_match_gives_a_constants_values():
    graph = from_text(X + "c = Const() value=[2.0,3.0]\nr = Mul(c, x)")
    match = Pattern("Mul", "x", Pattern.constant("k")).match(graph, graph["r"])
    assert (match.value("k").tolist(), match.value("x"), match["x"].name) == ([2, 3], None, "x")
    with pytest.raises(PassLensError, match="'z'"):
        match.port("z")


@pytest.mark.parametrize(
    "make",
    [
        lambda: Pattern(""),
        lambda: Pattern("Mul", None),
        lambda: Pattern("Mul", ..., "x"),
        lambda: Pattern.constant("k").optional(),
    ],
)
def test_a_malformed_pattern_is_refused(make):
    with pytest.raises(PassLensError):
        make()


def test_a_fusion_without_a_pattern_fails_its_run():
    @passlens.register
    class Blank(Fusion):
        name = "blank"

        def rewrite(self, rewriter, match):
            return None

    assert (
        "needs a pattern"
        in passlens.run(from_text(X), passes="blank").finish().summary.error.message
    )


def test_the_manual_shows_the_example():
    assert (ROOT / "examples/fuse_swish.py").read_text() in (ROOT / "docs/fusions.md").read_text()
