"""The stacks that a project has: by its manifests, its config, and the skills and roles that its workflows name."""

from __future__ import annotations

import re
from pathlib import Path
from typing import TYPE_CHECKING

from maestroctl.errors import Setup
from maestroctl.features.stacks.proposal import propose
from maestroctl.syntax.values import dig
from maestroctl.system.project import WORKFLOWS
from maestroctl.system.project.repositories import repositories
from maestroctl.system.project.settings import setting

if TYPE_CHECKING:
    from maestroctl.features.install.catalog import Catalog, Role, Skill
    from maestroctl.record import Json
    from maestroctl.system.project import Project


def of(project: Project, catalog: Catalog) -> set[str]:
    try:
        found = configured(setting(project, "repos"))
        folders = [project.path(repository.path) for repository in repositories(project)]
    except Setup:  # `install` reports a broken config afterwards
        found, folders = [], [project.root]
    found += [stack for folder in folders for stack in propose(folder).stacks]
    workflows = (file for file in Path(project.path(WORKFLOWS)).glob("*.y*ml") if ".test." not in file.name)
    words = {w for file in workflows if file.is_file() for w in re.findall(rb"[\w-]+", file.read_bytes())}
    tagged: list[Skill | Role] = [*catalog.skills, *catalog.roles]
    found += [each.stack for each in tagged if each.name.encode() in words]
    return set(found) & set(catalog.stacks)


def configured(repos: Json) -> list[str]:
    """The stacks that the config's `repos` name."""
    values = [dig(repo, ["stack"]) for repo in repos.values()] if isinstance(repos, dict) else []
    names = (name for value in values for name in (value if isinstance(value, list) else [value]))
    return [name for name in names if name and isinstance(name, str)]
