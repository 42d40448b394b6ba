"""What the next step, or the person, needs to know of the design so far."""

from __future__ import annotations

from typing import Callable, Iterable

from maestroctl.api import Json
from sdlc.designing import contract, documents, intake, review, sync
from sdlc.feature import CONTRACT, HLD, PRD, REVIEW, TEST_CASES, WORKSPACE, Feature, Unready, lld_of
from sdlc.project import Repository
from sdlc.reading import criteria_in
from sdlc.repos import describe


def faults_of(check: Callable[[Feature], Iterable[str]], feature: Feature) -> list[str]:
    """Run a check. A document that is missing or unreadable is one more fault."""
    try:
        return list(check(feature))
    except Unready as fault:
        return [fault.message]


def baseline_faults(feature: Feature) -> list[str]:
    return [*faults_of(documents.prd_essentials, feature), *faults_of(documents.hld_essentials, feature)]


def lacking_llds(feature: Feature) -> Iterable[str]:
    names = [lld_of(each.name) for each in feature.repositories()]
    return [f"{feature.file(name)} is missing or blank" for name in names if not feature.read(name)]


def test_faults(feature: Feature) -> Iterable[str]:
    return [*documents.test_cases(feature), *(contract.faults(feature) if contract.is_needed(feature) else ())]


def repository_lines(feature: Feature, repositories: list[Repository]) -> str:
    lines = []
    for repo in (describe(feature, each) for each in repositories):
        stack = f"stack {repo.stack}, " if repo.stack else ""
        lines.append(
            f"\n  - {repo.name}: in {repo.path}/ at {repo.commit[:12]}, {stack}map {repo.map} (if there is one)"
        )
    return "".join(lines)


def story(feature: Feature) -> str:
    """Choose words to search the knowledge graph with."""
    prd = feature.read(PRD) or ""
    words = [prd.strip().partition("\n")[0].strip("# "), *(each.text for each in criteria_in(prd))]
    return " ".join(words).strip()[: intake.MAX_STORY] or feature.name


def design_files(feature: Feature) -> list[str]:
    """List the design's documents, from the root."""
    llds = [lld_of(each.name) for each in feature.repositories()]
    return [feature.file(name) for name in (PRD, HLD, *llds, CONTRACT, TEST_CASES) if feature.read(name)]


def for_approval(feature: Feature) -> dict[str, Json]:
    paths = [each.path for each in feature.repositories()]
    pins = [row for row in (feature.read_json(WORKSPACE) or {}).get("repos", []) if row["path"] in paths]
    files = [*design_files(feature), feature.file(REVIEW)]
    parts = [
        f"In {feature.folder}/: {', '.join(file[len(feature.folder) + 1 :] for file in files)}",
        f"Criteria: {len(feature.criteria())}. Test cases: {len(feature.test_cases())}.",
        f"Review: {review.verdict(feature)['findings']}",
        *intake.unconfirmed(feature),
        *(["To be built on:", *map(sync.summary_of, pins)] if pins else []),
    ]
    return {"documents": files, "summary": "\n".join(parts)}
