"""Whole pipelines on real models, and against what the real compiler did."""

import pytest

import passlens
from benchmarks.models import model_file
from passlens.conversions.kinds import run_time_nodes
from passlens.ir.verify import verify
from tests.shared_files import LIGHT_MODELS, light_model, shared

PIPELINES = ["mindspore", "ge"]


def finished(graph, **options):
    run = passlens.run(graph, **options)
    assert run.finish().summary.error is None
    assert not list(verify(run.graph))
    return run


def layout(side):
    """ND and NCHW are one layout: real compiles have edges between them, with no conversion."""
    return side.format.replace("NCHW", "ND"), side.shape


def assert_ends_agree(graph):
    """Stricter than check-consistency, and written without it."""
    for node in graph:
        for edge in node.inputs:
            if edge.source:
                have, want = graph.port(edge.source).physical, edge.port.physical
                is_aligned_vector = len(edge.port.shape) == 1 and edge.port.shape[0] % 16 == 0
                assert have.dtype == want.dtype, node.name
                assert is_aligned_vector or layout(have) == layout(want), node.name


def count_at_run_time(graph, op):
    return sum(graph[node].op == op for node in run_time_nodes(graph))


def hpa(stage):
    return passlens.load(next(shared("samples/ge/hpa").glob(f"ge_proto_{stage:05}_*")))


@pytest.mark.parametrize("pipeline", PIPELINES)
@pytest.mark.parametrize("model", LIGHT_MODELS, ids=lambda path: path.stem)
@pytest.mark.slow
def test_every_light_model_compiles(model, pipeline):
    assert_ends_agree(finished(model, pipeline=pipeline).graph)


@pytest.mark.parametrize("pipeline", PIPELINES)
def test_a_generated_model_of_a_thousand_nodes_compiles(tmp_path, pipeline):
    assert_ends_agree(finished(model_file(tmp_path, 1000), pipeline=pipeline).graph)


@pytest.mark.parametrize(
    ("pipeline", "precision", "transdata", "casts"),
    [
        # A TransData into the first Conv and out of the pooling, then around Gemm and Softmax.
        # A Cast at the input and at the output, and on both sides of the two inner TransData.
        ("mindspore", "force-fp16", 4, 6),
        # Gemm stays plain float32. There is a Cast after each of the 53 Convs, one after each of
        # the 49 Relus, one at the input and one after the pooling.
        ("mindspore", "allow-fp16", 2, 53 + 49 + 2),
        # `ge` casts only the model's input and output.
        ("ge", "force-fp16", 4, 2),
    ],
)
def test_resnet50(pipeline, precision, transdata, casts):
    graph = finished(light_model("resnet50"), pipeline=pipeline, precision=precision).graph
    convs = [
        [edge.port.physical.format for edge in node.inputs[:2]]
        for node in graph
        if node.op == "Conv"
    ]
    assert convs == [["NC1HWC0", "FRACTAL_Z"]] * 53
    assert count_at_run_time(graph, "TransData") == transdata
    assert count_at_run_time(graph, "Cast") == casts


@pytest.mark.parametrize("target", ["ascend310", "ascend910b"])
@pytest.mark.parametrize("pipeline", PIPELINES)
def test_other_targets(pipeline, target):
    graph = finished(
        light_model("shufflenet"), pipeline=pipeline, target=target, precision="allow-fp16"
    ).graph
    first = next(node for node in graph if node.op == "Conv").inputs[0].port.physical
    assert (first.dtype, first.c0) == (
        ("float32", 8) if target == "ascend910b" else ("float16", 16)
    )


@pytest.mark.samples
def test_infer_shapes_on_stage_7_gives_the_shapes_of_stage_8():
    def shapes(graph):
        return {node.name: [port.shape for port in node.ports] for node in graph}

    assert shapes(hpa(7)) != shapes(hpa(8))
    assert shapes(finished(hpa(7), passes="infer-shapes").graph) == shapes(hpa(8))


def converted_edges(graph, ops):
    """The edges on which one of `ops` lies."""
    edges, passed = set(), ("TransData", "TransDataRNN", "Cast", "Reshape")
    for consumer in graph:
        for index in range(0 if consumer.op in passed else len(consumer.inputs)):
            producer, is_converted = graph.producer(consumer, index), False
            while producer and producer.op in passed:
                is_converted |= producer.op in ops
                producer = graph.producer(producer)
            if producer and is_converted:
                edges.add((producer.name, consumer.name, index))
    return edges


@pytest.mark.samples
def test_insert_conversions_on_stage_22_gives_the_edges_of_stage_23():
    real, ours = hpa(23), finished(hpa(22), passes="insert-conversions").graph
    assert (
        (ours.transdata_count, ours.cast_count)
        == (real.transdata_count, real.cast_count)
        == (31, 52)
    )
    # Stage 23 also fuses each convolution with its activation.
    fused = {member: node.name for node in real for member in node.original_names}
    for ops in [("TransData",), ("Cast",)]:
        edges = converted_edges(ours, ops)
        renamed = {(fused.get(a, a), fused.get(b, b), index) for a, b, index in edges}
        assert renamed == converted_edges(real, ops)


@pytest.mark.samples
def test_the_ge_pipeline_on_stage_18_leaves_what_stage_24_has():
    real, ours = hpa(24), finished(hpa(18), pipeline="ge").graph
    assert (
        (ours.transdata_count, ours.cast_count) == (real.transdata_count, real.cast_count) == (6, 2)
    )


def test_a_reset_keeps_int8_and_a_compiled_model_picks_its_target():
    run = finished(shared("samples/om/resnet50.json"), reset=True)
    assert {node.inputs[0].port.physical.dtype for node in run.graph if node.op == "Conv2D"} == {
        "float16",
        "int8",
    }
    assert (
        finished(shared("samples/om/tdnn.json"), reset=True).trace.summary.settings.target
        == "ascend310"
    )


@pytest.mark.parametrize("table", ["aic-ascend910-ops-info.json", "op_info.config"])
def test_a_users_own_kernel_table(table):
    run = finished(light_model("squeezenet"), target=shared("samples/kernel-tables") / table)
    assert run.trace.summary.settings.target == table
    assert {node.outputs[0].physical.format for node in run.graph if node.op == "Conv"} == {
        "NC1HWC0"
    }
