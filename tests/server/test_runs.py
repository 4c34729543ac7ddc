import json

import pytest

import passlens
from passlens.engine.records import Snapshot, StepRecord, encode
from passlens.io.native.graph_json import from_data, to_json
from passlens.io.traces.pieces import pieces_of
from passlens_server.store.trace_folder import TraceFolder
from tests.server.graphs import PASSES, conv_chain, inconsistent
from tests.server.running import expect, is_gone, refused, wait_until


def plain(value):
    return json.loads(encode(value))


def test_a_stored_run_is_the_trace_that_the_library_makes(service):
    trace = passlens.run(from_data(conv_chain(150)), passes=PASSES).finish()
    run = service.run(conv_chain(150), passes=PASSES)
    path, last = f"/runs/{run['id']}", len(trace.steps)
    assert run.items() >= plain(trace.summary).items()
    records = plain([StepRecord.of(step) for step in trace.steps])
    assert service.get(f"{path}/steps", limit=10_000)["items"] == records
    page = service.get(f"{path}/steps", offset=500, limit=20)
    assert page == {"items": records[500:520], "total": last, "offset": 500, "limit": 20}
    assert service.get(f"{path}/steps", offset=last)["items"] == []
    assert service.get(f"{path}/steps/{last}") == records[-1]
    for step in (0, 77, trace.summary.passes[2].first_step - 1, last):
        graph = trace.graph_at(step)
        assert service.get(f"{path}/graph", step=step) == json.loads(to_json(graph))
        assert service.get(f"{path}/snapshot", step=step) == plain(Snapshot.of(graph))
    assert service.api.get(f"{path}/text").text == passlens.to_text(trace.graph_at(last))
    assert service.get(f"{path}/counts") == {
        "transdata": [0, *(step.transdata for step in trace.steps)],
        "casts": [0, *(step.casts for step in trace.steps)],
    }
    assert service.get(f"{path}/rules") == plain(trace.rules)
    for beyond in ("steps/0", f"steps/{last + 1}", f"graph?step={last + 1}"):
        refused(service.api.get(f"{path}/{beyond}"), 404)


def test_the_resnet_example_runs_and_its_declines_are_found_by_node(server):
    example = server.get("/examples")[0]
    started = expect(server.api.post(f"/examples/{example['name']}"), 202)
    run = server.ended(started["id"])
    assert (run["status"], run["settings"]["precision"]) == ("done", "force-fp16")
    every = server.get(f"/runs/{run['id']}/declines", limit=10_000)["items"]
    node = every[-1]["node"]
    found = server.get(f"/runs/{run['id']}/declines", node=node)["items"]
    assert found == [decline for decline in every if decline["node"] == node]


def test_every_example_shows_its_pass_at_work(server):
    for example in server.get("/examples"):
        run = server.ended(expect(server.api.post(f"/examples/{example['name']}"), 202)["id"])
        working = [entry["name"].split("+") for entry in run["passes"] if entry["steps"]]
        expected = "failed" if example["name"].endswith("failure") else "done"
        assert run["status"] == expected, example["name"]
        assert any(example["focus"] in names for names in working), example["name"]
    assert "resnet50" in refused(server.api.post("/examples/resnet5"), 404)["detail"]


@pytest.mark.parametrize(
    ("options", "field", "cause"),
    [
        ({"passes": ["csee"]}, "passes", "did you mean 'cse'"),
        ({"passes": "cse{depth=2}"}, "passes", "depth"),
        ({"passes": ["cse"], "pipeline": "mindspore"}, "passes", "not both"),
        ({"pipeline": "tvm"}, "pipeline", "tvm"),
        ({"target": "ascend9"}, "target", "ascend9"),
        ({"precision": "int4"}, "precision", "int4"),
        ({"shapes": {"y": [1]}}, "shapes", "'y'"),
        ({"shapes": {"x": ["wide"]}}, "shapes.x.0", "whole number"),
        ({"precison": "keep"}, "precison", "not a field"),
    ],
)
def test_a_bad_option_is_refused_at_once(server, options, field, cause):
    body = {"graph_id": server.upload(conv_chain(1)), **options}
    problem = refused(server.api.post("/runs", json=body), 422)
    assert problem["field"] == field
    assert cause in problem["detail"]


def test_a_failed_pass_is_the_last_step(service):
    run = service.run(inconsistent(), passes=["check-consistency"])
    assert (run["status"], run["error"]["node"]) == ("failed", "conv0")
    assert service.get(f"/runs/{run['id']}/steps/{run['error']['step']}")["failed"]


def test_a_run_can_be_renamed_repeated_and_deleted_without_its_graph(service):
    run = service.run(conv_chain(2), passes=PASSES, precision="force-fp16")
    path = f"/runs/{run['id']}"
    assert expect(service.api.patch(path, json={"name": "first"}), 200)["name"] == "first"
    again = service.ended(expect(service.api.post(f"{path}/rerun"), 202)["id"])
    assert service.get(f"/runs/{again['id']}/steps") == service.get(f"{path}/steps")
    assert expect(service.api.post(f"{path}/cancel"), 200)["status"] == "done"
    expect(service.api.delete(path), 204)
    assert run["id"] not in service.stored_ids()
    listed = service.get("/runs", graph_id=run["graph_id"])
    assert (listed["items"], listed["total"]) == ([again], 1)
    assert service.get(f"/runs/{again['id']}/graph", step=0)["name"] == "chain"


def test_a_run_is_readable_while_it_goes_on_and_cancel_ends_it_at_once(service):
    path = f"/runs/{service.start_endless()}"
    workers = service.workers()
    with service.api.stream("GET", f"{path}/events") as stream:
        assert stream.headers["content-type"].startswith("text/event-stream")
        lines = (line for line in stream.iter_lines() if line.startswith("data: "))
        events = (json.loads(line.removeprefix("data: ")) for line in lines)
        live = next(events)
        assert (live["status"], live["progress"]["total"]) == ("running", len(PASSES) + 1)
        assert service.get(f"{path}/steps/{live['steps']}")["index"] == live["steps"]
        assert service.get(f"{path}/graph", step=live["steps"])["nodes"]
        cancelled = expect(service.api.post(f"{path}/cancel"), 200)
        assert cancelled["status"] == "cancelled"
        assert list(events)[-1] == cancelled
    wait_until(lambda: any(map(is_gone, workers)))
    assert service.get(path) == cancelled
    assert len(service.get(f"{path}/counts")["casts"]) == cancelled["steps"] + 1


def test_deleting_a_live_run_stops_it_and_leaves_no_files(service):
    run_id = service.start_endless()
    workers = service.workers()
    expect(service.api.delete(f"/runs/{run_id}"), 204)
    wait_until(lambda: any(map(is_gone, workers)) and run_id not in service.stored_ids())


def test_the_catalogue_lists_what_a_run_may_name(server):
    passes = {each["name"]: each for each in server.get("/passes")}
    assert all(each["description"] for each in passes.values())
    for pipeline in server.get("/pipelines"):
        named = {part.partition("{")[0] for spec in pipeline["passes"] for part in spec.split("+")}
        assert named
        assert named <= passes.keys()
    assert "ascend910" in [target["name"] for target in server.get("/targets")]
    assert server.get("/ops")["Conv"] == {"name": "Conv2D", "family": "convolution", "traits": []}


def test_a_long_run_is_stored_whole_although_forks_write_it(service):
    graph = conv_chain(4000)
    run = service.run(graph, passes=PASSES)
    trace = passlens.run(from_data(graph), passes=PASSES).finish()
    assert (run["status"], run["steps"]) == ("done", len(trace.steps))
    folder = TraceFolder(service.data_dir / "items" / run["id"])
    made = [encode(StepRecord.of(step)) for step in trace.steps]
    assert list(folder.steps.lines(0, len(made))) == made
    needed = pieces_of(len(made), len(trace.declines))
    assert {piece.file_name for piece in needed} <= {path.name for path in folder.path.iterdir()}
