"""Operands that do not fit each other, and given shapes that contradict the model."""

import numpy as np
import onnx
import pytest
from onnxruntime.capi.onnxruntime_pybind11_state import Fail, InvalidArgument, RuntimeException

import passlens
from benchmarks.numerics import session_for


def model_of(call, *shapes, opset=21):
    inputs = ", ".join(
        f"float{list(shape)} {name}" for name, shape in zip("abcde", shapes, strict=False)
    )
    header = f'<ir_version: 10, opset_import: ["" : {opset}]>'.replace("'", "")
    return onnx.parser.parse_model(
        f"{header} g ({inputs.replace(chr(39), '')}) => (float[] y) {{ {call} }}"
    )


def error_of(model, **options):
    error = passlens.run(model, passes="infer-shapes", **options).finish().summary.error
    return error and error.message


IMAGE = (1, 4, 6, 6)
MISFITS = [
    ("Conv(a, b)", [IMAGE, (8, 3, 3, 3)], "channels of the data and the weight differ: 4 and 3"),
    ("Conv<group=2>(a, b)", [IMAGE, (8, 4, 3, 3)], "4 and 8"),
    ("Conv<group=2>(a, b)", [IMAGE, (7, 2, 3, 3)], "7 filters do not divide by 2"),
    ("Conv(a, b, c)", [IMAGE, (8, 4, 3, 3), (7,)], "8 and 7"),
    ("Conv(a, b)", [IMAGE, (8, 4, 3)], "4 and 3"),
    ("Conv<strides=[2,2]>(a, b)", [IMAGE, (8, 4, 7, 7)], "a window of 7 does not fit into 6"),
    ("Conv<kernel_shape=[1,1]>(a, b)", [IMAGE, (8, 4, 3, 3)], "1 and 3"),
    ("ConvTranspose(a, b)", [IMAGE, (3, 4, 3, 3)], "4 and 3"),
    ("MatMul(a, b)", [IMAGE, (5, 2)], "inner dims differ: 6 and 5"),
    ("Gemm<transB=1>(a, b)", [(2, 3), (3, 5)], "inner dims differ: 3 and 5"),
    ("Gemm(a, b, c)", [(2, 3), (3, 5), (4,)], "[4], does not fit the product, [2,5]"),
    ("Add(a, b)", [IMAGE, (4,)], "[1,4,6,6] and [4] do not broadcast"),
    ("PRelu(a, b)", [IMAGE, (3, 1, 1)], "do not broadcast"),
    ("Concat<axis=1>(a, b)", [IMAGE, (1, 4, 5, 6)], "f32[1,4,6,6] and f32[1,4,5,6]"),
    ("BatchNormalization(a, b, c, d, e)", [IMAGE, (4,), (4,), (3,), (4,)], "4 and 3"),
    ("InstanceNormalization(a, b, c)", [IMAGE, (3,), (3,)], "4 and 3"),
    ("GroupNormalization<num_groups=2>(a, b, c)", [IMAGE, (6,), (6,)], "4 and 6"),
    ("LayerNormalization(a, b)", [IMAGE, (4,)], "[4], does not fit the data, [1,4,6,6]"),
    ("LSTM<hidden_size=2>(a, b, c)", [(5, 1, 3), (1, 8, 4), (1, 8, 2)], "3 and 4"),
    ("GridSample(a, b)", [IMAGE, (2, 3, 3, 2)], "1 and 2"),
    ('Einsum<equation="...ij,jk->...ik">(a, b)', [IMAGE, (5, 2)], "6 and 5"),
    ("DepthToSpace<blocksize=3>(a)", [IMAGE], "4 channels do not divide by 9"),
    ("SpaceToDepth<blocksize=4>(a)", [IMAGE], "6 rows do not divide by 4"),
]


@pytest.mark.parametrize(("call", "shapes", "words"), MISFITS)
def test_what_onnxruntime_refuses_is_a_failed_step(call, shapes, words):
    model = model_of(f"y = {call}", *shapes)
    feeds = {name: np.ones(shape, "f") for name, shape in zip("abcde", shapes, strict=False)}
    with pytest.raises((Fail, InvalidArgument, RuntimeException)):
        session_for(model).run(None, feeds)
    message = error_of(model)
    assert words in message
    assert len(shapes) == 1 or "It reads a" in message


def test_unknown_dims_fit_anything():
    assert error_of(model_of("y = Conv(a, b, c)", ("n", "c", "h", 6), (8, 3, 3, 3), ("m",))) is None


@pytest.mark.parametrize(
    ("declared", "given", "words"),
    [
        (("n", 3, "h", "w"), "1,224,224,3", "Did you mean 1,3,224,224?"),
        ((1, 3, 224, 224), "1,320,320,3", "Did you mean 1,3,320,320?"),
        (("n", 224, 224, 3), "1,3,224,224", "Did you mean 1,224,224,3?"),
        (("n", 3, "h", "w"), "3,224,224", "it has 4 dims, not 3"),
    ],
)
def test_a_shape_that_contradicts_the_model_fails(declared, given, words):
    assert words in error_of(model_of("y = Relu(a)", declared), shapes={"a": given})


@pytest.mark.parametrize("given", ["4,3,8,8", "1,3,16,3,", "2\uff0c3\uff0c9\uff0c9", "?,3,?,?"])
def test_another_batch_or_image_size_is_taken(given):
    model = model_of("y = Conv(a, b)", (1, 3, 8, 8), (4, 3, 3, 3))
    assert error_of(model, shapes={"a": given}) is None


def test_a_changed_dim_fails_at_the_op_that_it_does_not_fit():
    body = "s = Constant<value_ints=[1,192]>()\ny = Reshape(a, s)"
    assert "384 elements" in error_of(model_of(body, (1, 3, 8, 8)), shapes={"a": "2,3,8,8"})
