import re

import httpx2
import numpy as np
import onnx
import pytest

from tests.server.graphs import conv_chain
from tests.server.running import Server, expect, refused

TOKEN = "correct horse"


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("guarded") / "data", PASSLENS_TOKEN=TOKEN) as server:
        yield server


@pytest.fixture
def visitor(guarded):
    with httpx2.Client(base_url=guarded.url, trust_env=False) as client:
        yield client


@pytest.mark.parametrize(
    "headers",
    [
        {"host": "other.example"},
        {"host": "localhost.other.example"},
        {"host": "other.example@localhost"},
        {"origin": "http://other.example"},
        {"origin": "http://localhost:1"},
        {"origin": "null"},
    ],
    ids=str,
)
def test_a_foreign_host_or_origin_is_refused(server, headers):
    refused(server.api.get(server.url, headers=headers), 403)
    refused(server.api.post("/graphs", json=conv_chain(1), headers=headers), 403)


@pytest.mark.parametrize("host", ["localhost:9", "LOCALHOST", "127.0.0.1:9", "[::1]:9"])
def test_this_machine_is_let_in_through_any_forwarded_port(server, host):
    expect(server.api.get("/graphs", headers={"host": host, "origin": f"http://{host}"}), 200)


def test_every_route_but_health_needs_the_token(guarded, visitor):
    paths = expect(guarded.api.get(f"{guarded.url}/openapi.json"), 200)["paths"]
    expect(visitor.get("/api/v1/health"), 200)
    del paths["/api/v1/health"]
    for path, methods in paths.items():
        for method in methods:
            refused(visitor.request(method, re.sub("{.*?}", "1", path)), 401)
    for path in ("/", "/docs", "/openapi.json", "/assets/index.js"):
        assert visitor.get(path).status_code == 401
    refused(visitor.get("/api/v1/runs", headers={"authorization": "Bearer correct"}), 401)
    expect(guarded.api.get("/runs", headers={"host": "passlens.team.example"}), 200)


def test_signing_in_sets_a_cookie_and_returns_to_the_link(guarded, visitor):
    link = "/runs/abc?step=3&node=a%2Fb"
    assert 'name="token"' in visitor.get(link).text
    wrong = visitor.post(link, data={"token": "错"})
    assert (wrong.status_code, dict(visitor.cookies)) == (401, {})
    right = visitor.post(link, data={"token": TOKEN})
    assert (right.status_code, right.headers["location"]) == (303, link)
    assert "HttpOnly" in right.headers["set-cookie"]
    assert "horse" not in right.headers["set-cookie"] + guarded.log_path.read_text()
    expect(visitor.get("/api/v1/runs"), 200)
    refused(visitor.post("/api/v1/graphs", headers={"origin": "http://other.example"}), 403)


def test_signing_in_never_leads_to_another_host(guarded, visitor):
    response = visitor.post(f"{guarded.url}//other.example/", data={"token": TOKEN})
    assert response.headers["location"] == "/other.example/"


@pytest.mark.parametrize("path", ["/", "/runs/1", "/docs", "/api/v1/health", "/api/v1/none"])
def test_every_reply_has_the_strict_content_policy(server, path):
    headers = server.api.get(server.url + path).headers
    assert "default-src 'self'; script-src 'self';" in headers["content-security-policy"]
    assert "unsafe" not in headers["content-security-policy"]
    assert headers["x-content-type-options"] == "nosniff"


def test_no_path_in_a_request_is_read(server, tmp_path):
    target = tmp_path / "chip.json"
    target.write_text("{}")
    body = {"graph_id": server.upload(conv_chain(1)), "target": str(target)}
    assert "unknown target" in refused(server.api.post("/runs", json=body), 422)["detail"]
    for path in ("/%2e%2e/config.py", "/assets/..%2f..%2fconfig.py", "/%00", "/" + "a" * 5000):
        refused(server.api.get(server.url + path), 404)


def test_an_upload_cannot_name_a_file_of_weights(server, tmp_path):
    secret = np.float32([1234.5])
    (tmp_path / "secret").write_bytes(secret.tobytes())
    for location in (str(tmp_path / "secret"), "0"):
        weight = onnx.numpy_helper.from_array(secret, "w")
        onnx.external_data_helper.set_external_data(weight, location, length=4)
        weight.ClearField("raw_data")
        output = onnx.helper.make_tensor_value_info("y", onnx.TensorProto.FLOAT, [1])
        relu = onnx.helper.make_node("Relu", ["w"], ["y"])
        graph = onnx.helper.make_graph([relu], "g", [], [output], [weight])
        (tmp_path / "model.onnx").write_bytes(onnx.helper.make_model(graph).SerializeToString())
        graph_id = server.upload(tmp_path / "model.onnx")
        assert server.get(f"/graphs/{graph_id}")["warnings"]
        assert not any(
            "value" in node for node in server.get(f"/graphs/{graph_id}/content")["nodes"]
        )


def test_a_second_tab_signs_in_too_and_signing_out_ends_both(guarded, visitor):
    link, session = f"{guarded.url}/runs/1?step=2", f"{guarded.url}/api/v1/session"
    for _ in range(2):
        response = visitor.post(link, data={"token": TOKEN})
        assert (response.status_code, response.headers["location"]) == (303, "/runs/1?step=2")
    assert visitor.get(session).json() == {"can_sign_out": True}
    assert visitor.delete(session).status_code == 204
    assert visitor.get(session).status_code == 401
    assert 'name="token"' in visitor.get(link).text
