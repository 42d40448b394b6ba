"""Write what a retrospective reads: where a feature's work was sent back. It comes from ledgers, never from logs."""

from __future__ import annotations

from typing import Iterator

from maestroctl import api
from maestroctl.api import Json, clip, git
from sdlc import project
from sdlc.building import readiness, reviews
from sdlc.building.pages import bullets
from sdlc.feature import Feature
from sdlc.repos import Repo

MAX_LINES, MAX_WIDTH = 200, 1500


def page(feature: Feature, repos: list[Repo], domains: list[str]) -> str:
    runs = api.call("provenance", path=f"{feature.folder}/")["runs"]
    events = (event for slug in runs for event in api.call("log", slug=slug, outputs=True)["events"])
    known = [row for row in api.call("memory", "list")["lessons"] if row["domain"] in domains]
    sections = {
        "What people said": [line for slug in runs for line in _said(api.call("status", slug=slug))],
        "What was sent back": [line for event in events for line in _setbacks(event)],
        **{f"Commits in {repo.path}": _commits(feature, repo) for repo in repos},
        "Known lessons": [f"{row['domain']}, `{row['key']}`: {row['text']}" for row in known],
    }
    parts = (f"\n## {title}\n\n{_listed(lines)}\n" for title, lines in sections.items())
    return f"# The history of {feature.name}\n" + "".join(parts)


def _listed(lines: list[str]) -> str:
    shown = [clip(" ".join(line.split()), MAX_WIDTH) for line in dict.fromkeys(lines)]
    return bullets(shown, MAX_LINES) or "Nothing."


def _said(status: dict[str, Json]) -> Iterator[str]:
    for choice in status["gates"]:
        if choice["input"] or choice["option"] != "approve":
            yield f"`{choice['step']}`: {choice['option']}. {choice['input'] or ''}"
    for entry in status["decisions"]:
        if entry["source"] in ("user-answer", "chosen-alternative", "user-raised"):
            yield f"{entry['question']} {entry['answer']}"


def _setbacks(event: dict[str, Json]) -> Iterator[str]:
    for move in event["trace"]:
        if move.get("reason") and (move["did"] == "retry" or (move["did"], move.get("status")) == ("finish", "failed")):
            yield f"`{move['step']}` failed: {move['reason']}"
    if (review := reviews.from_outputs("", event["outputs"])).blocking:
        yield f"`{event['step']}` blocked: {review.findings}"
    if event["what"].startswith("check "):
        yield from (f"In {repo['name']}: {repo['request']}" for repo in event["outputs"].get("faulty", ()))


def _commits(feature: Feature, repo: Repo) -> list[str]:
    tip = readiness.tip_of(feature, repo)
    return git.log(project.path(repo.path), "%h %s", "--reverse", "--no-merges", f"{repo.commit}..{tip}") if tip else []
