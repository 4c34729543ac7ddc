import re
from xml.etree import ElementTree

import pytest

import passlens
from passlens.errors import UsageError
from passlens.io.export import pictures
from passlens.io.export.dot import to_dot
from tests.cli.command import passlens as command
from tests.drawing import awkward
from tests.drawing.sheets import SVG, panes_of, png_size, svg_size
from tests.shared_files import light_model

HOSTILE = [
    "</title><script>alert(1)</script>",
    '"]; evil -> x [URL="javascript:alert(1)',
    "a&amp;b]]><!--",
    "ends in a backslash\\",
    "\\N\\G'); throw 1; ('",
]
DOT_STRING = re.compile(r'"(?:[^"\\]|\\.)*"')


def named(names, folder):
    nodes = [awkward.node(name, name, "x") for name in names]
    return awkward.loaded(awkward.graph(names[0], nodes, *names), folder)


def test_hostile_names_stay_text_in_svg(tmp_path):
    svg = pictures.to_svg(named(HOSTILE, tmp_path))
    tags = {element.tag.removeprefix(SVG) for element in ElementTree.fromstring(svg).iter()}
    assert tags == {"svg", "style", "g", "title", "rect", "path", "polygon", "text"}
    assert panes_of(svg)[0].boxes.keys() == {"x", "out", *HOSTILE}


def test_what_xml_cannot_hold_is_replaced(tmp_path):
    svg = pictures.to_svg(named(["bell\x07\uffff"], tmp_path))
    assert "bell\ufffd\ufffd" in panes_of(svg)[0].boxes


def test_hostile_names_stay_text_in_dot(tmp_path):
    def skeleton(names):
        return DOT_STRING.sub("TEXT", to_dot(named(names, tmp_path)).decode())

    assert skeleton([*HOSTILE, "two\nlines"]) == skeleton(list("abcdef"))


def test_dot_gives_both_ends_of_an_edge_that_disagree(tmp_path):
    packed = {"dtype": "float16", "format": "NC1HWC0", "shape": [1, 1, 4, 4, 16]}
    conv = awkward.node("conv", "Conv2D", {"from": "x:0", "device": packed})
    dot = to_dot(awkward.loaded(awkward.graph("g", [conv], "conv"), tmp_path)).decode()
    assert re.search(r'n0 -> n1 \[label="[^"]*NCHW[^"]*read as [^"]*NC1HWC0', dot)


def test_each_subgraph_is_drawn(tmp_path):
    branches = [
        {"name": side, "nodes": [awkward.node(f"{side}_relu", "Relu", "x")]}
        for side in ("then", "else")
    ]
    holder = awkward.node("if", "If", "x", subgraphs=branches)
    graph = awkward.loaded(awkward.graph("g", [holder], "if"), tmp_path)
    panes = panes_of(pictures.to_svg(graph))
    assert [pane.edges() for pane in panes] == [
        {("x", "if"), ("if", "out")},
        {("x", "then_relu")},
        {("x", "else_relu")},
    ]
    assert to_dot(graph).count(b"subgraph cluster_") == 2


def test_png_is_twice_the_svg_and_has_its_words(tmp_path):
    graphs = [named([name], tmp_path) for name in ("aaaa", "bbbb")]
    first, second = map(pictures.to_png, graphs)
    assert png_size(first) == png_size(second)
    assert png_size(first) == tuple(2 * side for side in svg_size(pictures.to_svg(graphs[0])))
    assert first != second


def test_a_png_that_would_be_too_large_is_scaled_down_whole(tmp_path, monkeypatch):
    monkeypatch.setattr(pictures, "LONGEST_SIDE", 4000)
    graph = awkward.loaded(awkward.shuffled(), tmp_path)
    width, height = svg_size(pictures.to_svg(graph))
    assert png_size(pictures.to_png(graph)) == pytest.approx((4000 * width / height, 4000), abs=1)


def test_without_the_script_the_error_says_how_to_build_it(tmp_path, monkeypatch):
    monkeypatch.setattr(pictures, "SCRIPT", tmp_path / "missing.js")
    with pytest.raises(UsageError, match="make install"):
        passlens.save(named(["a"], tmp_path), tmp_path / "out.svg")


def test_the_command_line_draws_the_same_picture(tmp_path):
    model = light_model("squeezenet")
    command("convert", model, "-o", tmp_path / "out.SVG")
    assert (tmp_path / "out.SVG").read_bytes() == pictures.to_svg(passlens.load(model))
    command("run", model, "-o", tmp_path / "out.png")
    assert min(png_size((tmp_path / "out.png").read_bytes())) > 500
