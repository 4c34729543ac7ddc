import codecs
import json

import jsonschema_rs
import pytest

import passlens
from passlens.io.native.graph_json import from_data, to_json
from tests.server.graphs import PASSES, conv_chain, dangling
from tests.server.running import expect, refused
from tests.shared_files import light_model


def test_a_graph_is_summarised_and_given_back_in_each_form(service):
    document = conv_chain(2, "pair")
    added = expect(service.api.post("/graphs", json=document), 201)
    assert (added["name"], added["nodes"], added["warnings"]) == ("pair", 5, [])
    assert added["inputs"] == [{"name": "x", "dtype": "float32", "shape": [1, 4, 8, 8]}]
    path, graph = f"/graphs/{added['id']}", from_data(document)
    assert service.get(path) == added
    assert service.get(f"{path}/content") == json.loads(to_json(graph))
    assert service.api.get(f"{path}/text").text == passlens.to_text(graph)
    for encoding in ("gzip", "identity"):
        snapshot = service.api.get(f"{path}/snapshot", headers={"accept-encoding": encoding})
        assert snapshot.headers.get("content-encoding", "identity") == encoding
        assert [node["name"] for node in snapshot.json()["nodes"]] == [n.name for n in graph]


def test_a_file_is_named_as_it_was_sent(service):
    model = light_model("squeezenet").read_bytes()
    files = {"other": ("x", b"ignored"), "file": ("models/模型.onnx", model)}
    added = expect(service.api.post("/graphs", files=files), 201)
    assert (added["name"], added["dialect"]) == ("模型.onnx", "onnx")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_body_saved_on_windows_reads_like_a_clean_one(server, encoding):
    text = json.dumps(conv_chain(1), indent=1).replace("\n", "\r\n")
    saved = expect(server.api.post("/graphs", content=codecs.encode(text, encoding)), 201)
    clean = server.upload(conv_chain(1))
    assert server.get(f"/graphs/{saved['id']}/content") == server.get(f"/graphs/{clean}/content")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"\x89PNG\r\n\x1a\n" + bytes(64), "not a graph file"),
        (json.dumps(conv_chain(1)).encode()[:90], "cut short"),
        (light_model("squeezenet").read_bytes()[:5000], "cut short"),
        (json.dumps(dangling()).encode(), "nowhere"),
        (b'{"passlens": 2, "nodes": []}', "newer PassLens"),
    ],
    ids=["empty", "foreign", "cut-json", "cut-onnx", "dangling", "newer"],
)
def test_a_bad_file_is_refused_by_name_and_leaves_nothing(server, content, cause):
    before = server.stored_ids()
    problem = refused(server.api.post("/graphs", files={"file": ("bad.bin", content)}), 422)
    assert problem["file"] == "bad.bin"
    assert cause in problem["detail"]
    assert server.stored_ids() <= before


def test_a_problem_has_the_line_or_node_as_a_member(server):
    assert refused(server.api.post("/graphs", json=dangling()), 422)["node"] == "relu"
    text = b"x = Data() -> <f32[1]>\ny = Relu(x\n"
    assert refused(server.api.post("/graphs", content=text), 422)["line"] == 2


def test_a_form_must_be_whole_and_hold_one_file(server):
    assert refused(server.api.post("/graphs", files={"model": b"x"}), 422)["field"] == "file"
    two = [("file", ("a", b"{}")), ("file", ("b", b"{}"))]
    assert "/runs/import" in refused(server.api.post("/graphs", files=two), 422)["detail"]
    cut = b'--b\r\nContent-Disposition: form-data; name="file"\r\n\r\n{"nodes": []}'
    headers = {"content-type": "multipart/form-data; boundary=b"}
    assert (
        "early" in refused(server.api.post("/graphs", content=cut, headers=headers), 400)["detail"]
    )
    refused(server.api.post("/graphs", content=b"junk", headers=headers), 400)


def test_the_list_is_paged_with_the_newest_first(service):
    ids = [service.upload(conv_chain(1)) for _ in range(3)]
    page = service.get("/graphs", offset=1, limit=2)
    assert [graph["id"] for graph in page["items"]] == [ids[1], ids[0]]
    assert (page["offset"], page["limit"]) == (1, 2)
    assert page["total"] == len(service.get("/graphs", limit=10_000)["items"])
    assert refused(service.api.get("/graphs?limit=0"), 422)["field"] == "limit"


def test_any_name_stays_text(service):
    path = f"/graphs/{service.upload(conv_chain(1))}"
    name = "</script>'; DROP TABLE graphs; --\r\n图"
    expect(service.api.patch(path, json={"name": name + "\0"}), 200)
    assert service.get(path)["name"] == name + "\ufffd"
    refused(service.api.get("/graphs/%00"), 404)


def test_deleting_a_graph_takes_its_runs_and_frees_the_disk(service):
    run = service.run(conv_chain(2), passes=PASSES)
    path = f"/graphs/{run['graph_id']}"
    assert {run["id"], run["graph_id"]} <= service.stored_ids()
    expect(service.api.delete(path), 204)
    assert not {run["id"], run["graph_id"]} & service.stored_ids()
    for response in map(service.api.get, (path, f"{path}/content", f"/runs/{run['id']}")):
        refused(response, 404)
    refused(service.api.delete(path), 404)


def test_the_published_schema_describes_what_goes_in_and_what_comes_out(server):
    schema = jsonschema_rs.validator_for(server.get("/graph-schema"))
    run = server.run(conv_chain(2), passes=PASSES)
    schema.validate(conv_chain(2))
    schema.validate(server.get(f"/runs/{run['id']}/graph"))
    assert not schema.is_valid({"nodes": [{"name": "no op"}]})
