"""The commands of the feature pipeline's design stages. Those for LLDs are in `llds`."""

from __future__ import annotations

from typing import Iterable

from maestroctl import api
from maestroctl.api import CheckFailed, Json
from sdlc.designing import contract, documents, guides, intake, overview, review
from sdlc.designing import sync as syncing
from sdlc.feature import HLD, PRD, REVIEW, TEST_CASES, Feature, Unready, lld_of, text_of
from sdlc.handlers import llds
from sdlc.repos import affected

ROOM = 1800  # bytes of faults. An agent is shown only the last 2,000 of a check's output.
_CHECKS = {
    "prd": documents.prd,
    "hld": documents.hld,
    "baseline": overview.baseline_faults,
    "contract": contract.faults,
    "test-cases": documents.test_cases,
    "review": review.faults,
}


def repos(feature: Feature) -> dict[str, Json]:
    return {"repos": [repo._asdict() for repo in affected(feature)]}


def sync(feature: Feature, timeout: int, update: bool) -> dict[str, Json]:
    return syncing.sync(feature, timeout, update=update)


def import_(feature: Feature, request: str) -> dict[str, Json]:
    repositories = overview.repository_lines(feature, feature.all_repositories())
    return {**intake.take_in(feature, request), "repositories": repositories}


def baseline(feature: Feature, request: str) -> dict[str, Json]:
    kept = bool(feature.read(PRD) and feature.read(HLD))
    if kept:
        intake.take_in(feature, request)
    return {"kept": kept, "faults": "\n".join(overview.baseline_faults(feature) if kept else ())}


def survey(feature: Feature, for_: str) -> dict[str, Json]:
    feature.need(PRD, "design-prd")
    for fault in documents.prd_essentials(feature):
        raise Unready(fault, "Mend it, and retry.")
    if for_ == "hld":
        repositories = overview.repository_lines(feature, feature.all_repositories())
        return {"repositories": repositories, "story": overview.story(feature), "revising": bool(feature.read(HLD))}
    feature.need(HLD, "design-hld")
    for repository in feature.repositories():
        feature.need(lld_of(repository.name), "design-lld")
    if for_ == "review":
        feature.need(TEST_CASES, "design-tests")
    return {
        "repositories": overview.repository_lines(feature, feature.repositories()),
        "story": overview.story(feature),
        "documents": ", ".join(overview.design_files(feature)),
        "api": contract.is_needed(feature),
    }


def check(feature: Feature, document: str, file: str | None = None) -> dict[str, Json]:
    if document == "lld":
        if file is None:
            raise api.Usage("usage", "an LLD needs --file", "`maestroctl sdlc check --help` shows how to use it.")
        return _report(documents.lld(feature, file, _text(file)))
    report = _report(_CHECKS[document](feature))
    if report["ok"] and document == "review":
        report.update(review.verdict(feature))
    if report["ok"] and document in ("prd", "hld"):
        report["unconfirmed"] = "".join(f"\n{line}" for line in intake.unconfirmed(feature))
    if report["ok"] and document == "hld":
        report["affected"] = ", ".join(each.name for each in feature.repositories())
    return report


def check_guide(file: str, domains: bool) -> dict[str, Json]:
    text = _text(file)
    faults = list(guides.invented_paths(file, text))
    if not domains:
        return _report(faults)
    report = _report([*guides.domain_faults(text), *faults])
    return {**report, "domains": guides.domains(text)} if report["ok"] else report


def check_lessons(file: str) -> dict[str, Json]:
    try:
        return api.call("memory", "check", file=file)
    except CheckFailed as fault:
        return _report([fault.message])


def maps() -> dict[str, Json]:
    return {"repos": guides.maps_to_write(), "repositories": guides.listing()}


def audit(feature: Feature) -> dict[str, Json]:

    def unapproved_llds(feature: Feature) -> list[str]:
        awaited = [why for team in llds.teams_of(feature) if (why := llds.why_awaited(team))]
        return awaited or list(overview.lacking_llds(feature))

    stages = {
        "prd": documents.prd_essentials,
        "hld": documents.hld_essentials,
        "lld": unapproved_llds,
        "tests": overview.test_faults,
    }
    for stage, check_stage in stages.items():
        if faults := overview.faults_of(check_stage, feature):
            return {"redo": stage, "faults": "\n".join(_few(faults)), "documents": [], "summary": ""}
    feature.need(REVIEW, "design-review")
    return {"redo": "nothing", "faults": "", **overview.for_approval(feature)}


def _text(file: str) -> str:
    text = text_of(file)
    if text is None:
        raise Unready(f"{file} is missing or blank")
    return text


def _report(faults: Iterable[str]) -> dict[str, Json]:
    found = _few(list(dict.fromkeys(faults)))
    return {"ok": False, "faults": found} if found else {"ok": True}


def _few(faults: list[str]) -> list[str]:
    """Cut a list of faults to as many as an agent is shown of a log."""
    room, shown = ROOM, 0
    while shown < len(faults) and (room := room - len(faults[shown].encode()) - 4) > 0:
        shown += 1
    shown = max(shown, 1)
    if len(faults) <= shown:
        return faults
    return [*faults[:shown], f"and {len(faults) - shown} more; look for the like throughout"]
