"""The vendor's type for a node, and the rows that its selector leaves."""

import pytest

from passlens import from_text
from passlens.targets import load_target
from passlens.targets.candidates import rows, table_entry
from passlens.targets.compiler_ops import compiler_op
from passlens.targets.loader import parse_target
from passlens.targets.operands import request_for

ONNX = """graph g dialect=onnx
x = Data() -> <f32[1,32,8,8]>
volume = Data() -> <f32[1,32,8,8,8]>
m = Data() -> <f32[8,8]>
open = Data() -> <i64[2]>
fixed = Const() -> <i64[2]> value=[2,3]
"""


def formats_of(text, chip="ascend910b", dtype="float16", compiler="ge"):
    """The (first input, output) formats of the rows of the node `op`."""
    graph, target = from_text(text), load_target(chip)
    found = rows(target.for_ge if compiler == "ge" else target, request_for(graph, graph["op"]))
    sides = [(row.ports[0].physical, row.ports[-1].physical) for row in found]
    return {(first.format, last.format) for first, last in sides if first.dtype == dtype}


def two_inputs(op, first, second, result=None, attrs=""):
    text = f"a = Data() -> <f16{first}>\nb = Data() -> <f16{second}>\n"
    return text + f"op = {op}(a, b) {attrs} -> <f16{result or first}>"


def reduction(axes, result, shape="[2,32,16,16]"):
    return f"x = Data() -> <f16{shape}>\nop = ReduceMeanD(x) {{axes={axes}}} -> <f16{result}>"


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ("MatMul(m, m)", "BatchMatMulV2"),
        ("Gemm(m, m)", "MatMulV2"),
        ("Softmax(x)", "SoftmaxV2"),
        ("Conv(volume, volume)", "Conv3D"),
        ("ConvTranspose(x, x)", "Conv2DTransposeD"),
        ("Concat(x, x)", "ConcatD"),
        ("Split(x)", "SplitD"),
        ("Split(x, fixed)", "SplitVD"),
        ("Split(x, open)", "SplitV"),
        ("Slice(x, fixed, fixed)", "StridedSliceD"),
        ("Slice(x, fixed, open)", "StridedSliceV2"),
        ("ReduceMean(x, fixed)", "ReduceMeanD"),
        ("ReduceMean(x, open)", "ReduceMean"),
        ("GlobalAveragePool(x)", "ReduceMeanD"),
        ("Resize(x)", "ResizeNearestNeighborV2"),
        ("Resize(x) {mode=linear}", "ResizeBilinearV2"),
        ("Resize(x) {mode=cubic}", "Resize"),
        ("Relu(x)", "Relu"),
    ],
)
def test_the_vendors_type_of_an_onnx_node(call, expected):
    graph = from_text(f"{ONNX}op = {call}")
    assert compiler_op(graph, graph["op"]) == expected


def test_a_compiled_node_keeps_its_type():
    graph = from_text("x = Data()\nop = ReduceMean(x) {_fe_imply_type=6}")
    assert compiler_op(graph, graph["op"]) == "ReduceMean"


def test_a_users_rows_for_matmul_hold_for_the_onnx_op():
    text = 'description = "x"\nbased_on = "ascend910"\n'
    target = parse_target("mine", text + '[[kernels]]\nops = ["MatMul"]\nassumed = ["i8"]')
    graph = from_text(f"{ONNX}op = MatMul(m, m) -> <f32[8,8]>")
    (row,) = table_entry(target.for_ge, request_for(graph, graph["op"])).kernels
    assert row.dtypes.inputs == ("int8",)


@pytest.mark.parametrize(
    ("axes", "result", "pair"),
    [
        ("[2,3]", "[2,32]", ("NC1HWC0", "NC1HWC0")),
        ("[1]", "[2,1,16,16]", ("NC1HWC0", "NCHW")),
        ("[3]", "[2,32,16]", ("FRACTAL_NZ", "ND")),
    ],
)
def test_reductions_that_only_todays_compiler_keeps_packed(axes, result, pair):
    assert pair in formats_of(reduction(axes, result))
    assert pair not in formats_of(reduction(axes, result), "ascend910", compiler="mindspore")


def test_the_limits_of_packed_reductions():
    def takes(format, text, dtype="float16"):
        return format in {first for first, _ in formats_of(text, dtype=dtype)}

    assert not takes("NC1HWC0", reduction("[1]", "[2,1,16,16]"), "float32")
    assert not takes("FRACTAL_NZ", reduction("[3]", "[2,32,16]", "[2,32,16,15]"))
    assert not takes("NC1HWC0", reduction("[2,3]", "[2,32]", "[2,32,512,512]"))


def test_a_scalar_needs_whole_blocks_of_the_dtypes_own_c0():
    text = two_inputs("Sub", "[1,16,4,4]", "[]")
    assert ("NC1HWC0", "NC1HWC0") in formats_of(text)
    assert ("NC1HWC0", "NC1HWC0") not in formats_of(text, dtype="int8")


def test_fractal_z_broadcasts_if_n_and_c_agree():
    pair = ("FRACTAL_Z", "FRACTAL_Z")
    assert pair in formats_of(two_inputs("Sub", "[16,16,3,3]", "[16,16,1,1]"))
    assert pair not in formats_of(two_inputs("Sub", "[16,16,3,3]", "[1,16,3,3]"))


@pytest.mark.parametrize(("chip", "stays_packed"), [("ascend310b", True), ("ascend310", False)])
def test_an_unaligned_concat(chip, stays_packed):
    text = two_inputs("ConcatD", "[1,13,4,4]", "[1,3,4,4]", "[1,16,4,4]", "{concat_dim=1}")
    assert (("NC1HWC0", "NC1HWC0") in formats_of(text, chip)) == stays_packed


def test_the_950_takes_plain_tensors():
    text = two_inputs("Conv2D", "[1,16,4,4]", "[16,16,1,1]")
    assert formats_of(text, "ascend950") == {("NCHW", "NCHW")}


@pytest.mark.parametrize("op", ["Selu", "Mish", "Swish", "FastGelu", "Softsign", "Round", "Sign"])
def test_an_activation_does_not_break_a_packed_chain(op):
    text = f"x = Data() -> <f16[1,16,4,4]>\nop = {op}(x) -> <f16[1,16,4,4]>"
    assert ("NC1HWC0", "NC1HWC0") in formats_of(text, "ascend310")


def test_a_global_pool_is_a_reduction_and_not_heavy():
    text = f"{ONNX}op = GlobalAveragePool(x) -> <f32[1,32,1,1]>"
    graph = from_text(text)
    assert not table_entry(load_target("ascend910").for_ge, request_for(graph, graph["op"])).heavy
    assert formats_of(text) >= {("NCHW", "NCHW"), ("NC1HWC0", "NC1HWC0")}
