"""The workflows, skills and roles of a pack that nobody has vouched for, and the names that it would take."""

from __future__ import annotations

import os
import posixpath
from contextlib import suppress
from pathlib import Path
from typing import Iterator

from maestroctl.errors import Setup
from maestroctl.features.install import hosts
from maestroctl.features.install.catalog import Role, Skill, read_role, read_skill
from maestroctl.features.packs import manifest
from maestroctl.system.project import WORKFLOWS, Project, assets, packs
from maestroctl.system.project.library import SUFFIXES, is_workflow_name

IN_THE_PROJECT = "the project, as"


class Parts:
    """A skill or role that cannot be read is left out, and has a line in `faults`."""

    def __init__(self, pack: str, files: dict[str, bytes]) -> None:
        self.workflows: dict[str, str] = {}  # each one's file, by its bare name
        self.skills: list[Skill] = []
        self.roles: list[Role] = []
        self.faults: list[str] = []
        for path in files:
            home, file = posixpath.split(path)
            try:
                if home == "workflows" and is_workflow_name(file):
                    self.workflows[posixpath.splitext(file)[0]] = path
                elif posixpath.dirname(home) == "skills" and file == "SKILL.md":
                    own = {each[len(home) + 1 :]: data for each, data in files.items() if each.startswith(f"{home}/")}
                    self.skills.append(read_skill(posixpath.basename(home), pack, own))
                elif home == "roles" and file.endswith(".md") and file != "README.md":
                    self.roles.append(read_role(file[: -len(".md")], pack, files[path]))
            except ValueError as error:
                self.faults.append(f"{path}: {error}")


def taken_words(project: Project, pack: manifest.Pack) -> Iterator[str]:
    """A line for each first word of its commands that another pack has."""
    if pack.name in packs.shipped():
        yield f"`{pack.name}` is the name of a pack that comes with the engine"
    for other in other_packs(project, pack.name):
        for word in sorted({pack.name, *pack.prefixes} & {other.name, *other.prefixes}):
            yield f"commands that begin with `{word}` belong to the pack `{other.name}`"


def other_packs(project: Project, name: str) -> Iterator[manifest.Pack]:
    """The project's other packs, less those that cannot be read."""
    for other, folder in packs.every(project).items():
        if other != name:
            with suppress(Setup):
                yield manifest.load(folder)


def taken_names(project: Project, name: str, parts: Parts) -> Iterator[str]:
    """A line for each workflow, skill and role whose name is in use, in any host."""
    every = hosts.every(project)
    owners = {f"the pack `{other}`": folder for other, folder in packs.every(project).items() if other != name}
    owners["the engine"] = assets.shipped()

    def taken(what: str, shipped: list[str], own: list[str]) -> list[str]:
        found = [owner for owner, folder in owners.items() if any(Path(folder, path).exists() for path in shipped)]
        found += [f"{IN_THE_PROJECT} {path}" for path in own if os.path.lexists(project.path(path))]
        return [f"{what} is already in {owner}" for owner in found[:1]]

    for each in parts.workflows:
        files = [each + suffix for suffix in SUFFIXES]
        yield from taken(f"a workflow `{each}`", [f"workflows/{f}" for f in files], [f"{WORKFLOWS}/{f}" for f in files])
    for each in (skill.name for skill in parts.skills):
        places = [place for host in every for place in host.places_of(each)]
        yield from taken(f"a skill `{each}`", [f"skills/{each}/SKILL.md"], places)
    for each in (role.name for role in parts.roles):
        places = [f"{home}/{each}{host.role_suffix}" for host in every for home in (host.roles, *host.other_roles)]
        built_in = [f"a role `{each}` is built into {host.name}" for host in every if each in host.built_in_roles]
        yield from built_in or taken(f"a role `{each}`", [f"roles/{each}.md", f"skills/roles/{each}.md"], places)
