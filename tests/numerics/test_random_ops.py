"""Shapes and values of random windows, resizings, slices and pads, against onnxruntime.

For a longer search, set PASSLENS_TEST_SEEDS.
"""

import os
import random

import numpy as np
import pytest
from onnxruntime.capi.onnxruntime_pybind11_state import Fail, InvalidArgument, RuntimeException

import passlens
from benchmarks.numerics import evaluate, session_for
from tests.numerics import random_ops

SEEDS = int(os.environ.get("PASSLENS_TEST_SEEDS", "80"))


def is_same(attrs):
    return attrs.get("auto_pad", "").startswith("SAME")


def has_defined_values(op, shape, attrs):
    """onnxruntime pads SAME by a negative amount, and averages over windows that do not fit."""
    window = np.array(attrs.get("kernel_shape", ()))
    if is_same(attrs):
        return all(attrs["strides"] <= window)
    if {"dilations", "ceil_mode", "count_include_pad"} <= {key for key in attrs if attrs[key]}:
        return False  # It differs from ONNX's own test case.
    return op != "AveragePool" or all((window - 1) * attrs.get("dilations", 1) < shape[2:])


def assert_agrees(op, opset, shape, operands, attrs):
    """Return False if onnxruntime gives no answer to compare with."""
    # With SAME it leaves a pool's dilation out of the padding, against ONNX's definition.
    if op.endswith("Pool") and is_same(attrs) and "dilations" in attrs:
        return False
    model = random_ops.model_of(op, opset, shape, operands, attrs)
    x = np.random.default_rng(0).uniform(-1, 1, shape).astype("f")
    try:
        [theirs] = session_for(model).run(None, {"x": x})
    except (Fail, InvalidArgument, RuntimeException):
        return False
    case = op, opset, shape, attrs
    run = passlens.run(model, passes="infer-shapes")
    assert run.finish().summary.error is None, case
    assert run.graph["y"].outputs[0].shape == theirs.shape, case
    if has_defined_values(op, shape, attrs):
        [ours] = evaluate(run.graph, {"x": x})
        # A window that covers only padding has no largest element.
        theirs[theirs == np.finfo("f").min] = -np.inf
        np.testing.assert_allclose(ours, theirs, 1e-3, 1e-4, err_msg=str(case))
    return True


@pytest.mark.parametrize("kind", random_ops.KINDS)
def test_random_ops_give_what_onnxruntime_gives(kind):
    compared = 0
    for draw in map(random.Random, range(SEEDS)):
        opset = draw.randint(9, random_ops.NEWEST)
        op, *rest = kind(draw, opset)
        compared += assert_agrees(op, opset, *rest)
    assert compared > SEEDS / 2


def test_no_window_starts_in_the_padding():
    attrs = {"ceil_mode": 1, "kernel_shape": [3, 3], "pads": [1] * 4, "strides": [3, 3]}
    assert assert_agrees("AveragePool", 17, [1, 5, 5, 5], [], attrs)


def test_a_scale_is_applied_in_float32():
    assert assert_agrees("Resize", 18, [1, 3, 10, 30], [None, np.array([1, 1, 0.7, 1.1], "f")], {})
