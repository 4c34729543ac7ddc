"""A what-if differs from its baseline only by the change that it names."""

import pytest

import passlens
from passlens.analysis.explain import compare
from passlens.api import apply_what_if, start
from passlens.engine.settings import Pin
from passlens.errors import UsageError
from passlens.explaining import Origin, baseline_settings, explain_graph
from passlens.ops.boundary import graph_inputs
from passlens.options import OPTIONS
from tests.conversions.test_remedies import MODELS
from tests.shared_files import ROOT, shared

COMPILED = """om/a3c.om om/autoencoder.om om/nms.json om/resnet50.json om/similarity.om om/sobel.om
    om/tdnn.json""".split()  # noqa: SIM905
OTHERS = ["ge/lenet.air", "mindir/2.10_lenet_fp16.mindir", "mindir/2.10_dynamic_shape.mindir"]
CONCAT = passlens.load(ROOT / "examples/concat.pir")


def result(graph, settings):
    run = start(graph, settings)
    assert run.finish().summary.error is None
    return explain_graph(run.graph, Origin.of(run.trace), what_ifs=False)


def assert_no_change(graph, baseline, what_if):
    found = compare(result(graph, baseline), result(graph, what_if))
    assert found.before == found.after
    assert (found.saved_bytes, found.gone, found.new, found.resized) == (0, [], [], [])


def own_shapes(graph):
    shapes = {node.name: node.outputs[0].shape for node in graph_inputs(graph)}
    return {name: shape for name, shape in shapes.items() if shape is not None}


@pytest.mark.slow
@pytest.mark.parametrize("name", [*COMPILED, *OTHERS, *(f"onnx/{m}.onnx" for m in MODELS)])
def test_a_what_if_that_changes_nothing_says_so(name):
    graph = passlens.load(shared(f"samples/{name}"))
    baseline = baseline_settings(graph)
    same = {"target": baseline.target, "precision": baseline.precision, "atc": baseline.atc.words}
    assert_no_change(
        graph, baseline, apply_what_if(graph, baseline, shapes=own_shapes(graph), **same)
    )


def test_other_shapes_are_refused_where_inference_would_get_a_compiled_model_wrong():
    graph = passlens.load(shared("samples/om/resnet50.json"))
    shapes = {name: (2, *shape[1:]) for name, shape in own_shapes(graph).items()}
    with pytest.raises(UsageError, match="the model that it was compiled from"):
        apply_what_if(graph, baseline_settings(graph), shapes=shapes)


def test_other_shapes_reach_a_compiled_graph_that_inference_fits():
    run = passlens.run(CONCAT)
    run.finish()
    baseline = baseline_settings(run.graph)
    doubled = apply_what_if(run.graph, baseline, shapes={"image": (2, 3, 64, 64)})
    assert result(run.graph, doubled).total_bytes == 2 * result(run.graph, baseline).total_bytes


def test_a_what_if_of_a_forked_run_keeps_the_fork():
    base = baseline_settings(CONCAT)
    last = len(start(CONCAT, base).finish().steps)
    # So late, the other precision reaches no kernel. From the start, it would.
    fork = apply_what_if(CONCAT, base, last - 1, precision="allow-fp16")
    unforked = apply_what_if(CONCAT, fork, 0)
    assert result(CONCAT, unforked).total_bytes != result(CONCAT, fork).total_bytes
    assert_no_change(CONCAT, fork, apply_what_if(CONCAT, fork, target=fork.target))


def test_a_second_pin_on_a_node_merges_with_the_first():
    settings = baseline_settings(CONCAT)
    for pin in ("NC1HWC0", ":float32", "NCHW"):
        settings = apply_what_if(CONCAT, settings, pins={"joined": pin})
    assert settings.pins == {"joined": Pin("NCHW", "float32")}
    assert OPTIONS["pins"].from_flag(["a=5HD", "a=f16"], "--pin") == {"a": "NC1HWC0:float16"}


def test_a_plan_that_only_lacks_a_kernel_is_not_said_to_save():
    graph = passlens.from_text("""
        x = Data() -> <f32[64,64]>
        w = Const() -> <f32[64,64]> fill=1
        product = MatMulV2(x, w) -> <f32[64,64]>
        out = NetOutput(product)
    """)
    before, after = (
        passlens.explain(passlens.run(graph, target="ascend310p", precision=precision))
        for precision in ("force-fp16", "keep")
    )
    assert before.runtime_bytes > after.runtime_bytes
    assert ["MatMulV2" in text for text in compare(before, after).new_gaps] == [True]
