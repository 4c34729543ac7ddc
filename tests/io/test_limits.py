"""Past a limit, each reader refuses by its name, and without first building what was asked for."""

import json
import tracemalloc

import pytest

from passlens.errors import LimitError
from tests.io.ge import dumps as ge
from tests.io.mindspore.dumps import chain
from tests.io.mindspore.test_mindir import model_bytes, node

LONG = [2**62] * 20_000
"""Multiplying these dims alone takes seconds."""


def document(*nodes):
    return json.dumps({"nodes": nodes})


def ge_files(*graphs):
    return [encode(ge.model(*graphs)) for encode in ge.ENCODINGS.values()]


def many_nodes():
    names = [f"n{number}" for number in range(200)]
    return [
        document(*({"name": name, "op": "Data"} for name in names)),
        "".join(f"{name} = Data()\n" for name in names),
        *ge_files(ge.graph("g", *(ge.op(name, "Data") for name in names))),
        ge.onnx_dump(*(ge.onnx_node(name, "Data") for name in names)),
        chain("g", *(f"{name} ReLU" for name in names)),
        model_bytes(b"0.1.0", [node(b"ReLU", ["g:x"], name) for name in names], {}),
    ]


def long_shapes():
    port = {"shape": LONG, "device": {"format": "FRACTAL_NZ"}}
    return [
        document({"name": "x", "op": "Data", "outputs": [port]}),
        f"x = Data() -> <f32 @ ND{LONG}>",
        *ge_files(ge.graph("g", ge.const("k", ge.desc(LONG, origin_shape=[1]), b"1234"))),
        ge.onnx_dump(ge.onnx_node("x", "Data", attrs={"output_desc_shape:0": LONG})),
        chain("g").replace("(2)", str(tuple(LONG))),
        model_bytes(b"0.1.0", [node(b"ReLU", ["g:x"], "y")], {"dims": LONG}),
    ]


def deep_subgraphs():
    levels, inner = range(40), {"name": "x", "op": "Data"}
    for level in levels:
        inner = {"name": f"if{level}", "op": "If", "subgraphs": [{"nodes": [inner]}]}
    graphs = [ge.graph(f"g{n}", ge.op(f"if{n}", "If", subgraph_name=[f"g{n + 1}"])) for n in levels]
    text = "".join(f"if{level} = If()\nsubgraph g {{\n" for level in levels)
    return [document(inner), text, *ge_files(*graphs)]


def deep_values():
    opened, closed = "[" * 50_000, "]" * 50_000
    return [
        f'{{"nodes": [], "attrs": {{"a": {opened}{closed}}}}}',
        f'{{"graph": [{{"op": {opened}{closed}}}]}}',
        f"x = Data() {{a={opened}{closed}}}",
        "graph {\n" + "attr {\n" * 50_000,
        'producer_name: "GE"\n' + "graph {\n" * 50_000,
        chain("g", "a ReLU").replace("ReLU(%para1_x)", f"ReLU({opened[:300]}{closed[:300]})"),
    ]


def far_outputs():
    """No single edge is past the limit, but together they would make up millions of ports."""
    pairs = [(f"a{number}", f"b{number}") for number in range(50)]
    ops = [op for a, b in pairs for op in (ge.op(a, "A"), ge.op(b, "B", f"{a}:90000"))]
    return [
        "".join(f"{a} = A()\n{b} = B({a}:90000)\n" for a, b in pairs),
        *ge_files(ge.graph("g", *ops)),
    ]


@pytest.mark.parametrize(
    ("limit", "files"),
    [
        ("NODES", many_nodes),
        ("RANK", long_shapes),
        ("SUBGRAPH_DEPTH", deep_subgraphs),
        ("NESTING", deep_values),
        ("PORTS", far_outputs),
    ],
)
def test_every_reader_refuses_by_name(tmp_path, monkeypatch, limit, files):
    monkeypatch.setenv("PASSLENS_MAX_NODES", "150")
    for file in files():
        tracemalloc.start()
        try:
            with pytest.raises(LimitError, match=f"^dump: .*PASSLENS_MAX_{limit}"):
                ge.read(tmp_path, file)
            assert tracemalloc.get_traced_memory()[1] < 20e6
        finally:
            tracemalloc.stop()
