"""Names, lineages and examples stay in order as work piles up."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import pytest

from tests.server.graphs import DUMP, PASSES, conv_chain
from tests.server.running import expect, refused


def renamed(service, path, name):
    return expect(service.api.patch(path, json={"name": name}), 200)


def what_if(service, run):
    reply = service.api.post(f"/runs/{run['id']}/what-if", json={"target": "ascend310"})
    return expect(reply, 202)


def name_of(service, run):
    return service.get(f"/runs/{run['id']}")["name"]


def test_runs_follow_their_graphs_name_unless_the_user_named_them(service):
    run = service.run(conv_chain(1, "net"), passes=PASSES)
    changed = what_if(service, run)
    own = {"id": service.start(run["graph_id"], passes=PASSES, name="net, my best")}
    fixed = {"id": service.start(run["graph_id"], passes=PASSES, name="net, fixed")}
    other = service.run(conv_chain(1, "net"), passes=PASSES)
    renamed(service, f"/graphs/{run['graph_id']}", "100% new")
    assert [name_of(service, each) for each in (run, changed, own, fixed, other)] == [
        "100% new",
        changed["name"].replace("net", "100% new", 1),
        "net, my best",
        "100% new, fixed",
        "net",
    ]


def test_a_dump_is_renamed_and_listed_as_a_whole(service):
    first = service.ended(expect(service.import_files(DUMP), 202)["id"])
    second = service.ended(first["lineages"][1]["id"])
    changed = what_if(service, first)
    renamed(service, f"/runs/{second['id']}", "Monday")
    assert name_of(service, first) == name_of(service, second) == "Monday"
    assert name_of(service, changed).startswith("Monday (")
    assert service.get(f"/graphs/{changed['graph_id']}")["name"] == "Monday (step 1)"

    listed = {run["id"] for run in service.get("/runs", all_lineages=False)["items"]}
    assert {first["id"], changed["id"]} <= listed and second["id"] not in listed
    again = expect(service.api.post(f"/runs/{second['id']}/rerun"), 202)
    assert again["lineage"] == second["lineage"]
    assert again["lineages"][0]["name"] == first["lineage"]


def test_cancelling_one_lineage_cancels_all(server):
    busy = [server.start_endless()]
    # More than there are workers, so that the dump stays queued.
    busy += [expect(server.api.post(f"/runs/{busy[0]}/rerun"), 202)["id"] for _ in range(8)]
    try:
        dump = expect(server.import_files(DUMP), 202)
        cancelled = expect(server.api.post(f"/runs/{dump['id']}/cancel"), 200)
        assert [each["status"] for each in cancelled["lineages"]] == ["cancelled"] * 2
    finally:
        for run_id in reversed(busy):
            server.api.delete(f"/runs/{run_id}")


@pytest.mark.parametrize("name", ["concat", "dump"])
def test_an_example_is_stored_once_until_it_is_deleted(service, name):
    def opened(_=None):
        return expect(service.api.post(f"/examples/{name}"), 202)

    with ThreadPoolExecutor() as pool:
        first, second = pool.map(opened, range(2))
    assert first["id"] == second["id"] == opened()["id"]
    expect(service.api.delete(f"/runs/{first['id']}"), 204)
    again = service.ended(opened()["id"])
    assert (again["status"], again["graph_id"]) == ("done", first["graph_id"])


@pytest.mark.parametrize(
    ("body", "detail"),
    [
        ({}, "graph_id is missing"),
        ({"graph_id": 3}, "graph_id must be text"),
        ({"graph_id": "g", "name": ""}, "name must not be empty"),
        ({"graph_id": "g", "name": "n" * 501}, "name must have at most 500 characters"),
        ({"graph_id": "g", "pin": {}}, "pin is not a field of this request"),
        ({"graph_id": "g", "shapes": {"x": [1.5]}}, "shapes.x.0 must be a whole number"),
        ([], "body must be an object"),
    ],
)
def test_a_request_that_does_not_fit_is_refused_in_plain_words(server, body, detail):
    assert refused(server.api.post("/runs", json=body), 422)["detail"] == detail


def test_an_edit_says_which_weight_it_can_no_longer_read(server, tmp_path):
    model = onnx.parser.parse_model("""<ir_version: 8, opset_import: ["": 13]>
        net (float[40] x) => (float[50] y) { y = MatMul(x, w) }""")
    weight = np.arange(2000, dtype="f").reshape(40, 50)
    model.graph.initializer.append(onnx.numpy_helper.from_array(weight, "w"))
    onnx.save(model, tmp_path / "net.onnx")
    graph_id = server.upload(tmp_path / "net.onnx")
    text = server.api.get(f"/graphs/{graph_id}/text").text

    def edited(graph_id, text):
        return expect(server.api.post(f"/graphs/{graph_id}/edits", content=text), 201)

    first = edited(graph_id, text)
    assert (first["name"], first["warnings"]) == ("net.onnx (edited)", [])
    expect(server.api.delete(f"/graphs/{graph_id}"), 204)
    second = edited(first["id"], text.replace("[40,50]", "[40,60]"))
    assert second["name"] == first["name"]
    assert [(each["code"], each["node"]) for each in second["warnings"]] == [
        ("weight-not-kept", "w")
    ]
