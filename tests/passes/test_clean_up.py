"""The clean-up passes, on the graphs of MindSpore's and GraphEngine's own unit tests."""

import pytest

import passlens
from passlens.targets import candidates
from passlens.testing import assert_rewrites
from passlens.transforms.mindspore import merge_cast

T = "f32[2,32,224,224]"
K = "<@ f16 NC1HWC0>"


def add_then_sub(between="", operand="add"):
    return f"""
        x = Data() -> <{T}>
        y = Data() -> <{T}>
        add = Add(x{K}, y{K}) -> <{T} @ f16 NC1HWC0>
        {between}
        sub = Sub({operand}{K}, y{K}) -> <{T} @ f16 NC1HWC0>
        out = NetOutput(sub)
    """


def four_left(op, between="", operand="add"):
    return f"""
        x = Data()
        y = Data()
        a = {op}(x)
        b = {op}(y)
        add = Add(a, b)
        {between}
        c = {op}(y)
        sub = Sub({operand}, c)
        d = {op}(sub)
        out = NetOutput(d)
    """


def chain(*nodes, first="f32[1,3,4,4]"):
    """Each node reads the one before it, as the one before describes it."""
    lines, port = [f"n0 = Data() -> <{first}>"], first
    for index, (op, result, *attrs) in enumerate(nodes, 1):
        lines.append(f"n{index} = {op}(n{index - 1}<{port}>) {''.join(attrs)} -> <{result}>")
        port = result
    return "\n".join([*lines, f"last = Sinh(n{len(nodes)}<{port}>)"])


DIRECT = "n0 = Data()\nlast = Sinh(n0)"


def test_a_cast_merges_into_the_next_op():
    before = f"""
        x = Data() -> <{T}>
        cast = Cast(x<@ f32>) -> <f16[2,32,224,224] @ f16>
        op = Four2Five(cast<@ f16>) -> <f16[2,32,224,224] @ f16 NC1HWC0>
    """
    assert_rewrites(before, "merge-cast", "x = Data()\nop = Four2Five(x<@ f32 NCHW>)")
    assert_rewrites(before, "merge-cast{keep-lossy=true}")
    assert_rewrites(before + "other = Relu(cast)", "merge-cast")


def test_a_cast_merges_into_the_prior_op():
    before = f"""
        x = Data() -> <f16[2,32,224,224]>
        op = Five2Four(x{K}) -> <f16[2,32,224,224] @ f16>
        cast = Cast(op<@ f16>) -> <{T} @ f32>
        out = NetOutput(cast)
    """
    after = "x = Data()\nop = Five2Four(x) -> <f32 @ f32 NCHW>\nout = NetOutput(op)"
    assert_rewrites(before, "merge-cast", after)


@pytest.mark.parametrize(
    ("given", "wanted", "differs"),
    [
        (T, "@ f32 NC1HWC0", "format"),
        (T, "@ f16 NCHW", "dtype"),
        (f"{T} @ FRACTAL_Z", "@ FRACTAL_Z groups=2", "number of groups"),
        (f"{T} @ NC1HWC0", "@ NC1HWC0 c0=8", "block size C0"),
        ("f32[10]", "@ NC1HWC0", "format"),
        (T, "@ NHWC", None),
        (T, "@ ND", None),
        ("f32[]", "@ NC1HWC0", None),
        ("f32[32]", "@ NC1HWC0", None),
    ],
)
def test_consistency(given, wanted, differs):
    graph = passlens.from_text(
        f"x = Data() -> <{given}>\nd = Depend(x, x) -> <{given}>\ncast = Cast(d<{wanted}>)"
    )
    trace = passlens.run(graph, passes="check-consistency").finish()
    failures = [(step.node, step.reason.facts["differs"]) for step in trace.steps]
    assert failures == ([("cast", differs)] if differs else [])


@pytest.mark.parametrize(("op", "count"), [("TransData", "transdata"), ("Cast", "casts")])
def test_six_become_four(op, count):
    trace = assert_rewrites(
        add_then_sub(), f"insert-{op.lower()},eliminate-redundant", four_left(op)
    )
    assert [getattr(entry, count) for entry in trace.summary.passes] == [6, 4]
    assert not trace.summary.warnings


def test_a_pair_cancels_across_depends():
    depends = "\n".join(
        f"{name} = Depend({source}, x) -> <{T}>"
        for name, source in [("d1", "add"), ("d2", "d1"), ("d3", "d2")]
    )
    after = four_left("Cast", depends.replace(T, "@ f16 NC1HWC0"), "d3")
    assert_rewrites(add_then_sub(depends, "d3"), "insert-cast,eliminate-redundant", after)


def test_a_shared_depend_is_copied_so_that_its_other_reader_is_unharmed():
    before = add_then_sub(f"d1 = Depend(add, x) -> <{T}>\nother = NetOutput(d1)", "d1")
    between = "back = Cast(add)\nd1 = Depend(back, x)\nother = NetOutput(d1)\ncopy = Depend(add, x)"
    assert_rewrites(before, "insert-cast,eliminate-redundant", four_left("Cast", between, "copy"))


def test_getitem_of_a_tuple():
    before = """
        x = Data() -> <f32[2]>
        y = Data() -> <f32[3]>
        pair = MakeTuple(x, y) -> <tuple>
        index = Const() kind=scalar value=0
        item = TupleGetItem(pair, index) -> <f32[2]>
        out = NetOutput(item)
    """
    assert_rewrites(before, "simplify-tuples", "x = Data()\ny = Data()\nout = NetOutput(x)")


def two_adds(first="x, y", second="x, y"):
    return f"""
        x = Data() -> <{T}>
        y = Data() -> <{T}>
        a = Add({first})
        b = Add({second})
        mul = Mul(a, b)
    """


ONE_ADD = "x = Data()\ny = Data()\na = Add(x, y)\nmul = Mul(a, a)"


def test_cse():
    assert_rewrites(two_adds(), "cse", ONE_ADD)
    before = """
        x = Data()
        y = Data()
        a = Add(x, y)
        m1 = Mul(a, y)
        s1 = Sub(a, x)
        left = Add(m1, s1)
        m2 = Mul(a, y)
        a2 = Add(x, y)
        s2 = Sub(a2, x)
        right = Add(m2, s2)
        sum = Add(left, right)
    """
    after = before[: before.index("m2 =")] + "sum = Add(left, left)"
    assert len(assert_rewrites(before, "cse", after).steps) == 4


def test_cse_compares_kernels():
    kernel = f"x{K}, y{K}"
    assert_rewrites(two_adds(kernel), "cse")
    assert_rewrites(two_adds(kernel, kernel.replace("f16", "f32", 1)), "cse")
    assert_rewrites(two_adds(kernel, kernel.replace("NC1HWC0", "NCHW", 1)), "cse")
    assert_rewrites(two_adds(kernel, kernel), "cse", ONE_ADD)


@pytest.mark.parametrize("op", ["TensorMove", "RandomUniform", "Assign", "NeverHeardOfIt"])
def test_cse_leaves_side_effects_and_says_why(op):
    trace = assert_rewrites(two_adds().replace("Add", op), "cse")
    assert [(each.node, each.reason.code) for each in trace.declines] == [("b", "side-effect")]


@pytest.mark.parametrize(
    ("first", "middle", "is_lossy"),
    [
        ("f32", "f16", True),
        ("f32", "i32", True),
        ("i8", "u8", True),
        ("f16", "f32", False),
        ("u8", "i16", False),
    ],
)
def test_a_lossy_pair_goes_with_a_warning(first, middle, is_lossy):
    before = chain(("Cast", f"{middle}[4]"), ("Cast", f"{first}[4]"), first=f"{first}[4]")
    trace = assert_rewrites(before, "eliminate-redundant", DIRECT)
    warnings = [(each.code, each.step, each.node) for each in trace.summary.warnings]
    assert warnings == [("lossy-cast-removed", 1, "n2")] * is_lossy
    assert_rewrites(before, "eliminate-redundant{keep-lossy}", None if is_lossy else DIRECT)


def test_of_three_casts_the_lossless_pair_goes():
    before = chain(("Cast", "f16[4]"), ("Cast", "f32[4]"), ("Cast", "f16[4]"), first="f32[4]")
    trace = assert_rewrites(
        before, "eliminate-redundant", "n0 = Data()\nn1 = Cast(n0)\nlast = Sinh(n1)"
    )
    assert not trace.summary.warnings


def test_transposes_and_transdata_cancel():
    there, back = ("Transpose", "f32[1,4,4,3]", "{perm=[0,2,3,1]}"), ("Transpose", "f32[1,3,4,4]")
    assert_rewrites(chain(there, (*back, "{perm=[0,3,1,2]}")), "eliminate-redundant", DIRECT)
    assert_rewrites(chain(there, (*back, "{perm=[0,3,2,1]}")), "eliminate-redundant")
    pack, unpack = ("TransData", "f32[1,3,4,4] @ NC1HWC0"), ("TransData", "f32[1,3,4,4]")
    assert_rewrites(chain(pack, unpack), "eliminate-redundant", DIRECT)
    assert_rewrites(chain(pack, ("TransData", "f32[1,3,4,4] @ NHWC")), "eliminate-redundant")


def test_other_inputs_are_not_merged():
    before = """
        x = Split() -> <f32[4]>, <f32[4]>
        shape = Const() value=[2,2]
        r0 = Reshape(x, shape) -> <f32[2,2]>
        r1 = Reshape(x:1, shape) -> <f32[2,2]>
        c0 = Cast(x) -> <f16[4]>
        c1 = Cast(x:1) -> <f16[4]>
    """
    assert_rewrites(before, "cse")


def test_stream_labels_keep_twins_apart():
    lines = ["v = Variable() -> <f32[1,3,4,4]>"] + [
        f"t{n} = TransData(v) {{_stream_label={label}, id={n}}} -> <f32[1,3,4,4] @ NC1HWC0>"
        for n, label in enumerate("abb")
    ]
    before = "\n".join([*lines, "out = NetOutput(t0, t1, t2)"])
    assert_rewrites(before, "cse", "\n".join([*lines[:3], "out = NetOutput(t0, t1, t1)"]))


def test_reshape_pairs():
    there, back = ("Reshape", "f32[3,16]"), ("Reshape", "f32[1,3,4,4]")
    assert_rewrites(chain(there, back), "remove-reshape-pairs", DIRECT)
    for before, code in [
        (chain(there, ("Reshape", "f32[48]")), "shapes-differ"),
        (chain(there, back) + "\nother = Relu(n1)", "several-readers"),
        (
            chain(("Reshape", "f32[-1]"), ("Reshape", "f32[-1,4]"), first="f32[-1,4]"),
            "dynamic-shape",
        ),
    ]:
        [decline] = assert_rewrites(before, "remove-reshape-pairs").declines
        assert decline.reason.code == code


def test_control_edges_outlive_a_cancelled_pair():
    before = """
        x = Data() -> <f16[4]>
        early = NoOp()
        up = Cast(x) -> <f32[4]> after=[early]
        down = Cast(up) -> <f16[4]>
        last = Sinh(down)
        late = NoOp() after=[down]
    """
    after = (
        "x = Data()\nearly = NoOp()\nlast = Sinh(x) after=[early]\nlate = NoOp() after=[x, early]"
    )
    assert_rewrites(before, "eliminate-redundant", after)


def test_merge_cast_asks_the_table_about_a_wide_node_a_few_times(monkeypatch):
    asked = []

    def has_kernel(graph, target, node, ports):
        asked.append(node.name)
        return candidates.has_kernel(graph, target, node, ports)

    monkeypatch.setattr(merge_cast, "has_kernel", has_kernel)
    rows = [f"c{at} = Cast(x) -> <f32[1,16] @ ND>" for at in range(100)]
    joined = ", ".join(f"c{at}<@ ND>" for at in range(100))
    text = "\n".join(
        ["x = Data() -> <f16[1,16]>", *rows, f"cat = Concat({joined}) -> <f32[100,16]>"]
    )
    assert len(assert_rewrites(text, "merge-cast").declines) == 100
    assert 0 < asked.count("cat") < 5
