"""Each limit admits exactly its value."""

import gzip
import json

import onnx
import pytest
from onnx import TensorProto, helper

import passlens
from passlens.errors import LimitError
from passlens.io.archives import unpack
from tests.io.ge import dumps as ge
from tests.io.test_archives import PACKERS

TENSOR = helper.make_tensor_value_info


def onnx_file(nodes, shape=(2,)):
    inputs = [TENSOR("x", TensorProto.FLOAT, shape), TENSOR("c", TensorProto.BOOL, ())]
    graph = helper.make_graph(nodes, "g", inputs, [onnx.ValueInfoProto(name=nodes[-1].output[0])])
    return helper.make_model(graph).SerializeToString()


def nested_onnx(depth):
    node = helper.make_node("Relu", ["x"], ["y"])
    for level in range(depth):
        other = helper.make_node("Neg", ["x"], [f"n{level}"])
        then, otherwise = (
            helper.make_graph(
                [each], each.output[0], [], [onnx.ValueInfoProto(name=each.output[0])]
            )
            for each in (node, other)
        )
        node = helper.make_node("If", ["c"], [f"y{level}"], then_branch=then, else_branch=otherwise)
    return onnx_file([node])


def nested_json(depth):
    nodes = [{"name": "x", "op": "Data"}]
    for level in range(depth):
        nodes = [{"name": f"if{level}", "op": "If", "subgraphs": [{"name": "g", "nodes": nodes}]}]
    return json.dumps({"nodes": nodes})


def nested_ge(depth):
    holders = [ge.op(f"if{n}", "If", subgraph_name=[f"g{n + 1}"]) for n in range(depth)]
    bodies = [ge.graph(f"g{n}", op) for n, op in enumerate([*holders, ge.op("x", "Data")])]
    return ge.text(ge.model(*bodies))


def ge_file(*ops):
    return ge.text(ge.model(ge.graph("g", *ops)))


def json_file(*nodes):
    return json.dumps({"nodes": [{"name": f"n{at}", **node} for at, node in enumerate(nodes)]})


FILES = {
    "PORTS read": lambda n: f"x = Data()\ny = Relu(x:{n - 1})\n",
    "PORTS listed": lambda n: json_file({"op": "Split", "outputs": [{}] * n}),
    "PORTS ge": lambda n: ge_file(ge.op("x", "Data", outs=[]), ge.op("y", "Relu", f"x:{n - 1}")),
    "PORTS readable": lambda n: f'graph("g"):\n  %x : [#users={n}] = Node[type=Split] ()\n',
    "PORTS onnx": lambda n: onnx_file([helper.make_node("Split", ["x"], map(str, range(n)))]),
    "NODES text": lambda n: "".join(f"x{at} = Data()\n" for at in range(n)),
    "NODES json": lambda n: json_file(*[{"op": "Data"}] * n),
    "NODES ge": lambda n: ge_file(*(ge.op(f"x{at}", "Data") for at in range(n))),
    "RANK text": lambda n: f"x = Data() -> <f32{[1] * n}>\n",
    "RANK onnx": lambda n: onnx_file([helper.make_node("Relu", ["x"], ["y"])], [1] * n),
    "SUBGRAPH_DEPTH onnx": nested_onnx,
    "SUBGRAPH_DEPTH json": nested_json,
    "SUBGRAPH_DEPTH ge": nested_ge,
    "SUBGRAPH_DEPTH text": lambda n: (
        "".join(f"if{at} = If()\nsubgraph g {{\n" for at in range(n)) + "x = Data()\n" + "}\n" * n
    ),
    "NESTING text": lambda n: f"x = Data() {{a={'[' * (n - 1)}{']' * (n - 1)}}}\n",
}


@pytest.mark.parametrize("case", FILES)
def test_a_file_at_a_limit_is_read_and_one_past_it_is_refused(case, tmp_path, monkeypatch):
    variable = f"PASSLENS_MAX_{case.split()[0]}"
    monkeypatch.setenv(variable, "7")
    assert len(ge.read(tmp_path, FILES[case](7)))
    with pytest.raises(LimitError, match=variable):
        ge.read(tmp_path, FILES[case](8))


@pytest.mark.parametrize("pack", [*PACKERS.values(), None], ids=[*PACKERS, "gzip"])
def test_the_limit_on_unpacked_bytes_counts_the_members_bytes(pack, tmp_path, monkeypatch):
    files = {"a": bytes(60_000), "b": bytes(40_000)}
    (path := tmp_path / "packed").write_bytes(
        pack(files) if pack else gzip.compress(bytes(100_000))
    )
    monkeypatch.setenv("PASSLENS_MAX_UNPACKED_BYTES", "100000")
    assert sum(each.path.stat().st_size for each in unpack(path, tmp_path)) == 100_000
    monkeypatch.setenv("PASSLENS_MAX_UNPACKED_BYTES", "99999")
    with pytest.raises(LimitError):
        list(unpack(path, tmp_path))


def test_the_deepest_graph_that_is_read_also_runs(tmp_path):
    assert passlens.run(ge.read(tmp_path, nested_onnx(32))).finish().summary.error is None
    with pytest.raises(LimitError, match="levels of subgraphs"):
        ge.read(tmp_path, nested_onnx(33))
