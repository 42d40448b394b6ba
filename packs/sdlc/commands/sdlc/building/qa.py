"""QA's verdict: the commands that the engine saw pass, and the QA agent's evidence held against those very commits."""

from __future__ import annotations

import posixpath
from typing import Iterator, NamedTuple

from maestroctl import api
from maestroctl.api import CheckFailed, Json, git
from sdlc import project
from sdlc.building import amendments, approvals, readiness, results
from sdlc.feature import AMENDMENTS, PRD, TEST_CASES, Feature
from sdlc.project import text_hash
from sdlc.repos import Repo
from sdlc.values import dig, quoted, unless_among

EVIDENCE, VERDICT, REPORT = "qa/evidence.json", "qa/verdict.json", "qa/report.md"
TESTED, FAILED, MANUAL = "tested", "failed", "manual"
UNCONFIRMED = "unconfirmed"  # QA names a test, and only the commands' exit codes are known
_KEYS = {TESTED: ("repo", "file", "test"), FAILED: ("repo", "note"), MANUAL: ("note",)}  # what counts, by status


class Tested(NamedTuple):
    """A commit on which a repository's commands passed."""

    name: str
    path: str
    worktree: str
    branch: str
    commit: str
    since: str  # the commit that the feature started from
    commands: dict[str, str]
    beside: dict[str, str]  # the other repositories' commits meanwhile, by path, if there was an end-to-end test
    counts: dict[str, str] = {}  # of each command that runs tests, in words
    changes: list[str] = []  # to the tests and their settings since the feature began, in sentences


class Finding(NamedTuple):
    """What QA found of one test case. A defect outside them all has no id."""

    id: str
    status: str
    repo: str = ""
    file: str = ""
    test: str = ""
    note: str = ""
    has_passed: bool = False  # the engine saw that test run and pass

    @property
    def result(self) -> str:
        return UNCONFIRMED if self.status == TESTED and not self.has_passed else self.status


class Verdict(NamedTuple):
    repos: list[Tested]
    findings: list[Finding]
    faults: list[str]  # none, if it has passed
    documents: dict[str, str]  # the hashes of what it was judged by
    summary: str  # the QA agent's own account

    def save(self, feature: Feature) -> None:
        rows = {key: [row._asdict() for row in getattr(self, key)] for key in ("repos", "findings")}
        feature.write_json(VERDICT, {"passed": not self.faults, **self._asdict(), **rows})


def tested(repos: list[Repo], branches: Json) -> list[Tested]:
    """Read the tested commits from the `results` of the parallel step that ran the commands."""
    rows = {dig(row, ["worktree", "repo"]): row for row in branches if dig(row, ["status"]) == "done"}
    found = []
    for repo in repos:
        result, worktree = dig(rows, [repo.path, "outputs", "result"]), dig(rows, [repo.path, "worktree"])
        if not result or worktree["branch"] != repo.branch:
            raise CheckFailed(f"the commands of `{repo.name}` have not passed on {repo.branch}")
        where = (repo.name, repo.path, worktree["path"], repo.branch)
        known = {key: result[key] for key in ("commit", "commands", "beside", "counts", "changes") if key in result}
        found.append(Tested(*where, since=repo.commit, **known))
    return found


def findings(feature: Feature, repos: list[Tested]) -> list[Finding]:
    """Read a finding for each test case, in their order, and then the other defects. Raises CheckFailed."""
    evidence, ids = feature.read_checked(EVIDENCE, "qa", "evidence"), [case.id for case in amendments.cases(feature)]
    found = list(map(_finding, evidence["cases"]))
    defects = [_finding({**row, "id": "", "status": FAILED}) for row in evidence.get("defects", ())]
    by_name, given = {repo.name: repo for repo in repos}, {finding.id for finding in found}
    faults = [fault for each in (*found, *defects) for fault in _faults(each, ids, by_name)]
    for place, each in enumerate(found):
        if each.status == TESTED and each.repo in by_name:
            endings = _endings(feature, each, by_name[each.repo])
            found[place] = each._replace(has_passed=endings == {"passed"})
            if fault := _lack_of_test(each, by_name[each.repo], endings):
                faults.append(f"{each.id}: {fault}")
    feature.refuse_if_faulty(EVIDENCE, faults + [f"{id_} has no entry" for id_ in ids if id_ not in given])
    return sorted(found, key=lambda finding: ids.index(finding.id)) + defects


def _finding(row: dict[str, Json]) -> Finding:
    texts = {key: row[key].strip() for key in ("id", "status", *_KEYS[row["status"]])}
    if "file" in texts:
        texts["file"] = posixpath.normpath(texts["file"])
    return Finding(**texts)


def _faults(finding: Finding, ids: list[str], repos: dict[str, Tested]) -> Iterator[str]:
    where = finding.id or "a defect"
    if finding.id:
        yield from unless_among(where, "id", finding.id, ids)
    if finding.repo:
        yield from unless_among(where, "repo", finding.repo, repos)


def _endings(feature: Feature, finding: Finding, repo: Tested) -> set[str] | None:
    """Find how the test ended on that commit. None if only a command whose results are not known can have run it."""
    reports = (results.report(feature, repo.name, repo.commit, name) for name in repo.counts)
    each = [api.test_endings(report, finding.test, finding.file) for report in reports]
    if ["passed"] in each:  # one command may skip what the other runs
        return {"passed"}
    endings = {ending for found in each for ending in found or ()}
    return endings if endings or (each and None not in each) else None


def _lack_of_test(finding: Finding, repo: Tested, endings: set[str] | None) -> str | None:
    if finding.file.split("/")[0] in ("", ".", ".."):
        return f"{quoted(finding.file)} must be a file's path from the repository's own folder"
    text = git.file_at(project.path(repo.path), repo.commit, finding.file)
    if text is None:
        return f"commit {repo.commit[:12]} of `{repo.name}` has no file {quoted(finding.file)}"
    name = quoted(finding.test)
    if endings is None:
        advice = "give the test's name exactly as it is written there"
        return None if finding.test.encode() in text else f"{finding.file} does not hold {name}; {advice}"
    if endings == {"passed"}:
        return None
    what = f"{name} was skipped" if endings else f"no test {name} of {finding.file} ran"
    return f"{what} on commit {repo.commit[:12]}. Name one that passed, or give the case another status"


def judge(feature: Feature, repos: list[Tested]) -> Verdict:
    readiness.refuse_if_untraceable(feature)
    found = findings(feature, repos)
    faults = [f"{each.id or 'a defect'} in `{each.repo}`: {each.note}" for each in found if each.status == FAILED]
    summary = feature.read_checked(EVIDENCE, "qa", "evidence")["summary"]
    return Verdict(repos, found, [*faults, *staleness(feature, repos)], _hashes(feature), summary)


def staleness(feature: Feature, repos: list[Tested]) -> Iterator[str]:
    for repo in repos:
        tip = git.commit_of(project.path(repo.path), f"refs/heads/{repo.branch}")
        if tip != repo.commit:
            now = f"is now at {tip[:12]}" if tip else "is not in this clone"
            yield f"{repo.branch} was tested at {repo.commit[:12]}, and {now}"
        elif left := _uncommitted(repo):
            yield f"the worktree of {repo.branch} has uncommitted work, such as {left[0]}"
        for other in repos:
            if repo.beside.get(other.path, other.commit) != other.commit:
                yield f"the end-to-end tests of `{repo.name}` ran before `{other.name}` was at {other.commit[:12]}"


def _uncommitted(repo: Tested) -> list[str]:
    folder = git.worktree_on(project.path(repo.path), repo.branch)
    try:
        return list(api.call("worktree", "show", path=folder)["uncommitted"]) if folder else []
    except api.Setup:  # it is a person's own checkout
        return []


def _hashes(feature: Feature) -> dict[str, str]:
    texts = {PRD: feature.need(PRD), TEST_CASES: feature.need(TEST_CASES), AMENDMENTS: feature.read(AMENDMENTS)}
    return {name: text_hash(text.encode()) for name, text in texts.items() if text}


def standing_verdict(feature: Feature, repos: list[Repo]) -> Verdict | str:
    """Read the verdict, if QA has passed just what there is now. Else say why there is none."""
    saved = feature.read_json(VERDICT)
    if saved is None or saved.get("passed") is not True:
        return "QA has not been run" if saved is None else "its latest QA failed"
    if not approvals.was_left_by(feature.file(VERDICT), "verdict"):
        return f"no run of `qa` wrote {feature.file(VERDICT)} as it now is"
    rows = [Tested(**row) for row in saved["repos"]]
    found = [Finding(**row) for row in saved["findings"]]
    verdict = Verdict(rows, found, [], saved["documents"], saved.get("summary", ""))
    differing = {name for name, _ in _hashes(feature).items() ^ verdict.documents.items()}
    doubts = [f"{name} has changed since QA" for name in sorted(differing)]
    if [(row.path, row.branch) for row in rows] != [(repo.path, repo.branch) for repo in repos]:
        doubts.append("QA was of other repositories")
    return "; ".join(doubts or staleness(feature, rows)) or verdict
