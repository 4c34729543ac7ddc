"""infer-shapes. Some cases restate GraphEngine's infershape_pass_unittest.cc."""

import pytest

import passlens
from passlens.testing import assert_rewrites
from tests.passes.outcomes import codes, failure_of, run_text, warning_codes
from tests.shared_files import ROOT


def types(run, *names):
    return [(port.dtype, port.shape) for name in names for port in run.graph[name].outputs]


def inferred(text, passes="infer-shapes", **options):
    run = passlens.run(passlens.from_text(text), passes=passes, **options)
    assert run.finish().summary.error is None
    return run


def branches(*returned, op="Case", attrs=""):
    bodies = "".join(
        f"""subgraph b{index} {{
          c{index} = Const() -> <{port}>
          end{index} = NetOutput(c{index}<{{parent_index=0}}>)
        }}\n"""
        for index, port in enumerate(returned)
    )
    return f"pick = Data() -> <i32[]>\ncase = {op}(pick) {attrs} -> <?>\n{bodies}y = Relu(case)"


def test_an_unconnected_input():
    assert failure_of("add = AddN(_<f16[-1,2,3,4]>)", "infer-shapes") == ("shape-error", "add")


def switch_loop(update):
    return f"""
        x = Data() -> <f32[1,4]>
        limit = Const() value=9.0
        enter = Enter(x)
        merge = Merge(enter, next) -> <?>, <?>
        sum = ReduceSum(merge)
        less = Less(sum, limit)
        cond = LoopCond(less)
        switch = Switch(merge, cond) -> <?>, <?>
        exit = Exit(switch)
        same = Identity(switch:1)
        step = {update}
        next = NextIteration(step)
        after = Relu(exit)
    """


@pytest.mark.parametrize(
    ("update", "shape"), [("Add(same, same)", (1, 4)), ("Concat(same, same) {axis=0}", (-1, 4))]
)
def test_the_exit_waits_until_the_loop_has_settled(update, shape):
    run = inferred(switch_loop(update))
    visited = [step.node for step in run.trace.steps]
    assert visited[-2:] == ["exit", "after"]
    assert visited.count("exit") == 1
    assert types(run, "after") == [("float32", shape)]


def test_a_changed_description_is_copied_but_never_the_format():
    before = "x = Data() -> <f16[1,2,3,4] NHWC>\nout = NetOutput(x<f16[2,2,3,4] NCHW>)"
    assert_rewrites(before, "infer-shapes", "x = Data()\nout = NetOutput(x<f16[1,2,3,4] NCHW>)")


def test_an_equal_description_makes_no_step():
    assert (
        assert_rewrites("x = Data() -> <f16[1,2,3,4]>\nout = NetOutput(x)", "infer-shapes").steps
        == []
    )


BATCHES = "{_batch_num=2}"


@pytest.mark.parametrize("op", ["If", "Case"])
@pytest.mark.parametrize(
    ("returned", "attrs", "shape"),
    [
        pytest.param(["f32[1,2,3]", "f32[1,2,3,4]"], "", (-2,), id="the ranks differ"),
        pytest.param(["f32[1,2,3,4]", "f32[2,2,3,4]"], "", (-1, 2, 3, 4), id="a dim differs"),
        pytest.param(
            ["f32[1,2,3,4]", "f32[2,2,3,4]"], BATCHES, (2, 2, 3, 4), id="the largest batch"
        ),
        pytest.param(["f32[2,3]", "f32[3,2]"], BATCHES, (2, 3), id="the first on a tie"),
    ],
)
def test_branches_merge(op, returned, attrs, shape):
    run = inferred(branches(*returned, op=op, attrs=attrs))
    assert types(run, "case", "y") == [("float32", shape)] * 2
    assert run.graph["end0"].inputs[0].port.shape == run.graph["c0"].outputs[0].shape


@pytest.mark.parametrize(
    ("returned", "attrs", "words"),
    [
        pytest.param(["f16[1,2,3,4]", "f32[1,2,3,4]"], "", "both float16 and float32", id="the dtypes differ"),
        pytest.param(["f16[1]", "f16[1,2]", "f32[1]"], "", "both float16 and float32", id="after a rank"),
        pytest.param(["f16[1,2,3,4]", "f32[1,2,3,4]"], BATCHES, "both float16 and float32", id="the dtypes of batches differ"),
        pytest.param(["f32[1,2,3,4]", f"f32[{2**63 - 1},2,3,4]"], BATCHES, "overflows", id="a size overflows"),
        pytest.param(["f32[1,2]", "f32[-1,2]"], BATCHES, "must be static", id="a dynamic batch"),
    ],
)  # fmt: skip
def test_branches_that_cannot_merge(returned, attrs, words):
    step = run_text(branches(*returned, attrs=attrs), "infer-shapes").trace.steps[-1]
    assert (step.failed, step.node, step.reason.code) == (True, "case", "branches-disagree")
    assert words in step.reason.text


def while_loop(update):
    return f"""
        x = Data() -> <f32[1,4]>
        loop = While(x) -> <?>
        subgraph cond {{
          seen = Data() {{parent_index=0}} -> <?>
          total = ReduceSum(seen)
          decide = NetOutput(total)
        }}
        subgraph body {{
          item = Data() {{parent_index=0}} -> <?>
          new = {update}
          end = NetOutput(new<{{parent_index=0}}>)
        }}
        y = Relu(loop)
    """


@pytest.mark.parametrize(
    ("update", "inside", "outside"),
    [
        ("Relu(item)", (1, 4), (1, 4)),
        ("Concat(item, item) {axis=0}", (-1, 4), (-1, 4)),
        ("Transpose(item) {perm=[1,0]}", (-1, -1), (-1, -1)),
        ("ExpandDims(item) {axis=0}", (1, 4), (-2,)),
    ],
)
def test_a_while_holds_for_every_iteration(update, inside, outside):
    shapes = [
        shape for _, shape in types(inferred(while_loop(update)), "seen", "item", "loop", "y")
    ]
    assert shapes == [inside, inside, outside, outside]


def test_a_while_that_grows_a_dim_says_so_and_gives_it_a_range():
    run = inferred(while_loop("Concat(item, item) {axis=0}"))
    assert run.graph["loop"].outputs[0].shape_range == ((1, -1), (4, 4))
    assert run.trace.summary.results["first_dynamic"]["node"] == "loop"


def test_a_while_must_keep_its_dtype():
    text = while_loop("Cast(item) {dst_type=float16}")
    assert failure_of(text, "infer-shapes") == ("branches-disagree", "loop")


def test_a_value_crosses_into_and_out_of_a_call():
    text = """
        x = Data() -> <f32[6,4]>
        rows = Const() -> <i32[1]> value=[8]
        call = PartitionedCall(rows) -> <?>
        subgraph body {
          given = Data() {parent_index=0} -> <?>
          rest = Const() -> <i32[1]> value=[-1]
          both = Concat(given, rest) {axis=0}
          end = NetOutput(both<{parent_index=0}>)
        }
        y = Reshape(x, call)
    """
    for passes in ("infer-shapes", "infer-shapes+fold-constants"):
        assert types(inferred(text, passes), "y") == [("float32", (8, 3))]


SHAPE_ARITHMETIC = """
    x = Data() -> <f32[-1,6,4]>
    dims = Shape(x)
    parts = Unpack(dims) {axis=0} -> <?>, <?>, <?>
    width = Mul(parts:1, parts:2)
    flat = Pack(parts, width)
    y = Reshape(x, flat)
"""


@pytest.mark.parametrize(("shapes", "shape"), [(None, (-1, 24)), ({"x": (5, 2, 4)}, (5, 8))])
def test_a_computed_shape_is_followed_as_far_as_it_is_known(shapes, shape):
    assert types(inferred(SHAPE_ARITHMETIC, shapes=shapes), "y") == [("float32", shape)]


def test_a_new_input_shape_overrules_the_files_shapes():
    text = "x = Data() -> <f32[1,4]>\ny = Relu(x) -> <f32[1,4]>\nout = NetOutput(y)"
    assert inferred(text, shapes={"x": (-1, 4)}).graph["out"].inputs[0].port.shape == (-1, 4)


def test_a_step_shows_the_tensors_before_and_after():
    [step] = inferred("x = Data() -> <f32[2,3]>\ny = Transpose(x) -> <f32[9,9]>").trace.steps
    assert step.reason.text == "y (Transpose) makes f32[3,2] from f32[2,3]."
    assert step.reason.facts == {
        "node": "y",
        "op": "Transpose",
        "inputs": ["f32[2,3]"],
        "before": ["f32[9,9]"],
        "after": ["f32[3,2]"],
    }


def test_a_failure_marks_the_first_failing_node_with_its_inputs():
    text = "x = Data() -> <f32[2,3]>\na = Relu(x)\nbad = MatMul(a, x)\nworse = MatMul(bad, x)"
    run = run_text(text, "infer-shapes")
    assert run.trace.summary.error.node == "bad"
    assert run.trace.summary.error.message == (
        "bad (MatMul) cannot be inferred from f32[2,3] and f32[2,3]: the inner dims differ: 3 and 2."
    )
    assert types(run, "a") == [("float32", (2, 3))]


def test_an_op_with_no_rule_keeps_the_files_shapes_and_is_named_once():
    text = "x = Data() -> <f32[2]>\na = Magic(x) -> <i8[7]>\nb = Magic(a) -> <?>\nc = Relu(a)"
    run = inferred(text)
    assert types(run, "a", "b", "c") == [("int8", (7,)), (None, (-2,)), ("int8", (7,))]
    assert warning_codes(run.trace) == ["unknown-op"]


def test_the_first_node_that_turns_dynamic():
    text = "x = Data() -> <f32[4]>\na = Relu(x)\nb = NonZero(a)\nc = Abs(b)\nd = Unique(a)"
    trace = inferred(text).trace
    place = trace.summary.results["first_dynamic"]
    step = trace.steps[place["step"] - 1]
    assert (place["node"], step.node, step.reason.code) == ("b", "b", "turned-dynamic")
    assert [step.node for step in trace.steps if step.reason.code == "turned-dynamic"] == ["b", "d"]


def test_a_dynamic_input_is_the_first_until_it_is_given_a_shape():
    run = inferred(SHAPE_ARITHMETIC)
    assert run.trace.summary.results["first_dynamic"] == {"step": 1, "node": "x"}
    again = passlens.run(run.graph, passes="infer-shapes")
    assert again.finish().summary.results["first_dynamic"]["node"] == "x"
    assert inferred(SHAPE_ARITHMETIC, shapes={"x": (1, 6, 4)}).trace.summary.results == {}


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("infer-shapes", {"entered-subgraphs", "left-subgraphs", "turned-dynamic", "inferred"}),
        ("infer-value-ranges", {"value-range"}),
        ("infer-failure", {"shape-error"}),
    ],
)
def test_an_example_shows_what_its_comment_says(name, shown):
    path = ROOT / "examples" / f"{name}.pir"
    passes = path.read_text().partition("Passes: ")[2].splitlines()[0]
    trace = passlens.run(path, passes=passes).finish()
    assert shown <= set(codes(trace.steps))
    assert trace.summary.status == ("failed" if name == "infer-failure" else "done")
