import gzip
import shutil

import pytest

from passlens.engine.records import decode, encode
from passlens.errors import ReadError, UsageError
from passlens.timeline import Lineage, holds_dumps, open_dumps, replay
from tests.io.mindspore.dumps import chain
from tests.timeline.checks import trace_of, write


def ge_proto(*ops, name="g", graph_id=None):
    lines, last = ["graph {", f'  name: "{name}"'], ""
    for op in ops:
        lines += [
            "  op {",
            f'    name: "{op.lower()}"',
            f'    type: "{op}"',
            f'    input: "{last}"',
        ]
        lines += ["    input_desc {", "    }", "    output_desc {", "    }", "  }"]
        last = f"{op.lower()}:0"
    if graph_id is not None:
        lines += ["  attr {", '    key: "_session_graph_id"', "    value {"]
        lines += [f'      s: "0_{graph_id}"', "    }", "  }"]
    return "\n".join([*lines, "}", ""])


GE_ONNX = """ir_version: 6
producer_name: "GE"
graph {
  node {
    output: "data:0"
    name: "data"
    op_type: "ge:Data"
  }
  name: "g"
}
"""
GROWING = {
    f"ge_proto_{number:08}_graph_0_Stage.txt": ge_proto(*["Data", "Relu", "Tanh", "Exp"][:number])
    for number in range(1, 5)
}


@pytest.fixture
def found(tmp_path):
    return lambda files: open_dumps(write(tmp_path / "dumps", files), tmp_path)


def layout(dumps):
    return {each.name: [stage.name for stage in each.stages] for each in dumps.lineages}


def test_ge_files_split_by_graph_id_and_by_piece(found):
    dumps = found(
        {
            "ge_proto_00001_First.txt": ge_proto("Data"),
            "ge_onnx_00001_graph_3_First.pbtxt": GE_ONNX,
            "ge_proto_00002_Other.txt": ge_proto("Data", "Relu", graph_id=7),
            "ge_proto_00003_graph_3_Part.txt": ge_proto("PlaceHolder", "A", "B", "End", name="p1"),
            "ge_onnx_00004_graph_3_Alone.pbtxt": GE_ONNX,
            "ge_onnx_00000005_aclop_graph_3_Build.pbtxt": GE_ONNX,
            "fusion_result.json": '{"graph_fusion": {}}',
            "ge_readable_00001_graph_3_First.txt": "graph():\n  %data : Node[type=Data]\n",
        }
    )
    assert layout(dumps) == {
        "graph_3": ["ge_proto_00001_First.txt", "ge_onnx_00004_graph_3_Alone.pbtxt"],
        "graph_7": ["ge_proto_00002_Other.txt"],
        "graph_3/p1": ["ge_proto_00003_graph_3_Part.txt"],
        "aclop_graph_3": ["ge_onnx_00000005_aclop_graph_3_Build.pbtxt"],
    }
    assert dumps.default == "graph_7"
    assert not dumps.skipped
    twins = dumps.lineage("graph_3").stages[0].twins
    assert [twin.name[:8] for twin in twins] == ["ge_onnx_", "ge_reada"]


def test_a_subgraph_dumped_alone_is_a_piece(found):
    index = (
        '    attr {\n      key: "_parent_node_index"\n      value {\n        i: 0\n      }\n    }\n'
    )
    whole = ge_proto("Data", "If")
    body = ge_proto("Data", name="body").replace("    input_desc {", f"{index}    input_desc {{")
    names = [f"ge_proto_{number:08}_graph_0_Stage.txt" for number in range(2)]
    dumps = found(dict(zip(names, [whole + body, body], strict=True)))
    assert layout(dumps) == {"graph_0": names[:1], "graph_0/body": names[1:]}


def test_each_folder_has_its_own_lineages(found):
    files = {f"run/pid_{pid}/{name}": text for pid in (1, 2) for name, text in GROWING.items()}
    assert list(layout(found(files))) == ["pid_1/graph_0", "pid_2/graph_0"]


def test_mindspore_files_follow_their_counter_across_folders(found):
    front, kernel = chain("net", "a ReLU", "b Tanh"), chain("kernel_graph_0", "a ReLU")
    files = {
        "00_parse_0000.ir": front,
        "opt_pass_0_opt_a_0001.ir": chain("2_net", "a ReLU"),
        "hwopt_d_before_graph_0_0002.ir": kernel,
        "verbose_ir_files/hwopt_cast_pm_0_insert_cast_0009.ir": kernel,
        "trace_code_graph_10000": kernel,
        "12_execute_10001.ir": front,
        "00_parse_10002.ir": front,
        "somas_offset_0_0003.ir": "tensor 1 size 512\n",
    }
    names, dumps = [name.rpartition("/")[2] for name in files], found(files)
    assert layout(dumps) == {
        "front-end": [*names[:2], names[5]],
        "kernel_graph_0": names[2:5],
        "front-end-2": [names[6]],
    }
    assert (dumps.default, [each.file for each in dumps.skipped]) == ("kernel_graph_0", names[7:])


def test_files_without_a_counter_follow_the_milestones(found):
    stems = ["d_before", "d_ir_fusion_before", "pm_2_x", "pm_10_y", "d_ir_fusion_after", "d_end"]
    names = [*(f"hwopt_{stem}_graph_0.ir" for stem in stems), "graph_build_0.ir"]
    dumps = found(dict.fromkeys(names, chain("kernel_graph_0", "a ReLU")))
    assert layout(dumps) == {"kernel_graph_0": names}


@pytest.mark.parametrize("kind", ["zip", "gztar", "xztar"])
def test_an_archive_reads_like_its_folder(kind, found, tmp_path):
    expected = layout(found(GROWING))
    archive = tmp_path / shutil.make_archive(str(tmp_path / "packed"), kind, tmp_path, "dumps")
    assert holds_dumps(archive) and not holds_dumps(tmp_path / "dumps" / next(iter(GROWING)))
    assert layout(open_dumps(archive, tmp_path)) == expected
    assert layout(open_dumps([("upload", archive)], tmp_path)) == expected


def test_uploads_may_be_compressed_or_saved_on_windows(tmp_path):
    uploads = []
    for number, (name, text) in enumerate(GROWING.items()):
        data, suffix = text.replace("\n", "\r\n").encode("utf-16"), ".gz" * (number % 2)
        (path := tmp_path / str(number)).write_bytes(gzip.compress(data) if suffix else data)
        uploads.append((f"dumps\\{name}{suffix}", path))
    dumps = open_dumps(uploads[::-1], tmp_path)
    assert (layout(dumps), dumps.lineage().nodes) == ({"graph_0": list(GROWING)}, 4)


@pytest.mark.parametrize(
    ("damage", "code"),
    [
        (lambda text: "", "unreadable-stage"),
        (lambda text: text.replace("op {", "op }}", 2), "unreadable-stage"),
        (lambda text: text[: text.index("Tanh")], "cut-short"),
    ],
)
def test_one_bad_stage_does_not_lose_the_rest(damage, code, tmp_path):
    name = list(GROWING)[2]
    trace = trace_of(write(tmp_path, GROWING | {name: damage(GROWING[name])}), tmp_path)
    assert [entry.nodes for entry in trace.summary.passes] == [1, 2, 2, 4]
    assert [(each.code, each.pass_name) for each in trace.summary.warnings] == [(code, name)]


def test_the_first_readable_stage_is_step_0(tmp_path):
    trace = trace_of(write(tmp_path, GROWING | {next(iter(GROWING)): ""}), tmp_path)
    assert (trace.first.node_count, trace.summary.steps) == (2, 2)


def test_a_lineage_travels_as_data_and_reports_progress(found):
    seen, lineage = [], decode(encode(found(GROWING).lineage("graph_0")), Lineage)
    assert replay(lineage, progress=lambda *told: seen.append(told)).finish().summary.steps == 3
    assert seen == [(name, done, 4) for done, name in enumerate(GROWING, 1)]


def test_what_names_nothing_is_refused(found, tmp_path):
    with pytest.raises(ReadError, match="no such file or folder"):
        open_dumps(tmp_path / "absent", tmp_path)
    with pytest.raises(ReadError, match=r"found no graph.*notes\.txt"):
        found({"notes.txt": "Some words."})
    with pytest.raises(UsageError, match="did you mean 'graph_0'"):
        found(GROWING).lineage("graph0")
