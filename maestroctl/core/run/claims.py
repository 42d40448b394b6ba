"""Which open attempt or question an answer is for, and whether it has been given before."""

from __future__ import annotations

from maestroctl import Deferred
from maestroctl.core.run import ledger
from maestroctl.core.run.events import Answer, Chose, Ran
from maestroctl.core.run.locations import find_location, find_sequence
from maestroctl.core.run.state import PENDING, Question
from maestroctl.core.workflow import types
from maestroctl.errors import Refused, did_you_mean
from maestroctl.syntax import jsontext
from maestroctl.syntax.values import clip, is_true

TYPE_CHECKING = False
if TYPE_CHECKING:
    from maestroctl.core.run import gates
    from maestroctl.core.run.events import Event
    from maestroctl.core.run.state import Attempt, State
    from maestroctl.core.workflow.model import Flow
    from maestroctl.record import Json
else:
    gates = Deferred("core.run.gates")


def _open_at(state: State, answer: Answer) -> list[Attempt | Question]:
    """A finished step can have a hold raised about it while it also waits at its cap."""
    hold = state.hold if state.hold and state.hold.step == answer.step else None
    if hold and hold.kind == "budget" and not isinstance(answer, Chose):  # the step that it names may be in flight
        hold = None
    found = (hold, state.questions.get(answer.step), state.attempts.get(answer.step))
    return [item for item in found if item]


def target_of(flow: Flow, state: State, answer: Answer) -> Attempt | Question:
    candidates = _open_at(state, answer)
    if not candidates:
        raise _not_active(flow, state, answer.step)
    if answer.claim is not None:
        candidates = [item for item in candidates if item.claim == answer.claim]
        if not candidates:
            message = f"the claim `{clip(answer.claim, 60)}` is not for the current attempt of `{answer.step}`"
            raise Refused("stale_claim", message, what_is_due(state))
    option = getattr(answer, "option", None)
    offering = (c for c in candidates if isinstance(c, Question) and option in gates.recovery_options(flow, c))
    return next(offering, candidates[0])


def repeated(state: State, answer: Answer) -> Answer | None:
    """The event that this answer repeats, if it is a harmless retry.

    A claim stays good for that until another call takes its step into a new visit, or a person resets it.
    """
    if answer.claim is None or any(item.claim == answer.claim for item in _open_at(state, answer)):
        return None
    for first in _own_first(ledger.answers(state, answer.step, answer.claim), answer):
        assert isinstance(first, Answer)
        call, step = first.call or first.seq, state.steps.get(answer.step)
        if (step and step.call > call) or _was_reset(state, first):
            message = f"the claim `{answer.claim}` is from an earlier visit of `{answer.step}`"
            raise Refused("stale_claim", message, what_is_due(state))
        if not _same_result(first, answer):
            message = f"the claim `{answer.claim}` of `{answer.step}` already has another result"
            raise Refused("conflicting_result", message, what_is_due(state))
        return first
    return None


def _own_first(earlier: list[Event], answer: Answer) -> list[Event]:
    """A gate's claim takes several votes. A retry is of the person's own latest, or else of the one that decided."""
    if not isinstance(answer, Chose):
        return earlier
    return sorted(earlier, key=lambda event: (getattr(event, "who", None) != answer.who, -event.seq))


def _was_reset(state: State, answer: Answer) -> bool:
    step = state.steps.get(answer.step)
    resets = (event for kind in ("reset", "restarted") for event in ledger.events(state, event=kind))
    return (step is None or step.status == PENDING) and any(event.seq > answer.seq for event in resets)


def _same_result(first: Answer, again: Answer) -> bool:
    if isinstance(first, Ran) and isinstance(again, Ran):
        again = without_output_text(again, first.check, first.setup)
    if isinstance(first, Chose) and isinstance(again, Chose):
        if first.subject and first.who != again.who:  # where it matters who chooses, this one was never counted
            return False
        if again.option is None:
            return first.input == again.input
    results = [jsontext.encode([a.event, *(getattr(a, key) for key in a.RESULT)], sort=True) for a in (first, again)]
    return results[0] == results[1]


def without_output_text(ran: Ran, check: bool, setup: bool) -> Ran:
    """What a failed script or check printed is a report for the local log, and may hold secrets."""
    kept = ran.copy()
    kept.check, kept.setup = check and not setup, setup
    if ran.exit_code != 0:
        kept.outputs = {}
    elif setup:  # only its exit code counts
        kept.outputs, kept.fault = {}, None
    elif check and is_rejection(ran):
        kept.outputs = {"valid": False}
    elif types.is_too_large(ran.outputs):
        kept.outputs, kept.fault = {}, "printed JSON that is over the limit of 1 MB"
    return kept


def is_rejection(ran: Ran) -> bool:
    return _rejects(ran.outputs)


def _rejects(fields: dict[str, Json]) -> bool:
    valid = fields.get("valid", True)
    return valid is None or not is_true(valid)


def heed(ran: Ran, verdict: dict[str, Json]) -> None:
    """Let a rejection that a check printed before the end of its output stand."""
    if _rejects(verdict):
        ran.outputs = {"valid": False}


def what_is_due(state: State) -> str:
    return f"`maestroctl next --slug {state.slug}` shows what is due."


def paused(state: State) -> Refused:
    return Refused("paused", "the run is paused", f"`maestroctl init --slug {state.slug}` resumes it.")


def unknown_step(state: State, path: str) -> Refused:
    known = state.cursors if len(state.steps) > 500 else [*state.steps]
    inside = [other for other in state.cursors if other.endswith("/" + path)]
    advice = f"; did you mean `{inside[0]}`?" if inside else did_you_mean(path, known)
    return Refused("unknown_step", f"there is no step `{clip(path, 200)}`{advice}", what_is_due(state))


def _not_active(flow: Flow, state: State, path: str) -> Refused:
    if not find_location(flow, path) and not find_sequence(flow, path):
        return unknown_step(state, path)
    row = state.steps.get(path) or state.frames.get(path)
    message = f"`{path}` is not waiting for an answer: " + (f"it is {row.status}" if row else "it has not been reached")
    if row and row.reason:
        message += f" ({clip(row.reason, 200)})"
    cursors = clip(", ".join(state.first_cursors(100)), 200)
    where = f"the run is {state.status}" if state.is_over else f"the run is at {cursors}"
    return Refused("inactive_step", f"{message}; {where}", what_is_due(state))
