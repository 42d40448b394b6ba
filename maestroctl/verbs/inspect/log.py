"""`log`: a run's timeline, from the recorded trace. It works whatever has become of the workflow's files."""

from __future__ import annotations

from datetime import datetime
from functools import lru_cache
from typing import Iterator

from maestroctl.core.run import ledger
from maestroctl.core.run.events import (
    EVENT,
    Answer,
    Chose,
    Completed,
    CutOff,
    Decided,
    Discarded,
    Event,
    Failed,
    Noted,
    Pinning,
    Ran,
    Rebuilt,
    Reconciled,
    Resumed,
    Upgraded,
)
from maestroctl.core.run.ledger import narration
from maestroctl.core.run.ledger.narration import Remark
from maestroctl.core.run.table import unfilled
from maestroctl.record import Json
from maestroctl.syntax.values import is_number
from maestroctl.system.project.store import RunStore
from maestroctl.verbs import inspect
from maestroctl.verbs.context import Context
from maestroctl.verbs.session import pinning
from maestroctl.wording import counted

_TOTALS = ("cost_usd", "input_tokens", "output_tokens")


def log(context: Context, verb: inspect.Log) -> dict[str, Json]:
    store = RunStore(context.project, verb.slug)
    state = store.load()
    events = ledger.events(state)
    rows = list(timeline(list(narration.tell(events, pinning.pinned_flows(store, state)))))
    if verb.outputs:
        rows = [{**row, "outputs": getattr(event, "outputs", {})} for row, event in zip(rows, events)]
    return {
        "slug": state.slug,
        "dir": state.folder,
        "status": state.status,
        "seconds": _seconds(state.created_at, state.updated_at),
        "totals": totals(rows),
        "events": rows,
    }


def totals(rows: list[dict[str, Json]]) -> dict[str, float]:
    reported = {key: [row["telemetry"][key] for row in rows if is_number(row["telemetry"].get(key))] for key in _TOTALS}
    return {key: round(sum(v for v in values if abs(v) < 1e15), 8) for key, values in reported.items() if values}


def timeline(told: list[tuple[Event, list[Remark]]]) -> Iterator[dict[str, Json]]:
    asked: dict[str, str] = {}  # when each step began to wait for its answer
    for event, remarks in told:
        answered = [event.step] if isinstance(event, Answer) else []
        yield {
            "seq": event.seq,
            "at": event.at,
            "event": event.event,
            "step": getattr(event, "step", None),
            "what": _what(event),
            "seconds": next((_seconds(asked[step], event.at) for step in answered if step in asked), None),
            "telemetry": getattr(event, "telemetry", {}),
            "then": [remark.text for remark in remarks if _is_news(remark)] + _dropped(event),
            "trace": [move.dump() for move in event.trace],
        }
        opened = [move.step for move in event.trace if move.did in ("enter", "ask")]
        asked.update(dict.fromkeys([*answered, *opened], event.at))


def _dropped(event: Event) -> list[str]:
    """What the side did that `repair` did not keep."""
    if not isinstance(event, Reconciled):
        return []
    others: list[Event] = [EVENT.load(unfilled(data)) for data in event.dropped]
    rows = ((other, [other.at, getattr(other, "step", None), _what(other)]) for other in others)
    return [text for other, row in rows for text in ("dropped: " + " ".join(filter(None, row)), *_dropped(other))]


def _is_news(remark: Remark) -> bool:
    """A plain `next` goes without saying, and a choice is the event itself."""
    is_plain = remark.move is not None and remark.move.by in ("next", "options")
    return remark.kind not in (narration.REACHED, "undone") and not is_plain


@lru_cache(2**14)  # the board asks again at each change of a run
def _seconds(start: str, end: str) -> int:
    first, second = (datetime.strptime(moment, "%Y-%m-%dT%H:%M:%S%z") for moment in (start, end))
    return max(int((second - first).total_seconds()), 0)


def _what(event: Event) -> str:
    if isinstance(event, Upgraded):
        return f"taken over from the classic engine, on {event.workflow}"
    if isinstance(event, Pinning):
        return f"{event.event} on {event.workflow}"
    if isinstance(event, Ran):
        how = "observed" if event.observed else "reported"
        return f"{event.kind} exited with {event.exit_code} ({how})"
    if isinstance(event, Chose):
        text = f": {event.input}" if event.input else (", and is asked for its text" if event.awaits_input else "")
        return f"a person chose {event.option}{text}"
    if isinstance(event, Decided):
        answered = [f"answered {', '.join(event.responses)}"] if event.responses else []
        raised = [f"raised {counted(len(event.raised), 'point')}"] if event.raised else []
        return "a person " + " and ".join(answered + raised)
    if isinstance(event, Resumed) and event.mode:
        return f"resumed in {event.mode} mode"
    if isinstance(event, Reconciled):
        return f"repair kept this side of two, and dropped {counted(len(event.dropped), 'event')} of the other"
    if isinstance(event, Rebuilt):
        return "a worktree was made again, and lacks its setup"
    if isinstance(event, CutOff):
        return "script was cut off midway"
    if isinstance(event, Discarded):
        return f"script exited with {event.exit_code}, too late to count"
    if isinstance(event, Failed):
        return f"failed: {event.reason}"
    if isinstance(event, Noted):
        return f"noted by a worker: {event.text}" if event.by_worker else f"noted: {event.text}"
    return (
        "completed, with its artifacts unchanged" if isinstance(event, Completed) and event.unchanged else event.event
    )
