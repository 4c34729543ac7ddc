"""Opening a model in Netron, the peer of benchmarks/viewer.py."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import netron
from playwright.sync_api import Page

# Netron disables `eval`, which Playwright needs to run code. So the time goes into an attribute.
_STOPWATCH = """
new MutationObserver(async (_, observer) => {
  if (!document.querySelector("body.default .graph-node")) return;
  observer.disconnect();
  await new Promise(requestAnimationFrame);
  await new Promise(requestAnimationFrame);
  document.body.dataset.openedMs = performance.now();
}).observe(document, { subtree: true, attributeFilter: ["class"] });
"""


@contextmanager
def netron_server(model: Path) -> Iterator[str]:
    logging.disable(logging.INFO)  # Netron turns on the log of every library.
    host, port = netron.start(str(model), ("127.0.0.1", 0), browse=False)
    try:
        yield f"http://{host}:{port}"
    finally:
        netron.stop((host, port))


def open_in_netron(page: Page, url: str) -> float:
    """Show Netron's graph, and return the seconds from navigation to two frames after it shows."""
    # With this cookie, Netron does not wait for an answer to its cookie notice.
    page.context.add_cookies([{"name": "consent", "value": "yes", "url": url}])
    page.add_init_script(_STOPWATCH)
    page.goto(url, wait_until="commit")
    return float(page.locator("body[data-opened-ms]").get_attribute("data-opened-ms") or "") / 1000
