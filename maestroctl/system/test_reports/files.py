"""Find the report files that a command wrote.

One that is older than the command is from another run. So is one of a build that the command's output does not tell of.
"""

from __future__ import annotations

import glob
import os
import re
import time
from functools import cached_property
from pathlib import Path
from typing import Iterator, Sequence

from maestroctl.system.test_reports import junit, printed
from maestroctl.system.test_reports.cases import Report, unread
from maestroctl.system.test_reports.printed.lines import matches

_CLOCKS_DIFFER_NS = 5 * 10**9
_MANIFESTS = {"go.mod": "go", "Cargo.toml": "cargo", "pom.xml": "maven", "build.gradle": "gradle"}
_NOT_SEARCHED = re.compile(  # among them the places where a project keeps reports as test data
    r"/(?:\.[^/]*|node_modules|site-packages|__pycache__|src/\w+/resources"
    r"|(?:target|build)/(?:classes|test-classes|resources|it|tmp|debug|release))$"
)
_REPORTS = {
    "maven": re.compile(r".*/(?:surefire|failsafe)-reports/TEST-[^/]*\.xml"),
    "gradle": re.compile(r"(.*)/build/test-results/([^/]+)/TEST-[^/]*\.xml"),
}
_TASK = re.compile(r"> Task (:\S+)(?: (UP-TO-DATE|SKIPPED|NO-SOURCE))?")
_RUNNING = re.compile(r"(?:.*?\] )?Running ([^\s$]+)")
_CLASS = re.compile(r".*/TEST-([^$-]*).*\.xml")
_FAILED = re.compile(r"\[ERROR\] Failed to execute goal |BUILD FAILED in ")
_CRASHED = re.compile(r"\[ERROR\] .*(?:forked VM terminated|There was a timeout)|> Process .* finished with non-zero")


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
        for runner, pattern in _REPORTS.items():
            paths = [path for path in self._files if pattern.fullmatch(path)]
            new = [path for path in paths if self._counts(path)]
            own = list(filter(self._maven_has_run if runner == "maven" else self._gradle_has_run, new))
            yield from filter(None, (junit.read(path, self.cwd, runner) for path in own))
            if own != new or (own and self._has_stopped_early(runner)):  # the output may also have been hidden
                yield unread(runner)

    def _maven_has_run(self, report: str) -> bool:
        return _CLASS.sub(r"\1", report) in self._classes

    @cached_property
    def _classes(self) -> set[str]:
        return {running[1].partition("-")[0] for running in matches(self.logs, _RUNNING)}

    def _gradle_has_run(self, report: str) -> bool:
        """A project need not be named as its folder is. Its task is then one that no folder accounts for."""
        folder = os.path.dirname(report)
        tasks = self._tasks.keys() & {self._task_by_folder[folder]} or {
            task
            for task in self._tasks.keys() - self._task_by_folder.values()
            if task.endswith(f":{Path(folder).name}")
        }
        return any(self._tasks[task] in (None, "UP-TO-DATE") for task in tasks)

    def projects_of(self, runner: str) -> int:
        """How many of that tool's projects or modules it holds."""
        return sum(_manifest_of(os.path.basename(path)) == runner for path in self._files)

    def _has_stopped_early(self, runner: str) -> bool:
        has_modules = self.projects_of(runner) > 1
        return any(matches(self.logs, _CRASHED)) or (has_modules and any(matches(self.logs, _FAILED)))

    def _read(self, path: str) -> list[Report]:
        with open(path, "rb") as file:
            start = file.read(100)
        if start.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith(b"<"):
            return [run] if (run := junit.read(path, self.cwd, "junit")) else []
        return printed.read([path])

    @cached_property
    def _files(self) -> list[str]:
        """The manifests, and what may be reports."""
        found = []
        for folder, inner, files in os.walk(self.cwd):
            inner[:] = [name for name in inner if not _NOT_SEARCHED.search(f"{folder[len(self.cwd) :]}/{name}")]
            found += [os.path.join(folder, name) for name in files if name.startswith("TEST-") or _manifest_of(name)]
        return sorted(found)

    def _counts(self, path: str) -> bool:
        if not os.path.isfile(path):
            return False
        is_new = self.started <= os.stat(path).st_mtime_ns <= time.time_ns() + _CLOCKS_DIFFER_NS
        return is_new or os.path.dirname(os.path.normpath(path)) in self._up_to_date

    @cached_property
    def _up_to_date(self) -> set[str]:
        """The folders of which Gradle has said, in this run, that neither they nor the tested code has changed."""
        folders: dict[str, set[str]] = {}
        for folder, task in self._task_by_folder.items():
            folders.setdefault(task, set()).add(folder)
        # Two builds may have tasks of the same name, and the log does not say which ran.
        return {
            each.pop() for task, each in folders.items() if len(each) == 1 and self._tasks.get(task) == "UP-TO-DATE"
        }

    @cached_property
    def _task_by_folder(self) -> dict[str, str]:
        reports = filter(None, map(_REPORTS["gradle"].fullmatch, self._files))
        folders = {os.path.dirname(report[0]): report.groups() for report in reports}
        return {folder: _task_of(*place) for folder, place in folders.items()}

    @cached_property
    def _tasks(self) -> dict[str, str | None]:
        """Gradle's tasks, each with the reason why it was not run, if it was not."""
        return {task[1]: task[2] for task in matches(self.logs, _TASK)}


def _manifest_of(name: str) -> str | None:
    return _MANIFESTS.get("build.gradle" if name == "build.gradle.kts" else name)


def _task_of(project: str, task: str) -> str:
    """A Gradle task's full name, where projects are named as their folders are."""
    for root in (Path(project), *Path(project).parents):
        if (root / "settings.gradle").exists() or (root / "settings.gradle.kts").exists():
            return ":".join(["", *Path(project).relative_to(root).parts, task])
    return f":{task}"
