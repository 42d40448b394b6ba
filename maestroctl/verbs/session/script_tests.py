"""Look at what a command with `tests` has left: its tests' results, and the edits to tests since the baseline."""

from __future__ import annotations

import os
import re
import shutil
import tempfile
from typing import TYPE_CHECKING, Mapping, Sequence

from maestroctl.core.run.facts import MISSING
from maestroctl.core.run.state import Tested
from maestroctl.core.run.tested import counting, telling
from maestroctl.core.run.tested.requirements import Requirements
from maestroctl.core.run.tested.telling import EXTENDED, REWRITTEN, SETTING
from maestroctl.errors import Problem
from maestroctl.syntax import jsontext
from maestroctl.syntax.template import Unusable
from maestroctl.system import logs, saved_reports, test_files, test_reports
from maestroctl.system.project import Project
from maestroctl.system.redaction import Secrets
from maestroctl.system.trees import TreeStore

if TYPE_CHECKING:
    from maestroctl.core.run.events import Ran
    from maestroctl.core.run.locations import StepLocation
    from maestroctl.core.run.state import Command, State
    from maestroctl.core.workflow.model import Tests
    from maestroctl.system.project.running import Running

MAX_FILES = 200  # in one list of a step's row
_MAX_PATH = 900  # a key of the ledger must be shorter than 1,000 characters
# How Python, Node, npm, make and shells say that there was nothing to run. Their exit code is that of a failed test.
_NOT_LOADED = re.compile(
    r"No module named|ImportError: |Cannot find (module|package) |Missing script: |No rule to make target "
    r"|command not found|^\S*sh: .*: not found$",
    re.MULTILINE,
)
_LOG_END = 2000  # bytes


class Reading:
    """The results of one attempt's tests. Until they are recorded they are in files, which a later call can read."""

    def __init__(self, files: Running, state: State, location: StepLocation, tests: Tests) -> None:
        self.files, self.state, self.location, self.tests = files, state, location, tests
        self.inbox = os.path.join(files.scratch, "inbox")

    def variables(self, env: Mapping[str, str]) -> dict[str, str]:
        """What to add to the command's environment."""
        self.files.project.local_for_writing()
        shutil.rmtree(self.inbox, ignore_errors=True)
        return {**test_reports.variables(self.files.scratch, env), saved_reports.INBOX: self.inbox}

    def checkout_with_reports(self, command: Command) -> str | None:
        """The checkout in whose files its results are looked for, if any. Nothing there says who wrote a report."""
        folder = os.path.normpath(self.files.project.path(command.cwd or "."))
        return Project(folder).repository() if self.tests.reports or test_reports.has_builds(folder) else None

    def add_to(self, event: Ran, command: Command, printed: Sequence[str]) -> None:
        try:
            wanted = Requirements(self.state, self.location, self.tests)
        except Unusable:  # the engine finds the same, and fails the step with it
            return
        folder = os.path.normpath(self.files.project.path(command.cwd or "."))
        if os.path.isdir(self.inbox) and not wanted.reports:
            report = saved_reports.handed_in(self.inbox)
        else:
            report = test_reports.read(self.files.scratch, folder, printed, wanted.reports)
        if report is None:
            if event.exit_code and any(_NOT_LOADED.search(logs.read_end(path, _LOG_END)[0]) for path in printed):
                event.fault = f"exited with {event.exit_code} and ran no test: a program or a module is missing"
            return
        report = saved_reports.redacted(report, Secrets(command.env, command.cwd))
        results = _results(report)
        event.tests = counting.count(results, is_whole=report.is_whole, baseline=wanted.roster(), excuse=wanted.excuse)
        named = [test_reports.find(report, name) for name, _ in wanted.named]
        event.tests.named = [sorted({case.status for case in cases}) for cases in named]
        files = {_storable(case.file) for cases in named for case in cases if case.file}
        event.tests.files = sorted(filter(test_files.holds_tests, files))[:MAX_FILES]
        event.roster = counting.roster_of(results) if self.tests.is_baseline else {}


def edits(project: Project, run: str, command: Command, earlier: list[str], tree: str) -> str:
    """The answer to `Files.edits_to_tests`. Raises Unusable if git cannot tell."""
    trees, folder = TreeStore(project, run), command.cwd or "."
    try:
        tree = trees.take(folder).tree if tree in ("", MISSING) else tree
        removals = trees.lines_removed(folder, earlier[0], tree) if earlier else None
        undone = _undone(trees, folder, [*earlier, tree], removals) if removals and earlier[1:] else []
        undone += _cut_short(trees, folder, [earlier[0], tree], removals) if removals else []
    except Problem as problem:
        raise Unusable(problem.message) from None
    if removals is None:
        return jsontext.encode({"tree": tree})
    changed = _edited(removals, [" ".join(command.argv), *command.env.values()], undone)
    return jsontext.encode({"tree": tree, "changed": changed})


def _undone(trees: TreeStore, folder: str, three: list[str], overall: Mapping[str, int | None]) -> list[str]:
    """The files that gained lines from the first tree to the second, and have lost some of those in the third.

    That is how a new test is weakened inside a source file. Such a line is missed on the way, but not overall.
    """
    first, then = (trees.lines_removed(folder, *pair) for pair in zip(three, three[1:]))
    return [path for path, gone in first.items() if (gone or 0) + (then.get(path) or 0) > (overall.get(path) or 0)]


def _cut_short(trees: TreeStore, folder: str, two: Sequence[str], removals: Mapping[str, int | None]) -> list[str]:
    """The files of tests that have only gained lines, but with a `return` among them that old lines follow."""
    extended = [path for path, gone in removals.items() if gone == 0 and test_files.holds_tests(path)][:MAX_FILES]
    if not extended or not test_files.returns_early(trees.patch(folder, two[0], two[1], extended)):
        return []
    return [path for path in extended if test_files.returns_early(trees.patch(folder, two[0], two[1], [path]))]


def since(
    project: Project, folder: str, commits: Sequence[str], reports: Sequence[str], command: str, only_doubts: bool
) -> list[str]:
    """What a step would tell of its baseline, for results that were saved on an earlier and a later commit."""
    before, now = map(saved_reports.load, reports)
    roster = counting.roster_of(_results(before)) if before else None
    seen = counting.count(_results(now), is_whole=now.is_whole, baseline=roster) if now else Tested()
    with tempfile.TemporaryDirectory() as scratch:
        trees = TreeStore(project, "", scratch)
        removals = trees.lines_removed(folder, *commits)
        seen.changed = _edited(removals, [command], _cut_short(trees, folder, commits, removals))
    tell = telling.doubts if only_doubts else telling.of_the_baseline
    return [f"{sentence}." for sentence in tell(seen, Tested(known=bool(before)))]


def _results(report: test_reports.Report) -> counting.Results:
    return [(case.name, case.status) for case in report.cases]


def _edited(removals: Mapping[str, int | None], command: list[str], weakened: list[str]) -> dict[str, str]:
    named = test_files.named_in(command)
    kinds = {path: kind for path, removed in removals.items() if (kind := _kind(path, removed, named))}
    kinds.update({path: REWRITTEN for path in weakened if kinds.get(path) != SETTING})
    gravest = sorted(kinds, key=lambda path: ((SETTING, REWRITTEN, EXTENDED).index(kinds[path]), path))[:MAX_FILES]
    return {_storable(path): kinds[path] for path in gravest}


def _storable(path: str) -> str:
    return path.encode(errors="replace").decode()[:_MAX_PATH]


def _kind(path: str, removed: int | None, named: set[str]) -> str | None:
    if test_files.is_setting(path):
        return SETTING
    if test_files.holds_tests(path):
        return EXTENDED if removed == 0 else REWRITTEN
    return SETTING if path in named else None
