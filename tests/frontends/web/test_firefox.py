"""The main paths again, in the system's Firefox. Playwright drives it over WebDriver BiDi, and needs no patched build.

Over BiDi there is no double click, no native drop and no word of a download, and no `change` follows `fill`.
"""

# ruff: noqa: F401

import shutil

import pytest
from test_board import test_a_run_is_watched_from_before_it_began
from test_builder import test_a_loop_and_a_gate_are_drawn_saved_and_run as draw_save_and_run
from test_decision import _never_from_memory, shop, test_a_person_reads_comments_and_answers
from test_knowledge_view import boxoffice, test_explore_and_then_type_a_story
from test_stats_view import history, test_the_figures_are_charted_and_laid_over_the_graph

PROGRAM = shutil.which("firefox-esr") or shutil.which("firefox")
PREFERENCES = {"network.dns.disabled": True, "network.proxy.type": 0, "dom.events.testing.asyncClipboard": True}


@pytest.fixture(scope="module")
def browser(driver):
    from playwright.sync_api import Error

    if not PROGRAM:
        pytest.skip("needs firefox")
    options = {"channel": "moz-firefox", "executable_path": PROGRAM, "firefox_user_prefs": PREFERENCES}
    try:
        launched = driver.firefox.launch(**options)
        launched.new_context().close()
    except Error as error:
        pytest.skip(f"this Playwright cannot drive this Firefox; see .ci/test-requirements.txt: {error.message}")
    yield launched
    launched.close()


def test_a_workflow_is_drawn_saved_and_run(page, server, repo):
    draw_save_and_run(page, server, None, repo, served=True)
