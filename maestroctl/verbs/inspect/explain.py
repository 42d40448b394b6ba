"""`explain`: why a run is where it is. It reads the trace, and works whatever has become of the workflow's files."""

from __future__ import annotations

from typing import Iterator

from maestroctl.core.run import claims, holds, ledger, votes
from maestroctl.core.run.ledger import narration
from maestroctl.core.run.ledger.cautions import cautions
from maestroctl.core.run.ledger.narration import Remark
from maestroctl.core.run.locations import StepLocation, find_location, find_sequence
from maestroctl.core.run.state import PAUSED, PENDING, ROOT, State
from maestroctl.core.workflow.graph import edges
from maestroctl.core.workflow.model import Flow
from maestroctl.core.workflow.restrictions import is_restricted
from maestroctl.record import Json
from maestroctl.system.project.disk import DiskFiles
from maestroctl.system.project.store import RunStore
from maestroctl.verbs import inspect
from maestroctl.verbs.context import Context
from maestroctl.verbs.session import pinning


def explain(context: Context, verb: inspect.Explain) -> dict[str, Json]:
    store = RunStore(context.project, verb.slug)
    state = store.load()
    flow_of, events, files = pinning.pinned_flows(store, state), ledger.events(state), DiskFiles(context.project)
    flow, accounts = flow_of(state.pin), narration.accounts(narration.tell(events, flow_of))
    if verb.step is not None and not _is_a_step(state, flow, verb.step):
        raise claims.unknown_step(state, verb.step)
    hold = state.hold or (holds.find(flow, state, files, thorough=True) if flow and not state.is_over else None)
    paths = [verb.step] if verb.step is not None else state.cursors or _ending(state)
    paused = "a person has paused the run" if state.status == PAUSED else None
    return {
        "slug": state.slug,
        "status": state.status,
        "reason": state.frames[ROOT].reason or (hold.reason if hold else paused),
        "steps": [
            {**explained(state, flow, accounts, path), "votes": [] if hold else _votes(state, flow, path, files)}
            for path in paths
        ],
        "cautions": cautions(events, flow_of),
    }


def _votes(state: State, flow: Flow | None, path: str, files: DiskFiles) -> list[str]:
    location = find_location(flow, path) if flow and path in state.attempts else None
    return votes.so_far(state, location, files) if location and is_restricted(location.node) else []


def _is_a_step(state: State, flow: Flow | None, path: str) -> bool:
    location = find_location(flow, path) if flow else None
    for sequence in location.sequence.outward() if location else ():
        step = state.steps.get(sequence.owner.path) if sequence.owner else None
        if step and step.iterates and sequence.branch not in step.branches:
            return False
    return location is not None or path in state.steps or path in state.frames


def _ending(state: State) -> list[str]:
    """The step at which the run ended, and the one inside it that was the cause."""
    paths = [state.frames[ROOT].cursor or ""]
    while (frame := state.frames.get(paths[-1])) and frame.reason:
        paths.append(f"{paths[-1]}/{frame.cursor}")
    return paths


def explained(state: State, flow: Flow | None, accounts: dict[str, list[Remark]], path: str) -> dict[str, Json]:
    row, location = state.steps.get(path), find_location(flow, path) if flow else None
    frame = state.frames.get(path)
    remarks = accounts.get(path, []) if row or frame else []
    if location and (row is None or row.status == PENDING) and path not in state.questions:
        remarks = [*remarks, *_passed_by(state, accounts, location)]
    elif location:
        remarks = [*_way_in(accounts, location), *remarks]
    elif flow and frame and (branch := find_sequence(flow, path)) and branch.branch:
        remarks = [*accounts.get(f"{path}/{frame.cursor}", []), *remarks]
    return {
        "step": path,
        "status": row.status if row else frame.status if frame else PENDING,
        "visits": row.visits if row else 0,
        "max_visits": location.setting("max_visits")[0] if location else None,
        "why": [_said(remark) for remark in remarks],
    }


def _way_in(accounts: dict[str, list[Remark]], location: StepLocation) -> list[Remark]:
    """A first step is here because its container is."""
    way = list(location.outward())
    arrivals = [accounts.get(step.path, [])[:1] for step in way]
    led_to = next((index for index, arrival in enumerate(arrivals) if arrival and arrival[0].move), len(way) - 1)
    return arrivals[led_to] if led_to else []


def _passed_by(state: State, accounts: dict[str, list[Remark]], location: StepLocation) -> Iterator[Remark]:
    """For a step that is not on the trail: the choices that led elsewhere, or what became of its container."""
    sequence, owner = location.sequence, location.sequence.owner
    if owner and getattr(state.steps.get(owner.path), "status", PENDING) == PENDING:
        yield from (remark for remark in accounts.get(owner.path, []) if remark.kind == "undone")
        yield from _passed_by(state, accounts, owner)
        return
    yield from (remark for remark in accounts.get(sequence.path, [])[-1:] if remark.kind == "redo")
    sources: dict[str, list[str]] = {}
    for name, node in sequence.nodes.items():
        for edge in edges(node):
            sources.setdefault(edge.to, []).append(name)
    ahead, seen = [location.node.id], {location.node.id}
    for name in ahead:
        for source in [source for source in dict.fromkeys(sources.get(name, ())) if source not in seen]:
            seen.add(source)
            if getattr(state.steps.get(sequence.prefix + source), "status", PENDING) == PENDING:
                ahead.append(source)
            else:
                yield from (remark for remark in accounts.get(sequence.prefix + source, []) if remark.kind == "go")


def _said(remark: Remark) -> dict[str, Json]:
    text = f"the run came to `{remark.step}`: {remark.text}" if remark.kind == narration.REACHED else remark.text
    move = remark.move.dump() if remark.move else None
    return {"kind": remark.kind, "text": text, "seq": remark.event.seq, "at": remark.event.at, "move": move}
