"""The format map, and what else the page shows of a graph beyond its nodes."""

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import helper, numpy_helper

import passlens
from passlens.analysis.format_map import format_map
from passlens.analysis.weights import WeightFacts, weight_facts
from passlens.inner_shapes import with_inner_shapes
from tests.shared_files import ROOT, shared


def planned(path, **options):
    run = passlens.run(path, **options)
    assert run.finish().summary.status == "done"
    return run.graph


def test_the_op_that_breaks_a_packed_run_is_a_region_of_its_own():
    found = format_map(planned(ROOT / "examples/concat.pir"))
    assert [each.format for each in found.regions] == ["plain", "NC1HWC0"] * 2 + ["plain"]
    assert (found.regions[2].nodes, found.regions[2].ops) == (["joined"], {"ConcatD": 1})
    assert [(each.source, each.target, each.count) for each in found.crossings] == [
        (0, 1, 1),
        (1, 2, 2),
        (2, 3, 1),
        (3, 4, 1),
    ]


@pytest.mark.parametrize("name", ["yolo_ts", "llama_dy"])
def test_the_crossings_hold_every_transdata_once(name):
    graph = planned(shared(f"samples/onnx/{name}.onnx"), target="ascend310p")
    found = format_map(graph)
    rows = passlens.explain(graph).conversions
    sizes = [row.bytes for row in rows if row.op == "TransData" and row.runtime]
    assert sum(each.count for each in found.crossings) == len(sizes) > 0
    assert sum(each.bytes for each in found.crossings) == sum(sizes)


def test_the_same_region_of_repeated_blocks_is_one():
    found = format_map(planned(shared("samples/onnx/vit_ts.onnx"), target="ascend310p"))
    # Each of the 12 layers has two LayerNorms and four pairs of Reshape and Transpose.
    plain = [each for each in found.regions if each.format == "plain" and each.repeats > 1]
    assert sorted(each.repeats for each in plain) == [12, 12, 48]


def test_a_dynamic_transdata_is_counted_as_unknown():
    graph = planned(ROOT / "examples/concat.pir", shapes={"image": "?,3,64,64"})
    assert all(each.dynamic == each.count > 0 for each in format_map(graph).crossings)


def test_inner_shapes_are_those_that_onnxruntime_gives():
    path = shared("samples/onnx/yolo_ts.onnx")
    model, graph = onnx.load(path), with_inner_shapes(passlens.load(path))
    nodes = [node for node in model.graph.node if node.op_type != "Constant"]
    model.graph.output.extend(onnx.ValueInfoProto(name=node.output[0]) for node in nodes)
    session = onnxruntime.InferenceSession(model.SerializeToString())
    feeds = {each.name: np.zeros(each.shape, np.float32) for each in session.get_inputs()}
    for node, value in zip(nodes, session.run([n.output[0] for n in nodes], feeds), strict=True):
        port = graph[node.name].outputs[0]
        assert (port.dtype, port.shape) == (value.dtype.name, value.shape), node.name


def test_a_weight_gives_its_finite_range_and_first_values(tmp_path):
    values = np.arange(100, dtype=np.float32) - 2.5
    values[50] = np.nan
    result = helper.make_tensor_value_info("w", onnx.TensorProto.FLOAT, [100])
    body = helper.make_graph([], "g", [], [result], [numpy_helper.from_array(values, "w")])
    onnx.save(helper.make_model(body), tmp_path / "m.onnx")
    graph = passlens.load(tmp_path / "m.onnx")
    first = [str(index - 2.5) for index in range(16)]
    assert weight_facts(graph, graph["w"]) == WeightFacts(first, "-2.5", "96.5", 1)
    graph.weights = None
    assert weight_facts(graph, graph["w"]) is None
