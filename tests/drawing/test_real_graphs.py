"""On real graphs nothing overlaps, no line runs through a node or a label, and no edge is lost."""

import re
import tarfile

import pytest

import passlens
from passlens.conversions.agreement import mismatch
from passlens.io.export.pictures import to_svg
from passlens.ops import definition_of
from tests.drawing.sheets import drawn_edges_of, panes_of
from tests.random_graphs import random_graph
from tests.shared_files import LIGHT_MODELS, light_model, shared

COMPILED = [
    "ge/hpa/ge_proto_00001_BeforeSummaryHandle.txt",
    "ge/hpa/ge_proto_00019_OptimizeOriginalGraph_FeOpJudgeAfter.txt",
    "ge/hpa/ge_proto_00037_Build.txt",
    "ge/single_conv/ge_proto_00000000_graph_0_Build.txt",
    "ge/unet/ge_proto_00001_AfterInsertEventNodes.txt",
    "ge/lenet.air",
    "om/a3c.om",
    "om/autoencoder.om",
    "om/sobel.om",
    "om/nms.json",
    "om/resnet50.json",
    "om/tdnn.json",
    "mindir/2.10_control_flow.mindir",
    "mindir/2.10_convbn_train.mindir",
    "mindir/2.10_resnet18.mindir",
]


def drawn_well(graph):
    """The root graph's pane, once every pane has been checked."""
    panes = panes_of(to_svg(graph))
    for pane in panes:
        assert pane.faults() == []
    assert drawn_edges_of(graph, panes[0]) <= panes[0].edges()
    boxed = {name for pane in panes for name in pane.boxes}
    weights = {node.id for node in graph if node.constant}
    for _ in range(2):
        weights |= {
            node.id
            for node in graph
            if definition_of(node).family in ("constant", "movement")
            and all(edge.source and edge.source.node in weights for edge in node.inputs)
        }
    assert {node.name for node in graph if node.id not in weights} <= boxed
    return panes[0]


def last_graph(graph, **options):
    run = passlens.run(graph, **options)
    run.finish()
    return run.graph


@pytest.mark.parametrize("path", LIGHT_MODELS, ids=lambda path: path.stem)
@pytest.mark.slow
def test_onnx_model_before_and_after_a_run(path):
    drawn_well(passlens.load(path))
    assert drawn_well(last_graph(path)).warnings == 0


@pytest.mark.parametrize("name", COMPILED)
def test_compiled_sample(name):
    drawn_well(passlens.load(shared(f"samples/{name}")))


@pytest.mark.parametrize(
    "name, reset", [("om/tdnn.json", True), ("mindir/2.10_convbn_train.mindir", False)]
)
def test_last_graph_of_a_sample(name, reset):
    drawn_well(last_graph(shared(f"samples/{name}"), reset=reset))


@pytest.mark.parametrize(
    "member", ["convbn_train/graph_build_0_0126.ir", "control_flow/21_validate_0076.ir"]
)
def test_mindspore_dump(member, tmp_path):
    folder = member.split("/")[0]
    with tarfile.open(shared(f"samples/mindspore/2.10_{folder}.tar.xz")) as archive:
        (tmp_path / "dump.ir").write_bytes(archive.extractfile(member).read())
    drawn_well(passlens.load(tmp_path / "dump.ir"))


@pytest.mark.parametrize("seed", range(6))
def test_random_graph_with_disagreeing_ends(seed):
    graph = last_graph(random_graph(seed, 30), passes="infer-shapes,select-kernels")
    disagreeing = [
        edge
        for node in graph
        for edge in node.inputs
        if mismatch(graph[edge.source.node].outputs[edge.source.index], edge.port)
    ]
    assert drawn_well(graph).warnings == len(disagreeing) > 0


def test_every_edge_of_a_compiled_model_has_its_format_beside_it():
    graph = last_graph(light_model("resnet50"), pipeline="mindspore")
    pane = drawn_well(graph)
    for name in {producer for producer, _ in pane.edges()}:
        box = pane.boxes[name]
        beneath = [
            text
            for text, rect in pane.labels
            if box.left < rect.left < box.right and 0 < rect.top - box.bottom < 28
        ]
        side = graph[name].outputs[0].physical
        assert side.format in beneath
        assert list(map(str, side.shape)) in [re.findall(r"\d+", text) for text in beneath]


def test_the_checks_see_faults():
    pane = panes_of(to_svg(random_graph(0)))[0]
    name, box = next(iter(pane.boxes.items()))
    pane.boxes["twin"] = box
    pane.lines.append([(box.left + 1, box.top - 1e4), (box.left + 1, box.bottom)])
    faults = pane.faults()
    assert f"{name} overlaps twin" in faults
    assert f"a line runs through {name}" in faults
    assert any("cropped" in fault for fault in faults)
