"""Run a project's commands for a change: before it, on the old code with the new tests, and on its commit."""

from __future__ import annotations

import os
import re
import sys
import tempfile
from contextlib import contextmanager
from typing import Iterator

from everyday.file_kinds import CODE, DOCS, TESTS, kind_of
from maestroctl import api
from maestroctl.api import CheckFailed, Json, git

CHECKS = ("build", "lint", "typecheck")
TROUBLE_SIZE = 1200
NOT_RUN = 127  # as a shell exits, so that the step takes it for no failed test
_OLD_CODE = "That was the OLD code with your tests. The test that you name must fail there."
_FAILS = "On the old code the new test fails, as it should."
_DOES_NOT_LOAD = "On the old code the new test does not compile or load, as is usual where it calls something new."
_ONLY_THE_EXIT_CODE = "On the old code the test command fails, as it should; only its exit code is known."
_RUST_TESTS = re.compile(rb"^#\[cfg\(test\)\]\s*(pub )?mod \w+ *\{", re.MULTILINE)


def survey() -> dict[str, Json]:
    """The commands, those of the checks that fail before the change, and those that it takes to run the tests."""
    commands = _only(api.call("commands")["commands"], "setup", *CHECKS, "test")
    _set_up(commands)
    failing = [name for name in CHECKS if _failure(_only(commands, name))]
    to_test = _only(commands, *{"build", "test"}.difference(failing)) if "test" in commands else {}
    return {"commands": commands, "failing": failing, "to_test": to_test}


def trouble() -> dict[str, Json]:
    """The end of what the step `baseline` has said, for a gate."""
    step = os.environ["MAESTRO_STEP"].rpartition("trouble")[0] + "baseline"
    log = api.call("status", slug=os.environ["MAESTRO_SLUG"], json=True)["steps"][step].get("log")
    return {"text": api.log_end(log, TROUBLE_SIZE) if log else "Its log is not on this machine."}


def checks(commands: dict[str, str], failing: list[str]) -> dict[str, Json]:
    """Each must pass, unless it failed before the change too."""
    _set_up(commands)
    failures = {name: _failure(_only(commands, name)) for name in CHECKS if name in commands}
    if new := [failure for name, failure in failures.items() if failure and name not in failing]:
        lines = [line for failure in new for line in failure.lines]
        raise CheckFailed("; ".join(failure.message for failure in new), lines, new[0].hint)
    told = [f"`{name}` {'FAILS, as it did before' if failure else 'passed'}" for name, failure in failures.items()]
    return {"found": ("; ".join(told) or "The project has no build, lint or typecheck command") + "."}


def _only(commands: dict[str, str], *names: str) -> dict[str, str]:
    return {name: text for name, text in commands.items() if name in names}


def _set_up(commands: dict[str, str]) -> None:
    if failure := _failure(_only(commands, "setup")):
        raise failure


def _failure(commands: dict[str, str], **flags: Json) -> CheckFailed | None:
    try:
        if commands:
            api.call("worktree", "check", commands=commands, **flags)
    except CheckFailed as failure:
        return failure
    return None


def without(base: str, commands: dict[str, str], made: dict[str, Json]) -> dict[str, Json]:
    """Run the new tests on the old code. For a bug the step judges them; a feature's test must only not pass."""
    top, test = git.top_level("."), made["test"]
    if git.commit_of(top, "HEAD") != made["commit"]:  # an attempt that was cut off has left the old code
        git.line(top, "reset", "--hard", made["commit"])
    _set_up(commands)
    with tempfile.TemporaryDirectory() as reports, _old_code(top, base, made["commit"]):
        failure = _failure(made["to_test"], reports=reports)
        has_run = bool(os.listdir(reports))
        endings = api.test_endings(f"{reports}/test.json", test) if has_run else ["error"]
    for line in [*([*failure.lines, failure.message] if failure else []), _OLD_CODE]:
        api.tell(line)
    if made["kind"] == "bug":
        sys.exit(int(bool(failure)) if has_run else NOT_RUN)
    if endings is None and failure:
        return {"found": _ONLY_THE_EXIT_CODE}
    if endings is None or ("passed" in endings and {"failed", "error"}.isdisjoint(endings)):
        raise CheckFailed(f"`{test}` must fail, but it passed without the change, so it does not show it")
    return {"found": _FAILS if "failed" in endings else _DOES_NOT_LOAD}


@contextmanager
def _old_code(top: str, base: str, commit: str) -> Iterator[None]:
    """Put the code back as it was, and keep the new tests. Only a commit can be checked, so it is one for a while."""
    kinds = {path: kind_of(path) for path in git.paths(top, "diff", "--name-only", "--no-renames", "-z", base, commit)}
    # New tests may need a new setting or dependency, unless that is all that the change is.
    old = [path for path in kinds if kinds[path] == CODE] or [
        path for path in kinds if kinds[path] not in (TESTS, DOCS)
    ]
    try:
        git.line(top, "--literal-pathspecs", "restore", f"--source={base}", "--staged", "--worktree", "--", *old)
        for path in filter(lambda path: path.endswith(".rs"), old):
            if (before := git.file_at(top, base, path)) and (after := git.file_at(top, commit, path)):
                api.write_file(os.path.join(top, path), with_new_tests(before, after))
                git.line(top, "--literal-pathspecs", "add", "--", path)
        message = "Try the new tests on the old code"
        trial = git.line(top, "commit-tree", "--no-gpg-sign", "-p", commit, "-m", message, git.line(top, "write-tree"))
        git.line(top, "reset", "--soft", trial)
        yield
    finally:
        git.line(top, "reset", "--hard", commit)


def with_new_tests(before: bytes, after: bytes) -> bytes:
    """The old code of a Rust file, and the module of tests that ends the new one."""
    tests = _RUST_TESTS.search(after)
    return _RUST_TESTS.split(before)[0] + after[tests.start() :] if tests else before
