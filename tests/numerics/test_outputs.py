"""The error of a graph's outputs: what is not finite, or was not measured, has no number."""

import numpy as np
import onnx
import pytest

import passlens as library
from benchmarks.numerics import loaded
from passlens import from_text
from passlens.analysis.numerics import (
    Baseline,
    compare_outputs,
    report_lines,
    unmet_max_error,
    worst_error,
)
from passlens.analysis.numerics.evaluator import StreamingEvaluator
from passlens.engine.numeric_options import numeric_options
from passlens.engine.settings import Settings
from tests.cli.command import passlens
from tests.numerics.checking import summary_of


def model(body, constant):
    return onnx.parser.parse_model(
        '<ir_version: 10, opset_import: ["" : 17]> g (float[1,4] x) => (float[1,4] y) '
        f"<float k = {{{constant}}}> {{ {body} }}"
    )


MASK = model("z = Sub(x, x)\nm = Mul(z, k)\ny = Add(x, m)", "-3.4e38")
EPSILON = model("z = Sub(x, x)\nv = Add(z, k)\ns = Sqrt(v)\ny = Div(z, s)", "1e-12")
ALWAYS = model("z = Sub(x, x)\ny = Div(k, z)", "1.0")


def chain(*ops):
    lines = [f"n{at + 1} = {op}(n{at}) -> <f32[4]>" for at, op in enumerate(ops)]
    return from_text("\n".join(["n0 = Data() -> <f32[4]>", *lines, f"o = NetOutput(n{len(ops)})"]))


@pytest.mark.parametrize(
    ("source", "counts", "words"),
    [
        (MASK, {"nan": 4, "inf": 0, "first": 0}, "NaN in 4 of 4 elements"),
        (EPSILON, {"nan": 4, "inf": 0, "first": 0}, "NaN in 4 of 4 elements"),
        (ALWAYS, {"nan": 0, "inf": 4, "first": 4}, "infinite in 4 of 4 elements; the first graph"),
    ],
    ids=["mask", "epsilon", "infinite-at-first"],
)
def test_an_output_that_is_not_finite_has_no_error(source, counts, words):
    summary = summary_of(loaded(source), {"max_error": 1e9}, precision="force-fp16")
    report = summary.results["numerics"]
    [output] = report["outputs"]
    assert output["error"] is None and output["not_finite"] == {"elements": 4, **counts}
    lines = list(report_lines(report))
    assert words in lines[1] and words in unmet_max_error(report)
    assert not any("error 0" in line or "0 failed" in line for line in lines)
    assert {"not-finite", "overflow"} & {warning.code for warning in summary.warnings}


def test_max_error_decides_the_exit_status(tmp_path):
    onnx.save(model("y = Mul(x, k)", "0.3"), path := tmp_path / "m.onnx")
    flags = ["run", path, "--precision", "force-fp16", "--max-error"]
    assert "output y: error 0.000" in passlens(*flags, "0.01").stdout
    assert "--max-error 1e-06 is not met" in passlens(*flags, "1e-6", status=1).stderr


def test_max_error_is_not_met_by_an_output_that_was_not_measured():
    report = summary_of(chain("Mystery", "Relu"), {"max_error": 1}).results["numerics"]
    assert unmet_max_error(report).endswith("output n2: not measured")


def test_the_worst_of_many_outputs_is_reported():
    lines = [f"y{at} = {'Log' if at == 59 else 'Abs'}(x) -> <f32[16]>" for at in range(60)]
    names = ", ".join(f"y{at}" for at in range(60))
    text = "\n".join(["x = Data() -> <f32[16]>", *lines, f"o = NetOutput({names})"])
    report = summary_of(text, {"max_error": 1}, passes="infer-shapes").results["numerics"]
    assert "output y59: NaN" in unmet_max_error(report)


def test_two_graphs_are_compared_on_the_same_inputs():
    settings = Settings(numerics=numeric_options({"inputs": {"n0": [-1, 2, 3, -4]}}))
    [error] = compare_outputs(chain("Abs"), chain("Relu"), settings)
    assert error.error == 1
    other_ids = from_text(
        "u = Data() -> <f32[9]>\nn0 = Data() -> <f32[4]>\na = Abs(n0) -> <f32[4]>\no = NetOutput(a)"
    )
    baseline = Baseline(chain("Neg", "Abs"))
    assert worst_error(baseline.compare(other_ids)) == 0
    assert worst_error(baseline.compare(chain("Mystery", "Abs"))) is None


def test_a_plan_is_compared_with_its_model():
    graph = loaded(model("y = Mul(x, k)", "0.3"))
    plan = library.run(graph, precision="force-fp16")
    plan.finish()
    assert 0 < worst_error(compare_outputs(graph, plan.graph)) < 2 * np.finfo("f2").eps


def test_results_are_dropped_once_they_are_read():
    graph = chain(*["Neg"] * 20)
    evaluator = StreamingEvaluator(graph, Baseline(graph).sources)
    evaluator.returned()
    assert list(evaluator.results) == [graph["n20"].id]
