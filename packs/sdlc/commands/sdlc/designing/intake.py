"""What the person has handed in, and what their interviews left unconfirmed."""

from __future__ import annotations

import os

from maestroctl import api
from maestroctl.api import Json, clip
from sdlc.feature import HLD, PRD, Feature
from sdlc.project import read_bytes

FOLDER = "requirement"
REQUEST = f"{FOLDER}/request.md"
GIVEN_PRD = f"{FOLDER}/prd.given.md"
QUESTIONS = "interviews/prd-questions.json"
DECISIONS = ("interviews/prd.json", "interviews/hld.json")
MAX_LISTED, MAX_STORY = 40, 1000


def take_in(feature: Feature, request: str) -> dict[str, Json]:
    """Save the request beside the dropped documents, and list them all."""
    earlier = feature.read(REQUEST) or ""
    is_new = request.strip() not in earlier
    if is_new:
        feature.write(REQUEST, f"{earlier}\n{request.strip()}\n".lstrip())
    _keep_given_prd(feature)
    found = _sources(feature)
    listed = [feature.file(name) for name in found[:MAX_LISTED]]
    if len(found) > MAX_LISTED:
        listed.append(f"and {len(found) - MAX_LISTED:,} more in {feature.file(FOLDER)}/")
    was_asked = any(os.path.exists(feature.path(name)) for name in (QUESTIONS, HLD))
    return {
        "count": len(found),
        "sources": ", ".join(listed),
        "story": _story(feature, found),
        "revising": was_asked and not is_new and os.path.exists(feature.path(PRD)),
    }


def _keep_given_prd(feature: Feature) -> None:
    """Copy a PRD that is there before the first question: it is the person's own, and about to be rewritten."""
    given = read_bytes(feature.path(PRD))
    if given and not any(os.path.exists(feature.path(name)) for name in (QUESTIONS, GIVEN_PRD)):
        api.write_file(feature.path(GIVEN_PRD), given)


def _sources(feature: Feature) -> list[str]:
    found = []
    for parent, folders, names in os.walk(feature.path(FOLDER)):
        folders[:] = [name for name in folders if not name.startswith(".")]
        paths = (os.path.join(parent, name) for name in names if not name.startswith((".", "~$")))
        found += [os.path.relpath(p, feature.path("")) for p in paths if os.path.isfile(p) and os.path.getsize(p)]
    return sorted(set(found) - {PRD}, key=lambda name: (name != REQUEST, name))


def _story(feature: Feature, sources: list[str]) -> str:
    """Choose words to search the knowledge graph with."""
    words = [feature.name]
    for name in [name for name in sources[:MAX_LISTED] if name.lower().endswith((".md", ".txt"))]:
        with open(feature.path(name), encoding="utf-8-sig", errors="replace") as file:
            words += file.read(MAX_STORY).split()
    return " ".join(words)[:MAX_STORY]


def unconfirmed(feature: Feature) -> list[str]:
    """Write a line for each answer that was assumed or put off."""
    words = {"assumption": "Assumed", "deferred": "Left open"}
    entries = [entry for name in DECISIONS for entry in (feature.read_json(name) or {}).get("decisions", [])]
    return [
        f"{words[entry['source']]}: {entry['title']} ({clip(entry['answer'], 200)})"
        for entry in entries
        if entry.get("source") in words
    ]
