"""The helpers of the feature pipeline's design stages. Those for LLDs are in `llds`."""

from __future__ import annotations

from typing import Iterable

from maestroctl.features.memory.lessons import read_incoming
from maestroctl.packs.sdlc import design_verbs
from maestroctl.packs.sdlc.designing import contract, documents, guides, intake, overview, review
from maestroctl.packs.sdlc.designing import sync as syncing
from maestroctl.packs.sdlc.feature import HLD, PRD, REVIEW, TEST_CASES, Feature, Unready, lld_of, text_of
from maestroctl.packs.sdlc.handlers import llds
from maestroctl.packs.sdlc.repos import affected
from maestroctl.record import Json
from maestroctl.system.logs import TAIL_BYTES
from maestroctl.verbs.context import Context

_CHECKS = {
    "prd": documents.prd,
    "hld": documents.hld,
    "baseline": overview.baseline_faults,
    "contract": contract.faults,
    "test-cases": documents.test_cases,
    "review": review.faults,
}


def repos(context: Context, verb: design_verbs.Repos) -> dict[str, Json]:
    return {"repos": [repo._asdict() for repo in affected(Feature(context.project, verb.feature))]}


def sync(context: Context, verb: design_verbs.Sync) -> dict[str, Json]:
    return syncing.sync(Feature(context.project, verb.feature), verb.timeout, update=verb.update)


def import_(context: Context, verb: design_verbs.Import) -> dict[str, Json]:
    feature = Feature(context.project, verb.feature)
    repositories = overview.repository_lines(feature, feature.all_repositories())
    return {**intake.take_in(feature, verb.request), "repositories": repositories}


def baseline(context: Context, verb: design_verbs.Baseline) -> dict[str, Json]:
    feature = Feature(context.project, verb.feature)
    kept = bool(feature.read(PRD) and feature.read(HLD))
    if kept:
        intake.take_in(feature, verb.request)
    return {"kept": kept, "faults": "\n".join(overview.baseline_faults(feature) if kept else ())}


def survey(context: Context, verb: design_verbs.Survey) -> dict[str, Json]:
    feature = Feature(context.project, verb.feature)
    feature.need(PRD, "design-prd")
    for fault in documents.prd_essentials(feature):
        raise Unready(fault, "Mend it, and retry.")
    if verb.for_ == "hld":
        repositories = overview.repository_lines(feature, feature.all_repositories())
        return {"repositories": repositories, "story": overview.story(feature), "revising": bool(feature.read(HLD))}
    feature.need(HLD, "design-hld")
    for repository in feature.repositories():
        feature.need(lld_of(repository.name), "design-lld")
    if verb.for_ == "review":
        feature.need(TEST_CASES, "design-tests")
    return {
        "repositories": overview.repository_lines(feature, feature.repositories()),
        "story": overview.story(feature),
        "documents": ", ".join(overview.design_files(feature)),
        "api": contract.is_needed(feature),
    }


def check(context: Context, verb: design_verbs.Check) -> dict[str, Json]:
    feature = Feature(context.project, verb.feature)
    if verb.document == "lld":
        if verb.file is None:
            raise verb.misuse("an LLD needs --file")
        return _report(documents.lld(feature, verb.file, _text(context, verb.file)))
    report = _report(_CHECKS[verb.document](feature))
    if report["ok"] and verb.document == "review":
        report.update(review.verdict(feature))
    if report["ok"] and verb.document in ("prd", "hld"):
        report["unconfirmed"] = "".join(f"\n{line}" for line in intake.unconfirmed(feature))
    if report["ok"] and verb.document == "hld":
        report["affected"] = ", ".join(each.name for each in feature.repositories())
    return report


def check_guide(context: Context, verb: design_verbs.CheckGuide) -> dict[str, Json]:
    text = _text(context, verb.file)
    faults = list(guides.invented_paths(context.project, verb.file, text))
    if not verb.domains:
        return _report(faults)
    report = _report([*guides.domain_faults(text), *faults])
    return {**report, "domains": guides.domains(text)} if report["ok"] else report


def check_lessons(context: Context, verb: design_verbs.CheckLessons) -> dict[str, Json]:
    try:
        return {"ok": True, "lessons": len(read_incoming(_text(context, verb.file)))}
    except ValueError as error:
        return _report([f"{verb.file}: {error}"])


def maps(context: Context, verb: design_verbs.Maps) -> dict[str, Json]:
    return {"repos": guides.maps_to_write(context.project), "repositories": guides.listing(context.project)}


def audit(context: Context, verb: design_verbs.Audit) -> dict[str, Json]:
    feature = Feature(context.project, verb.feature)

    def unapproved_llds(feature: Feature) -> list[str]:
        awaited = [why for team in llds.teams_of(feature) if (why := llds.why_awaited(context, team))]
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


def _text(context: Context, file: str) -> str:
    text = text_of(context.project, file)
    if text is None:
        raise Unready(f"{file} is missing or blank")
    return text


def _report(faults: Iterable[str]) -> dict[str, Json]:
    found = _few(list(dict.fromkeys(faults)))
    return {"ok": False, "faults": found} if found else {"ok": True}


def _few(faults: list[str]) -> list[str]:
    """As many as an agent is shown of a log."""
    room, shown = TAIL_BYTES - 200, 0
    while shown < len(faults) and (room := room - len(faults[shown].encode()) - 4) > 0:
        shown += 1
    shown = max(shown, 1)
    return faults[:shown] + [f"and {len(faults) - shown} more; look for the like throughout"] * (len(faults) > shown)
