"""A pin may name its nodes by a pattern or by an op type."""

import onnx
import pytest

import passlens
from passlens.api import resolve_settings
from passlens.errors import UsageError
from passlens.options import options_of

GRAPH = """
x = Data() -> <f32[4]>
i = Data() -> <i32[4]>
"a/relu[0]" = Relu(x) -> <f32[4]>
"a/tanh" = Tanh("a/relu[0]") -> <f32[4]>
"b/tanh" = Tanh("a/tanh") -> <f32[4]>
"b/*" = Relu("b/tanh") -> <f32[4]>
"a/count" = Add(i, i) -> <i32[4]>
out = NetOutput("b/*", "a/count")
"""


def in_fp32(graph, pins, **options):
    run = passlens.run(graph, pins=pins, precision="force-fp16", **options)
    assert not [each for each in run.finish().summary.warnings if each.code == "no-effect"]
    nodes = (node for node in run.graph if node.op not in ("Data", "Cast", "NetOutput", "Const"))
    return {node.name for node in nodes if node.outputs[0].physical.dtype == "float32"}


@pytest.mark.parametrize("pipeline", ["ge", "mindspore"])
@pytest.mark.parametrize(
    ("pins", "names"),
    [
        ({"a/*": ":float32"}, {"a/relu[0]", "a/tanh"}),
        ({"?/relu[0]": ":float32"}, {"a/relu[0]"}),
        ({"OpType::Tanh": ":float32"}, {"a/tanh", "b/tanh"}),
        ({"a/tanh": ":float16", "OpType::Tanh": ":float32"}, {"b/tanh"}),
        ({"*": ":float32", "OpType::Tanh": ":float16"}, {"a/relu[0]", "b/*"}),
        ({"b/*": ":float32"}, {"b/*"}),
    ],
    ids=["glob", "brackets", "type", "name-wins", "last-wins", "a-name-is-no-pattern"],
)
def test_what_a_pattern_pins(pins, names, pipeline):
    graph = passlens.from_text(GRAPH)
    assert in_fp32(graph, pins, pipeline=pipeline) == names
    settings = resolve_settings(graph, pins=pins)
    assert resolve_settings(graph, **options_of(settings)) == settings


@pytest.mark.parametrize("pattern", ["c/*", "OpType::Softmax", "OpType::Add", "OpType::Data"])
def test_a_pattern_that_matches_nothing_is_an_error(pattern):
    with pytest.raises(UsageError, match="matches no op that can be pinned to float32"):
        passlens.run(passlens.from_text(GRAPH), pins={pattern: ":float32"})


SCALED = onnx.parser.parse_model(
    '<ir_version: 10, opset_import: ["" : 17]> g (float[2,8] x) => (float[2,8] y) '
    "<float k = {3}> { s = Softmax(x)\n y = Mul(s, k) }"
)


def test_an_op_type_may_be_the_compilers_or_one_that_a_fusion_makes():
    assert in_fp32(SCALED, {"OpType::SoftmaxV2": ":float32"}) == {"s"}
    assert in_fp32(SCALED, {"OpType::Muls": ":float32"}) == {"y"}


def test_fix_writes_a_pattern_as_lines_that_atc_reads(tmp_path):
    passlens.fix(SCALED, tmp_path / "out", pins={"s*": ":float32", "OpType::Muls": ":float32"})
    assert (tmp_path / "out/keep_dtype.cfg").read_text().split() == ["s", "y"]
