"""300,000 steps on 50,000 nodes. The replies are made up here: a real such run takes minutes."""

from urllib.parse import parse_qsl, urlsplit

from playwright.sync_api import expect

from tests.server.graphs import conv_chain

NODES, PASS_COUNT = 50_000, 6
STEPS = NODES * PASS_COUNT
PORT = {"dtype": "float32", "shape": [8]}


def node_at(index, step):
    """A chain, in which each pass counts one more visit on every node in turn."""
    inputs = [{"source": [index - 1, 0], "port": PORT}] if index else []
    attrs = {"visits": step // NODES + (index < step % NODES)}
    return {
        "id": index,
        "name": f"n{index}",
        "op": "Relu",
        "inputs": inputs,
        "outputs": [PORT],
        "attrs": attrs,
    }


def step_record(step):
    visits, index = divmod(step - 1, NODES)
    before, after = ({"attrs": {"visits": count}} for count in (visits, visits + 1))
    return {
        "index": step,
        "rule": "visit",
        "line": 1,
        "node": f"n{index}",
        "transdata": 0,
        "casts": 0,
        "added": [],
        "removed": [],
        "changed": [f"n{index}"],
        "pass": f"pass{visits}",
        "reason": {"code": "visited", "text": f"n{index} is visited."},
        "edits": [{"kind": "change", "id": index, "before": before, "after": after}],
    }


def test_a_key_press_fetches_nothing_and_a_jump_only_what_is_near(app, server):
    run = server.run(conv_chain(1), passes=["cse"])
    counts = {"steps": NODES, "nodes": NODES, "transdata": 0, "casts": 0}
    passes = [dict(name=f"pass{n}", first_step=n * NODES + 1, **counts) for n in range(PASS_COUNT)]
    fetched = []

    def answer(route):
        address = urlsplit(route.request.url)
        what = address.path.split(run["id"])[1]
        query = dict(parse_qsl(address.query))
        if what == "":
            return route.fulfill(json=run | {"steps": STEPS, "passes": passes})
        if what == "/counts":
            return route.fulfill(json=dict.fromkeys(("transdata", "casts"), [0] * (STEPS + 1)))
        if what == "/snapshot":
            fetched.append("graph")
            nodes = [node_at(index, int(query["step"])) for index in range(NODES)]
            return route.fulfill(json={"name": "long", "dialect": "ge", "nodes": nodes})
        if what == "/excerpt":
            step = int(query["step"])
            near = range(max(0, step % NODES - 50), min(NODES, step % NODES + 50))
            nodes = [node_at(index, step) for index in near]
            return route.fulfill(json={"name": "long", "dialect": "ge", "nodes": nodes})
        if what == "/steps":
            first = int(query["offset"]) + 1
            indices = range(first, first + int(query["limit"]))
            fetched.extend(indices)
            return route.fulfill(json={"items": list(map(step_record, indices))})
        return route.continue_()

    app.tolerate("status of 422")  # The server knows nothing of the made-up nodes and steps.
    app.page.route(f"**/api/v1/runs/{run['id']}**", answer)
    middle = 3 * NODES + 25_000
    app.open_run(run["id"], middle)
    expect(loading := app.page.locator(".excerpt")).to_be_attached()
    loading.wait_for(state="detached")
    fetched.clear()
    for step in range(middle + 1, middle + 6):
        app.press("ArrowRight", arrives_at=step)
    assert not fetched
    expect(app.nodes(mark="changed")).to_have_text("Relu n25004, changed")
    expect(app.panel("Step").locator("ins")).to_have_text("4")
    assert app.page.locator("body *").count() < 1500

    app.press("End", arrives_at=STEPS)
    expect(app.panel("Step").locator("ins")).to_have_text(str(PASS_COUNT))
    loading.wait_for(state="detached")
    assert fetched.count("graph") == 1
    assert len(fetched) < STEPS / 20
    app.find("n7")
    expect(app.nodes(name="n7")).to_have_attribute("aria-pressed", "true")
