"""The rewriter, and what holds of every trace."""

import pytest

import passlens
from passlens.engine import Pass, PassError
from passlens.engine.records import Snapshot, StepRecord, decode, encode
from passlens.engine.run import Run
from passlens.engine.settings import Settings
from passlens.errors import UsageError
from passlens.ir.verify import verify
from passlens.targets import load_target
from passlens.transforms.pipelines import pipelines
from tests.random_graphs import random_graph

CHAIN = "x = Data() -> <f32[2]>\nrelu = Relu(x) -> <f32[2]>\nout = NetOutput(relu)"


def stored(trace):
    return encode([[StepRecord.of(step) for step in trace.steps], trace.summary, trace.declines])


@pytest.mark.parametrize("pipeline", [pipeline.name for pipeline in pipelines()])
@pytest.mark.parametrize("seed", range(40))
def test_replay_undo_and_determinism(pipeline, seed):
    first = random_graph(seed)
    options = {"pipeline": pipeline, "precision": ["keep", "allow-fp16", "force-fp16"][seed % 3]}
    run = passlens.run(first, **options)
    trace = run.finish()
    assert trace.summary.status == "done", trace.summary.error
    assert stored(passlens.run(random_graph(seed), **options).finish()) == stored(trace)

    graph = decode(encode(Snapshot.of(first)), Snapshot).to_graph()
    records = decode(encode([StepRecord.of(step) for step in trace.steps]), list[StepRecord])
    steps = []
    for record in records:
        steps.append(record.replay(graph))
        assert not list(verify(graph))
    assert list(graph) == list(run.graph)
    for step in reversed(steps):
        step.undo(graph)
    assert list(graph) == list(first)
    assert all(graph.consumers(node) == first.consumers(node) for node in first)


def run_rule(rule, observers=()):
    class Custom(Pass):
        name = "custom"

        def run(self, rewriter):
            for node in rewriter.nodes():
                if node.op == "Relu":
                    yield from rule(rewriter, node)

    run = Run(
        passlens.from_text(CHAIN), [Custom()], load_target("ascend910"), Settings(), observers
    )
    return run, run.finish()


def test_a_step_records_provenance_and_its_rule():
    def swap(rewriter, node):
        rewriter.replace(
            node, rewriter.add("Abs", node.inputs, node.outputs, origin=node, name="abs")
        )
        yield rewriter.commit(node, "swap", "Abs will do.", size=2)

    run, trace = run_rule(swap)
    [step] = trace.steps
    assert (step.added, step.removed, step.changed) == (["abs"], ["relu"], ["out"])
    related = {edit.node.name: edit.related for edit in step.edits}
    assert related["abs"] == (trace.first["relu"].id,)
    assert related["relu"] == (run.graph["abs"].id,)
    source = trace.rules[step.rule]
    assert "rewriter.commit" in source.text.splitlines()[step.line - source.first_line]


def throws(rewriter, node):
    rewriter.update(node, op="Half done")
    yield {}["missing"]


def dangles(rewriter, node):
    rewriter.remove(node)
    yield rewriter.commit(node, "gone", "Gone.")


def forgets_to_yield(rewriter, node):
    rewriter.update(node, op="Abs")
    rewriter.commit(node, "abs", "Abs.")
    yield from ()


def forgets_to_commit(rewriter, node):
    rewriter.update(node, op="Abs")
    yield from ()


@pytest.mark.parametrize(
    ("rule", "code"),
    [
        (throws, "pass-error"),
        (dangles, "broken-graph"),
        (forgets_to_yield, "unyielded-step"),
        (forgets_to_commit, "unyielded-step"),
    ],
)
def test_a_faulty_rule_is_a_failed_step_on_the_graph_as_it_was(rule, code):
    run, trace = run_rule(rule)
    [step] = trace.steps
    assert (step.failed, step.reason.code, step.edits) == (True, code, ())
    assert (trace.summary.status, trace.summary.error.step) == ("failed", 1)
    assert list(run.graph) == list(trace.first)


def test_an_endless_pass_is_stopped_and_its_steps_stay_usable():
    def forever(rewriter, node):
        while True:
            node = rewriter.update(node, op="Abs" if node.op == "Relu" else "Relu")
            yield rewriter.commit(node, "flip", "Flip.")

    _, trace = run_rule(forever)
    assert (trace.steps[-1].reason.code, trace.summary.error.node) == ("endless-rewrite", "relu")
    assert trace.graph_at(1)["relu"].op == "Abs"


def test_an_observer_can_fail_a_step():
    def rename(rewriter, node):
        yield rewriter.commit(rewriter.update(node, op="Abs"), "abs", "Abs.")

    def object_to(step, rewriter):
        raise PassError(step.edits[0].node, "no", "No.")

    [step] = run_rule(rename, [object_to])[1].steps
    assert (step.failed, step.reason.code, step.changed) == (True, "no", ["relu"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"passes": "cse,insert-transdat"}, "did you mean 'insert-transdata'"),
        ({"passes": "cse{depth=2}"}, "cse: unknown option 'depth'"),
        ({"passes": "merge-cast{keep-lossy=perhaps}"}, "option 'keep-lossy'"),
        ({"passes": "cse{"}, "cannot read"),
        ({"passes": "cse+merge-cast"}, "cannot be joined"),
        ({"pipeline": "tvm"}, "unknown pipeline 'tvm'"),
        ({"precision": "fp8"}, "unknown precision"),
        ({"shapes": {"y": [1]}}, "unknown input 'y'"),
    ],
)
def test_a_bad_request_is_refused_before_the_run(options, message):
    with pytest.raises(UsageError, match=message):
        passlens.run(passlens.from_text(CHAIN), **options)
