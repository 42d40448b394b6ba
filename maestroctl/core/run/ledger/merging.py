"""Votes and signals that came in two clones: which side gives way, and which of its own are still to be counted.

`repair` keeps one side's history, with the other's inside a `reconciled` event. It then records that side's votes and
signals again, as new events. All that is read off the history here, so a `repair` that was cut off can be run again.
"""

from __future__ import annotations

from typing import Iterable, Iterator

from maestroctl.core.run import ledger
from maestroctl.core.run.events import (
    EVENT,
    Chose,
    Event,
    Forked,
    Pinning,
    Reconciled,
    Restarted,
    Signalled,
    Started,
    Waited,
    Woke,
)
from maestroctl.core.run.ledger.statement import up_to_the_visit
from maestroctl.core.run.state import State
from maestroctl.core.run.table import unfilled
from maestroctl.record import Json
from maestroctl.syntax import jsontext

_KEPT = ("step", "option", "input", "by", "who", "via", "subject", "signature", "stand_ins")
_BEGINNINGS = (Started, Restarted, Forked)


def other_side(event: Reconciled) -> list[Event]:
    return [EVENT.load(unfilled(data)) for data in event.dropped]


def decide_nothing(events: Iterable[Event]) -> bool:
    """Whether these events are only signals and votes short of a quorum, which can as well follow another side's."""
    return all(
        decide_nothing(other_side(event))
        if isinstance(event, Reconciled)
        else isinstance(event, Signalled)
        or (isinstance(event, Chose) and bool(event.subject) and bool(event.awaits_votes or event.awaits_input))
        for event in events
    )


def give_way(events: list[Event], kept: list[Event]) -> bool:
    """Whether one side loses nothing to another: besides votes and signals it has only woken, and as the other did."""
    moves = _course(events)
    return _only_wake(events) and moves == _course(kept)[: len(moves)]


def _only_wake(events: list[Event]) -> bool:
    return all(
        _only_wake(other_side(event))
        if isinstance(event, Reconciled)
        else isinstance(event, (Woke, Waited)) or decide_nothing([event])
        for event in events
    )


def _course(events: list[Event]) -> list[tuple[object, ...]]:
    """What the events did to the run, without the times at which calls noticed it."""
    course: list[tuple[object, ...]] = []
    for event in (each for each in events if not decide_nothing([each])):
        course += [(event.step, event.outputs, event.fault)] if isinstance(event, Waited) else []
        for move in event.trace:
            signal = move.reason if move.did == "signal" else None
            course.append((move.did, move.step, move.status, move.to, move.by, move.route, move.option, signal))
    return course


def is_vote(event: Event) -> bool:
    """Whether it is a choice that says what it is for, and so means the same on either side."""
    return isinstance(event, Chose) and bool(event.subject) and not event.awaits_input


def mark(vote: Chose) -> tuple[object, ...]:
    """What stays the same of a vote when it is cast again."""
    return vote.subject, vote.who, vote.via, vote.input, vote.cast_at or vote.at


def marks(events: Iterable[Event]) -> set[tuple[object, ...]]:
    return {mark(event) for event in events if isinstance(event, Chose)}


def uncounted(events: list[Event]) -> list[tuple[Chose, int]]:
    """The other sides' votes that the history lacks, oldest first, each with how many events its side shares."""
    counted, found = marks(events), {}
    for vote, shared in _set_aside(events):
        if mark(vote) not in counted:
            found[mark(vote)] = vote, shared
    return sorted(found.values(), key=lambda pair: pair[0].cast_at or pair[0].at)


def _set_aside(events: list[Event]) -> Iterator[tuple[Chose, int]]:
    for others in (other_side(event) for event in events if isinstance(event, Reconciled) and event.dropped):
        shared = others[0].seq - 1
        for other in others:
            shared = 0 if isinstance(other, Pinning) else shared  # from here on, it was another visit
            if isinstance(other, Chose) and is_vote(other):
                yield other, shared
            yield from ((vote, min(shared, inner)) for vote, inner in _set_aside([other]))


def unsent(events: list[Event]) -> list[dict[str, Json]]:
    """The other sides' signals that the history lacks, oldest first, as their lines have them."""
    have = {event.id for event in events if isinstance(event, Signalled)}
    found = {line["id"]: line for line in _signals_set_aside(events, 0) if line["id"] not in have}
    return sorted(found.values(), key=lambda line: line.get("sent_at") or line["at"])


def _signals_set_aside(events: list[Event], begun: int) -> Iterator[dict[str, Json]]:
    """None comes from a side that parted before the run was last begun anew, or that was itself begun anew."""
    begun = max([begun, *(event.seq for event in events if isinstance(event, _BEGINNINGS))])
    for event in (each for each in events if isinstance(each, Reconciled) and each.dropped):
        others = other_side(event)
        if others[0].seq > begun and not any(isinstance(other, _BEGINNINGS) for other in others):
            yield from (line for line, other in zip(event.dropped, others) if isinstance(other, Signalled) and other.id)
            yield from _signals_set_aside(others, begun)


def sent_again(state: State, line: dict[str, Json]) -> Signalled:
    """The signal as a new event. It keeps its time, so one that came before a deadline still counts."""
    first = EVENT.load(state.files.fill(jsontext.read(jsontext.encode(line))))  # `fill` changes what it is given
    kept = {key: getattr(first, key) for key in ("name", "outputs", "id", "stand_ins")}
    return Signalled(**kept, sent_at=first.sent_at or first.at)


def is_open(state: State, vote: Chose, shared: int) -> bool:
    """Whether the vote's gate still waits, in a visit that began before the sides parted."""
    return vote.step in state.attempts and len(up_to_the_visit(ledger.event_lines(state), vote.step)) <= shared


def again(state: State, vote: Chose) -> Chose:
    """The vote as a new event. It has the gate's claim, so that it cannot answer a hold about the same step."""
    kept = {key: getattr(vote, key) for key in _KEPT}
    return Chose(**kept, claim=state.attempts[vote.step].claim, cast_at=vote.cast_at or vote.at)
