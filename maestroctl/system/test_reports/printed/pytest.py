"""What a verbose pytest prints. It is believed only if it agrees with the totals in its last line."""

from __future__ import annotations

import re
from collections import Counter
from typing import Iterator

from maestroctl.system.test_reports.cases import ERROR, FAILED, PASSED, SKIPPED, Case, Report, unread
from maestroctl.system.test_reports.names import pytest_case

_WORDS = "PASSED|FAILED|ERROR|SKIPPED|XFAIL|XPASS"
_BANNER = r"=+ (test session starts|ERRORS|FAILURES|PASSES) =+$"
_COUNT = r"\d+ (?:passed|failed|skipped|deselected|xfailed|xpassed|warnings?|errors?)"
_TOTALS = rf"(?:=+ )?({_COUNT}(?:, \d+ [a-z ]+?)*|no tests ran) in [\d.]+s"
_SERIAL = rf"([^\s:]+::.+?)(?: <- \S+)? ({_WORDS})(?: \(.*\))? *(?:\[[ \d%/]+\])?$"
_PARALLEL = rf"\[gw\d+\] (?:\[[ \d%/]+\] )?({_WORDS}) (\S+::.+?) *$"
OPENING = f"{_BANNER}|{_SERIAL}|{_PARALLEL}|{_TOTALS}"

_SECTIONS = ["test session starts", "ERRORS", "FAILURES", "PASSES"]
_STATUSES = {"PASSED": PASSED, "XPASS": PASSED, "FAILED": FAILED, "ERROR": ERROR, "SKIPPED": SKIPPED, "XFAIL": SKIPPED}
_COUNTED = {"passed": "PASSED", "failed": "FAILED", "xpassed": "XPASS", "xfailed": "XFAIL"}
_banner, _totals, _serial, _parallel = (re.compile(each).match for each in (_BANNER, _TOTALS, _SERIAL, _PARALLEL))


def read(lines: Iterator[str]) -> Report | None:
    results: list[tuple[str, str]] = []
    sections: list[int] = []  # where this run is, and each run whose output one of its tests has printed
    is_whole, has_ended = True, False
    for line in lines:
        if banner := _banner(line):
            section = _SECTIONS.index(banner[1])
            if sections and section > sections[-1]:
                sections.pop()
            sections.append(section)
        elif totals := _totals(line):
            if sections[-1:] in ([1], [2]) and not re.search("failed|error", line):
                continue
            if len(sections) <= 1:
                return _checked(results, totals[1], is_whole)
            sections.pop()
        elif len(sections) > 1:
            continue
        elif line.startswith("!!!"):
            is_whole = False
        elif line.startswith("=") and " short test summary info " in line and not results:
            return unread("pytest")  # with -qq no totals follow
        elif not any(sections) and (found := _serial(line) or _parallel(line)):
            sections = [0]
            results.append((found[2], found[1]) if line.startswith("[gw") else (found[1], found[2]))
            has_ended = line.endswith("[100%]") or " [100%] " in line
    return unread("pytest") if has_ended or any(sections) else None


def _checked(results: list[tuple[str, str]], totals: str, is_whole: bool) -> Report:
    said = {word: int(count) for count, word in re.findall(r"(\d+) ([a-z]+)", totals)}
    seen = Counter(word for _, word in results)
    if any(said.get(word, 0) != seen[printed] for word, printed in _COUNTED.items()) or (said and not results):
        return unread("pytest")
    cases: dict[str, Case] = {}
    for name, word in results:
        if name not in cases or cases[name].status != FAILED:  # an error at its teardown is a second line
            cases[name] = pytest_case(name, _STATUSES[word])
    has_all_errors = said.get("error", said.get("errors", 0)) == seen["ERROR"]
    return Report(("pytest",), tuple(cases.values()), is_whole and has_all_errors)
