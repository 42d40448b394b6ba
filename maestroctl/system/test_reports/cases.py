"""What is known of a command's tests."""

from __future__ import annotations

from typing import NamedTuple, Sequence

PASSED = "passed"
FAILED = "failed"  # its own code ran, and an assertion failed or an exception escaped
ERROR = "error"  # what surrounds a test broke: an import, a build, a fixture
SKIPPED = "skipped"  # also a todo and an expected failure, which prove as little


class Case(NamedTuple):
    """One result of one test. Several may have the same name."""

    name: str
    status: str
    file: str | None = None  # from the command's folder
    parts: tuple[str, ...] = ()  # what `find` compares: its folders, file, groups and own name


class Report(NamedTuple):
    runners: tuple[str, ...]
    cases: tuple[Case, ...]
    is_whole: bool  # False if tests may be missing, because a runner stopped early or could not load them


def unread(runner: str) -> Report:
    """Stands for a run whose results cannot be told for certain."""
    return Report((runner,), (), False)


def is_unread(report: Report) -> bool:
    return not (report.cases or report.is_whole)


def combined(reports: Sequence[Report]) -> Report | None:
    """All runs as one. None if none of them was read."""
    if all(map(is_unread, reports)):
        return None
    return Report(
        tuple(sorted({runner for report in reports for runner in report.runners})),
        tuple(case for report in reports for case in report.cases),
        all(report.is_whole for report in reports),
    )
