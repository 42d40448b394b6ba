"""Where packs lie: those that came with the engine, and those that a project has added. Each is a folder, by name."""

from __future__ import annotations

import os

from maestroctl.system import files
from maestroctl.system.project import Project, assets

PACKS = ".maestro/packs"
MANIFEST = "pack.yaml"
LOCK, OFFERED = ".lock", ".files.json"  # how the files end that `pack add` puts beside a pack's folder
_NOT_CODE = ("workflows", "skills", "roles", "docs", "tests")


def under(home: str) -> dict[str, str]:
    """The packs in a folder."""
    names = files.names_in(home)
    return {name: f"{home}/{name}" for name in names if name[0] != "." and os.path.isfile(f"{home}/{name}/{MANIFEST}")}


def shipped() -> dict[str, str]:
    return under(assets.shipped("packs"))


def added(project: Project) -> dict[str, str]:
    return under(project.path(PACKS))


def own(project: Project) -> dict[str, str]:
    """The project's packs that did not come by `pack add`."""
    found = added(project).items()
    return {name: folder for name, folder in found if not any(os.path.exists(folder + end) for end in (LOCK, OFFERED))}


def every(project: Project) -> dict[str, str]:
    """The packs that a project can use. One that it has added takes the place of a shipped one of that name."""
    return {**shipped(), **added(project)}


def answering_to(project: Project, word: str) -> dict[str, str]:
    """The packs whose commands could begin with this word, the longest name first."""
    found = sorted(every(project).items(), reverse=True)
    return {name: folder for name, folder in found if f"{word}-".startswith(f"{name}-")}


def shipped_folders(kind: str) -> list[str]:
    """The engine's own folder of `workflows` or `skills`, then that of each pack that it ships."""
    return [assets.shipped(kind), *(f"{folder}/{kind}" for folder in shipped().values())]


def folder_of(project: Project, name: str) -> str | None:
    """A pack's folder. One that is neither shipped nor added, as while it is written, goes by its path."""
    return os.path.normpath(project.path(name)) if "/" in name else every(project).get(name)


def code_files(folder: str, inside: str = "") -> list[str]:
    """The files of a pack that its commands may run or read, by their paths from its folder."""
    found = []
    for entry in sorted(os.scandir(f"{folder}/{inside}"), key=lambda entry: entry.name):
        path = inside + entry.name
        if entry.name[0] == "." or entry.name.endswith(("~", ".upstream", "__pycache__")) or path in _NOT_CODE:
            continue
        if entry.is_dir(follow_symlinks=False):
            found += code_files(folder, f"{path}/")
        elif entry.is_file() and (inside or not path.endswith(".md")):
            found.append(path)
    return found


def code_stamp(folder: str | None) -> str | None:
    """A short text that changes whenever a pack's code does. It reads no file. None if there is no such pack."""
    if not (folder and os.path.isdir(folder)):
        return None
    return files.fingerprint(repr([(file, files.stat_of(f"{folder}/{file}")) for file in code_files(folder)]).encode())
