"""Packing, against each element's position worked out one by one."""

import math

import numpy as np
import pytest

from passlens.ir import Port
from passlens.ir.packing import UnknownOrder, pack, unpack


def numbered(shape):
    return np.arange(1, math.prod(shape) + 1, dtype=np.float32).reshape(shape)


def up(size, block):
    return -(-size // block)


def fractal_z(n, c, h, w, shape, c0):
    return ((c // c0) * shape[2] + h) * shape[3] + w, n // 16, n % 16, c % c0


def fractal_z_c04(n, c, h, w, shape, c0):
    k = (h * shape[3] + w) * 4 + c
    return k // 16, n // 16, n % 16, k % 16


def fractal_z_3d(n, c, d, h, w, shape, c0):
    row = ((d * up(shape[1], 16) + c // 16) * shape[3] + h) * shape[4] + w
    return row, n // 16, n % 16, c % 16


def fractal_nz(*index, shape, c0):
    *batch, m, k = index
    return *batch, k // c0, m // 16, m % 16, k % c0


POSITIONS = {
    "NHWC": lambda n, c, h, w, shape, c0: (n, h, w, c),
    "HWCN": lambda n, c, h, w, shape, c0: (h, w, c, n),
    "NC1HWC0": lambda n, c, h, w, shape, c0: (n, c // c0, h, w, c % c0),
    "FRACTAL_Z": fractal_z,
    "FRACTAL_NZ": fractal_nz,
    "C1HWNCoC0": lambda n, c, h, w, shape, c0: (c // 16, h, w, n, c % 16, c % 16),
    "NC1HWC0_C04": lambda n, c, h, w, shape, c0: (n, 0, h, w, c),
    "FRACTAL_Z_C04": fractal_z_c04,
    "NDC1HWC0": lambda n, c, d, h, w, shape, c0: (n, d, c // 16, h, w, c % 16),
    "FRACTAL_Z_3D": fractal_z_3d,
}


def assert_lands(array, port, position):
    expected = np.zeros(port.physical.shape, array.dtype)
    for index in np.ndindex(array.shape):
        expected[position(*index)] = array[index]
    np.testing.assert_array_equal(pack(array, port), expected, strict=True)
    np.testing.assert_array_equal(unpack(expected, port, array.shape), array, strict=True)


@pytest.mark.parametrize(
    ("format", "shape", "c0"),
    [
        *[(name, (2, 3, 4, 5), 16) for name in POSITIONS if "D" not in name],
        *[(name, (16, 31, 2, 3), 16) for name in ("NC1HWC0", "FRACTAL_Z", "C1HWNCoC0")],
        *[(name, (17, 33, 1, 2), 32) for name in ("NC1HWC0", "FRACTAL_Z")],
        *[(name, (18, 17, 2, 3, 2), 16) for name in ("NDC1HWC0", "FRACTAL_Z_3D")],
        *[("FRACTAL_NZ", shape, 16) for shape in ((16, 31), (31, 16), (2, 2, 17, 4), (33, 47))],
        ("FRACTAL_NZ", (3, 17, 33), 32),
        ("FRACTAL_Z_C04", (17, 4, 3, 3), 16),
    ],
)
def test_each_element_lands_in_its_place_and_the_rest_is_zero(format, shape, c0):
    port = Port("float32", shape, "NCDHW" if len(shape) == 5 else None).laid_out(format, c0=c0)
    position = POSITIONS[format]
    assert_lands(numbered(shape), port, lambda *index: position(*index, shape=shape, c0=c0))


@pytest.mark.parametrize(
    ("filters", "channels", "groups"), [(8, 4, 2), (20, 1, 20), (36, 5, 3), (64, 32, 2), (18, 6, 9)]
)
def test_grouped_filters_lie_on_the_diagonal(filters, channels, groups):
    per_group = filters // groups
    shared = min(groups, math.lcm(16 // math.gcd(channels, 16), 16 // math.gcd(per_group, 16)))

    def position(n, c, h, w):
        group = n // per_group
        ci, co = group % shared * channels + c, group % shared * per_group + n % per_group
        block = group // shared * up(shared * channels, 16) + ci // 16
        return (block * 2 + h) * 3 + w, co // 16, co % 16, ci % 16

    shape = (filters, channels, 2, 3)
    port = Port("float32", shape, "NCHW").laid_out("FRACTAL_Z", groups=groups)
    assert_lands(numbered(shape), port, position)


@pytest.mark.parametrize(
    ("format", "order"),
    [
        ("HWCN", [0, 8, 4, 12, 1, 9, 5, 13, 2, 10, 6, 14, 3, 11, 7, 15]),
        ("NHWC", [0, 4, 1, 5, 2, 6, 3, 7, 8, 12, 9, 13, 10, 14, 11, 15]),
    ],
)
def test_mindspores_own_cases(format, order):
    array = np.arange(16, dtype=np.float16).reshape(2, 2, 2, 2)
    port = Port("float16", array.shape, "NCHW").laid_out(format)
    assert pack(array, port).ravel().tolist() == order
    assert (unpack(pack(array, port), port, array.shape) == array).all()


def test_ges_own_case_of_two_groups():
    port = Port("float16", (1, 1, 1, 2), "HWCN").laid_out("FRACTAL_Z", groups=2)
    packed = pack(np.array([[[[5, 7]]]], np.float16), port)
    assert packed.shape == (1, 1, 16, 16)
    assert {at: packed.flat[at] for at in np.flatnonzero(packed)} == {0: 5, 17: 7}


def test_a_shape_is_read_by_its_logical_format():
    port = Port("float32", (2, 3, 4, 19), "NHWC").laid_out("NC1HWC0")
    assert_lands(numbered(port.shape), port, lambda n, h, w, c: (n, c // 16, h, w, c % 16))


def test_a_short_shape_is_padded_by_its_reshape_type():
    vector, matrix = Port("float32", (19,), "ND"), Port("float32", (3, 19), "ND")
    assert_lands(numbered((19,)), vector.laid_out("NC1HWC0"), lambda c: (0, c // 16, 0, 0, c % 16))
    assert_lands(numbered((19,)), vector.laid_out("FRACTAL_NZ"), lambda k: (k // 16, 0, 0, k % 16))
    port = matrix.laid_out("NC1HWC0", reshape_type="NC")
    assert_lands(numbered((3, 19)), port, lambda n, c: (n, c // 16, 0, 0, c % 16))


@pytest.mark.parametrize(
    "format", ["FRACTAL_ZZ", "FRACTAL_ZN_LSTM", "FRACTAL_ZN_RNN", "ND_RNN_BIAS", "NC1HWC0_C04"]
)
def test_an_unconfirmed_order_is_refused(format):
    port = Port("float32", (16, 16, 16, 16), "NCHW").laid_out(format)
    with pytest.raises(UnknownOrder, match=format):
        pack(numbered(port.shape), port)
