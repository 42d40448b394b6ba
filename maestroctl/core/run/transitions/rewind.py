"""Take steps back: cancel those that are active, reset those that have finished, clear a container's inside."""

from __future__ import annotations

from maestroctl.core.run.state import CANCELLED, DONE, FAILED, FINISHED, PENDING, RUNNING, Earlier, Ending, Result

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Iterator

    from maestroctl.core.run.locations import Sequence, StepLocation
    from maestroctl.core.run.state import State, Step
    from maestroctl.core.run.transitions import Transition


def inner_sequences(state: State, location: StepLocation) -> list[Sequence]:
    """The sequences directly inside a step that have a frame."""
    step = state.steps[location.path]
    if step.type == "subworkflow":
        return [location.enter()] if location.path in state.frames else []
    return [location.enter(branch) for branch in step.branches]


def visited(state: State, sequence: Sequence) -> list[StepLocation]:
    """The steps of a sequence that have a row."""
    return [sequence.location(node_id) for node_id in sequence.nodes if sequence.prefix + node_id in state.steps]


def _descend(state: State, sequences: list[Sequence]) -> Iterator[tuple[Sequence, list[StepLocation]]]:
    """These sequences and all inside them, each with its steps. The caller may discard what it has been given."""
    ahead = list(sequences)
    while ahead:
        sequence = ahead.pop()
        locations = visited(state, sequence)
        ahead += [inner for location in locations for inner in inner_sequences(state, location)]
        yield sequence, locations


def clear(state: State, sequences: list[Sequence]) -> None:
    """Forget these sequences, which are not active, so that their steps start afresh."""
    for sequence, locations in _descend(state, sequences):
        state.frames.discard(sequence.path)
        for location in locations:
            for key in (state.steps[location.path].history or ()) if state.earlier else ():
                state.earlier.discard(key)
            for table in (state.steps, state.artifacts, state.approvals, state.bindings):
                table.discard(location.path)


def cancel(t: Transition, sequences: list[Sequence], reason: str, failed_at: str = "") -> list[Sequence]:
    """Stop these sequences where they stand, with everything inside them. Returns those whose clean-ups are now due.

    One that has clean-ups to run, or to wait for, stays running until then, and one that is at them is left alone.
    A workflow that holds the step `failed_at` has failed. The others are cancelled.
    """
    state, reached, ahead = t.state, [], sequences[::-1]
    while ahead:
        sequence = ahead.pop()
        if sequence.branch is not None:
            state.questions.discard(sequence.path)
        frame = state.frames[sequence.path]
        if frame.status == PENDING or (frame.status == RUNNING and not frame.ending):
            status = FAILED if frame.has_cleanups and failed_at.startswith(sequence.prefix) else CANCELLED
            mark_ending(state, sequence, Ending(status=status, reason=reason))
            reached.append(sequence)
            ahead += _stop_cursor(t, sequence, reason)[::-1]
    due = []
    for sequence in reversed(reached):
        frame = state.frames.edit(sequence.path)
        if not has_stopped(t, sequence):
            continue
        if frame.has_cleanups and frame.status == RUNNING:
            due.append(sequence)
        else:
            frame.status, frame.reason, frame.ending = CANCELLED, reason, None
    return due


def mark_ending(state: State, sequence: Sequence, ending: Ending) -> None:
    """The frame is replaced, so that the moves which it has on the agenda are dropped."""
    frame = state.frames[sequence.path] = state.frames[sequence.path].copy()
    frame.ending = ending


def _stop_cursor(t: Transition, sequence: Sequence, reason: str) -> list[Sequence]:
    """Begin to stop the step that a sequence is at. Returns the sequences inside it, which must be stopped too."""
    state = t.state
    cursor = state.frames[sequence.path].cursor
    if cursor is None:
        return []
    location = sequence.location(cursor)
    state.questions.discard(location.path)
    if location.path in state.attempts:
        state.attempts.discard(location.path)
        t.record("cancel", location.path, reason=reason)
    if state.steps[location.path].status != RUNNING:
        return []
    step = state.steps.edit(location.path)
    step.stopping, step.reason, step.queue = "cancel", reason, []
    return inner_sequences(state, location)


def has_stopped(t: Transition, sequence: Sequence) -> bool:
    """Cancel the step that is being stopped, unless clean-ups inside it have yet to run."""
    state, cursor = t.state, t.state.frames[sequence.path].cursor
    if cursor is None or not state.steps[sequence.prefix + cursor].stopping:
        return True
    location = sequence.location(cursor)
    step, running = state.steps.edit(location.path), count_running(state, location)
    step.running = running if step.branches else 0
    if not running:
        step.status, step.stopping, step.ended_at, step.outputs, step.baseline = CANCELLED, None, t.at, {}, {}
    return not running


def count_running(state: State, location: StepLocation) -> int:
    return sum(state.frames[inner.path].status == RUNNING for inner in inner_sequences(state, location))


def interrupt(t: Transition, sequence: Sequence, reason: str, failed_at: str = "") -> list[Sequence]:
    """Stop a sequence's active step, and leave the sequence to go on elsewhere. Returns what `cancel` does."""
    due = cancel(t, _stop_cursor(t, sequence, reason), reason, failed_at)
    has_stopped(t, sequence)
    return due


def lap_since(state: State, sequence: Sequence, order: int) -> dict[str, Step]:
    """The steps whose standing visit began at this tick or later, by their ids, in the order that they ran."""
    steps = zip(sequence.nodes, state.steps.get_all([sequence.prefix + name for name in sequence.nodes]))
    lap = [(name, step) for name, step in steps if step and step.status != PENDING and step.order >= order]
    return dict(sorted(lap, key=lambda pair: pair[1].order))


def set_aside(state: State, step: Step) -> None:
    """Make a step pending, and add its visit to its `history`."""
    if step.history is not None and step.status == DONE:
        key = f"{step.order}-{len(step.history)}"
        state.earlier[key], step.history = Earlier(outputs=step.outputs), [*step.history, key]
    step.set_aside()


def reset(t: Transition, target: StepLocation, lap: dict[str, Step], told: list[str]) -> None:
    """Make these steps beside the target pending again, with all inside them. Each is to hear what was `told`."""
    state, sequence = t.state, target.sequence
    steps = {sequence.prefix + name: step for name, step in lap.items()}
    containers = [sequence.location(name) for name, step in lap.items() if step.branches or step.type == "subworkflow"]
    for _, locations in _descend(state, [inner for each in containers for inner in inner_sequences(state, each)]):
        steps.update((location.path, state.steps[location.path]) for location in locations)
    for path, step in steps.items():
        if step.status in FINISHED and step.history is None:
            state.steps.enclose(path, step.fields_once_reset())
        else:
            set_aside(state, state.steps.edit(path))
    for path in steps if state.approvals or state.bindings else ():
        state.approvals.discard(path)
        state.bindings.discard(path)
    for name in lap if told else ():
        step = state.steps.edit(sequence.prefix + name)
        step.told = list(dict.fromkeys([*step.told, *told]))
    if lap:
        t.record("reset", target.path, steps=[*lap])


def return_to(t: Transition, location: StepLocation) -> None:
    """A loop has come back to a finished step.

    The last step that chose a way, and those after it, are why the run is here: their results stay readable.
    """
    state = t.state
    lap = lap_since(state, location.sequence, state.steps[location.path].order)
    steps = lap.values()
    chooser = max((index for index, step in enumerate(steps) if step.chose), default=len(lap))
    typed = [key for key in state.frames[location.sequence.path].feedback if state.feedback[key].kind == "typed"]
    # An agent on the way back may have used the text up.
    typed += [step.said for step in steps if step.said and int(step.said) > step.order]
    reset(t, location, lap, typed)
    state.frames.edit(location.sequence.path).carry = state.tick
    for path in (location.sequence.prefix + name for name in [*lap][chooser:]):
        if result := state.steps[path].previous:
            state.steps.edit(path).previous = Result(**{**vars(result), "carried": state.tick})
