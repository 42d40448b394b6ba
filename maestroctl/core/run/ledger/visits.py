"""A history sorted by step: each visit, with the events that answered it and the edges that it left by."""

from __future__ import annotations

from typing import Iterable, NamedTuple

from maestroctl.core.run.events import Answer, Chose, Event, Move, Rebased, Restarted, Upgraded
from maestroctl.core.run.ledger import narration
from maestroctl.core.run.renames import renamed
from maestroctl.core.run.state import CANCELLED, RUNNING


class Exit(NamedTuple):
    """A `go`. `to` is a path, and `option` the choice that it followed."""

    to: str
    by: str | None
    route: int | None
    option: str | None


class Visit:
    def __init__(self, began: Event, why: str) -> None:
        self.seq, self.why = began.seq, why
        self.status, self.started_at, self.ended_at = RUNNING, began.at, ""
        self.answers: list[Answer] = []
        self.exits: list[Exit] = []
        self.option: str | None = None


def by_step(told: Iterable[tuple[Event, list[narration.Remark]]]) -> dict[str, list[Visit]]:
    """Oldest first, under each step's present name, since the run last started over."""
    found: dict[str, list[Visit]] = {}
    for event, remarks in told:
        if isinstance(event, Restarted):
            found = {}
        elif isinstance(event, Rebased):
            found = {renamed(path, event.renames): _moved(own, event.renames) for path, own in found.items()}
        elif isinstance(event, Answer) and event.step in found:
            visit = found[event.step][-1]
            visit.answers.append(event)
            visit.option = event.option if isinstance(event, Chose) else None
        why = {remark.step: remark.text for remark in remarks if remark.kind == narration.REACHED}
        if isinstance(event, Upgraded):
            found = _carried(event, why)
        for move in event.trace:
            if move.did == "enter":
                found.setdefault(move.step, []).append(Visit(event, why.get(move.step, "")))
            elif move.step in found:
                _note(found[move.step][-1], move, event.at)
    return found


def _note(visit: Visit, move: Move, at: str) -> None:
    if move.did in ("finish", "cancel"):
        visit.status, visit.ended_at = move.status or CANCELLED, at
    elif move.did == "auto":
        visit.option = move.option
    elif move.did == "go":
        to = move.step[: move.step.rfind("/") + 1] + (move.to or "")
        visit.exits.append(Exit(to, move.by, move.route, visit.option))


def _moved(visits: list[Visit], renames: dict[str, str]) -> list[Visit]:
    for visit in visits:
        visit.exits = [way._replace(to=renamed(way.to, renames)) for way in visit.exits]
    return visits


def _carried(event: Upgraded, why: dict[str, str]) -> dict[str, list[Visit]]:
    found = {}
    for path, reason in why.items():
        step, visit = event.snapshot.steps[path], Visit(event, reason)
        visit.status, visit.started_at, visit.ended_at = step.status, step.started_at, step.ended_at
        found[path] = [visit]
    return found
