from typing import Annotated, Literal

import msgspec
import pytest

from passlens.validation import explained


class Sample(msgspec.Struct, forbid_unknown_fields=True):
    count: Annotated[int, msgspec.Meta(ge=1)]
    dims: list[int] | None = None
    mode: Literal["a"] = "a"
    pair: tuple[int, int] = (0, 0)

    def __post_init__(self):
        if self.count == 13:
            raise ValueError("its count is unlucky")


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ({}, "it needs the field 'count'"),
        ([], "it must be a set of named fields, not a list"),
        ({"count": 0}, "count must be at least 1"),
        ({"count": 1, "dims": "3"}, "dims must be a list, not text"),
        ({"count": 1, "dims": [1, None]}, "dims[1] must be a whole number, not null"),
        ({"count": 1, "mode": "b"}, "mode cannot be 'b'"),
        ({"count": 1, "pair": [1]}, "pair must have a length of exactly 2"),
        ({"count": 1, "size": 1}, "it has the unknown field 'size'"),
        ({"count": 13}, "its count is unlucky"),
    ],
)
def test_a_wrong_value_is_explained_in_plain_words(value, message):
    with pytest.raises(msgspec.ValidationError) as caught:
        msgspec.convert(value, Sample)
    assert explained(caught.value) == message
