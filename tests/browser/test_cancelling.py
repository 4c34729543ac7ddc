"""Long work says what it is doing, and stopping it or leaving it ends its worker."""

import os

import psutil
from playwright.sync_api import expect

import passlens
from tests.server.graphs import conv_chain
from tests.server.running import is_gone, wait_until

TRACE_FILE = "Trace file, without large weights"


def worker_of(server, job, action):
    """The worker that takes this job after `action`."""
    before = len(server.logged())
    action()
    started = wait_until(lambda: [e for e in server.logged()[before:] if e.get("job") == job])
    return psutil.Process(started[0]["pid"])


def test_a_run_names_its_stuck_pass_and_is_cancelled(app, server):
    app.open_run(server.start_endless())
    expect(app.page.locator(".run-activity")).to_contain_text("wait, step")
    expect(app.page.locator(".run-activity")).to_contain_text("· waiting")
    app.button("Cancel").click()
    expect(app.page.locator("[data-status]")).to_have_text("cancelled")


def test_cancelling_or_leaving_the_conversions_ends_the_worker(app, server):
    run = server.run(conv_chain(2), after={"check-consistency": "wait-in-what-ifs"})
    app.open_run(run["id"])
    worker = worker_of(server, "explain", lambda: app.panel("Conversions"))
    expect(app.page.locator(".working")).to_contain_text("Finding the culprits")
    app.button("Cancel").click()
    wait_until(lambda: is_gone(worker))

    worker = worker_of(server, "explain", app.button("Try again").click)
    app.panel("Node")
    wait_until(lambda: is_gone(worker))


def test_an_export_says_how_far_it_is_and_is_cancelled(app, server):
    run = server.run(conv_chain(2))
    app.open_run(run["id"])
    piece = server.data_dir / "items" / run["id"] / "links-0-0.gz"
    kept = piece.rename(piece.with_suffix(".kept"))
    os.mkfifo(piece)  # Reading it waits for ever.
    worker = worker_of(server, "pack_trace", lambda: app.start_export(TRACE_FILE))
    expect(app.page.locator(".upload")).to_contain_text("writing the trace file")
    bar = app.page.get_by_role("progressbar", name="Export")
    wait_until(lambda: 0 < bar.evaluate("(bar) => bar.value") < 1)
    app.button("Cancel the export").click()
    wait_until(lambda: is_gone(worker))
    expect(bar).to_have_count(0)

    kept.replace(piece)
    assert passlens.load_trace(app.export(TRACE_FILE).path()).summary.steps == run["steps"]
