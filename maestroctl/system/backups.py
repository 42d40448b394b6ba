"""Copies of what is about to be replaced. They stay on this machine, since git may be meant never to see them."""

from __future__ import annotations

import os
import shutil
from itertools import count
from typing import Iterable, Iterator

from maestroctl.system import files
from maestroctl.system.project import LOCAL, Project

HOME = f"{LOCAL}/backups"


def unused_folder(project: Project, name: str) -> str:
    """A folder for a new backup. An earlier one is never written to, be it of work that was cut off."""
    folders = (f"{HOME}/{name}-{number}" for number in count(1))
    return next(folder for folder in folders if not os.path.lexists(project.path(folder)))


def make(project: Project, folder: str, paths: Iterable[str], *, draft: str, follow_links: bool) -> None:
    """The folder appears whole, or not at all. The caller holds a lock that makes the name `draft` its own."""
    partial = files.draft_of(project.local_for_writing("backups", draft))
    shutil.rmtree(partial, ignore_errors=True)
    try:
        os.mkdir(partial)
        for path in paths:
            inside = path.replace("../", "")  # a file may lie above the project, and its copy must not
            _copy(project.path(path), os.path.join(partial, inside), follow_links)
    except OSError:
        shutil.rmtree(partial, ignore_errors=True)
        raise
    for parent, _, _ in os.walk(partial):
        files.sync(parent)
    os.rename(partial, project.path(folder))
    for parent in (HOME, LOCAL):
        files.sync(project.path(parent))


def _copy(source: str, target: str, follow_links: bool) -> None:
    if os.path.isdir(source) and not os.path.islink(source):
        for name in set(os.listdir(source)) - {"__pycache__"}:
            _copy(os.path.join(source, name), os.path.join(target, name), follow_links)
        return
    os.makedirs(os.path.dirname(target), exist_ok=True)
    shutil.copy2(source, target, follow_symlinks=follow_links)
    if not os.path.islink(target):
        files.sync(target)


def files_in(project: Project, paths: Iterable[str]) -> list[str]:
    """The regular files at or under these paths, all from the root."""
    return sorted({file for path in paths for file in _under(project, os.path.normpath(path))})


def _under(project: Project, path: str) -> Iterator[str]:
    found = [path]
    for parent, folders, names in os.walk(project.path(path)):
        here = project.relative(parent)
        folders[:] = [name for name in folders if name != ".git" and os.path.join(here, name) != HOME]
        found += [os.path.normpath(os.path.join(here, name)) for name in names]
    return (file for file in found if os.path.isfile(project.path(file)))
