"""What `go test` prints with -v, one package at a time, or with -json."""

from __future__ import annotations

import json
import re
from itertools import accumulate
from typing import Iterator

from maestroctl.system.test_reports.cases import ERROR, FAILED, PASSED, SKIPPED, Case, Report, unread

_PACKAGE = r"(ok  |FAIL|\?   )\t(\S+)(\t\(cached\)|\t[\d.]+s|\s\[[a-z ]+\])"
OPENING = rf"=== RUN   (?:Test|Example|Fuzz)|--- FAIL: |{_PACKAGE}"
JSON_OPENING = r'\{(?:"Time":"[^"]+",)?"Action":"[a-z]+","Package":'

_END = re.compile(_PACKAGE)
# These may follow what a test has printed without ending its line.
_STEP = re.compile(r"=== (RUN  |PAUSE|CONT ) (\S+)$")
_RESULT = re.compile(r"--- (PASS|FAIL|SKIP): (\S+) \([\d.]+s\)$")
_STATUSES = {"pass": PASSED, "fail": FAILED, "skip": SKIPPED}


def read(lines: Iterator[str]) -> Report | None:
    package = _Package()
    for line in lines:
        if step := _STEP.search(line):
            package.step(step[1].strip(), step[2])
        elif result := _RESULT.search(line):
            package.result(result[2], _STATUSES[result[1].lower()])
        elif line in ("PASS", "FAIL"):
            package.has_verdict = True
        elif end := _END.match(line):
            if not (package.active and (package.has_verdict or end[1] != "FAIL" or "[" in end[3])):
                return package.report(end[2], line)
            package.has_verdict = False  # a test has printed this, or a `go test` that it started
    return None


class _Package:
    def __init__(self) -> None:
        self.tests: list[list[str]] = []  # names and statuses
        self.open: dict[str, dict[str, list[str]]] = {}  # by top-level test, those whose results may still come
        self.active: set[str] = set()  # the top-level tests that are running and not paused
        self.ended = ""  # the last of them to end, whose subtests' results follow its own
        self.has_verdict = False
        self.has_other_results = False

    def step(self, kind: str, name: str) -> None:
        top = name.partition("/")[0]
        if kind == "RUN" and name == top and not self.active:  # only a test's own output can start one beside it
            self.open.pop(self.ended, None)
            self.open[top], self.ended, self.has_verdict = {}, "", False
        if top not in self.open or top == self.ended:
            return
        if kind == "RUN" and name not in self.open[top]:
            self.open[top][name] = [name, ERROR]
            self.tests.append(self.open[top][name])
        if name == top:
            (self.active.discard if kind == "PAUSE" else self.active.add)(top)

    def result(self, name: str, status: str) -> None:
        top = name.partition("/")[0]
        if name not in self.open.get(top, ()):
            self.has_other_results = True
            return
        self.open[top][name][1] = status
        if name == top and top != self.ended:
            self.open.pop(self.ended, None)
            self.active.discard(top)
            self.ended, self.has_verdict = top, False

    def report(self, package: str, line: str) -> Report:
        if self.tests:
            return _report(package, self.tests, line.startswith("FAIL"), self.has_verdict)
        if self.has_other_results or (line.startswith("ok") and "[no tests to run]" not in line):
            return unread("go")  # it ran without -v
        return _report(package, [], line.startswith("FAIL"), not line.startswith("FAIL"))


def read_json(lines: Iterator[str]) -> Report | None:
    """The events of packages that run side by side are mixed, so this reads until none is left running."""
    running: dict[str, dict[str, str]] = {}
    with_verdict, reports = set(), []
    for line in lines:
        try:
            event = json.loads(line)
            action, package, test = str(event["Action"]), str(event["Package"]), str(event.get("Test", ""))
        except (ValueError, LookupError, TypeError, RecursionError):
            continue
        tests = running.setdefault(package, {})
        if test and (action == "run" or action in _STATUSES) and tests.get(test) != FAILED:
            tests[test] = _STATUSES.get(action, ERROR)
        elif not test and event.get("Output") in ("PASS\n", "FAIL\n"):
            with_verdict.add(package)
        elif not test and action in _STATUSES:
            results = [list(each) for each in running.pop(package).items()]
            reports.append(_report(package, results, action == "fail", action != "fail" or package in with_verdict))
            if not running:
                cases = tuple(case for report in reports for case in report.cases)
                return Report(("go",), cases, all(report.is_whole for report in reports))
    return None


def _report(package: str, tests: list[list[str]], has_failed: bool, is_whole: bool) -> Report:
    folders = package.split("/")
    parents = {name.rpartition("/")[0] for name, _ in tests}
    have_run: set[str] = set()
    for test in reversed(tests):  # go passes a test whose subtests were all skipped
        if test[1] == PASSED and test[0] in parents and test[0] not in have_run:
            test[1] = SKIPPED
        if test[1] != SKIPPED:
            have_run.update(accumulate(test[0].split("/"), "{}/{}".format))
    cases = [Case(f"{package}.{name}", status, None, (*folders, *name.split("/"))) for name, status in tests]
    if has_failed and all(case.status in (PASSED, SKIPPED) for case in cases):  # its build, its init or its TestMain
        cases.append(Case(package, ERROR, None, tuple(folders)))
    return Report(("go",), tuple(cases), is_whole)
