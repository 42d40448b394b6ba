"""From a classic ledger to the event that holds the run, at rest: each running sequence on an attempt or a question."""

from __future__ import annotations

from contextlib import contextmanager
from typing import Collection, Iterator

from maestroctl.core.run import policies
from maestroctl.core.run.events import Caveat, Upgraded
from maestroctl.core.run.facts import Files
from maestroctl.core.run.ledger.narration import listed
from maestroctl.core.run.locations import Sequence, StepLocation, find_location, location_at
from maestroctl.core.run.state import DONE, FAILED, PENDING, RUNNING, SKIPPED, TABLES, Attempt, Frame, Note, State
from maestroctl.core.run.transitions import Transition, moves, rebase, reopen
from maestroctl.core.workflow.model import Flow, Interview, split_branch
from maestroctl.errors import Setup
from maestroctl.features.classic.carry import Carrier, no_place
from maestroctl.features.classic.ledger import Ledger
from maestroctl.syntax.template import Unusable


def complete(event: Upgraded, flow: Flow, old: Ledger, files: Files, edited: Collection[str]) -> None:
    """Fill the event's snapshot, and say what that lacks. Raises Refused or Setup if the run cannot go on here."""
    t = _transition(event, flow, files)
    state = t.state
    carrier = Carrier(t, old, event.choices, edited)
    for cursor in old.run.cursors:
        if not find_location(flow, cursor):
            raise no_place(f"the active step `{cursor}` has no place in {flow.entry}")
    root = Frame(status=old.run.status, outputs=old.run.outputs, reason=old.run.reason)
    with _needing_inputs():
        carrier.workflow(Sequence.root(flow), root)
    _doubt_skips(carrier)
    caveats = [*carrier.caveats, *_left_behind(flow, state, old)]
    if old.run.status == RUNNING:
        caveats += _come_to_rest(t, carrier)
    caveats += [*_isolation(flow, state), *_broken_policies(flow, state)]
    _fill(event, state, old, caveats)
    event.results = [path for path in carrier.results if path in state.steps and state.steps[path].status != PENDING]


def restart(event: Upgraded, flow: Flow, old: Ledger, files: Files) -> None:
    """Start the run over, on a workflow that replaces the run's own.

    Its steps mean other things, so only the notes are carried over.
    """
    event.snapshot.status, event.choices = RUNNING, []
    t = _transition(event, flow, files)
    with _needing_inputs():
        moves.start_workflow(t, Sequence.root(flow), event.given, [])
    t.run_agenda()
    text = f"{flow.entry} begins at its first step, with the run's files. No result, choice or input is carried over"
    _fill(event, t.state, old, [Caveat(kind="restart", text=text)])


def _transition(event: Upgraded, flow: Flow, files: Files) -> Transition:
    state = State(slug=event.slug, folder=event.folder, epoch=event.epoch, given=event.given)
    state.restore(event.snapshot)
    return Transition(flow, state, event, files)


@contextmanager
def _needing_inputs() -> Iterator[None]:
    try:
        yield
    except Unusable as fault:
        raise Setup("bad_input", str(fault), "Give each input as --input NAME=VALUE.") from None


def _fill(event: Upgraded, state: State, old: Ledger, caveats: list[Caveat]) -> None:
    for number, note in enumerate(old.notes, -len(old.notes)):
        state.notes[str(number)] = Note(text=note.text, at=note.at)
    vars(event.snapshot).update({name: dict(getattr(state, name).items()) for name in TABLES}, tick=state.tick)
    event.caveats = [*event.caveats, *caveats]


def _doubt_skips(carrier: Carrier) -> None:
    """The classic engine let anything be skipped. A container with a skip inside meets a policy in name only."""
    state, flow = carrier.state, carrier.t.flow
    skipped = [path for table in (state.steps, state.frames) for path in table if table[path].status == SKIPPED]
    for path in dict.fromkeys(skipped):
        location = location_at(flow, split_branch(path)[0])
        for container in [outer for outer in location.outward() if outer.path != path and policies.is_required(outer)]:
            step, why = state.steps.edit(container.path), f"a policy requires it, and `{path}` was skipped"
            if step.status == DONE:
                step.status, step.reason = SKIPPED, why
                carrier.say("policy", container, f"keeps its outputs, but counts as skipped: {why}")
            elif step.status == RUNNING:
                carrier.to_redo.append(location)
                carrier.say("policy", container, f"goes back to `{location.path}`: {why}")


def _left_behind(flow: Flow, state: State, old: Ledger) -> Iterator[Caveat]:
    ran = [path for path, step in old.steps.items() if step.visits and path not in state.steps]
    if lost := [path for path in ran if not find_location(flow, path)]:
        yield Caveat(kind="no_place", text=f"not in the workflow any more, and kept only in the backup: {listed(lost)}")
    if inner := [path for path in ran if find_location(flow, path)]:
        text = "inside a subworkflow or a branch that starts afresh when it is next entered"
        yield Caveat(kind="afresh", text=f"{text}, and kept only in the backup: {listed(inner)}")
    if reset := [path for path, step in state.steps.items() if step.previous and step.type != "gate"]:
        text = "results from an earlier lap, which agents' prompts can read, but no route or command"
        yield Caveat(kind="earlier_lap", text=f"{text}: {listed(reset)}")
    if inputs := [name for name in old.inputs if name != "slug" and name not in flow.workflow.inputs]:
        yield Caveat(kind="input", text=f"not inputs of the workflow, and kept only in the backup: {listed(inputs)}")


def _come_to_rest(t: Transition, carrier: Carrier) -> Iterator[Caveat]:
    """Go back to each step that must be redone, and each active one that a policy forbids. Begin the others."""
    state = t.state
    visits = {path: step.order for path, step in state.steps.items()}

    def still_stands(location: StepLocation) -> bool:
        step = state.steps.get(location.path)
        return step is not None and step.status != PENDING and step.order == visits.get(location.path)

    for location in filter(still_stands, carrier.to_redo):
        _go_back(t, location)
    for path, requirement in list(policies.broken(t.flow, state)):
        location = location_at(t.flow, path)
        if still_stands(location) and (state.steps[path].status == RUNNING or path in state.questions):
            yield Caveat(kind="policy", step=path, text=f"`{path}` cannot go on without `{requirement}`")
            _go_back(t, location)
    for location in filter(still_stands, carrier.unbegun):
        if state.steps[location.path].status == RUNNING:
            yield from _begin(t, location, carrier.old_row(location).attempts)
    t.run_agenda()
    rebase.advance_joins(t)
    for move in t.trace:
        if move.did == "reset" and len(move.steps) > 1:
            yield Caveat(kind="undone", step=move.step, text=f"going back to `{move.step}` resets {listed(move.steps)}")
        elif move.did == "finish" and move.status == FAILED:
            yield Caveat(kind="fails", step=move.step, text=f"`{move.step}` fails here at once: {move.reason}")


def _go_back(t: Transition, location: StepLocation) -> None:
    reopen.go_back(t, location, [], renew=True)
    t.run_agenda()


def _begin(t: Transition, location: StepLocation, failures: int) -> Iterator[Caveat]:
    t.state.steps.edit(location.path).started_at = t.at
    moves.begin(t, location, Attempt(claim="", wants="", order=0, failures=failures))
    if isinstance(location.node, Interview):
        text = "what its decision file holds stays there, and counts as nobody's answer"
        path = location.path
        yield Caveat(kind="interview", step=path, text=f"`{path}` is asked from its first question: {text}")


def _isolation(flow: Flow, state: State) -> Iterator[Caveat]:
    stands = (path for path, step in state.steps.items() if step.status != PENDING)
    if isolated := [path for path in stands if getattr(location_at(flow, path).node, "isolate", None)]:
        text = "the classic ledger does not say where the host kept the work of"
        advice = "Open and later steps get new worktrees, so merge that work first"
        yield Caveat(kind="isolate", text=f"{text} {listed(isolated)}. {advice}")


def _broken_policies(flow: Flow, state: State) -> Iterator[Caveat]:
    for path, requirement in policies.broken(flow, state):
        text = f"`{path}` ran without `{requirement}`, which a policy requires. `verify` reports that"
        yield Caveat(kind="policy", step=path, text=text)
