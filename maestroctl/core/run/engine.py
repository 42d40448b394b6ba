"""`apply`: one event in, the next state out. What only a person's events need is imported when one comes."""

from __future__ import annotations

from maestroctl import Deferred
from maestroctl.core.run import claims, holds, ledger
from maestroctl.core.run.events import (
    Answer,
    Cancelled,
    Chose,
    Completed,
    CutOff,
    Failed,
    Forked,
    Kept,
    Noted,
    Pinning,
    Ran,
    Rebased,
    Rebuilt,
    Reconciled,
    Reset,
    Restarted,
    Resumed,
    Signalled,
    Started,
    Upgraded,
    Woke,
)
from maestroctl.core.run.facts import Files
from maestroctl.core.run.locations import Sequence, find_location, find_sequence, location_at
from maestroctl.core.run.state import (
    CANCELLED,
    DONE,
    FAILED,
    MEMORY,
    PAUSED,
    ROOT,
    RUNNING,
    UNASKED,
    WANTS,
    Frozen,
    Note,
    Question,
    State,
)
from maestroctl.core.run.transitions import TooManyMoves, Transition, moves, results
from maestroctl.core.workflow.model import HUMAN
from maestroctl.errors import Refused, Setup
from maestroctl.syntax.template import Unusable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from maestroctl.core.run import budget, cleanups, node_types, sleeps, writes
    from maestroctl.core.run.events import Event
    from maestroctl.core.run.state import Attempt
    from maestroctl.core.run.transitions import (
        autopilot,
        choices,
        code,
        fork,
        rebase,
        reopen,
        setups,
        waking,
        winding_up,
        worktrees,
    )
    from maestroctl.core.workflow.model import Flow
else:
    autopilot = Deferred("core.run.transitions.autopilot")
    budget = Deferred("core.run.budget")
    choices = Deferred("core.run.transitions.choices")
    cleanups = Deferred("core.run.cleanups")
    code = Deferred("core.run.transitions.code")
    fork = Deferred("core.run.transitions.fork")
    node_types = Deferred("core.run.node_types")
    rebase = Deferred("core.run.transitions.rebase")
    reopen = Deferred("core.run.transitions.reopen")
    setups = Deferred("core.run.transitions.setups")
    sleeps = Deferred("core.run.sleeps")
    waking = Deferred("core.run.transitions.waking")
    winding_up = Deferred("core.run.transitions.winding_up")
    worktrees = Deferred("core.run.transitions.worktrees")
    writes = Deferred("core.run.writes")


def apply(flow: Flow, state: State | None, event: Event, files: Files | None = None) -> tuple[State, Event]:
    """The new state, and the event as its history now holds it, with the trace. Neither argument is changed.

    `state` is None for the first event. Without `files`, what the event recorded about them is used.
    Raises Refused, or Setup for inputs that do not fit, if the event is not allowed.
    """
    if isinstance(event, Reconciled):
        assert state
        return reconcile(state, event)
    files = files or Files(event.files, event.texts, event.answers, event.code)
    if isinstance(event, Started):
        state = State(slug=event.slug, id=event.id, folder=event.folder, epoch=event.epoch, mode=event.mode)
        state.created_at, state.seq, state.tick = event.at, 0, 0
    assert state
    try:
        return _move(flow, state, event, files)
    except TooManyMoves as overrun:
        if not isinstance(event, Answer) or isinstance(event, Chose):  # a choice can be made again; a result cannot
            raise
        files.forget_writes()
        return _move(flow, state, event, files, overrun)


def _move(
    flow: Flow, state: State, event: Event, files: Files, overrun: TooManyMoves | None = None
) -> tuple[State, Event]:
    new, event = _next_in_line(state, event)
    if flow.counts_spending or new.spending:
        budget.count(state, new, event)
    t = Transition(flow, new, event, files, overrun)
    if isinstance(event, Noted):
        _note(t, event)
    elif isinstance(event, Kept):
        new.keeps_pin = True
    elif isinstance(event, Signalled):
        waking.keep_signal(t, event)
    else:
        new.hold = new.hold or event.hold
        was_blocked = bool(new.hold) or new.status == PAUSED
        _carry_out(t, event)
        t.run_agenda()
        if flow.watches_code and not isinstance(event, Forked):  # no work has been done in a fork yet
            writes.hand_over(flow, state, new, files)
        if new.spending:
            budget.after_moves(t, state, event)
        made = len(t.trace)
        _settle(t, event, was_blocked)
        if new.spending:
            budget.count_cancelled(state, new, t.trace[made:])  # by autopilot's choices
    new.wakes_at = sleeps.wakes_at(new) if new.attempts.has_any("sleep") else None
    event.files, event.texts, event.trace = {**files.seen, **files.before_writing}, dict(files.texts), t.trace
    event.answers, event.code = list(files.answers), dict(files.code)
    ledger.add_to_history(new, event)
    return new, event


def reconcile(state: State, event: Reconciled) -> tuple[State, Event]:
    """`apply`, for the one event that needs no workflow."""
    new, recorded = _next_in_line(state, event)
    if new.spending:
        budget.count(state, new, recorded)
    new.tick = max(new.tick, event.tick)
    for path in event.reissued:
        new.attempts.edit(path).claim = new.next_claim()
    ledger.add_to_history(new, recorded)
    return new, recorded


def _next_in_line(state: State, event: Event) -> tuple[State, Event]:
    """Copies of both, with the event's place in the history filled in."""
    new, event = state.copy(), event.copy()
    if not event.seq:  # else it is being replayed
        event.chain = ledger.head(state)
    new.seq = event.seq = new.seq + 1
    new.updated_at = event.at
    new.stand_ins = {**new.stand_ins, **event.stand_ins}
    return new, event


def _carry_out(t: Transition, event: Event) -> None:
    if isinstance(event, Pinning):
        _pin(t, event)
        if t.flow.early_durations:
            sleeps.refuse_bad_durations(t.flow, t.state)
        if t.flow.watches_code:
            code.note_bases(t)
    elif isinstance(event, Answer):
        _answer(t, event)
    elif isinstance(event, Woke):
        waking.wake(t, event)
    elif isinstance(event, Reset):
        location = find_location(t.flow, event.step)
        if location is None:
            raise claims.unknown_step(t.state, event.step)
        reopen.reset_to(t, location)
    elif isinstance(event, Cancelled):
        moves.cancel_run(t, Sequence.root(t.flow), event.reason)
    elif isinstance(event, Forked):
        fork.carry_on(t, event)
    elif isinstance(event, Rebuilt):
        for path in event.steps:
            setups.go_on(t, location_at(t.flow, path))
    elif isinstance(event, Resumed) and event.mode:
        t.state.mode = event.mode
        for path, attempt in t.state.attempts.items():
            t.state.attempts.edit(path).unasked = WANTS[attempt.wants].who == "person"
    if isinstance(event, (Started, Restarted, Reset, Resumed, Cancelled)) and not isinstance(event, Upgraded):
        t.state.status = RUNNING


def _pin(t: Transition, event: Pinning) -> None:
    state = t.state
    state.workflow, state.pin, state.given, state.keeps_pin = event.workflow, event.pin, event.given, False
    if isinstance(event, Upgraded):
        return state.restore(event.snapshot)
    try:
        if isinstance(event, Rebased):
            _freeze(state, event)
            return rebase.move_onto(t, event.renames)
        if isinstance(event, Restarted):
            cleanups.refuse_to_drop(state)
        for path in state.attempts:
            t.record("cancel", path, reason="the run was started over")
        state.start_over()
        _freeze(state, event)
        moves.start_workflow(t, Sequence.root(t.flow), event.given, [])
        return worktrees.set_aside(t) if state.worktrees else None
    except Unusable as fault:
        raise Setup("bad_input", str(fault), "Give each input as --input NAME=VALUE.") from None


def _freeze(state: State, event: Pinning) -> None:
    if event.memory:
        known = state.frozen.get(MEMORY)
        state.frozen[MEMORY] = Frozen(texts={**event.memory, **(known.texts if known else {})})


def _note(t: Transition, event: Noted) -> None:
    if event.step is not None and not find_location(t.flow, event.step) and not find_sequence(t.flow, event.step):
        raise claims.unknown_step(t.state, event.step)
    t.state.notes[str(event.seq)] = Note(text=event.text, at=event.at, step=event.step, by_worker=event.by_worker)


def _answer(t: Transition, event: Answer) -> None:
    target = claims.target_of(t.flow, t.state, event)
    event.claim = target.claim
    wants = "gate" if isinstance(target, Question) else target.wants
    if isinstance(event, Chose) and wants == "gate":
        if not isinstance(target, Question) and target.relying:
            code.refuse_if_stale(t, event.step)
        choices.choose(t, target, event)
    elif isinstance(target, Question):
        raise _wrong_verb(t.state, event, wants)
    else:
        if target.relying and target.call is None and not getattr(event, "observed", False):  # it was never served
            code.refuse_if_stale(t, event.step)
        _answer_attempt(t, target, event)


def _answer_attempt(t: Transition, attempt: Attempt, event: Answer) -> None:
    if attempt.lacks_slot:
        raise Refused("wrong_verb", f"`{event.step}` waits for room under `max_parallel`", claims.what_is_due(t.state))
    location, wants = location_at(t.flow, event.step), "setup" if attempt.is_queued else attempt.wants
    astray = worktrees.note_commits(t, location) if location.worktrees(t.state) else None
    if isinstance(event, Completed) and wants in ("worker", "lead"):
        if astray:
            raise Refused(
                "bad_worktree", f"`{location.path}`: {astray}", "No attempt was used. Then send the result again."
            )
        if attempt.watch or attempt.trees:
            attempt = code.check_work(t, location, event.accept)
        results.completed(t, location, attempt, event)
    elif isinstance(event, Ran) and wants == "script":
        vars(event).update(vars(claims.without_output_text(event, attempt.check is not None, bool(attempt.setup))))
        if not t.is_format_1:
            t.state.steps.edit(location.path).log = attempt.claim
        if attempt.setup:
            setups.ran(t, location, attempt, event, astray)
        elif astray and (not event.exit_code or results.tests_at(location.node, attempt)):  # else it fails anyway
            results.failed(t, location, attempt, astray)
        else:
            results.ran(t, location, attempt, event)
    elif isinstance(event, CutOff) and wants == "script":
        results.cut_off(t, location, attempt)
    elif isinstance(event, Failed) and wants in ("worker", "lead", "script", "setup"):
        if attempt.watch and not attempt.command and code.ask_about_strays(t, location, attempt, event.reason):
            moves.mark_failed(t, location, event.reason)
        else:
            results.failed(t, location, attempt, event.reason)
    elif isinstance(event, Failed) and wants in ("wait", "delay") and cleanups.running_around(t.state, location):
        moves.fail(t, location, event.reason)  # `cancel` stops no clean-up, so nothing else could end the run
    elif location.node.HAS_OWN_MOVES and isinstance(event, node_types.named(wants).ANSWER):
        try:
            moves.carry_on(t, location, node_types.named(wants).answer(t, location, attempt, event))
        except Unusable as fault:
            moves.fail(t, location, str(fault), log=attempt.claim)
    else:
        raise _wrong_verb(t.state, event, wants)


def _wrong_verb(state: State, event: Answer, wants: str) -> Refused:
    way = "its worktree's `setup`, which another step runs" if wants == "setup" else WANTS[wants].how
    return Refused("wrong_verb", f"`{event.step}` waits for {way}", claims.what_is_due(state))


def _settle(t: Transition, event: Event, was_blocked: bool) -> None:
    """Every sequence has come to rest. Raise a hold or let autopilot go on, and work out the run's status."""
    state = t.state
    if was_blocked and t.flow.watches_code:
        code.retake(t)
    _look_for_a_hold(t, event)
    while (t.flow.has_cleanups and winding_up.go_on(t)) or _autopilot_answers(t):
        _look_for_a_hold(t, event)
    root = state.frames[ROOT].status
    if root in (FAILED, CANCELLED) or (root == DONE and not state.hold):
        state.status = root
    blocked = bool(state.hold) or state.status == PAUSED
    # Work that this call made ready is not served while the run is blocked. The call that unblocks it serves it.
    for path, attempt in state.attempts.items() if blocked or was_blocked else ():
        if attempt.call == (t.call if blocked else None) and not attempt.lacks_slot:
            state.attempts.edit(path).call = None if blocked else t.call
    if not blocked and t.flow.watches_code:
        code.note_served(t)


def _look_for_a_hold(t: Transition, event: Event) -> None:
    state, has_failed = t.state, t.state.frames[ROOT].status in (FAILED, CANCELLED)
    old = state.hold
    if old and (has_failed or old.kind == "stale" or not holds.is_open(t.flow, state, old)):
        state.hold = None  # a `stale` one is found again if the code still differs, and shows it as it is now
    if state.hold is None and not has_failed and not state.is_over:
        after_a_hold = isinstance(event, Chose) and event.recovery in holds.KINDS  # there may be more than one
        state.hold = holds.find(t.flow, state, t.files, thorough=after_a_hold, is_format_1=t.is_format_1)
        if old and old.kind == "stale" and not state.hold and state.steps.having("resting"):
            state.hold = holds.find(t.flow, state, t.files, thorough=True)
        state.hold = state.hold or (budget.find(state) if state.spending else None)
        if state.hold and old and state.hold.claim == old.claim:
            state.hold.resume = old.resume
        elif state.hold:
            t.record("ask", state.hold.step, by=state.hold.kind, reason=state.hold.reason)


def _autopilot_answers(t: Transition) -> bool:
    state = t.state
    if state.mode == HUMAN or state.hold or state.status != RUNNING:
        return False
    return bool(state.attempts.count(UNASKED)) and autopilot.answer_one(t)
