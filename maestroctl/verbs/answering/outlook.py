"""What a person is told after their answer: what was recorded, and what happens next."""

from __future__ import annotations

from contextlib import suppress
from typing import NamedTuple

from maestroctl.core.run.events import Chose
from maestroctl.core.run.state import CANCELLED, DONE, PAUSED, ROOT, RUNNING, State
from maestroctl.core.run.sure_agents import sure_agent
from maestroctl.core.workflow.model import Flow
from maestroctl.errors import Setup
from maestroctl.system.project import drivers
from maestroctl.system.project.store import RunStore
from maestroctl.verbs.answering.shown import looking_at
from maestroctl.verbs.answering.waiting import steps_of
from maestroctl.verbs.context import Context
from maestroctl.verbs.inspect import activity
from maestroctl.verbs.session import Session, choice
from maestroctl.wording import counted, listed

OVER, PERSON, DRIVER, LEAD, STUCK = "over", "person", "driver", "lead", "stuck"
MADE_ALREADY = "That very choice had been made meanwhile, so nothing more was recorded."


class Outlook(NamedTuple):
    state: str  # one of the above, or PAUSED
    text: str
    commands: tuple[tuple[str, str], ...] = ()  # the ways to go on, each after its label

    def lines(self) -> list[str]:
        return [self.text, *(f"  {label}: {command}" for label, command in self.commands)]


def receipt(context: Context, slug: str, made: Chose) -> list[str]:
    lines = [f"Recorded `{made.option}`{f' by {made.who}' if made.who else ''}, via {made.via}."]
    if made.awaits_votes:
        lines.append(f"It needs {counted(made.awaits_votes, 'more vote')}.")
        with suppress(Setup):  # the outlook says so
            if vote := choice.open_vote(looking_at(context, slug), made.step):
                lines[-1] += f" {vote[1]}"
    return lines


def outlook(context: Context, slug: str) -> Outlook:
    try:
        if (state := RunStore(context.project, slug).load()).is_over:  # whatever has become of its workflow's files
            return _ending(state)
        session = looking_at(context, slug)
    except Setup as problem:
        return Outlook(STUCK, f"`{slug}` cannot go on: {problem.message}. {context.spell_out(problem.hint)}")
    state, steps = session.state, steps_of(session)
    if state.is_over:  # a driver has just ended it
        return _ending(state)
    if state.status == PAUSED:
        return Outlook(PAUSED, f"`{slug}` is paused. To resume it:", ways_on(context, session.state, session.flow))
    if session.hold() or set(steps) >= set(state.cursors):
        return Outlook(PERSON, f"`{slug}` waits for a person at {', '.join(steps)}.")
    if drivers.is_driven(context.project, slug):
        return Outlook(DRIVER, f"A driver is at work on `{slug}`, and goes on by itself.")
    return _with_no_driver(session, steps)


def _ending(state: State) -> Outlook:
    end = {DONE: "is done", CANCELLED: "was cancelled"}.get(state.status, "has failed")
    reason = state.frames[ROOT].reason
    return Outlook(OVER, f"`{state.slug}` {end}: {reason}" if reason else f"`{state.slug}` {end}.")


def _with_no_driver(session: Session, asking: list[str]) -> Outlook:
    slug, found = session.state.slug, activity.of_run(session.context.project, session.state, asking, is_held=False)
    due, running, served, sleeping = (
        listed([path for path in found if found[path].status == status], 5)
        for status in (activity.DUE, RUNNING, activity.SERVED, activity.SLEEPING)
    )
    told = [
        running and f"A script is running at {running}.",
        served and f"A lead was served {served}, and may be at work.",
        sleeping and f"A wait is under way at {sleeping}, and only a call can end it.",
        due and f"`{slug}` is now at {due}. This has started nothing, and no lead has been told.",
        "To go on:" if due or not (running or served) else "If nobody leads the run any more:",
    ]
    return Outlook(LEAD, " ".join(filter(None, told)), ways_on(session.context, session.state, session.flow))


def ways_on(context: Context, state: State, flow: Flow) -> tuple[tuple[str, str], ...]:
    """Each command works as it stands. `run` goes on as the last driver did, or else with a host that is installed."""
    flags = drivers.last_flags(RunStore(context.project, state.slug))
    run = context.command("run", "--slug", state.slug, *flags)
    alone = [("with no agent", run)]
    if "--runtime" not in flags and sure_agent(flow, state):
        alone = [(f"with no agent, through {host}", f"{run} --runtime {host}") for host in drivers.hosts_on_path()]
    return ("in your agent", f"/maestro {state.slug}"), *alone
