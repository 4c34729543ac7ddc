"""Graph JSON and the text form."""

import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import passlens
from passlens.errors import ReadError
from passlens.io.native.graph_json import from_data, to_json
from tests.random_graphs import random_graph
from tests.shared_files import ROOT

TINY = {
    "passlens": 1,
    "nodes": [
        {"name": "out", "op": "NetOutput", "inputs": ["conv"]},
        {"name": "x:0", "op": "Data", "outputs": [{"dtype": "float32", "shape": [1, 3, 8, 8]}]},
        {"name": "w", "op": "Const", "value": [[1.5]]},
        {
            "name": "conv",
            "op": "Conv2D",
            "after": ["w"],
            "inputs": [
                {"from": "x:0:0", "device": {"dtype": "float16", "format": "NC1HWC0"}},
                "w",
                None,
                "x:0",
            ],
        },
    ],
}


def load(tmp_path, content):
    path = tmp_path / "model.dat"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return passlens.load(path)


def test_what_is_left_out_is_filled_in(tmp_path):
    graph = load(tmp_path, json.dumps(TINY))
    conv = next(node for node in json.loads(to_json(graph))["nodes"] if node["name"] == "conv")
    assert [edge["from"] for edge in conv["inputs"]] == ["x:0:0", "w:0", None, "x:0:0"]
    assert conv["inputs"][0]["format"] == "NCHW"
    assert conv["inputs"][0]["device"]["shape"] == [1, 1, 8, 8, 16]
    assert conv["inputs"][1]["shape"] == [1, 1]
    assert len(conv["outputs"]) == 1


def test_the_manuals_examples_are_true():
    blocks = re.findall(
        r"```(?:json|pir)\n(.*?)```", (ROOT / "docs/graph-formats.md").read_text(), re.S
    )
    as_json, as_text, second = blocks
    assert list(from_data(json.loads(as_json))) == list(passlens.from_text(as_text))
    assert passlens.from_text(second)["call"].subgraphs == ("body",)


@pytest.mark.parametrize("seed", range(15))
@pytest.mark.parametrize("suffix", [".json", ".pir"])
def test_round_trip_after_a_run(tmp_path, seed, suffix):
    run = passlens.run(random_graph(seed), pipeline="mindspore")
    run.finish()
    passlens.save(run.graph, path := tmp_path / f"graph{suffix}")
    assert list(passlens.load(path)) == list(run.graph)


names = st.text(min_size=1, max_size=8) | st.sampled_from(
    ["_", "null", "graph", "a->b", "f32", "5HD", "a#b"]
)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | names,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(names, inner, max_size=3),
    max_leaves=6,
)


@settings(derandomize=True, database=None, deadline=None, max_examples=150)
@given(name=names, op=names, format=names, attrs=st.dictionaries(names, values, max_size=3))
def test_any_text_survives_both_forms(name, op, format, attrs):
    port = {
        "shape": [2],
        "format": format,
        "attrs": attrs,
        "device": {"format": format, "shape": None},
    }
    inner = {"name": f"{name}!", "op": op, "inputs": [name], "after": [name]}
    node = {"name": name, "op": op, "attrs": attrs, "outputs": [port], "scope": name}
    graph = from_data(
        {"name": name, "nodes": [node | {"subgraphs": [{"name": op, "nodes": [inner]}]}]}
    )
    assert list(passlens.from_text(passlens.to_text(graph))) == list(graph)
    assert list(from_data(json.loads(to_json(graph)))) == list(graph)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_files_as_windows_saves_them(tmp_path, encoding):
    clean = from_data(json.loads(json.dumps(TINY)))
    for text in (json.dumps(TINY, indent=1), passlens.to_text(clean, ids=True)):
        text = (
            text.replace("NC1HWC0", "nc1hwc0").replace("float16", "FLOAT16").replace("f16", "F16")
        )
        assert list(load(tmp_path, text.replace("\n", "\r\n").encode(encoding))) == list(clean)


def test_attributes_that_name_a_format_or_dtype_may_be_in_any_case():
    text = "x = Data() {{data_format={}, dst_type={}}}\nto = Const() kind=dtype value={}"
    typed, clean = text.format("nhwc", "INT8", "Int8"), text.format("NHWC", "int8", "int8")
    assert list(passlens.from_text(typed)) == list(passlens.from_text(clean))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "model.dat: the file is empty"),
        ("<html><body>Not found</body></html>", "not a graph file"),
        (json.dumps(TINY, indent=1)[:90], r"line \d+: the JSON ends too early"),
        ('{"nodes": [\n{"name": "a",, }]}', "line 2: invalid JSON"),
        ('// mine\n{"nodes": []}', "line 1: invalid JSON"),
        ('{"a": 1}', '"nodes"'),
        ('w = Const() -> <f32[4]> fill="0.1"', "node 'w': its fill must be a number"),
        ('{"passlens": 2, "nodes": []}', "format version 2, from a newer PassLens"),
        (
            '{"nodes": [{"name": "a", "op": "Relu", "inputs": ["gone"]}]}',
            "node 'a': it reads 'gone'",
        ),
        (
            '{"nodes": [{"name": "a", "op": "Relu", "outputs": [{"shape": ["N"]}]}]}',
            r"node 'a': nodes\[0\].outputs\[0\].shape\[0\] must be a whole number, not text",
        ),
        (
            '{"nodes": [{"name": "a", "op": "X", "outputs": [{"dtype": "flaot"}]}]}',
            "unknown dtype 'flaot'",
        ),
        ('{"nodes": [{"name": "\\ud800", "op": "X"}]}', "invalid JSON"),
        ('{"nodes": [], "attrs": {"a": ' + "[" * 5000 + "]" * 5000 + "}}", "levels of nesting"),
        (
            "x = Data() -> <f32[2]>\ny = Relu(x:3)",
            "line 2: node 'y': it reads output 3 of 'x', which has 1",
        ),
        ("x = Data()\nx = Data()\ny = Relu(x)", "2 nodes have that name"),
        ("x = Data()\ny = Relu(x", "line 2: expected ',' or"),
        ("x = Data() -> <f32[-2,3]>", "line 1: node 'x': .* is no shape"),
        ("x = Data() scpoe=a", "did you mean 'scope'"),
        ("x = If()\nsubgraph a {\ny = Data()", "not closed"),
        ("x = If()\nsubgraph a {\ny = Data()\n}\nz = Relu(y)", "line 5: node 'z'"),
    ],
    ids=lambda text: text[:40],
)
def test_bad_input_names_its_cause(tmp_path, content, message):
    with pytest.raises(ReadError, match=message):
        load(tmp_path, content)


def test_a_dim_may_be_written_as_a_float_and_a_misspelt_format_is_reported():
    port = {"shape": [2.0, "3"], "format": "NCWH"}
    graph = from_data({"nodes": [{"name": "x", "op": "Data", "outputs": [port]}]})
    assert (graph["x"].outputs[0].shape, graph["x"].outputs[0].format) == ((2, 3), "NCWH")
    assert [(warning.code, warning.node) for warning in graph.warnings] == [("unknown-format", "x")]


def test_a_clash_is_renamed_and_a_misspelt_key_is_reported():
    inner = [{"name": "x", "op": "Data"}, {"name": "y", "op": "Relu", "inputs": ["x"]}]
    graph = from_data(
        {"nodes": [{"name": "x", "op": "If", "input": [], "subgraphs": [{"nodes": inner}]}]}
    )
    assert graph.producer(graph["y"]).original_names == ("x",)
    assert [warning.code for warning in graph.warnings] == ["renamed", "unknown-key"]
