"""Real compiler output."""

import csv
import re
import subprocess
import sys

import pytest

from passlens.io import load
from passlens.io.ge import shared_parsing
from passlens.io.native.graph_json import to_json
from tests.io.ge.dumps import read, sources
from tests.shared_files import shared

LARGE_DUMP = "ge/ncf_ge_onnx_Build.pbtxt.tar.gz"


@pytest.fixture(scope="module")
def stated():
    with shared("samples/SOURCES.tsv").open() as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    return {
        row["file"]: re.match(r"nodes=(\d+) TransData=(\d+) Cast=(\d+)", row["facts"]).groups()
        for row in rows
        if row["file"].startswith(("ge/", "om/"))
    }


@pytest.fixture(scope="module")
def graphs(stated):
    with shared_parsing():
        return {name: load(shared(f"samples/{name}")) for name in stated if name != LARGE_DUMP}


def test_every_sample_has_the_stated_counts(stated, graphs):
    assert len(graphs) > 80
    for name, graph in graphs.items():
        counts = graph.node_count, graph.transdata_count, graph.cast_count
        assert (tuple(map(str, counts)), graph.warnings) == (stated[name], []), name


def sides(port):
    """All but the logical dtype, which ge_onnx drops with every other string attribute."""
    return port.format, port.shape, port.physical


def connections(graph):
    return {
        node.name: (
            node.op,
            sources(graph, node.name),
            sorted(graph[earlier].name for earlier in node.after),
            [(sides(e.port), sides(graph.port(e.source))) for e in node.inputs if e.source],
        )
        for node in graph
    }


def test_the_two_encodings_of_each_stage_agree(graphs):
    protos = [graphs[name] for name in sorted(graphs) if name.startswith("ge/hpa/ge_proto")]
    twins = [graphs[name] for name in sorted(graphs) if name.startswith("ge/hpa/ge_onnx")]
    assert len(protos) == 37
    for proto, twin in zip(protos, twins, strict=True):
        assert connections(proto) == connections(twin)


@pytest.mark.parametrize(("stage", "count"), [(18, 0), (19, 75), (22, 31), (23, 0)])
def test_edges_whose_ends_disagree(graphs, stage, count):
    graph = next(graphs[name] for name in graphs if f"hpa/ge_proto_{stage:05}" in name)
    edges = [edge for node in graph for edge in node.inputs if edge.source]
    ends = [(graph.port(edge.source).physical, edge.port.physical) for edge in edges]
    assert sum(source.format != reader.format for source, reader in ends) == count


def test_the_newer_dialect_states_c0(graphs):
    graph = graphs["ge/single_conv/ge_proto_00000000_graph_0_Build.txt"]
    port = graph["Conv2D1"].inputs[0].port
    assert (port.device.format, port.device.c0, port.dtype) == ("NC1HWC0", 8, "float32")
    assert port.shape_range == ((1, -1),) * 4


def test_small_constants_are_found_in_a_compiled_models_weights(graphs):
    graph = graphs["om/autoencoder.om"]
    constant = graph["random_normal/shape"]
    assert constant.constant.value == graph.consumers(constant)[0].outputs[0].shape


@pytest.mark.parametrize("name", ["om/a3c.om", "om/autoencoder.om"])
def test_unpacking_real_weights_leaves_the_padding_behind(graphs, name):
    graph = graphs[name]
    packed = [node for node in graph if node.constant and not node.outputs[0].is_default]
    assert len(packed) >= 5
    for node in packed:
        weight = graph.weights.load(node.constant.stored)
        assert weight.shape == node.outputs[0].shape
        assert (weight != 0).mean() > 0.99


def test_graph_json_keeps_all_that_was_read(graphs, tmp_path):
    for name, graph in graphs.items():
        assert list(read(tmp_path, to_json(graph))) == list(graph), name


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory from /proc")
def test_the_308_mb_dump_opens_within_500_mb(stated):
    code = """if True:
        import sys
        from passlens.io import load
        graph = load(sys.argv[1])
        print(graph.node_count, graph.transdata_count, graph.cast_count)
        print(sum(len(node.after) for node in graph))
        print(open("/proc/self/status").read().partition("VmHWM:")[2].split()[0])
    """
    command = [sys.executable, "-c", code, shared(f"samples/{LARGE_DUMP}")]
    *counts, control_edges, peak_kib = subprocess.check_output(command, text=True).split()
    assert tuple(counts) == stated[LARGE_DUMP]
    assert control_edges == "119"  # The file lists 120, one of them twice.
    assert int(peak_kib) * 1024 < 500e6
