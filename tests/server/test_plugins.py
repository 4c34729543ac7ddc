import pytest

from tests.server.graphs import PASSES, conv_chain
from tests.server.running import Server, expect, refused, wait_until

PLUGIN = """
import passlens

passlens.register_op("Swish9", family="activation")
passlens.register_pipeline("mine", "cse,{name}")
passlens.register_target("my-chip", 'description = "Mine"\\nbased_on = "ascend910"')

@passlens.register
class Mark(passlens.Pass):
    "Mark each convolution."
    name = "{name}"

    def run(self, rewriter):
        for node in rewriter.nodes():
            if node.op == "Conv2D":
                {action}
                yield rewriter.commit(node, "marked", "It is marked.")
"""
MARK = "rewriter.set_attrs(node, mark=1)"
INSTALLED = 'import passlens\npasslens.register_pipeline("installed", "cse")'
TABLE = """
description = "A chip with one kernel"
[[kernels]]
ops = ["Conv2D"]
declared = ["f16 -> f16 @ NHWC"]
"""


def write_plugin(server, name="mark", action=MARK):
    server.plugin.write_text(PLUGIN.format(name=name, action=action))


def names(server, route):
    return {each["name"] for each in server.get(route)}


@pytest.fixture(scope="module")
def extended(tmp_path_factory):
    """It starts with a broken plug-in, an installed one, and a kernel table."""
    folder = tmp_path_factory.mktemp("extended")
    (plugin := folder / "mine.py").write_text("def broken(:")
    (table := folder / "board.toml").write_text(TABLE)
    (folder / "installed.py").write_text(INSTALLED)
    (package := folder / "installed-1.dist-info").mkdir()
    (package / "METADATA").write_text("Name: installed\nVersion: 1")
    (package / "entry_points.txt").write_text("[passlens.plugins]\ninstalled = installed")
    limits = {"PASSLENS_MAX_RUN_SECONDS": 5, "PASSLENS_MAX_PLUGIN_SECONDS": 2}
    options = "--plugin", plugin, "--target", table
    with Server(folder / "data", *options, PYTHONPATH=folder, **limits) as server:
        wait_until(lambda: "mine.py: line 1" in server.log_path.read_text())
        server.plugin = plugin
        yield server


def test_what_plug_ins_add_is_in_the_catalogue_and_runs(extended):
    write_plugin(extended)
    assert "mark" in names(extended, "/passes")
    assert {"mine", "installed", "ge"} <= names(extended, "/pipelines")
    assert {"my-chip", "board.toml", "ascend910"} <= names(extended, "/targets")
    assert extended.get("/ops")["Swish9"]["family"] == "activation"
    run = extended.run(conv_chain(2), pipeline="mine", target="my-chip")
    assert (run["status"], run["steps"]) == ("done", 2)


def test_a_kernel_table_of_the_operators_decides_the_formats(extended):
    write_plugin(extended)
    run = extended.run(conv_chain(1), passes=["select-kernels"], target="board.toml")
    conv = extended.get(f"/runs/{run['id']}/graph")["nodes"][2]
    assert conv["outputs"][0]["device"]["format"] == "NHWC"


def test_an_edit_counts_from_the_next_run_and_older_runs_keep_their_source(extended):
    write_plugin(extended)
    before = extended.run(conv_chain(1), passes=["mark"])
    write_plugin(extended, action=MARK.replace("1", "22"))
    after = extended.ended(expect(extended.api.post(f"/runs/{before['id']}/rerun"), 202)["id"])
    for run, mark in ((before, 1), (after, 22)):
        assert extended.get(f"/runs/{run['id']}/graph")["nodes"][2]["attrs"] == {"mark": mark}
        assert f"mark={mark})" in str(extended.get(f"/runs/{run['id']}/rules"))
    write_plugin(extended, name="renamed")
    assert names(extended, "/passes") & {"mark", "renamed"} == {"renamed"}


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("\nimport no_such_module", "mine.py: line 2: ModuleNotFoundError"),
        ("raise SystemExit(3)", "mine.py: line 1: SystemExit"),
        ("import time\nwhile True: time.sleep(1)", "PASSLENS_MAX_PLUGIN_SECONDS"),
    ],
    ids=["import", "exit", "endless"],
)
def test_a_broken_plug_in_refuses_runs_and_nothing_else(extended, source, cause):
    extended.plugin.write_text(source)
    body = {"graph_id": extended.upload(conv_chain(1)), "passes": PASSES}
    assert "cse" in names(extended, "/passes")
    assert cause in refused(extended.api.post("/runs", json=body), 422)["detail"]
    write_plugin(extended)
    assert extended.ended(extended.start(**body))["status"] == "done"


def test_a_pass_that_never_yields_shows_the_steps_before_and_fails_at_its_line(extended):
    write_plugin(extended, action="while True: __import__('time').sleep(1)")
    run_id = extended.start(extended.upload(conv_chain(1)), passes=[*PASSES, "mark"])
    with extended.api.stream("GET", f"/runs/{run_id}/events") as stream:
        assert any('"label":"mark"' in line for line in stream.iter_lines())
    run = extended.ended(run_id)
    assert (run["status"], run["error"]["pass"], run["error"]["node"]) == (
        "failed",
        "mark",
        "conv0",
    )
    assert "PASSLENS_MAX_RUN_SECONDS" in run["error"]["message"]
    last = extended.get(f"/runs/{run_id}/steps/{run['steps']}")
    assert "mine.py:16 in run" in last["reason"]["facts"]["traceback"]


@pytest.mark.parametrize("action", ["raise SystemExit", "input()", "__import__('os')._exit(1)"])
def test_a_pass_that_leaves_or_asks_for_input_fails_only_its_run(extended, action):
    write_plugin(extended, action=action)
    assert extended.run(conv_chain(1), passes=["mark"])["status"] == "failed"
    assert extended.run(conv_chain(1), passes=PASSES)["status"] == "done"


def test_no_request_loads_code(server, tmp_path):
    (plugin := tmp_path / "mine.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    graph_id = server.upload(conv_chain(1))
    for field in ("plugin", "plugins", "passes", "pipeline", "target"):
        refused(server.api.post("/runs", json={"graph_id": graph_id, field: str(plugin)}), 422)
    refused(server.api.post("/graphs", files={"file": ("mine.py", plugin.read_bytes())}), 422)
    assert not (tmp_path / "ran").exists()
