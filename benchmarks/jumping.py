"""How long a jump to another pass takes in a large graph, next to ResNet-50.

Run: python -m benchmarks.jumping [--nodes N]

The page opens a `ge` run at step 0, in headless Chromium. Each jump goes to a pass that it has not
loaded or laid out, and is timed from the click on the pass until its first step is painted. Only
passes with steps in both runs count. The page is opened anew for each, and the figure is the
median. The large graph shows the surroundings of the step first; the last line says when the rest
follows.
"""

import re
import statistics
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from playwright.sync_api import Page, sync_playwright

from benchmarks.browser import finished_run, fresh_page, fresh_server, wait_for_quiet
from benchmarks.inputs import option_parser
from benchmarks.limits import HEADER, report
from benchmarks.models import light_model, model_file

LIMIT = 6


def passes_with_steps(run: dict[str, Any]) -> list[str]:
    """Without the first, which the page lays out ahead."""
    return list(dict.fromkeys(each["name"] for each in run["passes"] if each["steps"]))[1:]


def jump(page: Page, address: str, name: str) -> tuple[float, float]:
    """Return the milliseconds until the step is painted, and until the whole graph is."""
    page.goto(address)
    page.wait_for_selector("body[data-drawn]")
    page.wait_for_timeout(500)
    wait_for_quiet()
    row = page.get_by_title(re.compile(rf"^{name}: \d")).first
    page.get_by_label("Passes", exact=True).hover()
    while not row.count():
        page.mouse.wheel(0, 200)
        page.wait_for_timeout(50)
    start = time.perf_counter()
    painted = float(row.evaluate("(row) => probes.click(row)"))
    page.wait_for_selector(".excerpt, .graph-busy", state="detached")
    return painted, 1000 * (time.perf_counter() - start)


def main(nodes: int) -> bool:
    with tempfile.TemporaryDirectory() as folder, fresh_server() as server:
        models = model_file(Path(folder), nodes), light_model("resnet50")
        runs = [finished_run(server, model) for model in models]
        names = [name for name in passes_with_steps(runs[0]) if name in passes_with_steps(runs[1])]
        with sync_playwright() as playwright, fresh_page(playwright) as page:
            addresses = [f"{server.url}/runs/{run['id']}?step=0" for run in runs]
            pairs = [[jump(page, address, name) for address in addresses] for name in names]
    large, small = (statistics.median(pair[side][0] for pair in pairs) for side in (0, 1))
    print(HEADER)
    title = f"Jump to a pass, {nodes:,} nodes against ResNet-50"
    is_met = report(title, large, small, "ms", LIMIT)
    slowest = max(pair[0][0] for pair in pairs)
    whole = statistics.median(pair[0][1] for pair in pairs)
    print(f"\nThe slowest of {len(pairs)} jumps took {slowest:.0f} ms.")
    print(f"The whole graph follows after {whole / 1000:.1f} s.")
    return is_met


if __name__ == "__main__":
    sys.exit(not main(option_parser(__doc__).parse_args().nodes))
