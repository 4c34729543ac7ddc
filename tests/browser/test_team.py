"""Keeping work in order, sharing a server, and losing it for a while."""

import re

from playwright.sync_api import expect

from tests.server.graphs import PASSES, conv_chain
from tests.server.running import Server

MARKUP = "</script><img src=x onerror=console.error(1)>"
TOKEN = "a-token-that-is-long-enough"


def test_a_run_is_renamed_and_its_graph_deleted(app, server):
    run = server.run(conv_chain(1, "doomed"), passes=PASSES)
    app.open_run(run["id"])
    app.button("Rename").click()
    app.page.get_by_label("Name", exact=True).fill("second try")
    app.press("Enter")
    expect(app.page).to_have_title("second try · PassLens")
    assert server.get(f"/runs/{run['id']}")["name"] == "second try"

    app.page.get_by_title("Home", exact=True).click()
    graph_link = app.page.locator(f"a[href='/graphs/{run['graph_id']}']")
    app.page.get_by_role("listitem").filter(has=graph_link).get_by_label("Delete").first.click()
    expect(app.page.get_by_role("dialog")).to_contain_text("its 1 run ")
    app.page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    expect(graph_link).to_have_count(0)
    expect(app.page.get_by_role("link", name="second try")).to_have_count(0)
    assert server.api.get(f"/runs/{run['id']}").status_code == 404


def test_markup_in_names_stays_text(app, server):
    graph = conv_chain(1, MARKUP)
    graph["nodes"][2] |= {"name": MARKUP, "scope": MARKUP, "attrs": {MARKUP: MARKUP}}
    graph["nodes"][2]["attrs"] |= {"__proto__": "=cmd()"}
    graph["nodes"][3]["inputs"] = [MARKUP]
    run = server.run(graph, passes=PASSES)

    def expect_text(part):
        expect(part).to_contain_text(MARKUP)
        expect(app.page.locator("img[src=x]")).to_have_count(0)

    app.open_run(run["id"], 1, node=MARKUP)
    expect_text(app.reason)
    expect(app.panel("Node")).to_contain_text("__proto__=cmd()")
    for title in ("Node", "Step", "Graph", "Run"):
        expect_text(app.panel(title))
    app.press("/")
    app.page.get_by_label("Search nodes").fill("<img")
    expect_text(app.page.get_by_role("list", name="Matches"))
    app.press("Escape")
    app.button("Text").click()
    expect_text(app.page.get_by_role("list", name="Text diff"))
    app.page.get_by_role("link", name="Edit").click()
    expect_text(app.page.get_by_label("Graph text"))
    app.visit()
    expect_text(app.page.get_by_role("region", name="Recent work"))


def test_the_policy_stops_an_inline_script_and_lets_the_api_reference_work(app):
    app.visit("/docs")
    expect(app.page.get_by_text("/api/v1/health").first).to_be_visible()
    app.visit()
    app.tolerate("(?i)script-src")
    with app.page.expect_console_message(lambda message: "blocked inline" in message.text):
        app.page.evaluate("""() => document.body.append(
          Object.assign(document.createElement("script"), { text: "document.title = 'ran'" }))""")
    expect(app.page).to_have_title("PassLens")


def test_a_link_survives_signing_in_and_the_page_survives_a_restart(open_app, tmp_path):
    with Server(tmp_path / "data", PASSLENS_TOKEN=TOKEN) as server:
        run = server.run(conv_chain(1), passes=PASSES)
        app = open_app(server.url)
        app.tolerate("status of 401|net::ERR_")
        app.visit(f"/runs/{run['id']}", step=2)
        app.page.get_by_label("Access token").fill("a guess")
        app.button("Sign in").click()
        expect(app.alert).to_contain_text("token")
        app.page.get_by_label("Access token").fill(TOKEN)
        app.button("Sign in").click()
        app.drawn(2)

    gone = app.alert.filter(has_text=re.compile("not answering"))
    app.button("Text").click()
    expect(gone).to_be_visible()
    with Server(tmp_path / "data", port=server.port, PASSLENS_TOKEN=TOKEN):
        expect(gone).to_have_count(0)
        expect(app.page.locator(".is-added").first).to_contain_text("TransData")

        app.page.get_by_title("Home", exact=True).click()
        other = app.context.new_page()
        other.goto(f"{server.url}/runs/{run['id']}")
        other.wait_for_selector("body[data-drawn]")
        app.button("Sign out").click()
        for tab in (app.page, other):
            tab.get_by_label("Access token").fill(TOKEN)
        app.button("Sign in").click()
        expect(app.button("Sign out")).to_be_visible()
        other.get_by_role("button", name="Sign in").click()
        other.wait_for_selector("body[data-drawn]")
