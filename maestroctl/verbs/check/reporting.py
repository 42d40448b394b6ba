"""Findings as a reply, in the format that was asked for."""

from __future__ import annotations

from maestroctl.core.workflow.findings import Finding
from maestroctl.record import Json
from maestroctl.system.project.library import Library
from maestroctl.verbs.check import Validating
from maestroctl.verbs.context import Context
from maestroctl.verbs.replies import Failure
from maestroctl.verbs.session import pinning
from maestroctl.wording import tally

_KEYS = ("file", "line", "column", "level", "rule", "message")


def report(
    context: Context, verb: Validating, findings: list[Finding], checked: dict[str, int], code: str
) -> dict[str, Json]:
    """`checked` counts what was looked at. `code` names the failure, if there is one."""
    library = Library(context.project)
    errors = sum(finding.level == "error" for finding in findings)
    warnings = len(findings) - errors
    faults = tally({"error": errors, "warning": warnings if verb.strict else 0})
    reply: dict[str, Json] = {"ok": not faults, "errors": errors, "warnings": warnings, **checked}
    if faults:
        hint = "The findings are on stderr." if verb.format == "text" else "They are listed under `findings`."
        reply["error"] = Failure(code=code, message=f"found {faults}", hint=hint).dump()
    if verb.format == "text":
        for finding in findings:
            context.tell(pinning.describe(library, finding))
    else:
        place = library.from_here if verb.format == "json" else library.from_repository
        placed = (finding._replace(file=place(finding.file)) for finding in findings)
        reply["findings"] = [{key: getattr(finding, key) for key in _KEYS} for finding in placed]
    return reply
