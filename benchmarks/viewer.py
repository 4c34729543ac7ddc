"""How fast the page opens a graph, next to Netron, and how fast it then steps, pans and zooms.

Run: python -m benchmarks.viewer [--nodes N] [--only open|respond] [--turns N]

Both viewers run in headless Chromium at 1440 x 900 with no GPU. Exits with 1 if a ratio is outside
its limit.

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

import statistics
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from playwright.sync_api import Error, Page, Playwright, sync_playwright

from benchmarks.browser import finished_run, fresh_page, fresh_server, wait_for_quiet
from benchmarks.inputs import option_parser
from benchmarks.models import light_model, model_file
from benchmarks.netron_viewer import netron_server, open_in_netron
from benchmarks.service import Service

NETRON_PATIENCE_SECONDS = 150

MIN_SPEEDUP = 5
MAX_GROWTH = 6
MAX_RESPONSE_RATIO = 2


def seconds_to_open(playwright: Playwright, model: Path) -> float:
    with fresh_server() as server, fresh_page(playwright, server.url) as page:
        wait_for_quiet()
        page.evaluate("probes.awaitUpload()")
        page.locator("input[type=file]").first.set_input_files(model)
        page.wait_for_selector("body[data-drawn]")
        return float(page.evaluate("probes.opened")) / 1000


def netron_seconds(playwright: Playwright, model: Path, turns: int) -> float | str:
    """The median, or what went wrong."""
    times = []
    for _ in range(turns):
        with netron_server(model) as url, fresh_page(playwright) as page:
            page.set_default_timeout(1000 * NETRON_PATIENCE_SECONDS)
            wait_for_quiet()
            start = time.perf_counter()
            try:
                times.append(open_in_netron(page, url))
            except Error as error:
                outcome = "tab crashed" if "crashed" in error.message else "no graph"
                return f"{outcome} after {time.perf_counter() - start:.0f} s"
    return statistics.median(times)


def compare_opening(playwright: Playwright, folder: Path, nodes: int, turns: int) -> bool:
    fewer = nodes // 5
    models = {
        f"{fewer:,} nodes, no shared mask": model_file(folder, fewer, shared_mask=False),
        f"{fewer:,} nodes": model_file(folder, fewer),
        f"{nodes:,} nodes": model_file(folder, nodes),
    }
    print("| Upload to first paint | PassLens | Netron |\n|---|---|---|")
    ours, theirs = [], []
    for title, model in models.items():
        ours.append(statistics.median(seconds_to_open(playwright, model) for _ in range(turns)))
        theirs.append(netron := netron_seconds(playwright, model, turns))
        shown = netron if isinstance(netron, str) else f"{netron:.2f} s"
        print(f"| {title} | {ours[-1]:.2f} s | {shown} |", flush=True)
    growth = ours[2] / ours[1]
    print(f"\n5 times the nodes take {growth:.1f} times as long; the limit is {MAX_GROWTH}.")
    if isinstance(theirs[0], str):
        print("Netron did not open the model with no shared mask, so there is no ratio.\n")
        return False
    speedup = theirs[0] / ours[0]
    print(f"With no shared mask, PassLens is {speedup:.1f} times as fast as Netron.")
    print(f"It must be at least {MIN_SPEEDUP} times as fast.\n")
    return speedup >= MIN_SPEEDUP and growth <= MAX_GROWTH


def insertion_step(run: dict[str, Any], share: float) -> tuple[str, int]:
    """The address and number of the step that far through insert-conversions."""
    entry = next(each for each in run["passes"] if each["name"] == "insert-conversions")
    step = entry["first_step"] + int(share * (entry["steps"] - 1))
    return f"/runs/{run['id']}?step={step}", step


def compare_responses(playwright: Playwright, folder: Path, nodes: int) -> bool:
    probes = {"Key press": "keys", "Frame of pan": "pan", "Frame of zoom": "zoom"}
    probes["Frame of pan, whole graph in view"] = "panWhole"
    models = light_model("resnet50"), model_file(folder, nodes)
    with fresh_server() as server:
        runs = [finished_run(server, model) for model in models]
        small, large = (server.url + insertion_step(run, 0.5)[0] for run in runs)
        with fresh_page(playwright, small) as first, fresh_page(playwright, large) as second:
            pages = first, second
            for page in pages:
                page.wait_for_selector("body[data-drawn]")
            wait_for_quiet()
            print(f"| | ResNet-50 | {nodes:,} nodes | Ratio |\n|---|---|---|---|")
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
            print_row("Key press into the next pass, after a pause (no limit)", *crossings)
    print(f"\nThe limit is a ratio of {MAX_RESPONSE_RATIO}.")
    return max(ratios) <= MAX_RESPONSE_RATIO


def cross_pass(page: Page, server: Service, run: dict[str, Any]) -> float:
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
    parser = option_parser(__doc__)
    parser.add_argument("--only", choices=["open", "respond"])
    parser.add_argument("--turns", type=int, default=3)
    given = parser.parse_args()
    met = []
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        if given.only != "respond":
            met.append(compare_opening(playwright, Path(folder), given.nodes, given.turns))
        if given.only != "open":
            met.append(compare_responses(playwright, Path(folder), given.nodes))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
