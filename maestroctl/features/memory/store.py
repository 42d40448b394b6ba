"""Consolidate and list a project's lessons.

Files are written in the order candidates, pages, and only then is an incoming file removed. Folding is idempotent, so
whatever a kill leaves, the next call finishes.
"""

from __future__ import annotations

import os
from typing import Callable, Iterator, TypeVar

from maestroctl.core.workflow.model import MAX_FILE_BYTES, MAX_OUTPUT_BYTES
from maestroctl.features.memory import HOME, lessons, pages
from maestroctl.features.memory.lessons import Candidates, Lesson
from maestroctl.record import Json
from maestroctl.syntax import file_text
from maestroctl.system import files, lock
from maestroctl.system.project import Project
from maestroctl.system.project.settings import bad_setting, setting

T = TypeVar("T")
INCOMING, CANDIDATES = f"{HOME}/incoming", f"{HOME}/candidates"
DEFAULT_THRESHOLD = 3


class Memory:
    """`faults` names each file that could not be used. Such a file is never changed."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.faults: dict[str, str] = {}
        self.threshold = setting(project, "memory", "promote_threshold")
        if self.threshold is None:
            self.threshold = DEFAULT_THRESHOLD
        if type(self.threshold) is not int or self.threshold < 1:
            raise bad_setting("memory.promote_threshold", "a whole number, at least 1")
        self._read: dict[str, bytes | None] = {}

    def names_in(self, folder: str) -> list[str]:
        names = files.names_in(self.project.path(folder), ".json")
        return sorted(name[: -len(".json")] for name in names if name[0] != ".")

    def _parsed(self, file: str, parse: Callable[[str], T]) -> T | None:
        try:
            if os.path.getsize(self.project.path(file)) > MAX_FILE_BYTES:
                raise ValueError("it is over the limit of 8 MB")
            data = self._read[file] = files.read_bytes(self.project.path(file))
            return parse(file_text(data or b""))
        except (ValueError, OSError) as fault:
            self.faults[file] = getattr(fault, "strerror", None) or str(fault)
        return None

    def candidates(self, domain: str) -> Candidates | None:
        file = f"{CANDIDATES}/{domain}.json"
        return self._parsed(file, lessons.read_candidates) if os.path.lexists(self.project.path(file)) else {}

    def consolidate(self) -> dict[str, Json]:
        if not self.names_in(INCOMING) and not self.names_in(CANDIDATES):
            return {"folded": [], "trusted": [], "written": []}
        busy = "another process is still consolidating"
        with lock.wait_for(self.project.local_for_writing("locks", ".memory.lock"), busy):
            return self._consolidate()

    def _consolidate(self) -> dict[str, Json]:
        incoming = [f"{INCOMING}/{name}.json" for name in self.names_in(INCOMING)]
        offers = {file: found for file in incoming if (found := self._parsed(file, lessons.read_incoming)) is not None}
        by_domain: dict[str, list[Lesson]] = {domain: [] for domain in self.names_in(CANDIDATES)}
        for lesson in (lesson for offered in offers.values() for lesson in offered):
            by_domain.setdefault(lesson.domain, []).append(lesson)
        report: dict[str, Json] = {"folded": [], "trusted": [], "written": []}
        kept = {domain for domain, new in sorted(by_domain.items()) if self._fold(domain, new, report)}
        for file, offered in offers.items():
            is_as_read = files.read_bytes(self.project.path(file)) == self._read[file]  # its run may still be writing
            if is_as_read and kept.issuperset(lesson.domain for lesson in offered):
                os.unlink(self.project.path(file))
                report["folded"].append(file)
        return report

    def _fold(self, domain: str, new: list[Lesson], report: dict[str, Json]) -> bool:
        """Whether the lessons are safely among the domain's candidates."""
        candidates = self.candidates(domain)
        if candidates is None:
            return False
        before = lessons.trusted(candidates, self.threshold)
        for lesson in new:
            lessons.fold(candidates, lesson)
        file = f"{CANDIDATES}/{domain}.json"
        if new and not self._write(file, lessons.candidates_text(candidates), MAX_FILE_BYTES, report):
            return False
        keys = lessons.trusted(candidates, self.threshold)[: lessons.MAX_TRUSTED]
        report["trusted"] += [{"domain": domain, "key": key} for key in keys if key not in before]
        file = f"{pages.PAGES}/{domain}.md"
        try:
            page = pages.read(self.project, domain)
        except ValueError as fault:
            self.faults[file] = str(fault)
            return True
        text = pages.with_lessons(page, domain, {key: lessons.wording(candidates[key]) for key in keys})
        if (keys or page) and text.rstrip() != page.rstrip():
            self._write(file, text, MAX_OUTPUT_BYTES, report)
        return True

    def _write(self, file: str, text: str, limit: int, report: dict[str, Json]) -> bool:
        """Write a file of the memory. False for a text that could not be read again."""
        path, data = self.project.path(file), text.encode()
        if len(data) > limit:
            self.faults[file] = f"with the new lessons it would be over the limit of {limit >> 20} MB"
            return False
        if files.read_bytes(path) != data:
            files.rewrite(path, data)
            report["written"].append(file)
        return True

    def listing(self, only: str | None) -> list[dict[str, Json]]:
        return [row for domain in self.names_in(CANDIDATES) if only in (None, domain) for row in self._rows(domain)]

    def _rows(self, domain: str) -> Iterator[dict[str, Json]]:
        candidates = self.candidates(domain) or {}
        trusted = lessons.trusted(candidates, self.threshold)
        statuses = {key: "trusted" if n < lessons.MAX_TRUSTED else "crowded out" for n, key in enumerate(trusted)}
        for key in {**statuses, **candidates}:
            yield {
                "domain": domain,
                "key": key,
                "status": statuses.get(key, "candidate"),
                "text": lessons.wording(candidates[key]),
                "runs": lessons.runs_of(candidates[key]),
                "authoritative": lessons.is_authoritative(candidates[key]),
            }
