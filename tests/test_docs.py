"""The manual's links lead somewhere, and its examples do what it says."""

import ast
import json
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import get_args

import pytest

from passlens.engine.passes import describe, registered_passes
from passlens.engine.settings import PRECISIONS
from passlens.targets.notation import Group, TargetFile
from passlens.targets.table import Feature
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


@pytest.mark.slow
@pytest.mark.parametrize("page", ["find-a-transdata.md", "onnx-to-atc.md"])
def test_a_guide_shows_what_its_commands_print(tmp_path, page):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    sessions = blocks(page, "console")
    assert len(sessions) == 3
    for command, *shown in (each.splitlines() for each in "".join(sessions).split("$ ")[1:]):
        output = subprocess.check_output(
            command, shell=True, cwd=tmp_path, env=os.environ | {"PATH": path}, text=True
        )
        assert set(shown) <= set(map(str.rstrip, output.splitlines())), command


def test_the_python_example():
    [code] = blocks("python.md", "python")
    output = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True)
    assert output.splitlines()[-1].startswith("joined 1048576 Make the channel counts")


def test_the_reference_has_each_pass_and_pipeline():
    passes = (ROOT / "docs/passes.md").read_text()
    others = "".join((ROOT / "docs" / page).read_text() for page in ("fusions.md", "fixes.md"))
    for name, kind in registered_passes().items():
        assert f"`{name}`" in passes + others or not kind.__module__.startswith("passlens.")
    for name in ("ge", "mindspore"):
        assert ", ".join(f"`{spec}`" for spec in pipeline_named(name).passes) in passes


def test_the_reference_has_each_option_in_the_row_of_its_pass():
    rows = re.findall(r"^\| `([\w-]+)` \|(.*)", (ROOT / "docs/passes.md").read_text(), re.MULTILINE)
    for name, kind in registered_passes().items():
        if kind.__module__.startswith("passlens.") and ".fixes." not in kind.__module__:
            text = "".join(row for first, row in rows if first == name)
            assert [it.name for it in describe(kind).options if f"`{it.name}`" not in text] == []


@pytest.mark.parametrize(
    ("page", "words"),
    [
        ("kernel-choice.md", PRECISIONS),
        ("targets.md", get_args(Feature)),
        ("targets.md", TargetFile.__struct_fields__ + Group.__struct_fields__),
    ],
)
def test_the_reference_has_each_word_that_a_user_may_write(page, words):
    text = (ROOT / "docs" / page).read_text()
    assert [word for word in words if f"`{word}`" not in text] == []


def documented_routes():
    """Read api.md's routes. In "`GET /runs/{id}/graph`, `/text`", the second is a sibling."""
    text, routes = (ROOT / "docs/api.md").read_text(), set()
    for block in text.split("\n\n"):
        under = re.findall(r"`(/\S+)`", block.partition("|---")[0]) if "|---" in block else []
        waiting, methods, parent = [], [], ""
        for method, path in re.findall(r"`(GET|POST|PUT|PATCH|DELETE|) ?(/[^`?]*|)[^`]*`", block):
            if method and not path:
                waiting.append(method)
            elif path and path not in under:
                if method:
                    methods, waiting, parent = [*waiting, method], [], path.rpartition("/")[0]
                else:
                    path = parent + path
                is_relative = under and path.count("/") == 1
                prefixes = under if is_relative else [""]
                routes |= {(each, prefix + path) for each in methods for prefix in prefixes}
    return routes


def test_the_reference_has_exactly_the_routes_that_exist():
    def unnamed(routes):
        return {(method.upper(), re.sub(r"{\w+}", "{}", path)) for method, path in routes}

    paths = json.loads((ROOT / "docs/openapi.json").read_text())["paths"]
    served = {(method, path.removeprefix("/api/v1")) for path in paths for method in paths[path]}
    assert unnamed(documented_routes()) == unnamed(served)


def defined_names(path):
    """The functions, classes and `Class.method`s of a source file."""
    names = set()
    for node in ast.parse(path.read_text("utf-8")).body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            methods = [each.name for each in node.body if isinstance(each, ast.FunctionDef)]
            names |= {node.name, *(f"{node.name}.{method}" for method in methods)}
    return names


def test_the_table_of_upstream_functions_names_code_that_exists():
    section = (ROOT / "docs/passes.md").read_text().split("## Upstream functions")[1]
    cells = re.findall(r"^\| `.* \| (.*) \|$", section.split("\n## ")[0], re.MULTILINE)
    entries = re.findall(r"`(?:([^`:]+):)?([^`]+)`", " ".join(cells))
    assert len(entries) > 30
    missing, path = [], None
    for file, name in entries:
        path = ROOT / "passes/passlens" / file if file else path
        if not path.is_file() or name not in defined_names(path):
            missing.append(f"{path.name}:{name}")
    assert missing == []
