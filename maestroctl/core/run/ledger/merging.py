"""Votes that were cast in two clones: which side gives way, and which of its votes are still to be counted.

`repair` keeps one side's history, with the other's inside a `reconciled` event. It then casts that side's votes again,
as new events. All that is read off the history here, so a `repair` that was cut off can be run again.
"""

from __future__ import annotations

from typing import Iterable, Iterator

from maestroctl.core.run import ledger
from maestroctl.core.run.events import EVENT, Chose, Event, Pinning, Reconciled
from maestroctl.core.run.ledger.statement import up_to_the_visit
from maestroctl.core.run.state import State
from maestroctl.core.run.table import unfilled

_KEPT = ("step", "option", "input", "by", "who", "via", "subject", "signature", "stand_ins")


def other_side(event: Reconciled) -> list[Event]:
    return [EVENT.load(unfilled(data)) for data in event.dropped]


def is_only_votes(events: Iterable[Event]) -> bool:
    """Whether these events decided nothing, so that nothing is lost by putting them after another side's."""
    return all(
        is_only_votes(other_side(event))
        if isinstance(event, Reconciled)
        else isinstance(event, Chose) and bool(event.subject) and bool(event.awaits_votes or event.awaits_input)
        for event in events
    )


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


def is_open(state: State, vote: Chose, shared: int) -> bool:
    """Whether the vote's gate still waits, in a visit that began before the sides parted."""
    return vote.step in state.attempts and len(up_to_the_visit(ledger.event_lines(state), vote.step)) <= shared


def again(state: State, vote: Chose) -> Chose:
    """The vote as a new event. It has the gate's claim, so that it cannot answer a hold about the same step."""
    kept = {key: getattr(vote, key) for key in _KEPT}
    return Chose(**kept, claim=state.attempts[vote.step].claim, cast_at=vote.cast_at or vote.at)
