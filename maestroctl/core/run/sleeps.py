"""Attempts that end with nobody's answer: a `wait`, a gate with a `timeout`, and a `retry_delay`.

Each has a `Sleep`, with its times. So no process need stay alive: any later call compares them with its clock, and
records `Woke` if one has come. What only a look outside the ledger can tell, `until` and `runs`, comes as `Waited`.
"""

from __future__ import annotations

from maestroctl.core.run import actions
from maestroctl.core.run.locations import Sequence
from maestroctl.core.run.lookup import Values
from maestroctl.core.run.state import RUNNING, Attempt, Sleep
from maestroctl.core.run.table import Index
from maestroctl.errors import Setup
from maestroctl.syntax import durations
from maestroctl.syntax.template import Unusable, render_strictly
from maestroctl.syntax.values import clip, show
from maestroctl.wording import listed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Collection

    from maestroctl.core.run.facts import Facts
    from maestroctl.core.run.locations import StepLocation
    from maestroctl.core.run.state import Outline, State
    from maestroctl.core.run.transitions import Transition
    from maestroctl.core.workflow.model import Flow, RetryDelay

LONGEST_DELAY = 3600  # seconds, unless `retry_delay` says more
_MOST_NAMED = 5


def begin(t: Transition, location: StepLocation, duration: str | None) -> Sleep:
    """A sleep of this length, or with no end. After a rebase it counts from its first start, and in a fork anew."""
    before = t.state.attempts.get(location.path)
    since = max(before.sleep.since, t.state.created_at) if before and before.sleep else t.at
    return Sleep(since=since, until=duration and durations.after(since, durations.seconds(duration)))


def refuse_bad_durations(flow: Flow, state: State) -> None:
    """Raise Setup if an input or the config gives a wait no duration. With no value, a route may go round the wait."""
    values = Values(state, Sequence.root(flow))
    for template, wait in flow.early_durations.items():
        try:
            text = render_strictly(template, values, "a duration", filled=True).strip()
            durations.seconds(text)
        except Unusable:
            continue
        except ValueError as expected:
            message = f"the wait `{wait}` needs {template} to be {expected}, not {show(text)}"
            raise Setup("bad_input", message, "Mend the input or the config.") from None


def delay(t: Transition, location: StepLocation, counted: Attempt, setting: RetryDelay) -> None:
    """Put off a step's next attempt. This one only keeps the counts, so the next begins with the code as it then is."""
    attempt = Attempt(claim=t.state.next_claim(), wants="delay", order=counted.order, call=t.call)
    attempt.failures, attempt.rejections, attempt.relying = counted.failures, counted.rejections, counted.relying
    attempt.sleep = begin(t, location, back_off(setting, counted.failures))
    t.state.attempts[location.path] = attempt
    t.record("sleep", location.path, reason=what_for(attempt))


def back_off(setting: RetryDelay | None, failures: int) -> str:
    """How long the attempt after so many failures is put off."""
    if setting is None:
        return "0"
    first = durations.seconds(setting.first)
    longest = durations.seconds(setting.max) if setting.max else max(first, LONGEST_DELAY)
    return str(round(min(first * setting.factor ** min(failures - 1, 150), longest)))


def sleepers(state: Outline) -> list[tuple[str, Attempt, Sleep]]:
    """The steps that time can move, oldest first. It moves none while the run is paused."""
    rows = state.attempts.having("sleep") if state.status == RUNNING else []
    return [(path, row, row.sleep) for path, row in sorted(rows, key=lambda row: row[1].order) if row.sleep]


def first_signals(state: Outline) -> dict[str, str]:
    """The key of the oldest signal that is kept under each name."""
    return {state.signals[key].name: key for key in sorted(state.signals, key=int, reverse=True)}


def signal_for(state: Outline, sleep: Sleep, first: dict[str, str] | None = None) -> str | None:
    """The key of the signal that ends it, unless that came too late. `first` is for a caller that asks often."""
    key = (first_signals(state) if first is None else first).get(sleep.signal) if sleep.signal else None
    is_late = key and sleep.until and sleep.since < state.signals[key].at >= sleep.until
    return None if is_late else key


def needs_a_look(sleep: Sleep) -> bool:
    """Whether the ledger cannot tell if it is over. It then times out only after a last look."""
    return bool(sleep.poll or sleep.runs)


def ends(state: Outline) -> dict[str, str]:
    """When each of the `sleepers` ends, if the ledger knows: with its signal, or else when its time is up."""
    found, first = {}, first_signals(state)
    for path, _, sleep in sleepers(state):
        key = signal_for(state, sleep, first)
        if end := state.signals[key].at if key else sleep.until:
            found[path] = end
    return found


def ended(state: State, now: str, looked: Collection[str] = ()) -> list[tuple[str, Attempt]]:
    """The attempts whose end has come, in the order of those ends. `looked` are the claims that have had a look."""
    if (first := wakes_at(state)) is None or (first > now and not looked):
        return []
    times, seen = ends(state), set(looked)
    known = [(path, row) for path, row, sleep in sleepers(state) if not needs_a_look(sleep) or row.claim in seen]
    return sorted((row for row in known if row[0] in times and times[row[0]] <= now), key=lambda row: times[row[0]])


def wakes_at(state: State) -> str | None:
    """The time before which no call need think of time."""
    first = next(state.attempts.ranked(_SOONEST), None) if state.status == RUNNING else None
    times = [first and _first_due(first[1]), *(ends(state).values() if state.signals else ())]
    return min(filter(None, times), default=None)


def _first_due(attempt: Attempt) -> str | None:
    """When it ends or needs a look, unless a signal comes first."""
    sleep = attempt.sleep
    return None if sleep is None else sleep.since if needs_a_look(sleep) else sleep.until or None


_SOONEST = Index('"sleep": ', _first_due)


def what_for(attempt: Attempt) -> str:
    """What an attempt waits for, in words."""
    sleep = attempt.sleep
    assert sleep
    if attempt.wants == "delay":
        return f"its next attempt, at {sleep.until}"
    if sleep.signal:
        what = f"the signal `{sleep.signal}`"
    elif sleep.runs:
        what = f"the end of {listed([f'`{slug}`' for slug in sleep.runs], _MOST_NAMED)}"
    elif sleep.poll:
        words = sleep.poll.argv[2:] if sleep.poll.argv[:2] == ["sh", "-c"] else sleep.poll.argv
        what = (
            f"`{clip(' '.join(' '.join(words).split()), 80)}` to succeed, tried every {durations.spelled(sleep.every)}"
        )
    elif attempt.wants == "gate":
        what = "a person"
    else:
        return f"the time {sleep.until}"
    return f"{what}, until {sleep.until}" if sleep.until else what


def why(state: State) -> str:
    """What all the run's steps that time can move wait for."""
    rows = sleepers(state)
    reasons = [f"`{path}` waits for {what_for(attempt)}" for path, attempt, _ in rows[:_MOST_NAMED]]
    return "; ".join(reasons) + (f"; and so do {len(rows) - _MOST_NAMED:,} more" if rows[_MOST_NAMED:] else "")


def action(state: State, facts: Facts) -> actions.Sleep:
    """What the lead is served when only such steps are left. Who has a clock decides whether to park."""
    steps = [path for path, _, _ in sleepers(state)]
    return actions.Sleep(steps=steps, reason=why(state), until=state.wakes_at, park=True, command=facts.command("next"))
