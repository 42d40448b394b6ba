"""The copy of a classic run that is made before anything of it changes.

It is local, since an artifact may be large, or a file that git is meant never to see.
"""

from __future__ import annotations

import os
from typing import Iterable, Iterator

from maestroctl.system import backups
from maestroctl.system.project import Project


def new_folder(project: Project, slug: str) -> str:
    return backups.unused_folder(project, f"run-{slug}")


def files_in(project: Project, paths: Iterable[str]) -> list[str]:
    """The regular files at or under these paths, all from the root."""
    return sorted({file for path in paths for file in _under(project, os.path.normpath(path))})


def _under(project: Project, path: str) -> Iterator[str]:
    found = [path]
    for parent, folders, names in os.walk(project.path(path)):
        here = project.relative(parent)
        folders[:] = [name for name in folders if name != ".git" and os.path.join(here, name) != backups.HOME]
        found += [os.path.normpath(os.path.join(here, name)) for name in names]
    return (file for file in found if os.path.isfile(project.path(file)))


def make(project: Project, folder: str, paths: list[str]) -> None:
    """The caller holds the run's lock."""
    backups.make(project, folder, paths, draft=os.path.basename(folder), follow_links=True)
