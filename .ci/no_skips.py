"""A pytest plugin for CI, where every optional tool is installed: a skip there means that something went untested."""

import pytest


def _skips(config):
    return config.pluginmanager.get_plugin("terminalreporter").stats.get("skipped", [])


def pytest_sessionfinish(session):
    if _skips(session.config) and session.exitstatus == pytest.ExitCode.OK:
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


def pytest_terminal_summary(terminalreporter, config):
    if skips := _skips(config):
        terminalreporter.write_line(f"error: {len(skips)} skipped, and CI allows no skip", red=True)
