"""insert-transdata and insert-cast: the cases of MindSpore's unit tests, and short ranks."""

import pytest

import passlens
from passlens.testing import assert_rewrites

T = "f32[2,32,224,224]"
ADD = f"""
    x = Data() -> <{T}>
    y = Data() -> <{T}>
    add = Add(x<@ f16 NC1HWC0>, y<@ f16 NC1HWC0>) -> <{T} @ f16 NC1HWC0>
    out = NetOutput(add)
"""
POOL = f"""
    x = Data() -> <{T}>
    pool = MaxPoolWithArgmax(x<@ f16>) -> <{T} @ f16 NC1HWC0>, <{T} @ f16 NC1HWC0>
    out = NetOutput(pool)
"""


def relu(shape, device, result=None):
    return f"""
        x = Data() -> <f32{shape}>
        op = Relu(x<@ f32 {device}>) -> <f32{shape} @ f32 {result or device}>
        out = NetOutput(op)
    """


def test_transdata_around_a_single_output():
    after = """
        x = Data()
        y = Data()
        tx = TransData(x<@ f32 NCHW>) {src_format=NCHW, dst_format=NC1HWC0} -> <@ NC1HWC0[2,2,224,224,16]>
        ty = TransData(y)
        add = Add(tx, ty)
        back = TransData(add) {src_format=NC1HWC0, dst_format=NCHW}
        out = NetOutput(back)
    """
    trace = assert_rewrites(ADD, "insert-transdata", after)
    assert [len(step.added) for step in trace.steps] == [1, 1, 1]
    assert trace.steps[0].reason.text == "add reads NC1HWC0 on input 0, but x gives NCHW."


def test_the_unused_output_is_converted_too_until_tuples_are_simplified():
    after = """
        x = Data()
        pool = MaxPoolWithArgmax(x)
        t0 = TransData(pool)
        t1 = TransData(pool:1)
        out = NetOutput(t0)
    """
    assert_rewrites(POOL, "insert-transdata", after)
    assert_rewrites(POOL, "insert-transdata,simplify-tuples", after.replace("t1 =", "# t1 ="))


def test_casts_around_a_single_output():
    after = """
        x = Data()
        y = Data()
        cx = Cast(x<@ f32 NC1HWC0>) {dst_type=float16} -> <f32 @ f16 NC1HWC0>
        cy = Cast(y)
        add = Add(cx, cy)
        back = Cast(add<@ f16 NC1HWC0>) {dst_type=float32} -> <@ f32 NC1HWC0>
        out = NetOutput(back)
    """
    assert_rewrites(ADD, "insert-cast", after)


def test_casts_on_several_outputs():
    after = """
        x = Data()
        cx = Cast(x)
        pool = MaxPoolWithArgmax(cx)
        c0 = Cast(pool)
        c1 = Cast(pool:1)
        out = NetOutput(c0)
    """
    assert_rewrites(POOL, "insert-cast", after)
    assert_rewrites(POOL, "insert-cast,eliminate-redundant", after.replace("c1 =", "# c1 ="))


def test_split_on_the_way_back():
    after = """
        x = Data()
        op = Relu(x)
        td = TransData(op) {src_format=C1HWNCoC0, dst_format=HWCN} -> <@ HWCN[8,16,4,2]>
        t = Transpose(td) {perm=[3,2,0,1]} -> <@ NCHW[2,4,8,16]>
        out = NetOutput(t)
    """
    assert_rewrites(
        relu("[2,4,8,16]", "NCHW", "C1HWNCoC0"), "insert-transdata,split-transdata", after
    )


@pytest.mark.parametrize(("format", "nop"), [("C1HWNCoC0", "null"), ("FRACTAL_ZN_LSTM", "true")])
def test_split_on_the_way_in(format, nop):
    after = f"""
        x = Data()
        t = Transpose(x) {{perm=[2,3,1,0], nop_op={nop}}} -> <@ HWCN[8,16,4,4]>
        td = TransData(t) {{src_format=HWCN, dst_format={format}}}
        op = Relu(td)
        out = NetOutput(op)
    """
    assert_rewrites(relu("[4,4,8,16]", format, "NCHW"), "insert-transdata,split-transdata", after)


def test_fractal_z_is_not_split():
    trace = passlens.run(
        passlens.from_text(relu("[2,4,8,16]", "FRACTAL_Z")),
        passes="insert-transdata,split-transdata",
    ).finish()
    assert [entry.steps for entry in trace.summary.passes] == [2, 0]


@pytest.mark.parametrize("shape", ["[64]", "[]"])
def test_aligned_vectors_and_scalars_are_left_alone(shape):
    assert_rewrites(relu(shape, "NC1HWC0"), "insert-transdata,check-consistency")


@pytest.mark.parametrize(
    ("shape", "device", "padded"),
    [
        ("[10]", "NC1HWC0", "[1,10,1,1]"),
        ("[32,10]", "NC1HWC0", "[1,32,10,1]"),
        ("[32,10]", "NC1HWC0 reshape_type=NC", "[32,10,1,1]"),
        ("[32,10]", "NDC1HWC0", "[1,32,10,1,1]"),
        ("[-1,10]", "NC1HWC0", "[1,-1,10,1]"),
    ],
)
def test_short_ranks_are_padded(shape, device, padded):
    after = f"""
        x = Data()
        pad = Reshape(x) {{shape={padded}}} -> <f32{padded}>
        there = TransData(pad) -> <f32{shape}>
        op = Relu(there)
        back = TransData(op) -> <f32{padded}>
        unpad = Reshape(back) {{shape={shape}}} -> <f32{shape}>
        out = NetOutput(unpad)
    """
    assert_rewrites(relu(shape, device), "insert-transdata,check-consistency", after)


@pytest.mark.parametrize(
    ("shape", "format", "attrs"),
    [
        ("[32,10]", "FRACTAL_NZ", "{src_format=ND}"),
        ("[-1,3,-1,8]", "NC1HWC0", "{is_dynamic_shape=true}"),
    ],
)
def test_no_reshape(shape, format, attrs):
    after = f"""
        x = Data()
        there = TransData(x) {attrs} -> <f32{shape}>
        op = Relu(there)
        back = TransData(op)
        out = NetOutput(back)
    """
    assert_rewrites(relu(shape, format), "insert-transdata", after)


def test_a_packed_weight_is_unpacked_and_packed_and_both_go_again():
    before = """
        w = Const() -> <f16[8,4,3,3] @ FRACTAL_Z groups=2> kind=parameter
        op = Relu(w<@ FRACTAL_Z groups=2>) -> <f16[8,4,3,3]>
    """
    wrapped = """
        w = Const()
        a = TransData(w) {src_format=FRACTAL_Z, dst_format=NCHW, groups=2}
        b = TransData(a) {src_format=NCHW, dst_format=FRACTAL_Z, groups=2}
        op = Relu(b)
    """
    assert_rewrites(before, "insert-transdata", wrapped)
    assert_rewrites(before, "insert-transdata,eliminate-redundant", "w = Const()\nop = Relu(w)")


def test_rnn_formats_use_transdata_rnn_with_the_sizes_of_the_op():
    before = """
        w = Data() -> <f16[43,120]>
        b = Data() -> <f16[480]>
        rnn = DynamicRNN(w<@ FRACTAL_ZN_RNN>, b<@ ND_RNN_BIAS>) {input_size=13, hidden_size=30} -> <f16[4]>, <f16[120] @ ND_RNN_BIAS>
    """
    after = """
        w = Data()
        b = Data()
        tw = TransDataRNN(w) {input_size=13, hidden_size=30, src_format=ND} -> <@ FRACTAL_ZN_RNN[3,8,16,16]>
        tb = TransDataRNN(b) -> <@ ND_RNN_BIAS[512]>
        rnn = DynamicRNN(tw, tb)
        back = TransDataRNN(rnn:1) {input_size=13, hidden_size=30}
    """
    assert_rewrites(before, "insert-transdata", after)


def test_monads_and_ordering_edges_are_left_alone():
    before = """
        u = Const() kind=monad
        x = Data() -> <f32[1,3,4,4]>
        op = Assign(x, u<@ f16 NC1HWC0>) -> <f32[1,3,4,4] @ NC1HWC0>
        state = UpdateState(u, op) -> <monad>
    """
    after = before + "back = TransData(op)"
    assert_rewrites(before, "insert-transdata,insert-cast", after.replace("u<@ f16 NC1HWC0>", "u"))


def test_the_hardware_format_is_refused():
    graph = passlens.from_text(relu("[1,3,4,4]", "NCHW", "NC1KHKWHWC0"))
    error = passlens.run(graph, passes="insert-transdata").finish().summary.error
    assert (error.node, error.step) == ("op", 1)
    assert "NC1KHKWHWC0" in error.message


def test_the_lstm_weight_gradient_takes_its_padded_shape():
    before = """
        x = Data() -> <f16[8,8]>
        grad = BasicLSTMCellWeightGrad(x) -> <f16[48,64] @ FRACTAL_Z reshape_type=CN>, <f16[64]>
        out = NetOutput(grad)
    """
    after = """
        x = Data()
        grad = BasicLSTMCellWeightGrad(x) -> <f16[64,48]>, <f16[64]>
        back = TransData(grad) -> <f16[64,48,1,1]>
        unpad = Reshape(back) -> <f16[48,64]>
        out = NetOutput(unpad)
    """
    assert_rewrites(before, "insert-transdata", after)


def test_a_weight_is_cast_from_its_device_dtype():
    before = """
        w = Const() -> <f32[4] @ f16> fill=1
        op = Relu(w<@ f16>) -> <f32[4]>
    """
    assert_rewrites(before, "insert-cast")


def test_conversions_inside_a_subgraph_stay_inside_it():
    before = """
        x = Data() -> <f32[1,3,4,4]>
        outer = Relu(x) -> <f32[1,3,4,4] @ NC1HWC0>
        branch = If(x) -> <f32[1,3,4,4]>
        subgraph then {
          inner = Relu(outer<@ NC1HWC0>) -> <f32[1,3,4,4]>
          result = NetOutput(inner)
        }
    """
    after = """
        x = Data()
        outer = Relu(x)
        back = TransData(outer)
        branch = If(x)
        subgraph then {
          there = TransData(back)
          inner = Relu(there)
          result = NetOutput(inner)
        }
    """
    assert_rewrites(before, "insert-transdata,eliminate-redundant,check-consistency", after)
