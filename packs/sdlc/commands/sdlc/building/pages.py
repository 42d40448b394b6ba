"""The QA report and the review pack. Both are made from the feature's files, and hold no command's output."""

from __future__ import annotations

import re
from typing import Iterable, Iterator

from maestroctl.api import git
from sdlc import project
from sdlc.building import amendments, reviews
from sdlc.building.commands import ORDER, WITH_TESTS
from sdlc.building.qa import FAILED, MANUAL, TESTED, UNCONFIRMED, Finding, Tested, Verdict
from sdlc.designing import contract
from sdlc.designing import review as design_review
from sdlc.feature import Feature
from sdlc.values import quoted

MAX_COMMITS = 50
_SAID = {UNCONFIRMED: "with a test that is not known to have run", MANUAL: "to check by hand", FAILED: "failed"}
_METHOD = (
    "The engine ran these commands itself, on each branch as it is; nothing was merged. A model chose the test for each"
    " case. It counts as tested only if the engine saw that test run and pass."
)


def report(feature: Feature, verdict: Verdict) -> str:
    titles = {case.id: case.title for case in amendments.cases(feature)}
    cases = (
        [f"{each.id} {_text(titles[each.id])}", each.result, _evidence(each)] for each in verdict.findings if each.id
    )
    places = ([_code(each) for each in (r.name, r.worktree, r.branch, r.commit)] for r in verdict.repos)
    return _page(
        f"# QA of {feature.name}: {'failed' if verdict.faults else 'passed'}",
        tally(feature, verdict),
        _section("What failed", bullets(map(_text, verdict.faults))),
        _account(verdict),
        _section("What was tested", _table(["Repository", "Worktree", "Branch", "Commit"], places)),
        _section("Commands", _commands(verdict), _changes(verdict), _METHOD),
        _section("Amended since the design", bullets(map(_text, of_the_amendments(feature)))),
        _section("Criteria", _criteria(feature, verdict)),
        _section("Test cases", _table(["Test case", "Result", "Evidence"], cases)),
    )


def pack(feature: Feature, title: str, verdict: Verdict, cautions: list[str]) -> str:
    by_hand = (f"{each.id}: {_text(each.note)}" for each in verdict.findings if each.status == MANUAL)
    return _page(
        f"# {_text(title)}",
        f"QA passed. {tally(feature, verdict)} The design and the QA report are in {_code(feature.folder + '/')}.",
        _section("Know before you release", bullets(map(_text, cautions))),
        _section("To check by hand", bullets(by_hand)),
        _account(verdict),
        _section("Public interface, as designed", bullets(map(_text, contract.interfaces(feature)))),
        _section("Open findings of the design review", bullets(map(_text, of_the_design_review(feature)))),
        _section("Amended since the design", bullets(map(_text, of_the_amendments(feature)))),
        _section("Criteria", _criteria(feature, verdict)),
        _section("Commands", _commands(verdict), _changes(verdict), _METHOD),
        *(_change(feature, repo) for repo in verdict.repos),
    )


def _account(verdict: Verdict) -> str:
    return _section("QA's summary", f"A model's account: {_text(verdict.summary)}" if verdict.summary else "")


def of_the_design_review(feature: Feature) -> list[str]:
    """Describe each finding that the design was approved with. Nothing says whether the build has heeded it."""
    return [
        f"{each.id} ({each.severity}, in {each.document}): {each.title}."
        + "".join(
            f" {name}: {each.fields[name.lower()]}" for name in ("Problem", "Cure") if name.lower() in each.fields
        )
        for each in design_review.standing(feature)
    ]


def tally(feature: Feature, verdict: Verdict) -> str:
    results = [_result(found) for found in _by_criterion(feature, verdict).values()]
    others = [f", {results.count(word)} {said}" for word, said in _SAID.items() if word in results]
    return f"Criteria: {results.count(TESTED)} of {len(results)} shown by tests{''.join(others)}."


def of_the_tests(repo: Tested) -> list[str]:
    return [*(f"`{name}`: {_outcome(repo, name)}." for name in WITH_TESTS if name in repo.commands), *repo.changes]


def of_the_amendments(feature: Feature) -> Iterator[str]:
    for request, ids in amendments.by_request(feature):
        yield f"Asked for: {quoted(request.text, 300)}. Test cases amended for it: {', '.join(ids) or 'none'}."
    for id_, (old, new) in amendments.differences(feature).items():
        if old and new:
            yield f"{id_} was: {old}"
        yield f"{id_} is {'now' if old and new else 'new' if new else 'withdrawn'}: {new or old}"


def _by_criterion(feature: Feature, verdict: Verdict) -> dict[str, list[Finding]]:
    covers = {case.id: case.covers for case in amendments.cases(feature)}
    return {
        criterion.id: [each for each in verdict.findings if criterion.id in covers.get(each.id, ())]
        for criterion in amendments.criteria(feature)
    }


def _result(found: list[Finding]) -> str:
    """Give the worst status among the findings."""
    return min((each.result for each in found), key=(FAILED, MANUAL, UNCONFIRMED, TESTED).index)


def _criteria(feature: Feature, verdict: Verdict) -> str:
    found, rows = _by_criterion(feature, verdict), []
    for id_, text, _ in amendments.criteria(feature):
        evidence = "<br>".join(f"{each.id}: {_evidence(each)}" for each in found[id_])
        rows.append([f"{id_} {_text(text)}", _result(found[id_]), evidence])
    return _table(["Criterion", "Result", "Evidence"], rows)


def _evidence(found: Finding) -> str:
    if found.status == TESTED:
        return f"{_code(found.test)} in {_code(found.file)} ({_text(found.repo)})"
    return _text(found.note) if found.status == FAILED else f"not tested. {_text(found.note)}"


def _commands(verdict: Verdict) -> str:
    rows = (
        [_code(repo.name), _code(repo.commit[:12]), name, _code(repo.commands[name]), _outcome(repo, name)]
        for repo in verdict.repos
        for name in ORDER
        if name in repo.commands
    )
    return _table(["Repository", "Commit", "Step", "Command", "Result"], rows)


def _outcome(repo: Tested, command: str) -> str:
    return repo.counts.get(command, "only the exit code is known" if command in WITH_TESTS else "passed")


def _changes(verdict: Verdict) -> str:
    return bullets(_text(f"In `{repo.name}`: {line}") for repo in verdict.repos for line in repo.changes)


def _change(feature: Feature, repo: Tested) -> str:
    folder, review = project.path(repo.path), reviews.latest(feature, repo.name)
    commits = git.log(folder, "%h %s", "--abbrev=12", "--reverse", "--no-merges", f"{repo.since}..{repo.commit}")
    size = git.line(folder, "diff", "--shortstat", f"{repo.since}...{repo.commit}", "--").strip() or "no file changed"
    findings = bullets(map(_text, review.lines))
    outcome = "blocked it, and a person overruled that" if review.blocking else "found nothing that blocks"
    return _section(
        _text(repo.name),
        f"{_code(repo.branch)} at {_code(repo.commit)}, from {_code(repo.since[:12])}: {size}.",
        bullets(map(_text, commits), MAX_COMMITS),
        f"A model's review of {_code(review.commit[:12])} {outcome}." if review.commit else "",
        findings,
    )


def bullets(lines: Iterable[str], most: int | None = None) -> str:
    """Make a list. If there are more lines than `most`, its last item counts those left out."""
    items = list(lines)
    if most is not None and len(items) > most:
        items[most:] = [f"and {len(items) - most:,} more"]
    return "\n".join(f"- {item}" for item in items)


def _page(*parts: str) -> str:
    return "\n\n".join(filter(None, parts)) + "\n"


def _section(title: str, *parts: str) -> str:
    return _page(f"## {title}", *parts).rstrip("\n") if any(parts) else ""


def _table(head: list[str], rows: Iterable[list[str]]) -> str:
    lines = (" | ".join(cell.replace("|", "\\|") for cell in row) for row in (head, ["---"] * len(head), *rows))
    return "\n".join(f"| {line} |" for line in lines)


def _text(text: str) -> str:
    """One line that hides nothing, links nowhere and notifies nobody. Its code spans stay."""
    pieces = re.split(r"((?<!`)`[^`]+`(?!`))", " ".join(text.split()))
    pieces[::2] = [re.sub(r"([\\`*\[<~])", r"\\\1", piece).replace("@", "@<!---->") for piece in pieces[::2]]
    return "".join(pieces)


def _code(text: str) -> str:
    text = " ".join(text.split())
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"
