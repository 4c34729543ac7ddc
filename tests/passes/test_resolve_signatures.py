"""Some cases restate MindSpore's test_implicit_conversion.py; the others follow its source."""

import json
from itertools import permutations

import pytest

from passlens.ir.dtypes import parse_dtype
from passlens.ops.promotion import promote
from passlens.testing import assert_rewrites
from tests.passes.outcomes import codes, failure_of, run_text, warning_codes
from tests.shared_files import shared

PROMOTE, OLD = "resolve-signatures", "resolve-signatures{mode=2019}"
MODES = pytest.mark.parametrize("mode", [PROMOTE, OLD])
W = "w = Const() -> <f32[4]> kind=parameter\n"


def operand(name, spec, kind=None):
    if dtype := parse_dtype("bool" if spec == "b" else spec):
        return f"{name} = Const() -> <{dtype}[4]> kind={kind or 'tensor'}\n"
    return f"{name} = Const() kind=scalar value={spec.lower()}\n"


def call(op, first, second):
    kind = "parameter" if op == "Assign" else None
    return operand("a", first, kind) + operand("b", second) + f"y = {op}(a, b)"


def common_dtype(text):
    """The one dtype that y's producers give after the pass, or None if it failed."""
    run = run_text(text, PROMOTE)
    if run.trace.summary.error:
        assert codes(run.trace.steps) in (["no-common-dtype"], ["cannot-cast-parameter"])
        return None
    [dtype] = {run.graph.port(edge.source).dtype for edge in run.graph["y"].inputs}
    return dtype


@pytest.mark.parametrize("op", ["Add", "Assign"])
def test_promotion_equals_what_mindspore_2_10_did(op):
    matrix = json.loads(shared("reference/cast-matrix.json").read_text())
    checked = 0
    for first, row in matrix["result"][op].items():
        for second, result in row.items():
            # Add refuses two bools by its own type check, not by the cast rule.
            if result != "?" and (op, first, second) not in [
                ("Add", "b", "b"),
                ("Add", "b", "True"),
            ]:
                expected = parse_dtype("bool" if result == "b" else result)
                assert common_dtype(call(op, first, second)) == expected, (first, second)
                checked += 1
    assert checked > 160


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("f32", "2", "float32"),
        ("bool", "3.3", "float32"),
        ("bool", "3", "int64"),
        ("True", "i32", "int32"),
        ("f32", "i32", "float32"),
        ("f32", "f16", "float32"),
        ("f32", "bool", "float32"),
        ("i8", "i32", "int32"),
        ("i8", "u8", "int16"),
        ("f32", '"text"', None),
    ],
)
def test_implicit_conversion(first, second, expected):
    assert common_dtype(call("Add", first, second)) == expected


def test_what_is_written_is_never_cast():
    assert common_dtype(call("Assign", "f32", "u8")) == "float32"
    run = run_text(operand("a", "i8") + operand("b", "u8") + "y = Assign(a, b)", PROMOTE)
    assert "cannot be cast automatically" in run.trace.summary.error.message


def test_the_order_of_a_group_does_not_matter():
    assert {promote(each) for each in permutations(["int8", "uint8", "bool"])} == {"int16"}


def test_only_scalars_are_cast_and_to_the_first_tensor():
    after = """
    a = Const()
    b = Const()
    t = DType(a)
    c = Cast(b, t) -> <i32[]>
    y = Add(a, c)
    """
    trace = assert_rewrites(call("Add", "i32", "2.5"), OLD, after)
    assert trace.steps[0].exactness == "precision-changing"
    assert codes(assert_rewrites(call("Add", "f16", "f32"), OLD).declines) == ["tensors-not-cast"]
    assert codes(assert_rewrites(call("Add", "f32", "True"), OLD).declines) == ["bool-scalar"]
    assert codes(run_text(call("Add", "True", "bool"), OLD).trace.steps) == ["cast-scalar"]


def test_a_write_takes_the_key_and_casts_even_an_equal_dtype():
    after = """
    w = Const()
    x = Data()
    key = GetRefKey(w)
    origin = GetRefOrigin(w)
    t = DType(origin)
    c = Cast(x, t) -> <f32[4]>
    y = Assign(key, c)
    """
    trace = assert_rewrites(W + "x = Data() -> <f32[4]>\ny = Assign(w, x)", OLD, after)
    assert not trace.declines


@MODES
@pytest.mark.parametrize("written", ["Data()", "Const()", "Relu(x)"])
def test_only_a_parameter_can_be_written(mode, written):
    text = f"x = Data() -> <f32[4]>\nt = {written} -> <f32[4]>\ny = Assign(t, x)"
    assert failure_of(text, mode) == ("not-a-parameter", "y")


def test_reads_take_the_value_and_refs_stay():
    uses = "t = Const() kind=scalar value=true\nl = Load(w)\n"
    after = (
        "w = Const()\n"
        + uses
        + "u = GetRefValue(w)\nr = Relu(u)\nv = GetRefValue(w)\ny = Add(v, t)"
    )
    trace = assert_rewrites(W + uses + "r = Relu(w)\ny = Add(w, t)", OLD, after)
    assert codes(trace.declines) == ["bool-scalar"]


def test_the_last_parameter_covers_all_variadic_arguments():
    graph = run_text(W + "y = AddN(w, w, w)", OLD).graph
    assert [graph.producer(graph["y"], index).op for index in range(3)] == ["GetRefValue"] * 3


def test_an_index_after_a_write_is_cast_in_2019_alone_and_flagged():
    text = W + "i = Data() -> <i32[4]>\nx = Data() -> <f32[4]>\ny = ScatterAdd(w, i, x)"
    assert warning_codes(run_text(text, OLD).trace) == ["unrelated-argument-cast"]
    assert_rewrites(text, PROMOTE)


@MODES
def test_argument_counts_and_defaults(mode):
    x = "x = Data() -> <f32[4]>\n"
    assert failure_of(x + "y = Add(x, x, x)", mode) == ("too-many-arguments", "y")
    assert failure_of(x + "y = Add(x)", mode) == ("missing-argument", "y")
    after = x + "axis = Const() kind=tuple value=[]\ny = ReduceSum(x, axis)"
    assert_rewrites(x + "y = ReduceSum(x)", mode, after)
    after = x + "alpha = Const() kind=scalar value=1\ny = AddExt(x, x, alpha)"
    assert_rewrites(x + "y = AddExt(x, x)", mode, after)


@MODES
@pytest.mark.parametrize(
    "text",
    [
        "graph g dialect=onnx\nx = Data() -> <f32[4]>\nn = Data() -> <i64[4]>\ny = Pow(x, n)",
        "x = Data() -> <f32[4]>\ny = ReduceSum(x) {axis=[0]}\nz = ReduceSumD(x)",
        "x = Data() -> <f32[4]>\nk = Const() kind=scalar value=true\ny = ReduceSum(x, x, k, k)",
        "a = Const() kind=scalar value=1\nb = Const() kind=scalar value=1.5\ny = Add(a, b)",
        W + "x = Data() -> <f16[4]>\ny = Add(w<@ f16>, x<@ f16>)",
    ],
    ids=["onnx", "axis as attribute", "attributes by position", "no tensor", "has a kernel"],
)
def test_left_alone(mode, text):
    assert_rewrites(text, mode)


def test_what_mindspore_resolved_is_left_alone():
    text = f"""graph g dialect=mindspore
    {W}
    u = Const() kind=monad
    n = Data() -> <i32[4]>
    v = Load(w, u) -> <f32[4]>
    m = Mul(v, n) -> <f32[4]>
    s = UpdateState(u, v)
    y = Assign(w, m, s)
    """
    assert codes(assert_rewrites(text, PROMOTE).declines) == ["promotes-itself"]


@MODES
def test_an_unknown_dtype_is_declined(mode):
    text = "x = Data()\ns = Const() kind=scalar value=2\ny = Add(x, s)"
    assert codes(assert_rewrites(text, mode).declines) == ["unknown-dtype"]


@MODES
def test_a_second_run_changes_nothing(mode):
    text = call("Add", "i32", "2.5") + "\n" + W + "z = AssignAdd(w, b)\nr = ReduceSum(w)"
    first, second = run_text(text, [mode, mode]).trace.summary.passes
    assert first.steps > 3
    assert second.steps == 0


@pytest.mark.parametrize("passes", [f"{PROMOTE},infer-shapes", f"{PROMOTE}+infer-shapes"])
def test_a_dtype_that_only_inference_knows_is_promoted_too(passes):
    text = call("Add", "i32", "f16") + "\n" + W + "r = Relu(y)\nz = Add(r, w) \nout = NetOutput(z)"
    graph = run_text(text, passes).graph
    cast = graph.producer(graph["z"])
    assert [port.dtype for port in cast.ports] == ["float16", "float32"]
    assert graph["z"].outputs[0].dtype == "float32"
