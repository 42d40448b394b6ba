"""Take in what a retrospective's agents have written: lessons, and their edit of the knowledge graph.

They write copies. What the whole project reads changes only here, and only if the copy is sound.
"""

from __future__ import annotations

import json

from maestroctl.errors import CheckFailed
from maestroctl.features.knowledge import checks, edits, graph
from maestroctl.features.knowledge.sources import GRAPH
from maestroctl.features.memory import lessons
from maestroctl.features.memory.store import INCOMING
from maestroctl.packs.sdlc.building.entries import Entries
from maestroctl.packs.sdlc.feature import Feature
from maestroctl.packs.sdlc.repos import Repo
from maestroctl.system import files, redaction
from maestroctl.system.project import LOCAL
from maestroctl.system.project.library import Library

LESSONS = "retrospect/lessons.json"
STAGES = ("requirements", "design", "implementation", "review", "qa")
MAX_LESSONS = 10


def domains_of(repos: list[Repo]) -> list[str]:
    return [*STAGES, *(repo.name.lower() for repo in repos if lessons.DOMAIN.fullmatch(repo.name.lower()))]


def offer_lessons(feature: Feature, domains: list[str]) -> int:
    """Under the feature's name, so that a second retrospective is no second witness. None is ever authoritative."""
    written = Entries(feature, LESSONS, "retrospect")
    rows = [
        {"domain": entry.one_of("domain", domains), "key": entry.text("key"), "text": entry.text("text")}
        for entry in written.under("lessons", ("domain", "key", "text"))
    ]
    written.faults += [f"keep the best {MAX_LESSONS} lessons at most"] * (len(rows) > MAX_LESSONS)
    written.refuse_if_faulty()
    text = json.dumps({"slug": feature.name, "lessons": rows}, indent=2) + "\n"
    try:
        lessons.read_incoming(text)
    except ValueError as fault:
        raise CheckFailed(f"{written.file}: {fault}") from None
    if rows:
        files.write_durably(feature.project.path(INCOMING, f"{feature.name}.json"), redaction.redact(text).encode())
    return len(rows)


class GraphCopy:
    def __init__(self, feature: Feature) -> None:
        self.project = feature.project
        self.parts = ("retrospect", feature.name, "knowledge.dot")
        self.file = "/".join((LOCAL, *self.parts))
        self.original = self.project.path(self.file + ".original")

    def make(self) -> bool:
        """False if the project has no graph."""
        data = files.read_bytes(self.project.path(GRAPH))
        if data is not None:
            files.write_whole(self.project.local_for_writing(*self.parts), data)
            files.write_whole(self.original, data)
        return data is not None

    def take_in(self, merged: bool) -> list[str]:
        """Returns the new nodes."""
        with edits.alone(self.project):
            return self._take_in(merged)

    def _take_in(self, merged: bool) -> list[str]:
        """Faults that the graph had before are not this edit's to mend."""
        now, edited = (files.read_bytes(self.project.path(file)) for file in (GRAPH, self.file))
        if edited is None or now not in (edited, files.read_bytes(self.original)):
            self.make()
            raise CheckFailed(f"{GRAPH} has changed meanwhile. {self.file} is a new copy of it: make your edits again")
        before, after = self._read(GRAPH), self._read(self.file)
        old = {fault.message for fault in checks.errors(before, GRAPH)}
        new = [entry for entry in after.entries.values() if entry.id not in before.entries]
        faults = [fault.message for fault in checks.errors(after, GRAPH) if fault.message not in old]
        faults += [f"`{id_}` is gone; put it back" for id_ in before.entries if id_ not in after.entries]
        unbuilt = (entry.id for entry in new if not merged and entry.status != "future")
        faults += [f"`{id_}` must have `status=future`, since the feature is not merged" for id_ in unbuilt]
        if faults:
            raise CheckFailed(f"{self.file} must be mended", faults)
        if edited != now:
            edits.replace(self.project, edited)
        return [entry.id for entry in new]

    def _read(self, file: str) -> graph.Knowledge:
        library = Library(self.project)
        return graph.Knowledge(
            {GRAPH: graph.read(library, file) or graph.parse(file, ""), **graph.read_included(library)}
        )
