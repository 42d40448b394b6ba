"""`explain` and `log`. Both read the recorded trace, and work whatever has become of the workflow's files."""

from __future__ import annotations

from datetime import datetime
from functools import lru_cache
from typing import Iterator

from maestroctl.record import Json
from maestroctl.run import claims, holds, ledger, story
from maestroctl.run.events import (
    Answer,
    Chose,
    Completed,
    Decided,
    Discarded,
    Event,
    Failed,
    Noted,
    Pinning,
    Ran,
    Resumed,
    Upgraded,
)
from maestroctl.run.sites import Site, find_sequence, find_site
from maestroctl.run.state import PAUSED, PENDING, ROOT, State
from maestroctl.run.story import Remark
from maestroctl.syntax.values import is_number
from maestroctl.system.disk import DiskFiles
from maestroctl.system.store import RunStore
from maestroctl.verbs import pinning
from maestroctl.verbs.context import Context
from maestroctl.verbs.table import viewing
from maestroctl.wording import counted
from maestroctl.workflow.graph import edges
from maestroctl.workflow.model import Flow

_TOTALS = ("cost_usd", "input_tokens", "output_tokens")


class _History:
    def __init__(self, context: Context, slug: str) -> None:
        store = RunStore(context.project, slug)
        self.state = state = store.load()
        flow_of = lru_cache(None)(lambda pin: pinning.read_pinned(store, state, pin))
        self.flow: Flow | None = flow_of(state.pin)
        self.told = list(story.tell(ledger.events(state), flow_of))


def explain(context: Context, verb: viewing.Explain) -> dict[str, Json]:
    history = _History(context, verb.slug)
    state, flow, accounts = history.state, history.flow, story.accounts(history.told)
    if verb.step is not None and not _is_a_step(state, flow, verb.step):
        raise claims.unknown_step(state, verb.step)
    hold = state.hold or (
        holds.find(flow, state, DiskFiles(context.project), thorough=True) if flow and not state.is_over else None
    )
    paths = [verb.step] if verb.step is not None else state.cursors or _ending(state)
    paused = "a person has paused the run" if state.status == PAUSED else None
    return {
        "slug": state.slug,
        "status": state.status,
        "reason": state.frames[ROOT].reason or (hold.reason if hold else paused),
        "steps": [explained(state, flow, accounts, path) for path in paths],
    }


def _is_a_step(state: State, flow: Flow | None, path: str) -> bool:
    site = find_site(flow, path) if flow else None
    for sequence in site.sequence.outward() if site else ():
        step = state.steps.get(sequence.owner.path) if sequence.owner else None
        if step and step.iterates and sequence.branch not in step.branches:
            return False
    return site is not None or path in state.steps or path in state.frames


def _ending(state: State) -> list[str]:
    """The step at which the run ended, and the one inside it that was the cause."""
    paths = [state.frames[ROOT].cursor or ""]
    while (frame := state.frames.get(paths[-1])) and frame.reason:
        paths.append(f"{paths[-1]}/{frame.cursor}")
    return paths


def explained(state: State, flow: Flow | None, accounts: dict[str, list[Remark]], path: str) -> dict[str, Json]:
    row, site = state.steps.get(path), find_site(flow, path) if flow else None
    frame = state.frames.get(path)
    remarks = accounts.get(path, []) if row or frame else []
    if site and (row is None or row.status == PENDING) and path not in state.questions:
        remarks = [*remarks, *_passed_by(state, accounts, site)]
    elif site:
        remarks = [*_way_in(accounts, site), *remarks]
    elif flow and frame and (branch := find_sequence(flow, path)) and branch.branch:
        remarks = [*accounts.get(f"{path}/{frame.cursor}", []), *remarks]
    return {
        "step": path,
        "status": row.status if row else frame.status if frame else PENDING,
        "visits": row.visits if row else 0,
        "max_visits": site.setting("max_visits")[0] if site else None,
        "why": [_said(remark) for remark in remarks],
    }


def _way_in(accounts: dict[str, list[Remark]], site: Site) -> list[Remark]:
    """A first step is here because its container is."""
    way = list(site.outward())
    arrivals = [accounts.get(step.path, [])[:1] for step in way]
    led_to = next((index for index, arrival in enumerate(arrivals) if arrival and arrival[0].move), len(way) - 1)
    return arrivals[led_to] if led_to else []


def _passed_by(state: State, accounts: dict[str, list[Remark]], site: Site) -> Iterator[Remark]:
    """For a step that is not on the trail: the choices that led elsewhere, or what became of its container."""
    sequence, owner = site.sequence, site.sequence.owner
    if owner and getattr(state.steps.get(owner.path), "status", PENDING) == PENDING:
        yield from (remark for remark in accounts.get(owner.path, []) if remark.kind == "undone")
        yield from _passed_by(state, accounts, owner)
        return
    yield from (remark for remark in accounts.get(sequence.path, [])[-1:] if remark.kind == "redo")
    sources: dict[str, list[str]] = {}
    for name, node in sequence.nodes.items():
        for edge in edges(node):
            sources.setdefault(edge.to, []).append(name)
    ahead, seen = [site.node.id], {site.node.id}
    for name in ahead:
        for source in [source for source in dict.fromkeys(sources.get(name, ())) if source not in seen]:
            seen.add(source)
            if getattr(state.steps.get(sequence.prefix + source), "status", PENDING) == PENDING:
                ahead.append(source)
            else:
                yield from (remark for remark in accounts.get(sequence.prefix + source, []) if remark.kind == "go")


def _said(remark: Remark) -> dict[str, Json]:
    text = f"the run came to `{remark.step}`: {remark.text}" if remark.kind == story.REACHED else remark.text
    move = remark.move.dump() if remark.move else None
    return {"kind": remark.kind, "text": text, "seq": remark.event.seq, "at": remark.event.at, "move": move}


def log(context: Context, verb: viewing.Log) -> dict[str, Json]:
    history = _History(context, verb.slug)
    state, rows = history.state, list(timeline(history.told))
    return {
        "slug": state.slug,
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
            "then": [remark.text for remark in remarks if _is_news(remark)],
            "trace": [move.dump() for move in event.trace],
        }
        opened = [move.step for move in event.trace if move.did in ("enter", "ask")]
        asked.update(dict.fromkeys([*answered, *opened], event.at))


def _is_news(remark: Remark) -> bool:
    """A plain `next` goes without saying, and a choice is the event itself."""
    is_plain = remark.move is not None and remark.move.by in ("next", "options")
    return remark.kind not in (story.REACHED, "undone") and not is_plain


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
        return f"{'check' if event.check else 'script'} exited with {event.exit_code} ({how})"
    if isinstance(event, Chose):
        text = f": {event.input}" if event.input else ", and is asked for its text" * event.awaits_input
        return f"a person chose {event.option}{text}"
    if isinstance(event, Decided):
        raised = [f"raised {counted(len(event.raised), 'point')}"] * bool(event.raised)
        return "a person " + " and ".join(
            [*[f"answered {', '.join(event.responses)}"] * bool(event.responses), *raised]
        )
    if isinstance(event, Resumed) and event.mode:
        return f"resumed in {event.mode} mode"
    if isinstance(event, Discarded):
        return f"script exited with {event.exit_code}, too late to count"
    if isinstance(event, (Failed, Noted)):
        return f"{event.event}: {event.reason if isinstance(event, Failed) else event.text}"
    return (
        "completed, with its artifacts unchanged" if isinstance(event, Completed) and event.unchanged else event.event
    )
