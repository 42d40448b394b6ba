"""A wait's visit is one `Sleep`. `transitions.waking` ends it when its time or its signal has come."""

from __future__ import annotations

from typing import TYPE_CHECKING, Iterator

from maestroctl.core.run import sleeps
from maestroctl.core.run.events import Waited
from maestroctl.core.run.lookup import Values
from maestroctl.core.run.node_types import Succeeds, Waits
from maestroctl.core.run.state import DONE, Attempt, is_slug
from maestroctl.core.run.transitions import prepare, results, worktrees
from maestroctl.core.workflow.model import MAX_ITEMS, Wait
from maestroctl.syntax import durations
from maestroctl.syntax.template import Unusable, render_strictly, render_text, render_value
from maestroctl.syntax.values import as_text, show

if TYPE_CHECKING:
    from maestroctl.core.run import actions
    from maestroctl.core.run.facts import Facts
    from maestroctl.core.run.locations import StepLocation
    from maestroctl.core.run.serving import ActionBuilder
    from maestroctl.core.run.transitions import Transition
    from maestroctl.core.testing.model import Answer
    from maestroctl.core.workflow.findings import Findings
    from maestroctl.record import Json

ANSWER = Waited
TEST_KEYS = ("outputs",)
UNANSWERED = "`{}` says that what it waits for has come"
_MAX_NAME = 128


def begin(t: Transition, location: StepLocation) -> Waits | Succeeds:
    node, values = location.node, Values(t.state, location.sequence)
    assert isinstance(node, Wait)
    length = node.duration or node.timeout
    sleep = sleeps.begin(t, location, length and _duration(length, values, "`for`" if node.duration else "`timeout`"))
    if node.until:
        worktrees.ensure(t, location)  # its `setup` is left to the first work there
        sleep.poll = prepare.command(t.state, location, node.until)
        sleep.every = max(durations.seconds(_duration(node.until.every, values, "`every`")), 1)
    elif node.runs:
        sleep.runs = _slugs(node.runs, values, t.state.slug)
        if not sleep.runs:
            return Succeeds(of_runs({}))
    elif node.signal:
        sleep.signal = render_strictly(node.signal, values, "the signal's name", filled=True)
        if not is_signal_name(sleep.signal):
            raise Unusable(f"a signal's name must be a line of up to {_MAX_NAME} characters, not {show(sleep.signal)}")
        if (key := sleeps.signal_for(t.state, sleep)) and not _is_awaited_elsewhere(t, location, sleep.signal):
            return take_signal(t, location, key)
    attempt = Attempt(claim="", wants="wait", order=0, sleep=sleep)
    t.record("sleep", location.path, reason=sleeps.what_for(attempt))
    return Waits({"sleep": sleep})


def _duration(template: str, values: Values, what: str) -> str:
    text = render_strictly(template, values, what, filled=True).strip()
    try:
        durations.seconds(text)
    except ValueError as expected:
        raise Unusable(f"{what} must be {expected}, not {show(text)}") from None
    return text


def _slugs(templates: list[str], values: Values, own: str) -> list[str]:
    """A reference to a list stands for each of its items."""
    found: list[str] = []
    for text in templates:
        listed = render_value(text, values)
        found += map(as_text, listed) if isinstance(listed, list) else [render_strictly(text, values, "`runs`")]
    for slug in found:
        if not is_slug(slug) or slug == own:
            raise Unusable(f"`runs` must name other runs by their slugs, and {show(slug)} is none")
    if len(found) > MAX_ITEMS:
        raise Unusable(f"`runs` takes at most {MAX_ITEMS:,} runs")
    return list(dict.fromkeys(found))


def is_signal_name(text: str) -> bool:
    return 0 < len(text) <= _MAX_NAME and text.isprintable()


def _is_awaited_elsewhere(t: Transition, location: StepLocation, name: str) -> bool:
    """The oldest wait has the first right to a signal."""
    return any(sleep.signal == name and path != location.path for path, _, sleep in sleeps.sleepers(t.state))


def take_signal(t: Transition, location: StepLocation, key: str) -> Succeeds:
    """Use up a signal. Raises Unusable if its outputs do not fit."""
    signal = t.state.signals[key]
    t.state.signals.discard(key)
    t.record("signal", location.path, reason=f"`{signal.name}`, which came at {signal.at}")
    return _with_outputs(t, location, signal.outputs)


def of_runs(statuses: dict[str, str]) -> dict[str, Json]:
    """The outputs of a wait for runs that have ended so."""
    return {"statuses": statuses, "all_done": all(status == DONE for status in statuses.values())}


def answer(t: Transition, location: StepLocation, attempt: Attempt, event: Waited) -> Succeeds:
    if event.fault:
        raise Unusable(f"its command {event.fault}")
    return _with_outputs(t, location, event.outputs)


def _with_outputs(t: Transition, location: StepLocation, reported: dict[str, Json]) -> Succeeds:
    assert isinstance(location.node, Wait)
    return Succeeds(results.clean(t, location, location.node, reported))


def action(builder: ActionBuilder, location: StepLocation, attempt: Attempt) -> actions.Action:
    sleep = sleeps.action(builder.state, builder.facts)
    if location.node.say and sleep.steps == [location.path]:
        sleep.reason = render_text(location.node.say, Values(builder.state, location.sequence))
    return sleep


def forget(t: Transition, location: StepLocation) -> None:
    """A signal that it took stays used up."""


def status(facts: Facts, path: str, attempt: Attempt) -> dict[str, Json]:
    return {"signal": attempt.sleep.signal} if attempt.sleep and attempt.sleep.signal else {}


def prompt(attempt: Attempt) -> str:
    sleep = attempt.sleep
    assert sleep
    return " ".join(sleep.poll.argv if sleep.poll else sleep.runs) or sleep.signal or ""


def rehearse(path: str, attempt: Attempt, given: Answer) -> Waited:
    """A run whose status the answer leaves out is done."""
    if not (attempt.sleep and attempt.sleep.runs):
        return Waited(step=path, outputs=given.outputs)
    statuses = {**dict.fromkeys(attempt.sleep.runs, DONE), **given.outputs.get("statuses", {})}
    return Waited(step=path, outputs={**given.outputs, **of_runs(statuses)})


def unknown_names(node: Wait, given: Answer, findings: Findings) -> Iterator[tuple[str, str]]:
    if node.duration:
        yield "outputs" if given.outputs else "after", f"`{node.id}` only waits for time, and takes no answer"
    if node.runs and not isinstance(given.outputs.get("statuses", {}), dict):
        yield "outputs", "`statuses` must be a mapping from each run to how it ends"
    known = ["statuses"] if node.runs else node.outputs
    for name in given.outputs:
        if known and name not in known:
            yield "outputs", f"`{node.id}` takes no output `{name}`{findings.suggestion(name, known)}"
