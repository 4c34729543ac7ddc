import re

import numpy as np
import pytest

from passlens.io import load
from passlens.io.mindspore.mindir_values import Model
from passlens.io.reading import read_source
from passlens.io.source import Source
from passlens.ir import Constant
from tests.shared_files import shared

WEIGHT = np.arange(100, dtype=np.float32).reshape(10, 10)
HEADER = b"\n\x050.1.1\x12\tMindSpore"
SQUARE = {"dims": [10, 10], "data_type": 1}


def node(op, inputs, output, *attributes):
    names = [name.encode() for name in inputs]
    return {"op_type": op, "input": names, "output": [output.encode()], "attribute": attributes}


def model_bytes(version, nodes, weight, **fields):
    graph = {
        "name": b"g",
        "node": nodes,
        "parameter": [{"name": b"g:w", **SQUARE, **weight}],
        "input": [{"name": b"g:x", "tensor": [SQUARE]}],
        "output": [{"name": nodes[-1]["output"][0]}],
    }
    header = b"\n\x05" + version + b"\x12\tMindSpore"
    return header + Model(graph=graph, **fields).SerializeToString()


def old_model():
    pair = {"ref_attr_name": b"shape:Tuple[shape1,shape2,],", "tensors": [SQUARE, {"data_type": 6}]}
    pads = {
        "name": b"pads",
        "ref_attr_name": b"scalar:Tuple[Tuple[value1,value2,],Tuple[value3,],],",
        "ints": [1, 2, 3],
    }
    to = {"name": b"to", "ref_attr_name": b"type:value0", "tensors": [{"data_type": 10}]}
    one = {"name": b"value", "ref_attr_name": b"scalar:value0", "i": 1, "type": 7}
    nodes = [
        node(b"Novel", ["g:x", "g:w"], "pair", pair, pads, to),
        node(b"Constant", [], "one", one),
        node(b"TupleGetItem", ["pair", "one"], "second"),
    ]
    return model_bytes(b"0.1.0", nodes, {"raw_data": WEIGHT.tobytes()})


def new_model(**weight):
    shape = {"name": b"shape", "type": 19, "tensors": [SQUARE]}
    inner = [
        node(b"Constant", [], "yes", {"name": b"value", "type": 9, "i": 1}),
        node(b"REF::MatMul:1", ["f:a", "f:a", "yes", "yes"], "f:product", shape),
    ]
    function = {"name": b"f", "node": inner, "input": [{"name": b"f:a", "tensor": [SQUARE]}]}
    nodes = [
        node(b"REF::MatMul:1", ["g:x", "g:w", "yes", "yes"], "product", shape),
        node(b"REF::f", ["product"], "call", shape),
    ]
    return model_bytes(
        b"0.1.1",
        nodes,
        weight or {"raw_data": WEIGHT.tobytes()},
        functions=[{**function, "output": [{"name": b"f:product"}]}],
        primitives=[{"name": b"MatMul:1", "op_type": b"MatMul", "prim_type": 2}],
    )


@pytest.fixture
def read(tmp_path):
    def graph_of(data):
        (tmp_path / "model").mkdir(exist_ok=True)
        (path := tmp_path / "model/net").write_bytes(data)
        return load(path)

    return graph_of


def test_the_first_generation_spells_its_nesting(read):
    graph = read(old_model())
    pair = graph["pair"]
    assert pair.attrs == {"pads": ((1, 2), (3,)), "to": "float16"}
    assert [(port.dtype, port.shape) for port in pair.outputs] == [
        ("float32", (10, 10)),
        ("int32", ()),
    ]
    assert graph["second"].inputs[0].source == pair.out(1)
    assert graph["one"].constant == Constant("scalar", 1)


def test_the_second_generation_refers_to_operators_and_functions(read):
    graph = read(new_model())
    assert (graph["product"].op, graph["product"].attrs["transpose_b"]) == ("MatMul", True)
    assert (graph["call"].op, graph["call"].subgraphs) == ("Call", ("f",))
    assert graph["f:product"].owner.node == graph["call"].id
    assert (graph["yes"].owner, graph.warnings) == (None, [])
    assert graph["w"].constant.kind == "parameter"
    assert np.array_equal(graph.weights.load(graph["w"].constant.stored), WEIGHT)


def test_split_weights_come_only_from_the_models_folder(read, tmp_path):
    def model(location):
        return new_model(external_data={"location": location, "offset": 4, "length": 400})

    graph = read(model(b"./data_0"))
    for folder in (tmp_path, tmp_path / "model"):
        (folder / "data_0").write_bytes(bytes(4) + WEIGHT.tobytes())
    assert np.array_equal(graph.weights.load("g:w"), WEIGHT)
    assert read_source(Source(tmp_path / "model/net", "upload")).weights.load("g:w") is None
    assert read(model(b"../data_0")).weights.load("g:w") is None


def test_a_cut_model_gives_its_whole_nodes(read):
    data = new_model()
    graph = read(data[: data.index(b"REF::f")])
    assert [(each.name, each.op) for each in graph] == [("product", "MatMul")]
    assert graph.warnings[0].code == "cut-short"
    assert f"byte {data.index(b'REF::f')}" in graph.warnings[0].message


def test_a_compressed_weight_is_named_and_never_decoded(read):
    graph = read(new_model(raw_data=WEIGHT.tobytes(), compression=4))
    assert graph["w"].attrs == {"compression": "bit_packing"}
    assert graph.weights.load("g:w") is None


def test_an_input_passed_by_reference_may_be_written(read):
    model = Model.FromString(new_model().removeprefix(HEADER))
    model.graph.input[0].tensor[0].ref_key = b"x"
    graph = read(HEADER + model.SerializeToString())
    assert graph["x"].outputs[0].attrs == {"ref_key": "x"}


def test_every_sample_opens_with_its_stated_counts():
    sources = shared("samples/SOURCES.tsv").read_text()
    stated = dict(re.findall(r"^mindir/(\S+)\t.*nodes=(\d+)", sources, re.MULTILINE))
    graphs = {path.name: load(path) for path in shared("samples/mindir").iterdir()}
    assert len(stated) == 3
    assert graphs["1.6_net.mindir"]["x_n"].constant == Constant("tuple", (1, 0, 2))
    assert {name: str(graphs[name].node_count) for name in stated} == stated
    for graph in graphs.values():
        assert not graph.warnings
        assert all(port.dtype for each in graph for port in each.outputs)
