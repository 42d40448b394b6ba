"""`check-findings`."""

from __future__ import annotations

import hashlib
import os

from maestroctl.errors import CheckFailed
from maestroctl.features.findings.difference import difference
from maestroctl.features.findings.places import finding_faults
from maestroctl.record import Json
from maestroctl.syntax.diff import FileDiff, read_diff
from maestroctl.syntax.values import as_text
from maestroctl.system import files, git, redaction
from maestroctl.system.project import LOCAL
from maestroctl.verbs.check import CheckFindings
from maestroctl.verbs.check.given_list import read_list
from maestroctl.verbs.context import Context

MAX_LINES = 200
_MISSING = 'For what the change lacks, add "missing": true, and give as `file` where it belongs.'


def check_findings(context: Context, verb: CheckFindings) -> dict[str, Json]:
    if verb.base and verb.diff:
        raise verb.misuse("give either --base or --diff")
    findings = read_list(verb, verb.file, "findings", "findings")
    if faults := finding_faults(findings, _diff(context, verb, has_findings=bool(findings))):
        lines = [*map(as_text, findings), *faults, _MISSING, *_kept_for_the_next(context, findings)]
        raise CheckFailed("each finding must be well formed, and name a place in the diff", lines[-MAX_LINES:])
    blockers = [finding for finding in findings if finding["severity"] == "blocking"]
    return {"ok": True, "count": len(findings), "blocking": bool(blockers)}


def _kept_for_the_next(context: Context, findings: list[Json]) -> list[str]:
    """A fresh reviewer gets only the end of a check's output, so a step's refused findings are also saved whole."""
    if "MAESTRO_STEP" not in os.environ:
        return []
    text = redaction.redact(as_text(findings)).encode(errors="replace")
    path = context.project.path(LOCAL, "findings", f"{hashlib.sha256(text).hexdigest()[:12]}.json")
    context.project.local_for_writing()
    files.write_durably(path, text)
    return [f"None of these findings is recorded yet. Report each again, unless it is wrong. All are in {path}"]


def _diff(context: Context, verb: CheckFindings, *, has_findings: bool) -> list[FileDiff]:
    if not verb.diff:
        here = os.getcwd()
        base = git.commit_of(here, verb.base or "HEAD")
        if base and not has_findings:
            return []
        return read_diff(difference(context.project, here, base or verb.base).patch)
    try:
        with open(verb.diff, encoding="utf-8-sig", errors="replace", newline="") as file:
            return read_diff(file.read())
    except OSError as error:
        raise verb.misuse(f"{verb.diff} cannot be read: {error.strerror}") from None
    except ValueError as error:
        raise verb.misuse(f"{verb.diff} is not a diff of git's: {error}") from None
