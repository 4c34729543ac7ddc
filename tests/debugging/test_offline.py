import json
import random
import re

import numpy as np
import pytest

import passlens
from passlens.engine.records import Snapshot, encode
from passlens.io.traces.recording import Recording
from passlens.io.traces.weightless import NO_LARGE_WEIGHTS, NO_WEIGHTS
from passlens.timeline.reasons import changed
from tests.debugging.sharing import page_parts
from tests.debugging.traces import trace_named

WEIGHTS = """
    x = Data() -> <f32[1,2,4,4] NCHW>
    w = Const() -> <f32[2,2,1,1] NCHW> value=[[[[71.125]],[[72.125]]],[[[73.125]],[[74.125]]]]
    p = Const() -> <f32[2]> kind=parameter value=[75.125,76.125]
    f = Const() -> <f32[2]> fill=77.125
    m = Const() -> <f32[2]> value=[78.125,79.125]
    q = Const() -> <i32[2]> value=[7654321,7654322]
    one = Const() -> <f32[]> value=81.125
    dims = Const() -> <i32[1]> value=[2]
    filled = Fill(dims, one)
    same = Identity(m)
    joined = ConcatD(q, q) {concat_dim=0}
    conv = Conv2D(x, w) {strides=[1,1,1,1], pads=[0,0,0,0]}
    norm = BNInference(conv, m, f) {epsilon=0.001}
    own = Own(p) {t={dtype=float32, shape=[1], value=[82.125]}}
    model = Own(own) {coefficients=[83.125,1.5,1.5,1.5,1.5,1.5,1.5,1.5,1.5]}
    pair = MakeTuple(m, p)
    out = NetOutput(pair, norm, filled, same, joined, model)
"""


def parts_of(trace):
    return page_parts(Recording.of(trace, "name"))


def secrets_in(text):
    numbers = [71.125 + n for n in range(13)]
    hexes = [np.array(n, dtype).tobytes().hex() for n in numbers for dtype in ("f2", "f4")]
    found = re.findall(r"\b[78]\d\.125|765432\d", text)
    return found + [each for each in hexes if re.search(f'"data":"[0-9a-f]*{each}', text)]


@pytest.mark.parametrize(
    "passes",
    ["infer-shapes,fold-constants,bind-tensors", "infer-shapes+fold-constants,fold-batchnorm"],
)
def test_no_value_of_a_weight_is_anywhere_in_the_file(passes):
    trace = passlens.run(passlens.from_text(WEIGHTS), passes=passes).finish()
    assert trace.summary.status == "done"
    assert secrets_in(" ".join(step.reason.text for step in trace.steps))
    parts = parts_of(trace)
    assert secrets_in("".join(parts.values())) == []
    assert '"epsilon":0.001' in parts["graph-0"]
    exported = [step["reason"] for step in json.loads(parts["steps-0"])]
    for step, reason in zip(trace.steps, exported, strict=True):
        assert reason["code"] == step.reason.code
        assert reason["text"] != step.reason.text or not secrets_in(step.reason.text)


@pytest.mark.parametrize(
    "attrs", [{"value": 71.125}, {"value": ((71.125,), (72.125,))}, {"w": (71.125,) * 20}]
)
def test_nor_in_what_a_dump_says_of_a_new_attribute(attrs):
    graph = passlens.from_text("x = Data() -> <f32[1]>")
    node = graph["x"].replace(attrs=passlens.ir.freeze(attrs))
    edit = {"after": {"attrs": node.attrs}}
    line = encode({"reason": changed(graph, graph["x"], node), "edits": [edit]})
    assert secrets_in(NO_WEIGHTS.steps(NO_WEIGHTS.reasons(line)).decode()) == []


def test_the_first_and_the_last_graph_are_whole():
    trace = trace_named("chaos-0")
    parts = parts_of(trace)
    for step in (0, len(trace.steps)):
        nodes = [NO_WEIGHTS.node(encode(node)) for node in Snapshot.of(trace.graph_at(step)).nodes]
        assert json.loads(parts[f"graph-{step}"])["nodes"] == list(map(json.loads, nodes))


def random_value(rng, depth=0):
    kind = rng.randrange(7 if depth < 3 else 4)
    if kind < 4:
        texts = ["c0de", "", 'a,"value":[1]}', "1.5]", "\\"]
        return rng.choice([7, -0.5, 1e-7, 2.5e30, None, True, rng.choice(texts)])
    if kind == 4:
        return [rng.choice([7, 0.25, 1e-7])] * rng.choice([1, 8, 9, 64, 65])
    if kind == 5:
        return [random_value(rng, depth + 1) for _ in range(rng.randint(1, 3))]
    return random_table(rng, depth + 1)


def random_table(rng, depth=0):
    keys = ["value", "fill", "data", "known_value", "min_value", "metadata", "a b", "k", '"value']
    return {key: random_value(rng, depth) for key in rng.sample(keys, rng.randint(1, 4))}


@pytest.mark.parametrize("weightless", [NO_WEIGHTS, NO_LARGE_WEIGHTS])
def test_cutting_bytes_removes_all_that_decoding_would_and_leaves_valid_json(weightless):
    def holds(outer, inner):
        if isinstance(outer, dict) and isinstance(inner, dict):
            return all(key in outer and holds(outer[key], inner[key]) for key in inner)
        if isinstance(outer, list) and isinstance(inner, list):
            return len(outer) == len(inner) and all(map(holds, outer, inner))
        return outer == inner

    rng = random.Random(5)
    nodes = [{"id": 1, "attrs": random_table(rng), "name": "n"} for _ in range(3000)]
    graph = json.loads(weightless.graph(encode({"nodes": nodes, "attrs": nodes[0]["attrs"]})))
    lines = b"\n".join(encode({"edits": [{"node": node}]}) for node in nodes)
    steps = [json.loads(line)["edits"][0]["node"] for line in weightless.steps(lines).split(b"\n")]
    assert (steps, graph["attrs"]) == (graph["nodes"], steps[0]["attrs"])
    for node, cut in zip(nodes, steps, strict=True):
        expected = json.loads(weightless.node(encode(node)))
        assert cut == expected or (weightless.drops_all and holds(expected, cut)), node
