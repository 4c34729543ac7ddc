"""Builds the page into the wheel, so that an installed PassLens needs no Node.js."""

import os
import shutil
import subprocess
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

_BUILT = ("backend/passlens_server/static/index.html", "passes/passlens/io/drawing/draw.js")
_NO_NODE = """PassLens cannot build its page: Node.js 20 or later, with npm, is not on the PATH.
Install Node.js and try again, or install a built wheel, which needs none.
For the library, the command line and the API alone, set PASSLENS_WITHOUT_PAGE=1."""


class PageHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        # In an editable install the page is the Makefile's business.
        if version == "editable" or os.environ.get("PASSLENS_WITHOUT_PAGE"):
            return
        frontend, built = Path(self.root, "frontend"), [Path(self.root, each) for each in _BUILT]
        is_built, npm = all(path.exists() for path in built), shutil.which("npm")
        if npm is None or shutil.which("node") is None:
            if not is_built:
                raise SystemExit(_NO_NODE)
        elif not is_built or _last_change(frontend) > min(path.stat().st_mtime for path in built):
            if not (frontend / "node_modules").is_dir():
                subprocess.run([npm, "ci", "--include=dev"], cwd=frontend, check=True)
            subprocess.run([npm, "run", "build"], cwd=frontend, check=True)


def _last_change(frontend: Path) -> float:
    sources = [*frontend.glob("*.*"), *frontend.glob("src/**/*.*")]
    return max((path.stat().st_mtime for path in sources), default=0)
