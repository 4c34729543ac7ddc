"""Device shapes, against the values in GraphEngine's tests of its format transfers."""

import pytest

from passlens.ir import Port
from passlens.ir.device_shapes import FormatError, needs_padding, pad_shape
from passlens.targets import load_target

RNN = {"sizes": {"input_size": 13, "hidden_size": 30}}
CASES = [
    (31, "float16", "ND", [43, 120], "FRACTAL_ZN_RNN", RNN, [3, 8, 16, 16]),
    (32, "float16", "ND", [120], "ND_RNN_BIAS", RNN, [128]),
    (33, "float16", "ND", [-1, -1], "FRACTAL_ZN_RNN", RNN, [-1, -1, 16, 16]),
    (34, "float16", "ND", [-1], "ND_RNN_BIAS", RNN, [-1]),
    (35, "uint8", "NCHW", [1, 3, 4, 4], "NC1HWC0", {}, [1, 1, 4, 4, 32]),
    (36, "uint8", "NCHW", [1, 32, 4, 4], "NC1HWC0", {}, [1, 1, 4, 4, 32]),
    (37, "float16", "NCHW", [1, 17, 4, 4], "NC1HWC0", {}, [1, 2, 4, 4, 16]),
    (38, "float32", "NCHW", [1, 8, 4, 4], "NC1HWC0", {}, [1, 1, 4, 4, 16]),
    (40, "float16", "NHWC", [1, 4, 4, 17], "NC1HWC0", {}, [1, 2, 4, 4, 16]),
    (42, "float16", "NCHW", [1, 3, 8, 8], "FRACTAL_Z", {}, [64, 1, 16, 16]),
    (43, "float16", "NCHW", [31, 17, 4, 4], "FRACTAL_Z", {}, [32, 2, 16, 16]),
    (44, "int8", "NCHW", [30, 40, 3, 3], "FRACTAL_Z", {}, [18, 2, 16, 32]),
    (45, "float32", "NCHW", [37, 45, 2, 2], "FRACTAL_Z", {}, [12, 3, 16, 16]),
    (46, "float16", "NHWC", [17, 2, 2, 17], "FRACTAL_Z", {}, [8, 2, 16, 16]),
    (47, "float16", "HWCN", [4, 4, 33, 47], "FRACTAL_Z", {}, [48, 3, 16, 16]),
    (48, "uint8", "HWCN", [3, 3, 30, 20], "FRACTAL_Z", {}, [9, 2, 16, 32]),
    (49, "float16", "HWCN", [1, 1, 1, 2], "FRACTAL_Z", {"groups": 2}, [1, 1, 16, 16]),
    (50, "float16", "HWCN", [3, 3, 4, 8], "FRACTAL_Z", {"groups": 2}, [9, 1, 16, 16]),
    (51, "float16", "ND", [2, 2, 17, 4], "FRACTAL_NZ", {}, [2, 2, 1, 2, 16, 16]),
    (51, "float32", "ND", [2, 2, 17, 4], "FRACTAL_NZ", {}, [2, 2, 1, 2, 16, 16]),
    (52, "float16", "ND", [2, 2, 2, 17, 4], "FRACTAL_NZ", {}, [2, 2, 2, 1, 2, 16, 16]),
    (53, "float32", "NHWC", [2, 2, 4, 17], "FRACTAL_NZ", {}, [2, 2, 2, 1, 16, 16]),
    (54, "float16", "ND", [2, 2, 17, 4], "FRACTAL_ZZ", {}, [2, 2, 2, 1, 16, 16]),
    (55, "uint8", "ND", [30, 33], "FRACTAL_ZZ", {}, [1, 2, 32, 32]),
    (56, "float16", "HWCN", [4, 4, 18, 1], "C1HWNCoC0", {}, [2, 4, 4, 1, 16, 16]),
    (58, "float16", "NCHW", [1, 3, 8, 8], "HWCN", {}, [8, 8, 3, 1]),
    (58, "float16", "NCHW", [1, 3, 8, 8], "NHWC", {}, [1, 8, 8, 3]),
    (58, "float16", "HWCN", [8, 8, 3, 1], "NCHW", {}, [1, 3, 8, 8]),
    (58, "float16", "NHWC", [1, 8, 8, 3], "NCHW", {}, [1, 3, 8, 8]),
    ("notes", "float16", "NCHW", [2, 3, 5, 7], "NC1HWC0_C04", {}, [2, 1, 5, 7, 4]),
    ("notes", "float16", "NCHW", [20, 3, 3, 3], "FRACTAL_Z_C04", {}, [3, 2, 16, 16]),
    ("notes", "float16", "NCDHW", [2, 17, 3, 5, 7], "NDC1HWC0", {}, [2, 3, 2, 5, 7, 16]),
    ("notes", "float16", "NCDHW", [20, 17, 3, 1, 2], "FRACTAL_Z_3D", {}, [12, 2, 16, 16]),
    ("notes", "float16", "NCHW", [80, 50, 1, 1], "FRACTAL_ZN_LSTM", {}, [4, 8, 16, 16]),
    ("notes", "float16", "NCHW", [2, 3, 5, 7], "ChannelLast", {}, [2, 5, 7, 3]),
    ("notes", "float16", "ND", [32], "FRACTAL_NZ", {}, [32]),
    ("notes", "float16", "ND", [20], "FRACTAL_NZ", {}, [2, 1, 16, 16]),
    ("notes", "float16", "ND", [], "NC1HWC0", {}, []),
    ("notes", "float16", "ND", [10], "NC1HWC0", {}, [1, 1, 1, 1, 16]),
    ("notes", "float32", "NCHW", [1, 20, 4, 4], "NC1HWC0", {"c0": 8}, [1, 3, 4, 4, 8]),
    ("notes", "float16", "NCHW", [-1, 17, -1, 4], "NC1HWC0", {}, [-1, 2, -1, 4, 16]),
    ("notes", "float16", "NCHW", [32, -1, 3, 3], "FRACTAL_Z", {}, [-1, 2, 16, 16]),
    ("notes", "float16", "NCHW", [32, -1, 3, 3], "FRACTAL_Z", {"groups": 2}, [-1, -1, 16, 16]),
    ("notes", "float16", "NCHW", [64, 1, 3, 3], "FRACTAL_Z", {"groups": 64}, [36, 1, 16, 16]),
]


@pytest.mark.parametrize(
    ("case", "dtype", "logical", "shape", "format", "extra", "expected"), CASES
)
def test_device_shape(case, dtype, logical, shape, format, extra, expected):
    port = Port(dtype, tuple(shape), logical).laid_out(format, **extra)
    assert port.physical.shape == tuple(expected)


@pytest.mark.parametrize("shape", [(1, 0, 4, 4), (1, -1, 4, 4), (1, 17, 4, 4)])
def test_these_shapes_are_not_one_block(shape):
    assert Port("float16", shape, "NCHW").laid_out("NC1HWC0").physical.shape != (1, 1, 4, 4, 16)


@pytest.mark.parametrize(
    ("shape", "format", "extra", "cause"),
    [
        ((1, 1, 1, 4, 4), "NC1HWC0", {}, "at most 4 dims"),
        ((43, 121), "FRACTAL_ZN_RNN", RNN, "no multiple of hidden_size"),
        ((44, 120), "FRACTAL_ZN_RNN", RNN, "not 44"),
        ((9, 1, 3, 3), "FRACTAL_Z", {"groups": 2}, "do not divide"),
        ((2, 3), "NC1HWC0", {"reshape_type": "ND"}, "reshape type 'ND'"),
    ],
)
def test_refusals(shape, format, extra, cause):
    with pytest.raises(FormatError, match=cause):
        Port("float16", shape, "ND").laid_out(format, **extra)


@pytest.mark.parametrize(
    ("dtype", "works"), [("uint8", False), ("int32", False), ("float16", True)]
)
def test_dtypes_of_hwcn_to_6d(dtype, works):
    port = Port(dtype, (4, 4, 3, 1), "HWCN")
    assert load_target("ascend910").converts("TransData", port, port.laid_out("C1HWNCoC0")) == works


@pytest.mark.parametrize(
    ("shape", "reshape_type", "four", "five"),
    [
        ((), "", (1, 1, 1, 1), (1, 1, 1, 1, 1)),
        ((2,), "", (1, 2, 1, 1), (1, 2, 1, 1, 1)),
        ((2, 3), "", (1, 2, 3, 1), (1, 2, 3, 1, 1)),
        ((2, 3, 4), "", (1, 2, 3, 4), (1, 2, 3, 4, 1)),
        ((2, 3, 4, 5), "", (2, 3, 4, 5), (1, 2, 3, 4, 5)),
        ((2, 3), "NC", (2, 3, 1, 1), (2, 3, 1, 1, 1)),
        ((2, 3), "CN", (3, 2, 1, 1), (3, 2, 1, 1, 1)),
        ((2, 3, 4), "NC", (1, 2, 3, 4), (1, 2, 3, 4, 1)),
    ],
)
def test_rank_padding(shape, reshape_type, four, five):
    assert pad_shape(shape, "NC1HWC0", reshape_type) == four
    assert pad_shape(shape, "NDC1HWC0", reshape_type) == five


def test_only_ranks_one_to_three_get_a_reshape():
    assert [needs_padding("NDC1HWC0", rank) for rank in range(5)] == [
        False,
        True,
        True,
        True,
        False,
    ]
    assert not needs_padding("FRACTAL_NZ", 2)
