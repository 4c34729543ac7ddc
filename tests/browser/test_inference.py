"""Inference and runtime tensors, as the page shows them."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.runs import EXAMPLES, steps_of


@pytest.fixture(scope="module")
def run(server):
    return server.run(EXAMPLES / "infer-shapes.pir", passes=["infer-shapes"])


def step_at(server, run, node):
    return next(step["index"] for step in steps_of(server, run) if step["node"] == node)


def test_a_step_shows_the_tensors_before_and_after(app, server, run):
    app.open_run(run["id"], step_at(server, run, "conv"))
    change = app.panel("Step").locator(".change", has_text="out 0").first
    expect(change.locator("del")).not_to_contain_text("16×16")
    expect(change.locator("ins")).to_contain_text("f32 1×16×16×16")


def test_the_view_follows_a_step_into_a_subgraph_and_the_user_leaves_and_enters(app, server, run):
    path = app.page.get_by_role("navigation", name="Subgraph path")
    inner = step_at(server, run, "max_pool")
    app.open_run(run["id"], inner)
    expect(path).to_contain_text("pooled: then_branch")
    expect(app.nodes(name="max_pool", mark="changed")).to_have_count(1)
    app.press("u")
    expect(app.nodes(name="max_pool")).to_have_count(0)
    app.find("pooled")
    app.button("Enter else_branch").click()
    expect(app.nodes(name="mean_pool")).to_have_count(1)
    app.page.reload()
    expect(app.nodes(name="mean_pool")).to_have_count(1)
    app.press("End", arrives_at=run["steps"])
    expect(path).not_to_contain_text("pooled")


def test_one_click_leads_to_the_first_dynamic_shape(app, server, run):
    turned = next(s for s in steps_of(server, run) if s["reason"]["code"] == "turned-dynamic")
    app.open_run(run["id"])
    app.button("First dynamic shape").click()
    app.drawn(turned["index"])
    expect(app.reason).to_contain_text("turns dynamic")
    expect(app.nodes(name=turned["node"])).to_have_attribute("aria-pressed", "true")


def test_a_failed_run_opens_on_its_node_with_the_input_shapes(app, server):
    run = server.run(EXAMPLES / "infer-failure.pir", passes=["infer-shapes"])
    app.visit(f"/runs/{run['id']}")
    app.drawn(run["steps"])
    expect(app.nodes(name="logits")).to_have_attribute("aria-pressed", "true")
    expect(app.alert).to_contain_text("logits (MatMul) cannot be inferred")
    expect(app.panel("Step")).to_contain_text(re.compile("Inputs of logits.*1×1536.*1176×10"))
    app.press("Home", arrives_at=0)
    app.button(f"Failed at step {run['steps']}").click()
    app.drawn(run["steps"])


def test_the_inspector_shows_a_runtime_tensor(app, server):
    run = server.run(EXAMPLES / "bind-tensors.pir", passes=["bind-tensors"])
    app.open_run(run["id"], run["steps"], node="floor")
    tensor = app.panel("Node").locator("details", has_text="Runtime tensor, 8 B").last
    expect(tensor).to_contain_text(re.compile(r"namefloor.*float16.*\[1, 4\]"))
