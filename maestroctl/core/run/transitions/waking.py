"""What time and signals do to a run."""

from __future__ import annotations

from maestroctl.core.run import sleeps
from maestroctl.core.run.locations import location_at
from maestroctl.core.run.node_types import wait
from maestroctl.core.run.state import Signal
from maestroctl.core.run.transitions import moves
from maestroctl.core.workflow import types
from maestroctl.core.workflow.graph import all_nodes
from maestroctl.core.workflow.model import Wait
from maestroctl.errors import Refused, did_you_mean
from maestroctl.syntax import durations, template
from maestroctl.syntax.template import Unusable
from maestroctl.syntax.values import clip
from maestroctl.wording import listed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from maestroctl.core.run.events import Signalled, Woke
    from maestroctl.core.run.locations import StepLocation
    from maestroctl.core.run.state import Attempt, Sleep
    from maestroctl.core.run.transitions import Transition

MAX_KEPT = 1000  # signals that no wait has taken


def wake(t: Transition, event: Woke) -> None:
    """End the attempts whose time has come, the earliest first: its moves may cancel a later one."""
    for path, attempt in sleeps.ended(t.state, t.at, event.looked):
        if path in t.state.attempts and t.state.attempts[path].claim == attempt.claim:
            made = len(t.trace)
            ended_at = _end(t, location_at(t.flow, path), attempt)
            for move in t.trace[made:]:
                if (move.did, move.step) == ("finish", path) and ended_at and ended_at < t.at:
                    move.at = ended_at
            t.run_agenda()


def _end(t: Transition, location: StepLocation, attempt: Attempt) -> str | None:
    """Returns the time of its signal, or else its deadline."""
    node, sleep = location.node, attempt.sleep
    assert sleep
    if attempt.wants == "delay":
        moves.begin(t, location, attempt)
    elif key := sleeps.signal_for(t.state, sleep):
        came_at = t.state.signals[key].at
        try:
            moves.carry_on(t, location, wait.take_signal(t, location, key))
        except Unusable as fault:
            moves.fail(t, location, str(fault))
        return came_at
    elif isinstance(node, Wait) and node.duration:
        moves.succeed(t, location, {})
    elif sleep.until and sleep.until <= t.at:  # else an older wait has just taken its signal
        _time_out(t, location, sleep, sleep.until)
    return sleep.until


def _time_out(t: Transition, location: StepLocation, sleep: Sleep, until: str) -> None:
    """A failure with an edge of its own. So at a gate nothing is chosen, approved or bound, and no cap renewed."""
    reason = f"it timed out at {until}, after {durations.spelled(durations.between(sleep.since, until))}"
    target = getattr(location.node, "on_timeout", None)
    if target is None:
        return moves.fail(t, location, reason)
    moves.mark_failed(t, location, reason)
    t.state.steps.edit(location.path).votes = []
    return moves.leave(t, location, target, "on_timeout", reason=f"`{location.path}` failed: {reason}")


def keep_signal(t: Transition, event: Signalled) -> None:
    """Raises Refused, so that its sender learns it, if no wait could ever take it."""
    state, name = t.state, clip(event.name, 130)
    if state.is_over:
        raise Refused("run_over", f"the run is {state.status}, so nothing waits for `{name}`", "Nothing was recorded.")
    waits = [node for _, node in all_nodes(t.flow) if isinstance(node, Wait) and node.signal]
    is_a_name = wait.is_signal_name(event.name)
    listeners = [node for node in waits if is_a_name and template.may_become(node.signal or "", event.name)]
    if not listeners:
        names = list(dict.fromkeys(node.signal or "" for node in waits))
        hint = f"Its signals are {listed([f'`{each}`' for each in names], 12)}." if names else "It has no such wait."
        message = f"no wait of this run listens for the signal `{name}`{did_you_mean(name, names)}"
        raise Refused("unknown_signal", message, f"Nothing was recorded. {hint}")
    faults = [_fault(node, event) for node in listeners]
    if all(faults):
        raise Refused("bad_outputs", faults[0], "Nothing was recorded. Send the signal again, with other --outputs.")
    if len(state.signals) >= MAX_KEPT:
        hint = "Nothing was recorded. Send it again once the run has been driven on."
        raise Refused("limit", f"{MAX_KEPT:,} signals are kept that no wait has taken", hint)
    state.signals[str(event.seq)] = Signal(name=event.name, at=event.sent_at or event.at, outputs=event.outputs)


def _fault(node: Wait, event: Signalled) -> str:
    try:
        outputs = types.clean_outputs(node, event.outputs)
        for name, declared in node.outputs.items():
            if declared.schema is not None:
                types.check_schema(declared.schema, outputs[name], f"the output `{name}`", name)
    except Unusable as fault:
        return f"`{node.id}`: {fault}"
    return ""
