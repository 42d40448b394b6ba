"""Make one commit of a change, and tell from its diff how big it is and what its test must show."""

from __future__ import annotations

import textwrap
from typing import NamedTuple

from everyday.file_kinds import CODE, DOCS, SETTINGS, TESTS, kind_of
from maestroctl import api
from maestroctl.api import CheckFailed, Json, git

MAX_TITLE = 72


class Size(NamedTuple):
    """Of the code alone: tests, docs and lock files do not count."""

    files: int
    lines: int

    def __str__(self) -> str:
        return f"{api.counted(self.lines, 'line')} of code in {api.counted(self.files, 'file')}"

    def exceeds(self, limit: Size) -> bool:
        return self.files > limit.files or self.lines > limit.lines


LIMITS = {"small": Size(files=5, lines=150), "medium": Size(files=20, lines=800)}


class Changed(NamedTuple):
    path: str  # from the top of the repository
    lines: int
    kind: str


def changed_files(base: str) -> list[Changed]:
    """A file that was moved counts once, with the lines that were edited. So does a line that replaces another."""
    rows = iter(git.paths(git.top_level("."), "diff", "--numstat", "--find-renames", "-z", base, "HEAD", "--"))
    found = []
    for row in rows:
        added, removed, path = row.split("\t", 2)
        path = path or [next(rows), next(rows)][1]
        found.append(Changed(path, 0 if added == "-" else max(int(added), int(removed)), kind_of(path)))
    return found


def commit(
    base: str,
    latest: Json,
    sized: dict[str, str],
    rounds: list[Json],
    plans: int,
    offers: list[int],
    to_test: dict[str, str],
    passed_before: int | str,
    unready: str,
    choices: list[list[Json]],
) -> dict[str, Json]:
    """`rounds` are this step's earlier outputs. `plans` and `offers` count the times that a person was asked."""
    if not latest:
        raise CheckFailed("no worker has reported on the change")
    report = {key: latest[key].strip() for key in ("kind", "test", "title", "summary")}
    _squash(base, report["title"], report["summary"])
    files = changed_files(base)
    if not files:
        raise CheckFailed("nothing has changed. If nothing needs to, report that you failed, and why")
    agreed = "large" if any(offers) else "medium" if plans else "small"
    why = sized["why"] if sized["size"] == agreed else ""
    if not to_test:
        proof = _untested("no test command is configured or was detected")
    elif unready == "untested":
        proof = _untested("you chose to go on without tests")
    else:
        proof = {"to_test": to_test, "test": report["test"], **_to_prove(files, report)}
        if passed_before == 0 and not (proof["test"] or unready):
            proof = _untested("the project has no test that passes, and this change names none")
    return {
        **report,
        "report": report,
        "wishes": [each["feedback"] for visits in choices for each in visits if "feedback" in each],
        "summaries": "\n".join(each["summary"] for each in (*rounds, report) if "summary" in each),
        "commit": git.commit_of(".", "HEAD"),
        **_sized(files, agreed, why),
        **proof,
    }


def _squash(base: str, title: str, summary: str) -> None:
    if not title or "\n" in title or len(title) > MAX_TITLE:
        raise CheckFailed(f"`title` must be one line of 1 to {MAX_TITLE} characters")
    paragraphs = (
        textwrap.fill(line, MAX_TITLE, break_long_words=False, break_on_hyphens=False) for line in summary.splitlines()
    )
    if git.commit_of(".", "HEAD") != base:
        api.call("worktree", "show")  # which refuses any other checkout, and an open merge
        git.line(".", "reset", "--soft", base)
    api.call("worktree", "commit", since=base, message="\n".join([title, "", *paragraphs]))


def _sized(files: list[Changed], agreed: str, why: str) -> dict[str, Json]:
    code = [file.lines for file in files if file.kind in (CODE, SETTINGS)]
    size = Size(len(code), sum(code))
    if agreed == "large" or not size.exceeds(LIMITS[agreed]):
        return {"moves_to": "", "size": f"{agreed}, {size}. {why}".strip()}
    return {
        "moves_to": "large" if size.exceeds(LIMITS["medium"]) else "medium",
        "outgrown": f"It has grown to {size}, and a {agreed} change has at most {LIMITS[agreed]}.",
    }


def _to_prove(files: list[Changed], report: dict[str, str]) -> dict[str, Json]:
    """`proves` is the kind of change whose test is to be tried on the old code. `about_tests` is for the approval."""
    kinds = {file.kind for file in files}
    if kinds == {DOCS}:
        return {"proves": "", "test": "", "about_tests": "No new test is needed: only docs have changed."}
    if kinds <= {TESTS, DOCS}:
        if report["kind"] != "upkeep":
            raise CheckFailed(f"only tests have changed, and a {report['kind']} needs a change to the code")
        return {"proves": "", "about_tests": "No code has changed, only tests."}
    if report["kind"] == "upkeep":
        return {"proves": "", "about_tests": "No test shows this change: its author says that none could."}
    if not report["test"]:
        raise CheckFailed(
            f"a {report['kind']} needs a test that fails without the change. Add one, and name it in `test`"
        )
    if report["kind"] == "bug":  # which nobody is shown unless it has come true
        return {"proves": "bug", "about_tests": "On the old code (`reproduce`) the new test fails, as it should."}
    return {"proves": "feature"}


def _untested(why: str) -> dict[str, Json]:
    return {"to_test": {}, "proves": "", "about_tests": f"NOT TESTED: {why}."}
