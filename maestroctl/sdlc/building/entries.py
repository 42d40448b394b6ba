"""The lists of objects that agents write. Every fault is collected, so that one round mends them all."""

from __future__ import annotations

import posixpath
from typing import Collection, Iterator

from maestroctl.errors import Wanting, did_you_mean
from maestroctl.record import Json
from maestroctl.sdlc.feature import Feature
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
            raise Wanting(f"{self.file} must have a list `{key}`")
        for position, row in enumerate(rows):
            if isinstance(row, dict):
                name = row.get("id") if isinstance(row.get("id"), str) else ""
                yield Entry(row, name or f"{key}[{position}]", known, self.faults)
            else:
                self.faults.append(f"{key}[{position}] must be an object")

    def refuse_other_keys(self, *known: str) -> None:
        self.faults += [
            f"{show(key)} is not read; the keys are {', '.join(known)}" for key in self.document.keys() - known
        ]

    def refuse_if_faulty(self) -> None:
        if self.faults:
            raise Wanting(f"{self.file} must be mended", self.faults)


class Entry:
    def __init__(self, row: dict[str, Json], name: str, known: tuple[str, ...], faults: list[str]) -> None:
        self.row = row
        self.name = name
        self.faults = faults
        for key in sorted(row.keys() - known):
            self.fault(f"{show(key)} is not read; the keys are {', '.join(known)}")

    def fault(self, text: str) -> None:
        self.faults.append(f"{self.name}: {text}")

    def text(self, key: str) -> str:
        value = self.row.get(key)
        if isinstance(value, str) and value.strip() and "\0" not in value:
            return value.strip()
        self.fault(f"`{key}` must be text")
        return ""

    def one_of(self, key: str, words: Collection[str]) -> str:
        word = self.text(key)
        if word and word not in words:
            advice = did_you_mean(word, words) or f"; it takes {', '.join(words)}"
            self.fault(f"`{key}` cannot be {show(word)}{advice}")
        return word if word in words else ""

    def texts(self, key: str) -> list[str]:
        value = self.row.get(key) or []
        if isinstance(value, list) and all(isinstance(item, str) for item in value):
            return list(dict.fromkeys(value))
        self.fault(f"`{key}` must be a list of texts")
        return []

    def path(self, text: str) -> str:
        path = posixpath.normpath(text)
        if text and (path.split("/")[0] in ("", ".", "..", ".git") or path.startswith(".maestro/local/")):
            self.fault(f"{show(text)} must be a file's path from the repository's own folder")
            return ""
        return path if text else ""
