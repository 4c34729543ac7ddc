"""What kernel selection and the clean-up passes record: codes and facts, never bare sentences."""

import json

import pytest

import passlens
from passlens.engine.reasons import sentence_of, without_values
from passlens.targets import load_target
from passlens.targets.candidates import format_objection
from passlens.targets.operands import request_for
from passlens.targets.refusals import clause_of
from tests.random_graphs import random_graph

OWN_PASSES = {
    *("reset", "select-kernels", "spread-formats", "optimize-formats", "insert-conversions"),
    *("cse", "eliminate-redundant", "fold-weight-conversions", "bind-tensors"),
}


def stored(facts):
    return json.loads(json.dumps(facts))


def test_each_sentence_can_be_made_again_from_its_stored_facts():
    seen = set()
    for seed in range(4):
        for pipeline in ("ge", "mindspore"):
            first = passlens.run(random_graph(seed), pipeline=pipeline, optimize=True)
            traces = first.finish(), passlens.run(first.graph, reset=True).finish()
            records = [each for trace in traces for each in (*trace.steps, *trace.declines)]
            for record in (each for each in records if each.pass_name in OWN_PASSES):
                reason = record.reason
                assert sentence_of(reason.code, stored(reason.facts)) == reason.text
                assert without_values(reason) == reason
                seen.add(reason.code)
    assert seen >= {"kernel-chosen", "format-refused", "ends-disagree", "inverse-pair"}


def test_a_reset_keeps_the_compilers_dtypes_and_leaves_no_result():
    graph = passlens.from_text("""
        x = Data() -> <f32[1,32,8,8]>
        relu = Relu(x<@ f32 NC1HWC0>) -> <f32[1,32,8,8] @ f32 NC1HWC0>
        out = NetOutput(relu)
    """)
    run = passlens.run(graph, passes="reset,select-kernels", precision="force-fp16")
    assert run.finish().summary.results == {}
    assert run.graph["relu"].outputs[0].physical.dtype == "float32"


@pytest.mark.parametrize(
    ("op", "kind", "code"),
    [
        ("Mystery(x) -> <f16[1,24,8,8]>", "unknown-op", "unlisted-op"),
        ("Concat(x, x) {axis=1} -> <f16[1,48,8,8]>", "unaligned-channels", "unaligned-pieces"),
        ("Add(x, row) -> <f16[1,24,8,8]>", "broadcast", "cannot-broadcast"),
        ("Add(x, scalar) -> <f16[1,24,8,8]>", "broadcast", "scalar-fills-padding"),
        ("Relu(scalar) -> <f16[]>", "no-kernel", "scalars-only"),
    ],
)
def test_a_refused_format_has_a_kind_and_a_code(op, kind, code):
    graph = passlens.from_text(f"""
        x = Data() -> <f16[1,24,8,8]>
        row = Data() -> <f16[1,1,1,8]>
        scalar = Data() -> <f16[]>
        op = {op}
    """)
    refusal = format_objection(load_target("ascend910"), request_for(graph, graph["op"]), "NC1HWC0")
    assert (refusal.kind, refusal.code) == (kind, code)
    assert clause_of(stored(refusal.as_fact())) == refusal.text
