"""Pins, pretended kernels, skipped passes and forks."""

import pytest

import passlens
from passlens.api import apply_what_if, resolve_settings, start
from passlens.engine.records import decode, encode
from passlens.engine.settings import Settings
from passlens.errors import UsageError
from tests.random_graphs import random_graph

GRAPH = passlens.from_text("""
    x = Data() -> <f32[1,16,8,8]>
    w = Const() -> <f32[16,16,1,1]> fill=1
    first = Conv2D(x, w) -> <f32[1,16,8,8]>
    relu = Relu(first) -> <f32[1,16,8,8]>
    odd = Unheard(relu) -> <f32[1,16,8,8]>
    second = Conv2D(odd, w) -> <f32[1,16,8,8]>
    out = NetOutput(second)
""")


def finished(graph=GRAPH, **options):
    run = passlens.run(graph, **options)
    run.finish()
    return run


def codes(run):
    return [warning.code for warning in run.trace.summary.warnings]


@pytest.mark.parametrize("pipeline", ["ge", "mindspore"])
@pytest.mark.parametrize(
    ("pin", "kernel"),
    [
        ("nchw", "NCHW f16"),
        (":FP32", "NC1HWC0 f32"),
        ("float32", "NC1HWC0 f32"),
        ("ND:f32", "NCHW f32"),
    ],
)
def test_a_pin_fixes_a_kernel(pipeline, pin, kernel):
    run = finished(pipeline=pipeline, precision="force-fp16", pins={"relu": pin})
    assert str(run.graph["relu"].outputs[0].physical) == kernel
    assert run.trace.summary.status == "done" and "no-effect" not in codes(run)


@pytest.mark.parametrize("pipeline", ["ge", "mindspore"])
def test_a_pretended_kernel_spares_the_conversions_around_it(pipeline):
    assert finished(pipeline=pipeline).graph.transdata_count == 4
    assert finished(pipeline=pipeline, supports={"odd": "5HD"}).graph.transdata_count == 2


def test_a_pin_that_no_kernel_meets_fails_on_its_node():
    error = finished(pins={"odd": "NC1HWC0"}).trace.summary.error
    assert error.node == "odd" and "cannot be pinned to NC1HWC0" in error.message


def test_a_pass_can_be_left_out_even_from_a_joint_visit():
    passes = resolve_settings(GRAPH, skip="fold-constants,cse").passes
    assert passes[1] == "infer-shapes+infer-value-ranges" and "cse" not in passes


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"pins": {"rellu": "NCHW"}}, "did you mean 'relu'"),
        ({"pins": {"relu": "NC1HWC"}}, "did you mean 'NC1HWC0'"),
        ({"pins": {"relu": "NCHW:f17"}}, "unknown dtype 'f17'"),
        ({"pins": {"relu": ":"}}, "is empty"),
        ({"supports": {"relu": ""}}, "unknown format"),
        ({"skip": ["merge-cast"]}, "unknown pass in this run 'merge-cast'"),
        ({"pin": {}}, "did you mean 'pins'"),
    ],
)
def test_a_bad_what_if_is_refused(options, message):
    with pytest.raises(UsageError, match=message):
        passlens.run(GRAPH, **options)


def test_a_what_if_keeps_what_it_does_not_name():
    base = resolve_settings(GRAPH, precision="keep", optimize=True, pins={"relu": "NCHW"})
    varied = apply_what_if(GRAPH, base, pins={"x": ":f16"}, target="ascend310")
    assert (varied.precision, varied.passes) == ("keep", base.passes)
    assert (set(varied.pins), varied.target) == ({"relu", "x"}, "ascend310")
    assert apply_what_if(GRAPH, base, optimize=False).passes == resolve_settings(GRAPH).passes
    assert (
        "optimize-formats{rules=mindspore}"
        in apply_what_if(GRAPH, base, pipeline="mindspore").passes
    )


@pytest.mark.parametrize("seed", range(8))
def test_a_fork_that_changes_nothing_is_the_same_run(seed):
    graph = random_graph(seed)
    base = resolve_settings(graph, pipeline=["ge", "mindspore"][seed % 2])
    steps = start(graph, base).finish().steps
    for at in range(0, len(steps) + 2, 7):
        assert start(graph, apply_what_if(graph, base, at)).finish().steps == steps


def test_a_fork_shares_its_first_steps_and_then_changes_course():
    base = resolve_settings(GRAPH)
    steps = start(GRAPH, base).finish().steps
    at = next(s.index for s in steps if (s.pass_name, s.node) == ("select-kernels", "first"))
    settings = apply_what_if(GRAPH, base, at, precision="keep", pins={"first": "NC1HWC0:f32"})
    fork = start(GRAPH, decode(encode(settings), Settings))
    assert fork.finish().steps[:at] == steps[:at]
    assert fork.graph["relu"].outputs[0].physical.dtype == "float32"
    assert fork.graph["first"].outputs[0].physical.dtype == "float16"
    assert "no-effect" in codes(fork) and fork.trace.summary.settings == settings


def test_a_fork_within_a_pass_may_pin_a_node_that_runs_no_kernel():
    base = resolve_settings(GRAPH)
    at = next(s.index for s in start(GRAPH, base) if s.pass_name == "select-kernels")
    output = next(node.name for node in GRAPH if node.op == "NetOutput")
    fork = start(GRAPH, apply_what_if(GRAPH, base, at, pins={output: ":f16"}))
    assert (output, "pinned") in [(step.node, step.reason.code) for step in fork]


def test_a_fork_leaves_a_pass_that_is_switched_off_midway():
    base = resolve_settings(GRAPH, pipeline="mindspore")
    entry = next(p for p in start(GRAPH, base).finish().summary.passes if p.name == "insert-cast")
    settings = apply_what_if(GRAPH, base, entry.first_step, skip=["insert-cast"])
    summary = start(GRAPH, settings).finish().summary
    assert [p.steps for p in summary.passes if p.name == "insert-cast"] == [1]
    assert summary.error.pass_name == "check-consistency"


def test_a_fork_of_a_fork_follows_each_course_in_turn():
    base = resolve_settings(GRAPH, pipeline="mindspore")
    child = apply_what_if(GRAPH, base, 3, precision="force-fp16")
    steps = start(GRAPH, child).finish().steps
    for at in (2, 3, 9):
        assert (
            start(GRAPH, apply_what_if(GRAPH, child, at, skip=["cse"])).finish().steps[:at]
            == steps[:at]
        )
