"""A real `passlens serve` on a free loopback port, and a client for it."""

import os
import re
import subprocess
import sys
import time
from pathlib import Path

import httpx2

PATIENCE_SECONDS = 120
PROGRAM = (sys.executable, "-m", "passlens_server")


def wait_until(condition):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (value := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)
    return value


def clean_environment(**settings):
    """Ours without PassLens settings, so that nothing touches a developer's own data."""
    inherited = {key: value for key, value in os.environ.items() if not key.startswith("PASSLENS_")}
    return inherited | {key: str(value) for key, value in settings.items() if value is not None}


class Service:
    """`url` is the page's address, and `api` a client whose paths start after /api/v1."""

    def __init__(self, data_dir, *arguments, port=0, prefix=(), program=PROGRAM, **environment):
        self.data_dir = Path(data_dir)
        self.log_path = self.data_dir.with_name(f"{self.data_dir.name}-{time.monotonic_ns()}.log")
        command = [*prefix, *program, "serve", "--no-browser"]
        command += ["--port", port, "--data-dir", data_dir, *arguments]
        with self.log_path.open("w") as log:
            self.process = subprocess.Popen(
                list(map(str, command)),
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
                env=clean_environment(**environment),
            )
        address = re.search(r"http://\S+:(\d+)", self.process.stdout.readline())
        assert address, self.log_path.read_text()
        self.url, self.port = address[0], int(address[1])
        token = environment.get("PASSLENS_TOKEN")
        self.api = httpx2.Client(
            base_url=f"{self.url}/api/v1",
            headers={"authorization": f"Bearer {token}"} if token else {},
            timeout=PATIENCE_SECONDS,
            trust_env=False,
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    def stop(self):
        self.process.terminate()
        self._reap()

    def get(self, path, **parameters):
        return expect(self.api.get(path, params=parameters), 200)

    def upload(self, graph):
        """Store a path or a graph JSON value, and give its id."""
        if isinstance(graph, Path):
            with graph.open("rb") as file:
                response = self.api.post("/graphs", files={"file": (graph.name, file)})
        else:
            response = self.api.post("/graphs", json=graph)
        return expect(response, 201)["id"]

    def start(self, graph_id, **options):
        return expect(self.api.post("/runs", json={"graph_id": graph_id, **options}), 202)["id"]

    def run_quietly(self, graph_id, pipeline, **options):
        """Make a run, waiting on its events instead of asking again and again."""
        run_id = self.start(graph_id, pipeline=pipeline, **options)
        self.api.get(f"/runs/{run_id}/events")
        run = self.get(f"/runs/{run_id}")
        assert run["status"] == "done", run["error"]
        return run

    def ended(self, run_id):
        """The run, once it is neither queued nor running."""
        wait_until(lambda: self.get(f"/runs/{run_id}")["status"] not in ("queued", "running"))
        return self.get(f"/runs/{run_id}")

    def _reap(self):
        self.process.wait(PATIENCE_SECONDS)
        self.process.stdout.close()
        self.api.close()


def expect(response, status):
    assert response.status_code == status, response.text
    return response.json() if response.content else None
