"""Make a run, as it stood when a step began, into another run with its own name, files, worktrees and claims."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Callable, Iterator

from maestroctl.core.run import bindings, decisions
from maestroctl.core.run.locations import find_sequence, location_at
from maestroctl.core.run.lookup import Values
from maestroctl.core.run.state import DONE, MEMORY, ROOT, RUNNING, TABLES, WORKTREES, Worktree
from maestroctl.core.run.table import Table
from maestroctl.core.run.transitions import prepare, reopen, setups, worktrees
from maestroctl.core.workflow import restrictions, types
from maestroctl.core.workflow.model import Gate, Subworkflow, Work
from maestroctl.errors import Refused
from maestroctl.syntax import template
from maestroctl.syntax.template import Unusable

if TYPE_CHECKING:
    from maestroctl.core.run.events import Forked
    from maestroctl.core.run.facts import Files
    from maestroctl.core.run.locations import Sequence, StepLocation
    from maestroctl.core.run.state import State
    from maestroctl.core.run.transitions import Transition
    from maestroctl.core.workflow.model import Flow
    from maestroctl.record import Json


def carry_on(t: Transition, event: Forked) -> None:
    """Become the fork, and begin every open attempt again."""
    state = t.state
    refuse_restricted_choices(t.flow, state, event.origin.step)
    rename(t.flow, state, event)
    state.created_at, state.mode, state.status, state.hold = t.at, event.mode, RUNNING, None
    for key in state.signals:  # they were sent to the source
        state.signals.discard(key)
    for file in sorted({row.file for _, row in state.decisions.items() if row.file.startswith(f"{state.folder}/")}):
        t.files.write(file, decisions.text_of(state, file))
    for path in state.questions:
        state.questions.edit(path).claim = state.next_claim()
    waiting = {path: attempt.claim for path, attempt in state.attempts.items()}
    step = state.steps.get(event.origin.step)
    if not step or step.status != RUNNING:  # it ended in the very event that began it
        reopen.reset_to(t, location_at(t.flow, event.origin.step))
        t.run_agenda()
    for path, claim in waiting.items():
        if path in state.attempts and state.attempts[path].claim == claim:
            _begin_again(t, location_at(t.flow, path))
            t.run_agenda()


def _begin_again(t: Transition, location: StepLocation) -> None:
    """An agent that was served is no longer held to the bound results before it. Here it has yet to be served."""
    step, attempt = t.state.steps.edit(location.path), t.state.attempts.edit(location.path)
    step.votes, step.started_at = [], t.at
    if attempt.check is None:
        began_with_it = (each for each in location.outward() if t.state.steps[each.path].call == step.call)
        reliers = [each.path for each in began_with_it if bindings.relies(t.flow, each)]
        step.baseline, attempt.relying = {}, list(dict.fromkeys([*attempt.relying, *reliers]))
    setups.go_on(t, location)


def refuse_restricted_choices(flow: Flow, state: State, start: str) -> None:
    """A vote names the run that it is for, so a choice that not everybody may make cannot pass to another."""
    for path, step in sorted(state.steps.items(), key=lambda row: row[1].order):
        if path == start:
            return
        gate = location_at(flow, path).node if step.status == DONE else None
        option = gate.options.get(step.outputs["choice"]) if isinstance(gate, Gate) else None
        if option and option.is_restricted:
            needs = restrictions.needs(option, flow.config)
            message = f"`{option.id}` at `{path}` needs {needs}, and was chosen for `{state.slug}` alone"
            hint = "Fork at that gate or before it, so that it is asked again. Or use reset, which stays in the run."
            raise Refused("approval_needed", message, hint)


# Names


def own_branches(state: State, source: State, slug: str) -> dict[str, str]:
    """The fork's name for each git branch that the source has used, also later than `state`."""
    rows = (row for each in (state, source) for _, row in each.worktrees.items())
    found = {row.branch: worktrees.branch_in_a_fork(row.branch, source.slug, slug) for row in rows}
    inherited = source.origin.branches if source.origin else {}
    return {**{named: found.get(own, f"{named}-{slug}") for named, own in inherited.items()}, **found}


def own_paths(flow: Flow, state: State, event: Forked, files: Files) -> dict[str, str]:
    """The fork's path for the run's folder, for each worktree, and for each declared file that is named by the slug."""
    fork = state.copy()
    rename(flow, fork, event)
    moved = {state.folder: event.folder}
    for old, new in _worktree_names(state, fork).items():
        moved[f"{WORKTREES}/{state.slug}/{old}"] = f"{WORKTREES}/{fork.slug}/{new}"
    draft = event.copy()
    draft.paths = dict(moved)
    fork, move = state.copy(), mover(draft)
    rename(flow, fork, draft)
    for path in state.steps:
        location = location_at(flow, path)
        for text in _declared_files(location):
            try:
                before, after = (prepare.paths([text], Values.at(each, location), files, "") for each in (state, fork))
            except Unusable:  # a value is missing, so the step made no such file
                continue
            moved.update({old.rstrip("/"): new.rstrip("/") for old, new in zip(before, after) if move(old) != new})
    return moved


def _declared_files(location: StepLocation) -> Iterator[str]:
    node = location.node
    if isinstance(node, Work):
        yield from (artifact.path for artifact in node.artifact)
    elif isinstance(node, Gate):
        yield from (path for option in node.options.values() for path in option.approves)
    elif artifact := getattr(node, "artifact", None):
        yield artifact


def mover(event: Forked) -> Callable[[Json], Json]:
    """A function that puts the fork's paths and branches for the source's, in all the texts of a value.

    A branch such as `release` is also a plain word, so only one with a slash is looked for.
    """
    branches = {old: new for old, new in event.origin.branches.items() if "/" in old}
    names = {**branches, **event.paths}
    either = rf"(?<![\w-])(?:{_any_of(event.paths)})|(?<![\w/-])(?:{_any_of(branches)})(?!/)"
    pattern = re.compile(rf"(?:{either})(?![\w-]|\.[\w-])")

    def move(value: Json) -> Json:
        if isinstance(value, dict):
            return {move(key): move(each) for key, each in value.items()}
        if isinstance(value, list):
            return [move(each) for each in value]
        return pattern.sub(lambda found: names[found[0]], value) if isinstance(value, str) else value

    return move


def _any_of(names: dict[str, str]) -> str:
    return "|".join(map(re.escape, sorted(names, key=len, reverse=True))) or "(?!)"


def rename(flow: Flow, state: State, event: Forked) -> None:
    """Give the state the fork's name, and have all that it holds lead to the fork's own files and branches."""
    source, move = state.copy(), mover(event)
    state.slug, state.id, state.folder, state.epoch = event.slug, event.id, event.folder, event.epoch
    state.origin = event.origin
    state.workflow, state.given = move(state.workflow), move(state.given)
    for name, record in TABLES.items():
        table = Table(record, state.files)
        for key, row in getattr(source, name).items():
            table[key] = row.copy() if (name, key) == ("frozen", MEMORY) else record.load(move(row.dump()))
        setattr(state, name, table)
    _rename_worktrees(source, state)
    for path in sorted(state.frames, key=lambda path: (path != ROOT, len(path))):  # outer inputs feed inner ones
        if (sequence := find_sequence(flow, path)) and sequence.branch is None:
            _rename_inputs(source, state, sequence)


def _worktree_names(source: State, fork: State) -> dict[str, str]:
    assert fork.origin
    rows = ((name, row) for name, row in source.worktrees.items() if row.commit and not row.retired)
    return {name: worktrees.name_of(fork, row.repo, fork.origin.branches[row.branch]) for name, row in rows}


def _rename_worktrees(source: State, state: State) -> None:
    assert state.origin
    names = _worktree_names(source, state)
    rows, state.worktrees = state.worktrees, Table(Worktree, state.files)
    for old, new in names.items():
        row = state.worktrees[new] = rows[old]
        row.branch, row.within = state.origin.branches[source.worktrees[old].branch], names.get(row.within or "")
        row.found_at = row.found_at and ""  # the fork makes its branch, whoever made the source's
    for path, step in state.steps.having("worktree"):
        state.steps.edit(path).worktree = names.get(step.worktree or "")
    for path, frame in state.frames.having("worktree"):
        state.frames.edit(path).worktree = names.get(frame.worktree or "")
    for path, attempt in state.attempts.having("setup"):
        state.attempts.edit(path).setup = names.get(attempt.setup or "")


def _rename_inputs(source: State, state: State, sequence: Sequence) -> None:
    """An input that was made from the slug, such as by its default, is made again from the fork's."""
    try:
        before, after = _inputs(source, sequence), _inputs(state, sequence)
    except Unusable:  # a workflow that has ended may no longer have the values that it was given
        return
    had, frame = source.frames[sequence.path].inputs, state.frames.edit(sequence.path)
    remade = {name: value for name, value in after.items() if name in had and had[name] == before.get(name)}
    frame.inputs = {**frame.inputs, **remade}


def _inputs(state: State, sequence: Sequence) -> dict[str, Json]:
    given, owner = state.given, sequence.owner
    if owner and isinstance(owner.node, Subworkflow):
        given = template.render_value(owner.node.inputs, Values(state, owner.sequence, recall=True))
    return types.resolve_inputs(sequence.workflow, given, Values(state, sequence))
