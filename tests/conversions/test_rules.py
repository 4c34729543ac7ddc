"""The pure rules, against `cases.json`, which the page follows too, and against real runs."""

import json
from importlib.resources import files
from itertools import product

import msgspec
import pytest

import passlens
from passlens.conversions.agreement import Mode, mismatch
from passlens.conversions.cost import Cost, edge_cost, run_time_cost
from passlens.conversions.kinds import is_compiled, is_conversion
from passlens.conversions.planning import plan
from passlens.conversions.strategy import Strategy
from passlens.engine.pass_roles import strategy_of
from passlens.engine.records import decode, encode
from passlens.ir import Graph, Input, Node, Port, Ref, formats
from passlens.ops import definition_of
from passlens.transforms.pipelines import pipeline_named

CASES = json.loads(files("passlens.conversions").joinpath("cases.json").read_bytes())
each_edge = pytest.mark.parametrize("case", CASES["edges"], ids=lambda case: case["name"])


def ends(case):
    return msgspec.convert(case["have"], Port), msgspec.convert(case["want"], Port)


def test_packed_formats():
    assert set(CASES["packed_formats"]) == formats.PACKED
    assert formats.PACKED.isdisjoint(CASES["other_formats"])


@pytest.mark.parametrize("case", CASES["ports"], ids=lambda case: case["name"])
def test_default_layouts(case):
    assert msgspec.convert(case["port"], Port).is_default == case["is_default"]


@pytest.mark.parametrize("case", CASES["nodes"], ids=lambda case: case["name"])
def test_kinds_of_node(case):
    node = decode(encode(case["node"]), Node)
    assert definition_of(node).name == case["definition"]
    assert is_conversion(node) == case["is_conversion"]
    dialects = ("ge", "mindspore", "onnx")
    compiled = [each for each in dialects if is_compiled(Graph([node], dialect=each))]
    assert compiled == case["is_compiled_in"]


@each_edge
def test_agreement_in_each_mode(case):
    assert {mode: mismatch(*ends(case), mode) for mode in Mode} == case["mismatch"]


@each_edge
@pytest.mark.parametrize("strategy", Strategy)
def test_plans_and_costs(case, strategy):
    have, want = ends(case)
    assert [hop.op for hop in plan(strategy, have, want)] == case["plan"][strategy]
    cost = edge_cost(strategy, have, [want])
    assert (None if cost.dynamic else cost.bytes) == case["bytes"][strategy]


def test_readers_share_the_conversions_that_begin_their_plans():
    plain = Port("float32", (1, 32, 8, 8))
    wants = [plain.laid_out(format, "float16") for format in ("NCHW", "NC1HWC0", "NC1HWC0")]
    cast, transdata = 8192 + 4096, 4096 + 4096
    assert edge_cost(Strategy.ON_MISMATCH, plain, wants) == Cost(cast + transdata, 0)


def two_kernels(have, want):
    """A graph whose only edge with a mismatch goes from `have` to `want`."""
    plain = have.with_device(None)
    nodes = [
        Node(id=0, name="x", op="Data", outputs=(plain,)),
        Node(id=1, name="a", op="Relu", inputs=(Input(Ref(0, 0), plain),), outputs=(have,)),
        Node(id=2, name="b", op="Relu", inputs=(Input(Ref(1, 0), want),), outputs=(plain,)),
        Node(id=3, name="out", op="NetOutput", inputs=(Input(Ref(2, 0), plain),)),
    ]
    return Graph(nodes)


@pytest.mark.parametrize(
    "pipeline, first, strategy",
    [
        ("ge", "insert-conversions", Strategy.ON_MISMATCH),
        ("mindspore", "insert-transdata", Strategy.WRAP_AND_CANCEL),
    ],
)
def test_the_price_of_an_edge_is_what_its_pipeline_leaves_there(pipeline, first, strategy):
    passes = pipeline_named(pipeline).passes
    # merge-cast changes the kernels, which a price takes as given.
    rest = [name for name in passes[passes.index(first) :] if name != "merge-cast"]
    tensor = Port("float32", (1, 24, 8, 8))
    sides = product(("NCHW", "NC1HWC0", "FRACTAL_NZ"), ("float32", "float16", "bfloat16"))
    for have, want in product([tensor.laid_out(*side) for side in sides], repeat=2):
        run = passlens.run(two_kernels(have, want), passes=rest)
        assert run.finish().summary.error is None, (have, want)
        assert run_time_cost(run.graph) == edge_cost(strategy, have, [want]), (have, want)


@pytest.mark.parametrize(("pipeline", "casts"), [("ge", 1), ("mindspore", 2)])
def test_a_whole_run_leaves_the_planned_casts_between_fp16_and_bf16(pipeline, casts):
    graph = passlens.from_text("x = Data() -> <f32[1,32,8,8]>\na = Relu(x)\nb = Relu(a)")
    run = passlens.run(graph, pipeline=pipeline, pins={"a": "float16", "b": "bfloat16"})
    strategy = strategy_of(run.finish().summary.settings.passes)
    first, node, found = run.graph["a"], run.graph["b"], []
    planned = plan(strategy, first.outputs[0], node.inputs[0].port)
    while (node := run.graph.producer(node)) != first:
        found.insert(0, (node.op, node.outputs[0].physical))
    assert found == [(hop.op, hop.want.physical) for hop in planned]
    assert len(found) == casts
