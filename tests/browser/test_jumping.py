"""A jump in a large graph is drawn before the whole graph has come."""

import pytest
from playwright.sync_api import expect

from tests.server.graphs import conv_chain

LENGTH = 5200


@pytest.fixture(scope="module")
def run(server):
    return server.run(conv_chain(LENGTH), passes=["select-kernels"])


def step_of(server, run, node):
    hits = server.get(f"/runs/{run['id']}/breakpoints", on=f"node:{node}")["hits"]
    return hits[f"node:{node}"][0]


def hold_snapshots(app):
    held = []
    app.page.route("**/snapshot?*", lambda route: held.append(route))
    return held


def release(app, held):
    while not held:
        app.page.wait_for_timeout(50)
    for route in held:
        route.continue_()


def spot(node):
    return [node.get_attribute(f"data-{axis}") for axis in "xy"]


def test_the_surroundings_come_first_and_stay_in_place_when_the_rest_follows(app, server, run):
    held, step = hold_snapshots(app), step_of(server, run, "conv3000")
    app.open_run(run["id"], step)
    app.press("ArrowRight", arrives_at=step + 1)
    changed = app.nodes(mark="changed").last
    expect(changed).to_have_attribute("data-name", "conv3001")
    expect(note := app.page.get_by_text("Only this step's surroundings")).to_be_visible()
    expect(app.panel("Graph")).to_have_text("Loading…")
    before = spot(changed)

    release(app, held)
    note.wait_for(state="detached")
    expect(app.panel("Graph")).to_contain_text(f"{LENGTH + 3:,}")
    expect(app.page.locator(".graph-busy")).not_to_be_attached()
    assert spot(changed) == before


def test_a_search_waits_for_the_whole_graph(app, server, run):
    held = hold_snapshots(app)
    app.open_run(run["id"], step_of(server, run, "conv3000"))
    app.find("conv17")
    expect(app.page.get_by_text("Searching…")).to_be_visible()
    release(app, held)
    expect(app.nodes(name="conv17").last).to_have_attribute("aria-pressed", "true")


def test_a_node_outside_the_surroundings_is_still_found(app, server, run):
    app.open_run(run["id"], step_of(server, run, "conv3000"), node="conv17")
    expect(app.nodes(name="conv17").last).to_have_attribute("aria-pressed", "true")


def test_a_failure_to_load_the_rest_is_told_and_can_be_tried_again(app, server, run):
    app.tolerate("status of 500")
    app.page.route("**/snapshot?*", lambda route: route.fulfill(status=500, json={"detail": "no"}))
    app.open_run(run["id"], step_of(server, run, "conv3000"))
    expect(app.alert).to_contain_text("no")
    app.page.unroute("**/snapshot?*")
    app.button("Try again").click()
    expect(app.panel("Graph")).to_contain_text(f"{LENGTH + 3:,}")
