import json
import random

import pytest

from passlens.io import load
from passlens.timeline import Difference, diff
from tests.io.mindspore.dumps import chain
from tests.timeline.checks import assert_follows, by_name, trace_of, write


def document(nodes):
    return json.dumps({"passlens": 1, "nodes": nodes})


def node(name, op, *inputs, **fields):
    return {"name": name, "op": op, "inputs": list(inputs), "outputs": [{}], **fields}


@pytest.fixture
def steps(tmp_path):
    def between(*stages):
        files = {f"{number}.json": document(nodes) for number, nodes in enumerate(stages)}
        trace = trace_of(write(tmp_path, files), tmp_path)
        assert_follows(trace, [load(tmp_path / name) for name in files], by_name)
        return [(step.reason.code, step.added, sorted(step.removed)) for step in trace.steps]

    return between


X = node("x", "Data")


def test_a_cancelled_pair_goes_in_one_step_for_all_its_readers(steps):
    pair = [node("up", "Cast", "x"), node("down", "Cast", "up")]
    before = [X, *pair, node("a", "Relu", "down"), node("b", "Tanh", "down")]
    after = [X, node("a", "Relu", "x"), node("b", "Tanh", "x")]
    assert steps(before, after) == [("eliminated", [], ["down", "up"])]


def test_a_fusion_takes_in_an_earlier_one_and_its_control_edges(steps):
    ab = node("ab", "Conv2D", "x", original_names=["a", "b"])
    before = [X, ab, node("c", "Relu", "ab"), node("out", "NetOutput", "c", after=["ab"])]
    abc = node("abc", "Conv2D", "x", original_names=["a", "b", "c"])
    after = [X, abc, node("out", "NetOutput", "abc", after=["abc"])]
    assert steps(before, after) == [("fused", ["abc"], ["ab", "c"])]


def test_a_fused_node_may_keep_the_name_of_a_member(steps):
    before = [
        X,
        node("conv", "Conv2D", "x"),
        node("bn", "BatchNorm", "conv"),
        node("y", "Exp", "bn"),
    ]
    after = [
        X,
        node("conv", "Conv2D", "x", original_names=["conv", "bn"]),
        node("y", "Exp", "conv"),
    ]
    assert steps(before, after) == [("fused", [], ["bn"])]


def test_separate_changes_are_separate_steps(steps):
    before = [X, node("a", "Relu", "x"), node("dead", "Exp", "x")]
    after = [X, node("t", "TransData", "x"), node("a", "Relu", "t", attrs={"alpha": 1})]
    assert steps(before, after) == [
        ("conversion-inserted", ["t"], []),
        ("attributes-changed", [], []),
        ("removed", [], ["dead"]),
    ]


def test_nodes_that_leave_a_subgraph_move_in_one_step(steps):
    body = [{"name": "body", "nodes": [node("a", "Relu", "x")]}]
    before = [X, node("call", "PartitionedCall", subgraphs=body)]
    assert steps(before, [X, node("a", "Relu", "x")]) == [("rebuilt", [], ["call"])]


def random_nodes(rng, prefix="", outer=()):
    """Drawn from few names, so that two such graphs share many. Cycles are allowed."""
    names = [f"{prefix}n{number}" for number in range(4 if prefix else 12) if rng.random() < 0.7]
    widths = {name: rng.choice([1, 1, 2]) for name in names}
    outputs = [*outer, *(f"{name}:{index}" for name in names for index in range(widths[name]))]
    nodes = []
    for name in names:
        inputs = [{"from": rng.choice(outputs)} for _ in range(rng.choice([0, 1, 1, 1, 2]))]
        each = node(name, rng.choice(["Cast", "TransData", "Add"]), *inputs)
        each["outputs"] = [{"dtype": rng.choice(["float16", "float32"])}] * widths[name]
        each["after"] = rng.sample(names, rng.random() < 0.15)
        each["original_names"] = [
            f"{prefix}n{rng.randrange(12)}" for _ in range(rng.choice([0, 2]))
        ]
        if name in ("n0", "n1", "n0/n0"):
            each["subgraphs"] = [{"name": "s", "nodes": random_nodes(rng, f"{name}/", outputs)}]
        nodes.append(each)
    return nodes


def test_any_graph_leads_to_any_other_by_sound_steps(steps):
    rng = random.Random(4)
    taken = steps(*(random_nodes(rng) for _ in range(150)))
    assert {"fused", "replaced", "eliminated", "removed", "added"} <= {code for code, *_ in taken}


def test_a_node_has_its_last_full_name_from_the_start(tmp_path):
    stages = [
        ["x ReLU", "x ReLU"],
        ["x ReLU Default/ReLU-op0", "x ReLU Default/ReLU-op1"],
        ["x ReLU Default/ReLU-op1", "new Cast Default/Cast-op0", "x ReLU Default/ReLU-op0"],
        ["x ReLU", "new Cast", "x ReLU"],
    ]
    files = {f"hwopt_{n:04}.ir": chain("kernel_graph0", *calls) for n, calls in enumerate(stages)}
    trace = trace_of(write(tmp_path, files), tmp_path)
    assert [each.name for each in trace.first][1:3] == ["Default/ReLU-op1", "Default/ReLU-op0"]
    assert [(step.added, step.changed) for step in trace.steps] == [
        (["Default/Cast-op0"], ["Default/ReLU-op0"])
    ]


def test_diff_matches_text_dumps_by_structure(tmp_path):
    old, new = chain("g", "a ReLU", "b Exp", "c Tanh"), chain("h", "n Cast", "p ReLU", "q Tanh")
    write(tmp_path, {"old": old, "new": new})
    assert diff(load(tmp_path / "old"), load(tmp_path / "new")) == Difference(
        added=["Cast_0"], removed=["Exp_1"], changed=["ReLU_1", "Tanh_2"]
    )


def test_diff_ignores_the_order_of_nodes_and_of_control_edges(tmp_path):
    a, b = node("a", "Relu", "x"), node("b", "Tanh", "x")
    old = [X, a, b, node("out", "NetOutput", after=["a", "b"])]
    new = [node("out", "NetOutput", after=["b", "a"]), b, a | {"op": "Elu"}, X]
    write(tmp_path, {"old": document(old), "new": document(new)})
    assert diff(load(tmp_path / "old"), load(tmp_path / "new")) == Difference([], [], ["a"])
