"""Publish a feature's documents. A manifest holds each one's hash as published, so an edit is never replaced."""

from __future__ import annotations

import json
import os
from glob import escape, glob

from maestroctl import api
from maestroctl.api import Json
from sdlc import project
from sdlc.building.qa import REPORT
from sdlc.building.release import PACK
from sdlc.feature import AMENDMENTS, CONTRACT, HLD, PRD, REVIEW, TEST_CASES, Feature
from sdlc.project import PUBLISHED, bad_setting, read_bytes, text_hash

DOCUMENTS = (PRD, HLD, "lld/*.md", CONTRACT, TEST_CASES, AMENDMENTS, REVIEW, REPORT, PACK)


def publish(feature: Feature, folder: str) -> dict[str, list[str]]:
    """Copy the documents, and list which were `written`, were `current`, or were `kept` as someone has them."""
    feature.need(PRD)
    home = project.path(os.path.expanduser(folder), feature.name)
    if os.path.realpath(home) == os.path.realpath(feature.path("")):
        raise bad_setting("archive.folder", "another folder than that of the runs")
    published = _hashes(f"{home}/{PUBLISHED}")
    outcome: dict[str, list[str]] = {"written": [], "current": [], "kept": []}
    for source in (path for pattern in DOCUMENTS for path in sorted(glob(escape(feature.path("")) + pattern))):
        name = os.path.relpath(source, feature.path(""))
        fate = _publish(read_bytes(source) or b"", f"{home}/{name}", published.get(name))
        outcome[fate].append(name)
        if fate != "kept":
            published[name] = text_hash(read_bytes(source) or b"")
    api.write_file(f"{home}/{PUBLISHED}", (json.dumps(published, indent=2, sort_keys=True) + "\n").encode())
    return outcome


def _hashes(manifest: str) -> dict[str, Json]:
    """Read the manifest. Without a sound one, each file that differs counts as someone's."""
    try:
        found = json.loads(read_bytes(manifest) or b"")
    except (ValueError, RecursionError):
        return {}
    return found if isinstance(found, dict) else {}


def _publish(data: bytes, target: str, published: str | None) -> str:
    if os.path.islink(target) or os.path.isdir(target):
        return "kept"
    there = read_bytes(target)
    if there is not None and text_hash(there) != published:
        return "current" if text_hash(there) == text_hash(data) else "kept"
    if there is not None and published == text_hash(data):
        return "current"
    api.write_file(target, data)
    return "written"
