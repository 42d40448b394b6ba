"""How two versions of a run's ledger are related: one has all that the other has, or they have diverged."""

from __future__ import annotations

from itertools import takewhile
from typing import Iterator

from maestroctl.core.run import ledger
from maestroctl.core.run.events import Chose, CutOff, Decided, Discarded, Event, Ran, Reconciled, Signalled, Started
from maestroctl.core.run.ledger import merging
from maestroctl.core.run.state import State
from maestroctl.syntax import jsontext
from maestroctl.wording import counted, listed

MAX_NAMED = 12


def extends(later: State, earlier: State) -> bool:
    """Whether one history begins with the whole of the other."""
    return ledger.history_text(later).startswith(ledger.history_text(earlier))


def includes(later: State, earlier: State) -> bool:
    """Whether nothing is lost unasked by going on with `later`.

    It extends the other; or `repair` chose it over the other; or `init --force` began it in the other's place.
    """
    if extends(later, earlier):
        return True
    last = ledger.last_event_line(earlier).decode(errors="replace")[2:-1]  # its `chain` stands for all before it
    if any(last in line for line in ledger.lines_with(later, '"event": "reconciled"')):
        return True
    return any(replaced.startswith(_marks(earlier)) for replaced in _replaced_by(later))


def furthest(versions: list[State]) -> list[State]:
    """The versions that no other includes. There are several only if they have diverged. Of equal ones, the first."""
    found: list[State] = []
    for version in versions:
        if not any(includes(other, version) for other in found):
            found = [*(other for other in found if not includes(version, other)), version]
    return found


def to_replace(versions: list[State]) -> list[str]:
    """What a run that `init --force` begins in the place of these notes of them, and of those that they replaced."""
    runs = sorted({marks for version in versions for marks in (*_replaced_by(version), _marks(version))})
    return [marks for marks, following in zip(runs, [*runs[1:], ""]) if not following.startswith(marks)]


def _marks(state: State) -> str:
    """A history in short: the start of each event's digest."""
    return "".join(ledger.digest(f"{line}\n".encode())[:8] for line in ledger.event_lines(state))


def _replaced_by(state: State) -> list[str]:
    first = ledger.event_of(ledger.event_lines(state)[0])
    return first.replaces if isinstance(first, Started) else []


def shared(*versions: State) -> int:
    """How many events they have in common."""
    in_turn = zip(*map(ledger.event_lines, versions))
    return sum(1 for _ in takewhile(lambda lines: len(set(lines)) == 1, in_turn))


def leading(versions: list[State]) -> State | None:
    """The side to go on with, if all the others give way to it.

    Of sides that give way to each other, it is the one that moved first, so that every clone takes the same.
    """
    common = shared(*versions)
    sides = sorted(((events_since(state, common), state) for state in versions), key=lambda side: side[0][0].at)
    for kept, state in sides:
        if all(merging.give_way(events, kept) for events, other in sides if other is not state):
            return state
    return None


def give_way(events: list[Event], kept: State) -> bool:
    """Whether a dropped side's events lose nothing to the side that was kept."""
    return not events or merging.give_way(events, events_since(kept, events[0].seq - 1))


def not_carried(events: list[Event], kept: State) -> list[Event]:
    """Those of a dropped side's events that count for nothing on the side that was kept."""
    counted = merging.marks(ledger.events(kept, event="chose"))
    signals = {event.id for event in events_since(kept, 0) if isinstance(event, Signalled)}
    woke_alike = give_way(events, kept)

    def is_carried(event: Event) -> bool:
        if isinstance(event, Chose):
            return bool(event.subject) and (event.awaits_input or merging.mark(event) in counted)
        return bool(event.id) and event.id in signals if isinstance(event, Signalled) else woke_alike

    return [event for event in events if not is_carried(event)]


def events_since(state: State, seq: int) -> list[Event]:
    """The events after this one, without their large outputs, whose files a side of a conflict may lack."""
    return [ledger.event_of(line) for line in ledger.event_lines(state)[seq:]]


def reconciliation(winner: State, loser: State) -> Reconciled:
    """The event that settles a divergence for one side."""
    common = shared(winner, loser)
    issued_twice = [
        path
        for path, attempt in winner.attempts.items()
        if attempt.wants != "script" and not 0 < (attempt.call or 0) <= common
        if path in loser.attempts and loser.attempts[path].claim == attempt.claim
    ]
    dropped = [jsontext.read(line[2:]) for line in ledger.event_lines(loser)[common:]]
    return Reconciled(dropped=dropped, tick=loser.tick, reissued=issued_twice)


def scripts_and_choices(events: list[Event]) -> tuple[list[str], list[str]]:
    """What cannot be taken back of these events: the steps whose scripts ran, and what people chose."""
    scripts = [event.step for event in events if isinstance(event, (Ran, Discarded, CutOff))]
    choices = [_name(event) for event in events if isinstance(event, (Chose, Decided))]
    return list(dict.fromkeys(scripts)), list(dict.fromkeys(choices))


def _name(answer: Chose | Decided) -> str:
    return f"{answer.step}.{answer.option}" if isinstance(answer, Chose) else answer.step


def summary(events: list[Event]) -> str:
    """Such as "3 events: finished `build`; ran the script `release`; a person chose `approval.approve`"."""
    return ": ".join(filter(None, [counted(len(events), "event"), "; ".join(_deeds(events))]))


def _deeds(events: list[Event]) -> Iterator[str]:
    def steps(kind: str) -> list[str]:
        return list(dict.fromkeys(getattr(event, "step") for event in events if event.event == kind))  # noqa: B009

    if any(isinstance(event, Started) or event.event == "restarted" for event in events):
        yield "started the run"
    named = {
        "reset to": steps("reset"),
        "completed": steps("completed"),
        "failed": steps("failed"),
        "ran the script of": scripts_and_choices(events)[0],
        "got the signal": list(dict.fromkeys(event.name for event in events if isinstance(event, Signalled))),
    }
    for answer in (event for event in events if isinstance(event, (Chose, Decided))):
        who, is_vote = (answer.who, answer.awaits_votes) if isinstance(answer, Chose) else (None, 0)
        deed = f"{who or 'a person'} {'voted for' if is_vote else 'answered'}"
        named[deed] = list(dict.fromkeys([*named.get(deed, []), _name(answer)]))
    for deed, names in named.items():
        if names:
            yield f"{deed} " + listed([f"`{name}`" for name in names], MAX_NAMED)
    if any(event.event in ("woke", "waited") for event in events):
        yield "woke from a wait"
    if any(event.event == "cancelled" for event in events):
        yield "cancelled the run"
    if notes := sum(event.event == "noted" for event in events):
        yield f"left {counted(notes, 'note')}"
