"""What whoever relies on a run must be told, such as a lost vote, a changed workflow or an unused runtime."""

from __future__ import annotations

from typing import Callable, Iterator

from maestroctl.core.run.events import Chose, Completed, Event, Forked, Pinning, Rebased, Restarted
from maestroctl.core.run.ledger import merging, narration
from maestroctl.core.run.locations import is_within
from maestroctl.core.run.renames import renamed
from maestroctl.core.workflow import restrictions
from maestroctl.core.workflow.model import Flow


def cautions(events: list[Event], flow_of: Callable[[str], Flow | None]) -> list[str]:
    lost = [
        f"`{vote.option}` was chosen at `{vote.step}` in another clone{narration.by_whom(vote)}, and not counted"
        for vote, _ in merging.uncounted(events)
    ]
    unused = {event.step: text for event, text in unused_runtimes(events)}
    return [*(text for _, text in edits(events, flow_of)), *lost, *_of_the_source(events), *unused.values()]


def unused_runtimes(events: list[Event]) -> Iterator[tuple[Completed, str]]:
    """Each result that a lead handed in for a step that names its runtime, so that it may be no second opinion."""
    for event in events:
        if isinstance(event, Completed) and (name := event.unused_runtime):
            yield event, f"at event {event.seq}, `{event.step}` was done under a lead, not by its `runtime: {name}`"


def _of_the_source(events: list[Event]) -> list[str]:
    """The choices that stand in a fork, and were made for the run that it was forked from."""
    if not any(isinstance(event, Forked) for event in events):
        return []
    standing: dict[str, Chose] = {}
    made_for: dict[int, str] = {}
    for event in events:
        if isinstance(event, Chose) and not (event.recovery or event.awaits_input or event.awaits_votes):
            standing[event.step] = event
        elif isinstance(event, Forked):
            made_for = {**{choice.seq: event.origin.slug for choice in standing.values()}, **made_for}
        elif isinstance(event, Rebased):
            standing = {renamed(gate, event.renames): choice for gate, choice in standing.items()}
        elif isinstance(event, Restarted):
            standing = {}
        for step in (move.step[: move.step.rfind("/") + 1] + name for move in event.trace for name in move.steps):
            standing = {gate: choice for gate, choice in standing.items() if not is_within(gate, step)}
    return [
        f"`{choice.option}` at `{gate}` was chosen for `{made_for[choice.seq]}`{narration.by_whom(choice)}, "
        "before this run was forked from it"
        for gate, choice in standing.items()
        if choice.seq in made_for
    ]


def edits(events: list[Event], flow_of: Callable[[str], Flow | None]) -> Iterator[tuple[Event, str]]:
    """Each change of course under a workflow with a restricted gate. Any might lead round it, so none is left out."""
    pinnings = [event for event in events if isinstance(event, Pinning)]
    for before, event in zip(pinnings, pinnings[1:]):
        if (deeds := list(_deeds(before, event))) and (old := _rules(flow_of(before.pin))):
            new = _rules(flow_of(event.pin))
            changes = [_change(name, old[name], new.get(name)) for name in old if new.get(name) != old[name]]
            said = "; ".join(changes) or "check that the run still leads through " + narration.listed(list(old))
            yield event, f"at event {event.seq}, {' and '.join(deeds)}: {said}"


def _deeds(before: Pinning, event: Pinning) -> Iterator[str]:
    if before.pin != event.pin:
        yield "the workflow was changed"
    if before.given != event.given:
        yield "the inputs were changed"
    if isinstance(event, Rebased):
        yield from (f"`{old}` became `{new}`" for old, new in event.renames.items())


def _change(name: str, needed: str, needs: str | None) -> str:
    now = f"now needs {needs}" if needs else "is now gone, or anybody's to choose"
    return f"`{name}` needed {needed}, and {now}"


def _rules(flow: Flow | None) -> dict[str, str]:
    """What each restricted option needs, by GATE.OPTION."""
    if flow is None:
        return {}
    rules: dict[str, list[str]] = {}  # gates in different sequences may share an id
    for gate in restrictions.gates_in(flow, flow.workflow.top_level.values()):
        for option in (option for option in gate.options.values() if option.is_restricted):
            rules.setdefault(f"{gate.id}.{option.id}", []).append(restrictions.needs(option, flow.config))
    return {name: " and ".join(needs) for name, needs in rules.items()}
