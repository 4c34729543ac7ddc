"""What a plug-in can say about an op, and what happens to what was known before."""

import numpy as np
import pytest

import passlens
from passlens import Parameter, PassLensError, Port, from_text, register_op
from passlens.ops import define, definitions, lookup, operand_roles
from passlens.ops.definition import amend, restore
from passlens.targets.operands import request_for

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


@pytest.fixture(autouse=True)
def builtin_ops_only():
    before = definitions()
    yield
    restore(before, definitions())


def first(inputs, attrs):
    return [inputs[0]]


def same_type(inputs, attrs):
    return [Port(inputs[0].dtype, inputs[0].shape)]


def fused(op):
    graph = from_text(f"""
        x = Data() -> <f16[1,16,8,8]>
        w = Data() -> <f16[16,16,1,1]>
        b = Data() -> <f16[16]>
        y = {op}(x, w, b, x) -> <f16[1,16,8,8]>
    """)
    return request_for(graph, graph["y"])


def test_a_builtin_rule_cannot_go_to_an_unknown_op_or_overwrite_another():
    with pytest.raises(KeyError):
        amend("Relux", kernel=first)
    with pytest.raises(ValueError, match="already has its kernel"):
        amend("Relu", kernel=first)
    with pytest.raises(ValueError, match="'Relu' is already defined"):
        define("Rectifier", aliases=["Relu"])


def test_adding_to_a_known_op_keeps_the_rest_under_all_spellings():
    before = lookup("ReLU")
    register_op("Relu", values=first, aliases=["my::Relu"])
    after = lookup("ReLU")
    assert after is lookup("Relu") is lookup("my::Relu")
    assert (after.name, after.family) == ("ReLU", "activation")
    assert (after.shape_rule, after.kernel) == (before.shape_rule, before.kernel)
    assert after.value_rule and not before.value_rule


def test_replacing_a_part_warns_unless_it_is_explicit():
    before = lookup("ReLU")
    with pytest.warns(UserWarning, match="replaces the kernel of ReLU. Pass replace=True"):
        register_op("Relu", kernel=lambda inputs, attrs: [-inputs[0]], family="activation")
    site = type("Site", (), {"attrs": {}})
    assert lookup("ReLU").kernel(site, 2) == (-2,)
    assert (lookup("ReLU").shape_rule, lookup("ReLU").family) == (before.shape_rule, "activation")
    register_op("Relu", kernel=first, replace=True)
    assert lookup("ReLU").kernel(site, 2) == (2,)


def test_taking_the_spelling_of_another_op_warns_and_lasts():
    with pytest.warns(UserWarning, match="the definition of Swish"):
        register_op("MySwish", aliases=["Swish"])
    register_op("SiLU", values=first)
    assert (lookup("Swish").name, lookup("SiLU").name) == ("MySwish", "SiLU")


def test_a_written_parameter_adds_to_the_traits():
    register_op("AllReduce", parameters=[Parameter("x", access="write")])
    assert lookup("HcomAllReduce").traits == {"communication", "side-effect", "in-place"}


def test_a_name_inherits_nothing_but_roles_and_like_do():
    assert fused("Conv2D").fused_inputs == [3]
    register_op("ConvFoo")
    assert fused("ConvFoo").fused_inputs == []
    register_op("Foo", operands=["data", "filter", "argument", "fused"])
    assert (fused("Foo").operands, fused("Foo").fused_inputs) == ((0, 1, 3), [3])
    register_op("Bar", like="Conv")
    assert (fused("Bar").op, fused("Bar").fused_inputs) == ("Bar", [3])
    assert lookup("Bar").shape_rule is lookup("Conv2D").shape_rule


@pytest.mark.parametrize(
    ("arguments", "roles"),
    [("axis, x, x", ["axis", "data", "data"]), ("x, x, axis", ["data", "data", "axis"])],
)
def test_an_axis_is_found_at_either_end(arguments, roles):
    graph = from_text(f"x = Data() -> <f32[2]>\naxis = Data() -> <i32[]>\ny = Concat({arguments})")
    assert operand_roles(graph["y"]) == roles


def test_a_value_rule_carries_a_shape_to_a_reshape():
    register_op("Flip", infer=same_type, values=lambda inputs, attrs: [np.flip(inputs[0])])
    graph = from_text("""
        x = Data() -> <f32[2,3,4]>
        dims = Shape(x)
        flipped = Flip(dims)
        y = Reshape(x, flipped)
    """)
    run = passlens.run(graph, passes="infer-shapes")
    run.finish()
    assert run.graph["y"].outputs[0].shape == (4, 3, 2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"family": "conv"}, "unknown family 'conv'. Choose from: io,"),
        ({"operands": ["weight"]}, "unknown operand role 'weight'. Choose from: data,"),
        ({"like": "Nothing"}, "not a known op"),
        ({"like": "Sigmoid"}, "already defined"),
    ],
)
def test_a_wrong_word_is_refused(options, message):
    with pytest.raises(PassLensError, match=message):
        register_op("Relu", **options)


def test_an_edited_file_starts_from_what_was_known_without_it(tmp_path):
    path, start = tmp_path / "ops.py", "from passlens import register_op\n"
    path.write_text(start + "register_op('Mine', kernel=max, infer=max, aliases=['Gone'])")
    passlens.load_plugins(path)
    path.write_text(start + "register_op('Mine', kernel=min)")
    passlens.load_plugins(path)
    assert lookup("Mine").kernel and not lookup("Mine").shape_rule and not lookup("Gone").known


def test_the_gradient_of_an_activation_reads_all_its_inputs():
    activations = {op.name for op in definitions().values() if op.family == "activation"}
    gradients = sorted(name for name in activations if name.endswith("Grad"))
    assert len(gradients) >= 5
    for op in gradients:
        graph = from_text(f"x = Data() -> <f16[4]>\ny = {op}(x, x) -> <f16[4]>")
        assert request_for(graph, graph["y"]).operands == (0, 1), op
