"""The test helper must be able to fail."""

import pytest

from passlens.testing import assert_rewrites

BEFORE = "x = Data() -> <f32[4]>\nop = Sub(x<@ f16>, x) -> <f32[4]>"
AFTER = "x = Data()\nc = Cast(x) {dst_type=float16} -> <@ f16>\nop = Sub(c, x)"


def test_it_accepts_the_right_result_under_any_names():
    assert len(assert_rewrites(BEFORE, "insert-cast", AFTER).steps) == 1


@pytest.mark.parametrize(
    ("after", "complaint"),
    [
        (None, "step 1 changed it"),
        (AFTER.replace("Sub(c, x)", "Sub(x, c)"), "op: what it reads"),
        (AFTER.replace("Cast", "TransData"), "c: the op"),
        (AFTER.replace("float16", "int8"), "attribute dst_type"),
        (AFTER.replace("@ f16", "@ f32"), "device dtype of output 0"),
        (AFTER + " after=[x]", "runs after"),
        (AFTER + "\nmore = Relu(op)", "nothing matches more"),
        ("x = Data()\nop = Sub(x, x)", "is extra"),
    ],
)
def test_it_names_each_difference(after, complaint):
    with pytest.raises(AssertionError, match=complaint):
        assert_rewrites(BEFORE, "insert-cast", after)
