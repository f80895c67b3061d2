import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from support import showcase
from support.endpoint import Endpoint

CHROMIUM = (
    shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
)
SCREENS = {"desktop": {"width": 1280, "height": 800}, "phone": {"width": 390, "height": 760}}


@pytest.fixture(scope="session")
def shown(empty_workspace, tmp_path_factory):
    endpoint = Endpoint(showcase.answer).start()
    ws = empty_workspace.copy(tmp_path_factory.mktemp("page") / "a workspace")
    showcase.configure(ws, endpoint).evaluate(page=True)
    endpoint.stop()
    return ws


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM and not os.environ.get("CI"):
        pytest.skip("needs Chromium")
    expect.set_options(timeout=30_000)  # for a busy machine
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture(params=SCREENS.values(), ids=list(SCREENS))
def screen(request, page):
    """The page at each width."""
    page.set_viewport_size(request.param)
    return page


@pytest.fixture
def page(browser):
    page, trouble = browser.new_context(offline=True).new_page(), []
    page.on("console", lambda message: trouble.append(message.text))
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("request", lambda r: r.url.startswith(("file:", "data:")) or trouble.append(r.url))
    yield page
    page.context.close()
    assert trouble == []
