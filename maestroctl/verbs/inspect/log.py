"""`log`: a run's timeline, from the recorded trace. It works whatever has become of the workflow's files."""

from __future__ import annotations

from datetime import datetime
from functools import lru_cache
from typing import Iterator

from maestroctl.core.run import ledger, telemetry
from maestroctl.core.run.events import (
    Answer,
    Cancelled,
    Chose,
    Completed,
    CutOff,
    Decided,
    Discarded,
    Event,
    Failed,
    Forked,
    Kept,
    Noted,
    Pinning,
    Ran,
    Rebuilt,
    Reconciled,
    Resumed,
    Signalled,
    Upgraded,
    Waited,
    Woke,
)
from maestroctl.core.run.ledger import cautions, merging, narration
from maestroctl.core.run.ledger.narration import Remark
from maestroctl.core.run.tested import telling
from maestroctl.record import Json
from maestroctl.system.project.store import RunStore
from maestroctl.verbs import inspect
from maestroctl.verbs.context import Context
from maestroctl.verbs.session import pinning
from maestroctl.wording import counted


def log(context: Context, verb: inspect.Log) -> dict[str, Json]:
    store = RunStore(context.project, verb.slug)
    state = store.load()
    events, flow_of = ledger.events(state), pinning.pinned_flows(store, state)
    rows = list(timeline(list(narration.tell(events, flow_of))))
    row_of = {id(event): row for event, row in zip(events, rows)}
    for event, caution in (*cautions.edits(events, flow_of), *cautions.unused_runtimes(events)):
        row_of[id(event)]["then"].insert(0, caution)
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
    amounts = {key: [telemetry.amount(row["telemetry"], key) for row in rows] for key in telemetry.AMOUNTS}
    known = {key: [value for value in values if value is not None] for key, values in amounts.items()}
    sums = {key: round(sum(values), 8) for key, values in known.items() if values}
    unpriced = sum(row["event"] == "completed" and not telemetry.is_priced(row["telemetry"]) for row in rows)
    return {**sums, "unpriced_steps": unpriced} if unpriced and telemetry.COST in sums else sums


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
            **_origin(event),
            "seconds": next((_seconds(asked[step], event.at) for step in answered if step in asked), None),
            "telemetry": getattr(event, "telemetry", {}),
            "then": [remark.text for remark in remarks if _is_news(remark)] + _dropped(event),
            "trace": [move.dump() for move in event.trace],
        }
        opened = [move.step for move in event.trace if move.did in ("enter", "ask")]
        opened += asked if isinstance(event, Forked) else ()
        asked.update(dict.fromkeys([*answered, *opened], event.at))


def _origin(event: Event) -> dict[str, Json]:
    """Who chose, and by which way. Of a person's other events, only the way may be known."""
    is_known = isinstance(event, Chose) or getattr(event, "via", None)
    return {name: getattr(event, name, None) for name in ("who", "via", "cast_at")} if is_known else {}


def _dropped(event: Event) -> list[str]:
    """What the side did that `repair` did not keep."""
    if not isinstance(event, Reconciled):
        return []
    told = []
    for other in merging.other_side(event):
        fate = "in the other clone:" if merging.is_vote(other) or isinstance(other, Signalled) else "dropped:"
        what = _what(other) + (narration.by_whom(other) if isinstance(other, Chose) else "")
        told += [" ".join(filter(None, [fate, other.at, getattr(other, "step", None), what])), *_dropped(other)]
    return told


def _is_news(remark: Remark) -> bool:
    """A plain `next` goes without saying, and a choice is the event itself."""
    is_plain = remark.move is not None and remark.move.by in ("next", "options")
    return remark.kind not in (narration.REACHED, narration.VOTED, "undone") and not is_plain


@lru_cache(2**14)  # the board asks again at each change of a run
def _seconds(start: str, end: str) -> int:
    first, second = (datetime.strptime(moment, "%Y-%m-%dT%H:%M:%S%z") for moment in (start, end))
    return max(int((second - first).total_seconds()), 0)


def _choice(event: Chose) -> str:
    text = f": {event.input}" if event.input else (", and is asked for its text" if event.awaits_input else "")
    if event.awaits_votes:
        return f"a person voted for {event.option}, which needs {event.awaits_votes} more{text}"
    return f"a person chose {event.option}{text}"


def _what(event: Event) -> str:
    if isinstance(event, Upgraded):
        return f"taken over from the classic engine, on {event.workflow}"
    if isinstance(event, Forked):
        return f"forked from {event.origin.slug} at {event.origin.step}. The events so far are that run's"
    if isinstance(event, Kept):
        return "kept on its pinned workflow"
    if isinstance(event, Pinning):
        return f"{event.event} on {event.workflow}"
    if isinstance(event, Ran):
        how = "observed" if event.observed else "reported"
        counts = f": {telling.counts_line(event.tests)}" if event.tests else ""
        return f"{event.kind} exited with {event.exit_code} ({how}){counts}"
    if isinstance(event, Chose):
        return _choice(event)
    if isinstance(event, Decided):
        answered = [f"answered {', '.join(event.responses)}"] if event.responses else []
        raised = [f"raised {counted(len(event.raised), 'point')}"] if event.raised else []
        return "a person " + " and ".join(answered + raised) + (f" ({event.who})" if event.who else "")
    if isinstance(event, Resumed) and event.mode:
        return f"resumed in {event.mode} mode"
    if isinstance(event, Reconciled) and merging.decide_nothing([event]):
        return "repair took in the votes and signals of another clone"
    if isinstance(event, Reconciled):
        return f"repair kept this side of two, and dropped {counted(len(event.dropped), 'event')} of the other"
    if isinstance(event, Cancelled):
        return "a person cancelled the run" + (f": {event.reason}" if event.reason else "")
    if isinstance(event, Rebuilt):
        return "a worktree was made again, and lacks its setup"
    if isinstance(event, Signalled):
        return f"the signal {event.name} came"
    if isinstance(event, Woke):
        return next((f"woke at {move.step}" for move in event.trace[:1] if move.did in ("signal", "finish")), "woke")
    if isinstance(event, Waited):
        return f"its command {event.fault}" if event.fault else "what it waited for has come"
    if isinstance(event, CutOff):
        return "script was cut off midway"
    if isinstance(event, Discarded) and event.exit_code is None:
        return "its worker was stopped"
    if isinstance(event, Discarded):
        return f"script exited with {event.exit_code}, too late to count"
    if isinstance(event, Failed):
        return f"failed: {event.reason}"
    if isinstance(event, Noted):
        return f"noted by a worker: {event.text}" if event.by_worker else f"noted: {event.text}"
    return (
        "completed, with its artifacts unchanged" if isinstance(event, Completed) and event.unchanged else event.event
    )
