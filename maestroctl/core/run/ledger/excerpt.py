"""The part of a ledger that concerns one item of a `for_each`, so that it can be published without the others.

It is built up from what is the item's own, and never by taking the rest away. It cannot be replayed.
"""

from __future__ import annotations

from typing import Iterable

from maestroctl.core.run import ledger
from maestroctl.core.run.events import Answer
from maestroctl.core.run.ledger.proof import parallel_of
from maestroctl.core.run.locations import is_within
from maestroctl.core.run.state import ROOT, Excerpt, Frame, State, Step

_HEADER = (
    "slug",
    "id",
    "status",
    "mode",
    "workflow",
    "pin",
    "folder",
    "created_at",
    "updated_at",
    "epoch",
    "seq",
    "tick",
)
_TABLES = ("frames", "steps", "approvals", "bindings")


def of_item(state: State, item: str, cautions: Iterable[str]) -> State:
    """`cautions` are those of the whole run, since they cannot be worked out from a part of its history."""
    around = parallel_of(item)
    part = State(**{name: getattr(state, name) for name in _HEADER})
    part.excerpt = Excerpt(item=item, cautions=[text for text in cautions if item in text or f"{around}[" not in text])
    for name in _TABLES:
        table = getattr(state, name)
        for path in (path for path in table if is_within(path, item)):
            getattr(part, name)[path] = table[path]
    for name in (str(row.worktree) for rows in (part.steps, part.frames) for _, row in rows.having("worktree")):
        part.worktrees[name] = state.worktrees[name]
    for path, frame in state.frames.items():
        if path == ROOT or (path != item and is_within(item, path)):
            part.frames[path] = Frame(status=frame.status)
    part.steps[around] = Step(type="parallel", status=state.steps[around].status, iterates=True)
    for event in ledger.events(state):
        if isinstance(event, Answer) and is_within(event.step, item):
            own = event.copy()  # what its call saw and did may be of any item
            own.hold, own.files, own.texts, own.code, own.answers = None, {}, {}, {}, []
            own.trace = [move for move in event.trace if is_within(move.step, item) and move.did == "auto"]
            ledger.add_to_history(part, own)
    return part
