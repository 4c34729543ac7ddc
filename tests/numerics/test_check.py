"""What the check passes, fails, warns of and leaves unchecked."""

import json

import numpy as np
import pytest

import passlens
from passlens import Constant, Port, from_text
from passlens.analysis.numerics import evaluator, report
from passlens.analysis.numerics.operations import run_node
from tests.numerics.checking import codes, one_step, outcome, summary_of
from tests.random_graphs import random_graph

SUB = """
x = Data() -> <f32[4,8]>
y = Data() -> <f32[4,8]>
z = Sub(x, y) -> <f32[4,8]>
out = NetOutput(z)
"""
SCALED = """
x = Data() -> <f32[64]>
k = Const() -> <f32[]> value=3
y = Mul(x, k) -> <f32[64]>
out = NetOutput(y)
"""
PACKED = """
x = Data() -> <f16[1,20,3,3]>
pack = TransData(x) -> <f16[1,20,3,3] @ NC1HWC0>
held = Depend(pack<@ NC1HWC0>, x) -> <f16[1,20,3,3] @ NC1HWC0>
y = Relu(held<@ NC1HWC0>) -> <f16[1,20,3,3] @ NC1HWC0>
"""


def swap(rewriter, graph):
    rewriter.update(graph["z"], inputs=reversed(graph["z"].inputs))


def set_k(value):
    return lambda rewriter, graph: rewriter.update(graph["k"], constant=Constant(value=value))


def bypass(name):
    return lambda rewriter, graph: rewriter.bypass(graph[name])


def test_an_exact_step_may_not_change_one_bit():
    assert outcome(one_step(SCALED, set_k(3.0))) == "identical"
    assert outcome(one_step(SCALED, set_k(3.0000003))) == "failed"
    assert outcome(one_step(SUB.replace("Sub", "Add"), swap)) == "identical"


@pytest.mark.parametrize(
    ("dtype", "factor", "options", "expected"),
    [
        ("f32", 3.0002, {}, "within_bound"),
        ("f32", 3.0004, {}, "failed"),
        ("f32", 3.0004, {"fp32_bound": 1e-3}, "within_bound"),
        ("f16", 3.02, {}, "within_bound"),
        ("f16", 3.04, {}, "failed"),
        ("f16", 3.02, {"fp16_bound": 1e-3}, "failed"),
    ],
)
def test_a_reassociating_step_has_a_bound_for_its_dtype(dtype, factor, options, expected):
    summary = one_step(SCALED.replace("f32", dtype), set_k(factor), "reassociating", **options)
    assert outcome(summary) == expected


def test_a_precision_changing_step_only_warns():
    assert codes(one_step(SCALED, set_k(3.02), "precision-changing")) == []
    assert codes(one_step(SCALED, set_k(6), "precision-changing", warn_above=2)) == []
    summary = one_step(SCALED, set_k(6), "precision-changing")
    assert (summary.status, codes(summary)) == ("done", ["precision-loss"])
    assert summary.results["numerics"]["errors"][0]["error"] == 1


@pytest.mark.parametrize("op", ["Square", "Tanh"])
def test_an_overflow_is_a_warning_and_a_pin_ends_it(op):
    """Tanh gives 1 for inf, so its overflow shows only on its input."""
    text = f"x = Data() -> <f32[2]>\ny = {op}(x) -> <f32[2]>\nout = NetOutput(y)"
    options = {"inputs": {"x": [1, 300 if op == "Square" else 123456.7]}}
    summary = summary_of(text, options)
    [warning] = summary.warnings
    assert (summary.status, warning.code, warning.node) == ("done", "overflow", "y")
    assert summary.results["numerics"]["nodes"]["y"]["overflow"]
    assert codes(summary_of(text, options, pins={"y": ":float32"})) == []


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_values_that_are_not_finite_hide_no_fault(value):
    inputs = dict.fromkeys("xy", np.full((4, 8), value))
    assert outcome(one_step(SUB, swap, inputs=inputs)) == "failed"
    assert outcome(one_step(SUB.replace("Sub", "Add"), swap, inputs=inputs)) == "identical"


def test_twins_may_be_merged_when_their_values_are_not_finite():
    text = "x = Data() -> <f32[8]>\na = Exp(x) -> <f32[8]>\nb = Exp(x) -> <f32[8]>\nout = NetOutput(a, b)"
    assert outcome(summary_of(text, {"inputs": {"x": [np.nan] * 8}}, passes="cse")) == "identical"


def test_a_step_on_nothing_but_nan_is_unchecked():
    text = SUB.replace("x = Data() -> <f32[4,8]>", 'x = Const() -> <f32[4,8]> fill="nan"')
    assert outcome(one_step(text, swap)) == "unchecked"


def test_weights_without_values_get_different_stand_ins():
    summary = one_step(SUB.replace("Data", "Const"), swap)
    assert outcome(summary) == "failed"
    assert summary.results["numerics"]["weights"] == {"model": 0, "stand_ins": 2}


def test_a_stand_in_follows_its_weight_into_a_fold():
    vectors = "\n".join(f"v{at} = Const() -> <f32[8]>" for at in range(4))
    text = f"""{vectors}
    x = Data() -> <f32[1,3,5,5]>
    w = Const() -> <f32[8,3,3,3]>
    conv = Conv2D(x, w) -> <f32[1,8,3,3]>
    norm = BNInfer(conv, v0, v1, v2, v3) -> <f32[1,8,3,3]>
    out = NetOutput(norm)"""
    assert outcome(summary_of(text, passes="fold-batchnorm")) == "within_bound"


def test_a_change_may_be_undone_further_down_in_the_same_step():
    text = SCALED.replace("out = NetOutput(y)", "a = Neg(y) -> <f32[64]>\nout = NetOutput(a)")

    def move_the_sign(rewriter, graph):
        set_k(-3)(rewriter, graph)
        rewriter.bypass(graph["a"])

    assert outcome(one_step(text, move_the_sign)) == "identical"
    assert outcome(one_step(text, set_k(-3))) == "failed"


@pytest.mark.parametrize("reader", ["Relu", "Mystery"])
def test_a_dropped_conversion_is_caught_behind_plumbing_and_before_any_op(reader):
    summary = one_step(PACKED.replace("Relu", reader), bypass("pack"))
    assert "reads NC1HWC0 [1,2,3,3,16], but gets NCHW [1,20,3,3]" in summary.error.message


def test_a_dropped_cast_is_caught():
    text = "x = Data() -> <f16[4]>\nc = Cast(x) -> <f32[4]>\ny = Relu(c) -> <f32[4]>"
    assert "reads float32, but gets float16" in one_step(text, bypass("c")).error.message


def test_an_edge_that_never_had_its_conversion_converts_implicitly():
    text = PACKED.replace(
        "TransData(x) -> <f16[1,20,3,3] @ NC1HWC0>", "Identity(x) -> <f16[1,20,3,3]>"
    )
    assert outcome(one_step(text, bypass("pack"))) == "identical"


def test_a_device_shape_with_rows_and_columns_swapped_is_caught():
    text = "x = Data() -> <f16[32,47]>\nt = TransData(x) -> <f16[32,47] @ FRACTAL_NZ>"

    def swap_blocks(rewriter, graph):
        port = graph["t"].outputs[0]
        device = Port("float16", (47, 32)).laid_out("FRACTAL_NZ").device
        rewriter.set_output(graph["t"], 0, port.with_device(device))

    assert "[3,2,16,16] in FRACTAL_NZ, not [2,3,16,16]" in one_step(text, swap_blocks).error.message


@pytest.mark.parametrize(
    ("perm", "expected"), [((2, 3, 1, 0), "identical"), ((3, 2, 1, 0), "failed")]
)
def test_a_transpose_between_device_formats_really_moves_the_bytes(perm, expected):
    text = "x = Data() -> <f16[2,3,4,4]>\nt = TransData(x) -> <f16[2,3,4,4] @ HWCN>"
    summary = one_step(
        text,
        lambda rewriter, graph: rewriter.update(graph["t"], op="Transpose", attrs={"perm": perm}),
    )
    assert outcome(summary) == expected


def test_a_step_that_leaves_an_op_unable_to_run_fails():
    text = "x = Data() -> <f32[4,8]>\ny = Data() -> <f32[8,2]>\nz = MatMul(x, y) -> <f32[4,2]>"
    assert "MatMul cannot be evaluated" in one_step(text, swap).error.message


def test_an_op_with_no_kernel_is_unchecked_and_what_follows_is_checked():
    summary = one_step(SUB.replace("Sub", "Mystery"), swap)
    assert (outcome(summary), codes(summary)) == ("unchecked", ["unchecked"])
    found = summary.results["numerics"]
    assert found["unchecked"] == [
        {"reason": "Mystery has no kernel", "node": "z", "step": 1, "steps": 1}
    ]
    assert found["outputs"] == [{"name": "z", "error": None, "overflow": False}]
    assert outcome(one_step(SUB.replace("y = Data()", "y = Mystery(x)"), swap)) == "failed"


@pytest.mark.parametrize("format", ["FRACTAL_ZZ", "FRACTAL_ZN_RNN"])
def test_an_unconfirmed_order_is_unchecked(format):
    text = f"x = Data() -> <f16[16,32]>\ny = Relu(x<@ {format}>) -> <f16[16,32] @ {format}>\nout = NetOutput(y)"
    summary = summary_of(text, passes="insert-transdata")
    assert outcome(summary) == "unchecked"
    assert format in summary.results["numerics"]["unchecked"][0]["reason"]


def test_a_plugin_gives_its_op_a_kernel(tmp_path):
    (tmp_path / "minus.py").write_text(
        "import passlens\npasslens.register_op('Minus', kernel=lambda xs, attrs: [xs[0] - xs[1]])"
    )
    passlens.load_plugins([tmp_path / "minus.py"])
    try:
        renamed = one_step(SUB, lambda rewriter, graph: rewriter.update(graph["z"], op="Minus"))
        swapped = one_step(SUB.replace("Sub", "Minus"), swap)
    finally:
        passlens.load_plugins([])
    assert (outcome(renamed), outcome(swapped)) == ("identical", "failed")


def test_unknown_dims_get_sizes_and_a_given_shape_holds_from_the_start():
    dynamic = summary_of(SUB.replace("4,8", "-1,-1")).results["numerics"]
    assert dynamic["inputs"][0]["shape"] == [1, 16] and not dynamic["unchecked"]
    reshaped = summary_of(SUB, shapes={"x": [2, 8], "y": [1, 8]})
    assert reshaped.error is None and not reshaped.results["numerics"]["unchecked"]


def test_a_vast_tensor_is_unchecked():
    summary = one_step(SUB.replace("4,8", "1000000,1000000"), swap)
    assert outcome(summary) == "unchecked"


def chain(length):
    lines = [f"n{at + 1} = Tanh(n{at}) -> <f32[4]>" for at in range(length)]
    return from_text("\n".join(["n0 = Data() -> <f32[4]>", *lines, f"out = NetOutput(n{length})"]))


def test_a_deep_graph_takes_linear_work_and_a_small_report(monkeypatch):
    calls = []
    monkeypatch.setattr(evaluator, "run_node", lambda *given: calls.append(1) or run_node(*given))
    found = summary_of(chain(1500)).results["numerics"]
    assert found["steps"]["precision_changing"] == 1500 and len(calls) < 5 * 1500
    assert len(found["errors"]) <= report.MAX_POINTS and len(found["nodes"]) <= report.MAX_NODES
    assert len(json.dumps(found, allow_nan=False)) < 200_000


def test_the_report_depends_on_the_seed_and_not_on_what_is_cached(monkeypatch):
    def found(seed):
        return summary_of(random_graph(3), {"seed": seed}, pipeline="mindspore").results["numerics"]

    first, other = found(0), found(1)
    monkeypatch.setattr(evaluator, "CACHE_BYTES", 0)
    assert found(0) == first and other["errors"] != first["errors"]
