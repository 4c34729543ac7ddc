"""The session's server, and the rules that sort tests into tiers and onto workers."""

import compileall
import sys

import pytest

from tests.cli.command import passlens as command
from tests.server.running import Server
from tests.shared_files import ROOT, shared

# A test is slow if it is in one of these folders, uses one of these fixtures, starts the
# command or a server itself, or has the mark.
SLOW_FOLDERS = {"cli", "server"}
SLOW_FIXTURES = {"server", "minilm", "node_cases"}
# It takes minutes. Started late, it would leave the other worker with nothing to do.
LONGEST_FILE = "test_install.py"


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One real server for the whole session. A test that kills its server starts its own."""
    with Server(tmp_path_factory.mktemp("server") / "data") as running:
        yield running


@pytest.fixture(scope="session")
def server_url(server):
    return server.url


def pytest_sessionstart(session):
    # With PYTHONDONTWRITEBYTECODE set, every command and server would compile the source again.
    if sys.dont_write_bytecode and not hasattr(session.config, "workerinput"):
        for package in ("passes/passlens", "backend/passlens_server"):
            compileall.compile_dir(ROOT / package, quiet=2)


@pytest.hookimpl(tryfirst=True)  # Before `-m` and xdist read the marks.
def pytest_collection_modifyitems(items):
    for item in items:
        if "browser" in item.fixturenames:
            item.add_marker("browser")
        if item.path.parent.name in SLOW_FOLDERS or SLOW_FIXTURES & set(item.fixturenames):
            item.add_marker("slow")
        if _calls(item, command) or _calls(item, Server):
            item.add_marker("slow")
        if item.path.name == "test_samples.py" or _calls(item, shared):
            item.add_marker("samples")
        if _uses_module_fixture(item) and not item.get_closest_marker("xdist_group"):
            # One worker runs them all, so that the fixture is built once.
            item.add_marker(pytest.mark.xdist_group(f"{item.path.parent.name}-{item.path.stem}"))
    items.sort(key=lambda item: item.path.name != LONGEST_FILE)


def _calls(item, helper):
    return any(vars(item.module).get(name) is helper for name in item.function.__code__.co_names)


def _uses_module_fixture(item):
    definitions = item._fixtureinfo.name2fixturedefs.values()
    return any(overrides[-1].scope == "module" for overrides in definitions)
