"""A project's repositories: those under `codebase/`, else its root."""

from __future__ import annotations

import os
from typing import NamedTuple

from maestroctl.errors import Setup, did_you_mean
from maestroctl.syntax.values import show
from maestroctl.system import files
from maestroctl.system.project import UMBRELLA, Project
from maestroctl.system.project.settings import setting


class Repository(NamedTuple):
    name: str
    path: str  # from the root


def repositories(project: Project, only: str | None = None) -> list[Repository]:
    names = files.names_in(project.path(UMBRELLA))
    found = [Repository(n, f"{UMBRELLA}/{n}") for n in names if os.path.exists(project.path(UMBRELLA, n, ".git"))]
    found = found or [Repository(_name_of_the_root(project), ".")]
    chosen = [repository for repository in found if only in (None, repository.name, repository.path)]
    if not chosen:
        known = [repository.name for repository in found]
        message = f"there is no repository {show(only)}{did_you_mean(only or '', known)}"
        raise Setup("no_repository", message, "`maestroctl map plan` lists them.")
    return chosen


def _name_of_the_root(project: Project) -> str:
    """Clones lie in folders of different names, so the config's one name for it comes first."""
    configured = setting(project, "repos")
    names = list(configured) if isinstance(configured, dict) else []
    return names[0] if len(names) == 1 else os.path.basename(project.root)
