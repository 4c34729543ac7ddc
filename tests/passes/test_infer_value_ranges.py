"""infer-value-ranges. Some cases restate GraphEngine's infer_value_range_pass_unittest.cc."""

import itertools
import operator
import random

import pytest

from tests.passes.outcomes import failure_of, run_text

R = [[1, 100], [1, 240], [4, 4], [192, 192]]
ANY = [1, -1]


def as_lists(ranges):
    return ranges and [list(pair) for pair in ranges]


def range_of(text, name="y"):
    run = run_text(text, "infer-value-ranges")
    assert run.trace.summary.error is None
    return as_lists(run.graph[name].outputs[0].value_range)


def binary(op, tensor, first, second):
    """`second` is a constant's value, or the ranges of another input."""
    is_ranged = isinstance(second, list) and isinstance(second[0], list)
    other = (
        f"Data() -> <{tensor} value_range={second}>"
        if is_ranged
        else f"Const() -> <{tensor}> value={second}"
    )
    return (
        f"a = Data() -> <{tensor} value_range={first}>\nb = {other}\ny = {op}(a, b) -> <{tensor}>"
    )


def test_an_op_with_no_rule_is_left_alone():
    assert range_of("x = Data() -> <f16[1,1,4,192]>\ny = AddN(x) -> <f16[1,1,4,192]>") is None


def test_a_static_shape_needs_no_range():
    assert range_of("x = Data() -> <f16[1,1,4,192]>\ny = Shape(x) -> <i32[4]>") is None


def test_a_shape_range_becomes_a_value_range_at_both_ends():
    text = f"x = Data() -> <f16[-1,-1,4,192]>\ny = Shape(x<shape_range={R}>) -> <i32[4]>\nout = NetOutput(y)"
    graph = run_text(text, "infer-value-ranges").graph
    assert (
        as_lists(graph["y"].outputs[0].value_range)
        == as_lists(graph["out"].inputs[0].port.value_range)
        == R
    )


@pytest.mark.parametrize(
    ("tensor", "first", "second", "result"),
    [
        pytest.param("i64[4]", [ANY, *R[1:]], [1, 1, 1, 1], [ANY] * 4, id="one range is unbounded"),
        pytest.param("i64[2]", [ANY, [0, 240]], [ANY, [0, 240]], None, id="both are unbounded"),
        pytest.param("i64[]", [ANY], 1, [ANY], id="an unbounded scalar"),
        pytest.param("i32[]", [[1, 100]], 2, [[3, 102]], id="a bounded scalar"),
        pytest.param("i64[4]", R, [1, 1, 1, 1], [[2, 101], [2, 241], [5, 5], [193, 193]], id="int64 vectors"),
        pytest.param("i32[4]", R, [1, 100, 2, 200], [[2, 101], [101, 340], [6, 6], [392, 392]], id="int32 vectors"),
    ],
)  # fmt: skip
def test_the_kernel_runs_on_the_bounds(tensor, first, second, result):
    assert range_of(binary("Add", tensor, first, second)) == result


@pytest.mark.parametrize(
    ("op", "function"),
    [
        ("Sub", operator.sub),
        ("Mul", operator.mul),
        ("FloorDiv", operator.floordiv),
        ("Maximum", max),
    ],
)
def test_the_range_is_that_of_all_possible_results(op, function):
    generator = random.Random(op)
    for _ in range(20):
        first, second = (sorted(generator.choices(range(1, 12), k=2)) for _ in range(2))
        spans = (range(low, high + 1) for low, high in (first, second))
        results = list(itertools.starmap(function, itertools.product(*spans)))
        assert range_of(binary(op, "i32[]", [first], [second])) == [[min(results), max(results)]]


def test_a_divisor_that_may_be_zero_gives_no_range():
    assert range_of(binary("FloorDiv", "i32[]", [[4, 9]], [[-3, 3]])) is None


def case(first, second, attrs=""):
    def branch(name, ranges):
        return f"""subgraph {name} {{
          {name}_a = Data() {{parent_index=0}} -> <i32[4]>
          {name}_b = Data() {{parent_index=1}} -> <i32[2]>
          {name}_made = Magic() -> <i32[{len(ranges)}] value_range={ranges}>
          {name}_end = NetOutput({name}_made<{{parent_index=0}}>)
        }}"""

    return f"""
        a = Data() -> <i32[4] value_range=[[1,1],[1,1],[1,-1],[1,224]]>
        b = Data() -> <i32[2] value_range=[[1,100],[1,10]]>
        y = Case(a, b) {attrs} -> <i32[2]>
        {branch("one", first)}
        {branch("two", second)}
    """


def test_the_branches_receive_the_parents_ranges():
    text = case([ANY, ANY], [ANY, ANY])
    for branch in ("one", "two"):
        assert range_of(text, f"{branch}_a") == [[1, 1], [1, 1], ANY, [1, 224]]
        assert range_of(text, f"{branch}_b") == [[1, 100], [1, 10]]


@pytest.mark.parametrize(
    ("first", "second", "result"),
    [
        pytest.param([ANY, ANY], [ANY, ANY], [ANY, ANY], id="equal unbounded ranges"),
        pytest.param([[2, 3], [4, 5]], [[2, 3], [4, 6]], [[2, 3], ANY], id="a pair differs"),
        pytest.param([[2, 3], [4, 5]], [[2, 3]], None, id="the lengths differ"),
    ],
)
def test_branches_merge(first, second, result):
    assert range_of(case(first, second)) == result


def test_batches_cannot_merge():
    text = case([ANY, ANY], [ANY, ANY], "{_batch_num=2}")
    assert failure_of(text, "infer-value-ranges") == ("multi-batch-ranges", "y")


def test_in_one_driver_run_a_reshape_gets_its_shape_range():
    text = """
        x = Data() -> <f32[-1,-1,4] shape_range=[[1,8],[2,5],[4,4]]>
        dims = Shape(x)
        first = Const() -> <i32[1]> value=[0]
        second = Const() -> <i32[1]> value=[1]
        four = Const() -> <i32[1]> value=[4]
        batch = Gather(dims, first)
        length = Gather(dims, second)
        width = Mul(length, four)
        flat = Concat(batch, width) {axis=0}
        y = Reshape(x, flat)
    """
    [port] = run_text(text, "infer-shapes+fold-constants+infer-value-ranges").graph["y"].outputs
    assert (port.shape, port.shape_range) == ((-1, -1), ((1, 8), (8, 20)))
