"""Installing the working tree as a user does. It needs the package registries."""

import os
import re
import shutil
import subprocess
import sys
import venv

import pytest

from tests.server.running import Server, clean_environment, expect, needs
from tests.shared_files import ROOT, light_model


def pip(*arguments, cwd, **environment):
    command = [sys.executable, "-m", "pip", "--disable-pip-version-check", *map(str, arguments)]
    environment = clean_environment(**environment)
    return subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A copy of the working tree as a fresh clone would be, with nothing built."""
    needs((ROOT / ".git").exists(), "a Git checkout")
    folder = tmp_path_factory.mktemp("source")
    asked = pip("index", "versions", "--retries", 0, "hatchling", cwd=folder)
    needs(asked.returncode == 0, "the Python package index")
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listing, cwd=ROOT, text=True).split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    return folder


@pytest.fixture
def path_without_node(tmp_path):
    (folder := tmp_path / "bin").mkdir()
    return folder


def test_a_source_install_without_node_says_what_is_missing(source, tmp_path, path_without_node):
    result = pip("wheel", "--no-deps", source, cwd=tmp_path, PATH=path_without_node)
    assert result.returncode
    assert "Node.js 20 or later, with npm, is not on the PATH" in result.stderr


def test_a_wheel_serves_the_page_and_runs_resnet(source, tmp_path, path_without_node):
    needs(shutil.which("npm"), "Node.js")
    # In a copy, so that the other test never finds the page built.
    built = pip("wheel", "--no-deps", shutil.copytree(source, tmp_path / "source"), cwd=tmp_path)
    assert built.returncode == 0, built.stderr
    (wheel,) = tmp_path.glob("passlens-*.whl")
    venv.create(tmp_path / "venv", symlinks=os.name == "posix")
    python, command = tmp_path / "venv/bin/python", tmp_path / "venv/bin/passlens"
    options = ["--no-compile", "--constraint", ROOT / "constraints.txt"]
    installed = pip("--python", python, "install", *options, wheel, cwd=tmp_path)
    assert installed.returncode == 0, installed.stderr

    bare = {"PATH": path_without_node, "PYTHONPATH": "", "PYTHONDONTWRITEBYTECODE": ""}
    with Server(tmp_path / "data", program=[command], **bare) as server:
        page = server.api.get(server.url).text
        assets = re.findall(r'"(/assets/[^"]+)"', page)
        assert assets
        for path in (*assets, "/docs", "/swagger/swagger-ui-bundle.js"):
            assert server.api.get(server.url + path).status_code == 200
        run = server.ended(expect(server.api.post("/examples/resnet50"), 202)["id"])
        assert (run["status"], run["steps"] > 1000) == ("done", True)
        assert server.ended(expect(server.api.post("/examples/dump"), 202)["id"])["steps"]
    drawing = [command, "convert", light_model("squeezenet"), "-o", "model.svg"]
    subprocess.run(drawing, cwd=tmp_path, env=clean_environment(**bare), check=True)
    assert "Conv" in (tmp_path / "model.svg").read_text()
