"""The real server, and the real Chromium. Without Playwright or Chromium, the tests that need a browser skip."""

import threading
from contextlib import ExitStack

import chromium
import pytest

from maestroctl.features.install import bundle as assembly
from maestroctl.frontends.web.access import PERSONS
from maestroctl.frontends.web.server import UiServer
from maestroctl.system.project import Project
from maestroctl.verbs.context import Context

PATIENCE_MS = 60_000
# The page's pauses pass three times as fast. A toast stays, so that no test has to be in time for it.
PACE = """{
  const later = setTimeout;
  window.setTimeout = (then, ms = 0) => (ms < 2000 ? later(then, ms / 3) : 0);
}"""


@pytest.fixture
def serve(repo):
    """Each call starts a server of the project, on a port of its own."""

    def start(access=PERSONS):
        serving = stack.enter_context(UiServer(Context(Project(str(repo.root)), ["maestroctl"], print), 0, access))
        threading.Thread(target=serving.serve_forever, args=[0.01], daemon=True).start()
        stack.callback(serving.shutdown)
        return serving

    with ExitStack() as stack:
        yield start


@pytest.fixture
def server(serve):
    return serve()


@pytest.fixture(scope="session")
def driver():
    playwright = pytest.importorskip("playwright.sync_api")
    playwright.expect.set_options(timeout=PATIENCE_MS)
    with playwright.sync_playwright() as started:
        yield started


@pytest.fixture(scope="session")
def browser(driver):
    if not chromium.PROGRAM:
        pytest.skip("needs chromium")
    return chromium.launch(driver)


@pytest.fixture
def page(browser):
    """A laptop's window. The test fails if a script does, if the policy blocks something, or on a foreign request."""
    context, troubles = browser.new_context(viewport={"width": 1440, "height": 900}), []
    context.set_default_timeout(PATIENCE_MS)
    context.add_init_script(PACE)
    if browser.browser_type.name == "chromium":  # Firefox has a preference for it
        context.grant_permissions(["clipboard-read", "clipboard-write"])
    opened = context.new_page()
    opened.on("pageerror", lambda error: troubles.append(error))
    opened.on("console", lambda said: "Content Security Policy" in said.text and troubles.append(said.text))
    own = ("http://127.0.0.1:", "file:", "data:", "blob:")
    opened.on("request", lambda request: request.url.startswith(own) or troubles.append(request.url))
    yield opened
    context.close()
    assert troubles == []


@pytest.fixture
def bench(page, server, repo):
    from workbench import FLOW, PATH, Bench  # which needs Playwright

    repo.write(PATH, FLOW)
    return Bench(page).visit(server, f"path={PATH}&node=build")


@pytest.fixture
def file_url(tmp_path):
    (tmp_path / "builder.html").write_text(assembly.assemble().html, encoding="utf-8")
    return (tmp_path / "builder.html").as_uri()
