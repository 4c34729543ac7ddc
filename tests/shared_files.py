"""What tests need from outside the project: real compiler files, published models, programs."""

import os
from pathlib import Path

import pytest

from benchmarks.inputs import SAMPLES, WHERE_PUBLISHED
from benchmarks.models import LIGHT_MODELS, light_model

__all__ = ["LIGHT_MODELS", "ROOT", "SHARED", "light_model", "needs", "shared"]

ROOT = Path(__file__).parent.parent
SHARED = SAMPLES.parent


def needs(found, name):
    """Return `found`. If there is none, skip the test; where CI is set, fail it."""
    if not found:
        reason = f"needs {name}"
        pytest.fail(reason) if os.environ.get("CI") else pytest.skip(reason)
    return found


def shared(relative):
    """Return the path of a real file or folder, which is kept beside the checkout."""
    needs((SHARED / relative).exists(), f"the real files ../shared/{relative}; {WHERE_PUBLISHED}")
    return SHARED / relative
