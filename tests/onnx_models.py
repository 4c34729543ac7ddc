"""Small ONNX models with real weights, and what onnxruntime makes of a model."""

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper
from onnx.parser import parse_model

import passlens
from passlens.io.onnx.writer import last_writable_step

WEIGHT = np.random.default_rng(0).standard_normal((48, 32)).astype(np.float32)


def parsed(text, opset=18, ir_version=10, **weights):
    model = parse_model(f'<ir_version: {ir_version}, opset_import: ["": {opset}, "my": 1]> {text}')
    model.graph.initializer.extend(numpy_helper.from_array(x, name) for name, x in weights.items())
    return model


def dense(weight=WEIGHT):
    rows, columns = weight.shape
    text = f"g (float[N,{rows}] x) => (float[N,{columns}] y) {{ [dense] y = MatMul(x, w) }}"
    return parsed(text, w=weight)


def with_external_data(model, location):
    """The bytes of a model whose one weight is in another file, and the bytes of that file."""
    [weight] = model.graph.initializer
    data = weight.raw_data
    onnx.external_data_helper.set_external_data(weight, location, 0, len(data))
    weight.ClearField("raw_data")
    return model.SerializeToString(), data


def session(model):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    content = model.SerializeToString() if isinstance(model, onnx.ModelProto) else str(model)
    return onnxruntime.InferenceSession(content, options)


def random_feeds(model):
    generator, weights = np.random.default_rng(0), {x.name for x in model.graph.initializer}
    types = {x.name: x.type.tensor_type for x in model.graph.input if x.name not in weights}
    return {
        name: generator.uniform(0.5, 2, [dim.dim_value or 2 for dim in each.shape.dim]).astype(
            helper.tensor_dtype_to_np_dtype(each.elem_type)
        )
        for name, each in types.items()
    }


def assert_same_outputs(model, written, tolerance=0.0, feeds=None):
    """`written` is a model or a file. It must also pass the checker."""
    onnx.checker.check_model(written, full_check=True)
    feeds, names = feeds or random_feeds(model), [each.name for each in model.graph.output]
    pairs = zip(session(model).run(names, feeds), session(written).run(names, feeds), strict=True)
    for want, got in pairs:
        np.testing.assert_allclose(
            got, want, rtol=0, atol=tolerance * np.abs(want).max(), strict=True
        )


def last_writable(model, **options):
    """The graph of a run at its last step without device formats."""
    run = passlens.run(model, **options)
    step = last_writable_step(run)
    assert run.trace.summary.error is None
    return run.trace.graph_at(step)
