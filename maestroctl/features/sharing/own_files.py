"""Which files in a project are Maestro's, and no part of the project's code."""

from __future__ import annotations

from typing import Iterator

from maestroctl.core.workflow.model import CONFIG_FILE
from maestroctl.errors import Setup
from maestroctl.features.install import manifest
from maestroctl.features.install.plan import UPSTREAM
from maestroctl.features.sharing import locks
from maestroctl.system import git
from maestroctl.system.files import read_bytes
from maestroctl.system.project import Project
from maestroctl.system.project.packs import OFFERED


def outside_its_folder(project: Project, commit: str) -> set[str]:
    """The config, and what `install` and `pack add` have laid down or edited, now or in a commit. From the root."""
    manifests = [manifest.MANIFEST, *(locks.folder(name) + OFFERED for name in locks.names(project))]
    then = (git.file_at(project.root, commit, file) for file in manifests)
    now = (read_bytes(project.path(file)) for file in manifests)
    return {CONFIG_FILE, *(path for data in {*then, *now} if data for path in _named_in(data))}


def _named_in(data: bytes) -> Iterator[str]:
    try:
        found = manifest.read(data)
    except Setup:  # `doctor` reports a damaged one
        return
    if found:
        yield from (path + ending for path in found.files for ending in ("", UPSTREAM))
        yield from (entry.file for entry in found.settings)
