"""A fresh server and a fresh tab of headless Chromium, for the benchmarks that time the page."""

import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import psutil
from playwright.sync_api import Page, Playwright

from benchmarks.service import Service

PROBES = Path(__file__).with_name("viewer_probes.js")
FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--no-proxy-server"]
# Netron would send usage statistics.
FLAGS += ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
PATIENCE_SECONDS = 600


def wait_for_quiet() -> None:
    """Until the server and the browser have finished starting, as they would have for a user."""

    def used() -> float:
        return sum(sum(each.cpu_times()[:2]) for each in psutil.Process().children(recursive=True))

    for _ in range(60):
        try:
            before = used()
            time.sleep(0.5)
            if used() - before < 0.05:
                return
        except psutil.NoSuchProcess:
            continue


@contextmanager
def fresh_server() -> Iterator[Service]:
    with tempfile.TemporaryDirectory() as folder, Service(Path(folder) / "data") as server:
        yield server


@contextmanager
def fresh_page(playwright: Playwright, url: str = "about:blank") -> Iterator[Page]:
    path = os.environ.get("PASSLENS_CHROMIUM") or shutil.which("chromium")
    with playwright.chromium.launch(executable_path=path, args=FLAGS) as browser:
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        page.set_default_timeout(1000 * PATIENCE_SECONDS)
        page.add_init_script(path=PROBES)
        page.goto(url)
        yield page


def finished_run(server: Service, model: Path) -> dict[str, Any]:
    run_id = server.start(server.upload(model), pipeline="ge")
    while (run := server.get(f"/runs/{run_id}"))["status"] in ("queued", "running"):
        time.sleep(1)
    assert run["status"] == "done", run["error"]
    return dict(run)
