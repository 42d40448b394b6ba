"""`list_files` and `search_files`. Neither follows a link, so neither leaves the folder that it was given."""

from __future__ import annotations

import os
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from typing import Iterator

from maestroctl.headless.chat.arguments import flag, schema, text
from maestroctl.headless.chat.tool import READ, Excerpt, Tool, ToolError
from maestroctl.headless.chat.tools import git, need_to_read, path_of, programs
from maestroctl.headless.driver.contract import Job
from maestroctl.record import Json
from maestroctl.syntax.values import clip
from maestroctl.system import redaction

MAX_LINE = 400
_BATCH = 500  # files for one `grep`


def tools(root: Path) -> list[Tool]:
    where = {
        "path": text("A folder or a file. Default: the working folder."),
        "glob": text("Only files whose name, or path within the folder, matches this, such as *.py."),
    }
    pattern = text("A POSIX extended regular expression, as for grep -E.")
    searching = schema("pattern", pattern=pattern, ignore_case=flag("Match either case."), **where)
    need = partial(need_to_read, root)
    return [
        Tool("list_files", "List the files under a folder, at any depth.", schema(**where), READ, _list, need),
        Tool("search_files", "Find lines in the text files under a folder.", searching, READ, _search, need),
    ]


class _Walk:
    def __init__(self, job: Job, given: dict[str, Json]) -> None:
        self._cwd, self._start = os.path.realpath(job.cwd), path_of(job, given)
        self._glob = (given.get("glob") or "*").replace("**/", "*")
        self._start.stat()
        self._ignored = git.ignored(self._start)
        self._skipped: list[str] = []

    def files(self, path: Path | None = None) -> Iterator[Path]:
        path = path or self._start
        if path.is_symlink() or not path.is_dir():
            if any(fnmatchcase(name, self._glob) for name in (path.name, str(path.relative_to(self._start)))):
                yield path
            return
        if not os.access(path, os.R_OK | os.X_OK):
            return self._skipped.append(self.name(path))
        for entry in sorted(path.iterdir()):
            if entry in self._ignored:
                self._skipped.append(self.name(entry))
            elif entry.name != ".git":
                yield from self.files(entry)

    def name(self, path: Path) -> str:
        relative = os.path.relpath(path, self._cwd)
        return str(path) if relative.split("/")[0] == ".." else relative

    def report(self, found: Excerpt) -> str:
        skipped = clip(", ".join(sorted(self._skipped, key=lambda name: name.count("/"))), 600)
        note = f"[Left out, as git ignores them or they cannot be read: {skipped}]" if skipped else ""
        return (str(found) or "[Nothing.]\n") + note


def _list(job: Job, given: dict[str, Json]) -> str:
    walk = _Walk(job, given)
    return walk.report(Excerpt("".join(f"{walk.name(file)}\n" for file in walk.files())))


def _search(job: Job, given: dict[str, Json]) -> str:
    """Search the files, in a process of its own, since nothing could interrupt a slow pattern in this one."""
    walk, found = _Walk(job, given), Excerpt()
    plain = (file for file in walk.files() if not file.is_symlink() and file.is_file())
    names = ["./-" if name == "-" else name for name in map(walk.name, plain)]
    grep = ["grep", "-EHIns", *(["-i"] if given.get("ignore_case", False) else []), "-e", given["pattern"], "--"]

    def take(line: str) -> None:
        found.add(line if len(line) <= MAX_LINE else f"{clip(redaction.redact(line), MAX_LINE)}\n")

    for start in range(0, len(names), _BATCH):
        code, stderr = programs.run(job, [*grep, *names[start : start + _BATCH]], job.cwd, take)
        if code > 1 and stderr:
            raise ToolError(stderr)
    return walk.report(found)
