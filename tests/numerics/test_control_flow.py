"""If, Loop, Scan and functions, against onnxruntime."""

import numpy as np
import onnx
import pytest

from benchmarks.numerics import evaluate, loaded, session_for
from passlens.analysis.numerics import evaluator
from tests.numerics.checking import summary_of

X = np.random.default_rng(0).uniform(-1, 1, (3, 4)).astype("f")
BRANCH = """d = Exp(x)
    total = ReduceSum<keepdims=0>(x)
    c = %s(total, zero)
    y = If(c) <then_branch = a () => (float[3,4] t) { t = Mul(d, x) },
               else_branch = b () => (float[3,4] e) { e = Neg(d) }>"""
MODELS = {
    "then": BRANCH % "Greater",
    "else": BRANCH % "Less",
    "counted loop": """d = Tanh(x)
    last, y = Loop(three, yes, x) <body = b (int64 i, bool c, float[3,4] v)
        => (bool k, float[3,4] w, float[3,4] row) {
        k = Identity(c)  f = Cast<to=1>(i)  p = Mul(v, d)  w = Add(p, f)  row = Abs(w) }>""",
    "growing loop": """y = Loop("", yes, x) <body = b (int64 i, bool c, float[n,4] v)
        => (bool k, float[m,4] w) { w = Concat<axis=0>(v, x)  k = Less(i, three) }>""",
    "branch in a loop": """d = Exp(x)
    y = Loop(three, yes, x) <body = b (int64 i, bool c, float[3,4] v) => (bool k, float[3,4] w) {
        k = Identity(c)  odd = Cast<to=9>(i)
        w = If(odd) <then_branch = t () => (float[3,4] p) { p = Add(v, d) },
                     else_branch = e () => (float[3,4] q) { q = Relu(v) }> }>""",
    "scan": """s = ReduceMax<axes=[1], keepdims=0>(x)
    last, y = Scan(s, x) <num_scan_inputs=1, scan_input_axes=[1], scan_input_directions=[1],
        scan_output_axes=[1], body = b (float[3] v, float[3] e) => (float[3] w, float[3] row) {
        w = Add(v, e)  row = Mul(w, e) }>""",
    "cast like in a scan": """s = ReduceMax<axes=[0], keepdims=0>(x)  h = Cast<to=10>(x)
    y, rows = Scan(s, h) <num_scan_inputs=1, body = b (v, e) => (w, row) {
        f = Cast<to=1>(e)  w = Add(v, f)  row = CastLike(w, e) }>""",
    "function": "a = own.Leaky<slope=0.5>(x)  y = own.Leaky<slope=0.1>(a)",
}


def model_of(body):
    return onnx.parser.parse_model(f"""<ir_version: 9, opset_import: ["" : 17, "own" : 1]>
        g (float[3,4] x) => (float[] y) <float zero = {{0}}, int64 three = {{3}}, bool yes = {{1}}>
        {{ {body} }}
        <domain: "own", opset_import: ["" : 17]>
        Leaky <slope> (v) => (w) {{ u = LeakyRelu<alpha: float = @slope>(v)  w = Add(u, v) }}""")


@pytest.mark.parametrize("name", MODELS)
def test_control_flow_gives_what_onnxruntime_gives_and_no_alarm(name):
    model = model_of(MODELS[name])
    [theirs], [ours] = session_for(model).run(None, {"x": X}), evaluate(loaded(model), {"x": X})
    np.testing.assert_allclose(ours, theirs, 1e-5, 1e-6, strict=True)
    for precision in ("keep", "force-fp16"):
        summary = summary_of(loaded(model), {"inputs": {"x": X}}, precision=precision)
        assert summary.error is None
        assert summary.results["numerics"]["outputs"][0]["error"] < 1e-2


def test_an_endless_loop_is_not_measured(monkeypatch):
    monkeypatch.setattr(evaluator, "MAX_INNER_NODES", 50)
    body = MODELS["growing loop"].replace("Less(i, three)", "Identity(c)")
    report = summary_of(loaded(model_of(body)), passes="infer-shapes").results["numerics"]
    assert report["outputs"][0]["error"] is None
    assert "a loop runs more than 50 nodes" in [each["reason"] for each in report["unchecked"]]
