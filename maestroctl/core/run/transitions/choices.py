"""What a person's choice at a gate does."""

from __future__ import annotations

from maestroctl import Deferred
from maestroctl.core.run import claims, feedback, gates, holds, policies
from maestroctl.core.run.facts import is_there
from maestroctl.core.run.locations import Sequence, is_within, location_at
from maestroctl.core.run.state import DONE, PAUSED, RUNNING, SKIPPED, Feedback, Proof, Question
from maestroctl.core.run.transitions import branches, moves, reopen
from maestroctl.core.run.votes import Ballot
from maestroctl.core.workflow.model import PERSON, SIGNED, Gate, split_branch
from maestroctl.core.workflow.restrictions import is_restricted
from maestroctl.errors import Refused, did_you_mean
from maestroctl.syntax.values import clip

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Collection

    from maestroctl.core.run import budget, showing
    from maestroctl.core.run.events import Chose
    from maestroctl.core.run.facts import Files
    from maestroctl.core.run.locations import StepLocation
    from maestroctl.core.run.state import Attempt, State
    from maestroctl.core.run.transitions import Transition, code
    from maestroctl.core.workflow.model import Option
else:
    budget = Deferred("core.run.budget")
    showing = Deferred("core.run.showing")
    code = Deferred("core.run.transitions.code")


def _offered(event: Chose, options: Collection[str]) -> str:
    hint = f"Ask the person, and pass their choice as --option: one of {', '.join(options)}."
    if not event.option:
        raise Refused("no_option", f"no option has been chosen at `{event.step}`", hint)
    if event.option not in options:
        message = f"`{event.step}` has no option `{clip(event.option, 60)}`{did_you_mean(event.option, options)}"
        raise Refused("unknown_option", message, hint)
    return event.option


def _typed(event: Chose) -> str | None:
    return event.input if event.input and event.input.strip() else None


def choose(t: Transition, target: Attempt | Question, event: Chose) -> None:
    if isinstance(target, Question):
        _at_recovery_gate(t, target, event)
    else:
        _at_gate(t, location_at(t.flow, event.step), event)


def ballot_for(state: State, location: StepLocation, event: Chose, files: Files) -> Ballot:
    """What a choice at a workflow's gate is for, which is filled into the event. Raises Refused if it cannot count."""
    gate = location.node
    assert isinstance(gate, Gate)
    if state.status == PAUSED:
        raise claims.paused(state)
    event.option = state.attempts[location.path].option if event.option is None else event.option
    ballot = Ballot(state, location, gate.options[_offered(event, gate.options)], files)
    ballot.admit(event.who, event.via)
    if event.subject and event.subject != ballot.subject:
        message = f"what `{event.option}` at `{event.step}` approves has changed since the person saw it"
        raise Refused("stale", message, "Nothing was recorded. Look at it again, and then choose.")
    event.subject = ballot.subject if event.via == SIGNED or is_restricted(gate) else None
    return ballot


def _at_gate(t: Transition, location: StepLocation, event: Chose) -> None:
    state, gate, text = t.state, location.node, _typed(event)
    assert isinstance(gate, Gate)
    ballot = ballot_for(state, location, event, t.files)
    option = ballot.option
    event.awaits_input, event.awaits_votes = bool(option.input) and event.input is None, 0
    if event.awaits_input:
        return _ask_again(t, location, option.id)
    if option.input and text is None:
        raise Refused("blank_input", f"`{option.id}` needs text, and none was given", "Ask the person for it.")
    step = state.steps.edit(location.path)
    step.votes = ballot.joined_by(event, text)
    if option.quorum > max(len(step.votes), 1):
        event.awaits_votes = option.quorum - len(step.votes)
        return _ask_again(t, location) if state.attempts[location.path].option else None
    if option.quorum > 1:
        text = "\n\n".join(f"{vote.who}: {vote.input}" for vote in step.votes if vote.input) or None
    settle_rounds(t, location, option)
    if text:
        question = showing.as_asked(state, location, gate) if gate.shows else gates.prompt(state, location, gate)
        item = Feedback(kind="typed", step=location.path, text=text, question=question, after=step.said)
        step.said = feedback.leave(state, location.sequence, item)
    moves.renew_caps(t, location.sequence, but=location if gate.max_visits else None)
    if option.to is None:
        state.status, step.votes = PAUSED, []
        return _ask_again(t, location)
    return take(t, location, option, ballot.files, PERSON, text)


def _ask_again(t: Transition, location: StepLocation, option: str | None = None) -> None:
    """Go on waiting under a new claim: for this option's text, or else for a choice."""
    before = t.state.attempts[location.path]
    moves.open_attempt(t, location, before, wants="gate", option=option, trees=before.trees, sleep=before.sleep)


def settle_rounds(t: Transition, location: StepLocation, option: Option) -> None:
    """A gate's rounds go on while its options ask for text, or the same one is chosen again."""
    before = t.state.steps[location.path].previous
    if before and option.to and not option.input and option.id != before.outputs.get("choice"):
        feedback.end_rounds(t, location)


def take(
    t: Transition, location: StepLocation, option: Option, approved: dict[str, str], by: str, text: str | None = None
) -> None:
    if approved:
        t.state.approvals[location.path] = Proof(files=approved, order=t.state.steps[location.path].order)
    moves.finish(t, location, DONE, {"choice": option.id, "by": by, **({option.input: text} if option.input else {})})
    reason = f"{'a person' if by == PERSON else by} chose `{option.id}` at `{location.path}`" + (
        f": {text}" if text else ""
    )
    moves.leave(t, location, option.to or "", "options", reason=reason, aborted=by == PERSON)


def _at_recovery_gate(t: Transition, question: Question, event: Chose) -> None:
    state = t.state
    option = _offered(event, gates.recovery_options(t.flow, question))
    path, branch = split_branch(question.step)
    location = location_at(t.flow, path)
    event.recovery, event.subject = question.kind, None
    if question.kind in holds.KINDS:
        holds.mark_answered(state, question)
    else:
        state.questions.discard(question.step)
    if option == "abort" and not t.is_format_1 and (alone := gates.aborted_alone(t.flow, question)):
        moves.abort_branch(t, alone, f"a person gave it up: {gates.recovery_prompt(question)}", location.path)
        return
    if option == "abort":
        reason = f"a person aborted the run: {gates.recovery_prompt(question)}"
        moves.abort_run(t, Sequence.root(t.flow), reason, location.path)
        return
    if option == "stop":
        _stop_the_rest(t, question)
        return
    if question.kind == "budget":
        budget.grant(state, question, option, _typed(event))
        return
    if option == "skip":
        feedback.end(
            t, location.enter(branch) if branch else location.sequence, lambda item: is_within(item.step, question.step)
        )
    told = _pass_on(t, question, location, option, _typed(event))
    if t.is_format_1:
        moves.renew_caps(t, location.sequence)
    elif option == "continue":
        moves.renew_cap(t, location)
    if branch:
        _settle_branch(t, location, branch, question.step, option)
    elif question.kind == "stale":
        if option == "redo":  # after `retry`, the code is looked at again as after any event
            _redo_stale_steps(t, question, told)
    elif question.kind == "writes":
        code.settle_strays(t, question, keep=option == "accept")
        moves.begin(t, location)
    elif option == "retry":
        moves.begin(t, location)
    elif option == "skip":
        moves.skip(t, location)
    elif option == "continue":
        moves.head_for(t, location)
    elif option in ("redo", "review"):
        reopen.go_back(
            t, policies.way_back(state, location) if question.kind == "policy" else location, told, renew=t.is_format_1
        )
    elif question.kind == "changed":
        _accept_changes(t, path)
    else:
        _accept_loss(t, path)


def _stop_the_rest(t: Transition, question: Question) -> None:
    """Give up each branch of a `join: settled` that the budget holds back, and those that have not started."""
    reason = "the budget was spent, and a person stopped the rest"
    found = (gates.settled_branch(t.flow, path) for path in budget.held_back(t.state, question))
    held = {branch.path: branch for branch in found if branch}
    for owner in {branch.owner.path: branch.owner for branch in held.values() if branch.owner}.values():
        branches.cancel_queued(t.state, owner, t.state.steps[owner.path].queue, reason)
    for branch in held.values():
        if t.state.frames[branch.path].status == RUNNING:
            moves.abort_branch(t, branch, reason, "")


def _pass_on(t: Transition, question: Question, location: StepLocation, option: str, text: str | None) -> list[str]:
    """Leave what the person typed for the agents that come next. Returns its key, if there is any."""
    if not text:
        return []
    item = Feedback(kind="typed", step=question.step, text=text, question=gates.recovery_prompt(question))
    branch = split_branch(question.step)[1]
    listener = location.enter(branch) if branch else Sequence.root(t.flow) if option == "accept" else location.sequence
    key = feedback.leave(t.state, listener, item)
    if option == "accept":  # the run goes on from wherever it is
        feedback.spread(t.state, key)
    return [key]


def _redo_stale_steps(t: Transition, question: Question, told: list[str]) -> None:
    """Going back to the oldest resets the others too, but for those in branches beside it."""
    for step in dict.fromkeys([question.step, *question.steps]):
        if step == question.step or step in t.state.bindings:
            reopen.go_back(t, location_at(t.flow, step), told, renew=False)
            t.run_agenda()


def _settle_branch(t: Transition, location: StepLocation, branch: str, path: str, option: str) -> None:
    if option == "retry":
        branches.afresh(t.state, location, [branch])
    else:
        t.state.frames.edit(path).status = SKIPPED
    moves.advance_branches(t, location, recount=True)


def _accept_changes(t: Transition, gate: str) -> None:
    proof = t.state.approvals.edit(gate)
    sights = {path: t.files.look(path) for path in proof.files}
    proof.files = {path: sight for path, sight in sights.items() if is_there(sight)}
    gone = sights.keys() - proof.files.keys()
    if not t.is_format_1:
        proof.gone = sorted({*proof.gone, *gone})
    _forget(t, gone)


def _accept_loss(t: Transition, producer: str) -> None:
    proof = t.state.artifacts[producer]
    _forget(t, {path for path in proof.files if t.files.is_gone(path) or holds.is_undone(proof, t.files, path)})


def _forget(t: Transition, vanished: set[str]) -> None:
    """A person has accepted that these are gone, so no other step that made them asks again."""
    for step, proof in t.state.artifacts.items():
        if not vanished.isdisjoint(proof.files):
            t.state.artifacts.edit(step).files = {p: sight for p, sight in proof.files.items() if p not in vanished}
