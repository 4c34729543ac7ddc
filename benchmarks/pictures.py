"""Takes the screenshots of the README and the docs, Netron's among them.

Run: python -m benchmarks.pictures [--samples FOLDER]
"""

import base64
from pathlib import Path
from typing import Any

from playwright.sync_api import Page, Playwright, sync_playwright

from benchmarks.browser import fresh_page, fresh_server
from benchmarks.inputs import option_parser, real_files
from benchmarks.models import light_model
from benchmarks.netron_viewer import netron_server, open_in_netron
from benchmarks.service import Service

IMAGES = Path(__file__).parents[1] / "docs/images"
SETTLE_MS = 1000


def show(page: Page, address: str) -> None:
    page.goto(address)
    page.wait_for_selector("body[data-drawn]")
    page.wait_for_timeout(SETTLE_MS)


def example(server: Service, name: str) -> dict[str, Any]:
    return server.ended(server.api.post(f"/examples/{name}").json()["id"])


def own_pictures(page: Page, server: Service) -> None:
    run = example(server, "resnet50-ge")
    entry = next(each for each in run["passes"] if each["name"] == "insert-conversions")
    show(page, f"{server.url}/runs/{run['id']}?step={entry['first_step']}")
    page.get_by_role("tab", name="Conversions").click()
    page.get_by_text("Culprit", exact=True).wait_for()
    page.screenshot(path=IMAGES / "passlens.png")
    guide_pictures(page, server)


def guide_pictures(page: Page, server: Service) -> None:
    run = example(server, "detector")
    show(page, f"{server.url}/runs/{run['id']}?step={run['steps']}")
    page.get_by_role("tab", name="Conversions").click()
    page.get_by_role("tabpanel").locator("[data-node]", has_text="[1,16,4,1024]").first.click()
    page.get_by_role("button", name="Try it").click()
    page.get_by_text("per inference (").wait_for()
    page.get_by_role("dialog").screenshot(path=IMAGES / "what-if.png")

    page.keyboard.press("Escape")
    page.get_by_role("button", name="Fix", exact=True).click()
    page.get_by_label("Also change the inputs and outputs").check()
    page.get_by_role("button", name="Find fixes").click()
    page.get_by_role("link", name="Download").wait_for()
    page.get_by_role("dialog").screenshot(path=IMAGES / "fix.png")


def netron_picture(playwright: Playwright, model: Path) -> bytes:
    with netron_server(model) as url, fresh_page(playwright) as page:
        open_in_netron(page, url)
        page.wait_for_timeout(SETTLE_MS)
        return page.screenshot()


def side_by_side(page: Page, name: str, *shots: bytes) -> None:
    sources = [f"data:image/png;base64,{base64.b64encode(shot).decode()}" for shot in shots]
    images = "".join(f'<img src="{source}" style="border: 1px solid gray">' for source in sources)
    page.goto("about:blank")
    page.set_content(f'<body style="margin: 0; display: flex; width: max-content">{images}')
    page.screenshot(path=IMAGES / f"{name}.png", full_page=True)


def main(samples: Path) -> None:
    models = {name: light_model(name) for name in ("densenet121",)}
    for path in real_files(samples, "onnx/vit_*.onnx") + real_files(samples, "onnx/yolo_ts.onnx"):
        models[path.stem] = path
    if stages := real_files(samples, "ge/hpa/ge_onnx_*"):
        models["hpa"] = stages[-1]
    with (
        sync_playwright() as playwright,
        fresh_server() as server,
        fresh_page(playwright, server.url) as page,
    ):
        own_pictures(page, server)
        for name, model in models.items():
            show(page, f"{server.url}/graphs/{server.upload(model)}")
            side_by_side(page, name, page.screenshot(), netron_picture(playwright, model))


if __name__ == "__main__":
    main(option_parser(__doc__).parse_args().samples)
