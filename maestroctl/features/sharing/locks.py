"""The two committed files beside an added pack's folder: its lock, and the installer's manifest of its files."""

from __future__ import annotations

import json
import os
import re
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from maestroctl.errors import Setup
from maestroctl.features.install import content, manifest
from maestroctl.features.install.manifest import Manifest
from maestroctl.features.install.plan import UPSTREAM
from maestroctl.features.packs.manifest import NAME
from maestroctl.system.files import names_in, read_bytes
from maestroctl.system.project import Project
from maestroctl.system.project.packs import LOCK, OFFERED, PACKS

_HINT = "Restore it with git, taking either side of a conflict."


class Lock(NamedTuple):
    source: str
    ref: str  # empty for the default branch
    commit: str  # empty for a folder whose files are no commit's
    hash: str

    def text(self) -> bytes:
        return f"{json.dumps(self._asdict(), indent=2)}\n".encode()


def folder(name: str) -> str:
    return f"{PACKS}/{name}"


def names(project: Project) -> list[str]:
    """The packs that `pack add` has added, or had begun to."""
    found = {file[: -len(suffix)] for suffix in (LOCK, OFFERED) for file in names_in(project.path(PACKS), suffix)}
    return sorted(name for name in found if re.fullmatch(NAME.pattern, name))


def read(project: Project, name: str) -> Lock | None:
    """A pack's lock, if it has one. Raises Setup."""
    path = folder(name) + LOCK
    if (data := read_bytes(project.path(path))) is None:
        return None
    try:
        values = json.loads(data)
        lock = Lock(*(values[key] for key in Lock._fields))
        if all(isinstance(value, str) for value in lock):
            return lock
    except (ValueError, TypeError, LookupError, RecursionError):
        pass
    raise Setup("bad_lock", f"{path} is no JSON object with the texts {', '.join(Lock._fields)}", _HINT)


def offered(project: Project, name: str) -> Manifest:
    """What was laid down for a pack. Raises Setup."""
    path = folder(name) + OFFERED
    if (data := read_bytes(project.path(path))) is None:
        return Manifest()
    try:
        if found := manifest.read(data):
            return found
    except Setup as problem:
        raise Setup(problem.code, problem.message.replace(manifest.MANIFEST, path), _HINT) from None
    raise Setup("bad_manifest", f"{path} is not as `pack add` wrote it", _HINT)


def files_now(project: Project, name: str) -> dict[str, bytes]:
    """A pack's files as the project has them, with its edits."""
    found = content.tree(Path(project.path(folder(name))))
    return {file: data for file, data in found.items() if not file.endswith(UPSTREAM)}


def content_hash(files: dict[str, bytes]) -> str:
    """The SHA-256 of the lines that `sha256sum` prints for these files, in the order of their names."""
    rows = "".join(f"{sha256(data).hexdigest()}  {name}\n" for name, data in sorted(files.items()))
    return f"sha256:{sha256(os.fsencode(rows)).hexdigest()}"


def differences(project: Project, name: str) -> list[str]:
    """The files that were edited, deleted or put into its folder, with the hosts' copies of skills and roles."""
    latest = {path: digests[-1:] for path, digests in offered(project, name).files.items()}
    now = {path: read_bytes(project.path(path)) for path in latest if not os.path.isdir(project.path(path))}
    same = {path for path, data in now.items() if data is not None and [content.digest(data)] == latest[path]}
    return sorted({*latest, *(f"{folder(name)}/{file}" for file in files_now(project, name))} - same)


def news(project: Project, name: str, stock: dict[str, bytes]) -> list[str]:
    """The files of another version that are new, or not as they were last offered."""
    latest = {path: digests[-1:] for path, digests in offered(project, name).files.items()}
    return [file for file, data in stock.items() if latest.get(f"{folder(name)}/{file}") != [content.digest(data)]]
