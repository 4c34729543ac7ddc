"""The elements of a constant."""

import numpy as np
import pytest

from passlens.ir.constant import Constant, Operand

ONE = Operand(Constant(value=1.0), "float32", ())
ZERO = Operand(Constant(value=0.0), "float32", ())


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "constant",
    [Constant(value=3e38), Constant(fill=3e38), Constant(derive="div", operands=(ONE, ZERO))],
    ids=["value", "fill", "recipe"],
)
def test_an_overflow_is_infinite_without_a_warning_from_numpy(constant):
    assert Operand(constant, "float16", ()).inline_array() == np.inf
