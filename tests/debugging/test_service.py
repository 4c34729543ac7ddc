import json

import pytest

from passlens.analysis.history import history
from passlens.engine.records import encode
from passlens.io.traces import pieces
from passlens.io.traces.trace_file import load_trace, save_trace
from passlens_server.jobs.debugging import find_history, find_stops
from passlens_server.jobs.trace_files import unpack_trace
from tests.cli.command import passlens, saved
from tests.debugging.traces import all_names, expected_hits, some_breakpoints, some_of, trace_named
from tests.server.graphs import PASSES, conv_chain, inconsistent, write_dump
from tests.server.running import Server, expect, refused, wait_until


def post(server, content, name="t.passlens"):
    return server.api.post("/runs/import", files={"file": (name, content)})


def file_of(name, folder):
    save_trace(trace_named(name), folder / "t.passlens")
    return folder / "t.passlens"


@pytest.mark.parametrize("name", ["hpa", "ge-0", "chaos-0", "chaos-1", "chaos-2"])
def test_a_stored_index_in_many_segments_answers_alike_however_it_was_made(
    name, tmp_path, monkeypatch
):
    monkeypatch.setattr(pieces, "SEGMENT_STEPS", 20 if name != "hpa" else 300)
    trace = trace_named(name)
    summary = unpack_trace(file_of(name, tmp_path), name, tmp_path).summary
    texts = some_breakpoints(name, each=8)
    for turn in ("as stored", "built again", "kept"):
        for path in list(tmp_path.glob("index-*")) if turn == "built again" else ():
            path.unlink()
        hits = json.loads(find_stops(tmp_path, summary, texts, 0))["hits"]
        assert hits == {text: expected_hits(name)[text] for text in texts}
    for node in some_of(all_names(name), 20):
        stored, live = find_history(tmp_path, summary, node), encode(history(trace, node))
        assert json.loads(stored)["entries"] == json.loads(live)["entries"]
        assert len(json.loads(stored)["declines"]) == len(json.loads(live)["declines"])


def test_continuing_and_histories_over_rest(server, tmp_path):
    run = expect(post(server, file_of("chaos-1", tmp_path).read_bytes()), 202)
    texts, path = ["added:Twin", "warning"], f"/runs/{run['id']}"
    steps = sorted({step for text in texts for step in expected_hits("chaos-1")[text]})
    for at, step in enumerate(steps):
        stops = server.get(f"{path}/breakpoints", on=texts, step=step)
        assert [stops["previous"], step, stops["next"]] == [None, *steps, None][at : at + 3]
    expected = json.loads(encode(history(trace_named("chaos-1"), "n1")))
    assert server.get(f"{path}/history", node="n1") == expected
    problem = refused(server.api.get(f"{path}/breakpoints", params={"on": "nod:x"}), 422)
    assert (problem["field"], "did you mean 'node'" in problem["detail"]) == ("on", True)
    assert refused(server.api.get(f"{path}/history?node=nobody"), 422)["field"] == "node"


def test_a_run_that_is_still_going_can_be_searched_and_exported(server, tmp_path):
    run_id = server.start_endless()
    try:
        hits = server.get(f"/runs/{run_id}/breakpoints", on="pass:select-kernels")["hits"]
        (tmp_path / "t").write_bytes(server.api.get(f"/runs/{run_id}/export").content)
    finally:
        server.api.delete(f"/runs/{run_id}")
    assert hits == {"pass:select-kernels": [1]}
    assert load_trace(tmp_path / "t").summary.status == "interrupted"


def test_an_exported_run_opens_as_the_same_run(server):
    run = server.run(conv_chain(3), passes=PASSES, precision="force-fp16", name='网络 "a"\r\n/..')
    response = server.api.get(f"/runs/{run['id']}/export")
    disposition = "attachment; filename*=UTF-8''%E7%BD%91%E7%BB%9C_a_...passlens"
    assert response.headers["content-disposition"] == disposition
    copy = expect(post(server, response.content), 202)
    assert (copy["kind"], copy["graph_id"]) == ("trace", None)
    for key in ("name", "status", "steps", "passes", "warnings", "settings"):
        assert copy[key] == run[key]
    for route in ("steps", "graph", "counts", "declines", "rules"):
        assert server.get(f"/runs/{copy['id']}/{route}") == server.get(f"/runs/{run['id']}/{route}")
    assert server.api.get(f"/runs/{copy['id']}/export").content == response.content


def test_a_refused_file_leaves_nothing_behind(server, tmp_path):
    whole = file_of("hpa", tmp_path).read_bytes()
    folders, runs = server.stored_ids(), server.get("/runs")["total"]
    for content, says in [(whole[:-20], "cut short"), (whole.replace(b"E 2", b"E 7"), "version 7")]:
        problem = refused(post(server, content, "their/t.passlens"), 422)
        assert (problem["file"], says in problem["detail"]) == ("t.passlens", True)
    assert server.get("/runs")["total"] == runs
    wait_until(lambda: server.stored_ids() <= folders)


def test_serve_opens_a_trace_whose_pass_and_target_it_lacks(tmp_path):
    path = file_of("chaos-0", tmp_path)
    with Server(tmp_path / "data", path) as other:
        (run,) = other.get("/runs")["items"]
        assert other.get(f"/runs/{run['id']}/graph")["nodes"]
    assert (run["settings"]["target"], run["settings"]["passes"]) == ("their-chip", ["chaos"] * 2)
    assert path.exists()


def test_export_takes_a_graph_a_dump_or_a_trace(tmp_path):
    out, graph = tmp_path / "out.passlens", saved(tmp_path, conv_chain(2))
    passlens("export", graph, "--passes", ",".join(PASSES), "-o", out)
    assert list(load_trace(out).summary.settings.passes) == PASSES
    passlens("export", out, "--step", 3, "-o", tmp_path / "step.svg")
    picture, graph = (tmp_path / "step.svg").read_text(), load_trace(out).graph_at(3)
    assert ("conv1" in picture, "TransData" in picture) == (True, graph.transdata_count > 0)
    passlens("export", write_dump(tmp_path / "dump"), "-o", out)
    assert [step.added for step in load_trace(out).steps] == [["cast"]]


def test_export_writes_a_failed_run_and_says_that_it_failed(tmp_path):
    out, graph = tmp_path / "out.passlens", saved(tmp_path, inconsistent())
    passlens("export", graph, "--passes", "check-consistency", "-o", out, status=1)
    assert load_trace(out).summary.error.node == "conv0"


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (["-o", "out.txt"], "a whole trace goes to .passlens or .html"),
        (["-o", "out.html", "--step", 1], "--step chooses one graph"),
        (["-o", "out.html", "--pipeline", "ge"], "has its steps already"),
    ],
)
def test_export_refuses_what_does_not_apply(tmp_path, monkeypatch, arguments, says):
    monkeypatch.chdir(tmp_path)
    assert says in passlens("export", file_of("ge-0", tmp_path), *arguments, status=2).stderr
