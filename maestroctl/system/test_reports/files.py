"""Find the report files that a command wrote. One that is older than the command is from another run."""

from __future__ import annotations

import glob
import os
import re
import time
from functools import cached_property
from typing import Iterator, Sequence

from maestroctl.system.test_reports import junit, printed
from maestroctl.system.test_reports.cases import Report, unread
from maestroctl.system.test_reports.printed.lines import matches

_CLOCKS_DIFFER_NS = 5 * 10**9
_MANIFESTS = {"go.mod", "Cargo.toml"}
_NOT_SEARCHED = {"node_modules", "site-packages", "__pycache__", "classes", "test-classes", "resources"}
_MAVEN_REPORT = re.compile(r"/(?:surefire|failsafe)-reports/TEST-[^/]*\.xml$")
_GRADLE_REPORT = re.compile(r"(.*)/build/test-results/([^/]+)/TEST-[^/]*\.xml")
_UP_TO_DATE = re.compile(r"(?:> Task )?(:\S+) UP-TO-DATE$")
_CUT_SHORT = {
    "maven": re.compile(
        r"(?:\[\w+\] )?(?:COMPILATION ERROR|.* \.+ ?SKIPPED$|.*The forked VM terminated|.*There was a timeout"
        r"|Failed to execute goal (?!\S*(?:surefire|failsafe))|.*mvn <\w+> -rf :)"
    ),
    "gradle": re.compile(r"Execution failed for task '(?![^']*[tT]est')|.*finished with non-zero exit value"),
}
_GRADLE_TASK = re.compile(r"> Task :|BUILD FAILED")


class Folder:
    """Where a command ran."""

    def __init__(self, cwd: str, logs: Sequence[str], started: int) -> None:
        self.cwd, self.logs, self.started = cwd, logs, started

    def named(self, patterns: Sequence[str]) -> Iterator[Report]:
        """The results in the files that these patterns or folders name. Each must name some."""
        runs: dict[str, list[Report]] = {}
        for pattern in patterns:
            whole = os.path.join(glob.escape(self.cwd), pattern)
            if os.path.isdir(os.path.join(self.cwd, pattern)):
                whole = os.path.join(whole, "**", "*.xml")
            paths = [os.path.realpath(path) for path in sorted(glob.glob(whole, recursive=True)) if self._counts(path)]
            runs.update({path: self._read(path) for path in paths if path not in runs})
            if not any(runs[path] for path in paths):
                yield unread("junit")
        yield from (run for each in runs.values() for run in each)

    def of_builds(self) -> Iterator[Report]:
        """The results that Maven and Gradle left in their usual places."""
        runners, has_old_reports = set(), False
        for runner, path in self._build_reports():
            if not self._counts(path):
                has_old_reports |= runner == "gradle"
            elif run := junit.read(path, self.cwd, runner):
                runners.add(runner)
                yield run
        yield from (unread(runner) for runner in sorted(runners) if any(matches(self.logs, _CUT_SHORT[runner])))
        if "gradle" in runners and has_old_reports:
            # A quiet build does not say what was up to date, and one that failed may not have reached every project.
            said = {found[0] for found in matches(self.logs, _GRADLE_TASK)}
            if said != {"> Task :"}:
                yield unread("gradle")

    def _read(self, path: str) -> list[Report]:
        with open(path, "rb") as file:
            start = file.read(100)
        if start.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith(b"<"):
            return [run] if (run := junit.read(path, self.cwd, "junit")) else []
        return printed.read([path])

    def has(self, manifest: str) -> bool:
        """Whether it, or a folder within it, has this one of the manifests."""
        return any(os.path.basename(path) == manifest for path in self._files)

    def _build_reports(self) -> Iterator[tuple[str, str]]:
        for path in self._files:
            if _MAVEN_REPORT.search(path):
                yield "maven", path
            elif _GRADLE_REPORT.fullmatch(path):
                yield "gradle", path

    @cached_property
    def _files(self) -> list[str]:
        found = []
        for folder, inner, files in os.walk(self.cwd):
            inner[:] = [name for name in inner if not name.startswith(".") and name not in _NOT_SEARCHED]
            found += [os.path.join(folder, name) for name in files if name.startswith("TEST-") or name in _MANIFESTS]
        return sorted(found)

    def _counts(self, path: str) -> bool:
        if not os.path.isfile(path):
            return False
        is_new = self.started <= os.stat(path).st_mtime_ns <= time.time_ns() + _CLOCKS_DIFFER_NS
        return is_new or self._is_up_to_date(path)

    def _is_up_to_date(self, path: str) -> bool:
        """Whether Gradle has said, in this run, that neither this report nor the code that it tested has changed."""
        if not (report := _GRADLE_REPORT.fullmatch(path)):
            return False
        project, task = report.groups()
        root = project
        while root != "/" and not any(os.path.exists(f"{root}/settings.gradle{end}") for end in ("", ".kts")):
            root = os.path.dirname(root)
        steps = [] if root in ("/", project) else os.path.relpath(project, root).split("/")
        return ":".join(["", *steps, task]) in self._tasks_up_to_date

    @cached_property
    def _tasks_up_to_date(self) -> set[str]:
        return {found[1] for found in matches(self.logs, _UP_TO_DATE)}
