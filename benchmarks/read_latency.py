"""How quickly the service answers while a long run is going, and what it adds to the work.

Run: python -m benchmarks.read_latency [--nodes N]

One client asks for one thing at a time, over loopback, on SQLite. The library is timed in this
process, on the same file. A run is timed from its request to the end of its events, with no other
reader, since the command has none. The two take turns, and each figure is the best of three.
"""

import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import httpx2

import passlens
from benchmarks.browser import wait_for_quiet
from benchmarks.inputs import option_parser
from benchmarks.limits import HEADER, report
from benchmarks.models import model_file
from benchmarks.service import Service
from passlens.io.reading import collector_paused

PAGE_STEPS = 500
IDLE_SAMPLES = 100
RUN_LIMIT = 1.4
TURNS = 3

Samples = dict[str, list[float]]


def seconds(work: Callable[..., object], *arguments: Any) -> float:
    start = time.perf_counter()
    with collector_paused():
        work(*arguments)
    return time.perf_counter() - start


def open_in_service(api: httpx2.Client, model: Path) -> str:
    graph_id: str = api.post("/graphs", files={"file": model.read_bytes()}).json()["id"]
    api.get(f"/graphs/{graph_id}/snapshot")
    return graph_id


def read_once(api: httpx2.Client, run_id: str, samples: Samples, rng: random.Random) -> bool:
    """Time one request of each kind, and say whether the run is still going."""
    run = api.get(f"/runs/{run_id}").json()
    if run["steps"] > PAGE_STEPS:
        step = rng.randrange(1, run["steps"] - PAGE_STEPS + 1)
        for kind, path in (
            ("The run's summary", ""),
            ("One step", f"/steps/{step}"),
            (f"{PAGE_STEPS} steps", f"/steps?offset={step}&limit={PAGE_STEPS}"),
        ):
            samples.setdefault(kind, []).append(seconds(api.get, f"/runs/{run_id}{path}"))
    return run["status"] in ("queued", "running")


def measure_run(api: httpx2.Client, graph_id: str) -> tuple[Samples, Samples]:
    """The latencies during a run and after it."""
    busy: Samples = {}
    idle: Samples = {}
    rng = random.Random(1)
    run_id = api.post("/runs", json={"graph_id": graph_id, "pipeline": "mindspore"}).json()["id"]
    while read_once(api, run_id, busy, rng):
        time.sleep(0.1)
    if error := api.get(f"/runs/{run_id}").json()["error"]:
        sys.exit(f"the run failed: {error['message']}")
    for _ in range(IDLE_SAMPLES):
        read_once(api, run_id, idle, rng)
    return busy, idle


def run_as_command(model: Path, pipeline: str) -> None:
    command = [sys.executable, "-m", "passlens_server", "run", str(model), "--pipeline", pipeline]
    subprocess.run(command, check=True, capture_output=True)


def best_times(server: Service, graph_id: str, model: Path, pipeline: str) -> tuple[float, float]:
    """The seconds of a run in the service, and as a command."""
    served, commanded = [], []
    for _ in range(TURNS):
        served.append(seconds(server.run_quietly, graph_id, pipeline))
        wait_for_quiet()
        commanded.append(seconds(run_as_command, model, pipeline))
    return min(served), min(commanded)


def spread(samples: list[float]) -> str:
    median, high = statistics.median(samples), statistics.quantiles(samples, n=20)[-1]
    return f"{1000 * median:.1f} | {1000 * high:.1f}"


def main(nodes: int) -> bool:
    with tempfile.TemporaryDirectory() as folder, Service(Path(folder, "data")) as server:
        api = server.api
        api.event_hooks["response"] = [httpx2.Response.raise_for_status]
        small, large = (model_file(Path(folder), size) for size in (nodes // 5, nodes))
        opening = min(seconds(open_in_service, api, small) for _ in range(3))
        loading = min(seconds(passlens.load, small) for _ in range(3))
        graph_id = open_in_service(api, large)
        busy, idle = measure_run(api, graph_id)
        runs = {each: best_times(server, graph_id, large, each) for each in ("ge", "mindspore")}

    if min(map(len, busy.values()), default=0) < 2:
        sys.exit("the run ended too soon to time requests during it: give more --nodes")
    print("| Request, in ms | During the run: median | 95% | After it: median | 95% |")
    print("|---|---:|---:|---:|---:|")
    for kind, samples in busy.items():
        print(f"| {kind} | {spread(samples)} | {spread(idle[kind])} |")
    print(f"\nUpload {nodes // 5:,} nodes and fetch the snapshot: {opening:.2f} s,", end=" ")
    print(f"{opening / loading:.2f} times `passlens.load`.\n\n{HEADER}")
    met = [
        report(
            f"`{name}` on {nodes:,} nodes: the service, against the command", *times, "s", RUN_LIMIT
        )
        for name, times in runs.items()
    ]
    return all(met)


if __name__ == "__main__":
    sys.exit(not main(option_parser(__doc__).parse_args().nodes))
