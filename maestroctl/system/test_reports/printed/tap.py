"""The Test Anything Protocol, up to version 14. A stream is believed only if its tests are numbered in order."""

from __future__ import annotations

import re
from typing import Iterator, List, Tuple

from maestroctl.system.test_reports.cases import ERROR, FAILED, PASSED, SKIPPED, Case, Report, unread

OPENING = r"TAP version \d+$|1\.\.\d+(?: +#.*)?$|(?:not )?ok 1(?: |$)|# Subtest: "
MAX_DEPTH = 50

_POINT = re.compile(r"((?:    )*)(not )?ok(?: (\d{1,9}))?(?: -)?(?: (.*))?$")
_PLAN = re.compile(r"1\.\.(\d{1,9})(?: +#.*)?$")
_DIRECTIVE = re.compile(r"(?:^| )# ?(?:(skip|todo)|time=)", re.IGNORECASE)
_NODE_ERROR = re.compile(r"exitCode: |failureType: '(?:hookFailed|cancelledByParent)'")

Results = List[Tuple[Tuple[str, ...], str]]  # titles and statuses


def read(lines: Iterator[str]) -> Report | None:
    stream = _Stream()
    for line in lines:
        if stream.is_in_yaml(line):
            continue
        if line.startswith("Bail out!"):
            return stream.report(is_whole=False)
        if line.startswith("TAP version") and stream.count:
            return unread("tap")
        stream.take(line)
        if stream.planned is not None and (stream.count >= stream.planned or stream.is_plan_last):
            return stream.report(is_whole=stream.count == stream.planned)
    return stream.report(is_whole=False) if stream.count and (stream.has_version or stream.planned) else None


class _Stream:
    def __init__(self) -> None:
        self.levels: dict[int, Results] = {}  # by depth, the results that wait for their parent's line
        self.count = 0
        self.planned: int | None = None
        self.is_plan_last = self.has_version = self.is_disordered = self.has_broken_file = False
        self.last: Results = []  # the level that the last line added to
        self.runner = "tap"
        self.heading: str | None = None  # tape names a test in a comment, and each of its assertions in a line
        self.previous = ""
        self.yaml_end = ""

    def is_in_yaml(self, line: str) -> bool:
        if self.yaml_end and (not line or line.startswith(self.yaml_end[:-3])):
            if line.startswith(f"{self.yaml_end[:-3]}duration_ms: "):
                self.runner = "node"
            if _NODE_ERROR.match(line, len(self.yaml_end) - 3) and self.last and self.last[-1][1] == FAILED:
                self.last[-1] = (self.last[-1][0], ERROR)
                self.has_broken_file |= "exitCode" in line
            if line == self.yaml_end:
                self.yaml_end = ""
            return True
        self.yaml_end = f"{line[:-3]}..." if line.startswith(" ") and line.lstrip() == "---" else ""
        return bool(self.yaml_end)

    def take(self, line: str) -> None:
        is_first, self.previous = self.previous.startswith("TAP version"), line
        self.has_version |= is_first
        if plan := _PLAN.match(line):
            self.planned, self.is_plan_last = int(plan[1]), self.count > 0
        elif line.startswith("# ") and not line.startswith("# Subtest") and (is_first or self.heading is not None):
            self.heading = line[2:]
        elif line.startswith("# Subtest"):
            self.heading = None
        elif (point := _POINT.match(line)) and len(point[1]) // 4 <= MAX_DEPTH:
            self._point(len(point[1]) // 4, not point[2], point[3], point[4] or "")

    def _point(self, depth: int, is_ok: bool, number: str | None, text: str) -> None:
        if depth == 0:
            self.count += 1
            self.is_disordered |= number is not None and int(number) != self.count
        directive = _DIRECTIVE.search(text)
        title = re.sub(r"\\([\\#])", r"\1", text[: directive.start()] if directive else text).strip()
        status = SKIPPED if directive and directive[1] else PASSED if is_ok else FAILED
        if directive and text.endswith(" {"):  # Vitest's own form, in which a group's line comes before its tests
            self.runner, self.is_disordered = "vitest", True
        title = title or f"test {number or self.count}"
        inner = self.levels.pop(depth + 1, [])
        if not inner or (status == FAILED and all(each in (PASSED, SKIPPED) for _, each in inner)):
            inner.append(((), ERROR if inner else status))
        above = (self.heading,) if self.heading and depth == 0 else ()
        self.last = self.levels.setdefault(depth, [])
        self.last += [((*above, title, *titles), SKIPPED if status == SKIPPED else each) for titles, each in inner]

    def report(self, is_whole: bool) -> Report:
        if self.is_disordered:
            return unread(self.runner)
        cases = (Case(" > ".join(titles), status, None, titles) for titles, status in self.levels.get(0, []))
        return Report((self.runner,), tuple(cases), is_whole and not self.has_broken_file)
