"""Check a ledger against itself: replay its history through the engine, and sort out what each result rests on."""

from __future__ import annotations

from collections import deque
from typing import TYPE_CHECKING, Callable, Iterable, Iterator

from maestroctl.core.run import engine, ledger
from maestroctl.core.run.decisions import EVIDENCE
from maestroctl.core.run.events import Completed, Pinning, Ran, Started, Upgraded, Waited
from maestroctl.core.run.facts import UNHASHED
from maestroctl.core.run.ledger import narration
from maestroctl.core.run.state import TABLES, History
from maestroctl.core.workflow.model import PERSON
from maestroctl.errors import Problem
from maestroctl.syntax import jsontext
from maestroctl.syntax.values import clip

if TYPE_CHECKING:
    from maestroctl.core.run.events import Event
    from maestroctl.core.run.state import State
    from maestroctl.core.workflow.model import Flow
    from maestroctl.record import Json, Record


class Unreplayable(Exception):
    """Says why."""


def replay(
    events: Iterable[Event], flow_of: Callable[[str], Flow | None], replayed: State | None = None
) -> Iterator[State]:
    """The state after each event, without its history. With `replayed`, they are the events that follow it."""
    flow = flow_of(replayed.pin) if replayed else None
    for number, event in enumerate(events, replayed.seq + 1 if replayed else 1):
        if event.seq != number or isinstance(event, Started) != (number == 1):
            raise Unreplayable(f"event {number} is missing from the history, or out of place")
        flow = flow_of(event.pin) if isinstance(event, Pinning) else flow
        if flow is None:
            raise Unreplayable(f"the definition that event {number} pinned is missing from pinned/, or has been edited")
        try:
            replayed, again = engine.apply(flow, replayed, event)
        except Problem as refusal:
            raise Unreplayable(f"the engine refuses event {number}: {refusal.message}") from None
        if _course(again) != _course(event):
            raise Unreplayable(f"event {number} does not lead where its trace says")
        replayed.history = History()
        yield replayed


def replay_fault(state: State, flow_of: Callable[[str], Flow | None]) -> str | None:
    """Why the history does not give this snapshot, if it does not."""
    try:
        last = deque(replay(ledger.events(state), flow_of), maxlen=1)
    except Unreplayable as fault:
        return str(fault)
    if not last:
        return "the history is empty"
    if differing := _differences(state, last[0]):
        return f"the history does not give the snapshot: it differs in {clip(', '.join(differing), 300)}"
    return _break_in_the_chain(state)


def _break_in_the_chain(state: State) -> str | None:
    """Find where an event does not follow from the one before it.

    Only the events that a run had in format 1, which come first, have no chain.
    """
    before, is_chained = b"", False
    for number, line in enumerate(ledger.event_lines(state), 1):
        event = ledger.event_of(line)
        is_chained = is_chained or bool(event.chain or getattr(event, "id", ""))
        if is_chained and event.chain != ledger.digest(before):
            return f"event {number} does not follow from the one before it, which has been changed or removed"
        before = f"{line}\n".encode()
    return None


def _course(event: Event) -> list[tuple[object, ...]]:
    return [
        (move.did, move.step, move.status, move.to, move.by, move.route, move.option, move.steps)
        for move in event.trace
    ]


def _differences(first: State, second: State) -> list[str]:
    found = [key for key in {**first.dump(), **second.dump()} if first.dump().get(key) != second.dump().get(key)]
    for name in TABLES:
        ours, theirs = getattr(first, name), getattr(second, name)
        changed = sorted(ours.changes_since(theirs))  # format 1 has large outputs in the line itself
        found += [f"{name}.{key}" for key in changed if _text_of(ours.get(key)) != _text_of(theirs.get(key))]
    return found


def _text_of(row: Record | None) -> str:
    return jsontext.encode(row and row.dump(), sort=True)


def evidence(state: State) -> dict[str, list[dict[str, Json]]]:
    """Every result and choice in the history, with who vouches for it."""
    events = ledger.events(state)
    results: list[dict[str, Json]] = [
        {"seq": event.seq, "step": path, "kind": event.snapshot.steps[path].type, "source": narration.CARRIED}
        for event in events
        if isinstance(event, Upgraded)
        for path in event.results
    ]
    results += [
        {
            "seq": event.seq,
            "step": event.step,
            "kind": event.kind if isinstance(event, Ran) else "agent",
            "source": "observed" if isinstance(event, Ran) and event.observed else "reported",
        }
        for event in events
        if isinstance(event, (Completed, Ran))
    ]
    for event in events:
        if isinstance(event, Waited):
            results.append({"seq": event.seq, "step": event.step, "kind": "wait", "source": "observed"})
        signalled = (move.step for move in event.trace if move.did == "signal")
        results += [{"seq": event.seq, "step": step, "kind": "signal", "source": "reported"} for step in signalled]
    decided = [
        {"file": row.file, "id": row.entry["id"], "source": row.entry["source"], "by": _decider(row.entry)}
        for _, row in sorted(state.decisions.items(), key=lambda pair: int(pair[0]))
        if row.order
    ]
    return {
        "results": sorted(results, key=lambda row: row["seq"]),
        "choices": list(narration.choices(events)),
        "decisions": decided,
        "unbound": unbound(state),
    }


def unbound(state: State) -> list[dict[str, Json]]:
    """Files that a carried choice approved, where no person has yet said that today's are the ones."""
    files = ((gate, path, sight) for gate, proof in state.approvals.items() for path, sight in proof.files.items())
    return [{"step": gate, "file": path} for gate, path, sight in files if sight == UNHASHED]


def gone(state: State) -> list[tuple[str, str]]:
    """Each gate whose choice stands, with each file that it approved and that a person then accepted as gone."""
    return [(gate, path) for gate, proof in state.approvals.items() for path in proof.gone]


def _decider(entry: dict[str, Json]) -> str:
    return "agent" if entry["source"] == EVIDENCE else str(entry.get("by", PERSON))
