"""What a newcomer does first: drop a model, run it, try the examples, drop the wrong file."""

import json
import re

from playwright.sync_api import expect

from tests.browser.runs import last_step, pass_named
from tests.server.graphs import dangling
from tests.shared_files import light_model


def test_resnet50_is_uploaded_run_stepped_through_and_reloaded(app, server):
    app.visit()
    app.choose_files(light_model("resnet50"))
    app.drawn(0)
    expect(app.panel("Graph")).to_contain_text(re.compile(r"Conv\s*53"))
    app.page.get_by_label("Pipeline").select_option("mindspore")
    app.page.get_by_label("Precision").select_option("force-fp16")
    app.button("Run").click()
    run = server.ended(app.opened_id("runs"))
    assert (run["status"], run["settings"]["precision"]) == ("done", "force-fp16")
    expect(app.page.locator("header [data-status]")).to_have_text("done")

    first = pass_named(run, "insert-transdata")["first_step"]
    app.page.get_by_title(re.compile("^insert-transdata:")).click()
    app.drawn(first)
    expect(app.nodes(op="TransData", mark="added")).to_have_count(1)
    expect(app.reason).to_contain_text(re.compile("reads NC1HWC0 .* gives NCHW"))
    expect(app.page.get_by_role("list", name="Legend")).to_contain_text("NC1HWC0")

    cast = pass_named(run, "insert-cast")["first_step"]
    app.page.get_by_label("Go to step").fill(str(cast - 1))
    app.press("Enter", arrives_at=cast - 1)
    app.press("ArrowRight", arrives_at=cast)
    [added] = server.get(f"/runs/{run['id']}/steps/{cast}")["added"]
    expect(app.nodes(name=added, op="Cast", mark="added")).to_have_count(1)
    app.press("ArrowLeft", arrives_at=cast - 1)
    expect(app.nodes(name=added)).to_have_count(0)

    app.press("ArrowRight", arrives_at=cast)
    app.click_node(added)
    expect(app.page.get_by_role("tabpanel", name="Node")).to_contain_text(added)
    assert app.query() == {"step": str(cast), "node": added}
    reason = app.reason.inner_text()
    app.page.reload()
    app.drawn(cast)
    expect(app.nodes(name=added, mark="added")).to_have_attribute("aria-pressed", "true")
    assert app.reason.inner_text() == reason


def test_every_example_opens_on_its_pass_at_work(app, server):
    app.visit()
    for example in server.get("/examples"):
        if not example["job"]:
            app.page.get_by_text("more examples").click()
        app.page.get_by_role("button").filter(has_text=example["description"]).click()
        run = server.ended(app.opened_id("runs"))
        step = app.drawn()
        assert any(
            example["focus"] in each["name"].split("+")
            and each["first_step"] <= step <= last_step(each)
            for each in run["passes"]
        ), example["name"]
        record = server.get(f"/runs/{run['id']}/steps/{step}")
        expect(app.reason).to_contain_text(record["reason"]["text"])
        expect(app.nodes().first).to_be_attached()
        app.page.go_back()


def test_a_bad_file_gets_a_message_that_names_it_and_the_cause(app, tmp_path):
    app.tolerate("status of 4")
    app.visit()
    for name, content, cause in [
        ("cut.onnx", light_model("resnet50").read_bytes()[:5000], "cut short|truncated"),
        ("nothing.onnx", b"", "empty"),
        ("photo.onnx", b"\x89PNG\r\n\x1a\n" + bytes(200), "PNG|not a graph"),
        ("edge.json", json.dumps(dangling()).encode(), "relu.*nowhere"),
    ]:
        (tmp_path / name).write_bytes(content)
        app.drop(tmp_path / name)
        expect(app.alert).to_contain_text(re.compile(f"{name}.*({cause})"))
    app.button("Dismiss").click()
    expect(app.alert).to_have_count(0)


def test_an_address_that_leads_nowhere_says_so(app):
    app.tolerate("status of 404")
    app.visit(f"/runs/{'0' * 16}")
    expect(app.alert).to_contain_text("0" * 16)
    app.page.get_by_role("link", name="Back to the home page").click()
    expect(app.page.get_by_role("region", name="Examples")).to_be_visible()


def test_the_theme_follows_the_system_until_one_is_chosen(open_app, server_url):
    app = open_app(server_url, color_scheme="dark")
    app.visit()
    expect(app.page.locator("html")).to_have_attribute("data-theme", "dark")
    app.button("Use the light theme").click()
    app.page.reload()
    expect(app.page.locator("html")).to_have_attribute("data-theme", "light")
