"""What the graph says is left to do: retired nodes, and paths that lead nowhere."""

from __future__ import annotations

import glob
import os
import re

from maestroctl.features.knowledge.globs import Finder
from maestroctl.features.knowledge.graph import Knowledge
from maestroctl.features.knowledge.sources import GRAPH
from maestroctl.features.knowledge.vocabulary import RETIRED
from maestroctl.record import Json
from maestroctl.system.project import UMBRELLA, Project

_DEPENDING = ("calls", "uses", "implements", "configured_with", "must_follow")
_WITHIN_A_FILE = re.compile("[:#].*")  # a line, a symbol or an anchor


def retired(knowledge: Knowledge) -> list[dict[str, Json]]:
    users: dict[str, set[str]] = {}
    for tail, relation, head, _ in knowledge.links:
        if relation in _DEPENDING and knowledge.entries[tail].status not in RETIRED:
            users.setdefault(head, set()).add(tail)
    return [
        {"id": id, "status": entry.status, "successors": knowledge.successors(id), "used_by": sorted(users.get(id, ()))}
        for id, entry in sorted(knowledge.entries.items())
        if entry.status in RETIRED and (entry.file == GRAPH or id in users)
    ]


def missing_paths(project: Project, knowledge: Knowledge) -> list[dict[str, Json]]:
    """An included graph's paths are another project's, and a future node's are not made yet."""
    homes = [project.root, *sorted(glob.glob(os.path.join(glob.escape(project.root), f"{UMBRELLA}/*/")))]
    finder = Finder()
    return [
        {"id": id, "path": path}
        for id, entry in sorted(knowledge.entries.items())
        if entry.file == GRAPH and entry.status != "future" and "://" not in entry.path
        if not os.path.lexists(project.path(entry.path))  # one name may hold a comma
        for path in map(str.strip, entry.path.split(","))
        if not _exists(finder, homes, path)
    ]


def _exists(finder: Finder, homes: list[str], path: str) -> bool:
    inside = path.lstrip("/")
    return "\0" not in path and any(
        os.path.lexists(os.path.join(home, spelling)) or finder.finds(home, spelling)
        for home in homes
        for spelling in (inside, _WITHIN_A_FILE.sub("", inside) or inside)
    )
