"""Read one issue with its discussion, or the open ones that have a label."""

from __future__ import annotations

from maestroctl.errors import Setup, did_you_mean
from maestroctl.features.forge import quoting
from maestroctl.features.forge.authors import author_of, byline
from maestroctl.features.forge.github import GitHub
from maestroctl.features.forge.quoting import Piece
from maestroctl.record import Json


def read(github: GitHub, number: int, limit: int) -> dict[str, Json]:
    issue = github.get(f"issues/{number}")
    pieces = [opening("Issue", issue, github.user)]
    comments = github.every(f"issues/{number}/comments") if issue["comments"] else []
    authors = [author_of(each, github.user) for each in comments]
    by_worth = sorted(range(len(comments)), key=lambda at: (authors[at]["trusted"], at), reverse=True)
    kept = sorted(by_worth[: quoting.room_for(limit // 2) - 1])
    pieces += [
        Piece(f"Comment {at + 1} of {len(comments)} {byline(authors[at])}", comments[at].get("body") or "")
        for at in kept
    ]
    facts = {"state": issue["state"], "is_pull": "pull_request" in issue}
    return {**summary(issue, github.user), **facts, "prompt": quoting.all_as_data(pieces, limit)}


def labelled(github: GitHub, labels: list[str], limit: int) -> dict[str, Json]:
    found = github.every("issues", labels=",".join(labels), state="open", sort="created", direction="asc")
    if not found:
        _refuse_unknown(github, labels)
    issues = [summary(each, github.user) for each in found if "pull_request" not in each]
    titles = "\n".join(f"#{each['number']} {each['title']}" for each in issues)
    return {
        "count": len(issues),
        "issues": issues,
        "prompt": quoting.as_data("Issues", titles, limit) if issues else "",
    }


def _refuse_unknown(github: GitHub, labels: list[str]) -> None:
    """To GitHub, a mistyped label is one that no issue has."""
    known = [each["name"] for each in github.every("labels")]
    for label in labels:
        if label.lower() not in map(str.lower, known):
            raise Setup("no_label", f"{github.repository.name} has no label `{label}`{did_you_mean(label, known)}")


def summary(issue: Json, user: str) -> dict[str, Json]:
    """What an issue and a pull request have in common."""
    names = {"number": issue["number"], "url": issue["html_url"], "title": quoting.visible(issue["title"])}
    return {**names, **author_of(issue, user), "labels": [label["name"] for label in issue["labels"]]}


def opening(kind: str, issue: Json, user: str) -> Piece:
    heading = f"{kind} #{issue['number']} {byline(author_of(issue, user))}"
    return Piece(heading, f"{issue['title']}\n\n{issue.get('body') or ''}")
