"""The manual's links lead somewhere, and its examples do what it says."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from passlens.engine.passes import registered_passes
from passlens.transforms.pipelines import pipeline_named
from tests.shared_files import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def test_the_guide_to_removing_a_transdata(tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    sessions = blocks("find-a-transdata.md", "console")
    assert len(sessions) == 3
    for command, *shown in (each.splitlines() for each in "".join(sessions).split("$ ")[1:]):
        output = subprocess.check_output(
            command, shell=True, cwd=tmp_path, env=os.environ | {"PATH": path}, text=True
        )
        assert set(shown) <= set(output.splitlines()), command


def test_the_python_example():
    [code] = blocks("python.md", "python")
    output = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True)
    assert output.splitlines()[-1].startswith("joined 1048576 Make the channel counts")


def test_the_reference_has_each_pass_pipeline_and_route():
    passes, routes = ((ROOT / "docs" / page).read_text() for page in ("passes.md", "api.md"))
    for name, kind in registered_passes().items():
        assert f"`{name}`" in passes or not kind.__module__.startswith("passlens.")
    for name in ("ge", "mindspore"):
        assert ", ".join(f"`{spec}`" for spec in pipeline_named(name).passes) in passes
    for path in json.loads((ROOT / "docs/openapi.json").read_text())["paths"]:
        assert "/" + path.split("/")[-1] in routes
