import re
import tarfile

import pytest

from passlens.errors import LimitError, ReadError
from passlens.io import load
from passlens.ir import Constant, Device
from tests.io.mindspore.dumps import ASCEND_1X, LOOP_2X, OLDER_FAILURE, chain
from tests.shared_files import shared


@pytest.fixture
def read(tmp_path):
    def graph_of(text, encoding="utf-8"):
        (path := tmp_path / "dump").write_bytes(text.encode(encoding))
        return load(path)

    return graph_of


def sample(archive, pattern):
    with tarfile.open(shared(f"samples/mindspore/{archive}.tar.xz")) as tar:
        return [
            tar.extractfile(each).read().decode() for each in tar if re.search(pattern, each.name)
        ]


def depth(graph, node):
    levels = 0
    while node.owner:
        node, levels = graph[node.owner.node], levels + 1
    return levels


def test_kernel_lines_give_the_device_side(read):
    graph = read(ASCEND_1X)
    conv = graph["Default/conv-Conv2d/Conv2D-op2"]
    assert (graph.dialect, graph.node_count, graph.transdata_count) == ("mindspore", 7, 1)
    assert [(edge.port.dtype, edge.port.shape, edge.port.device) for edge in conv.inputs] == [
        ("float32", (2, 3, 8, 8), Device("float16", "NC1HWC0", (2, 1, 8, 8, 16), 16)),
        ("float32", (4, 3, 3, 3), Device("float16", "FRACTAL_Z", (9, 1, 16, 16), 16)),
    ]
    assert graph["x"].outputs[0].device == Device("float32", "NCHW", (2, 3, 8, 8))
    assert (conv.attrs["stride"], conv.attrs["pad_mode"]) == ((1, 1, 1, 1), "same")
    assert conv.scope == "Default/conv-Conv2d"
    assert conv.source_lines == ("C:\\nets\\model.py:12  x = self.conv(x) / 2",)
    assert [node.op for node in graph if node.inserted_by == "compiler"] == ["Cast", "TransData"]


def test_formats_pass_through_what_has_no_kernel(read):
    graph = read(ASCEND_1X)
    edges = [edge for node in graph for edge in node.inputs]
    assert all(graph.port(edge.source).physical == edge.port.physical for edge in edges)
    assert graph["Default/Load-op1"].outputs[0].device.format == "FRACTAL_Z"


def test_a_getitem_reads_the_output_that_it_picks(read):
    graph = read(ASCEND_1X)
    getitem = graph["Default/tuple_getitem-op4"]
    assert getitem.inputs[0].source == graph["Default/MaxPoolWithArgmax-op3"].out(1)
    assert getitem.outputs[0].device == Device("uint16", "NEW_FORMAT", (2, 32))


def test_weights_and_literals_are_synthetic_constants(read):
    graph = read(LOOP_2X)
    weight, monad = (graph.producer(graph["Default/Load-op0"], index) for index in (0, 1))
    assert (weight.name, weight.constant.kind, weight.synthetic) == ("w", "parameter", True)
    assert (monad.constant.kind, monad.outputs[0].dtype) == ("monad", "monad")
    add, reshape = graph["Default/Add-op0"], graph["Default/Reshape-op0"]
    assert graph.producer(add, 1).constant == Constant("tensor", ((1, 2), (3, 4)))
    assert graph.producer(reshape, 1).constant == Constant("tuple", (16,))
    assert (add.attrs["note"], add.attrs["ratio"]) == ("a, b)", 1.0)


def test_positional_attributes_are_no_inputs(read):
    graph = read(LOOP_2X)
    matmul, cast = graph["Default/MatMul-op0"], graph["Default/Cast-op0"]
    assert (matmul.op, len(matmul.inputs), matmul.attrs["transpose_b"]) == ("MatMul", 2, True)
    assert (len(cast.inputs), cast.attrs["dst_type"]) == (1, "float16")


def test_a_function_sits_in_its_first_caller_and_sees_what_it_captures(read):
    graph = read(LOOP_2X)
    assert graph["Default/loop-op0"].subgraphs == ("↵header",)
    assert graph["Default/Switch-op0"].subgraphs == ("↻body",)
    again = graph["Default/again-op0"]
    assert (again.op, again.attrs["callee"], again.subgraphs) == ("Call", "↵header", ())
    captured = [graph.producer(graph["Default/MatMul-op0"], index).name for index in (0, 1)]
    assert captured == ["↵header/фx", "Default/Cast-op0"]
    assert graph["Call_1"].outputs[0].shape == (-1, 4)
    assert graph["↵header/фx"].outputs[0].shape == (-1, 4)
    assert not graph.warnings


def calls_in_a_row(count, captures):
    lines = ["# IR entry: @f0", "%para1_x: <Tensor[Float32], (2)>"]
    for level in range(count):
        operand = f"$(@f{level - 1}:v)" if captures and level else "$(@f0:para1_x)"
        lines += [f"subgraph @f{level}() {{", f"  %0(v) = ReLU({operand})"]
        lines += [f"  %1(r) = call @f{level + 1}(%0)", "  Return(%1)", "}"]
    return "\n".join(lines) + "\n"


def test_a_long_chain_of_calls_stays_shallow(read):
    graph = read(calls_in_a_row(2000, captures=False))
    assert (graph.node_count, graph.warnings) == (6000, [])
    assert max(depth(graph, node) for node in graph) <= 8


def test_closures_nest_up_to_the_limit(read):
    assert not read(calls_in_a_row(30, captures=True)).warnings
    with pytest.raises(LimitError, match="PASSLENS_MAX_SUBGRAPH_DEPTH"):
        read(calls_in_a_row(40, captures=True))


@pytest.mark.parametrize(
    ("call", "limit"),
    [
        (f"Op({'(' * 300}1{')' * 300})", "NESTING"),
        (f"Op()\n      : () -> (<Tensor[Int8], ({'1, ' * 70}1)>)", "RANK"),
        ("Op()\n      : () -> (<Tuple[Int64*999999999]>)", "PORTS"),
    ],
)
def test_limits(read, call, limit):
    with pytest.raises(LimitError, match=f"PASSLENS_MAX_{limit}"):
        read(f"# IR entry: @g\nsubgraph @g() {{\n  %0(a) = {call}\n}}\n")


def test_repeats_of_repeats_are_not_spelled_out(read):
    line = "      : () -> (<Tuple[Tuple[Tuple[Int64*9999]*9999]*9999]>)"
    graph = read(f"# IR entry: @g\nsubgraph @g() {{\n  %0(a) = Op()\n{line}\n}}\n")
    assert graph["Op_0"].outputs[0].dtype == "tuple"


def test_a_reference_without_a_default_is_an_input_that_may_be_written(read):
    weight = read(LOOP_2X.replace("  :  has_default", ""))["w"]
    assert (weight.op, "ref_key" in weight.outputs[0].attrs) == ("Data", True)


def test_the_node_limit_stops_the_reading(read, monkeypatch):
    monkeypatch.setenv("PASSLENS_MAX_NODES", "2")
    with pytest.raises(LimitError, match="line 6"):
        read(chain("g", "a A", "b B", "c C"))


def test_a_cut_file_gives_what_came_before(read):
    graph = read(ASCEND_1X[: ASCEND_1X.index("Conv2D(%1") + 5])
    assert [node.op for node in graph if not node.synthetic] == ["Cast", "TransData", "Load"]
    assert graph.warnings[0].code == "cut-short"
    assert "line 23" in graph.warnings[0].message


def test_a_cut_between_functions_is_noticed(read):
    graph = read(LOOP_2X[: LOOP_2X.index("subgraph @main() {")])
    assert [notice.code for notice in graph.warnings] == ["cut-short", "unconnected"]
    assert "Default/MatMul-op0" in graph


def test_a_broken_line_is_named(read):
    with pytest.raises(ReadError, match=r"dump: line 20: expected `Op\(arguments\)`"):
        read(ASCEND_1X.replace("Load(%para2_renamed, U)", "Load %para2"))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_text_saved_otherwise_reads_the_same(read, encoding):
    assert list(read(LOOP_2X.replace("\n", "\r\n"), encoding)) == list(read(LOOP_2X))


def test_letter_case_of_formats_and_dtypes_does_not_matter(read):
    other = ASCEND_1X.replace("Float16", "FLOAT16").replace("xNC1HWC0", "xnc1hwc0")
    assert list(read(other.replace("FracZ", "fracz"))) == list(read(ASCEND_1X))


def test_an_input_passed_by_reference_may_be_written(read):
    graph = read(LOOP_2X.replace(", is_parameter>  :  has_default", ">"))
    assert (graph["w"].op, graph["w"].outputs[0].attrs) == ("Data", {"ref_key": "w"})
    assert read(LOOP_2X)["w"].constant.kind == "parameter"


def test_an_older_failure_names_no_entry_and_no_error(read):
    graph = read(OLDER_FAILURE)
    culprit = graph[graph.attrs["focus"]]
    assert (graph.name, culprit.source_lines) == ("net.1", ("layer.py:9  return op(a)/ 2",))
    assert [notice.code for notice in graph.warnings] == ["inference-failed"]
    (depend,) = [node for node in graph if node.op == "Depend"]
    assert depend.attrs["side_effect_propagate"] == 1


@pytest.mark.parametrize("text", ["# [No.1] net\nfuncgraph fg_1(\n", '\b\x01"\u0700\x01\n'])
def test_other_files_of_a_run_point_to_the_ir(tmp_path, text):
    (path := tmp_path / "file").write_bytes(text.encode())
    with pytest.raises(ReadError, match=r"open the \.ir files"):
        load(path)


def test_a_failed_inference_opens_on_its_culprit(read):
    graph = read(*sample("2.10_shape_error", "analyze_fail"))
    culprit = graph[graph.attrs["focus"]]
    assert culprit.source_lines[0].endswith("x = self.matmul(x, self.weight)")
    assert [edge.port.shape for edge in culprit.inputs[1:]] == [(1, 256), (24, 400)]
    assert graph.attrs["error"].startswith("For 'MatMul' the input dimensions must be equal")
    assert [notice.code for notice in graph.warnings] == ["inference-failed"]


@pytest.mark.parametrize("name", ["control_flow", "convbn_train", "dynamic_shape", "resnet18"])
def test_samples_have_as_many_nodes_as_they_say(read, name):
    texts = sample(f"2.10_{name}", r"/(01_|21_|graph_build)")
    assert len(texts) >= 3
    for text in texts:
        graph = read(text)
        assert graph.node_count == int(re.search(r"number of cnodes: (\d+)", text)[1])
        assert sum(len(node.subgraphs) for node in graph) + 1 == text.count("\nsubgraph @")
        assert not graph.warnings
