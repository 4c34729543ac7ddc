"""Models that are read and written back give onnxruntime the same outputs."""

import random

import numpy as np
import onnx
import pytest

import passlens
from benchmarks import models
from benchmarks.numerics import onnx_cases
from passlens import to_onnx
from passlens.io.onnx.writer import last_writable_step
from tests.fusions.models import Model
from tests.onnx_models import assert_same_outputs, last_writable
from tests.shared_files import needs, shared

SAMPLES = "llama_dy llama_ts lstm_ts mnv3_dy mnv3_qdq mnv3_ts unet_ts vit_dy vit_ts yolo_ts"


def assert_round_trips(path):
    model, graph = onnx.load(path), passlens.load(path)
    written = to_onnx(graph)
    assert_same_outputs(model, written)
    for part in ("node", "input", "output"):
        assert getattr(written.graph, part) == getattr(model.graph, part)
    tensors = {name for node in model.graph.node for name in (*node.input, *node.output)}
    assert written.graph.value_info == [x for x in model.graph.value_info if x.name in tensors]
    assert_same_outputs(model, to_onnx(last_writable(graph)), 1e-4)


@pytest.mark.parametrize("name", SAMPLES.split())
def test_a_sample_as_read_and_after_the_fusions(name):
    assert_round_trips(shared(f"samples/onnx/{name}.onnx"))


@pytest.mark.slow
def test_minilm():
    assert_round_trips(needs(models.minilm(), f"{models.MINILM} from Hugging Face"))


@pytest.mark.parametrize("name", ["lanenet", "yolo11n-pose"])
def test_a_sample_without_weights_keeps_its_references(name, tmp_path):
    path = shared(f"samples/pairs/{name}/model.onnx")
    [warning] = passlens.save(passlens.load(path), tmp_path / "a.onnx")
    assert warning.code == "missing-weights"
    given, written = (onnx.load(x, load_external_data=False) for x in (path, tmp_path / "a.onnx"))
    assert written.graph.initializer == given.graph.initializer


@pytest.mark.slow
@pytest.mark.xdist_group("onnx-cases")
def test_every_case_of_onnx():
    """Each comes back as the very same model, so no runtime can give other outputs."""
    cases = [case for case in onnx_cases() if "_expanded" not in case.name]
    assert len(cases) > 1500
    for case in cases:
        onnx.checker.check_model(written := to_onnx(passlens.load(case.model)))
        assert written == case.model, case.name


def random_model(seed):
    """Layers that the fusions rewrite, at an opset on either side of where their forms change."""
    rng = random.Random(seed)
    m = Model(rng.choice([11, 13, 17, 18, 20, 21]))
    tensors = [m.input(2, 8, 6, 6)]

    def layer_norm(x):
        centred = m.Sub(x, m.mean(x, [-1]))
        root = m.Sqrt(m.Add(m.mean(m.Pow(centred, 2), [-1]), 1e-3))
        return m.Add(m.Mul(m.Div(centred, root), m.random(6)), m.random(6))

    def conv_1d(x):
        rows = m.Conv(m.Reshape(x, np.array([2, 8, 36])), m.random(8, 8, 3), pads=[1, 1])
        return m.Reshape(rows, np.array([2, 8, 6, 6]))

    layers = [
        layer_norm,
        conv_1d,
        lambda x: m.Add(m.Conv(x, m.random(8, 8, 3, 3), pads=[1] * 4), m.random(8, 1, 1)),
        lambda x: m.BatchNormalization(x, *(m.random(8, low=0.5) for _ in range(4))),
        lambda x: m.Mul(m.Mul(x, m.Add(m.Erf(m.Div(x, 2**0.5)), 1)), 0.5),
        lambda x: m.Add(m.MatMul(x, m.random(6, 6)), m.random(6)),
        lambda x: m.MatMul(m.Tanh(x), m.Transpose(x, perm=[0, 1, 3, 2])),
        lambda x: m.Mul(x, m.Sigmoid(m.GlobalAveragePool(x))),
        lambda x: m.Div(m.Add(x, 0.25), 3),
        lambda x: m.Add(m.Identity(x), rng.choice(tensors)),
        lambda x: m.Reshape(x, m.Shape(rng.choice(tensors))),
    ]
    for _ in range(8):
        tensors.append(rng.choice(layers)(rng.choice(tensors[-2:])))
    model = m.proto(m.nodes, m.weights, [*dict.fromkeys([tensors[-1], rng.choice(tensors[1:])])])
    for output in model.graph.output:
        output.type.CopyFrom(model.graph.input[0].type)
    return onnx.shape_inference.infer_shapes(model) if seed % 2 else model


@pytest.mark.parametrize("seed", range(24))
def test_a_random_graph_at_a_random_step_and_at_the_last(seed):
    run = passlens.run(model := random_model(seed))
    last = last_writable_step(run)
    for step in (random.Random(seed).randint(0, last), last):
        assert_same_outputs(model, to_onnx(run.trace.graph_at(step)), 1e-4)
