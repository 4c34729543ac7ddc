"""Users' own code. The tutorial and the reference's example are run as they are written."""

import json
import re
import shlex
import subprocess
import sys

import pytest

import passlens
from passlens.engine import passes
from passlens.errors import ReadError
from tests.cli.command import passlens as command
from tests.shared_files import ROOT

CHAIN = "x = Data() -> <f32[2]>\nrelu = Relu(x) -> <f32[2]>\nout = NetOutput(relu)"
PLUGIN = """
from passlens import Pass, register

@register
class Mine(Pass):
    name = "{name}"

    def run(self, rewriter):
        for node in rewriter.nodes():
            if node.op == "Relu":
                {action}
                yield rewriter.commit(node, "mine", "Mine é.")
"""


def blocks(page, language):
    text = (ROOT / "docs" / page).read_text("utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def test_the_tutorial(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = "write-a-pass.md"
    files = ["transposes.pir", "fuse.py", "test_fuse.py", "drive.py"]
    for name, text in zip(files, blocks(page, "pir") + blocks(page, "python"), strict=True):
        (tmp_path / name).write_text(text)
    first, check = (shlex.split(line)[1:] for line in blocks(page, "sh"))
    command(*first)
    assert "a" not in passlens.load("fused.pir")
    assert "step 1, fuse-transposes, node 'b'" in command(*check, status=1).stderr

    def python(*arguments):
        return subprocess.run([sys.executable, *arguments], capture_output=True, text=True).stdout

    assert "1 failed, 1 passed" in python("-m", "pytest", "-q", "test_fuse.py")
    wrong, right = (line[1:] for line in blocks(page, "diff")[0].splitlines())
    (tmp_path / "fuse.py").write_text((tmp_path / "fuse.py").read_text().replace(wrong, right))
    command(*check)
    assert "2 passed" in python("-m", "pytest", "-q", "test_fuse.py")
    assert python("drive.py").splitlines()[-1] == "['x', 'b', 'out']"


def test_an_op_a_signature_a_target_and_a_pipeline(tmp_path):
    (tmp_path / "mine.py").write_text(blocks("plugins.md", "python")[0])
    graph = """
        x = Data() -> <f32[1,16,4,4]>
        y = Data() -> <f16[1,16,4,4]>
        w = Const() -> <f32[16,16,1,1]> fill=0.5
        conv = Conv2D(x, w)
        length = Hypot(conv, y)
        out = NetOutput(length)
    """
    options = ["--plugin", tmp_path / "mine.py", "--pipeline", "lean", "--target", "my910"]
    (tmp_path / "g.pir").write_text(graph)
    ran = command(
        "run",
        tmp_path / "g.pir",
        *options,
        "-o",
        tmp_path / "out.pir",
        "--json",
        "--check-numerics",
    )
    [port] = passlens.load(tmp_path / "out.pir")["length"].outputs
    assert (port.dtype, port.shape, port.physical.format) == ("float32", (1, 16, 4, 4), "NC1HWC0")
    summary = json.loads(ran.stdout)
    assert summary["passes"][0]["casts"] == 1
    assert summary["results"]["numerics"]["outputs"][0]["error"] < 1e-2

    (tmp_path / "g.pir").write_text(graph.replace("f16[1,16,4,4]", "f32[3]"))
    assert "must have one shape" in command("run", tmp_path / "g.pir", *options, status=1).stderr


def test_an_entry_point_loads_by_itself_and_its_prints_stay_out_of_the_json(tmp_path):
    source = "print('loading')\n" + PLUGIN.format(name="installed", action="print('seen')")
    (tmp_path / "their_passes.py").write_text(source, "utf-8")
    (info := tmp_path / "theirs-1.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: theirs\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[passlens.plugins]\ntheirs = their_passes\n")
    (tmp_path / "g.pir").write_text(CHAIN)
    ran = command(
        "run", tmp_path / "g.pir", "--passes", "installed", "--json", PYTHONPATH=str(tmp_path)
    )
    assert json.loads(ran.stdout)["steps"] == 1


@pytest.fixture
def plugin(tmp_path, monkeypatch):
    """Loads a pass, and runs it. The registry is the test's own."""
    monkeypatch.setattr(passes, "_PASSES", passes.registered_passes())

    def run(action, encoding="utf-8", newline=None):
        source = PLUGIN.format(name="mine", action=action)
        (tmp_path / "mine.py").write_text(source, encoding, newline=newline)
        passlens.load_plugins(tmp_path / "mine.py")
        return passlens.run(passlens.from_text(CHAIN), passes="mine").finish()

    return run


def test_an_edit_is_picked_up_with_its_source(plugin):
    for op in ("Abs", "Neg"):
        trace = plugin(f"rewriter.update(node, op='{op}')")
        assert trace.graph_at(1)["relu"].op == op
        assert f"op='{op}'" in trace.rules[trace.steps[0].rule].text


def test_a_file_that_declares_its_encoding(tmp_path):
    source = "# coding: latin-1\nraise ValueError('é')\n"
    (tmp_path / "old.py").write_text(source, "latin-1")
    with pytest.raises(passlens.PassLensError, match="ValueError: é"):
        passlens.load_plugins(tmp_path / "old.py")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows(plugin, encoding):
    assert plugin("pass", encoding, "\r\n").steps[0].reason.text == "Mine é."


@pytest.mark.parametrize(
    ("action", "said"),
    [
        ("1 / 0", "ZeroDivisionError"),
        ("raise SystemExit(3)", "SystemExit: 3"),
        ("rewriter.update(node, opp='Abs')", "opp"),
        ("rewriter.update(node, op=7)", "op"),
        ("rewriter.update(node, outputs=['f32'])", "outputs"),
        ("rewriter.set_input(node, 0, rewriter.graph['x'])", "inputs[0].source"),
        ("rewriter.set_attrs(node, note=object())", "JSON values"),
        ("yield rewriter.commit(node, 'x', 'X.', what=object())", "JSON values"),
        ("yield 3", "yield"),
    ],
)
def test_a_mistake_is_a_failed_step_on_the_graph_as_it_was(plugin, action, said):
    trace = plugin(action)
    [step] = trace.steps
    assert step.failed and step.node == "relu" and said in step.reason.text
    assert list(trace.graph_at(1)) == list(trace.first)


def test_lists_and_numpy_numbers_are_taken_as_they_are_meant(plugin):
    port = "node.outputs[0].replace(shape=[1, __import__('numpy').int64(2)])"
    trace = plugin(f"rewriter.set_output(node, 0, {port})")
    assert repr(trace.graph_at(1)["relu"].outputs[0].shape) == "(1, 2)"


def test_a_traceback_points_into_the_plug_in(plugin):
    [step] = plugin("{}['key']").steps
    assert "mine.py:11 in run\n    {}['key']" in step.reason.facts["traceback"]
    assert (step.rule, step.line) == ("mine:Mine.run", 11)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("x = 1\ndef f(:", "bad.py: line 2: invalid syntax"),
        ("\n\nimport nothing_here", "bad.py: line 3: ModuleNotFoundError"),
        ("import passlens\npasslens.register_target('t', 'x =')", "bad.py: line 2: t: Invalid"),
        ("import passlens\n@passlens.register\nclass P(passlens.Pass): ...", "P needs a name"),
        ("\0", "bad.py"),
    ],
)
def test_a_file_that_does_not_load_is_named_each_time(tmp_path, source, message):
    (tmp_path / "bad.py").write_text(source)
    for _ in range(2):
        with pytest.raises(ReadError, match=message):
            passlens.load_plugins([tmp_path / "bad.py"])
