"""Whole networks, as PyTorch's two exporters and onnxruntime's quantiser write them."""

import pytest

import passlens
from passlens.conversions.cost import run_time_cost
from passlens.ir.dtypes import is_float
from tests.shared_files import shared

CHIPS = ["ascend310", "ascend310p", "ascend310b", "ascend910", "ascend910b", "ascend950"]


def planned(name, target):
    graph = passlens.load(shared(f"samples/onnx/{name}.onnx"))
    inputs = [node for node in graph if node.op == "Data"]
    shapes = {node.name: [abs(dim) for dim in node.outputs[0].shape] for node in inputs}
    run = passlens.run(graph, target=target, shapes=shapes)
    assert run.finish().summary.error is None
    return run.graph


@pytest.mark.parametrize("target", CHIPS)
@pytest.mark.parametrize(
    "twins",
    [
        ("llama_ts", "llama_dy"),
        ("mnv3_ts", "mnv3_dy"),
        ("vit_ts", "vit_dy"),
        ("mnv3_ts", "mnv3_qdq"),
    ],
)
def test_two_files_of_one_network_move_about_the_same_bytes(twins, target):
    first, second = (run_time_cost(planned(name, target)).bytes for name in twins)
    assert first > 0
    assert second == pytest.approx(first, rel=0.1)


def test_a_vit_keeps_no_node_for_a_bias_or_a_scalar():
    graph = planned("vit_ts", "ascend310")
    arithmetic = [node for node in graph if node.op in ("Add", "Mul", "Div")]
    assert arithmetic
    assert all(len(port.shape) > 1 for node in arithmetic for port in node.ports)
    scalars = [node for node in graph if node.op == "Muls"]
    assert {graph.producer(node).op for node in scalars} == {"MatMul"}
    assert {reader.op for node in scalars for reader in graph.consumers(node)} == {"Softmax"}


@pytest.mark.parametrize("target", CHIPS)
def test_every_convolution_of_a_qdq_model_runs_in_int8(target):
    convs = [node for node in planned("mnv3_qdq", target) if node.op in ("Conv", "Conv2D")]
    assert len(convs) == 22
    assert not any(is_float(port.physical.dtype) for node in convs for port in node.ports)
