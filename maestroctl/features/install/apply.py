"""Carry out a plan. Cut off anywhere, it leaves an engine that works and a manifest from which the next plan finishes.

The order: backups; a manifest that holds the choice and says `unfinished`; each file, whole, with the
engine before its launchers; the folder of a format 1 engine; the manifest.
"""

from __future__ import annotations

import os
import time
from contextlib import suppress
from pathlib import Path

from maestroctl.features.install import content, package, unpack
from maestroctl.features.install.manifest import MANIFEST, Manifest
from maestroctl.features.install.plan import MERGED, REMOVED, UPSTREAM, Change, Plan
from maestroctl.system import backups, files
from maestroctl.system.project import Project
from maestroctl.system.project.assets import ENGINE


def apply(plan: Plan) -> str | None:
    """Make the plan's changes. Returns the folder of the backups, if it made any."""
    project = plan.project
    backup = begin(plan, MANIFEST)
    for path in reversed(plan.cleared):  # callers first, or the next plan would not know what they called
        _remove(project, path)
    for path, each in plan.changes.items():
        change(project, path, each)
    package.remove_folder(project)
    if plan.after.files:
        save(project, plan.after, MANIFEST)
    else:
        unpack.remove_copies(project.root)
        _remove(project, f"{ENGINE}/__pycache__")
        _remove(project, MANIFEST)
    return backup


def begin(plan: Plan, record: str) -> str | None:
    """Make the backups, and say in the manifest at `record` that work is under way. Returns the backups' folder."""
    project = plan.project
    backup = None
    if plan.backups:
        backup = backups.unused_folder(project, time.strftime("%Y%m%d-%H%M%S"))
        backups.make(project, backup, plan.backups, draft="install", follow_links=False)
    if plan.changes or plan.cleared or plan.removes_folder:
        save(project, plan.meanwhile(), record)
    if plan.before.unfinished:
        _remove_drafts(project, plan.before)
    return backup


def _remove_drafts(project: Project, cut_off: Manifest) -> None:
    """Remove what killed work was writing, which may be a file that this plan does not write."""
    beside = [path + UPSTREAM for path in cut_off.files]
    for path in (*cut_off.files, *beside, *(entry.file for entry in cut_off.settings)):
        if os.path.lexists(project.path(files.draft_of(path))):
            _remove(project, files.draft_of(path))


def save(project: Project, manifest: Manifest, record: str) -> None:
    if content.plain(files.read_bytes(project.path(record)) or b"") != manifest.text():
        files.write_durably(project.path(record), manifest.text())


def change(project: Project, path: str, wanted: Change) -> None:
    file = Path(project.path(path))
    if wanted.did == REMOVED:
        _remove(project, path)
    elif wanted.did == MERGED:  # it may be a link to shared settings, and its mode may guard secrets
        files.write_durably(str(file.resolve()), wanted.data, mode=file.stat().st_mode & 0o777)
    else:
        mode = 0o755 if content.is_script(wanted.data) else None
        files.write_durably(str(file.parent.resolve() / file.name), wanted.data, mode=mode)


def _remove(project: Project, path: str) -> None:
    package.remove(Path(project.path(path)))
    with suppress(OSError):  # the folders above it go too, for as long as they are empty
        for folder in list(Path(path).parents)[:-1]:
            os.rmdir(project.path(str(folder)))
