import subprocess
from concurrent.futures import ThreadPoolExecutor
from shutil import which

import yaml

from tests.server.graphs import PASSES, conv_chain
from tests.server.running import Server, clean_environment, expect, needs, refused
from tests.shared_files import ROOT


def visit(uploading, stepping, number):
    """One client's whole session. Every helper asserts the status of its reply."""
    graph_id = uploading.upload(conv_chain(1 + number % 4, f"client {number}"))
    run = stepping.ended(uploading.start(graph_id, passes=PASSES))
    path = f"/runs/{run['id']}"
    assert (run["status"], run["name"]) == ("done", f"client {number}")
    assert len(stepping.get(f"{path}/steps")["items"]) == run["steps"] > 0
    assert stepping.get(f"{path}/graph", step=2)["name"] == f"client {number}"
    expect(stepping.api.delete(path), 204)
    expect(uploading.api.delete(f"/graphs/{graph_id}"), 204)
    return {graph_id, run["id"]}


def test_twenty_clients_use_two_servers_on_one_database_at_once(service, database_url):
    with Server(service.data_dir, PASSLENS_DATABASE_URL=database_url) as other:
        pairs = [(service, other), (other, service)]
        with ThreadPoolExecutor(20) as pool:
            made = list(pool.map(lambda number: visit(*pairs[number % 2], number), range(20)))
        assert not set().union(*made) & service.stored_ids()

        run_id = other.start_endless()
        expect(service.api.post(f"/runs/{run_id}/cancel"), 200)
        assert other.get(f"/runs/{run_id}")["status"] == "cancelled"
        expect(service.api.delete(f"/runs/{run_id}"), 204)
        refused(other.api.get(f"/runs/{run_id}/steps"), 404)
    assert [entry for entry in other.logged() if entry["level"] == "error"] == []
    assert {"method": "POST", "status": 201}.items() <= next(
        entry for entry in other.logged() if entry.get("path") == "/api/v1/graphs"
    ).items()


def compose_config(**environment):
    has_plugin = which("docker") and not subprocess.call(
        ["docker", "compose", "version"], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    compose = ["docker", "compose"] if has_plugin else [needs(which("docker-compose"), "Compose")]
    environment = clean_environment(**environment)
    return subprocess.run([*compose, "config"], cwd=ROOT, env=environment, capture_output=True)


def test_compose_accepts_its_file_and_insists_on_a_token():
    result = compose_config(PASSLENS_TOKEN="a-token", POSTGRES_PASSWORD="a/password")
    assert result.returncode == 0, result.stderr
    config = yaml.safe_load(result.stdout)
    assert config["services"]["passlens"]["environment"]["PASSLENS_TOKEN"] == "a-token"
    assert config["volumes"].keys() == {"data", "database"}
    assert b"PASSLENS_TOKEN" in compose_config(POSTGRES_PASSWORD="a/password").stderr
