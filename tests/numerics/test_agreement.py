"""The evaluator against onnxruntime, and the built-in pipelines against the check."""

import random
from collections import defaultdict

import onnx
import pytest

import passlens
from benchmarks import numerics
from benchmarks.models import generated_model
from tests.numerics.checking import summary_of
from tests.random_graphs import random_graph
from tests.shared_files import ROOT, light_model, shared

PIPELINES = ("ge", "mindspore")
PRECISIONS = ("keep", "allow-fp16", "force-fp16")


@pytest.mark.slow
@pytest.mark.xdist_group("onnx-cases")
def test_the_operator_cases_of_onnx():
    cases = defaultdict(list)
    for case in numerics.operator_cases():
        verdict, is_expected = numerics.verdict(case)
        assert is_expected or verdict == numerics.UNCHECKED, case.name
        cases[verdict].append(case)
    assert len(cases[numerics.AGREES]) > 650
    # In these onnxruntime itself is not what the case expects.
    assert all("averagepool" in c.name and "dilations" in c.name for c in cases[numerics.DIFFERS])
    random_or_control = {"Bernoulli", "Dropout", "If", "Loop", "Scan"}
    for case in cases[numerics.UNCHECKED]:
        op = case.model.graph.node[0].op_type
        assert op in random_or_control or not takes_only_numbers(case), case.name
        # Only a Dropout in training mode is random, and that mode is its third input.
        assert op != "Dropout" or len(case.model.graph.input) == 3, case.name


def takes_only_numbers(case):
    """False if an input is text, a sequence or an optional."""
    kinds = {info.type.tensor_type.elem_type for info in case.model.graph.input}
    return not kinds & {onnx.TensorProto.UNDEFINED, onnx.TensorProto.STRING}


@pytest.mark.parametrize("pipeline", PIPELINES)
@pytest.mark.parametrize(
    "build",
    [
        pytest.param(
            lambda: numerics.with_random_weights("squeezenet"),
            id="squeezenet",
            marks=pytest.mark.slow,
        ),
        pytest.param(lambda: generated_model(100), id="generated"),
    ],
)
def test_the_last_graph_agrees_with_onnxruntime(build, pipeline):
    model = build()
    graph = numerics.loaded(model)
    inputs = numerics.random_inputs(graph)
    [theirs] = numerics.session_for(model).run(None, inputs)
    run = passlens.run(graph, pipeline=pipeline, check_numerics={"inputs": inputs})
    summary = run.finish().summary
    [ours] = numerics.evaluate(run.graph, inputs)
    report = summary.results["numerics"]
    assert summary.status == "done" and not report["unchecked"] and run.graph.transdata_count
    assert theirs.std() > 0.05 * theirs.max()
    assert 0 < numerics.share_off(ours, theirs) < 2e-2
    assert report["outputs"][0]["error"] == pytest.approx(numerics.share_off(ours, theirs), 0.05)


@pytest.mark.parametrize("pipeline", PIPELINES)
@pytest.mark.parametrize("precision", PRECISIONS)
@pytest.mark.slow
def test_no_false_alarm_on_random_graphs(pipeline, precision):
    for seed in range(12):
        graph, rng = random_graph(seed), random.Random(seed)
        free = [node.name for node in graph if node.op in ("Data", "Relu", "Sigmoid", "Tanh")]
        pins = {rng.choice(free): rng.choice([":float32", ":float16", "NC1HWC0", "NCHW"])}
        options = [{}, {"optimize": True}, {"pins": pins}][seed % 3]
        summary = summary_of(graph, pipeline=pipeline, precision=precision, **options)
        assert summary.error is None, (seed, summary.error)
        assert not summary.results["numerics"]["unchecked"]


@pytest.mark.parametrize("pipeline", PIPELINES)
@pytest.mark.slow
def test_no_false_alarm_on_the_examples(pipeline):
    for path in ROOT.glob("examples/**/*.pir"):
        graph = passlens.load(path)
        for precision in PRECISIONS:
            options = {"pipeline": pipeline, "precision": precision}
            checked, plain = summary_of(graph, **options), summary_of(graph, False, **options)
            assert (checked.error, checked.steps) == (plain.error, plain.steps), path.name


@pytest.mark.slow
def test_no_false_alarm_on_grouped_convolutions_and_folded_batchnorms():
    summary = summary_of(passlens.load(light_model("shufflenet")), pipeline="ge")
    report = summary.results["numerics"]
    assert summary.error is None and not report["unchecked"]
    assert report["steps"]["within_bound"] > 40


@pytest.mark.parametrize("pipeline", PIPELINES)
def test_no_false_alarm_on_a_real_ge_model(pipeline):
    summary = summary_of(passlens.load(shared("samples/ge/lenet.air")), pipeline=pipeline)
    assert summary.error is None and not summary.results["numerics"]["unchecked"]
    assert summary.results["numerics"]["outputs"][0]["error"] < 2e-2
