"""`check-findings`."""

from __future__ import annotations

import os

from maestroctl.errors import CheckFailed
from maestroctl.features.findings.difference import difference
from maestroctl.features.findings.places import finding_faults
from maestroctl.record import Json
from maestroctl.syntax.diff import FileDiff, read_diff
from maestroctl.system import git
from maestroctl.verbs.check import CheckFindings
from maestroctl.verbs.check.given_list import read_list
from maestroctl.verbs.context import Context


def check_findings(context: Context, verb: CheckFindings) -> dict[str, Json]:
    if verb.base and verb.diff:
        raise verb.misuse("give either --base or --diff")
    findings = read_list(verb, verb.file, "findings", "findings")
    if faults := finding_faults(findings, _diff(context, verb)):
        raise CheckFailed("each finding must be well formed, and name a place in the diff", faults)
    blockers = [finding for finding in findings if finding["severity"] == "blocking"]
    return {"ok": True, "count": len(findings), "blocking": bool(blockers)}


def _diff(context: Context, verb: CheckFindings) -> list[FileDiff]:
    if not verb.diff:
        here = os.getcwd()
        return read_diff(difference(context.project, here, verb.base or git.commit_of(here, "HEAD")).patch)
    try:
        with open(verb.diff, encoding="utf-8-sig", errors="replace", newline="") as file:
            return read_diff(file.read())
    except OSError as error:
        raise verb.misuse(f"{verb.diff} cannot be read: {error.strerror}") from None
    except ValueError as error:
        raise verb.misuse(f"{verb.diff} is not a diff of git's: {error}") from None
