"""Installing the last commit as a user does. It needs the package registries."""

import os
import re
import shutil
import subprocess
import sys
import venv

import pytest

from tests.server.running import Server, clean_environment, expect, needs
from tests.shared_files import ROOT, light_model

SOURCE = f"git+{ROOT.as_uri()}"

pytestmark = pytest.mark.skipif(not (ROOT / ".git").exists(), reason="needs a Git checkout")


def pip(*arguments, cwd, **environment):
    command = [sys.executable, "-m", "pip", "--disable-pip-version-check", *map(str, arguments)]
    environment = clean_environment(**environment)
    return subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)


@pytest.fixture
def path_without_node(tmp_path):
    (folder := tmp_path / "bin").mkdir()
    (folder / "git").symlink_to(shutil.which("git"))
    return folder


def test_a_source_install_without_node_says_what_is_missing(tmp_path, path_without_node):
    result = pip("wheel", "--no-deps", SOURCE, cwd=tmp_path, PATH=path_without_node)
    assert result.returncode
    assert "Node.js 20 or later, with npm, is not on the PATH" in result.stderr


def test_a_wheel_built_from_git_serves_the_page_and_runs_resnet(tmp_path, path_without_node):
    needs(shutil.which("npm"), "Node.js")
    built = pip("wheel", "--no-deps", SOURCE, cwd=tmp_path)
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
