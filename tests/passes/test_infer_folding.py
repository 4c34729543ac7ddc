"""fold-constants."""

import pytest

import passlens
from passlens.testing import assert_rewrites
from tests.passes.outcomes import codes, run_text
from tests.shared_files import light_model

BOTH = ["infer-shapes,fold-constants", "infer-shapes+fold-constants"]
FLATTEN = """
    x = Data() -> <f32[{batch},6,4]>
    dims = Shape(x)
    index = Const() -> <i32[1]> value=[{index}]
    dim = Gather(dims, index)
    rest = Const() -> <i32[1]> value=[-1]
    flat = Concat(dim, rest) {{axis=0}}
    y = Reshape(x, flat)
"""


@pytest.mark.parametrize("passes", BOTH)
@pytest.mark.parametrize(
    ("batch", "index", "value", "shape"), [(2, 0, 2, [2, 24]), (-1, 1, 6, [6, -1])]
)
def test_shape_arithmetic_on_known_dims_becomes_one_constant(passes, batch, index, value, shape):
    after = f"x = Data()\nflat = Const() value=[{value},-1]\ny = Reshape(x, flat) -> <f32{shape}>"
    assert_rewrites(FLATTEN.format(batch=batch, index=index), passes, after)


def test_what_depends_on_an_unknown_dim_stays():
    run = run_text(FLATTEN.format(batch=-1, index=0), BOTH[0])
    assert (run.trace.summary.status, run.trace.summary.passes[1].steps) == ("done", 0)


def test_a_filled_tensor_of_any_size_is_one_number():
    before = "dims = Const() -> <i64[2]> value=[1000000,1000000]\none = Const() -> <f32[]> value=0.5\nw = Fill(dims, one)\ny = Relu(w)"
    after = "w = Const() -> <f32[1000000,1000000]> fill=0.5\ny = Relu(w<f32[1000000,1000000]>)"
    assert_rewrites(before, "fold-constants", after)


def test_a_reshaped_weight_is_a_constant_but_a_reshaped_parameter_is_not():
    before = """
        w = Const() -> <f32[12]> value=[1,2,3,4,5,6,7,8,9,10,11,12]
        p = Const() -> <f32[12]> kind=parameter
        a = Reshape(w) {shape=[2,6]}
        b = Reshape(p) {shape=[2,6]}
        y = Add(a, b)
    """
    after = "p = Const()\na = Const() value=[[1,2,3,4,5,6],[7,8,9,10,11,12]]\nb = Reshape(p)\ny = Add(a, b)"
    assert_rewrites(before, "fold-constants", after)


def test_a_shape_within_a_loop_is_not_folded():
    text = """
        x = Data() -> <f32[1]>
        loop = While(x) -> <?>
        subgraph body {
          item = Data() {parent_index=0} -> <?>
          dims = Shape(item)
          twice = Concat(item, item) {axis=0}
          end = NetOutput(twice<{parent_index=0}>, dims)
        }
    """
    run = run_text(text, BOTH[1])
    assert (run.graph["dims"].op, codes(run.trace.declines)) == ("Shape", ["in-loop"])


def test_resnet50_loses_its_weight_generators():
    run = passlens.run(light_model("resnet50"), passes=BOTH[1])
    assert run.finish().summary.passes[-1].nodes == 176
