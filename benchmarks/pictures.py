"""Takes the screenshots of the README and the docs, Netron's among them.

Run: python -m benchmarks.pictures [SHARED_FOLDER]

SHARED_FOLDER holds the samples, and the tool that opens a file in Netron.
"""

import base64
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from playwright.sync_api import Page, sync_playwright

from benchmarks.viewer import RESNET, fresh_page, fresh_server
from tests.server.running import Server

IMAGES = Path(__file__).parents[1] / "docs/images"
SETTLE_MS = 1000


def show(page: Page, address: str) -> None:
    page.goto(address)
    page.wait_for_selector("body[data-drawn]")
    page.wait_for_timeout(SETTLE_MS)


def example(server: Server, name: str) -> dict[str, Any]:
    return server.ended(server.api.post(f"/examples/{name}").json()["id"])


def own_pictures(page: Page, server: Server) -> None:
    run = example(server, "resnet50-ge")
    entry = next(each for each in run["passes"] if each["name"] == "insert-conversions")
    show(page, f"{server.url}/runs/{run['id']}?step={entry['first_step']}")
    page.get_by_role("tab", name="Conversions").click()
    page.get_by_text("Culprit", exact=True).wait_for()
    page.screenshot(path=IMAGES / "passlens.png")

    run = example(server, "concat")
    show(page, f"{server.url}/runs/{run['id']}?step={run['steps']}")
    page.get_by_role("tab", name="Conversions").click()
    page.get_by_role("button", name="Try it").click()
    page.get_by_text("per inference (").wait_for()
    page.get_by_role("dialog").screenshot(path=IMAGES / "what-if.png")


def beside_netron(page: Page, server: Server, shared: Path, name: str, model: Path) -> None:
    show(page, f"{server.url}/graphs/{server.upload(model)}")
    shots = [page.screenshot()]
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, shared / "tools/time_viewer.py", "netron", model]
        subprocess.run([*command, "--repeat", "1", "--shots", folder], check=True)
        shots += [path.read_bytes() for path in Path(folder).glob("*.png")]
    sources = [f"data:image/png;base64,{base64.b64encode(shot).decode()}" for shot in shots]
    images = "".join(f'<img src="{source}" style="border: 1px solid gray">' for source in sources)
    page.goto("about:blank")
    page.set_content(f'<body style="margin: 0; display: flex; width: max-content">{images}')
    page.screenshot(path=IMAGES / f"{name}.png", full_page=True)


def main(shared: Path) -> None:
    models = {
        "densenet121": RESNET.with_name("light_densenet121.onnx"),
        "inception_v1": RESNET.with_name("light_inception_v1.onnx"),
        "hpa": max((shared / "samples/ge/hpa").glob("ge_onnx_*")),
    }
    with (
        sync_playwright() as playwright,
        fresh_server() as server,
        fresh_page(playwright, server.url) as page,
    ):
        own_pictures(page, server)
        for name, model in models.items():
            beside_netron(page, server, shared, name, model)


if __name__ == "__main__":
    main(Path(sys.argv[1] if sys.argv[1:] else "../shared"))
