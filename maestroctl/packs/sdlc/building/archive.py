"""Publish a feature's documents. A manifest holds each one's hash as published, so an edit is never replaced."""

from __future__ import annotations

import json
import os
from glob import escape, glob

from maestroctl.packs.sdlc.building.qa import REPORT
from maestroctl.packs.sdlc.building.release import PACK
from maestroctl.packs.sdlc.feature import CONTRACT, HLD, PRD, REVIEW, TEST_CASES, Feature, text_hash
from maestroctl.system import files, stamps
from maestroctl.system.project.settings import bad_setting

DOCUMENTS = (PRD, HLD, "lld/*.md", CONTRACT, TEST_CASES, REVIEW, REPORT, PACK)
MANIFEST = ".published.json"


def publish(feature: Feature, folder: str) -> dict[str, list[str]]:
    """The documents that were `written`, were `current` already, or were `kept` as someone has them."""
    feature.need(PRD)
    home = feature.project.path(os.path.expanduser(folder), feature.name)
    if os.path.realpath(home) == os.path.realpath(feature.path("")):
        raise bad_setting("archive.folder", "another folder than that of the runs")
    published = stamps.read_object(f"{home}/{MANIFEST}")  # without one, each file that differs counts as someone's
    outcome: dict[str, list[str]] = {"written": [], "current": [], "kept": []}
    for source in (path for pattern in DOCUMENTS for path in sorted(glob(escape(feature.path("")) + pattern))):
        name = os.path.relpath(source, feature.path(""))
        fate = _publish(files.read_bytes(source) or b"", f"{home}/{name}", published.get(name))
        outcome[fate].append(name)
        if fate != "kept":
            published[name] = text_hash(files.read_bytes(source) or b"")
    files.write_durably(f"{home}/{MANIFEST}", (json.dumps(published, indent=2, sort_keys=True) + "\n").encode())
    return outcome


def _publish(data: bytes, target: str, published: str | None) -> str:
    if os.path.islink(target) or os.path.isdir(target):
        return "kept"
    there = files.read_bytes(target)
    if there is not None and text_hash(there) != published:
        return "current" if text_hash(there) == text_hash(data) else "kept"
    if there is not None and published == text_hash(data):
        return "current"
    files.write_durably(target, data)
    return "written"
