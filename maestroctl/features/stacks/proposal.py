"""One repository's stacks and commands, from all of its manifests."""

from __future__ import annotations

import re
from typing import Callable, Iterator, NamedTuple

from maestroctl.features.stacks import KINDS, Part, chain, javascript, jvm, python, toolchains, within
from maestroctl.features.stacks.folders import Broken, Folder, walk
from maestroctl.features.stacks.sources import Committed, OnDisk

_DATABASE_FILES = ("schema.prisma", "alembic.ini", "flyway.conf", "flyway.toml", "liquibase.properties", "sqlc.yaml")
_MIGRATIONS = re.compile(r"(.*/)?(migrations|db/migration|db/migrate|db/changelog)")
_PLATFORMS = ("android", "ios", "linux", "macos", "web", "windows")


class Proposal(NamedTuple):
    stacks: list[str]  # the main one first
    manifests: list[str]
    commands: dict[str, str]
    notes: list[str]
    unread: list[str]  # those of the notes that tell of a manifest or a folder which may hold more commands


def propose(location: str, commit: str | None = None) -> Proposal:
    """From the files that lie in a folder, or from those that a commit has there."""
    unread: list[str] = []
    folders = walk(Committed(location, commit) if commit else OnDisk(location), unread)
    parts = list(_parts(folders, unread))
    notes = [*unread]
    commands = {
        kind: chain(within(folder.path, part.commands.get(kind, "")) for folder, part in parts)
        or _make(folders[0], kind, notes)
        for kind in KINDS
    }
    # A package.json that only holds a formatter does not make a Go service a Node one.
    ranked = sorted((part for _, part in parts), key=lambda p: [not p.commands.get(k) for k in ("test", "build")])
    return Proposal(
        stacks=list(dict.fromkeys(stack for part in ranked for stack in part.stacks)),
        manifests=[folder.path_of(part.manifest) for folder, part in parts],
        commands={kind: command for kind, command in commands.items() if command},
        notes=list(dict.fromkeys([*notes, *(note for _, part in parts for note in part.notes)])),
        unread=list(dict.fromkeys(unread)),
    )


def _parts(folders: list[Folder], notes: list[str]) -> Iterator[tuple[Folder, Part]]:
    readers: tuple[Callable[[Folder], Part | None], ...]
    readers = (toolchains.go, toolchains.rust, toolchains.flutter, jvm.read, python.read, javascript.read, _database)
    for folder in folders:
        for read in () if _is_platform_shell(folder) else readers:
            try:
                if part := read(folder):
                    yield folder, part
            except Broken as broken:
                notes.append(str(broken))


def _is_platform_shell(folder: Folder) -> bool:
    """Whether a folder is like the `android/` of a Flutter or React Native app, which the app's tool builds."""
    apps = (each.parent for each in (folder, *folder.above()) if each.name in _PLATFORMS)
    return any(app and app.first("pubspec.yaml", "metro.config.js") for app in apps)


def _database(folder: Folder) -> Part | None:
    """Find migrations. They get no commands: which database they may touch is for a person to say."""
    has_migrations = _MIGRATIONS.fullmatch(folder.path) and (folder.files or folder.children)
    sign = folder.first(*_DATABASE_FILES) or ("." if has_migrations else None)
    return Part(sign, ["db"], {}) if sign else None


def _make(top: Folder, kind: str, notes: list[str]) -> str:
    """The Makefile's target of the kind's name, which serves where no manifest gave a command."""
    try:
        has_target = re.search(rf"(?m)^{kind} *:(?!:?=)", top.text("Makefile"))
    except Broken as broken:
        notes.append(str(broken))
        return ""
    if has_target and kind == "setup":
        notes.append("`make setup` is not used: it may install things outside the worktree.")
    return f"make {kind}" if has_target and kind != "setup" else ""
