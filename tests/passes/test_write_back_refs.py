import pytest

from passlens.testing import assert_rewrites
from tests.passes.outcomes import codes, run_text

PASS = "write-back-refs"
WRAP = "insert-transdata,insert-cast,eliminate-redundant"


def assign(stored, kernel, shape="32,16,3,3"):
    return f"""
    w = Const() -> <f32[{shape}] @ {stored}> kind=parameter
    x = Data() -> <f32[{shape}]>
    y = Assign(w<@ {kernel}>, x<@ {kernel}>) -> <f32[{shape}] @ {kernel}>
    out = NetOutput(y)
    """


def write_backs(text):
    run = run_text(text, f"{WRAP},{PASS},{PASS},check-consistency")
    assert run.trace.summary.status == "done"
    return run.graph, [node for node in run.graph if node.inserted_by == PASS]


def test_the_result_goes_back_in_layout_and_then_dtype_behind_a_depend():
    start = """
    w = Const() -> <f32[2,16,4,4]> kind=parameter
    t = TransData(w) -> <f32[2,16,4,4] @ NC1HWC0>
    c = Cast(t) -> <f32[2,16,4,4] @ f16 NC1HWC0>
    y = AssignAdd(c, c) -> <f32[2,16,4,4] @ f16 NC1HWC0>
    """
    after = """
    back = TransData(y) -> <f32[2,16,4,4] @ f16 NCHW>
    wide = Cast(back) {writes_to=w} -> <f32[2,16,4,4] @ f32 NCHW>
    d = Depend(y, wide)
    r = Relu(d)
    later = NoOp() after=[y, wide]
    """
    assert_rewrites(start + "r = Relu(y)\nlater = NoOp() after=[y]", PASS, start + after)


@pytest.mark.parametrize(
    ("text", "ops"),
    [
        (assign("NCHW", "f16 NCHW"), "Cast"),
        (assign("NCHW", "FRACTAL_Z"), "TransData"),
        (assign("FRACTAL_Z", "NCHW"), "TransData"),
        (assign("FRACTAL_Z", "f16 NC1HWC0"), "TransData TransData Cast"),
        (assign("ND", "NC1HWC0", "32,10"), "TransData Reshape"),
    ],
)
def test_the_chain_ends_as_the_parameter_is_stored(text, ops):
    graph, [*chain, depend] = write_backs(text)
    assert ([node.op for node in chain], depend.op) == (ops.split(), "Depend")
    assert chain[-1].outputs[0].physical == graph["w"].outputs[0].physical


@pytest.mark.parametrize("text", [assign("FRACTAL_Z", "FRACTAL_Z"), assign("ND", "NC1HWC0", "10")])
def test_nothing_is_written_back_for_an_equal_layout_or_a_vector(text):
    assert write_backs(text)[1] == []


def test_an_op_on_another_ops_result_writes_back_to_the_same_parameter():
    second = "z = AssignAdd(y<@ f16>, x<@ f16>) -> <f32[4] @ f16>\nout = NetOutput(z)"
    _, added = write_backs(assign("ND", "f16", "4").replace("out = NetOutput(y)", second))
    assert [node.attrs["writes_to"] for node in added if node.op == "Cast"] == ["w", "w"]


def test_a_written_input_with_no_output_is_written_back_before_the_ops_readers():
    graph, added = write_backs("""
    w = Const() -> <f32[4]> kind=parameter
    m = Const() -> <f32[4]> kind=parameter
    g = Data() -> <f32[4]>
    y = ApplyMomentum(w<@ f16>, m<@ f16>, g, g, g) -> <f32[4] @ f16>
    out = NetOutput(y)
    """)
    first, depend, second = added
    assert (first.attrs["writes_to"], second.attrs["writes_to"]) == ("w", "m")
    assert second.inputs[0].source == graph["y"].inputs[1].source
    assert (second.after, depend.after) == ((graph["y"].id,), (second.id,))


def test_an_unknown_dtype_is_declined():
    trace = assert_rewrites("w = Variable()\ny = Assign(w, w)", PASS)
    assert codes(trace.declines) == ["unknown-dtype"]
