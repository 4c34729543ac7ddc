"""Breakpoints, histories and sharing, on the server's page and in the offline file."""

import pytest
from playwright.sync_api import expect

from passlens import offline
from passlens.analysis.history import history
from passlens.io.traces import pieces
from passlens.io.traces.recording import Recording
from passlens.io.traces.trace_file import load_trace, save_trace
from tests.cli.command import passlens, saved
from tests.debugging.traces import all_names, expected_hits, some_breakpoints, some_of, trace_named
from tests.server.graphs import PASSES, conv_chain

HOSTILE = "</script><img src=x onerror=console.error('ran')><!--"


@pytest.fixture(params=["server", "offline"])
def open_trace(request, open_app, tmp_path, monkeypatch):
    """Shows a trace at a step and gives the tab. Offline, any request fails the test."""
    requests = []

    def on_server(name, step):
        server = request.getfixturevalue("server")
        save_trace(trace_named(name), tmp_path / "t.passlens")
        run = server.api.post("/runs/import", content=(tmp_path / "t.passlens").read_bytes())
        app = open_app(server.url)
        app.open_run(run.json()["id"], step)
        return app

    def from_file(name, step):
        monkeypatch.setitem(pieces.CHUNK_LINES, "steps", 50)
        monkeypatch.setattr(pieces, "SEGMENT_STEPS", 120)
        with (tmp_path / "t.html").open("wb") as file:
            offline.write_offline_page(Recording.of(trace_named(name), name), file)
        app = open_app()
        app.page.on("request", lambda each: requests.append(each.url))
        app.page.goto(f"{(tmp_path / 't.html').as_uri()}?step={step}")
        app.drawn(step)
        return app

    yield on_server if request.param == "server" else from_file
    assert [
        url for url in requests if not url.startswith(("data:", "blob:", tmp_path.as_uri()))
    ] == []


def write(app, text):
    field = app.panel("Breakpoints").get_by_label("New breakpoint")
    field.fill(text)
    field.press("Enter")


def row(app, text):
    return app.page.get_by_role("listitem").filter(has=app.page.get_by_label(text, exact=True))


def test_continuing_stops_where_comparing_whole_graphs_says(open_trace):
    app, hits = open_trace("hpa", 0), expected_hits("hpa")
    for text in some_breakpoints("hpa", each=1):
        write(app, text)
        expect(row(app, text)).to_contain_text(f"{len(hits[text]):,}")
        stops = [step for step in hits[text] if step][:2]
        for step in stops:
            app.press("c", arrives_at=step)
        here = [0, *stops][-1]
        earlier = [step for step in hits[text] if step < here]
        app.button("Continue backwards").click()
        if not earlier:
            expect(
                app.page.get_by_text(f"No breakpoint is hit before step {here}.")
            ).to_be_visible()
        app.drawn(earlier[-1] if earlier else here)
        app.button(f"Remove {text}").click()
        app.press("Home", arrives_at=0)
    write(app, "pass:23 *")  # as the list shows it
    stage = next(each for each in trace_named("hpa").summary.passes if "00023" in each.name)
    app.button("Continue").click()
    app.drawn(stage.first_step)


def test_b_breaks_on_the_node_or_the_rule_and_a_reload_keeps_both(open_trace):
    trace, hits = trace_named("ge-0"), expected_hits("ge-0")
    step = next(step for step in trace.steps if step.added and step.node in trace.first)
    rule, node = f"rule:{step.rule}", f"node:{step.node}"
    app = open_trace("ge-0", step.index)
    app.press("b")
    expect(row(app, rule)).to_contain_text(f"1 of {len(hits[rule])}")
    app.page.get_by_label(rule, exact=True).uncheck()
    app.click_node(step.node)
    app.press("b")
    app.page.reload()
    app.drawn(step.index)
    app.press("Home", arrives_at=0)
    for stop in hits[node]:
        app.press("c", arrives_at=stop)
    expect(app.panel("Breakpoints").get_by_label(rule, exact=True)).not_to_be_checked()
    app.press("b")
    expect(row(app, node)).to_have_count(0)
    app.tolerate("status of 422")
    write(app, "dtype:f17")
    expect(app.alert).to_contain_text("unknown dtype 'f17'")


def test_a_history_is_the_librarys_whether_or_not_the_node_exists(open_trace):
    app, trace = open_trace("chaos-0", 0), trace_named("chaos-0")
    address = app.page.url.partition("?")[0]
    eventful = [n for n in all_names("chaos-0") if 2 < len(history(trace, n).entries) <= 12]
    late = [name for name in eventful if name not in trace.first]
    for name in {*some_of(eventful, 2), *some_of(late, 2)}:
        entries = history(trace, name).entries
        app.page.goto(f"{address}?step=0&node={name}")
        shown = app.page.locator(".life[data-kind]")
        expect(shown.locator(".life-head")).to_have_text(
            [f"{each.kind} by chaos{each.step}" for each in entries]
        )
        expect(shown.locator(".link")).to_have_text([n for each in entries for n in each.related])
    shown.last.get_by_role("button").first.click()
    app.drawn(entries[-1].step)
    assert app.query()["node"] == entries[-1].node


def test_a_history_shows_the_kernel_candidates(app, server):
    run = server.run(conv_chain(2), passes=PASSES)
    app.open_run(run["id"], step=run["steps"], node="conv1")
    expect(app.panel("Node").get_by_role("table", name="Kernel candidates")).to_contain_text(
        "chosen"
    )


def test_a_run_is_exported_from_the_page_and_opened_by_dropping(app, server, tmp_path):
    run = server.run(conv_chain(2), passes=PASSES, target="ascend310")
    app.open_run(run["id"])
    app.export("Trace file, without large weights").save_as(path := tmp_path / "t.passlens")
    assert len(load_trace(path).steps) == run["steps"]
    app.export("Offline HTML, without weights").save_as(page := tmp_path / "t.html")
    app.visit()
    app.drop(path)
    assert app.opened_id("runs") != run["id"]
    app.drawn(0)
    app.press("End", arrives_at=run["steps"])
    expect(app.panel("Run")).to_contain_text("ascend310")
    app.tolerate("status of 422")
    path.write_bytes(path.read_bytes()[:-30])
    app.drop(path)
    expect(app.alert).to_contain_text("t.passlens: the trace file is cut short")
    app.page.goto(page.as_uri())
    app.drawn(0)
    expect(app.page.get_by_role("banner")).to_contain_text("ascend310")


def test_markup_in_a_name_stays_text_in_the_offline_file(open_app, tmp_path):
    graph = conv_chain(400)  # large enough to be laid out in a worker
    graph["nodes"][2]["name"] = graph["nodes"][3]["inputs"][0] = HOSTILE
    source, page = saved(tmp_path, graph, "<b>&amp;.json"), tmp_path / "t.html"
    passlens("export", source, "--passes", "select-kernels", "-o", page)
    assert "onerror=console" not in page.read_text("utf-8")
    app = open_app()
    app.page.goto(page.as_uri())
    app.drawn(0)
    app.find("onerror")
    expect(app.panel("Node").locator(".title")).to_contain_text(HOSTILE)
    expect(app.nodes(name=HOSTILE)).to_be_attached()
    app.press("b")
    app.press("c", arrives_at=1)
    expect(app.reason).to_contain_text(HOSTILE)
    assert app.page.title() == "<b>&amp;.json · PassLens"
    assert app.page.locator("img[src=x], b:text('&')").count() == 0
    assert HOSTILE[1:8] in app.export("SVG of the view").path().read_text("utf-8")
