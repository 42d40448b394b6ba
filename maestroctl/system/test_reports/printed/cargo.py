"""What `cargo test` prints, one test program at a time. It is believed only if it agrees with the program's totals."""

from __future__ import annotations

import re
from collections import Counter
from typing import Iterator, Sequence

from maestroctl.system.test_reports.cases import FAILED, PASSED, SKIPPED, Case, Report, unread
from maestroctl.system.test_reports.printed.lines import matches

OPENING = r"running \d+ tests?$"

_START = re.compile(OPENING)
_TEST = re.compile(r"test (.+?)(?: - should panic| - compile fail| - compile)? \.\.\. (ignored\b)?")
_TOTALS = re.compile(r"test result: \w+\. (\d+) passed; (\d+) failed; (\d+) ignored;")
_DOCTEST = re.compile(r"(\S+) - (.*?) ?\(line \d+\)")
_NOTE = re.compile(
    r" +Running (?:unittests )?(?P<file>\S+) \(.*/(?P<target>[^/]+)-\w+\)$|   (?P<docs>Doc-tests) \S+$"
    r"|(?P<stop>error: (?:(?:doc)?test failed, to rerun|could not compile))|(?P<all>error: \d+ targets? failed)"
)


def read(lines: Iterator[str]) -> Report | None:
    tests: list[tuple[str, bool]] = []
    failures: set[str] | None = None  # the list under the last such heading. Tests' output comes under an earlier one.
    depth = 0  # a test may start a `cargo test` of its own
    for line in lines:
        if _START.match(line):
            depth += 1
        elif totals := _TOTALS.match(line):
            if not (depth := depth - 1):
                return _checked(tests, failures or set(), [int(count) for count in totals.groups()])
        elif depth > 1:
            continue
        elif line in ("failures:", "successes:"):
            failures = set() if line == "failures:" else None
        elif failures is not None:
            if line.startswith("    ") and len(failures) < len(tests):
                failures.add(line[4:])
        elif test := _TEST.match(line):
            tests.append((test[1], bool(test[2])))
    return None


def _checked(tests: list[tuple[str, bool]], failures: set[str], totals: list[int]) -> Report:
    """With --nocapture a test's output comes before its `ok`, so only the list of failures tells which have passed."""
    cases = [
        _case(name, SKIPPED if is_ignored else FAILED if name in failures else PASSED) for name, is_ignored in tests
    ]
    counts = Counter(case.status for case in cases)
    is_right = [counts[PASSED], counts[FAILED], counts[SKIPPED]] == totals
    return Report(("cargo",), tuple(cases), True) if is_right else unread("cargo")


def _case(name: str, status: str) -> Case:
    if doctest := _DOCTEST.fullmatch(name):  # its line changes with every edit above it
        file, item = doctest.groups()
        return Case(f"{file} - {item}" if item else file, status, file, (*file.split("/"), *item.split("::")))
    return Case(name, status, None, tuple(name.split("::")))


def with_targets(runs: list[Report], logs: Sequence[str]) -> list[Report]:
    """Add what cargo itself says, on the other stream: whose tests each program has, and whether it left some out."""
    own = [place for place, run in enumerate(runs) if run.runners == ("cargo",)]
    notes = list(matches(logs, _NOTE)) if own else []
    runs = list(runs)
    headings = [note for note in notes if note["file"] or note["docs"]]
    programs = [note for note in headings if note["file"]]
    # Doctests come last, and may be several programs under one heading.
    is_in_step = programs == headings[: len(programs)] and len(own) >= len(headings)
    for place, note in zip(own, programs if is_in_step else []):
        file = None if note["file"].startswith("src/") else note["file"]  # a unit test may be in any module
        cases = (
            case._replace(file=case.file or file, parts=(note["target"], *case.parts)) for case in runs[place].cases
        )
        runs[place] = runs[place]._replace(cases=tuple(cases))
    if any(note["stop"] for note in notes) and not any(note["all"] for note in notes):
        runs.append(unread("cargo"))
    return runs
