"""Carry out a plan. Cut off anywhere, it leaves an engine that works and a manifest from which the next plan finishes.

The order: backups; a manifest that holds the choice and says `unfinished`; the package; each file, whole; the manifest.
"""

from __future__ import annotations

import fcntl
import os
import shutil
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Iterator

from maestroctl.install import content, package
from maestroctl.install.manifest import MANIFEST
from maestroctl.install.plan import MERGED, REMOVED
from maestroctl.system import files

if TYPE_CHECKING:
    from maestroctl.install.manifest import Manifest
    from maestroctl.install.plan import Change, Plan
    from maestroctl.system.project import Project


@contextmanager
def alone(project: Project) -> Iterator[None]:
    """One installer at a time. The lock is on the root itself, so that a refusal or a dry run creates nothing."""
    descriptor = os.open(project.root, os.O_RDONLY)
    try:
        with suppress(OSError):  # NFS locks only what is open for writing
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def apply(plan: Plan) -> str | None:
    """Returns the folder of the backups, if it made any."""
    project = plan.project
    backup = _back_up(project, plan.backups) if plan.backups else None
    if plan.changes or plan.cleared or plan.package is not None:
        _save(project, plan.meanwhile())
    package.tidy(project)
    if plan.package:
        package.replace(project, plan.package)
    for path in reversed(plan.cleared):  # callers first, or the next plan would not know what they called
        _remove(project, path)
    for path, change in plan.changes.items():
        _change(project, path, change)
    if plan.package == {}:
        package.remove(project)
    if plan.after.files:
        _save(project, plan.after)
    else:
        _prune(project, package.FOLDER)
        _remove(project, MANIFEST)
    return backup


def _back_up(project: Project, paths: list[str]) -> str:
    stamp = time.strftime("%Y%m%d-%H%M%S")
    folder, number = project.local_for_writing("backups", stamp), 1
    while os.path.exists(folder):
        folder, number = project.local_for_writing("backups", f"{stamp}-{number}"), number + 1
    for path in paths:
        source, target = Path(project.path(path)), Path(folder, path)
        target.parent.mkdir(parents=True, exist_ok=True)
        if source.is_dir() and not source.is_symlink():
            shutil.copytree(source, target, symlinks=True, ignore=shutil.ignore_patterns("__pycache__"))
        else:
            shutil.copy2(source, target, follow_symlinks=False)
    return project.relative(folder)


def _save(project: Project, manifest: Manifest) -> None:
    if content.plain(files.read_bytes(project.path(MANIFEST)) or b"") != manifest.text():
        files.write_durably(project.path(MANIFEST), manifest.text())


def _change(project: Project, path: str, change: Change) -> None:
    file = Path(project.path(path))
    if change.did == REMOVED:
        _remove(project, path)
    elif change.did == MERGED:  # it may be a link to shared settings, and its mode may guard secrets
        files.write_durably(str(file.resolve()), change.data, mode=file.stat().st_mode & 0o777)
    else:
        mode = 0o755 if content.is_script(change.data) else None
        files.write_durably(str(file.parent.resolve() / file.name), change.data, mode=mode)


def _remove(project: Project, path: str) -> None:
    target = Path(project.path(path))
    if target.is_dir() and not target.is_symlink():
        shutil.rmtree(target)
    else:
        target.unlink(missing_ok=True)
    _prune(project, path)


def _prune(project: Project, path: str) -> None:
    """Remove the folders above a path, for as long as they are empty."""
    with suppress(OSError):
        for folder in list(Path(path).parents)[:-1]:
            os.rmdir(project.path(str(folder)))
