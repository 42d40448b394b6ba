"""Move a state onto an edited workflow. A finished step with no place there is dropped; an active one refuses."""

from __future__ import annotations

from maestroctl.core.run import node_types, policies, sleeps
from maestroctl.core.run.locations import Sequence, branch_path, find_location, find_sequence, location_at
from maestroctl.core.run.lookup import Values
from maestroctl.core.run.renames import in_any_branch, key_for
from maestroctl.core.run.state import PENDING, ROOT, RUNNING, TABLES, Return
from maestroctl.core.run.table import Table
from maestroctl.core.run.transitions import code, moves, results, setups
from maestroctl.core.workflow import types
from maestroctl.core.workflow.model import Agent, Gate, Subworkflow, Work, split_branch
from maestroctl.errors import Refused
from maestroctl.syntax import template
from maestroctl.syntax.template import Unusable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from maestroctl.core.run.locations import StepLocation
    from maestroctl.core.run.state import Command, State
    from maestroctl.core.run.transitions import Transition
    from maestroctl.core.workflow.model import Flow


def move_onto(t: Transition, renames: dict[str, str]) -> None:
    """`t.flow` is the new flow. Raises Unusable if the run's inputs do not fit it."""
    state = t.state
    steps, frames = _Places(t.flow, state, renames).find()
    _refuse_strays(state, steps, frames)
    _rekey(state, steps, frames)
    for path, requirement in policies.broken(t.flow, state):
        if state.steps[path].status == RUNNING:
            message = f"the active step `{path}` now requires `{requirement}`, and this run has come without it"
            raise Refused("policy", message, "Undo the edit and reset to an earlier step first, or use reset --all.")
    for path in sorted(state.frames, key=lambda path: (path != ROOT, len(path))):  # outer inputs feed inner ones
        sequence = find_sequence(t.flow, path)
        if sequence and sequence.branch is None:
            fit_inputs(state, sequence)
            _fit_cleanups(state, sequence)
    for path in state.steps:
        if location_at(t.flow, path).node.keeps_history:
            state.steps.edit(path).history = state.steps[path].history or []
    for path in state.bindings:
        if not getattr(location_at(t.flow, path).node, "binds", None):
            state.bindings.discard(path)
    for path in state.attempts:
        _fit_attempt(t, location_at(t.flow, path))
        t.run_agenda()
    advance_joins(t)


def advance_joins(t: Transition) -> None:
    state = t.state
    for path in state.steps:
        location, step = location_at(t.flow, path), state.steps.get(path)
        if step and step.type == "parallel" and step.status == state.frames[location.sequence.path].status == RUNNING:
            if not step.stopping:
                moves.advance_branches(t, location, recount=True)  # it may have gained or lost a branch
            t.run_agenda()


def _refuse(message: str) -> Refused:
    hint = "Say where a step went with --map OLD=NEW, undo the edit, or start over with reset --all."
    return Refused("no_place", message, hint)


class _Places:
    """The new path of each step and frame that has one."""

    def __init__(self, flow: Flow, state: State, renames: dict[str, str]) -> None:
        self.flow = flow
        self.state = state
        self.renames = renames
        self.used: set[str] = set()

    def find(self) -> tuple[dict[str, str], dict[str, str]]:
        steps: dict[str, str] = {}
        frames = {ROOT: ROOT}
        for old in sorted({*self.state.steps, *self.state.frames} - {ROOT}, key=len):
            parent, _, part = old.rpartition("/")
            owner, branch = split_branch(old)
            if branch is not None:
                if owner in steps and (new := self.branch(old, steps[owner], branch)):
                    frames[old] = new
            elif (parent or ROOT) in frames and (new := self.step(old, frames[parent or ROOT], part)):
                steps[old] = new
                if old in self.state.frames:
                    frames[old] = new
        for old in self.renames.keys() - self.used:
            raise _refuse(f"--map names `{old}`, and the run has no such step")
        for places in (steps, frames):
            taken: dict[str, str] = {}
            for old, new in places.items():
                if taken.setdefault(new, old) != old:
                    raise _refuse(f"`{taken[new]}` and `{old}` would both become `{new}`")
        return steps, frames

    def rename(self, old: str) -> str | None:
        key = key_for(old, self.renames)
        if key is None:
            return None
        self.used.add(key)
        return self.renames[key]

    def step(self, old: str, frame: str, node_id: str) -> str | None:
        renamed = self.rename(old)
        new = _prefix(frame) + (renamed or node_id).rpartition("/")[2]
        location, step = find_location(self.flow, new), self.state.steps[old]
        if renamed and "/" in renamed and in_any_branch(renamed) != in_any_branch(new):
            raise _refuse(f"--map sends `{old}` to `{renamed}`, but a step cannot move to another sequence")
        fits = location and location.node.type == step.type
        if location and fits and (not step.branches or step.iterates == bool(getattr(location.node, "steps", None))):
            return new
        if renamed:
            raise _refuse(f"--map sends `{old}` to `{new}`, and the workflow has no such {step.type} node there")
        return None

    def branch(self, old: str, owner: str, name: str) -> str | None:
        renamed = self.rename(old)
        new = branch_path(owner, split_branch(renamed)[1] or renamed if renamed else name)
        if find_sequence(self.flow, new):
            return new
        if renamed:
            raise _refuse(f"--map sends `{old}` to `{new}`, and the workflow has no such branch")
        return None


def _prefix(frame: str) -> str:
    return "" if frame == ROOT else frame + "/"


def _refuse_strays(state: State, steps: dict[str, str], frames: dict[str, str]) -> None:
    strays = [
        path
        for path in (*state.cursors, *(wish.step for wish in state.returns))
        if path not in steps and path not in frames
    ]
    if strays and (state.attempts or state.questions):
        raise _refuse(f"the active step `{strays[0]}` has no place in the new workflow, or has changed its type")


def _rekey(state: State, steps: dict[str, str], frames: dict[str, str]) -> None:
    def new_id(frame: str, node_id: str | None) -> str | None:
        return steps.get(_prefix(frame) + (node_id or ""), "").rpartition("/")[2] or None

    for path in frames:
        frame = state.frames.edit(path)
        frame.cursor, frame.last = new_id(path, frame.cursor), new_id(path, frame.last)
    for path in steps:
        if state.steps[path].branches:
            kept = [frames.get(branch_path(path, name), "") for name in state.steps[path].branches]
            state.steps.edit(path).branches = [split_branch(new)[1] or "" for new in kept if new]
    places = {**frames, **steps}
    for path in state.questions:
        state.questions.edit(path).step = places[path]
    for path, attempt in state.attempts.having("relying"):
        state.attempts.edit(path).relying = [places[step] for step in attempt.relying if step in places]
    state.returns = [Return(**{**vars(wish), "step": places[wish.step]}) for wish in state.returns]
    state.failed_cleanups = {places.get(path, path): why for path, why in state.failed_cleanups.items()}
    if state.hold:
        state.hold = state.hold.copy()
        state.hold.step = places.get(state.hold.step, "")
    for name in ("attempts", "questions", "frames", "steps", "artifacts", "approvals", "bindings"):
        table = Table(TABLES[name], state.files)
        for path, row in getattr(state, name).items():
            if path in (frames if name == "frames" else places):
                table[places[path]] = row.copy()
        setattr(state, name, table)


def fit_inputs(state: State, sequence: Sequence) -> None:
    """Values that the run already has stay, unless they are given anew. New inputs take theirs now."""
    frame, owner = state.frames.edit(sequence.path), sequence.owner
    kept = {name: value for name, value in frame.inputs.items() if name in sequence.workflow.inputs}
    given = {**kept, **state.given}
    if owner and isinstance(owner.node, Subworkflow):
        given = {**template.render_value(owner.node.inputs, Values(state, owner.sequence, recall=True)), **kept}
    try:
        frame.inputs = types.resolve_inputs(sequence.workflow, given, Values(state, sequence))
    except Unusable:
        if owner is None or frame.status == RUNNING:  # one that has ended needs no inputs
            raise


def _fit_cleanups(state: State, sequence: Sequence) -> None:
    """A workflow that has yet to end runs the `finally` that it now has. No active step may enter or leave it."""
    frame = state.frames.edit(sequence.path)
    frame.has_cleanups = bool(sequence.workflow.cleanups)
    is_cleaning = bool(frame.ending and frame.ending.cleaning)
    if (
        frame.status in (RUNNING, PENDING)
        and frame.cursor
        and sequence.location(frame.cursor).is_cleanup != is_cleaning
    ):
        raise _refuse(f"the active step `{sequence.prefix}{frame.cursor}` cannot move into or out of `finally`")


def _dump(command: Command | None) -> object:
    return command and command.dump()


def _fit_attempt(t: Transition, location: StepLocation) -> None:
    """An attempt keeps its claim, so that a worker in flight can still report."""
    state, node = t.state, location.node
    if location.path not in state.attempts:
        return
    attempt = state.attempts.edit(location.path)
    if attempt.wants == "delay":
        assert isinstance(node, Work)
        attempt.sleep = sleeps.begin(t, location, sleeps.back_off(node.retry_delay, attempt.failures))
        return
    try:
        if node.HAS_OWN_MOVES:
            moves.carry_on(t, location, node_types.named(node.type).begin(t, location))
            return
        setup = moves.plan_setup(t, location)
        if attempt.setup:
            attempt.check = None if attempt.check is None else 0
            if not (setup and _dump(setup.get("command")) == _dump(attempt.command)):
                setups.go_on(t, location)
            return
        plan = moves.plan_attempt(t, location)
        code.fit_attempt(t, location, attempt)
        if isinstance(node, Gate):
            waiting = node.options.get(attempt.option or "")
            attempt.option = attempt.option if waiting and waiting.input else None
            attempt.sleep = plan["sleep"]
        elif attempt.check is None or not isinstance(node, Agent):
            old, new = attempt.command, plan.get("command")
            # What a `once` script has begun to do is known by its claim, so a new claim would run it again.
            if old and new and old.dump() != new.dump() and not new.once:
                moves.open_attempt(t, location, attempt, **plan)  # another command is another attempt
            else:
                vars(attempt).update(plan)
        else:  # any of its checks may have changed, so they start again
            results.check_from(t, location, node, attempt, 0)
    except Unusable as fault:
        raise _refuse(f"the active step `{location.path}` could not run in the new workflow: {fault}") from None
