"""The plan: milestones that each have a builder, can be put in order, and never race for a file."""

from __future__ import annotations

import posixpath
import re
from typing import Collection, Iterator, NamedTuple

from maestroctl.packs.plans import order
from maestroctl.packs.squad import replies
from maestroctl.packs.squad.model import NAME
from maestroctl.packs.squad.reading import MAX_TASKS
from maestroctl.record import Json


class Milestone(NamedTuple):
    id: str
    owner: str
    what: str
    files: list[str]
    depends_on: list[str]


def read(listed: list[Json], builders: Collection[str], parallel: bool) -> list[Milestone]:
    """Each after those that it depends on. Raises CheckFailed."""
    if not 0 < len(listed) <= MAX_TASKS:
        raise replies.refusal("the plan", [f"it must have from 1 to {MAX_TASKS} milestones, not {len(listed)}"])
    faults: list[str] = []
    entries = list(replies.entries("milestone", listed, Milestone._fields, faults))
    plan = [_milestone(entry, builders) for entry in entries]
    ids = [milestone.id for milestone in plan if milestone.id]
    faults += [f"two milestones have the id `{id_}`" for id_ in dict.fromkeys(ids) if ids.count(id_) > 1]
    for entry, milestone in zip(entries, plan):
        for needed in milestone.depends_on:
            entry.check("milestone", needed, ids)
    needs = {milestone.id: milestone.depends_on for milestone in plan}
    faults += map(order.describe, order.cycles(needs))
    if faults := faults or [*_races(dict(zip(needs, plan)))] * parallel:
        raise replies.refusal("the plan", faults)
    before = order.ancestors(needs)
    return sorted(plan, key=lambda milestone: len(before[milestone.id]))


def _milestone(entry: replies.Entry, builders: Collection[str]) -> Milestone:
    id_, owner, files = entry.text("id"), entry.text("owner"), list(filter(None, entry.texts("files")))
    if id_ and not re.fullmatch(NAME.pattern, id_):
        entry.fault(f"`id` must be {NAME.expected}")
    entry.check("builder", owner, builders)
    if not files or any(posixpath.normpath(file).split("/")[0] in ("", "..") for file in files):
        entry.fault("`files` must name the files or folders that it will touch, from the project's root")
    return Milestone(id_, owner, entry.text("what"), files, list(filter(None, entry.texts("depends_on"))))


def _races(plan: dict[str, Milestone]) -> Iterator[str]:
    for a, b in order.side_by_side({id_: milestone.depends_on for id_, milestone in plan.items()}):
        shared = (max(x, y, key=len) for x in plan[a].files for y in plan[b].files if _holds(x, y) or _holds(y, x))
        if file := next(shared, None):
            yield f"`{a}` and `{b}` could both edit {file} at once; order them, or give it to one"


def _holds(folder: str, path: str) -> bool:
    folder, path = map(posixpath.normpath, (folder, path))
    return folder == "." or f"{path}/".startswith(f"{folder}/")
