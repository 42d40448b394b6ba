"""The latest review of a repository's branch, and the commit that it was of."""

from __future__ import annotations

from typing import NamedTuple

from maestroctl.packs.sdlc.feature import Feature


class Review(NamedTuple):
    commit: str
    blocking: bool  # then a person has overruled it
    findings: str


def record(feature: Feature, repo: str, review: Review) -> None:
    feature.write_json(f"impl/{repo}/review.json", review._asdict())


def latest(feature: Feature, repo: str) -> Review:
    """With no review, its commit is empty."""
    found = feature.read_json(f"impl/{repo}/review.json") or {}
    return Review(str(found.get("commit", "")), bool(found.get("blocking")), str(found.get("findings", "")))
