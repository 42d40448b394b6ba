"""A plan, and the rules for each file and each setting in it. Making one only reads."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Iterator, NamedTuple

from maestroctl.errors import Setup
from maestroctl.features.install import content, package
from maestroctl.features.install.manifest import Entry, Manifest
from maestroctl.features.install.settings import ABSENT, Settings
from maestroctl.system.project import Project

UPSTREAM = ".upstream"
ADDED, UPDATED, MERGED, REMOVED = "added", "updated", "merged", "removed"


class Change(NamedTuple):
    did: str
    data: bytes = b""


class Note(NamedTuple):
    """Something that the user should know. As in a hint, a cure writes commands as `maestroctl ...`."""

    message: str
    cure: str = ""


class Plan:
    def __init__(self, project: Project, before: Manifest, choice: Manifest) -> None:
        self.project = project
        self.before = before
        self.after = choice.but(files={}, settings=[], made=[], unfinished="", engine="")
        self.work = choice.unfinished  # what the manifest is to say while the plan is carried out
        self.removes_folder = False  # that of a format 1 engine
        self.backups: list[str] = []  # files and folders, copied before anything changes
        self.cleared: list[str] = []  # of those, the ones that are then removed, to make room
        self.changes: dict[str, Change] = {}
        self.notes: list[Note] = []
        self.edited: list[str] = []

    def meanwhile(self) -> Manifest:
        """The manifest for while the plan is carried out: either copy of a file is stock, and the old one latest."""
        before, after = self.before, self.after
        files = dict(before.files)
        for path, offered in after.files.items():
            files[path] = [*(each for each in offered if each not in files.get(path, ())), *files.get(path, ())]
        places = {entry.place for entry in before.settings}
        return after.but(
            unfinished=self.work,
            version=before.version,
            engine=before.engine,
            classic=before.classic,
            files=files,
            settings=[*before.settings, *(entry for entry in after.settings if entry.place not in places)],
            made=sorted({*before.made, *after.made}),
        )

    def is_there(self, path: str) -> bool:
        gone = any(f"{path}/".startswith(f"{each}/") for each in self.cleared)
        return not gone and os.path.lexists(self.project.path(path))

    def digest(self, path: str) -> str | None:
        """A file's digest, or None if it is no plain file. A link is the user's doing, whatever it leads to."""
        file = Path(self.project.path(path))
        is_plain = self.is_there(path) and file.is_file() and not file.is_symlink()
        return content.digest(file.read_bytes()) if is_plain else None

    def is_foreign(self, path: str, stock: bytes | None) -> bool:
        """Whether something is there that never came from us."""
        is_stock = stock is not None and self.digest(path) == content.digest(stock)
        return self.is_there(path) and path not in self.before.files and not is_stock

    def clear(self, path: str) -> None:
        if self.is_there(path):
            self.backups.append(path)
            self.cleared.append(path)

    def offer(self, path: str, data: bytes, *, insist: bool = False) -> None:
        """Add, update or keep a file. An edit to one that we `insist` on is backed up and replaced."""
        earlier, new, now = self.before.files.get(path, []), content.digest(data), self.digest(path)
        offered = self.after.files[path] = [*(each for each in earlier if each != new), new]
        if not self.is_there(path):
            self._write(path, ADDED, data)
        elif now == new:
            if content.is_script(data) and not content.is_runnable(Path(self.project.path(path))):
                self._write(path, UPDATED, data)
        elif now in earlier or insist:
            if now not in earlier:
                self.backups.append(path)
            self._write(path, UPDATED, data)
        else:
            self._keep_edit(path, data, is_news=earlier[-1:] != [new])
            return
        self._remove_if_stock(path + UPSTREAM, offered)

    def _keep_edit(self, path: str, data: bytes, is_news: bool) -> None:
        self.edited.append(path)
        beside = path + UPSTREAM
        if is_news and self.digest(beside) != content.digest(data):
            if self.is_there(beside) and self.digest(beside) not in self.after.files[path]:
                self.backups.append(beside)
            self._write(beside, UPDATED if self.is_there(beside) else ADDED, data)
        if beside in self.changes or self.is_there(beside):
            self.notes.append(upstream_note(path))

    def start_off(self, path: str, data: bytes) -> None:
        """Write a file if it is absent. It is the user's from the first, so is never updated or removed."""
        if not self.is_there(path):
            self._write(path, ADDED, data)

    def hold(self, path: str) -> None:
        """Leave a file as it is, and remember what was offered."""
        if path in self.before.files:
            self.after.files[path] = self.before.files[path]

    def withdraw_the_rest(self, shipped: set[str]) -> None:
        """Remove what is no longer offered, unless it was edited. What is still `shipped` may be chosen again."""
        staying = {os.path.realpath(self.project.path(path)) for path in self.after.files}
        for path, offered in self.before.files.items():
            if path in self.after.files or os.path.realpath(self.project.path(path)) in staying:
                continue  # one host's folder may be a link to another's
            self._remove_if_stock(path, offered)
            self._remove_if_stock(path + UPSTREAM, offered)
            if self.is_there(path) and path not in self.changes:
                self.notes.append(Note(f"{path} is no longer part of the install. You edited it, so it stays."))
                if path in shipped:
                    self.hold(path)

    def _remove_if_stock(self, path: str, offered: list[str]) -> None:
        if self.digest(path) in offered:
            self.changes[path] = Change(REMOVED)

    def _write(self, path: str, did: str, data: bytes) -> None:
        self._need_room(path)
        if self.digest(path) and b"\r\n" in Path(self.project.path(path)).read_bytes():
            data = data if content.is_script(data) or b"\0" in data else data.replace(b"\n", b"\r\n")
        self.changes[path] = Change(did, data)

    def _need_room(self, path: str) -> None:
        for folder in map(str, Path(path).parents):
            if self.is_there(folder) and os.path.isfile(self.project.path(folder)):
                message = f"{path} cannot be written, since {folder} is a file"
                raise Setup("in_the_way", message, "Nothing was changed. Move it, then run the same command again.")

    def remove_engine_folder(self) -> None:
        """Remove the folder in which a format 1 install has its engine. An edited one is backed up."""
        now = package.folder_digest(self.project)
        self.removes_folder = bool(now)
        if now not in ("", self.before.engine):
            self.backups.append(package.FOLDER)

    def set_entries(self, wanted: list[Entry], *, only_remove: bool = False) -> None:
        self.after.settings = wanted
        for file in dict.fromkeys(entry.file for entry in (*self.before.settings, *wanted)):
            settings = Settings(self.project, file)
            old, new = ({e.place: e for e in each if e.file == file} for each in (self.before.settings, wanted))
            self.notes += _withdrawn(settings, [entry for place, entry in old.items() if place not in new])
            self.notes += () if only_remove else _offered(settings, list(new.values()), old)
            self._save(settings, is_used=bool(new))

    def _save(self, settings: Settings, is_used: bool) -> None:
        file = settings.file
        is_ours = file in self.before.made or settings.saved is None
        if is_ours and is_used:
            self.after.made.append(file)
        if settings.text != settings.opened:
            self._need_room(file)
            did = REMOVED if is_ours and settings.is_blank() else ADDED if settings.saved is None else MERGED
            self.changes[file] = Change(did, settings.data())


def upstream_note(path: str) -> Note:
    message = f"{path} has your edits, and ours has changed."
    return Note(message, f"Merge what you want from {os.path.basename(path)}{UPSTREAM} beside it, then delete that.")


def _withdrawn(settings: Settings, entries: list[Entry]) -> Iterator[Note]:
    for entry in entries:
        if (now := settings.get(entry)) == entry.value:
            settings.drop(entry)
        elif now is not ABSENT:
            yield Note(f"{entry} is not as we wrote it, so it stays.", "Delete it if you no longer want it.")


def _offered(settings: Settings, entries: list[Entry], earlier: dict[tuple[str, ...], Entry]) -> Iterator[Note]:
    for entry in entries:
        now, last = settings.get(entry), earlier[entry.place].value if entry.place in earlier else ABSENT
        if now == entry.value:
            continue
        if now is ABSENT or now == last:
            settings.put(entry)
        elif last != entry.value:
            yield Note(f"{entry} is yours, so it stays.", "To have ours, delete it and install again.")
