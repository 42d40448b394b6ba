"""The copy of a classic run that is made before anything of it changes.

It is local, since an artifact may be large, or a file that git is meant never to see.
"""

from __future__ import annotations

import os
import shutil
from typing import Iterable, Iterator

from maestroctl.system import files
from maestroctl.system.project import LOCAL, Project

_HOME = f"{LOCAL}/backups"


def new_folder(project: Project, slug: str) -> str:
    """An earlier backup is never written to, be it of an upgrade that was cut off."""
    number = 1
    while os.path.lexists(project.path(folder := f"{_HOME}/run-{slug}-{number}")):
        number += 1
    return folder


def files_in(project: Project, paths: Iterable[str]) -> list[str]:
    """The regular files at or under these paths, all from the root."""
    return sorted({file for path in paths for file in _under(project, os.path.normpath(path))})


def _under(project: Project, path: str) -> Iterator[str]:
    found = [path]
    for parent, folders, names in os.walk(project.path(path)):
        here = project.relative(parent)
        folders[:] = [name for name in folders if name != ".git" and os.path.join(here, name) != _HOME]
        found += [os.path.normpath(os.path.join(here, name)) for name in names]
    return (file for file in found if os.path.isfile(project.path(file)))


def make(project: Project, folder: str, paths: list[str]) -> None:
    """The folder appears whole, or not at all. The caller holds the run's lock."""
    partial = project.local_for_writing("backups", f".{os.path.basename(folder)}.tmp")
    shutil.rmtree(partial, ignore_errors=True)
    for path in paths:
        target = os.path.join(partial, path)
        os.makedirs(os.path.dirname(target), exist_ok=True)
        files.sync(shutil.copy2(project.path(path), target))
    for parent, _, _ in os.walk(partial):
        files.sync(parent)
    os.rename(partial, project.path(folder))
    files.sync(project.path(_HOME))
