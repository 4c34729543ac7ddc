import json
import subprocess
import sys

import pytest

from passlens import load
from tests.cli.command import passlens, saved
from tests.server.graphs import PASSES, conv_chain, dangling, inconsistent


def test_json_is_the_summary_of_the_contract_and_the_last_graph_is_written(tmp_path):
    graph, output = saved(tmp_path, conv_chain(2)), tmp_path / "out.pir"
    options = ["--passes", ",".join(["infer-shapes", *PASSES]), "--shape", "x=2,4,8,8"]
    summary = json.loads(passlens("run", graph, *options, "-o", output, "--json").stdout)
    assert (summary["status"], summary["error"]) == ("done", None)
    assert [entry["name"] for entry in summary["passes"]] == ["infer-shapes", *PASSES]
    assert summary["steps"] == sum(entry["steps"] for entry in summary["passes"])
    last, counts = load(output), summary["passes"][-1]
    assert (last.node_count, last.transdata_count) == (counts["nodes"], counts["transdata"])
    assert last["conv1"].outputs[0].shape == (2, 4, 8, 8)


def test_a_failed_pass_exits_with_1_and_still_gives_json(tmp_path):
    graph = saved(tmp_path, inconsistent())
    result = passlens("run", graph, "--passes", "check-consistency", "--json", status=1)
    assert json.loads(result.stdout)["error"]["node"] == "conv0"
    assert "check-consistency, node 'conv0'" in result.stderr


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--passes", "csee"], "unknown pass 'csee'"),
        (["--shape", "x=1,two"], "'two' is not a dim; write it like 1,3,224,224"),
        (["--shape", "1,2"], "write NAME=1,3,224,224"),
        (["-o", "out.docx"], "must end in"),
        (["--frobnicate"], "frobnicate"),
    ],
)
def test_bad_usage_exits_with_2(tmp_path, options, cause):
    result = passlens("run", saved(tmp_path, conv_chain(1)), *options, "--json", status=2)
    assert cause in result.stderr
    assert result.stdout == ""


def test_an_unreadable_input_exits_with_2(tmp_path):
    assert "none.onnx" in passlens("run", tmp_path / "none.onnx", status=2).stderr
    result = passlens("convert", saved(tmp_path, dangling()), "-o", tmp_path / "x.pir", status=2)
    assert "graph.json: node 'relu'" in result.stderr
    assert not (tmp_path / "x.pir").exists()


def test_a_name_is_neither_markup_nor_an_escape_and_prints_in_any_locale(tmp_path):
    name = "[bold]\x1b[2J[/red]\n图"
    graph = {"nodes": [{"name": name, "op": "Data"}, {"name": name, "op": "Data"}]}
    result = passlens("run", saved(tmp_path, graph), "--passes", "cse", PYTHONIOENCODING="ascii")
    assert "[bold]\\x1b[2J[/red]\\n\\u56fe" in result.stderr
    assert "\x1b" not in result.stdout + result.stderr
    assert "TransData" in result.stdout


def test_convert_round_trips_through_the_text_form(tmp_path):
    original = saved(tmp_path, conv_chain(2))
    passlens("convert", original, "-o", tmp_path / "graph.pir")
    passlens("convert", tmp_path / "graph.pir", "-o", tmp_path / "back.json")
    assert list(load(tmp_path / "back.json")) == list(load(original))


def test_the_commands_load_without_the_web_and_database_libraries():
    code = "import sys, passlens_server.cli as cli; cli.build_app(); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "passlens_server.cli.commands.run" in modules
    assert not {"fastapi", "sqlalchemy", "pydantic", "uvicorn"}.intersection(modules)
