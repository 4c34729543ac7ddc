"""How fast the page opens a graph, next to Netron, and how fast it then steps, pans and zooms.

Run: python -m benchmarks.viewer [TOOLS_FOLDER] [--only open|respond] [--turns N]

TOOLS_FOLDER holds make_graph.py, which makes the models, and time_viewer.py, which times Netron.
Both viewers run in headless Chromium at 1440 x 900 with no GPU. Exits with 1 if a target is missed.

Opening: every turn has a fresh server, store and browser, and the figure is the median of the
turns. PassLens is timed from the moment the file is chosen on the home page, through the upload,
to two frames after the graph is painted. Netron is timed from its navigation to two frames after
its graph shows, which includes loading its scripts.

Responding: the `ge` pipeline's run is opened half way through insert-conversions, with before and
after side by side. A key press is timed from the event until the step is painted; a frame of pan or
zoom from its start until it is painted. Each ends by reading a pixel back from every canvas, which
makes the browser finish drawing. The wait for the display's next refresh is left out: it is the
same for any graph, and would hide the difference. The figure is the median of 120, taken in turns
between the two models. The step into the next pass is timed too, once, after a pause in
which the page lays that pass out ahead. Without the pause it takes about as long as opening.
"""

import argparse
import json
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import onnx
import psutil
from playwright.sync_api import Page, Playwright, sync_playwright

from tests.server.running import Server

RESNET = Path(onnx.__file__).parent / "backend/test/data/light/light_resnet50.onnx"
PROBES = Path(__file__).with_name("viewer_probes.js")
FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--no-proxy-server"]
PATIENCE_SECONDS = 600

SPEEDUP_TARGET = 5
GROWTH_TARGET = 6
RESPONSE_TARGET = 2


def make_model(tools: Path, folder: Path, nodes: int, *flags: str) -> Path:
    path = folder / f"graph{nodes}{''.join(flags)}.onnx"
    if not path.exists():
        command = [sys.executable, tools / "make_graph.py", str(nodes), path, *flags]
        subprocess.run(command, check=True, capture_output=True)
    return path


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
def fresh_server() -> Iterator[Server]:
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder) / "data") as server:
        yield server


@contextmanager
def fresh_page(playwright: Playwright, url: str) -> Iterator[Page]:
    with playwright.chromium.launch(
        executable_path=shutil.which("chromium"), args=FLAGS
    ) as browser:
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        page.set_default_timeout(1000 * PATIENCE_SECONDS)
        page.add_init_script(path=PROBES)
        page.goto(url)
        yield page


def seconds_to_open(playwright: Playwright, model: Path) -> float:
    with fresh_server() as server, fresh_page(playwright, server.url) as page:
        wait_for_quiet()
        page.evaluate("probes.awaitUpload()")
        page.locator("input[type=file]").first.set_input_files(model)
        page.wait_for_selector("body[data-drawn]")
        return float(page.evaluate("probes.opened")) / 1000


def netron_seconds(tools: Path, model: Path, turns: int) -> float | str:
    """The median, or what went wrong."""
    command = [sys.executable, tools / "time_viewer.py", "netron", model, "--repeat", str(turns)]
    output = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    results = [json.loads(line) for line in output.splitlines()]
    if error := results[-1]["error"]:
        return f"{error} after {results[-1]['wall']:.0f} s"
    return float(statistics.median(result["wall"] for result in results))


def compare_opening(playwright: Playwright, tools: Path, folder: Path, turns: int) -> bool:
    models = {
        "10,000 nodes, no fan-out": make_model(tools, folder, 10_000, "--no-fanout"),
        "10,000 nodes": make_model(tools, folder, 10_000),
        "50,000 nodes": make_model(tools, folder, 50_000),
    }
    print("| Upload to first paint | PassLens | Netron |\n|---|---|---|")
    ours, theirs = [], []
    for title, model in models.items():
        ours.append(statistics.median(seconds_to_open(playwright, model) for _ in range(turns)))
        theirs.append(netron := netron_seconds(tools, model, turns))
        shown = netron if isinstance(netron, str) else f"{netron:.2f} s"
        print(f"| {title} | {ours[-1]:.2f} s | {shown} |", flush=True)
    growth = ours[2] / ours[1]
    print(f"\n50,000 nodes take {growth:.1f} times as long as 10,000 (target: {GROWTH_TARGET}).")
    if isinstance(theirs[0], str):
        print("Netron did not open the model with no fan-out, so there is no ratio.\n")
        return False
    speedup = theirs[0] / ours[0]
    print(f"With no fan-out: {speedup:.1f} times as fast as Netron (target: {SPEEDUP_TARGET}).\n")
    return speedup >= SPEEDUP_TARGET and growth <= GROWTH_TARGET


def finished_run(server: Server, model: Path) -> dict[str, Any]:
    run_id = server.start(server.upload(model), pipeline="ge")
    while (run := server.get(f"/runs/{run_id}"))["status"] in ("queued", "running"):
        time.sleep(1)
    assert run["status"] == "done", run["error"]
    return dict(run)


def insertion_step(run: dict[str, Any], share: float) -> tuple[str, int]:
    """The address and number of the step that far through insert-conversions."""
    entry = next(each for each in run["passes"] if each["name"] == "insert-conversions")
    step = entry["first_step"] + int(share * (entry["steps"] - 1))
    return f"/runs/{run['id']}?step={step}", step


def compare_responses(playwright: Playwright, tools: Path, folder: Path) -> bool:
    probes = {"Key press": "keys", "Frame of pan": "pan", "Frame of zoom": "zoom"}
    probes["Frame of pan, whole graph in view"] = "panWhole"
    models = RESNET, make_model(tools, folder, 50_000)
    with fresh_server() as server:
        runs = [finished_run(server, model) for model in models]
        small, large = (server.url + insertion_step(run, 0.5)[0] for run in runs)
        with fresh_page(playwright, small) as first, fresh_page(playwright, large) as second:
            pages = first, second
            for page in pages:
                page.wait_for_selector("body[data-drawn]")
            wait_for_quiet()
            print("| | ResNet-50 | 50,000 nodes | Ratio |\n|---|---|---|---|")
            ratios = []
            for title, probe in probes.items():
                times: list[list[float]] = [[], []]
                for _ in range(3):
                    for page, taken in zip(pages, times, strict=True):
                        taken += page.evaluate(f"probes.{probe}(20)")
                ratios.append(print_row(title, *map(statistics.median, times)))
            crossings = [
                cross_pass(page, server, run) for page, run in zip(pages, runs, strict=True)
            ]
            print_row("Key press into the next pass, after a pause (no target)", *crossings)
    print(f"\nTarget: a ratio of at most {RESPONSE_TARGET}.")
    return max(ratios) <= RESPONSE_TARGET


def cross_pass(page: Page, server: Server, run: dict[str, Any]) -> float:
    address, step = insertion_step(run, 1)
    page.goto(server.url + address)
    page.wait_for_selector(f'body[data-drawn="{step}"]')
    page.wait_for_timeout(1000)
    wait_for_quiet()
    return float(page.evaluate("probes.press('ArrowRight')"))


def print_row(title: str, small: float, large: float) -> float:
    print(f"| {title} | {small:.1f} ms | {large:.1f} ms | {large / small:.2f} |", flush=True)
    return large / small


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    default = Path(__file__).parents[2] / "shared/tools"
    parser.add_argument("tools", nargs="?", type=Path, default=default)
    parser.add_argument("--only", choices=["open", "respond"])
    parser.add_argument("--turns", type=int, default=3)
    given = parser.parse_args()
    met = []
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        if given.only != "respond":
            met.append(compare_opening(playwright, given.tools, Path(folder), given.turns))
        if given.only != "open":
            met.append(compare_responses(playwright, given.tools, Path(folder)))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
