"""Culprits, causes and prices, on our runs and on a real compiler's results."""

import math
import re

import msgspec
import numpy as np
import pytest

import passlens
from passlens.conversions.codes import Cause
from tests.debugging.traces import trace_named
from tests.random_graphs import random_graph
from tests.shared_files import ROOT, light_model, shared

CONCAT = ROOT / "examples/concat.pir"


def rows_of(explanation, **wanted):
    rows = explanation.conversions
    return [row for row in rows if all(getattr(row, key) == it for key, it in wanted.items())]


def test_in_the_real_compile_concat_forces_four_and_the_boundary_two():
    last = sorted(shared("samples/ge/hpa").glob("ge_proto_*"))[-1]
    transdata = rows_of(passlens.explain(last), op="TransData")
    around = [row for row in transdata if row.culprit == "concat"]
    assert len(around) == 4
    assert all("16, 8, 8 channels" in row.cause and not row.needed for row in around)
    boundary = [(row.code, row.needed) for row in transdata if row not in around]
    assert boundary == [("entry", False), ("exit", True)]
    assert "--insert_op_conf" in rows_of(passlens.explain(last), code="entry")[0].remedy
    assert {row.evidence for row in transdata} == {"inferred"}


def test_each_transdata_of_a_speech_model_has_a_specific_cause():
    path = shared("samples/om/tdnn.json")
    graph, transdata = passlens.load(path), rows_of(passlens.explain(path), op="TransData")
    assert len(transdata) == 16
    codes = {"conv1d", "region-start", "region-end", "reshaping", "no-kernel"}
    assert {row.code for row in transdata} == codes
    assert all(row.culprit in graph and row.culprit in row.cause for row in transdata)


def test_bytes_include_the_padding():
    [row] = rows_of(passlens.explain(passlens.run(CONCAT)), op="TransData", source="left:0")
    assert (row.bytes_read, row.bytes_written) == (32 * 64 * 64 * 2, 24 * 64 * 64 * 2)
    assert row.bytes == row.bytes_read + row.bytes_written


def test_the_culprit_need_not_be_a_neighbour():
    run = passlens.run(CONCAT)
    [row] = rows_of(passlens.explain(run), op="TransData", source="joined:0")
    assert row.culprit == "joined"
    text = CONCAT.read_text().replace("Relu(joined)", "Relu(twice)")
    text += "twice = Add(joined, joined) -> <f32[1,64,64,64]>\n"
    rows = rows_of(passlens.explain(passlens.run(passlens.from_text(text), pipeline="mindspore")))
    assert [row.culprit for row in rows if row.change == "NCHW > NC1HWC0"].count("joined") == 1
    assert not any(row.source == "joined:0" and row.op == "TransData" for row in rows)


def test_a_conversion_of_a_weight_costs_nothing_at_run_time():
    explanation = passlens.explain(passlens.run(CONCAT, skip="fold-weight-conversions"))
    once = rows_of(explanation, runtime=False)
    assert {row.source for row in once} == {"w_left:0", "w_right:0", "w_mix:0"}
    assert explanation.runtime_bytes == passlens.explain(passlens.run(CONCAT)).runtime_bytes


def test_a_dynamic_shape_has_no_price_until_it_is_given():
    graph = passlens.from_text(re.sub(r"\[1,(\d+),64,64\]", r"[-1,\1,64,64]", CONCAT.read_text()))
    unknown = passlens.explain(passlens.run(graph))
    assert unknown.dynamic == 7 and {row.bytes for row in unknown.conversions} == {None}
    given = passlens.explain(passlens.run(graph, shapes={"image": [3, 3, 64, 64]}))
    assert given.runtime_bytes == 3 * passlens.explain(passlens.run(CONCAT)).runtime_bytes


def test_a_pair_that_only_a_dynamic_shape_keeps_says_so():
    graph = passlens.from_text("""
        graph sound dialect=onnx
        x = Data() -> <f16[1,16,-1]>
        w = Const() -> <f16[16,16,1]> fill=1
        a = Conv(x, w) -> <f16[1,16,-1]>
        b = Conv(a, w) -> <f16[1,16,-1]>
        out = NetOutput(b)
    """)
    dynamic, static = (
        rows_of(passlens.explain(run), code="cancelling-pair")
        for shapes in ({}, {"x": [1, 16, 8]})
        for run in [passlens.run(graph, pipeline="mindspore", shapes=shapes)]
    )
    assert dynamic and all("static input shapes" in row.remedy for row in dynamic)
    assert not static


def test_the_casts_around_fp32_batchnorms_are_laid_to_the_precision_mode():
    explanation = passlens.explain(passlens.run(light_model("resnet50"), pipeline="mindspore"))
    casts = rows_of(explanation, code="precision-mode")
    assert len(casts) > 90
    assert (casts[0].trial.precision, casts[0].trial.check_numerics) == ("force-fp16", True)
    assert casts[0].saving > 0.9 * explanation.runtime_bytes


def test_a_trace_whose_target_is_not_known_here_is_explained_by_inference():
    explanation = passlens.explain(trace_named("chaos-1"))
    assert explanation.target == "ascend910"
    assert {row.evidence for row in explanation.conversions} == {"inferred"}


def bytes_of(port):
    return math.prod(port.physical.shape) * np.dtype(port.physical.dtype).itemsize


@pytest.mark.parametrize("pipeline", ["ge", "mindspore"])
@pytest.mark.parametrize("seed", range(25))
@pytest.mark.slow
def test_on_random_graphs_every_figure_can_be_recounted(seed, pipeline):
    graph = random_graph(seed)
    run = passlens.run(graph, pipeline=pipeline)
    explanation, last = passlens.explain(run), run.graph
    listed = {row.node: row for row in explanation.conversions}
    for node in last:
        if node.op in ("TransData", "Cast"):
            row = listed[node.name]
            assert row.bytes == bytes_of(node.inputs[0].port) + bytes_of(node.outputs[0])
            assert row.culprit in last and row.evidence == "recorded"
            assert row.code in set(Cause)
            assert row.culprit == row.node or row.culprit in re.findall(r"\w+", row.cause)
            assert row.needed == (row.remedy.startswith("Needed") and row.code != "unread")
            if row.code in ("entry", "exit"):
                assert (row.after if row.code == "entry" else row.before) in row.cause
            if row.step:
                step = run.trace.steps[row.step - 1]
                assert step.pass_name == row.pass_name
                assert any(edit.node.id == node.id and not edit.before for edit in step.edits)
    paid = [row.bytes for row in explanation.conversions if row.runtime]
    assert paid == sorted(paid, reverse=True)
    assert explanation.runtime_bytes == sum(paid) == sum(it.bytes for it in explanation.culprits)
    for row in [row for row in explanation.conversions if row.saving][:2]:
        trial = msgspec.to_builtins(row.trial) | {"check_numerics": None}
        after = passlens.explain(passlens.run(graph, pipeline=pipeline, **trial))
        assert explanation.runtime_bytes - after.runtime_bytes == row.saving
