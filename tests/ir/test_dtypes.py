import itertools

import numpy as np
import pytest

from passlens.ir.dtypes import holds_exactly, numpy_dtype, parse_dtype

SMALL = ["bool", "int8", "uint8", "int16", "uint16", "float16", "bfloat16"]


@pytest.mark.parametrize(
    ("source", "target"), list(itertools.product(SMALL, [*SMALL, "float32", "int32"]))
)
def test_holds_exactly_agrees_with_trying_every_value(source, target):
    dtype = numpy_dtype(source)
    bits = np.arange(2 if source == "bool" else 256**dtype.itemsize, dtype=f"u{dtype.itemsize}")
    with np.errstate(all="ignore"):
        values = bits.view(dtype)
        wide, after = values.astype("float64"), values.astype(numpy_dtype(target)).astype("float64")
    assert holds_exactly(source, target) == np.array_equal(wide, after, equal_nan=True)


@pytest.mark.parametrize("text", ["float16", "Float16", "F16", "fp16", "DT_FLOAT16", " half "])
def test_spellings(text):
    assert parse_dtype(text) == "float16"
