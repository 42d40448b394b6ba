"""Run a project's commands for a change: before it, on the old code with the new test, and on its commit."""

from __future__ import annotations

import os
import re
import tempfile
from contextlib import contextmanager
from typing import Iterator

from everyday.change_commit import CODE, DOCS, TESTS, kind_of
from maestroctl import api
from maestroctl.api import CheckFailed, Json, git

CHECKS = ("build", "lint", "typecheck")
TROUBLE_LINES = 12


def baseline() -> dict[str, Json]:
    """What fails before the change. The step takes the tests' results; `trouble` is set if they are of no use."""
    found = api.call("commands")["commands"]
    commands = {name: found[name] for name in ("setup", *CHECKS, "test") if name in found}
    if failure := _failure(commands, "setup"):
        raise failure
    failing = [name for name in CHECKS if _failure(commands, name)]
    with tempfile.TemporaryDirectory() as reports:
        failure = _failure(commands, "test", reports=reports)
        counts = api.test_counts(f"{reports}/test.json")
    is_of_use = counts is not None and (counts["passed"] or counts["failed"] or not counts["error"])
    trouble = [failure.message, *failure.lines[-TROUBLE_LINES:]] if failure and not is_of_use else []
    named = [f"`{name}`" for name in (*failing, *(["test"] if failure else []))]
    state = f"These fail already: {api.listed(named)}. Mend only what the request needs." if named else "Nothing fails."
    outputs = {"commands": commands, "failing": failing, "trouble": "\n".join(trouble), "state": state}
    api.reply(outputs, code=int(bool(failure and counts)))  # later steps ask whether the tests exited with 0 here


def checks(commands: dict[str, str], failing: list[str]) -> dict[str, Json]:
    """Each must pass, unless it failed before the change too."""
    if failure := _failure(commands, "setup"):
        raise failure
    failures = {name: _failure(commands, name) for name in CHECKS if name in commands}
    if new := [failure for name, failure in failures.items() if failure and name not in failing]:
        lines = [line for failure in new for line in failure.lines]
        raise CheckFailed("; ".join(failure.message for failure in new), lines, new[0].hint)
    told = [
        f"`{name}` FAILS, as it did before the change" if each else f"`{name}` passed"
        for name, each in failures.items()
    ]
    return {"found": ("; ".join(told) or "The project has no build, lint or typecheck command") + "."}


def _failure(commands: dict[str, str], name: str, **flags: Json) -> CheckFailed | None:
    try:
        if name in commands:
            api.call("worktree", "check", commands={name: commands[name]}, **flags)
    except CheckFailed as failure:
        return failure
    return None


def without(base: str, commands: dict[str, str], name: str, test: str, kind: str) -> dict[str, Json]:
    """Run the new tests on the old code. For a bug the step judges them; a feature's test must only not pass."""
    top = git.top_level(".")
    git.line(top, "reset", "--hard")  # an attempt that was cut off has left the old code
    if failure := _failure(commands, "setup"):
        raise failure
    with _old_code(top, base, test):
        *_, result = api.run_commands(
            {each: commands[each] for each in ("build", "test") if each in commands},
            os.getcwd(),
            api.local_path("logs", "without", git.current_branch(top) or ""),
            env={
                "PYTHONDONTWRITEBYTECODE": "1"
            },  # Python would take it for a file's that is put back in the same second
            stop_after=(),
            tests=["test"],
            **({"timeout": limit} if (limit := api.setting("repos", name, "timeout_s")) else {}),
        )
    api.tell(
        "\n".join([*result["tail"], "That was the OLD code with your tests. The test that you name must fail there."])
    )
    if kind == "bug":
        api.reply({}, code=int(bool(result["failure"])))
    endings = api.test_endings(result["tests"]["report"], test)
    if not result["failure"] or (endings and {"failed", "error"}.isdisjoint(endings)):
        raise CheckFailed(
            f"`{test}` must fail, but it passed or was skipped without the change, so it does not show it"
        )
    if endings is None:
        return {"found": "Without the change the test command fails; only its exit code is known."}
    return {"found": f"Without the change, the new test {'fails' if 'failed' in endings else 'cannot be run'}."}


@contextmanager
def _old_code(top: str, base: str, test: str) -> Iterator[None]:
    """Put the code back as it was, and keep the new tests. The branch does not move, so nothing can be lost."""
    changed = git.paths(top, "diff", "--name-only", "--no-renames", "-z", base, "HEAD", "--")
    kinds = {path: kind_of(path) for path in changed}
    # New tests may need a new setting or dependency, unless that is all that the change is.
    old = [path for path in changed if kinds[path] == CODE] or [p for p in changed if kinds[p] not in (TESTS, DOCS)]
    others = set(git.untracked(top))
    try:
        git.line(top, "--literal-pathspecs", "restore", f"--source={base}", "--staged", "--worktree", "--", *old)
        _keep_inline_test(top, base, old, test, [path for path in changed if kinds[path] == TESTS])
        yield
    finally:
        git.line(top, "reset", "--hard")
        for litter in set(git.untracked(top)) - others:
            git.line(top, "--literal-pathspecs", "clean", "-d", "--force", "--", litter)


def _keep_inline_test(top: str, base: str, sources: list[str], test: str, test_files: list[str]) -> None:
    """A test may lie in a source file, as in Rust. If no file of tests names it, the hunks that do are taken for it."""
    word = os.fsencode(re.findall(r"\w+", f"_ {test.partition('[')[0]}")[-1])
    if any(word in (git.file_at(top, "HEAD", path) or b"") for path in test_files):
        return
    for path in sources:
        before, after = (git.file_at(top, commit, path) for commit in (base, "HEAD"))
        if before and after and word in after and word not in before:
            api.write_file(os.path.join(top, path), _with_hunks_naming(word, before, after))


def _with_hunks_naming(word: bytes, before: bytes, after: bytes) -> bytes:
    from difflib import SequenceMatcher

    old, new = before.splitlines(True), after.splitlines(True)
    pairs = (
        (b"".join(old[a:b]), b"".join(new[c:d])) for _, a, b, c, d in SequenceMatcher(None, old, new).get_opcodes()
    )
    return b"".join(now if word in now else was for was, now in pairs)
