"""Real compiler output that is kept beside the checkout, not in it."""

import os
from pathlib import Path

import onnx
import pytest

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared"
LIGHT_MODELS = sorted((Path(onnx.__file__).parent / "backend/test/data/light").glob("*.onnx"))


def shared(relative):
    """The path of a shared file. Without the folder a user's test skips, and CI's fails."""
    if not SHARED.is_dir():
        reason = "needs the folder ../shared with the sample files"
        pytest.fail(reason) if os.environ.get("CI") else pytest.skip(reason)
    return SHARED / relative


def light_model(name):
    return next(path for path in LIGHT_MODELS if path.stem == f"light_{name}")
