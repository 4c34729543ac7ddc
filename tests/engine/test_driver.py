"""GE's node driver. The cases restate GraphEngine's base_pass_unittest.cc."""

import random
from collections import Counter

import pytest

from passlens.engine import PassError, Rewriter
from passlens.engine.driver import Driver, NodePass, isolate
from passlens.engine.settings import Settings
from passlens.io.native.text_reader import from_text
from passlens.ir.order import predecessors
from passlens.targets import load_target

G1 = """
data1 = Data()
const1 = Const()
add1 = Add(data1, const1)
reshape1 = Reshape(add1)
"""
G2 = """
data1 = Data()
const1 = Const()
const2 = Const()
add1 = Add(data1, const1) after=[shape1]
shape1 = Shape(const2)
addn1 = AddN(shape1)
reshape1 = Reshape(add1)
sum1 = AddN(reshape1, addn1) -> <f32>
"""
G4 = """
data1 = Data()
cast1 = Cast(data1)
shape1 = Shape(cast1)
transdata1 = TransData(data1)
shape2 = Shape(transdata1)
"""
P = "data1 const1 const2 shape1 addn1 add1 reshape1"


class Script(NodePass):
    """Records each visit, and makes each request once: `a repass b` asks it when visiting a."""

    name = "script"
    requests: list
    visits: list

    def visit(self, node, driver):
        who = node.name + "'" * driver.after_subgraphs
        self.visits.append(who)
        self.ask(who, driver)
        if driver.rewriter.has_edits:
            yield driver.rewriter.commit(node, "script", "As told.")

    def on_leak(self, driver):
        self.ask("leak", driver)

    def ask(self, who, driver):
        for request in [each for each in self.requests if each[0] == who]:
            self.requests.remove(request)
            for node in (driver.graph[name] for name in request[2:]):
                if request[1] == "delete":
                    isolate(driver.rewriter, node)
                else:
                    getattr(driver, request[1])(node)


def script(requests=""):
    return Script([each.split() for each in requests.split(";") if each], [])


def rewriter_for(text):
    return Rewriter(from_text(text), load_target("ascend910"), Settings())


def drive(text, *passes):
    rewriter = rewriter_for(text)
    list(Driver(rewriter, passes).run())
    return rewriter


def visits(text, requests=""):
    drive(text, recorder := script(requests))
    return " ".join(recorder.visits)


ORDERS = {
    "a chain in order": (G1, "", "data1 const1 add1 reshape1"),
    "after control and data producers": (G2, "", f"{P} sum1"),
    "a repass of a node still to come adds no visit": (
        G2,
        "add1 repass sum1; shape1 repass sum1 add1; data1 repass add1",
        f"{P} sum1",
    ),
    "a repass comes in the next round": (
        G1,
        "add1 repass data1",
        "data1 const1 add1 reshape1 data1",
    ),
    "two repasses of one node are one visit": (
        G1,
        "add1 repass data1 const1; reshape1 repass data1",
        "data1 const1 add1 reshape1 data1 const1",
    ),
    "an immediate repass of a producer": (G2, "reshape1 repass_now add1", f"{P} add1 sum1"),
    "an immediate repass of the node itself": (
        G2,
        "reshape1 repass_now reshape1",
        f"{P} reshape1 sum1",
    ),
    "an immediate repass of a node still to come adds no visit": (
        G2,
        "add1 repass_now sum1; reshape1 repass_now sum1",
        f"{P} sum1",
    ),
    "suspended, and resumed by a later node": (
        G2,
        "reshape1 suspend add1; sum1 resume add1",
        f"{P} sum1 add1",
    ),
    "suspended and resumed in one visit": (
        G2,
        "reshape1 suspend add1; reshape1 resume add1",
        f"{P} add1 sum1",
    ),
    "resuming a node that is not suspended": (G2, "reshape1 resume sum1", f"{P} sum1"),
    "suspended, and resumed when the queue is empty": (
        G2,
        "reshape1 suspend add1; leak resume add1",
        f"{P} sum1 add1",
    ),
    "suspending itself holds up its readers": (
        G4,
        "cast1 suspend cast1; shape2 resume cast1",
        "data1 cast1 transdata1 shape2 cast1 shape1",
    ),
    "suspending and resuming itself": (
        G4,
        "cast1 suspend cast1; cast1 resume cast1",
        "data1 cast1 transdata1 cast1 shape1 shape2",
    ),
    "suspending itself until the queue is empty": (
        G4,
        "cast1 suspend cast1; leak resume cast1",
        "data1 cast1 transdata1 shape2 cast1 shape1",
    ),
    "suspended before its first visit": (
        G4,
        "data1 suspend cast1; leak resume cast1",
        "data1 transdata1 shape2 cast1 shape1",
    ),
}


@pytest.mark.parametrize("case", ORDERS)
def test_visiting_order(case):
    text, requests, expected = ORDERS[case]
    assert visits(text, requests) == expected


DELETIONS = {
    "one later node": ("add1 delete sum1", 7),
    "two later nodes": ("add1 delete sum1 reshape1", 6),
    "both readers": ("shape1 delete add1 addn1", 6),
    "both readers, with repasses": (
        "shape1 delete add1 addn1; shape1 repass shape1 reshape1 sum1",
        7,
    ),
    "nodes that were visited already": ("reshape1 delete add1; sum1 delete addn1", 8),
    "a node that waits for a repass": ("add1 repass sum1; reshape1 delete sum1", 7),
}


@pytest.mark.parametrize("case", DELETIONS)
def test_deleted_nodes_are_not_visited(case):
    requests, count = DELETIONS[case]
    assert len(visits(G2, requests).split()) == count


@pytest.mark.parametrize(
    ("text", "requests", "expected"),
    [
        (G2, "reshape1 suspend add1", f"{P} sum1"),
        (G4, "data1 suspend cast1", "data1 transdata1 shape2"),
    ],
    ids=["after its visit", "before its visit"],
)
def test_a_node_that_nobody_resumes_fails_the_run(text, requests, expected):
    with pytest.raises(PassError, match=f"{requests.split()[-1]} was suspended"):
        drive(text, recorder := script(requests))
    assert " ".join(recorder.visits) == expected


def test_next_iteration_breaks_a_loop():
    text = "x = Data()\nm = Merge(x, n) after=[n]\nn = NextIteration(m) after=[m]"
    assert visits(text) == "x m n"


def test_any_other_cycle_is_reported():
    [warning] = drive("x = Data()\na = Add(x, b)\nb = Relu(a)", script()).warnings
    assert (warning.code, warning.node) == ("not-visited", "a")


LOOP = """
x = Data()
loop = While(x)
  subgraph body {
    i = Data()
    j = Add(i, late)
  }
y = Relu(loop)
early = Relu(x)
late = Relu(early)
"""


def test_subgraphs_come_between_two_visits_and_after_what_they_capture():
    assert visits(LOOP) == "x early late loop i j loop' y"


def test_an_immediate_repass_runs_the_subgraph_again():
    assert visits(LOOP, "loop' repass_now loop") == "x early late loop i j loop' loop i j loop' y"


def test_a_missing_subgraph_brings_no_second_visit():
    assert visits("x = Data()\nc = Case(x)\nsubgraph gone {\n}") == "x c"


def test_the_driver_enters_as_many_levels_of_subgraphs_as_the_readers_allow(monkeypatch):
    def nested(depth):
        calls = "".join(f"c{n} = PartitionedCall()\nsubgraph g{n} {{\n" for n in range(1, depth))
        return calls + "x = Data()\n" + "}\n" * (depth - 1)

    assert "x" in visits(nested(33)).split()
    rewriter = Rewriter(from_text(nested(22)), load_target("ascend910"), Settings())
    monkeypatch.setenv("PASSLENS_MAX_SUBGRAPH_DEPTH", "20")
    with pytest.raises(PassError, match="more than 20 deep"):
        list(Driver(rewriter, [Script([], [])]).run())


@pytest.mark.parametrize("request_name", ["repass", "repass_now"])
def test_endless_repasses_fail_on_their_node(request_name):
    class Restless(NodePass):
        name = "restless"

        def visit(self, node, driver):
            if node.name == "add1":
                getattr(driver, request_name)(node)
            yield from ()

    with pytest.raises(PassError) as failure:
        drive(G1, Restless())
    assert (failure.value.reason.code, failure.value.node.name) == ("endless-repass", "add1")


def test_passes_take_turns_on_each_node_until_it_is_deleted():
    seen = []
    drive(G1, Script([["add1", "delete", "add1"]], seen), Script([], seen))
    assert " ".join(seen) == "data1 data1 const1 const1 add1 reshape1 reshape1"


def test_a_port_map_must_fit_the_node():
    one = rewriter_for("x = Data()\nm = Merge(x) -> <f32>")
    with pytest.raises(PassError, match="does not have the ports"):
        isolate(one, one.graph["m"], [0, -1])
    two = rewriter_for("x = Data()\nm = Merge(x)\ny = Add(m, m:1)")
    isolate(two, two.graph["m"], [0, -1])
    assert [edge.source for edge in two.graph["y"].inputs] == [two.graph["x"].out(), None]


def test_isolate_and_delete_keeps_every_order_and_revisits_the_neighbours():
    text = """
    a = Data()
    b = Data()
    c = Data()
    gone = Add(a, b) after=[c]
    reader = Relu(gone)
    waiter = NoOp() after=[gone]
    """
    graph = drive(text, recorder := script("gone isolate_and_delete gone")).graph
    assert graph.producer(graph["reader"]).name == "a"
    assert [graph[each].name for each in graph["reader"].after] == ["b", "c"]
    assert [graph[each].name for each in graph["waiter"].after] == ["a", "b", "c"]
    assert " ".join(recorder.visits) == "a b c gone reader waiter a b c"


def test_a_crowded_node_waits_for_the_queue_to_empty():
    text = f"x = Data()\nwide = AddN({', '.join(['x'] * 1001)})\na = Relu(x)\nb = Relu(a)"
    assert visits(text) == "x a b wide"


@pytest.mark.parametrize("join", ["j = AddN({})", "j = NoOp() after=[{}]"])
def test_the_work_for_a_wide_node_is_linear(join, monkeypatch):
    calls, blocks = Counter(), Driver._blocks
    monkeypatch.setattr(Driver, "_blocks", lambda *args: calls.update("n") or blocks(*args))
    names = [f"n{index}" for index in range(900)]
    chain = [f"{name} = Relu({before})" for before, name in zip(["x", *names], names, strict=False)]
    assert visits("\n".join(["x = Data()", *chain, join.format(", ".join(names))])).endswith(" j")
    assert calls["n"] < 10 * len(names)


@pytest.mark.parametrize("seed", range(20))
def test_every_survivor_is_visited_once_after_its_predecessors(seed):
    rng = random.Random(seed)
    lines = ["n0 = Data()"]
    for index in range(1, 40):
        a, b, c = (f"n{rng.randrange(index)}" for _ in range(3))
        lines.append(f"n{index} = Add({a}, {b}) -> <f32>" + f" after=[{c}]" * (index % 3 == 0))
    rng.shuffle(lines)
    doomed = rng.sample(range(1, 40), 8)
    recorder = script(";".join(f"n{index} delete n{index}" for index in doomed))
    graph = drive("\n".join(lines), recorder).graph
    assert sorted(recorder.visits) == sorted(f"n{index}" for index in range(40))
    position = recorder.visits.index
    for node in graph:
        assert all(position(graph[each].name) < position(node.name) for each in predecessors(node))
