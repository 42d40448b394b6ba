"""The lines that were typed, in .maestro/local/shell-history. Only its owner may read it, and it holds no key."""

from __future__ import annotations

import json
import os
from contextlib import suppress

from maestroctl.system import files, redaction
from maestroctl.system.project import LOCAL, Project

MAX_LINES = 1000
_FILE, _PRIVATE = "shell-history", 0o600


class History:
    """The shell works without it, so it never fails."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.lines: list[str] = []
        with suppress(OSError):
            self._load(project.path(LOCAL, _FILE))

    def _load(self, path: str) -> None:
        rows = (files.read_bytes(path) or b"").splitlines(keepends=True)
        for row in rows[-MAX_LINES:]:
            with suppress(ValueError):
                self.lines.append(str(json.loads(row)))
        if len(rows) > 2 * MAX_LINES:
            files.write_durably(path, b"".join(rows[-MAX_LINES:]), _PRIVATE)

    def add(self, line: str) -> None:
        if not line.strip() or self.lines[-1:] == [line]:
            return
        self.lines.append(line)
        with suppress(OSError), open(self.project.local_for_writing(_FILE), "a", opener=_privately) as file:
            file.write(json.dumps(redaction.redact(line)) + "\n")


def _privately(path: str, flags: int) -> int:
    return os.open(path, flags, _PRIVATE)
