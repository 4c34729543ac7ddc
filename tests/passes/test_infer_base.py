"""The inference base. Some cases restate GraphEngine's infer_base_pass_unittest.cc."""

import pytest

from passlens.engine import PassError, Rewriter
from passlens.engine.driver import Driver
from passlens.engine.settings import Settings
from passlens.io.native.text_reader import from_text
from passlens.targets import load_target
from passlens.transforms.inference.base import WIDE, InferBase
from tests.passes.outcomes import run_text, warning_codes

# Each port has a size of its own, by which the log of the hooks names it.
FLAT = """
data1 = Data() -> <f32[1]>
data2 = Data() -> <f32[2]>
add1 = Add(data1, data2) -> <f32[3]>
out = NetOutput(add1<f32[4]>)
"""
NESTED = """
data1 = Data() -> <f32[1]>
data2 = Data() -> <f32[2]>
case = Case(data1, data2) -> <f32[3]>
subgraph branch {
  left = Data(_<f32[11]>) {parent_index=0} -> <f32[12]>
  right = Data(_<f32[21]>) {parent_index=1} -> <f32[22]>
  sub = Sub(left, right) -> <f32[30]>
  end = NetOutput(sub<{parent_index=0}>)
}
out = NetOutput(case<f32[4]>)
"""


class Stub(InferBase):
    """Logs each call of a hook."""

    name = "stub"
    log: list
    needed: bool = True
    repasses: bool = False
    changes: bool = False

    def needs_inference(self, node, driver):
        return self.needed

    def infer(self, node, driver):
        self.log.append("infer")
        return self.repasses

    def copied(self, source, target):
        self.log.append(f"copy {source.shape[0]}>{target.shape[0]}")
        return source if self.changes else target

    def merged(self, parent, index, branches, driver):
        self.log.append(f"merge {branches[0].shape[0]}>{index}")
        return parent.outputs[index]

    def merged_batches(self, parent, index, branches):
        self.log.append(f"batches {branches[0].shape[0]}>{index}")
        return parent.outputs[index]

    def commit(self, before, driver):
        return driver.rewriter.commit(before, "stub", "As told.")


def driver_for(text, stub):
    return Driver(Rewriter(from_text(text), load_target("ascend910"), Settings()), [stub])


def one_visit(text, name, after_subgraphs=False, **behaviour):
    stub = Stub([], **behaviour)
    driver = driver_for(text, stub)
    driver.after_subgraphs = after_subgraphs
    driver.repass_now = lambda node: stub.log.append(f"repass {node.name}")
    list(stub.visit(driver.graph[name], driver))
    return ", ".join(stub.log)


@pytest.mark.parametrize(
    ("behaviour", "calls"),
    [
        pytest.param({}, "infer, copy 3>4", id="the output is copied to its consumer"),
        pytest.param({"needed": False}, "", id="no inference is needed"),
        pytest.param({"repasses": True}, "infer, repass add1", id="the node asks for a repass"),
        pytest.param(
            {"changes": True},
            "infer, copy 3>4, repass out",
            id="a changed consumer is visited again",
        ),
    ],
)
def test_a_visit_of_a_plain_node(behaviour, calls):
    assert one_visit(FLAT, "add1", **behaviour) == calls


def test_each_data_node_is_fed_at_both_ends():
    calls = "copy 1>11, copy 1>12, copy 2>21, copy 2>22, infer, repass case"
    assert one_visit(NESTED, "case", repasses=True) == calls


def test_the_second_visit_merges():
    assert one_visit(NESTED, "case", True) == "merge 30>0, infer, copy 3>4"


def test_a_multi_batch_node_merges_in_its_own_way():
    text = NESTED.replace("Case(data1, data2)", "Case(data1, data2) {_batch_num=2}")
    assert one_visit(text, "case", True) == "batches 30>0, infer, copy 3>4"


def test_a_multi_batch_data_node_keeps_its_own_shape():
    text = NESTED.replace("{parent_index=1}", "{parent_index=9, _mbatch_origin_input_dims=[-1]}")
    assert one_visit(text, "case") == "copy 1>11, copy 1>12, infer, copy 3>4"


def test_the_last_net_output_counts_and_an_input_with_no_index_is_skipped():
    text = NESTED.replace("\n}", "\n  last = NetOutput(left, right<{parent_index=0}>)\n}")
    assert one_visit(text, "case", True).startswith("merge 22>0, infer")


def test_changed_readers_are_visited_again_in_graph_order():
    text = "x = Data() -> <f32[1]>, <f32[2]>\nb = Relu(x:1<f32[8]>)\na = Relu(x<f32[9]>)"
    assert one_visit(text, "x", changes=True).endswith("repass b, repass a")


def test_a_node_that_always_asks_for_another_visit_fails():
    with pytest.raises(PassError, match="data1 never settled"):
        list(driver_for(FLAT, Stub([], repasses=True)).run())


VALID = """
x = Data() -> <f32[2]>
call = PartitionedCall(x) -> <?>
subgraph body {
  arg = Data() {parent_index=0} -> <?>
  relu = Relu(arg)
  end = NetOutput(relu<{parent_index=0}>)
}
out = NetOutput(call)
"""


@pytest.mark.parametrize(
    ("old", "new", "code", "words"),
    [
        ("end = NetOutput", "end = Identity", "no-net-output", "'body' of call has no NetOutput"),
        ("Data() {parent_index=0}", "Data()", "no-parent-index", "arg, an input"),
        ("Data() {parent_index=0}", "Data() {parent_index=1}", "parent-index-out-of-range", "has 1 input."),
        ("Data() {parent_index=0}", "Data() {parent_index=-1}", "parent-index-out-of-range", "parent_index -1"),
        ("Data() {parent_index=0}", "Data() {parent_index=first}", "parent-index-out-of-range", "parent_index first"),
        ("<{parent_index=0}>", "<{parent_index=1}>", "parent-index-out-of-range", "has 1 output."),
        ("<{parent_index=0}>", "<{parent_index=-1}>", "parent-index-out-of-range", "parent_index -1"),
        ("<{parent_index=0}>", "", "output-not-fed", "its output 0"),
        ("Call(x) -> <?>", "Call(x) -> <?>, <?>", "output-not-fed", "its output 1"),
        ("NetOutput(relu<", "NetOutput(_<", "unconnected-port", "Input 0 of end"),
        ("Call(x)", "Call(_)", "shape-error", "which arg reads, is not connected"),
    ],
)  # fmt: skip
def test_a_malformed_subgraph_is_a_failed_step_on_its_parent(old, new, code, words):
    step = run_text(VALID.replace(old, new), "infer-shapes").trace.steps[-1]
    assert (step.failed, step.node, step.reason.code) == (True, "call", code)
    assert words in step.reason.text


def test_the_attribute_may_have_ges_own_name():
    run = run_text(VALID.replace("parent_index", "_parent_node_index"), "infer-shapes")
    assert run.graph["out"].inputs[0].port.shape == (2,)


def test_a_missing_branch_is_a_warning():
    text = VALID.replace("PartitionedCall", "Case").replace("\n}", "\n}\nsubgraph lost {\n}")
    run = run_text(text, "infer-shapes")
    assert run.graph["call"].outputs[0].shape == (2,)
    assert warning_codes(run.trace) == ["missing-subgraph", "partial-output"]


def test_a_wide_node_takes_all_its_inputs_in_one_step():
    names = [f"r{index}" for index in range(WIDE + 1)]
    lines = ["x = Data() -> <f32[2]>", *[f"{name} = Relu(x)" for name in names]]
    run = run_text(
        "\n".join([*lines, f"all = Concat({', '.join(names)}) {{axis=0}}"]), "infer-shapes"
    )
    assert run.graph["all"].outputs[0].shape == (2 * len(names),)
    assert sum("all" in step.changed for step in run.trace.steps) == 1
