"""The core's questions about files, answered from the disk."""

from __future__ import annotations

import os

from maestroctl import Deferred
from maestroctl.core.run import facts
from maestroctl.core.workflow.model import MAX_OUTPUT_BYTES
from maestroctl.record import cached_property
from maestroctl.system.files import draft_of, write_durably

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Iterator

    from maestroctl.core.run.state import State
    from maestroctl.system.project import Project, folder_hashes
    from maestroctl.system.project.code import Code
else:
    folder_hashes = Deferred("system.project.folder_hashes")

_CHUNK = 2**16
_LF, _CRLF = b"\n", b"\r\n"
_CONTROLS = bytes({*range(32), 127} - set(b"\b\t\n\f\r\x1b"))
_MAX_NAME = 255  # bytes


class DiskFiles(facts.Files):
    """One event's view. Each path is looked at once, so the event sees one version of it.

    With `reads_all`, no file of a folder is taken to be as it was because its times are.
    """

    def __init__(self, project: Project, *, reads_all: bool = False) -> None:
        super().__init__()
        self.project = project
        self.reads_all = reads_all

    def look(self, path: str) -> str:
        if path not in self.seen:
            self.seen[path] = self._sight(path)
        return self.seen[path]

    @cached_property
    def _git(self) -> Code:
        from maestroctl.system.project.code import Code

        return Code(self.project)

    def _take(self, state: State, folder: str) -> str:
        key = self._key_of(state, folder)
        if key not in self.code:
            self.code[key] = self._git.take(state, folder)
        return self.code[key]

    def answer_about_code(self, question: str, *details: Any) -> str:
        answer: str = getattr(self._git, question)(*details)
        return answer

    def is_gone(self, path: str) -> bool:
        if path not in self.seen and (fault := self._fault(path)):
            self.seen[path] = fault
        return super().is_gone(path)

    def differs(self, path: str, expected: str) -> bool:
        if (sight := self.seen.get(path) or self._sight(path)) != expected:
            self.seen[path] = sight
            if facts.is_hash(expected) and path not in self.to_write and self._had_in_format_1(path, expected):
                self.seen[expected] = sight
        return super().differs(path, expected)

    def _had_in_format_1(self, path: str, digest: str) -> bool:
        """Format 1 hashed the bytes as they lay: in this checkout, or in one with CRLF."""
        return any(self._sight(path, line_end) == digest for line_end in (None, _CRLF))

    def read(self, path: str) -> str | None:
        try:
            with open(self.project.path(path), "rb") as file:
                data = file.read(MAX_OUTPUT_BYTES + 1)
            if len(data) <= MAX_OUTPUT_BYTES:
                self.texts.setdefault(path, data.decode("utf-8-sig"))
        except (OSError, UnicodeDecodeError):
            pass
        return super().read(path)

    def can_write(self, path: str) -> bool:
        file = folder = draft_of(self.project.path(path))
        while not os.path.lexists(folder := os.path.dirname(folder)):
            pass
        is_open = os.path.isdir(folder) and os.access(folder, os.W_OK | os.X_OK)
        if not is_open or max(map(len, os.fsencode(file).split(b"/"))) > _MAX_NAME:
            self.seen[facts.writing(path)] = facts.UNWRITABLE
        return super().can_write(path)

    def write_out(self) -> None:
        """Write the files that the event asked for.

        Do so before the ledger is saved, so that it never speaks of a file that is not there.
        """
        for path, text in self.to_write.items():
            if self.seen[path] != self.before_writing[path]:
                write_durably(self.project.path(path), text.encode())

    def relative(self, path: str) -> str:
        self.seen[path] = self.project.relative(path)
        return self.seen[path]

    def _misplaced(self, path: str) -> str | None:
        real = os.path.realpath(self.project.path(path))
        if not os.path.exists(real):
            return facts.MISSING
        if not (real + "/").startswith(self.project.root.rstrip("/") + "/"):
            return facts.OUTSIDE
        if path.endswith("/"):
            return None if os.path.isdir(real) else facts.NOT_A_FOLDER
        return None if os.path.isfile(real) else facts.NOT_A_FILE

    def _fault(self, path: str) -> str | None:
        if fault := self._misplaced(path):
            return fault
        full = self.project.path(path)
        try:
            if path.endswith("/"):
                return None if any(folder_hashes.stamps_in(full)) else facts.EMPTY
            return None if any(chunk.strip(b" \t\r\n\f\v\xef\xbb\xbf") for chunk in _chunks(full)) else facts.BLANK
        except OSError:
            return facts.UNREADABLE

    def _sight(self, path: str, line_end: bytes | None = _LF) -> str:
        try:
            if path.endswith("/"):
                return self._misplaced(path) or self._sight_of_folder(path, line_end)
            return self._fault(path) or "sha256:" + _hash(self.project.path(path), line_end)
        except OSError:
            return facts.UNREADABLE

    def _sight_of_folder(self, path: str, line_end: bytes | None) -> str:
        method = None if self.reads_all else repr(line_end)
        digest = folder_hashes.hash_of(self.project, path, lambda file: _hash(file, line_end), method)
        return f"sha256:{digest}" if digest else facts.EMPTY


def _chunks(file: str) -> Iterator[bytes]:
    with open(file, "rb", buffering=0) as stream:
        while chunk := stream.read(_CHUNK):
            yield chunk


def _is_text(file: str) -> bool:
    """Whether a file is text, as git judges it: there is no NUL, and at most one control character for 128 others."""
    size = controls = 0
    for chunk in _chunks(file):
        if b"\0" in chunk:
            return False
        size, controls = size + len(chunk), controls + len(chunk) - len(chunk.translate(None, _CONTROLS))
    return controls <= (size - controls) // 128


def _converted(file: str, line_end: bytes) -> Iterator[bytes]:
    held = b""  # a CR whose LF may be in the next chunk
    for chunk in _chunks(file):
        chunk, held = (held + chunk[:-1], b"\r") if chunk.endswith(b"\r") else (held + chunk, b"")
        yield chunk.replace(_CRLF, _LF).replace(_LF, line_end)
    yield held


def _hash(path: str, line_end: bytes | None) -> str:
    """The hash of a file's bytes. Text is taken to have this line end."""
    from hashlib import sha256  # 3 ms, which a call that hashes nothing should not pay

    digest, may_differ = sha256(), line_end == _CRLF
    for chunk in _chunks(path):
        digest.update(chunk)
        may_differ = may_differ or b"\r" in chunk
    if line_end and may_differ and _is_text(path):
        digest = sha256()
        for chunk in _converted(path, line_end):
            digest.update(chunk)
    return digest.hexdigest()
