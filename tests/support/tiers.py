"""The tests come in two tiers. `python3 -m pytest` runs the quick one, and with MAESTRO_TIER=slow the other.

Paths that are named, as in `python3 -m pytest tests packs`, run whole.
"""

import os
from fnmatch import fnmatch

import pytest

SLOW = [
    *("tests/e2e/*/*", "tests/e2e/test_jailed.py", "tests/e2e/test_packaging.py", "tests/test_sources.py"),
    *("tests/core/test_random_runs.py", "tests/core/lint/test_against_*", "tests/core/lint/*_mutations.py"),
    *("tests/system/test_processes.py", "tests/system/test_script_results.py", "tests/system/test_setbacks.py"),
    *("tests/features/install/*", "tests/features/worktrees/*", "tests/features/sharing/*"),
    *("tests/features/classic/*upgrade*", "tests/features/probes/*"),
    *("tests/verbs/test_changed_files.py", "tests/verbs/test_graph.py", "tests/verbs/test_limits.py"),
    *("tests/headless/tasks/*", "tests/headless/driver/test_host_faults.py", "tests/headless/driver/test_st*"),
    *("tests/frontends/web/*", "tests/frontends/hooks/*", "tests/frontends/test_*"),
]


def is_slow(path):
    """Of a pack's tests, only its smoke test is quick."""
    if path.startswith("packs/"):
        return not path.endswith("_smoke.py")
    return any(fnmatch(path, pattern) for pattern in SLOW)


def pytest_ignore_collect(collection_path, config):
    if config.args_source == pytest.Config.ArgsSource.TESTPATHS and fnmatch(collection_path.name, "test_*.py"):
        wanted = os.environ.get("MAESTRO_TIER") == "slow"
        return is_slow(collection_path.relative_to(config.rootpath).as_posix()) != wanted or None
    return None
