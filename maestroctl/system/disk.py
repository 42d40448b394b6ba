"""The core's questions about files, answered from the disk."""

from __future__ import annotations

import os

from maestroctl.run import facts
from maestroctl.system.files import write_durably
from maestroctl.workflow.model import MAX_OUTPUT_BYTES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Iterator

    from maestroctl.system.project import Project

_CHUNK = 2**20


class DiskFiles(facts.Files):
    """One event's view. Each path is looked at once, so the event sees one version of it."""

    def __init__(self, project: Project) -> None:
        super().__init__()
        self.project = project

    def look(self, path: str) -> str:
        if path not in self.seen:
            self.seen[path] = self._sight(path)
        return self.seen[path]

    def is_gone(self, path: str) -> bool:
        if path not in self.seen and (fault := self._fault(path)):
            self.seen[path] = fault
        return super().is_gone(path)

    def differs(self, path: str, expected: str) -> bool:
        if path not in self.seen and (sight := self._sight(path)) != expected:
            self.seen[path] = sight
        return super().differs(path, expected)

    def read(self, path: str) -> str | None:
        try:
            with open(self.project.path(path), "rb") as file:
                data = file.read(MAX_OUTPUT_BYTES + 1)
            if len(data) <= MAX_OUTPUT_BYTES:
                self.texts.setdefault(path, data.decode("utf-8-sig"))
        except (OSError, UnicodeDecodeError):
            pass
        return super().read(path)

    def write_out(self) -> None:
        """Before the ledger is saved, so that it never speaks of a file that is not there."""
        for path, text in self.to_write.items():
            if self.seen[path] != self.before_writing[path]:
                write_durably(self.project.path(path), text.encode())

    def relative(self, path: str) -> str:
        self.seen[path] = self.project.relative(path)
        return self.seen[path]

    def _fault(self, path: str) -> str | None:
        real = os.path.realpath(self.project.path(path))
        if not os.path.exists(real):
            return facts.MISSING
        if not (real + "/").startswith(self.project.root.rstrip("/") + "/"):
            return facts.OUTSIDE
        try:
            if path.endswith("/"):
                return facts.NOT_A_FOLDER if not os.path.isdir(real) else None if any(_walk(real)) else facts.EMPTY
            if not os.path.isfile(real):
                return facts.NOT_A_FILE
            return None if any(chunk.strip(b" \t\r\n\f\v\xef\xbb\xbf") for chunk in _chunks(real)) else facts.BLANK
        except OSError:
            return facts.UNREADABLE

    def _sight(self, path: str) -> str:
        try:
            return self._fault(path) or "sha256:" + _hash(self.project.path(path))
        except OSError:
            return facts.UNREADABLE


def _chunks(file: str) -> Iterator[bytes]:
    with open(file, "rb") as stream:
        while chunk := stream.read(_CHUNK):
            yield chunk


def _walk(folder: str) -> Iterator[str]:
    """The regular files under a folder, in a fixed order."""
    for parent, folders, names in os.walk(folder):
        folders.sort()
        yield from filter(os.path.isfile, (os.path.join(parent, name) for name in sorted(names)))


def _hash(path: str) -> str:
    """Of a file's bytes, or of a folder's names and their files' hashes."""
    from hashlib import sha256  # 3 ms, which a call that hashes nothing should not pay

    digest = sha256()
    if path.endswith("/"):
        for file in _walk(path):
            digest.update(os.fsencode(f"{os.path.relpath(file, path)}\0{_hash(file)}\0"))
    else:
        for chunk in _chunks(path):
            digest.update(chunk)
    return digest.hexdigest()
