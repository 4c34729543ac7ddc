"""Inference on ONNX models, against onnxruntime and the expected outputs of onnx's own cases."""

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx.parser import parse_model

import passlens
from benchmarks import models
from benchmarks.numerics import onnx_cases
from passlens.ir.shapes import has_rank
from passlens.ops.onnx_types import DTYPES
from tests.shared_files import needs

PIPELINES = ["ge", "mindspore"]
INFERENCE = "infer-shapes+fold-constants+infer-value-ranges"


@pytest.fixture
def load(tmp_path):
    def loaded(model):
        (tmp_path / "model.onnx").write_bytes(model.SerializeToString())
        return passlens.load(tmp_path / "model.onnx")

    return loaded


def finished(graph, **options):
    run = passlens.run(graph, **options)
    assert run.finish().summary.error is None
    return run.graph


def results_of(graph):
    return [edge.port for edge in graph["NetOutput"].inputs]


def real_outputs(model, feed):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    return dict(
        zip([each.name for each in session.get_outputs()], session.run(None, feed), strict=True)
    )


def allows(shape, real):
    """Whether every dim that inference claims is the real one."""
    if not has_rank(shape):
        return True
    return len(shape) == len(real) and all(
        dim in (-1, size) for dim, size in zip(shape, real, strict=True)
    )


MODELS = {
    "branches capture": (
        """c = Constant <value=float {0}> ()  s = ReduceSum <keepdims=0> (x)  p = Greater(s, c)
        t = Relu(x)
        y = If(p) <then_branch = a () => (r) { r = Concat <axis=0> (t, x) },
                   else_branch = b () => (r) { r = Abs(t) }>""",
        [(-1, 4)],
    ),
    "a known condition picks its branch": (
        """d = Shape <end=1> (x)  one = Constant <value_ints=[1]> ()  p = Equal(d, one)
        y = If(p) <then_branch = a () => (r) { r = Squeeze(x, one) },
                   else_branch = b () => (r) { r = Transpose(x) }>""",
        [(4, 3)],
    ),
    "a branch returns a shape": (
        """p = Constant <value=bool {1}> ()
        d = If(p) <then_branch = a () => (r) { r = Constant <value_ints=[2,6]> () },
                   else_branch = b () => (r) { r = Constant <value_ints=[6,2]> () }>
        y = Reshape(x, d)""",
        [(2, 6)],
    ),
    "a counted loop": (
        """n = Constant <value_int=5> ()  t = Relu(x)
        y, z = Loop(n, , x) <body = b (int64 i, bool go, v) => (on, w, row) {
            on = Identity(go)  w = Add(v, t)  row = Transpose(t) }>""",
        [(3, 4), (5, 4, 3)],
    ),
    "a loop that grows": (
        """n = Constant <value_int=2> ()  yes = Constant <value=bool {1}> ()
        y, z = Loop(n, yes, x) <body = b (int64 i, bool go, v) => (on, w, row) {
            on = Identity(go)  w = Concat <axis=1> (v, x)  row = Identity(i) }>""",
        [(3, -1), (-1,)],
    ),
    "a loop changes a value": (
        """n = Constant <value_int=2> ()  d = Shape(x)
        e = Loop(n, , d) <body = b (int64 i, bool go, v) => (on, w) {
            on = Identity(go)  w = Add(v, d) }>
        y = ConstantOfShape(e)""",
        [(-1, -1)],
    ),
    "a capture two levels up": (
        """n = Constant <value_int=2> ()  t = Transpose(x)
        y = Loop(n, "") <body = b (int64 i, bool go) => (on, row) {
            on = Identity(go)
            row = If(go) <then_branch = c () => (r) { r = Abs(t) },
                          else_branch = d () => (r) { r = Neg(t) }> }>""",
        [(2, 4, 3)],
    ),
    "a scan along another axis": (
        """zero = Constant <value=float[3] {0,0,0}> ()  t = Transpose(x)
        y, z = Scan(zero, x) <num_scan_inputs=1, scan_input_axes=[1], scan_output_axes=[-1],
            body = b (float[3] sum, float[3] column) => (float[3] next, float[4,4] row) {
                next = Add(sum, column)  row = MatMul(t, x) }>""",
        [(3,), (4, 4, 4)],
    ),
    "a split shape": (
        """d = Shape(x)  a, b = Split <num_outputs=2> (d)  e = Concat <axis=0> (b, a)
        y = Reshape(x, e)""",
        [(4, 3)],
    ),
    "a range of vectors": (
        """d = Shape <start=1> (x)  zero = Constant <value_int=0> ()  one = Constant <value_int=1> ()
        y = Range(zero, d, one)""",
        [(4,)],
    ),
    "a signal with no last axis": (
        """step = Constant <value_int=1> ()  window = Constant <value=float[2] {1,1}> ()
        y = STFT(x, step, window)""",
        [(3, 3, 2, 2)],
    ),
}


@pytest.mark.parametrize("name", MODELS)
def test_a_model_has_the_shapes_that_onnxruntime_gives(load, name):
    body, shapes = MODELS[name]
    outputs = ", ".join("yz"[: len(shapes)])
    head = '<ir_version: 9, opset_import: ["": 18]>'
    model = parse_model(f"{head} g (float[3,4] x) => ({outputs}) {{ {body} }}")
    graph = load(model)
    for options in [{"passes": "infer-shapes"}, *({"pipeline": each} for each in PIPELINES)]:
        assert [port.shape for port in results_of(finished(graph, **options))] == shapes
    # Declared with no shapes, the inputs leave onnxruntime nothing to check before it runs.
    model.graph.input[0].type.tensor_type.ClearField("shape")
    real = real_outputs(model, {"x": np.ones((3, 4), np.float32)}).values()
    assert all(allows(shape, array.shape) for shape, array in zip(shapes, real, strict=True))


@pytest.fixture(scope="module")
def node_cases():
    return [case for case in onnx_cases() if "_expanded" not in case.name]


# Their shapes depend on what a large tensor holds, or on when a condition ends a loop.
DATA_DEPENDENT = {
    *("Compress", "ImageDecoder", "Loop", "MaxUnpool", "NonMaxSuppression", "NonZero", "Unique"),
    *("StringNormalizer", "StringSplit"),
}


def with_small_inputs_known(case):
    """The case's model, without its answers, and with its small inputs as constants."""
    model = onnx.ModelProto.FromString(case.model.SerializeToString())
    for output in model.graph.output:
        output.ClearField("type")
    for info, value in zip(model.graph.input, case.data_sets[0][0], strict=True):
        if (
            isinstance(value, np.ndarray | np.generic)
            and (value.dtype.kind in "iufb" or value.dtype.name == "bfloat16")
            and value.size <= 64
        ):
            model.graph.initializer.append(
                onnx.numpy_helper.from_array(np.asarray(value), info.name)
            )
    return model


@pytest.mark.xdist_group("onnx-cases")
def test_every_case_of_onnx_has_its_expected_types_and_folded_values(load, node_cases):
    exact = folded = 0
    for case in node_cases:
        graph = finished(load(with_small_inputs_known(case)), passes=INFERENCE)
        is_vague = any(node.op_type in DATA_DEPENDENT for node in case.model.graph.node)
        outputs = zip(
            graph["NetOutput"].inputs, case.model.graph.output, case.data_sets[0][1], strict=True
        )
        for edge, info, real in outputs:
            if not (dtype := DTYPES.get(info.type.tensor_type.elem_type)):
                continue
            real = onnx.numpy_helper.to_array(real) if isinstance(real, onnx.TensorProto) else real
            assert edge.port.dtype == dtype, case.name
            assert edge.port.shape == real.shape or (
                is_vague and allows(edge.port.shape, real.shape)
            ), case.name
            exact += edge.port.shape == real.shape
            operand = graph[edge.source.node].operand
            if operand and (array := operand.inline_array()) is not None:
                np.testing.assert_allclose(
                    array.astype(float), real.astype(float), 1e-3, err_msg=case.name
                )
                folded += 1
    assert exact > 1500 and folded > 100


@pytest.mark.parametrize("pipeline", PIPELINES)
@pytest.mark.xdist_group("onnx-cases")
def test_every_op_of_onnx_compiles(load, node_cases, pipeline):
    one_per_op = {case.model.graph.node[-1].op_type: case for case in node_cases}
    assert len(one_per_op) > 190
    for case in one_per_op.values():
        finished(load(case.model), pipeline=pipeline)


def test_a_resize_to_sizes_of_unknown_length(load):
    text = "g (float[1,2,4,4] x, int64[N] sizes) => (y) { y = Resize(x, , , sizes) }"
    graph = load(parse_model(f'<ir_version: 9, opset_import: ["": 18]> {text}'))
    assert results_of(finished(graph, passes=INFERENCE))[0].shape == (-1,) * 4


@pytest.fixture(scope="module")
def minilm():
    return needs(models.minilm(), f"{models.MINILM} from Hugging Face")


MINILM_SHAPES = dict.fromkeys(["input_ids", "attention_mask", "token_type_ids"], (2, 7))


def test_every_tensor_of_minilm_is_what_onnxruntime_makes(minilm):
    model = onnx.load(minilm)
    del model.graph.output[:]
    model.graph.output.extend(onnx.ValueInfoProto(name=node.output[0]) for node in model.graph.node)
    real = real_outputs(
        model, {name: np.ones(shape, np.int64) for name, shape in MINILM_SHAPES.items()}
    )
    fixed = finished(minilm, passes="infer-shapes", shapes=MINILM_SHAPES)
    dynamic = finished(minilm, passes="infer-shapes")
    assert len(real) == 637
    for node in model.graph.node:
        array, [port], [open_port] = (
            real[node.output[0]],
            fixed[node.name].outputs,
            dynamic[node.name].outputs,
        )
        assert (port.dtype, port.shape) == (array.dtype.name, array.shape), node.name
        assert has_rank(open_port.shape) and allows(open_port.shape, array.shape), node.name


@pytest.mark.parametrize("pipeline", PIPELINES)
@pytest.mark.parametrize(
    ("shapes", "result"), [(None, (-1, -1, 384)), (MINILM_SHAPES, (2, 7, 384))]
)
def test_minilm_compiles(minilm, pipeline, shapes, result):
    assert results_of(finished(minilm, pipeline=pipeline, shapes=shapes))[0].shape == result
