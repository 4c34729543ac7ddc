import json
import random
import socket
import subprocess
from shutil import which

import pytest

from tests.server.graphs import PASSES, conv_chain
from tests.server.running import Server, expect, is_gone, refused, wait_until


def begin_upload(server):
    """A connection that has sent half of a file, and the id of the folder that is taking it."""
    before = server.stored_ids()
    connection = socket.create_connection(("127.0.0.1", server.port))
    head = "POST /api/v1/graphs HTTP/1.1\r\nHost: localhost\r\nContent-Length: 200000\r\n\r\n"
    connection.sendall(head.encode() + b" " * 100_000)
    return connection, wait_until(lambda: server.stored_ids() - before).pop()


def test_after_a_sigkill_all_that_was_acknowledged_is_whole(new_database, tmp_path):
    settings = {"PASSLENS_DATABASE_URL": new_database(), "PASSLENS_WORKERS": 1}
    with Server(tmp_path / "data", **settings) as server:
        done = server.run(conv_chain(3), passes=PASSES)
        steps = server.get(f"/runs/{done['id']}/steps")
        live = server.get(f"/runs/{server.start_endless()}")
        queued = server.start(done["graph_id"], passes=PASSES)
        connection, half_written = begin_upload(server)
        workers = server.workers()
        server.kill()
        connection.close()
        wait_until(lambda: all(map(is_gone, workers)))

    with Server(tmp_path / "data", **settings) as server:
        interrupted = server.get(f"/runs/{live['id']}")
        assert interrupted["status"] == "interrupted"
        assert interrupted["steps"] >= live["steps"]
        assert server.get(f"/runs/{live['id']}/graph")["nodes"]
        assert server.get(f"/runs/{done['id']}") == done
        assert server.get(f"/runs/{done['id']}/steps") == steps
        assert server.get("/graphs")["total"] == 2
        assert half_written not in server.stored_ids()
        assert server.ended(queued)["status"] == "done"
        again = expect(server.api.post(f"/runs/{live['id']}/rerun"), 202)["id"]
        wait_until(lambda: server.get(f"/runs/{again}")["steps"])
        assert server.get(f"/runs/{again}/steps/1") == server.get(f"/runs/{live['id']}/steps/1")
        workers = server.workers()
    assert all(map(is_gone, workers))
    assert [entry for entry in server.logged() if entry["level"] == "error"] == []


def test_an_upload_that_its_client_gives_up_leaves_nothing(server):
    connection, half_written = begin_upload(server)
    connection.close()
    wait_until(lambda: half_written not in server.stored_ids())


def test_a_killed_worker_fails_only_its_own_run(server):
    victim = server.start_endless()
    workers = server.workers()
    bystander = server.start_endless()
    entry = next(e for e in server.logged() if e.get("run") == victim and "pid" in e)
    next(worker for worker in workers if worker.pid == entry["pid"]).kill()
    failed = server.ended(victim)
    assert failed["status"] == "failed"
    assert "the worker process died" in failed["error"]["message"]
    assert server.get(f"/runs/{victim}/steps")["total"] == failed["steps"] > 0
    assert server.run(conv_chain(1), passes=PASSES)["status"] == "done"
    assert server.get(f"/runs/{bystander}")["status"] == "running"
    expect(server.api.post(f"/runs/{bystander}/cancel"), 200)


def on_small_disk(folder):
    """A command prefix under which `folder` is a disk of 5 MB that only that command sees."""
    script = 'mount -t tmpfs -o size=5m none "$0" && exec "$@"'
    prefix = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, str(folder)]
    if not which("unshare") or subprocess.run([*prefix, "true"], capture_output=True).returncode:
        pytest.skip("needs Linux's user namespaces, to make a small disk")
    return prefix


def padded(size):
    """A graph whose file and snapshot each take about `size` bytes."""
    graph = conv_chain(1)
    graph["nodes"][0]["attrs"] = {"padding": random.Random(size).randbytes(size // 2).hex()}
    return json.dumps(graph)


def test_a_full_disk_gives_a_clear_error_and_loses_nothing(tmp_path):
    (tmp_path / "data").mkdir()
    with Server(tmp_path / "data", prefix=on_small_disk(tmp_path / "data")) as server:
        done = server.run(conv_chain(3), passes=PASSES)
        steps = server.get(f"/runs/{done['id']}/steps")
        too_big = server.api.post("/graphs", content=padded(6 << 20))
        assert "disk is full" in refused(too_big, 507)["detail"]

        large = expect(server.api.post("/graphs", content=padded(1 << 20)), 201)["id"]
        failed = server.ended(server.start(large, passes=PASSES))
        assert failed["status"] == "failed"
        assert "disk is full" in failed["error"]["message"]
        assert server.get(f"/runs/{failed['id']}/graph")["nodes"]
        while (response := server.api.post("/graphs", json=conv_chain(1))).status_code == 201:
            assert server.get(f"/graphs/{response.json()['id']}/content")["nodes"]
        refused(response, 507)

        assert server.get(f"/runs/{done['id']}/steps") == steps
        expect(server.api.delete(f"/graphs/{large}"), 204)
        assert server.run(conv_chain(3), passes=PASSES)["status"] == "done"


@pytest.mark.slow
def test_deleting_works_however_much_was_tried_on_a_full_disk(tmp_path):
    (tmp_path / "data").mkdir()
    with Server(tmp_path / "data", prefix=on_small_disk(tmp_path / "data")) as server:
        graph = expect(server.api.post("/graphs", content=padded(1 << 19)), 201)["id"]
        replies = []
        for _ in range(40):
            replies.append(server.api.post("/runs", json={"graph_id": graph, "passes": PASSES}))
            server.api.patch(f"/graphs/{graph}", json={"name": str(len(replies)) * 200})
        assert {reply.status_code for reply in replies} <= {202, 507}
        accepted = [reply.json()["id"] for reply in replies if reply.status_code == 202]
        for run_id in reversed(accepted):
            expect(server.api.delete(f"/runs/{run_id}"), 204)
        expect(server.api.delete(f"/graphs/{graph}"), 204)
        assert server.run(conv_chain(3), passes=PASSES)["status"] == "done"


@pytest.mark.parametrize("kept", [0, 0.5], ids=["emptied", "cut"])
def test_a_run_with_damaged_files_says_so_and_can_be_deleted(server, kept):
    run = server.run(conv_chain(3), passes=PASSES)
    for path in (server.data_dir / "items" / run["id"]).iterdir():
        path.write_bytes(path.read_bytes()[: int(path.stat().st_size * kept)])
    routes = ["steps", "steps/1", "graph", "text", "snapshot", "snapshot?step=1", "counts", "rules"]
    for route in [*routes, "conversions"]:
        assert "damaged" in refused(server.api.get(f"/runs/{run['id']}/{route}"), 410)["detail"]
    refused(server.api.get(f"/graphs/{run['graph_id']}/content"), 410)
    expect(server.api.delete(f"/graphs/{run['graph_id']}"), 204)
