"""What CI says of exactly one commit: its check runs, its statuses, and the workflows that have no job to show."""

from __future__ import annotations

import re
from typing import NamedTuple
from urllib.parse import quote

from maestroctl.features.forge import quoting
from maestroctl.features.forge.github import GitHub, Rejected
from maestroctl.features.forge.quoting import Piece
from maestroctl.record import Json

PENDING, PASSED, FAILED, SKIPPED, NONE = "pending", "passed", "failed", "skipped", "none"
MAX_LOGS, LOG_LINES = 8, 150
_STATES = {None: PENDING, "pending": PENDING, "success": PASSED, "skipped": SKIPPED, "neutral": SKIPPED}
_TIME = re.compile(r"^\ufeff?\d{4}-\d\d-\d\dT[\d:.]+Z ", re.MULTILINE)


class Check(NamedTuple):
    name: str
    ending: str | None  # in GitHub's word. One that is not known here is a failure.
    url: str | None
    said: str = ""
    job: int | None = None  # of GitHub Actions, which has a log

    @property
    def state(self) -> str:
        return _STATES.get(self.ending, FAILED)


def of_commit(github: GitHub, commit: str, base: str, is_early: bool, limit: int) -> dict[str, Json]:
    """`is_early` says that CI may not have noticed the commit yet, so that its silence means nothing."""
    workflows = _workflows(github, commit)
    checks = _checks(github, commit, workflows)
    states = {check.state for check in checks}
    state = next((each for each in (PENDING, FAILED, PASSED) if each in states), NONE)
    if state in (PASSED, NONE) and (absent := sorted(_required(github, base) - {check.name for check in checks})):
        state, checks = PENDING, [*checks, *(Check(name, None, None) for name in absent)]
    if is_early and (state == NONE or (state == PASSED and not workflows)):
        state = PENDING
    failed = [check for check in checks if check.state == FAILED]
    pieces = [_report(github, check, at < MAX_LOGS) for at, check in enumerate(failed)] if state == FAILED else []
    return {
        "ok": state != PENDING,
        "state": state,
        "commit": commit,
        "checks": [{"name": check.name, "state": check.state, "url": check.url} for check in checks],
        "failed": [check.name for check in failed],
        "prompt": quoting.all_as_data(pieces, limit),
    }


def _required(github: GitHub, base: str) -> set[str]:
    """The checks without which nothing is merged into a branch, by its protection and by rulesets."""
    path = f"branches/{quote(base)}"
    protection = github.get(path).get("protection", {}).get("required_status_checks") or {}
    names = set(protection.get("contexts", [])) if protection.get("enforcement_level") != "off" else set()
    try:
        rules = github.every(f"rules/{path}")
    except Rejected as refusal:
        if refusal.status not in (403, 404):  # as for a plan or a server without rulesets
            raise
        rules = []
    lists = (rule["parameters"][rule["type"]] for rule in rules if rule["type"] == "required_status_checks")
    return names | {check["context"] for each in lists for check in each}


def _workflows(github: GitHub, commit: str) -> list[Json]:
    try:
        return github.every("actions/runs", "workflow_runs", head_sha=commit)
    except Rejected as refusal:
        if refusal.status != 404:  # as on a server without Actions
            raise
        return []


def _checks(github: GitHub, commit: str, workflows: list[Json]) -> list[Check]:
    """A workflow that was started again for the same reason counts only by its latest run."""
    in_order = sorted(workflows, key=lambda run: run["id"])
    latest = {(run["workflow_id"], run["event"], run["head_branch"]): run for run in in_order}.values()
    replaced = {run.get("check_suite_id") for run in workflows} - {run.get("check_suite_id") for run in latest}
    suites: dict[int, list[Check]] = {}
    for run in github.every(f"commits/{commit}/check-runs", "check_runs"):
        if (suite := (run["check_suite"] or {"id": 0})["id"]) not in replaced:
            suites.setdefault(suite, []).append(_of_check_run(run))
    for run in latest:  # it may be queued, have jobs still to come, or have failed before its first
        ending = None if run["conclusion"] == "action_required" else _ending(run)  # a maintainer must let it start
        whole, jobs = (
            Check(run.get("name") or run["path"], ending, run["html_url"]),
            suites.setdefault(run.get("check_suite_id"), []),
        )
        if whole.state in (PENDING, FAILED) and whole.state not in {job.state for job in jobs}:
            jobs.append(whole)
    statuses = github.every(f"commits/{commit}/status", "statuses")
    others = [Check(each["context"], each["state"], each["target_url"], each["description"] or "") for each in statuses]
    return [*(check for jobs in suites.values() for check in jobs), *others]


def _ending(run: Json) -> str | None:
    return run["conclusion"] if run["status"] == "completed" else None


def _of_check_run(run: Json) -> Check:
    said = "\n".join(filter(None, (run["output"].get(part) for part in ("title", "summary", "text"))))
    is_a_job = (run["app"] or {}).get("slug") == "github-actions"
    return Check(run["name"], _ending(run), run["html_url"], said, run["id"] if is_a_job else None)


def _report(github: GitHub, check: Check, with_log: bool) -> Piece:
    """The name comes last, with the end that is kept."""
    said = check.said
    if check.job and with_log:
        try:
            said = _end_of(github.log(f"actions/jobs/{check.job}/logs"))
        except Rejected as refusal:  # logs expire, and a job that never began has none
            said = f"{said}\n(Its log cannot be read: HTTP {refusal.status}.)"
    return Piece("A failed check", f"{said}\n\n{check.name}: {check.ending} {check.url or ''}".strip(), keeps_end=True)


def _end_of(log: str) -> str:
    """The lines up to the last error. What follows that is the runner tidying up."""
    lines = _TIME.sub("", log).splitlines()
    end = max((at + 1 for at, line in enumerate(lines) if line.startswith("##[error]")), default=len(lines))
    return "\n".join(lines[:end][-LOG_LINES:])
