"""Upstream has no test of the adapter; the D cases follow from its source."""

import struct

import pytest

from passlens.io.native.text_writer import to_text
from passlens.testing import assert_rewrites
from tests.passes.outcomes import codes, failure_of, run_text, warning_codes

PASS = "bind-tensors"


def tensor_of(text, name="c", output=0):
    return run_text(text, PASS).graph[name].outputs[output].attrs["tensor"]


@pytest.mark.parametrize(
    ("constant", "dtype", "shape", "data"),
    [
        ("kind=dtype value=Float", "int32", (1,), struct.pack("<i", 43)),
        ("kind=dtype value=Int", "int32", (1,), struct.pack("<i", 34)),
        ("kind=dtype value=UInt", "int32", (1,), struct.pack("<i", 39)),
        ("kind=dtype value=Float16", "int32", (1,), struct.pack("<i", 42)),
        ("kind=tuple value=[1,2,3]", "int64", (3,), struct.pack("<3q", 1, 2, 3)),
        ("-> <tuple> kind=tuple value=[1]", "int64", (1,), struct.pack("<q", 1)),
        ("-> <i32[2]> kind=tuple value=[1,-2]", "int32", (2,), struct.pack("<2i", 1, -2)),
        ("kind=tuple value=[]", "int64", (0,), b""),
        ("kind=scalar value=true", "bool", (1,), b"\x01"),
        ("kind=scalar value=7", "int64", (1,), struct.pack("<q", 7)),
        ("-> <i32[]> kind=scalar value=7", "int32", (1,), struct.pack("<i", 7)),
        ("value=1.5", "float32", (), struct.pack("<f", 1.5)),
        ("-> <f32[2] @ f16> kind=parameter fill=2", "float16", (2,), struct.pack("<2e", 2, 2)),
    ],
)
def test_every_kind_of_value(constant, dtype, shape, data):
    assert tensor_of(f"c = Const() {constant}") == {
        "name": "c",
        "dtype": dtype,
        "shape": shape,
        "format": "ND",
        "const": True,
        "compression": "none",
        "byte_size": len(data),
        "data": data.hex(),
    }


@pytest.mark.parametrize(
    ("code", "node"),
    [
        ("unsupported-scalar", "Const() kind=scalar value=1.5"),
        ("unsupported-scalar", "Const() kind=scalar value=text"),
        ("unsupported-scalar", "Const() -> <i8[]> kind=scalar value=1"),
        ("unsupported-sequence", "Const() kind=tuple value=[1.5]"),
        ("unsupported-sequence", "Const() -> <tuple> kind=tuple value=[1, true]"),
        ("unsupported-sequence", "Const() kind=tuple value=[[1], [2]]"),
        ("unsupported-dtype", "Const() kind=dtype value=string"),
        ("no-value", "Const() kind=scalar"),
        ("unsized-dtype", "Const() -> <string[2]> kind=parameter"),
        ("no-dtype", "Data() -> <[2]>"),
    ],
)
def test_a_refusal_is_recorded_or_under_strict_fails(code, node):
    trace = assert_rewrites(f"c = {node}", PASS)
    assert codes(trace.declines) == warning_codes(trace) == [code]
    assert failure_of(f"c = {node}", PASS + "{strict}") == (code, "c")


@pytest.mark.parametrize(
    ("code", "node"),
    [
        ("dim-overflow", f"Data() -> <f32[{2**31}]>"),
        ("wrong-size", "Const() -> <f32[3]> value=[1, 2]"),
        ("value-overflow", f"Const() -> <i32[]> kind=scalar value={2**31}"),
    ],
)
def test_a_contradiction_always_fails(code, node):
    assert failure_of(f"c = {node}", PASS) == (code, "c")


def test_an_op_output_is_as_the_device_holds_it():
    tensor = tensor_of("c = Relu() -> <f32[1,3,8,8] @ f16 NC1HWC0>")
    assert (tensor["format"], tensor["shape"]) == ("NC1HWC0", (1, 1, 8, 8, 16))
    assert (tensor["byte_size"], tensor["const"]) == (8 * 8 * 16 * 2, False)


@pytest.mark.parametrize(("shape", "bound"), [("-1,4", (-1, 4)), ("-2", (-2,)), ("?", (-2,))])
def test_a_dynamic_tensor_keeps_its_format_and_has_no_size(shape, bound):
    tensor = tensor_of(f"c = Data() -> <f32[{shape}] NHWC>")
    assert (tensor["shape"], tensor["format"], tensor["byte_size"]) == (bound, "NHWC", None)


def test_weights_carry_their_name_const_flag_and_compression():
    tensor = tensor_of("c = Const() {compression=sparse} -> <f32[100] {name=w}> fill=0")
    assert (tensor["name"], tensor["compression"], tensor["byte_size"]) == ("w", "sparse", 400)
    assert "data" not in tensor_of("c = Const() -> <f32[100]> fill=0")
    assert not tensor_of("c = Variable() -> <f32[4]>")["const"]


def test_tuples_hold_their_inputs_tensors_and_monads_none():
    text = """
    u = Const() kind=monad
    p = Split() -> <f32[2]>, <i8[3]>
    t = MakeTuple(p:1, p) -> <tuple>
    bad = MakeTuple(p, u) -> <tuple>
    """
    elements = tensor_of(text, "t")["elements"]
    assert [(each["name"], each["byte_size"]) for each in elements] == [("p:1", 3), ("p:0", 8)]
    trace = run_text(text, PASS).trace
    assert [step.node for step in trace.steps] == ["p", "t"]
    assert [decline.node for decline in trace.declines] == ["u", "bad"]
    assert "position 1" in trace.declines[1].reason.text
    assert not trace.summary.warnings


def test_write_back_gives_the_node_its_tensors_dtype_and_shape():
    before = "x = Data() -> <f32[-1,4] {tensor={dtype=float16, shape=[8,4]}}>"
    assert_rewrites(before, PASS + "{write-back}", "x = Data() -> <f16[8,4]>")
    assert tensor_of(before, "x")["shape"] == (-1, 4)
    broken = "x = Data() -> <f32 {tensor={dtype=float16, shape=[1.5]}}>"
    assert failure_of(broken, PASS + "{write-back}") == ("bad-tensor", "x")


def test_bound_tensors_survive_the_text_form_and_agree_with_their_nodes():
    text = "k = Const() kind=scalar value=1\nc = Relu(k) -> <f32[1,3,8,8] @ f16 NC1HWC0>"
    bound = to_text(run_text(text, PASS).graph)
    assert_rewrites(bound, [PASS + "{write-back}", PASS])
