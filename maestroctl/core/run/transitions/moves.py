"""The moves of a run: enter a step, attempt it, succeed or fail, follow an edge, close a sequence, join branches.

A move that leads to another step or sequence goes on the agenda (`t.later`), so the call stack never grows with
the length of the way.
"""

from __future__ import annotations

from maestroctl import Deferred
from maestroctl.core.run import feedback
from maestroctl.core.run.locations import is_within, location_at
from maestroctl.core.run.lookup import Values
from maestroctl.core.run.serving import prompt
from maestroctl.core.run.state import (
    CANCELLED,
    DONE,
    FAILED,
    PENDING,
    RUNNING,
    SKIPPED,
    Attempt,
    Ending,
    Feedback,
    Frame,
    Step,
)
from maestroctl.core.run.transitions import prepare, rewind
from maestroctl.core.workflow import types
from maestroctl.core.workflow.model import (
    ABORT,
    ASK,
    END,
    HUMAN,
    Agent,
    Parallel,
    Routed,
    Script,
    Subworkflow,
    Work,
)
from maestroctl.syntax import template
from maestroctl.syntax.template import Unusable
from maestroctl.syntax.values import show

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from maestroctl.core.run import cleanups, node_types, policies, skipping, sleeps
    from maestroctl.core.run.locations import Sequence, StepLocation
    from maestroctl.core.run.transitions import Transition, branches, code, worktrees
    from maestroctl.record import Json
    from maestroctl.syntax import condition
else:
    branches = Deferred("core.run.transitions.branches")
    cleanups = Deferred("core.run.cleanups")
    code = Deferred("core.run.transitions.code")
    condition = Deferred("syntax.condition")
    node_types = Deferred("core.run.node_types")
    policies = Deferred("core.run.policies")
    skipping = Deferred("core.run.skipping")
    sleeps = Deferred("core.run.sleeps")
    worktrees = Deferred("core.run.transitions.worktrees")

MAX_IDLE_LAPS = 1000  # a loop that nobody takes part in is stopped here, however high its caps are


# Entering


def start_workflow(t: Transition, sequence: Sequence, given: dict[str, Json], told: list[str]) -> None:
    """Resolve a workflow's inputs, and run it from its start. Raises Unusable if the inputs do not fit."""
    inputs = types.resolve_inputs(sequence.workflow, given, Values(t.state, sequence))
    has_cleanups = bool(sequence.workflow.cleanups)
    t.state.frames[sequence.path] = Frame(status=RUNNING, inputs=inputs, feedback=told, has_cleanups=has_cleanups)
    resume(t, sequence)


def resume(t: Transition, sequence: Sequence) -> None:
    """Run a sequence from its start, or from where a reset has put its cursor, which may be inside a container."""
    frame = t.state.frames.edit(sequence.path)
    frame.status = RUNNING
    location = sequence.location(frame.cursor or sequence.start)
    step = t.state.steps.get(location.path)
    if step is None or step.status != RUNNING:
        head_for(t, location)
    elif isinstance(location.node, Parallel):
        t.later(sequence, lambda: advance_branches(t, location, recount=True))
    else:
        t.later(sequence, lambda: resume(t, location.enter()))


def head_for(t: Transition, location: StepLocation) -> None:
    t.later(location.sequence, lambda: _arrive(t, location))


def _arrive(t: Transition, location: StepLocation) -> None:
    """Enter the step, or the first one along `on_exhausted` whose cap allows it."""
    passed = set()
    while True:
        frame = t.state.frames.edit(location.sequence.path)
        step = t.state.steps.get(location.path)
        cap, target = location.setting("max_visits")[0], location.node.on_exhausted
        frame.cursor = location.node.id
        t.laps += location.path in t.entered
        if step and location.path in t.entered and t.laps > MAX_IDLE_LAPS:
            return t.ask(
                "exhausted", location.path, f"the run has looped {MAX_IDLE_LAPS:,} times with no work to serve"
            )
        if step is None or _spent(step, frame) < cap:
            return _enter(t, location, frame)
        reason = f"`{location.path}` has used all its visits (`max_visits` is {cap})"
        t.record("cap", location.path, reason=reason)
        if target == ASK or location.path in passed:
            return t.ask("exhausted", location.path, reason)
        if target in (END, ABORT):
            return go(t, location, target, "on_exhausted", reason=reason)
        t.record("go", location.path, to=target, by="on_exhausted")
        passed.add(location.path)
        location = location.sequence.location(target)


def _spent(step: Step, frame: Frame) -> int:
    return step.spent if step.era == frame.era else 0


def renew_caps(t: Transition, sequence: Sequence, but: StepLocation | None = None) -> None:
    """A person has looked at this sequence, so its loops may run in full again."""
    frame = t.state.frames.edit(sequence.path)
    if but:
        step = t.state.steps.edit(but.path)
        step.spent, step.era = _spent(step, frame), frame.era + 1
    frame.era += 1


def allow_visits(t: Transition, location: StepLocation, visits: int) -> None:
    """See to it that the step's cap has room for so many more entries."""
    step = t.state.steps.edit(location.path)
    step.spent = min(step.spent, location.setting("max_visits")[0] - visits)


def renew_cap(t: Transition, location: StepLocation) -> None:
    """Give the step as many visits again, if it has used all of them."""
    cap = location.setting("max_visits")[0]
    if _spent(t.state.steps[location.path], t.state.frames[location.sequence.path]) >= cap:
        allow_visits(t, location, cap)


def _enter(t: Transition, location: StepLocation, frame: Frame) -> None:
    state = t.state
    if location.path not in state.steps:
        state.steps[location.path] = Step(type=location.node.type, status=PENDING)
    elif state.steps[location.path].status != PENDING:
        rewind.return_to(t, location)
    if location.path in state.failed_cleanups:
        state.failed_cleanups = {path: why for path, why in state.failed_cleanups.items() if path != location.path}
    if t.flow.has_policies and (requirement := policies.unmet(state, location, is_format_1=t.is_format_1)):
        reason = f"`{location.path}` requires `{requirement}`, and this run has come without it"
        if t.flow.has_cleanups and (cleanup := cleanups.running_around(state, location)):
            give_up(t, cleanup, reason)
        else:
            t.ask("policy", location.path, reason)
        return
    if t.overrun:
        reason = f"{t.overrun.message}. {t.overrun.hint} Then `rebase` the run, and continue"
        t.record("cap", location.path, reason=reason)
        t.ask("exhausted", location.path, reason)
        return
    rewind.clear(state, rewind.inner_sequences(state, location))
    state.artifacts.discard(location.path)
    step = state.steps.edit(location.path)
    step.visits, step.spent, step.era = step.visits + 1, _spent(step, frame) + 1, frame.era
    step.order, step.call, step.started_at = state.next_tick(), t.call, t.at
    step.baseline, step.branches, step.resting, step.returning, step.worktree = {}, [], [], [], None
    if location.node.keeps_history:
        step.history = step.history or []
    t.entered.add(location.path)
    t.record("enter", location.path)
    begin(t, location)


def begin(t: Transition, location: StepLocation, after: Attempt | None = None) -> None:
    """Begin an attempt of the step's visit. `after` is the one before it, whose counts carry on."""
    node, step = location.node, t.state.steps.edit(location.path)
    step.status, step.outputs, step.reason, step.ended_at = RUNNING, {}, "", ""
    try:
        if isinstance(node, Subworkflow):
            _begin_subworkflow(t, location, node)
        elif isinstance(node, Parallel):
            _begin_parallel(t, location, node)
        elif node.HAS_OWN_MOVES:
            carry_on(t, location, node_types.named(node.type).begin(t, location))
        else:
            open_attempt(t, location, after, **(plan_setup(t, location) or plan_attempt(t, location)))
        if location.path in t.state.attempts and t.state.mode != HUMAN and getattr(node, "auto", None):
            t.state.attempts.edit(location.path).unasked = True
    except Unusable as fault:
        fail(t, location, str(fault))


def carry_on(t: Transition, location: StepLocation, outcome: node_types.Waits | node_types.Succeeds) -> None:
    """Make the move that the module of the step's type has asked for."""
    if isinstance(outcome, node_types.Waits):
        open_attempt(t, location, None, wants=location.node.type, **outcome.fields)
    else:
        succeed(t, location, outcome.outputs)


def plan_setup(t: Transition, location: StepLocation) -> dict[str, Any] | None:
    """Make the worktrees that a step works in. The fields of a setup's attempt, if that must come first."""
    is_isolated = isinstance(location.node, Work) and any(
        getattr(each.node, "isolate", None) for each in location.outward()
    )
    return worktrees.plan_setup(t, location) if is_isolated else None


def plan_attempt(t: Transition, location: StepLocation) -> dict[str, Any]:
    """The fields of an agent's, a script's or a gate's attempt. Notes how its artifacts stood at first sight."""
    state, node = t.state, location.node
    if not isinstance(node, Work):
        timeout = getattr(node, "timeout", None)
        return {"wants": "gate", "sleep": timeout and sleeps.begin(t, location, timeout)}
    step = state.steps.edit(location.path)
    paths = prepare.artifacts(t, location, node.artifact)
    step.baseline = {path: step.baseline.get(path) or t.files.look(path) for path in paths}
    if isinstance(node, Agent):
        if not t.is_format_1:
            prompt.check_size(state, location, node)
        settings = prepare.settings(state, location, node)
        pack = node.knowledge and prepare.pack(t, location, node.knowledge, settings.get("agent", ""))
        return {"wants": node.execution, "artifacts": paths, "settings": settings, "pack": pack}
    assert isinstance(node, Script)
    return {"wants": "script", "command": prepare.command(state, location, node)}


def open_attempt(t: Transition, location: StepLocation, after: Attempt | None, **fields: Any) -> None:
    counts: dict[str, Any] = {"failures": after.failures, "rejections": after.rejections} if after else {}
    order = t.state.steps[location.path].order
    attempt = Attempt(claim=t.state.next_claim(), order=order, call=t.call, **counts, **fields)
    if t.flow.watches_code:
        code.open_attempt(t, location, attempt, after)
    t.state.attempts[location.path] = attempt
    if "setup" in fields:
        t.record("setup", location.path)


def _begin_subworkflow(t: Transition, location: StepLocation, node: Subworkflow) -> None:
    rewind.clear(t.state, rewind.inner_sequences(t.state, location))
    given = template.render_value(node.inputs, Values(t.state, location.sequence, recall=True))
    start_workflow(t, location.enter(), given, t.state.frames[location.sequence.path].feedback)


def _begin_parallel(t: Transition, location: StepLocation, node: Parallel) -> None:
    if node.steps and not t.state.steps[location.path].branches:
        branches.lay_out(t.state, location, node)
        t.count_moves(len(t.state.steps[location.path].branches))
    else:
        branches.afresh(t.state, location, branches.unfinished(t.state, location))
    advance_branches(t, location, recount=True)


# Leaving


def finish(t: Transition, location: StepLocation, status: str, outputs: dict[str, Json], reason: str = "") -> None:
    step = t.state.steps.edit(location.path)
    step.status, step.outputs, step.reason, step.ended_at = status, outputs, reason, t.at
    if t.flow.watches_code:
        code.finish(t, location, status)
    t.state.attempts.discard(location.path)
    t.state.frames.edit(location.sequence.path).last = location.node.id
    if status != DONE:
        t.state.artifacts.discard(location.path)


def succeed(t: Transition, location: StepLocation, outputs: dict[str, Json]) -> None:
    node, state = location.node, t.state
    assert isinstance(node, Routed)
    finish(t, location, DONE, outputs)
    try:
        target, details = _route(Values.at(state, location), node)
    except Unusable as fault:
        kept = {"exit_code": 0} if isinstance(node, Script) else outputs if isinstance(node, Parallel) else {}
        return fail(t, location, str(fault), kept)
    feedback.end_if_work_is_new(t, location)
    waiting = state.frames[location.sequence.path].feedback
    if isinstance(node, Work):
        left = [] if isinstance(node, Agent) else feedback.without_failures_of(state, location.path, waiting)
        feedback.put(state, location.sequence, left)
    return leave(t, location, target, "routes" if node.routes else "next", **details)


def _route(values: Values, node: Routed) -> tuple[str, dict[str, Any]]:
    read: dict[str, str] = {}

    def lookup(keys: list[str]) -> Json:
        value = values(keys)
        read[".".join(keys)] = show(value)
        return value

    for number, route in enumerate(node.routes, 1):
        if route.when is None or condition.parse(route.when).holds(lookup):
            return route.to, {"route": number, "values": read}
    return node.default_target, {}


def fail(
    t: Transition,
    location: StepLocation,
    reason: str,
    outputs: Json = None,
    *,
    log: str | None = None,
    aborted: bool = False,
) -> None:
    """The step has no attempts left. `aborted` says that a person has already chosen this, further in."""
    node = location.node
    assert isinstance(node, Routed)
    if node.skips and skipping.is_allowed(location):
        t.state.steps.edit(location.path).reason = reason
        feedback.end(t, location.sequence, lambda item: is_within(item.step, location.path))
        return skip(t, location)
    mark_failed(t, location, reason, outputs, log=log)
    if aborted and node.on_fail in (None, ABORT):
        leave(t, location, ABORT, "on_fail", reason=reason, aborted=True)
    elif node.on_fail in (None, ASK) or (node.skips and not location.is_cleanup):
        ask_about_failure(t, location, "fail", reason)
    else:
        leave(t, location, node.on_fail or ASK, "on_fail", reason=f"`{location.path}` failed: {reason}")
    return None


def mark_failed(
    t: Transition, location: StepLocation, reason: str, outputs: Json = None, *, log: str | None = None
) -> None:
    finish(t, location, FAILED, outputs or {}, reason)
    feedback.leave(t.state, location.sequence, Feedback(kind="failure", step=location.path, text=reason, log=log))


def ask_about_failure(t: Transition, location: StepLocation, kind: str, reason: str) -> None:
    t.record("finish", location.path, status=FAILED, reason=reason)
    t.ask(kind, location.path, reason)


def skip(t: Transition, location: StepLocation) -> None:
    assert isinstance(location.node, Routed)
    finish(t, location, SKIPPED, {}, t.state.steps[location.path].reason)
    leave(t, location, location.node.default_target, "skip")


def leave(t: Transition, location: StepLocation, target: str, by: str, **details: Any) -> None:
    """The visit is over for good, so what was kept for it can go."""
    step = t.state.steps.edit(location.path)
    step.previous, step.baseline, step.told = None, {}, []
    step.chose = by != "next" and (by != "skip" or bool(getattr(location.node, "routes", None)))
    if step.status == FAILED:
        _note_failed_cleanup(t, location, step.reason)
    t.record("finish", location.path, status=step.status, reason=step.reason or None)
    go(t, location, target, by, **details)


def go(
    t: Transition, location: StepLocation, target: str, by: str, reason: str = "", aborted: bool = False, **details: Any
) -> None:
    sequence = location.sequence
    t.record("go", location.path, to=target, by=by, **details)
    if target == END:
        t.later(sequence, lambda: _end(t, sequence))
    elif target == ABORT:
        t.later(sequence, lambda: _close(t, sequence, FAILED, {}, reason or f"`{location.path}` led to abort", aborted))
    else:
        head_for(t, sequence.location(target))


# Closing a sequence


def _end(t: Transition, sequence: Sequence) -> None:
    state, frame = t.state, t.state.frames[sequence.path]
    path = sequence.prefix + (frame.last or "")
    last = state.steps.get(path)
    skipped = last and (last.status == SKIPPED or (path in state.frames and state.frames[path].status == SKIPPED))
    if sequence.branch is not None:
        return _close(t, sequence, SKIPPED if skipped else DONE, last.outputs if last and not skipped else {})
    status = SKIPPED if skipped and sequence.owner else DONE
    if ending := frame.ending:
        status = _status_after_cleanups(t, sequence, ending)
        if status in (FAILED, CANCELLED):
            return _close(t, sequence, status, {}, ending.reason, ending.aborted)
    outputs = template.render_value(sequence.workflow.outputs, Values(state, sequence))
    try:
        types.check_size(outputs, "the workflow's outputs")
    except Unusable as fault:
        return _close(t, sequence, FAILED, {}, str(fault))
    return _close(t, sequence, status, outputs)


def _close(
    t: Transition, sequence: Sequence, status: str, outputs: Json, reason: str = "", aborted: bool = False
) -> None:
    frame, owner = t.state.frames.edit(sequence.path), sequence.owner
    if not frame.has_cleanups:
        frame.ending = None
    elif owner is None and status == DONE and not frame.ending:
        frame.status = DONE  # `winding_up` begins the clean-ups, if no hold is raised
        return
    elif not (frame.ending and frame.ending.cleaning):
        frame.ending = Ending(status=status, reason=reason, aborted=aborted)
        clean_up(t, [sequence])
        return
    if status in (FAILED, CANCELLED) and t.state.failed_cleanups:
        reason = cleanups.with_failures(t.state, sequence, reason)
    frame.status, frame.outputs, frame.reason, frame.aborted = status, outputs, reason, aborted
    t.record("close", sequence.path, status=status)
    if owner:
        _closed_in(t, owner, sequence, frame)


def _closed_in(t: Transition, owner: StepLocation, sequence: Sequence, frame: Frame) -> None:
    step, has_failed = t.state.steps.edit(owner.path), frame.status in (FAILED, CANCELLED)
    if isinstance(owner.node, Parallel):
        step.running -= 1
    if step.stopping:
        if not step.running:
            t.later(owner.sequence, lambda: _after_inner_cleanups(t, owner))
    elif isinstance(owner.node, Parallel):
        _branch_closed(t, owner, owner.node, sequence, frame)
    else:
        feedback.hand_back(t.state, owner, [sequence], succeeded=not has_failed)
        if has_failed:
            fail(t, owner, frame.reason, aborted=frame.aborted)
        else:
            succeed(t, owner, frame.outputs)


def end_early(t: Transition, sequence: Sequence, ending: Ending, why: str = "", failed_at: str = "") -> None:
    """End a workflow where it stands, unless it is ending already. `why` is what its active steps are told."""
    frame = t.state.frames.edit(sequence.path)
    if frame.status == RUNNING and frame.ending:
        return
    frame.status = RUNNING
    rewind.mark_ending(t.state, sequence, ending)
    clean_up(t, rewind.interrupt(t, sequence, why, failed_at))
    _close_if_stopped(t, sequence)


def _close_if_stopped(t: Transition, sequence: Sequence) -> None:
    """A sequence with no `ending` has been stopped for a reset, and waits for that."""
    if rewind.has_stopped(t, sequence) and (ending := t.state.frames[sequence.path].ending):
        _close(t, sequence, ending.status, {}, ending.reason, ending.aborted)


def abort_run(t: Transition, root: Sequence, reason: str, at: str = "") -> None:
    """A person has chosen `abort` at the recovery gate of a step. If that is in a clean-up, the others still run."""
    t.state.returns = []
    end_early(t, root, Ending(status=FAILED, reason=reason, aborted=True), "the run was aborted", at)
    if t.flow.has_cleanups and at and (cleanup := cleanups.running_around(t.state, location_at(t.flow, at))):
        give_up(t, cleanup, "a person gave it up")


def abort_branch(t: Transition, branch: Sequence, reason: str, at: str) -> None:
    t.state.returns = [wish for wish in t.state.returns if not is_within(wish.step, branch.path)]
    end_early(t, branch, Ending(status=FAILED, reason=reason, aborted=True), "its branch was given up", at)


def cancel_run(t: Transition, root: Sequence, why: str) -> None:
    t.state.returns = []
    reason = "a person cancelled the run" + (f": {why}" if why.strip() else "")
    end_early(t, root, Ending(status=CANCELLED, reason=reason), "the run was cancelled")


# Cleaning up


def clean_up(t: Transition, sequences: list[Sequence]) -> None:
    """Begin the `finally` of these workflows. The frame of each has its `ending`."""
    state = t.state
    for sequence in sequences:
        frame = state.frames.edit(sequence.path)
        assert frame.ending
        frame.ending = Ending(**{**vars(frame.ending), "cleaning": True})
        t.record("clean", sequence.path, status=frame.ending.status, reason=frame.ending.reason or None)
        steps = [sequence.location(name) for name in sequence.workflow.cleanups]
        for location in steps:
            if location.path in state.steps:  # a rebase has made a clean-up of a step that had run
                rewind.set_aside(state, state.steps.edit(location.path))
        head_for(t, steps[0])


def give_up(t: Transition, location: StepLocation, reason: str) -> None:
    """Fail the clean-up that is under way, with no further attempt, and go on to the next."""
    state, node, step = t.state, location.node, t.state.steps.edit(location.path)
    if step.status == RUNNING and isinstance(node, Parallel):
        return _join(t, location, reason, reason)
    if step.status == RUNNING and isinstance(node, Subworkflow):
        return end_early(t, location.enter(), Ending(status=FAILED, reason=reason), reason)
    state.attempts.discard(location.path)
    state.questions.discard(location.path)
    if step.status == PENDING:
        step.order = state.next_tick()
    step.status, step.reason, step.ended_at, step.baseline = CANCELLED, reason, t.at, {}
    t.record("cancel", location.path, reason=reason)
    if not getattr(node, "skips", False):
        _note_failed_cleanup(t, location, reason)
    names = [*location.sequence.workflow.cleanups, END]
    return go(t, location, names[names.index(location.id) + 1], "on_fail")


def _note_failed_cleanup(t: Transition, location: StepLocation, reason: str) -> None:
    if location.is_cleanup:
        t.state.failed_cleanups = {**t.state.failed_cleanups, location.path: reason}


def _status_after_cleanups(t: Transition, sequence: Sequence, ending: Ending) -> str:
    """A failed clean-up fails a workflow that had succeeded. The frame is left at the step that is the cause."""
    state = t.state
    lap = [*map(sequence.location, rewind.lap_since(state, sequence, 0))]
    work = [location for location in lap if not location.is_cleanup]
    failed = [location for location in lap if location.path in state.failed_cleanups]
    is_spoiled = bool(failed) and ending.status in (DONE, SKIPPED)
    for cause in failed[:1] if is_spoiled else work[-1:]:
        frame = state.frames.edit(sequence.path)
        frame.cursor = frame.last = cause.id
    return FAILED if is_spoiled else ending.status


def _after_inner_cleanups(t: Transition, location: StepLocation) -> None:
    """All inside a step that was being stopped has ended."""
    step, node = t.state.steps[location.path], location.node
    if step.stopping == "join" and isinstance(node, Parallel):
        frames = (t.state.frames[branch.path] for branch in rewind.inner_sequences(t.state, location))
        _join(t, location, step.reason or None, "", branches.fails_fast(node) and any(each.aborted for each in frames))
    else:
        _close_if_stopped(t, location.sequence)


# Joining branches


def _branch_closed(t: Transition, location: StepLocation, node: Parallel, branch: Sequence, frame: Frame) -> None:
    if frame.status == DONE and node.join == "any":
        return _join(t, location, None, f"branch `{branch.branch}` succeeded first")
    if frame.status == DONE and node.enough:
        step = t.state.steps.edit(location.path)
        step.successes += 1
        if step.successes >= node.enough:
            return _join(t, location, None, "enough branches have succeeded")
    if frame.status == FAILED and branches.fails_fast(node):
        failure = f"branch `{branch.branch}` failed: {frame.reason}"
        return _join(t, location, failure, f"branch `{branch.branch}` failed", frame.aborted)
    if frame.status == FAILED and node.on_branch_fail == "ask":
        t.ask("branch_fail", branch.path, frame.reason)
    elif frame.status != DONE:
        branches.give_up_on(t.state, location, [branch.branch or ""])
    branches.note_end(t.state, location, branch.branch or "")
    return advance_branches(t, location)


def advance_branches(t: Transition, location: StepLocation, *, recount: bool = False) -> None:
    """Start what may start. With nothing left open, decide the join. `recount` if frames were changed directly."""
    state, node = t.state, location.node
    assert isinstance(node, Parallel)
    if recount:
        branches.recount(state, location, node)
    if branches.is_hopeless(state, location, node):
        _join(t, location, branches.failure(state, location, node), "too few branches can succeed")
        return
    for branch in reversed(branches.take_ready(state, location, node)):
        resume(t, branch)
    if not branches.is_open(state, location):
        frames = [state.frames[branch.path] for branch in rewind.inner_sequences(state, location)]
        aborted = {frame.aborted for frame in frames if frame.status == FAILED} == {True}
        _join(t, location, branches.failure(state, location, node), "", aborted and node.on_branch_fail == "fail_all")


def _join(
    t: Transition, location: StepLocation, failure: str | None, why_cancelled: str, aborted: bool = False
) -> None:
    state = t.state
    inner = rewind.inner_sequences(state, location)
    clean_up(t, rewind.cancel(t, inner, why_cancelled))
    step = state.steps.edit(location.path)
    step.queue, step.running, step.stopping = [], rewind.count_running(state, location), None
    if step.running:
        step.stopping, step.reason = "join", failure or ""
        return
    for branch in inner:
        if state.frames[branch.path].status == CANCELLED and failure is None:
            feedback.end(t, branch, lambda item: item.kind == "failure" and item.step.startswith(location.path + "["))
    feedback.hand_back(state, location, inner, succeeded=failure is None)
    results = branches.results(state, location, is_format_1=t.is_format_1)
    if failure is None:
        succeed(t, location, results)
    else:
        fail(t, location, failure, results, aborted=aborted)
