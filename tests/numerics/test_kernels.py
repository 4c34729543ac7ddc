"""The kernels of GE's and MindSpore's ops, against onnxruntime on the same op in ONNX."""

import numpy as np
import pytest
from onnx import helper

from benchmarks.numerics import evaluate, session_for
from passlens import from_text

RANDOM = np.random.default_rng(0)
X, Y = RANDOM.uniform(-1, 1, (2, 2, 6, 7, 8)).astype("f")
POSITIVE = np.abs(X) + 0.1
FILTER = RANDOM.uniform(-1, 1, (4, 3, 3, 2)).astype("f")
VECTORS = list(RANDOM.uniform(0.5, 1, (4, 6)).astype("f"))
MATRIX = X[0, 0]


def ints(*values):
    return np.array(values)


def onnx_op(op, *arrays, **attrs):
    feeds = {f"x{at}": np.asarray(x) for at, x in enumerate(arrays) if x is not None}
    names = ["" if x is None else f"x{at}" for at, x in enumerate(arrays)]
    inputs = [
        helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
        for name, x in feeds.items()
    ]
    node = helper.make_node(op, names, ["y"], **attrs)
    graph = helper.make_graph([node], "op", inputs, [helper.make_empty_tensor_value_info("y")])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 21)], ir_version=10)
    return session_for(model).run(None, feeds)[0]


def ours(op, attrs, arrays, dialect="ge", formats=(), outputs=1):
    lines = [f"graph op dialect={dialect}"]
    for at, array in enumerate(arrays):
        format = formats[at] if at < len(formats) else ""
        lines.append(f"x{at} = Data() -> <{array.dtype}{list(array.shape)} {format}>")
    inputs = {f"x{at}": array for at, array in enumerate(arrays)}
    lines.append(f"y = {op}({', '.join(inputs)}) {{{attrs}}} -> {', '.join(['<>'] * outputs)}")
    lines.append(f"out = NetOutput(y:{outputs - 1})")
    return evaluate(from_text("\n".join(lines)), inputs)[0]


def assert_close(actual, expected):
    assert actual.shape == expected.shape
    np.testing.assert_allclose(actual, expected, rtol=1e-4, atol=1e-5)


POOL = {"kernel_shape": [3, 2], "strides": [2, 2]}
GE_POOL = "ksize=[1,1,3,2], strides=[1,1,2,2]"
CASES = [
    # GE's op, its attributes and inputs; ONNX's op, its attributes, and its inputs if they differ.
    ("Conv2D", "groups=2, strides=[1,1,2,1], pads=[1,0,2,1]", [X, FILTER, VECTORS[0][:4]], "Conv", {"group": 2, "strides": [2, 1], "pads": [1, 2, 0, 1]}),
    ("Conv2D", "groups=2, strides=[1,1,2,2], padding=SAME", [X, FILTER], "Conv", {"group": 2, "strides": [2, 2], "auto_pad": "SAME_UPPER"}),
    ("Conv2D", "groups=2, dilations=[1,1,2,3]", [X, FILTER], "Conv", {"group": 2, "dilations": [2, 3]}),
    ("DepthwiseConv2D", "", [X, X[:1, :, :3, :3]], "Conv", {"group": 6}, [X, X[0, :, None, :3, :3]]),
    ("MaxPool", f"{GE_POOL}, padding=SAME", [X], "MaxPool", {**POOL, "auto_pad": "SAME_UPPER"}),
    ("MaxPoolV3", f"{GE_POOL}, pads=[1,0,0,1], ceil_mode=true", [X], "MaxPool", {**POOL, "pads": [1, 0, 0, 1], "ceil_mode": 1}),
    ("AvgPool", f"{GE_POOL}, padding=SAME", [X], "AveragePool", {**POOL, "auto_pad": "SAME_UPPER"}),
    ("Pooling", "window=[2,3], stride=[2,2], mode=0", [X], "MaxPool", {**POOL, "kernel_shape": [2, 3], "ceil_mode": 1}),
    ("Pooling", "global_pooling=true, mode=1", [X], "GlobalAveragePool", {}),
    ("ResizeBilinearV2", "align_corners=true", [X, ints(9, 5)], "Resize", {"mode": "linear", "coordinate_transformation_mode": "align_corners"}, [X, None, None, ints(2, 6, 9, 5)]),
    ("MatMul", "transpose_x2=true", [MATRIX, Y[0, 0], MATRIX[:, 0]], "Gemm", {"transB": 1}),
    ("BatchMatMul", "adj_x1=true", [X, Y], "Einsum", {"equation": "abki,abkj->abij"}),
    ("FullyConnection", "", [X, Y], "Einsum", {"equation": "nchw,ochw->no"}),
    ("BatchNorm", "is_training=false", [X, *VECTORS], "BatchNormalization", {"epsilon": 1e-4}),
    ("LayerNorm", "begin_norm_axis=3, epsilon=0.01", [X, *MATRIX[:2]], "LayerNormalization", {"epsilon": 0.01}),
    ("LRN", "depth_radius=1, alpha=0.5, beta=0.7", [X], "LRN", {"size": 3, "alpha": 1.5, "beta": 0.7}),
    ("SoftmaxV2", "axes=[1]", [X], "Softmax", {"axis": 1}),
    ("LogSoftmax", "", [X], "LogSoftmax", {}),
    ("BiasAdd", "data_format=NCHW", [X, VECTORS[0]], "Add", {}, [X, VECTORS[0][:, None, None]]),
    ("PRelu", "", [X, VECTORS[0]], "PRelu", {}, [X, VECTORS[0][:, None, None]]),
    ("Gelu", "", [X], "Gelu", {"approximate": "tanh"}),
    ("LeakyRelu", "negative_slope=0.2", [X], "LeakyRelu", {"alpha": 0.2}),
    ("Relu6", "", [X * 9], "Clip", {}, [X * 9, np.float32(0), np.float32(6)]),
    ("Rsqrt", "", [POSITIVE], "Pow", {}, [POSITIVE, np.float32(-0.5)]),
    ("RealDiv", "", [X, POSITIVE], "Div", {}),
    ("FloorMod", "", [ints(-7, 7), ints(3, -3)], "Mod", {}),
    ("Mod", "", [X, POSITIVE], "Mod", {"fmod": 1}),
    ("AddN", "", [X, Y, X], "Sum", {}),
    ("Eltwise", "mode=2", [X, Y], "Max", {}),
    ("SelectV2", "", [X > 0, X, Y], "Where", {}),
    ("ReduceMean", "keep_dims=true", [X, ints(1, -1)], "ReduceMean", {}),
    ("ReduceSumD", "axes=[0,2]", [X], "ReduceSum", {"keepdims": 0}, [X, ints(0, 2)]),
    ("ArgMaxD", "dimension=2", [X], "ArgMax", {"axis": 2, "keepdims": 0}),
    ("Cumsum", "reverse=true", [X, np.array(1)], "CumSum", {"reverse": 1}),
    ("ConcatV2", "", [X, Y, np.array(2)], "Concat", {"axis": 2}, [X, Y]),
    ("Slice", "", [X, ints(0, 1, 2, 3), ints(-1, 2, 3, 4)], "Slice", {}, [X, ints(0, 1, 2, 3), ints(2, 3, 5, 7)]),
    ("StridedSliceD", "begin=[0,5], end=[0,0], strides=[1,-2], end_mask=1", [X], "Slice", {}, [X, ints(5), ints(0), ints(1), ints(-2)]),
    ("GatherV2", "", [X, ints(3, 0), np.array(2)], "Gather", {"axis": 2}, [X, ints(3, 0)]),
    ("Pad", "", [MATRIX, ints([1, 2], [3, 0])], "Pad", {}, [MATRIX, ints(1, 3, 2, 0)]),
    ("Tile", "", [MATRIX, ints(2, 3)], "Tile", {}),
    ("BroadcastTo", "", [MATRIX, ints(2, 7, 8)], "Expand", {}),
    ("Transpose", "", [X, ints(2, 0, 3, 1)], "Transpose", {"perm": [2, 0, 3, 1]}, [X]),
    ("Reshape", "", [X, ints(0, -1, 4)], "Reshape", {}),
    ("OneHotD", "depth=4, axis=0", [ints(3, 0, 1), np.array(5), np.array(2)], "OneHot", {"axis": 0}, [ints(3, 0, 1), np.array(4), ints(2, 5)]),
]  # fmt: skip


@pytest.mark.parametrize("case", CASES, ids=lambda case: case[0])
def test_a_ge_op_computes_what_its_onnx_twin_does(case):
    op, attrs, arrays, twin, twin_attrs, *twin_arrays = case
    expected = onnx_op(twin, *(twin_arrays[0] if twin_arrays else arrays), **twin_attrs)
    assert_close(ours(op, attrs, arrays), expected)


def test_a_convolution_follows_the_logical_formats_of_its_ports():
    arrays = [X.transpose(0, 2, 3, 1), FILTER.transpose(2, 3, 1, 0)]
    result = ours("Conv2D", "groups=2, strides=[1,2,1,1]", arrays, formats=("NHWC", "HWCN"))
    assert_close(result.transpose(0, 3, 1, 2), onnx_op("Conv", X, FILTER, group=2, strides=[2, 1]))


def test_mindspore_passes_settings_as_inputs():
    flags = [np.array(False), np.array(True)]
    result = ours("MatMul", "", [MATRIX, Y[0, 0], *flags], "mindspore")
    assert_close(result, onnx_op("Gemm", MATRIX, Y[0, 0], transB=1))
    settings = [np.array(False), np.array(0.25, "f")]
    result = ours("BatchNorm", "", [X, *VECTORS, *settings], "mindspore")
    assert_close(result, onnx_op("BatchNormalization", X, *VECTORS, epsilon=0.25))


def test_a_split_cuts_along_its_axis():
    assert_close(ours("SplitD", "split_dim=1, num_split=3", [X], outputs=3), X[:, 4:])
    assert_close(ours("SplitVD", "split_dim=3, size_splits=[3,-1]", [X], outputs=2), X[..., 3:])


def test_the_later_layer_norms_and_slice_of_the_vendor():
    scale, offset = X[0, 0, 0], X[0, 0, 1]
    centered = X - X.mean(-1, keepdims=True)
    normalized = centered / np.sqrt(np.square(centered).mean(-1, keepdims=True) + 0.01)
    expected, last = normalized * scale + offset, np.array(X.shape[-1:])
    assert_close(ours("LayerNormV4", "epsilon=0.01", [X, last, scale, offset]), expected)
    assert_close(ours("AddLayerNorm", "epsilon=0.01", [X / 4, X * 0.75, scale, offset]), expected)
    bounds = [np.array([each]) for each in (1, 99, -1, 2)]
    assert_close(ours("StridedSliceV2", "", [X, *bounds]), X[..., 1::2])
