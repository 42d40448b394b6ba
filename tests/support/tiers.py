"""The tests come in two tiers. `python3 -m pytest` runs the quick one, and with MAESTRO_TIER=slow the other.

Paths that are named, as in `python3 -m pytest tests packs`, run whole.
"""

import os
from fnmatch import fnmatch

import pytest

SLOW = """
    test_sources.py
    core/test_random_runs.py  core/lint/test_against_*  core/lint/*_mutations.py  core/run/test_stdin_*
    core/run/test_binds.py  core/run/test_writes.py  verbs/test_test_results.py
    verbs/approvals/test_signatures.py  verbs/approvals/test_two_clones.py
    system/test_ledger_file.py  system/test_processes.py  system/test_script_results.py  system/test_setbacks.py
    system/test_reports/test_real_*  system/test_side_by_side.py
    features/install/*  features/worktrees/*  features/sharing/*  features/probes/*  features/classic/*upgrade*
    features/forge/test_forge_verbs.py  features/knowledge/*  features/memory/*  features/packs/test_pack_commands.py
    verbs/test_changed_files.py  verbs/test_graph.py  verbs/test_limits.py  verbs/test_scenarios.py
    verbs/test_begin_issues.py  verbs/test_repair.py  verbs/test_verify_commit.py  system/test_trees.py
    headless/ci/*  headless/tasks/*  headless/plugins/*  headless/driver/test_[hrst]*
    frontends/web/*  frontends/hooks/*  frontends/test_*  frontends/cli/test_p*  frontends/cli/test_completion.py
    frontends/cli/test_answer.py  verbs/test_gate_code.py  verbs/test_fork.py  verbs/test_width.py
    e2e/*/*  e2e/test_cookbook.py  e2e/test_jailed.py  e2e/test_packaging.py
"""


def is_slow(path):
    """Of a pack's tests, only its smoke test is quick."""
    if path.startswith("packs/"):
        return not path.endswith("_smoke.py")
    return any(fnmatch(path, f"tests/{pattern}") for pattern in SLOW.split())


def pytest_ignore_collect(collection_path, config):
    if config.args_source == pytest.Config.ArgsSource.TESTPATHS and fnmatch(collection_path.name, "test_*.py"):
        wanted = os.environ.get("MAESTRO_TIER") == "slow"
        return is_slow(collection_path.relative_to(config.rootpath).as_posix()) != wanted or None
    return None
