"""Whether each of many glob patterns matches anything. `glob` would walk the whole tree for each `**`."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Iterator

_WILD = re.compile(r"[*?]|\[.*\]")


class Finder:
    """Lists each folder once. As in `glob`, no wildcard matches a leading dot. `**` goes through no link."""

    def __init__(self) -> None:
        self._listings: dict[str, list[os.DirEntry[str]]] = {}
        self._names: dict[tuple[str, bool], _Names] = {}

    def finds(self, folder: str, pattern: str) -> bool:
        return self._finds(folder, pattern.split("/"))

    def _finds(self, path: str, parts: list[str]) -> bool:
        plain = next((at for at, part in enumerate(parts) if _WILD.search(part)), len(parts))
        path, parts = os.path.join(path, *parts[:plain]), parts[plain:]
        if not parts:
            return os.path.lexists(path)
        is_deep = parts[0] == "**"
        while parts and parts[0] in ("**", "", "."):
            parts = parts[1:]
        if not parts:
            return os.path.isdir(path)
        if (path, is_deep) not in self._names:
            self._names[path, is_deep] = _Names(self._below(path) if is_deep else self._listed(path))
        return any(self._finds(found, parts[1:]) for found in self._names[path, is_deep].matching(parts[0]))

    def _listed(self, folder: str) -> list[os.DirEntry[str]]:
        if folder not in self._listings:
            self._listings[folder] = []
            with suppress(OSError):
                self._listings[folder] += os.scandir(folder)
        return self._listings[folder]

    def _below(self, folder: str) -> list[os.DirEntry[str]]:
        entries = list(self._listed(folder))
        for entry in entries:  # which grows
            if entry.is_dir(follow_symlinks=False) and not entry.name.startswith("."):
                entries += self._listed(entry.path)
        return entries


class _Names:
    """Paths, by their last names."""

    def __init__(self, entries: list[os.DirEntry[str]]) -> None:
        self._paths: dict[str, list[str]] = {}
        for entry in entries:
            self._paths.setdefault(entry.name, []).append(entry.path)

    def matching(self, pattern: str) -> Iterator[str]:
        pieces = _WILD.split(pattern)
        if len(pieces) == 1:
            yield from self._paths.get(pattern, ())
            return
        for name in self._containing(max(pieces, key=len)):
            if fnmatchcase(name, pattern) and (pattern.startswith(".") or not name.startswith(".")):
                yield from self._paths[name]

    @cached_property
    def _text(self) -> str:
        return "".join(f"{name}/" for name in self._paths)

    def _containing(self, piece: str) -> Iterator[str]:
        text, start = self._text, 0
        while 0 <= (at := text.find(piece, start)) < len(text):
            start = text.index("/", at) + 1
            yield text[text.rfind("/", 0, at) + 1 : start - 1]
