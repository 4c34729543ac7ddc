"""insert-tensor-move. Some cases restate MindSpore's tests under pre_activate/ascend/enhancer."""

import pytest

from passlens.testing import assert_rewrites
from tests.passes.outcomes import codes, run_text

PASS = "insert-tensor-move"
INPUTS = "".join(f"{name} = Data() -> <f32[1,64,112,112]>\n" for name in "abc")

CASES = {
    "a graph input": (
        "y = AllReduce(a)",
        "m = TensorMove(a) -> <f32[1,64,112,112]>; y = AllReduce(m)",
    ),
    "the result of an in-place op": (
        "s = AssignAdd(a, b); y = AllReduce(s)",
        "s = AssignAdd(a, b); m = TensorMove(s); y = AllReduce(m)",
    ),
    "a graph input behind a Depend": (
        "r = ReLU(a); y = AllReduce(b); d = Depend(r, y)",
        "r = ReLU(a); m = TensorMove(b); y = AllReduce(m); d = Depend(r, y)",
    ),
    "each input of a Broadcast": (
        "r = ReLU(a); y = Broadcast(b, c); d = Depend(r, y)",
        "r = ReLU(a); m = TensorMove(b); n = TensorMove(c); y = Broadcast(m, n); d = Depend(r, y)",
    ),
    "each output of GetNext": (
        "g = GetNext() -> <f32[32,64]>, <i32[32]>; t = MakeTuple(g, g:1)",
        "g = GetNext(); m = TensorMove(g) -> <f32[32,64]>; n = TensorMove(g:1) -> <i32[32]>; "
        "t = MakeTuple(m, n)",
    ),
    "shared through a reshape": (
        "r = ReLU(a); f = Flatten(r); y = AllReduce(f); z = Neg(r)",
        "r = ReLU(a); f = Flatten(r); m = TensorMove(f); y = AllReduce(m); z = Neg(r)",
    ),
    "a monad is not copied": (
        "u = Const() kind=monad; l = Load(a, u); y = Send(l, u)",
        "u = Const(); l = Load(a, u); m = TensorMove(l); y = Send(m, u)",
    ),
    "cascade": (
        "r = ReLU(a); x = AllReduce(r, r) -> <f32>, <f32>; y = AllGather(x:1)",
        "r = ReLU(a); x = AllReduce(r, r); m = TensorMove(x:1); y = AllGather(m)",
    ),
}


def graph(lines):
    return INPUTS + lines.replace("; ", "\n")


@pytest.mark.parametrize("case", CASES)
def test_copies_are_inserted_once(case):
    before, after = map(graph, CASES[case])
    assert_rewrites(before, [PASS, PASS], after)


@pytest.mark.parametrize(
    "lines",
    [
        "r = ReLU(a); y = AllReduce(r)",
        "r = ReLU(a); y = AllReduce(r); z = AllGather(r); d = Depend(y, r)",
        "r = ReLU(a); x = AllReduce(r, r); y = AllGather(x, x:1)",
        "y = Receive(a)",
    ],
    ids=["only reader", "no other kernel", "whole cascade", "receive"],
)
def test_no_copy_is_needed(lines):
    assert_rewrites(graph(lines), PASS)


def test_getnext_needs_no_copy_without_loop_sink():
    assert_rewrites("g = GetNext()\nr = ReLU(g)", PASS + "{loop-sink=false}")


def test_a_wide_op_takes_one_step():
    run = run_text(graph(f"y = AllReduce({', '.join(['a'] * 2000)})"), PASS)
    assert codes(run.trace.steps) == ["copy-parameter"]
    assert len(run.trace.steps[0].added) == 2000


def test_a_copy_stays_in_its_subgraph():
    before = graph("i = If(); subgraph g {; y = AllReduce(a); }")
    after = graph("i = If(); subgraph g {; m = TensorMove(a); y = AllReduce(m); }")
    assert_rewrites(before, PASS, after)
