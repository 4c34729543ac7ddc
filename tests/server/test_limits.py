import gzip
import json
import socket

import psutil
import pytest

from tests.server.graphs import PASSES, conv_chain
from tests.server.running import Server, expect, refused

# No process of this server may take more than 1.5 GB, whatever it is sent.
MEMORY_CAP = ["sh", "-c", 'ulimit -d 1500000; exec "$@"', "sh"]


@pytest.fixture(scope="module")
def strict(tmp_path_factory):
    limits = {"UPLOAD_BYTES": 1 << 20, "UPLOAD_FILES": 5, "NODES": 2000, "QUEUE": 1}
    limits |= {"REQUEST_BYTES": 300_000, "UNPACKED_BYTES": 1 << 20}
    settings = {f"PASSLENS_MAX_{name}": value for name, value in limits.items()}
    data_dir = tmp_path_factory.mktemp("strict") / "data"
    with Server(data_dir, prefix=MEMORY_CAP, PASSLENS_WORKERS=1, **settings) as server:
        yield server


def names_limit(response, name, status=413):
    return f"PASSLENS_MAX_{name}" in refused(response, status)["detail"]


def nested_subgraphs(depth):
    nodes = []
    for level in range(depth):
        nodes = [{"name": f"if{level}", "op": "If", "subgraphs": [{"nodes": nodes}]}]
    return {"nodes": nodes}


@pytest.mark.parametrize(
    ("limit", "content"),
    [
        ("NODES", json.dumps(conv_chain(2000))),
        ("SUBGRAPH_DEPTH", json.dumps(nested_subgraphs(40))),
        ("NESTING", '{"nodes": ' + "[" * 100_000 + "]" * 100_000 + "}"),
        ("NESTING", 'graph {\n  op {\n    name: "x"\n    type: "Data"\n' + "a {" * 100_000),
        (
            "RANK",
            json.dumps({"nodes": [{"name": "x", "op": "A", "outputs": [{"shape": [1] * 99}]}]}),
        ),
        ("UPLOAD_BYTES", " " * (2 << 20)),
    ],
    ids=lambda value: value if len(value) < 20 else "",
)
def test_a_graph_past_a_limit_is_refused_by_its_name(strict, limit, content):
    before = strict.stored_ids()
    assert names_limit(strict.api.post("/graphs", content=content), limit)
    assert strict.stored_ids() == before


def test_a_dump_past_a_limit_is_refused_by_its_name(strict):
    before = strict.stored_ids()
    assert names_limit(strict.import_files({f"{n}.pir": b"" for n in range(6)}), "UPLOAD_FILES")
    packed = gzip.compress(b" " * (20 << 20))
    assert names_limit(strict.import_files({"dump.gz": packed}), "UNPACKED_BYTES")
    assert names_limit(strict.api.post("/graphs", content=packed), "UNPACKED_BYTES")
    assert strict.stored_ids() == before


def test_a_body_of_undeclared_length_is_cut_off_at_the_limit(strict):
    def body():
        yield from [b" " * 65536] * 32

    assert names_limit(strict.api.post("/graphs", content=body()), "UPLOAD_BYTES")
    assert names_limit(strict.api.post("/runs", content=body()), "REQUEST_BYTES")


def test_too_large_an_upload_is_refused_before_any_of_it_is_sent(server):
    head = f"POST /api/v1/graphs HTTP/1.1\r\nHost: localhost\r\nContent-Length: {5 << 30}\r\n\r\n"
    with socket.create_connection(("127.0.0.1", server.port)) as connection:
        connection.sendall(head.encode())
        assert connection.recv(12) == b"HTTP/1.1 413"


def test_an_upload_goes_to_disk_and_not_to_the_servers_memory(server):
    process = psutil.Process(server.process.pid)
    before, peak = process.memory_info().rss, 0

    def body():
        nonlocal peak
        for _ in range(200):
            yield b"\x01" * (1 << 20)
            peak = max(peak, process.memory_info().rss)

    refused(server.api.post("/graphs", content=body()), 422)
    assert peak - before < 50 << 20


def test_a_full_queue_refuses_runs_but_not_uploads(strict):
    running = strict.start_endless()
    graph_id = strict.upload(conv_chain(1))
    queued = strict.start(graph_id, passes=PASSES)
    assert names_limit(strict.api.post("/runs", json={"graph_id": graph_id}), "QUEUE", 429)
    assert strict.get(f"/runs/{queued}")["status"] == "queued"
    expect(strict.api.post(f"/runs/{running}/cancel"), 200)
    assert strict.ended(queued)["status"] == "done"


def test_a_run_past_the_step_limit_fails_and_keeps_its_steps(tmp_path):
    with Server(tmp_path / "data", PASSLENS_MAX_RUN_STEPS=7) as server:
        run = server.run(conv_chain(5), passes=PASSES)
        assert (run["status"], run["steps"]) == ("failed", 7)
        assert "PASSLENS_MAX_RUN_STEPS" in run["error"]["message"]
        assert server.get(f"/runs/{run['id']}/graph")["nodes"]
