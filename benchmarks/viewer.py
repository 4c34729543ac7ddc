"""How fast the page opens a graph, next to Netron, and how fast it then steps, pans and zooms.

Run: python -m benchmarks.viewer [--nodes N] [--only open|respond] [--turns N]

Both viewers run in headless Chromium at 1440 x 900 with no GPU. Exits with 1 if a ratio is outside
its limit.

Opening: every turn has a fresh server, store and browser, and the figure is the median of the
turns; the largest model, of 10 times --nodes, has one turn. PassLens is timed from the moment the
file is chosen on the home page, through the upload, to two frames after the graph is painted.
Netron is timed from its navigation to two frames after its graph shows, which includes loading its
scripts. It gets only the smallest models, and no further turn once it has failed. The tab's memory
is the peak resident size of its process, which includes its workers, as Linux reports it once the
page is idle.

Responding: the `ge` pipeline's run is opened half way through insert-conversions, with before and
after side by side. A key press is timed from the event until the step is painted; a frame of pan or
zoom from its start until it is painted. Each ends by reading a pixel back from every canvas, which
makes the browser finish drawing. The wait for the display's next refresh is left out: it is the
same for any graph, and would hide the difference. The figure is the median of 120, taken in turns
between the two models. The step into the next pass is timed too, once, after a pause in
which the page lays that pass out ahead. Without the pause it takes about as long as opening.
"""

import re
import statistics
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple

import psutil
from playwright.sync_api import Error, Page, Playwright, sync_playwright

from benchmarks.browser import finished_run, fresh_page, fresh_server, wait_for_quiet
from benchmarks.inputs import option_parser
from benchmarks.limits import HEADER, report
from benchmarks.models import light_model, model_file
from benchmarks.netron_viewer import netron_server, open_in_netron
from benchmarks.service import Service

NETRON_PATIENCE_SECONDS = 150

MIN_SPEEDUP = 15
MAX_GROWTH_FOR_5 = 6
MAX_GROWTH_FOR_10 = 12
MAX_TAB_MB = 2000
MAX_RESPONSE_RATIO = 2


class Opening(NamedTuple):
    seconds: float
    tab_mb: float


def open_once(playwright: Playwright, model: Path) -> Opening:
    with fresh_server() as server, fresh_page(playwright, server.url) as page:
        wait_for_quiet()
        page.evaluate("probes.awaitUpload()")
        page.locator("input[type=file]").first.set_input_files(model)
        page.wait_for_selector("body[data-drawn]")
        seconds = float(page.evaluate("probes.opened")) / 1000
        wait_for_quiet()
        return Opening(seconds, peak_tab_mb())


def peak_tab_mb() -> float:
    children = psutil.Process().children(recursive=True)
    tabs = [each for each in children if "--type=renderer" in " ".join(each.cmdline())]
    statuses = "".join(Path(f"/proc/{each.pid}/status").read_text() for each in tabs)
    return max(map(int, re.findall(r"VmHWM:\s*(\d+) kB", statuses))) * 1024 / 1e6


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
    def row(size: int, *, shared_mask: bool = True) -> tuple[Opening, float | str]:
        model = model_file(folder, size, shared_mask=shared_mask)
        each = [open_once(playwright, model) for _ in range(1 if size > nodes else turns)]
        ours = Opening(*map(statistics.median, zip(*each, strict=True)))
        theirs = netron_seconds(playwright, model, turns) if size < nodes else "not tried"
        title = f"{size:,} nodes{'' if shared_mask else ', no shared mask'}"
        shown = theirs if isinstance(theirs, str) else f"{theirs:.2f} s"
        print(f"| {title} | {ours.seconds:.2f} s | {ours.tab_mb:,.0f} MB | {shown} |", flush=True)
        return ours, theirs

    print("| Upload to first paint | PassLens | Its tab | Netron |\n|---|--:|--:|--:|")
    fewer, more = nodes // 5, nodes * 10
    plain, netron = row(fewer, shared_mask=False)
    small, medium, large = (row(size)[0] for size in (fewer, nodes, more))
    print(f"\n{HEADER}")
    title = f"Netron against PassLens, {fewer:,} nodes, no shared mask"
    if isinstance(netron, str):
        print(f"| {title} | {netron} | none | at least {MIN_SPEEDUP}: **missed** |")
    met = [
        not isinstance(netron, str)
        and report(title, netron, plain.seconds, "s", MIN_SPEEDUP, at_least=True),
        report(
            f"{nodes:,} against {fewer:,} nodes",
            medium.seconds,
            small.seconds,
            "s",
            MAX_GROWTH_FOR_5,
        ),
        report(
            f"{more:,} against {nodes:,} nodes",
            large.seconds,
            medium.seconds,
            "s",
            MAX_GROWTH_FOR_10,
        ),
        report(f"The tab at {more:,} nodes, against 2 GB", large.tab_mb, MAX_TAB_MB, "MB", 1),
    ]
    print()
    return all(met)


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
            print(f"Responding, {nodes:,} nodes against ResNet-50:\n\n{HEADER}")
            met = []
            for title, probe in probes.items():
                times: list[list[float]] = [[], []]
                for _ in range(3):
                    for page, taken in zip(pages, times, strict=True):
                        taken += page.evaluate(f"probes.{probe}(20)")
                quick, slow = map(statistics.median, times)
                met.append(report(title, slow, quick, "ms", MAX_RESPONSE_RATIO))
            quick, slow = (
                cross_pass(page, server, run) for page, run in zip(pages, runs, strict=True)
            )
            figures = f"{slow:.1f} / {quick:.1f} ms | {slow / quick:.2f}"
            print(f"| Key press into the next pass, after a pause | {figures} | none |")
    return all(met)


def cross_pass(page: Page, server: Service, run: dict[str, Any]) -> float:
    address, step = insertion_step(run, 1)
    page.goto(server.url + address)
    page.wait_for_selector(f'body[data-drawn="{step}"]')
    page.wait_for_timeout(1000)
    wait_for_quiet()
    return float(page.evaluate("probes.press('ArrowRight')"))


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
