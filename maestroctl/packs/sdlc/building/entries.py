"""The lists of objects that agents write to a feature's folder. An unknown key in one is a fault."""

from __future__ import annotations

import posixpath
from typing import Collection, Iterator

from maestroctl.errors import CheckFailed, did_you_mean
from maestroctl.packs.plans import entry
from maestroctl.packs.sdlc.feature import Feature
from maestroctl.record import Json
from maestroctl.syntax.values import show


class Entries:
    """One JSON file in the feature's folder."""

    def __init__(self, feature: Feature, name: str, stage: str) -> None:
        feature.need(name, stage)
        self.file = feature.file(name)
        self.document = feature.read_json(name) or {}
        self.faults: list[str] = []

    def under(self, key: str, known: tuple[str, ...], *, optional: bool = False) -> Iterator[Entry]:
        rows = self.document.get(key, [] if optional else None)
        if not isinstance(rows, list):
            raise CheckFailed(f"{self.file} must have a list `{key}`")
        for position, row in enumerate(rows):
            if isinstance(row, dict):
                name = row.get("id") if isinstance(row.get("id"), str) else ""
                yield Entry(name or f"{key}[{position}]", row, known, self.faults)
            else:
                self.faults.append(f"{key}[{position}] must be an object")

    def refuse_other_keys(self, *known: str) -> None:
        self.faults += [
            f"{show(key)} is not read; the keys are {', '.join(known)}" for key in self.document.keys() - known
        ]

    def refuse_if_faulty(self) -> None:
        if self.faults:
            raise CheckFailed(f"{self.file} must be mended", self.faults)


class Entry(entry.Entry):
    def __init__(self, name: str, values: dict[str, Json], known: tuple[str, ...], faults: list[str]) -> None:
        super().__init__(name, values, faults)
        for key in sorted(values.keys() - known):
            self.fault(f"{show(key)} is not read; the keys are {', '.join(known)}")

    def one_of(self, key: str, words: Collection[str]) -> str:
        word = self.text(key)
        if word and word not in words:
            advice = did_you_mean(word, words) or f"; it takes {', '.join(words)}"
            self.fault(f"`{key}` cannot be {show(word)}{advice}")
        return word if word in words else ""

    def path(self, text: str) -> str:
        path = posixpath.normpath(text)
        if text and (path.split("/")[0] in ("", ".", "..", ".git") or path.startswith(".maestro/local/")):
            self.fault(f"{show(text)} must be a file's path from the repository's own folder")
            return ""
        return path if text else ""
