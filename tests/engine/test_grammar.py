"""The written forms of shapes, pins and pass lists. The page reads the same file of cases."""

import json

import pytest

from passlens.analysis.breakpoints import Breakpoint
from passlens.engine.pass_specs import parse_passes
from passlens.engine.pin_specs import parse_pin, write_pin
from passlens.engine.shape_specs import parse_shape, write_shape
from passlens.errors import UsageError
from tests.shared_files import ROOT

CASES = json.loads((ROOT / "passes/passlens/engine/grammar.json").read_text("utf-8"))


@pytest.mark.parametrize("case", CASES["shapes"], ids=lambda case: case["written"])
def test_a_shape_reads_alike_as_an_option_and_as_a_breakpoint(case):
    assert write_shape(case["dims"]) == case["written"]
    for text in case["texts"]:
        assert list(parse_shape(text, "x")) == case["dims"], text
        event = ",".join(map(str, case["dims"])) or "scalar"
        assert Breakpoint.parse(f"shape:{text}").matches(event), text


@pytest.mark.parametrize("text", CASES["bad_shapes"])
def test_a_bad_shape_is_refused_by_both(text):
    with pytest.raises(UsageError, match="pixels"):
        parse_shape(text, "pixels")
    with pytest.raises(UsageError, match="write dims"):
        Breakpoint.parse(f"shape:{text}")


@pytest.mark.parametrize("case", CASES["pass_lists"])
def test_pass_lists(case):
    for text in case["texts"]:
        assert parse_passes(text) == case["specs"], text


@pytest.mark.parametrize(
    ("text", "written"),
    [
        ("5hd", "NC1HWC0"),
        (" nchw : fp16 ", "NCHW:float16"),
        ("NCHW\uff1af16", "NCHW:float16"),
        ("NCHW:", "NCHW"),
        ("f32", ":float32"),
    ],
)
def test_pins(text, written):
    assert write_pin(parse_pin(text, "n")) == written
    assert parse_pin(written, "n") == parse_pin(text, "n")
