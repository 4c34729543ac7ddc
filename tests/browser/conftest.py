import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.driver import Driver
from tests.server.running import PATIENCE_SECONDS

expect.set_options(timeout=PATIENCE_SECONDS * 250)


@pytest.fixture(scope="module")
def browser():
    """PASSLENS_CHROMIUM, else a Chromium on the PATH, else the one that Playwright installed.

    It lasts for one module, since Playwright holds the event loop that other tests need.
    """
    found = (shutil.which(name) for name in ("chromium", "chromium-browser", "google-chrome"))
    path = os.environ.get("PASSLENS_CHROMIUM") or next(filter(None, found), None)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path)
        yield browser
        browser.close()


@pytest.fixture
def open_app(browser):
    """Makes a `Driver` for a server's address. Whatever the console complains of fails the test."""
    drivers = []

    def open_app(url="", **context_options):
        drivers.append(Driver(browser, url, **context_options))
        return drivers[-1]

    yield open_app
    complaints = [complaint for driver in drivers for complaint in driver.close()]
    assert not complaints


@pytest.fixture
def app(open_app, server_url):
    """A fresh browser profile on the session's server."""
    return open_app(server_url)
