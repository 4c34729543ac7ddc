"""A real `passlens serve` for tests, and checks on its replies."""

import json
from pathlib import Path

import psutil

from benchmarks.service import (
    PATIENCE_SECONDS,
    PROGRAM,
    Service,
    clean_environment,
    expect,
    wait_until,
)
from tests.server.graphs import PASSES, conv_chain
from tests.shared_files import needs

__all__ = [
    "PATIENCE_SECONDS",
    "PROGRAM",
    "Server",
    "clean_environment",
    "expect",
    "is_gone",
    "needs",
    "refused",
    "wait_until",
]

_WAITING = Path(__file__).with_name("waiting.py")


class Server(Service):
    """A `Service` that has the pass `wait`, and what tests need to disturb and inspect it."""

    def __init__(self, data_dir, *arguments, **options):
        super().__init__(data_dir, "--plugin", _WAITING, *arguments, **options)

    def kill(self):
        self.process.kill()
        self._reap()

    def workers(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def logged(self):
        return [json.loads(line) for line in self.log_path.read_text().splitlines()]

    def import_files(self, files, **parameters):
        """The reply to posting a dump, given as contents by name."""
        parts = [("file", part) for part in files.items()]
        return self.api.post("/runs/import", files=parts, params=parameters)

    def run(self, graph, **options):
        return self.ended(self.start(self.upload(graph), **options))

    def start_endless(self):
        """A run that has made steps and will never end, so that no test races it."""
        run_id = self.start(self.upload(conv_chain(3)), passes=[*PASSES, "wait"])
        wait_until(lambda: len(self.get(f"/runs/{run_id}")["passes"]) > len(PASSES))
        return run_id

    def stored_ids(self):
        return {path.name for path in (self.data_dir / "items").iterdir()}


def refused(response, status):
    """The problem document of a refusal."""
    problem = expect(response, status)
    assert response.headers["content-type"] == "application/problem+json"
    assert problem["status"] == status
    return problem


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
