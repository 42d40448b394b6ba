"""Codebase maps. Each repository's has a stamp of the commit that it reflects, so that a refresh reads only the diff.

A map counts as current only where git can show that nothing has changed. Any doubt means a full rescan.
"""

from __future__ import annotations

import json
import os
import re
from typing import Callable

from maestroctl.errors import Refused
from maestroctl.record import Json
from maestroctl.system import files, git
from maestroctl.system.project import Project
from maestroctl.system.project.disk import DiskFiles
from maestroctl.system.project.repositories import Repository

MAP = "docs/codebase-map.md"
INDEX = ".maestro/index"
FORMAT = 1
MAX_CHANGED = 500  # past this, reading the diff saves nothing


class Map:
    def __init__(self, project: Project, repository: Repository) -> None:
        self.project = project
        self.repository = repository
        self.folder = project.path(repository.path)
        self.file = os.path.normpath(f"{repository.path}/{MAP}")
        self.stamp = f"{INDEX}/{'_root' if repository.path == '.' else repository.name}.json"
        self.head = git.commit_of(self.folder, "HEAD")

    @property
    def exists(self) -> bool:
        return not DiskFiles(Project(os.path.realpath(self.folder))).is_gone(MAP)

    def plan(self, own_files: Callable[[str], set[str]]) -> dict[str, Json]:
        """`own_files` gives those that are Maestro's, now or in a commit. A change to them is none to the code."""
        recorded = self._recorded()
        doubt = self._doubt(recorded)
        changed = [] if doubt else git.changed_since(self.folder, recorded or "")
        changed = [file for file in changed if file != MAP and not file.startswith(".maestro/")]
        if changed and self.repository.path == ".":
            changed = sorted({*changed} - own_files(recorded or ""))
        if len(changed) > MAX_CHANGED:
            doubt, changed = f"{len(changed):,} files have changed", []
        return {
            **self.repository._asdict(),
            "map": self.file,
            "status": "absent" if not self.exists else "stale" if doubt or changed else "current",
            "rescan": "full" if doubt else "changed" if changed else "none",
            "reason": doubt,
            "recorded": recorded,
            "head": self.head,
            "changed": changed,
        }

    def _recorded(self) -> str | None:
        commit = files.read_object(self.project.path(self.stamp)).get("commit")
        return commit if isinstance(commit, str) and re.fullmatch("[0-9a-f]{40,64}", commit) else None

    def _doubt(self, recorded: str | None) -> str | None:
        if not self.exists:
            return "there is no map"
        if self.head is None:
            return "it is no git repository, or has no commit"
        if recorded is None:
            return f"{self.stamp} records no commit"
        if git.is_shallow(self.folder):
            return "its history is shallow"
        return None if git.is_ancestor(self.folder, recorded) else "the recorded commit is not in its history"

    def refuse_if_unready(self) -> None:
        if self.head is None:
            message = f"`{self.repository.name}` is no git repository, or has no commit"
            raise Refused("no_commit", message, "Make a first commit in it.")
        if not self.exists:
            raise Refused("no_map", f"{self.file} is missing or blank", "Write the map first, or name another --repo.")

    def record(self, commit: str) -> dict[str, Json]:
        stamp = json.dumps({"format": FORMAT, "commit": commit}, indent=2) + "\n"
        files.write_durably(self.project.path(self.stamp), stamp.encode())
        return {**self.repository._asdict(), "map": self.file, "recorded": commit}
