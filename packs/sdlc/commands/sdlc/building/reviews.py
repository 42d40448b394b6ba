"""The latest review of a repository's branch, and the commit that it was of."""

from __future__ import annotations

import json
import re
from typing import NamedTuple

from maestroctl.api import Json, clip
from sdlc.building import approvals
from sdlc.feature import Feature


class Review(NamedTuple):
    commit: str
    blocking: bool  # then a person has overruled it
    findings: str

    @property
    def lines(self) -> list[str]:
        return [line.lstrip("-* ") for line in self.findings.splitlines() if line.strip()]

    @property
    def titles(self) -> list[str]:
        """The first sentence of each finding."""
        return [clip(re.split(r"(?<=\w\w[.!?])\s", line)[0], 200) for line in self.lines]


def from_outputs(commit: str, outputs: dict[str, Json]) -> Review:
    """Read a reviewer's `blocking` and `findings`. Only a plain no counts as not blocking."""
    blocking, findings = outputs.get("blocking"), outputs.get("findings") or ""
    is_blocking = bool(blocking) and str(blocking).strip().lower() not in ("false", "no", "none", "0")
    return Review(commit, is_blocking, findings if isinstance(findings, str) else json.dumps(findings))


def record(feature: Feature, repo: str, review: Review) -> None:
    feature.write_json(f"impl/{repo}/review.json", review._asdict())


def latest(feature: Feature, repo: str) -> Review:
    """Read a repository's latest review. With none that a run has recorded, its commit is empty."""
    name = f"impl/{repo}/review.json"
    found = (feature.read_json(name) if approvals.was_left_by(feature.file(name), "record") else None) or {}
    return Review(str(found.get("commit", "")), bool(found.get("blocking")), str(found.get("findings", "")))
