"""A notebook that a real kernel runs, and its outputs in a browser."""

import nbclient
import nbformat
import pytest
from playwright.sync_api import expect

from tests.shared_files import ROOT

NAME = "<img src=x onerror=alert(1)>\"&'</iframe>"
SETUP = f"""
import passlens
from tests.onnx_models import dense
model = dense()
model.graph.name = model.graph.node[0].name = {NAME!r}
trace = passlens.run(model, shapes={{"x": [4, 48]}}).finish()
"""
CELLS = {
    "graph": "passlens.load(model)",
    "step": f"next(step for step in trace.steps if {NAME!r} in step.changed)",
    "explanation": "passlens.explain(trace)",
    "trace": "trace",
}


@pytest.fixture(scope="module")
def outputs():
    """The HTML of each cell."""
    cells = [nbformat.v4.new_code_cell(code) for code in (SETUP, *CELLS.values())]
    notebook = nbformat.v4.new_notebook(cells=cells)
    nbclient.execute(notebook, cwd=ROOT, kernel_name="python3")
    shown = (cell.outputs[-1].data["text/html"] for cell in notebook.cells[1:])
    return dict(zip(CELLS, shown, strict=True))


def test_names_stay_text_and_a_trace_steps_without_any_request(outputs, open_app):
    page, requests = open_app(size=(1280, 1500)).page, []
    page.on("request", lambda request: requests.append(request.url))
    page.set_content("".join(f'<div id="{key}">{html}</div>' for key, html in outputs.items()))
    for key in ("graph", "step", "explanation"):
        expect(page.locator(f"#{key}")).to_contain_text(NAME)
    assert page.locator("img").evaluate("image => image.naturalWidth") > 0
    expect(page.locator("#explanation")).to_contain_text("float32 > float16")

    viewer = page.frame_locator("iframe")
    expect(viewer.get_by_role("heading", name=NAME, level=1)).to_be_visible()
    viewer.get_by_test_id("graph-view").click(position={"x": 5, "y": 5})
    page.keyboard.press("ArrowRight")
    expect(viewer.get_by_role("region", name="Reason")).to_contain_text("infer-shapes")
    assert [url for url in requests if not url.startswith(("blob:", "data:"))] == []
