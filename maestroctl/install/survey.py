"""What a project has now: an install of ours, a classic one, or none."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING, Iterator

from maestroctl.install import content, hosts, manifest, package, stock
from maestroctl.install.catalog import CORE, LEAD_SKILL, Catalog
from maestroctl.install.launchers import WRAPPER
from maestroctl.install.manifest import MANIFEST, Manifest
from maestroctl.system.assets import ENGINE
from maestroctl.system.files import read_bytes
from maestroctl.system.project import WORKFLOWS

if TYPE_CHECKING:
    from maestroctl.system.project import Project


def installed(project: Project) -> Manifest | None:
    """Our install, if there is one."""
    data = read_bytes(project.path(MANIFEST))
    found = manifest.read(data) if data else None
    if found or not os.path.isdir(project.path(package.ASSETS)):
        return found
    if data is not None:
        raise manifest.damaged("it is not one that this installer wrote")
    return _recovered(project)


def _recovered(project: Project) -> Manifest:
    """With the manifest gone, the package still knows what it offered."""
    items = stock.everything(project, Catalog(Path(project.path(package.ASSETS))))
    offered = {path: content.digest(data) for item in items for path, data in item.files.items()}
    there = {path: Path(project.path(path)) for path in offered if os.path.isfile(project.path(path))}
    files = {
        path: [offered[path]] for path, file in there.items() if content.digest(file.read_bytes()) == offered[path]
    }
    found = [item for item in items if files.keys() & item.files]
    return Manifest(
        hosts=[host.name for host in hosts.every(project) if any(path.startswith(host.roles) for path in files)],
        packs=sorted({item.pack for item in found} - {CORE}),
        stacks=sorted({item.stack for item in found} - {CORE}),
        files=files,
    )


def is_classic(project: Project) -> bool:
    """Given that there is no install of ours."""
    return any(Path(project.path(ENGINE)).glob("*.py")) or os.path.exists(project.path(MANIFEST))


def classic(project: Project) -> Manifest:
    """A classic install, as a manifest. Its lead skill goes with its engine, so each host that has one counts."""
    every = hosts.every(project)
    root = Path(project.root)
    wrapper = [WRAPPER] if (root / WRAPPER).is_file() else []
    homes = {home for host in every for home in (host.skills, *host.other_skills, *host.commands, host.roles)}
    paths = [path.relative_to(root).as_posix() for home in sorted({WORKFLOWS, *homes}) for path in _inside(root / home)]
    leads = [path for path in paths if any(path in host.places_of(LEAD_SKILL) for host in every)]
    return Manifest(hosts=sorted({_owner(path, every) for path in leads}), classic=[*wrapper, *paths])


def _inside(folder: Path) -> Iterator[Path]:
    return iter(sorted(folder.iterdir()) if folder.is_dir() else ())


def _owner(path: str, every: list[hosts.Host]) -> str:
    """The host whose own folder a path is in. `.agents` is the one that Codex alone has no other for."""
    top = path.split("/")[0]
    return next((host.name for host in every if host.roles.startswith(f"{top}/")), hosts.Codex.name)
