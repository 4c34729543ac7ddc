"""The editor, and a user's own pass in it."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.runs import text_file
from tests.server.running import Server

GRAPH = "x = Data() -> <f32[4]>\na = Relu(x) -> <f32[4]>\nb = Relu(x) -> <f32[4]>\n"

PLUGIN = '''
from passlens import Pass, option, register

@register
class Stamp(Pass):
    """Write a label on every Relu."""

    name = "stamp"
    label: str = option("plain", "What to write.")

    def run(self, rewriter):
        for node in rewriter.nodes():
            if node.op == "Relu":
                rewriter.set_attrs(node, label=self.label, share=1 / (node.name != "b"))
                yield rewriter.commit(node, "stamped", f"{node.name} is {self.label}.")
'''


def type_graph(app, text):
    app.page.get_by_label("Graph text").click()
    app.press("ControlOrMeta+a")
    app.page.keyboard.insert_text(text)


def listed(app, name):
    return app.page.get_by_role("list", name="Passes to run").get_by_label(name, exact=True)


def test_an_error_shows_on_its_line_while_typing_and_nothing_is_stored(app, server):
    stored = server.get("/graphs")["total"]
    app.visit("/editor")
    type_graph(app, GRAPH.replace("a = Relu(x)", "a = Relu(nowhere)"))
    expect(app.alert).to_contain_text(re.compile("line 2.*nowhere"))
    expect(app.page.locator(".cm-line", has=app.page.locator(".cm-lintRange-error"))).to_have_text(
        "a = Relu(nowhere) -> <f32[4]>"
    )
    app.button("Go to line 2").click()
    expect(app.page.locator(".cm-activeLine")).to_contain_text("nowhere")
    type_graph(app, GRAPH)
    expect(app.page.get_by_role("status")).to_have_text("3 nodes, no errors")
    expect(app.page.locator(".cm-lintRange-error")).to_have_count(0)
    assert server.get("/graphs")["total"] == stored


def test_passes_are_chosen_reordered_and_given_options(app, server):
    app.visit("/editor")
    type_graph(app, GRAPH + "out = NetOutput(a, b)")
    app.button("Clear").click()
    for name in ("merge-cast", "bind-tensors", "cse"):
        app.page.get_by_label("Add a pass").select_option(name)
    listed(app, "bind-tensors").get_by_label("Remove").click()
    listed(app, "cse").get_by_label("Move up").click()
    listed(app, "merge-cast").locator("summary").click()
    app.page.get_by_label("keep-lossy").check()
    app.button("Run").click()
    run = server.ended(app.opened_id("runs"))
    assert run["settings"]["passes"] == ["cse", "merge-cast{keep-lossy=true}"]
    app.drawn(0)
    app.page.go_back()
    expect(app.page.get_by_label("Graph text")).to_contain_text("NetOutput(a, b)")
    expect(listed(app, "merge-cast")).to_contain_text("keep-lossy=true")


def test_an_unknown_pass_is_named(app):
    app.tolerate("status of 4")
    app.visit("/editor")
    app.button("Text").click()
    app.page.get_by_label("Passes as text").fill("cse,insert-transdat")
    app.button("Run").click()
    expect(app.alert).to_contain_text("'insert-transdat'; did you mean 'insert-transdata'?")
    app.button("List").click()
    expect(listed(app, "insert-transdat")).to_contain_text("unknown")


@pytest.fixture
def extended(tmp_path):
    with Server(tmp_path / "data", "--plugin", text_file(tmp_path, PLUGIN, "stamp.py")) as server:
        yield server


def test_a_plugins_options_source_and_traceback(extended, open_app):
    app = open_app(extended.url)
    app.visit("/editor")
    type_graph(app, GRAPH)
    app.button("Clear").click()
    app.page.get_by_label("Add a pass").select_option("stamp")
    listed(app, "stamp").locator("summary").click()
    expect(listed(app, "stamp")).to_contain_text("What to write.")
    app.page.get_by_label("label").fill("fancy")
    app.button("Run").click()

    app.drawn(2)
    expect(app.alert).to_contain_text("ZeroDivisionError")
    expect(app.page.locator(".traceback")).to_contain_text("stamp.py:14 in run")
    expect(app.nodes(name="b")).to_have_attribute("aria-pressed", "true")
    app.press("ArrowLeft", arrives_at=1)
    expect(app.reason).to_contain_text("a is fancy.")
    app.button("Enlarge the source").click()
    line = app.page.get_by_role("dialog").locator("mark")
    expect(line).to_contain_text('yield rewriter.commit(node, "stamped"')
    expect(line).to_have_attribute("data-line", "15")
