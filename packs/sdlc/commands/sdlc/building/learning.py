"""Take in what a retrospective's agents have written: lessons, and their edit of the knowledge graph.

They write copies. What the whole project reads changes only here, and only if the copy is sound.
"""

from __future__ import annotations

import json
import re

from maestroctl import api
from maestroctl.api import CheckFailed, Json
from sdlc import project
from sdlc.feature import Feature
from sdlc.repos import Repo
from sdlc.values import unless_among

LESSONS = "retrospect/lessons.json"
STAGES = ("requirements", "design", "implementation", "review", "qa")
GRAPH = ".maestro/knowledge.dot"


def domains_of(repos: list[Repo]) -> list[str]:
    names = (repo.name.lower() for repo in repos)
    return [*STAGES, *(name for name in names if re.fullmatch("[a-z0-9][a-z0-9._-]{0,99}", name))]


def offer_lessons(feature: Feature, domains: list[str]) -> int:
    """Offer them under the feature's name, so that a second retrospective is no second witness."""
    rows = feature.read_checked(LESSONS, "retrospect", "lessons")["lessons"]
    faults = [fault for row in rows for fault in unless_among(row["key"], "domain", row["domain"], domains)]
    feature.refuse_if_faulty(LESSONS, faults)
    if rows:
        text = json.dumps({"slug": feature.name, "lessons": rows}, indent=2) + "\n"
        api.write_file(f".maestro/memory/incoming/{feature.name}.json", api.redact(text))
    return len(rows)


class GraphCopy:
    def __init__(self, feature: Feature) -> None:
        self.file = f".maestro/local/retrospect/{feature.name}/knowledge.dot"
        self.original = f"{self.file}.original"

    def make(self) -> bool:
        """Copy the graph. False if the project has none."""
        data = project.read_bytes(GRAPH)
        if data is not None:
            api.write_file(self.file, data)
            api.write_file(self.original, data)
        return data is not None

    def take_in(self, merged: bool) -> list[str]:
        """Make the copy the project's graph, and return the new nodes."""
        edit = self._replace(dry_run=True)
        faults = [*edit["errors"], *(f"`{id_}` is gone; put it back" for id_ in edit["removed"])]
        unbuilt = (node["id"] for node in edit["added"] if not merged and node["status"] != "future")
        faults += [f"`{id_}` must have `status=future`, since the feature is not merged" for id_ in unbuilt]
        if faults:
            raise CheckFailed(f"{self.file} must be mended", faults)
        return [node["id"] for node in self._replace(dry_run=False)["added"]]

    def _replace(self, dry_run: bool) -> dict[str, Json]:
        try:
            return api.call("knowledge", "replace", file=self.file, original=self.original, dry_run=dry_run)
        except api.Refused as refusal:
            if refusal.code not in ("graph_changed", "no_copy"):
                raise
        self.make()
        raise CheckFailed(f"{GRAPH} has changed meanwhile. {self.file} is a new copy of it: make your edits again")
