"""A compiler's dumps, dropped on the page."""

import re
import shutil
import tarfile

import pytest
from playwright.sync_api import expect

from tests.server.graphs import ge_stage, write_dump
from tests.shared_files import shared


def test_a_folder_opens_with_its_lineages_skipped_files_and_unchanged_stages(app, server, tmp_path):
    folder = write_dump(tmp_path / "dump")
    (folder / "ge_proto_00000004_graph_0_Idle.txt").write_bytes(ge_stage("Relu", "Cast", "Tanh"))
    (folder / "ge_proto_00000005_graph_0_Last.txt").write_bytes(ge_stage("Relu", "Tanh"))
    app.visit()
    app.drop(folder)
    run = server.ended(app.opened_id("runs"))
    stages = app.page.get_by_role("list", name="Passes")
    expect(stages.locator("[data-unchanged]")).to_have_text(["1 PreRunBegin", "4 Idle"])
    app.press("Shift+ArrowRight", arrives_at=1)
    expect(app.nodes(name="cast", mark="added")).to_have_count(1)
    expect(app.reason).to_contain_text("inferred")
    app.press("Shift+ArrowRight", arrives_at=run["steps"])
    expect(stages.locator("[aria-current=true]")).to_contain_text("5 Last")
    app.button("Hide those that change nothing").click()
    expect(stages).not_to_contain_text("Idle")

    app.button("1 file skipped").click()
    expect(app.page.get_by_role("tabpanel")).to_contain_text(re.compile("notes.log.*not a graph"))
    app.page.get_by_label("Lineage").select_option("graph_1")
    expect(app.nodes()).to_have_text(["Data x", "Relu relu"])


@pytest.mark.parametrize("kind", ["zip", "gztar", "xztar"])
def test_an_archive_shows_progress_and_a_step_of_it_opens_as_a_graph(app, tmp_path, kind):
    archive = shutil.make_archive(tmp_path / "packed", kind, write_dump(tmp_path / "dump"))
    app.visit()
    held = []
    app.page.route("**/runs/import*", lambda route: held.append(route))
    with app.page.expect_request("**/runs/import*"):
        app.drop(archive)
    expect(app.page.get_by_role("progressbar", name="Upload")).to_be_visible()
    app.page.unroute("**/runs/import*")
    app.drawn(0)
    expect(app.page.locator("header [data-status]")).to_have_text("done")
    app.press("End", arrives_at=1)
    app.button("Open as a graph").click()
    app.opened_id("graphs")
    expect(app.nodes(name="cast")).to_have_count(1)
    expect(app.button("Run")).to_be_visible()


def test_the_real_compile_is_stepped_through(app):
    app.visit()
    app.choose_files(shared("samples/ge/hpa"))
    expect(app.page.locator("header [data-status]")).to_have_text("done")
    app.button("Hide those that change nothing").click()
    app.page.get_by_title(re.compile(r"^ge_proto_0*23_")).click()
    for counts in (["31", "52"], ["6", "2"]):
        app.press("Shift+ArrowRight")
        expect(app.page.locator(".counts dd")).to_have_text(counts)


@pytest.mark.parametrize("is_alone", [False, True])
def test_analyze_fail_opens_on_the_culprit(app, tmp_path, is_alone):
    path = shared("samples/mindspore/2.10_shape_error.tar.xz")
    if is_alone:
        with tarfile.open(path) as archive:
            member = next(each for each in archive if each.name.endswith("analyze_fail.ir"))
            path = tmp_path / "analyze_fail.ir"
            path.write_bytes(archive.extractfile(member).read())
    app.visit()
    app.drop(path)
    expect(app.alert).to_contain_text("For 'MatMul' the input dimensions must be equal")
    expect(app.page.locator(".graph-nodes [aria-pressed=true]")).to_contain_text("fc1")


def test_a_gap_and_the_fusions_are_shown(app, server, tmp_path):
    folder = write_dump(tmp_path / "dump")
    (folder / "ge_proto_00000004_graph_0_Cut.txt").write_bytes(ge_stage("Relu", "Tanh")[:-60])
    (folder / "ge_proto_00000005_graph_0_Last.txt").write_bytes(ge_stage("Relu", "Tanh"))
    counts = '{"graph_fusion": {"SomePass": {"effect_times": "2", "match_times": "3"}}}'
    (folder / "fusion_result.json").write_text(counts)
    app.visit()
    app.drop(folder)
    server.ended(app.opened_id("runs"))
    expect(app.page.locator("[data-status=done]")).to_have_text("done, with gaps")
    stages = app.page.get_by_role("list", name="Passes")
    expect(stages).to_contain_text("cut short")
    stages.get_by_text("5 Last").click()
    expect(app.reason).to_contain_text("in the gap after")
    app.button("1 file skipped").click()
    expect(app.page.get_by_role("tabpanel")).to_contain_text("SomePass: 2 of 3 matches")
