"""What a project has now: an install of ours, a classic one or none, and the stacks that it needs."""

from __future__ import annotations

import os
import re
from pathlib import Path

from maestroctl.errors import Setup
from maestroctl.features.install import content, desired_files, hosts, manifest, package
from maestroctl.features.install.catalog import CORE, LEAD_SKILL, Catalog, Role, Skill
from maestroctl.features.install.launchers import WRAPPER
from maestroctl.features.install.manifest import MANIFEST, Manifest
from maestroctl.features.stacks.proposal import propose
from maestroctl.record import Json
from maestroctl.syntax.values import dig
from maestroctl.system.files import names_in, read_bytes
from maestroctl.system.project import WORKFLOWS, Project
from maestroctl.system.project.assets import ENGINE, LAUNCHER
from maestroctl.system.project.repositories import repositories
from maestroctl.system.project.settings import setting


def installed(project: Project) -> Manifest | None:
    """Our install, if there is one."""
    data = read_bytes(project.path(MANIFEST))
    found = manifest.read(data) if data else None
    if found or not package.is_there(project):
        return found
    if data is not None:
        raise manifest.damaged("it is not one that this installer wrote")
    return _recovered(project)


def _recovered(project: Project) -> Manifest:
    """Rebuild a lost manifest. The project's engine still knows what it offered, and the disk shows the choice."""

    def saved(path: str) -> bytes:
        return Path(project.path(path)).read_bytes() if os.path.isfile(project.path(path)) else b""

    with package.installed_assets(project) as home:
        folder = Path(project.path(package.FOLDER, "_assets"))
        items = desired_files.everything(project, Catalog(home or (folder if folder.is_dir() else None), project))
    offered = {path: content.digest(data) for item in items for path, data in item.files.items()}
    files = {path: [digest] for path, digest in offered.items() if content.digest(saved(path)) == digest}
    if home:
        files[package.ARCHIVE] = [content.digest(saved(package.ARCHIVE))]
    found = [item for item in items if files.keys() & item.files]
    chosen = [host for host in hosts.every(project) if any(path.startswith(host.roles) for path in files)]
    hooks = [entry for host in chosen for entry in host.hooks() if entry.runs.encode() in saved(entry.file)]
    limits = [entry for host in chosen for entry in host.subagent_limits()]
    servers = [host.server() for host in chosen if LAUNCHER.encode() in saved(host.server().file)]
    return Manifest(
        hosts=[host.name for host in chosen],
        packs=sorted({item.pack for item in found} - {CORE}),
        stacks=sorted({item.stack for item in found} - {CORE}),
        some_stacks=bool(chosen),
        hooks=bool(hooks),
        mcp=bool(servers),
        files=files,
        settings=[*hooks, *limits, *servers],
    )


def is_classic(project: Project) -> bool:
    """Whether the project has a classic install, given that it has none of ours."""
    return any(Path(project.path(ENGINE)).glob("*.py")) or os.path.exists(project.path(MANIFEST))


def classic(project: Project) -> Manifest:
    """A classic install, as a manifest. Its lead skill goes with its engine, so each host that has one counts."""
    every = hosts.every(project)
    wrapper = [WRAPPER] if os.path.isfile(project.path(WRAPPER)) else []
    homes = {home for host in every for home in (host.skills, *host.other_skills, *host.commands, host.roles)}
    paths = [f"{home}/{name}" for home in sorted({WORKFLOWS, *homes}) for name in names_in(project.path(home))]
    leads = [path for path in paths if any(path in host.places_of(LEAD_SKILL) for host in every)]
    return Manifest(hosts=sorted({_owner(path, every) for path in leads}), classic=[*wrapper, *paths])


def _owner(path: str, every: list[hosts.Host]) -> str:
    """The host whose own folder a path is in. `.agents` counts as Codex's."""
    top = path.split("/")[0]
    return next((host.name for host in every if host.roles.startswith(f"{top}/")), hosts.Codex.name)


def needed_stacks(project: Project, catalog: Catalog) -> set[str]:
    """The stacks that it has: by its manifests, its config, and the skills and roles that its workflows name."""
    try:
        found = configured_stacks(setting(project, "repos"))
        folders = [project.path(repository.path) for repository in repositories(project)]
    except Setup:  # `install` reports a broken config afterwards
        found, folders = [], [project.root]
    found += [stack for folder in folders for stack in propose(folder).stacks]
    workflows = (file for file in Path(project.path(WORKFLOWS)).glob("*.y*ml") if ".test." not in file.name)
    words = {w for file in workflows if file.is_file() for w in re.findall(rb"[\w-]+", file.read_bytes())}
    tagged: list[Skill | Role] = [*catalog.skills, *catalog.roles]
    found += [each.stack for each in tagged if each.name.encode() in words]
    return set(found) & set(catalog.stacks)


def configured_stacks(repos: Json) -> list[str]:
    """The stacks that the config's `repos` name."""
    values = [dig(repo, ["stack"]) for repo in repos.values()] if isinstance(repos, dict) else []
    names = (name for value in values for name in (value if isinstance(value, list) else [value]))
    return [name for name in names if name and isinstance(name, str)]
