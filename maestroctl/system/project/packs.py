"""Where packs lie: those that came with the engine, and those that a project has added. Each is a folder, by name."""

from __future__ import annotations

import os

from maestroctl.system.project import assets

TYPE_CHECKING = False
if TYPE_CHECKING:
    from maestroctl.system.project import Project

PACKS = ".maestro/packs"
MANIFEST = "pack.yaml"


def under(home: str) -> dict[str, str]:
    """The packs in a folder."""
    names = sorted(os.listdir(home)) if os.path.isdir(home) else []
    return {name: f"{home}/{name}" for name in names if name[0] != "." and os.path.isfile(f"{home}/{name}/{MANIFEST}")}


def shipped() -> dict[str, str]:
    return under(assets.shipped("packs"))


def added(project: Project) -> dict[str, str]:
    return under(project.path(PACKS))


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
