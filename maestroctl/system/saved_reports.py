"""Test results as a file: for a pack to look names up in later, and for the step whose command ran the commands."""

from __future__ import annotations

import json
import os
import time
from typing import Sequence

from maestroctl.system import files
from maestroctl.system.project import variables
from maestroctl.system.redaction import Secrets
from maestroctl.system.test_reports import Case, Report
from maestroctl.system.test_reports.cases import combined

INBOX = "MAESTRO_TEST_INBOX"  # the folder in which a step with `tests` takes results from the commands under it


def redacted(report: Report, secrets: Secrets) -> Report:
    """With names that are fit to be recorded, since a test's parameter can be a secret."""

    def safe(texts: Sequence[str]) -> tuple[str, ...]:
        return tuple(secrets.redact(text).encode(errors="replace").decode() for text in texts)

    def of(case: Case) -> Case:
        (name,) = safe([case.name])
        return case if name == case.name else case._replace(name=name, parts=safe(case.parts))

    return report._replace(cases=tuple(map(of, report.cases)))


def save(report: Report | None, path: str) -> None:
    files.write_whole(path, json.dumps(report).encode())


def load(path: str) -> Report | None:
    """None where only the exit code was known, or if the file is gone or spoilt."""
    try:
        runners, cases, is_whole = json.loads(files.read_bytes(path) or b"")
        found = (Case(name, status, file, tuple(parts)) for name, status, file, parts in cases)
        return Report(tuple(runners), tuple(found), is_whole)
    except (ValueError, TypeError):
        return None


def hand_in(report: Report | None, folder: str) -> None:
    """Give the results of a command that ran in `folder` to the step around this process, if that has `tests`.

    A project's tests may themselves run Maestro, on scratch projects. Those results are not the step's.
    """
    inbox, root = os.environ.get(INBOX), os.environ.get(variables.ROOT)
    paths = (os.path.join(os.path.realpath(path or "/"), "") for path in (inbox, folder))
    if inbox and root and all(path.startswith(os.path.join(os.path.realpath(root), "")) for path in paths):
        os.makedirs(inbox, exist_ok=True)
        save(report, os.path.join(inbox, f"{time.time_ns()}-{os.getpid()}.json"))


def handed_in(inbox: str) -> Report | None:
    """All that has been handed in. If one command's results are not known, nor are the whole's."""
    reports = [load(os.path.join(inbox, name)) for name in sorted(os.listdir(inbox))]
    return None if None in reports else combined([*filter(None, reports)])
