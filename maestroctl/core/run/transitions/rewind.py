"""Take steps back: cancel those that are active, reset those that have finished, clear a container's inside."""

from __future__ import annotations

from maestroctl.core.run.state import CANCELLED, FINISHED, PENDING, RUNNING, Result

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Iterator

    from maestroctl.core.run.locations import Sequence, Site
    from maestroctl.core.run.state import State, Step
    from maestroctl.core.run.transitions import Transition


def inner_sequences(state: State, site: Site) -> list[Sequence]:
    """The sequences directly inside a step that have a frame."""
    step = state.steps[site.path]
    if step.type == "subworkflow":
        return [site.enter()] if site.path in state.frames else []
    return [site.enter(branch) for branch in step.branches]


def visited(state: State, sequence: Sequence) -> list[Site]:
    """The steps of a sequence that have a row."""
    return [sequence.site(node_id) for node_id in sequence.nodes if sequence.prefix + node_id in state.steps]


def _descend(state: State, sequences: list[Sequence]) -> Iterator[tuple[Sequence, list[Site]]]:
    """These sequences and all inside them, each with its steps. The caller may discard what it has been given."""
    ahead = list(sequences)
    while ahead:
        sequence = ahead.pop()
        sites = visited(state, sequence)
        ahead += [inner for site in sites for inner in inner_sequences(state, site)]
        yield sequence, sites


def clear(state: State, sequences: list[Sequence]) -> None:
    """Forget these sequences, which are not active, so that their steps start afresh."""
    for sequence, sites in _descend(state, sequences):
        state.frames.discard(sequence.path)
        for site in sites:
            for table in (state.steps, state.artifacts, state.approvals):
                table.discard(site.path)


def cancel(t: Transition, sequences: list[Sequence], reason: str) -> None:
    """Stop these sequences where they stand, with everything inside them."""
    ahead = sequences[::-1]
    while ahead:
        sequence = ahead.pop()
        if sequence.branch is not None:
            t.state.questions.discard(sequence.path)
        if t.state.frames[sequence.path].status in (RUNNING, PENDING):
            frame = t.state.frames.edit(sequence.path)
            frame.status, frame.reason = CANCELLED, reason
            ahead += _cancel_cursor(t, sequence, reason)[::-1]


def _cancel_cursor(t: Transition, sequence: Sequence, reason: str) -> list[Sequence]:
    """Stop the step that a sequence is at. Returns the sequences inside it, which must be stopped too."""
    state = t.state
    cursor = state.frames[sequence.path].cursor
    if cursor is None:
        return []
    site = sequence.site(cursor)
    state.questions.discard(site.path)
    if site.path in state.attempts:
        state.attempts.discard(site.path)
        t.record("cancel", site.path, reason=reason)
    if state.steps[site.path].status != RUNNING:
        return []
    step = state.steps.edit(site.path)
    step.status, step.reason, step.ended_at = CANCELLED, reason, t.at
    step.outputs, step.baseline, step.queue, step.running = {}, {}, [], 0
    return inner_sequences(state, site)


def interrupt(t: Transition, sequence: Sequence, reason: str) -> None:
    """Stop a sequence's active step, and leave the sequence to go on elsewhere."""
    cancel(t, _cancel_cursor(t, sequence, reason), reason)


def lap_since(state: State, sequence: Sequence, order: int) -> list[Site]:
    """The steps whose standing visit began at this tick or later, in the order that they ran."""
    rows = [(state.steps[site.path], site) for site in visited(state, sequence)]
    lap = [(step.order, site) for step, site in rows if step.status != PENDING and step.order >= order]
    return [site for _, site in sorted(lap, key=lambda pair: pair[0])]


def set_aside(step: Step) -> None:
    """Make a step pending. Its result stays readable as the previous one."""
    if step.status in FINISHED:
        step.previous = Result(status=step.status, outputs=step.outputs)
    step.status, step.outputs, step.reason, step.chose, step.unchanged = PENDING, {}, "", False, False


def reset(t: Transition, target: Site, lap: list[Site], told: list[str]) -> None:
    """Make these steps pending again, with all inside them. `told` is typed text that each is to hear."""
    state = t.state
    inside = [inner for site in lap for inner in inner_sequences(state, site)]
    for site in (*lap, *(site for _, sites in _descend(state, inside) for site in sites)):
        set_aside(state.steps.edit(site.path))
        state.approvals.discard(site.path)
    for site in lap if told else ():
        step = state.steps.edit(site.path)
        step.told = list(dict.fromkeys([*step.told, *told]))
    if lap:
        t.record("reset", target.path, steps=[site.id for site in lap])


def return_to(t: Transition, site: Site) -> None:
    """A loop has come back to a finished step.

    The last step that chose a way, and those after it, are why the run is here: their results stay readable.
    """
    state = t.state
    lap = lap_since(state, site.sequence, state.steps[site.path].order)
    chooser = max((index for index, other in enumerate(lap) if state.steps[other.path].chose), default=len(lap))
    typed = [key for key in state.frames[site.sequence.path].feedback if state.feedback[key].kind == "typed"]
    steps = (state.steps[other.path] for other in lap)  # an agent on the way back may have used the text up
    typed += [step.said for step in steps if step.said and int(step.said) > step.order]
    reset(t, site, lap, typed)
    state.frames.edit(site.sequence.path).carry = state.tick
    for other in lap[chooser:]:
        if result := state.steps[other.path].previous:
            state.steps.edit(other.path).previous = Result(**{**vars(result), "carried": state.tick})
