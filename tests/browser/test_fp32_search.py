"""Finding what must stay in fp32, from the Numerics tab."""

import numpy as np
import onnx
from playwright.sync_api import expect

from tests.numerics.test_fp32_search import OVERFLOW


def test_from_an_overflow_to_the_keep_dtype_file(app, server, tmp_path):
    onnx.save(OVERFLOW, tmp_path / "model.onnx")
    np.save(tmp_path / "small.npy", np.full((1, 64), 0.1))
    np.savez(tmp_path / "large.npz", x=np.full((2, 1, 64), 0.9))
    run = server.run(tmp_path / "model.onnx", check_numerics=True)
    app.open_run(run["id"], step=run["steps"])
    panel = app.panel("Numerics")

    files = [tmp_path / "small.npy", tmp_path / "large.npz"]
    panel.get_by_label("Samples", exact=True).set_input_files(files)
    panel.get_by_role("button", name="Find the nodes").click()
    app.page.wait_for_url(lambda url: run["id"] not in url)
    panel = app.panel("Numerics")
    expect(panel).to_contain_text("With 2 nodes in fp32, every output is within 0.01.")
    expect(panel).to_contain_text("Measured on 3 samples.")
    expect(panel.get_by_role("row", name="Error")).to_contain_text("NaN or inf")
    with app.page.expect_download() as download:
        panel.get_by_role("button", name="Download the --keep_dtype file").click()
    assert sorted(download.value.path().read_text().split()) == ["root", "square"]

    # With no samples and another bound, it starts again from the run that had no file.
    found = app.page.url.partition("/runs/")[2].partition("?")[0]
    panel.get_by_label("Largest error").fill("1e-9")
    panel.get_by_role("button", name="Find the nodes").click()
    app.page.wait_for_url(lambda url: found not in url)
    expect(app.panel("Numerics").get_by_role("row", name="Error")).to_contain_text("NaN or inf")
